"""Rows of ids for the tasks beyond NLI, and for any pair with affirmative interpretations."""

from collections.abc import Sequence

from data_prep.console import InputError, tracked
from data_prep.negation.cues import count_cues
from data_prep.sources.items import Item
from data_prep.sources.pairs import Pair
from electra_min.tokenizers.bpe import BytePairs
from electra_min.training.batching import Row, Rows
from electra_min.training.encoding import RowEncoder

SPAN = -1  # the number of an answer that is none of the labels
SCORE_UNIT = 1e-6  # a row holds whole numbers, so a score is kept as a multiple of this


class ItemEncoder(RowEncoder):
    """[CLS] passage [SEP] question [SEP] interpretations [SEP]. Only the passage is ever cut."""

    def pairs(self, pairs: Sequence[Pair], labels: Sequence[str]) -> Rows:
        """With no `labels`, each pair's is a score."""

        def row(pair: Pair) -> Row:
            number = labels.index(pair.label) if pair.label in labels else SPAN
            return {
                **self.tokens(pair),
                "label": number if labels else round(float(pair.label) / SCORE_UNIT),
            }

        return Rows.of(map(row, tracked("tokenize", pairs)))

    def tokens(self, pair: Pair) -> dict[str, list[int]]:
        """A row's choices stand end to end, and the Nth has the segments 2N and 2N + 1."""
        if not isinstance(pair, Item):
            encoding = self._encode(pair.premise, pair.hypothesis)
            return {"ids": encoding.ids, "segments": encoding.segments}
        passage, spans = self.tokenizer.tokenize(pair.premise)
        questions = [self._closed(text) for text in pair.choices or [pair.hypothesis]]
        room = self.max_length - 2 - max(map(len, questions))
        least = (
            len(passage) if pair.choices else min(len(passage), 1)
        )  # before choices, it is itself the question
        if room < least:
            raise InputError(
                f"The question {(pair.hypothesis or pair.premise)[:60]!r} does not fit in {self.max_length} tokens. "
                f"It needs --max-length {self.max_length + least - room} or more."
            )
        # Interpretations are left out whole, and the question's own last. Only one may take over half of the room.
        kept, fair = list(pair.interpretations), max(least, min(len(passage), room // 2))
        while len(added := self._closed(" ".join(kept)) if kept else []) > room - (
            fair if kept[1:] else least
        ):
            del kept[0]
        length = min(len(passage), room - len(added))
        self._count(pair, spans[length][0] if length < len(passage) else None, len(kept))

        ids, segments = [], []
        first, second = (
            [self.tokenizer.cls_id, *passage[:length], self.tokenizer.sep_id],
            int(not self._roberta),
        )
        for number, question in enumerate(questions):
            ids += first + question + added
            segments += [2 * number] * len(first) + [2 * number + second] * len(question + added)
        return {"ids": ids, "segments": segments}

    @property
    def _roberta(self) -> bool:
        """It has one segment, and two separators between texts."""
        return isinstance(self.tokenizer, BytePairs)

    def _closed(self, text: str) -> list[int]:
        return (
            [self.tokenizer.sep_id] * self._roberta
            + self.tokenizer.tokenize(text)[0]
            + [self.tokenizer.sep_id]
        )

    def _count(self, item: Item, cut_at: int | None, interpretations: int) -> None:
        if interpretations < len(item.interpretations):
            self.truncated["lost_an_interpretation"] += 1
        self.truncated["rows"] += cut_at is not None or interpretations < len(item.interpretations)
        self.truncated["lost_a_cue"] += count_cues(item.premise[:cut_at]) < count_cues(item.premise)
