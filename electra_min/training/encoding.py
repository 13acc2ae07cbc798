"""From text and its labels to a row of token ids and their labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from data_prep.examples import Counts, Example, overlap
from data_prep.files.console import InputError, tracked
from data_prep.sources.pairs import Pair
from electra_min.tokenizers.base import Encoding, Tokenizer
from electra_min.training.batching import Row, Rows
from electra_min.training.truncation import Truncation

NO_LABEL = -1  # A pair to score gets this if its label is not one of the model's outputs.


@dataclass
class RowEncoder:
    tokenizer: Tokenizer
    max_length: int
    truncated: Truncation = field(default_factory=Truncation)  # It counts what is cut off.
    were_cut: list[bool] = field(default_factory=list)  # It has each row since the last report.

    def encode(self, text: str, second: str | None = None) -> Encoding:
        encoding = self.tokenizer.encode(text, second, self.max_length)
        self.truncated.count_texts([text, second or ""], encoding.cut)
        self.were_cut.append(any(encoding.cut))
        return encoding

    def pairs(self, pairs: Sequence[Pair], labels: Sequence[str]) -> Rows:
        """The rows for fine-tuning. A row's "label" is its pair's label's place in `labels`."""
        numbers = {label: number for number, label in enumerate(labels)}

        def row(pair: Pair) -> Row:
            encoding = self.encode(pair.premise, pair.hypothesis or None)
            label = numbers.get(pair.label, NO_LABEL)
            return {"ids": encoding.ids, "segments": encoding.segments, "label": label}

        return Rows.of(map(row, tracked("tokenize", pairs)))

    def example(self, example: Example, same_vocabulary: bool) -> Row:
        """A row for RTD. `same_vocabulary` says that the generator had this tokenizer's pieces."""
        if example.samples and same_vocabulary:
            return self._with_sampled_ids(example)
        text, spans = example.spliced()
        encoding = self.encode(text)
        self.truncated.count_spans(spans, text, encoding)
        # A token is labelled replaced if its span overlaps a replaced span.
        replaced = []
        for token_span in encoding.offsets:
            replaced.append(any(overlap(token_span, span) for span in spans))
        return {"ids": encoding.ids, "replaced": replaced}

    def _with_sampled_ids(self, example: Example) -> Row:
        """Put each sample's id in the original's place. As text, it might split differently."""
        encoding = self.encode(example.text)
        samples = {(start, end): piece for start, end, piece in example.samples or ()}
        self.truncated.count_spans(samples, example.text, encoding)
        position_of = {span: position for position, span in enumerate(encoding.offsets)}
        kept_characters = len(example.text) - len(encoding.cut[0])
        ids = list(encoding.ids)
        for span, piece in samples.items():
            if span in position_of and piece in self.tokenizer.ids:
                ids[position_of[span]] = self.tokenizer.ids[piece]
            elif span[0] < kept_characters:
                raise InputError(
                    f"The sample {[*span, piece]} in {example.text[:60]!r} is not one token of the "
                    "generator's vocabulary. If you edited the file, remove its .manifest.json."
                )
        replaced = [new != old for new, old in zip(ids, encoding.ids)]
        return {"ids": ids, "replaced": replaced}

    def report(self, name: str) -> Counts:
        """Say and return what was truncated since the last report."""
        self.were_cut = []
        return self.truncated.report(name, self.max_length)


def maskable(encoding: Encoding, tokenizer: Tokenizer) -> list[bool]:
    """For each token, whether a generator may replace it. It may not replace a special token."""
    allowed = [token_id not in tokenizer.special_ids for token_id in encoding.ids]
    # A sample is stored by its span, so tokens that share a character, as in Korean, are spared.
    for n in range(len(allowed) - 2):  # The span of the last token, [SEP], is (0, 0): skip it.
        _, end = encoding.offsets[n]
        next_start, _ = encoding.offsets[n + 1]
        if next_start < end:
            allowed[n] = allowed[n + 1] = False
    return allowed
