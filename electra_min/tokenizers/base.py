"""What all tokenizers share: the special tokens round a text or a pair, and truncation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from data_prep.examples import Span

Token = tuple[int, int, int]  # A token's id, its start and its end.
Tokenized = tuple[list[int], list[Span]]  # A text's ids, and their spans in it.
NO_SPAN = (0, 0)  # A special token stands for no characters.


@dataclass(frozen=True)
class Encoding:
    ids: list[int]
    offsets: list[Span]  # Each token's span in its own text.
    segments: list[int]  # Each token's segment: 0 in the first text, and usually 1 in the second.
    cut: tuple[str, ...]  # What truncation took from the end of each text.


class Tokenizer(ABC):
    mask_id: int
    # These ids go before the first text, and before the second. BERT has [CLS], and then none.
    prefixes: tuple[list[int], list[int]]
    sep_id: int  # This special token closes each text.
    pair_segment = 1

    def set_vocabulary(self, pieces: Sequence[str], special_tokens: Sequence[str]) -> None:
        self.pieces = list(pieces)  # A piece's id is its place in this list.
        self.ids = {piece: number for number, piece in enumerate(pieces)}
        self.special_ids = [self.ids[token] for token in special_tokens]

    @abstractmethod
    def tokenize(self, text: str) -> Tokenized:
        """Each token's id and its span in the text, with no special tokens added."""

    def encode(self, text: str, pair: str | None = None, max_length: int | None = None) -> Encoding:
        """[CLS] text [SEP]; or, given a second text as `pair`, [CLS] text [SEP] pair [SEP]."""
        texts = [text] if pair is None else [text, pair]
        tokenized = list(map(self.tokenize, texts))
        lengths = [len(ids) for ids, _ in tokenized]
        if max_length is not None:
            special_tokens = sum(len(prefix) + 1 for prefix in self.prefixes[: len(texts)])
            lengths = truncate_longest_first(lengths, max_length - special_tokens)

        ids, offsets, segments, cut = [], [], [], []
        for n, (text_ids, spans) in enumerate(tokenized):
            prefix = self.prefixes[n]
            length = lengths[n]
            ids += [*prefix, *text_ids[:length], self.sep_id]
            offsets += [NO_SPAN] * len(prefix) + [*spans[:length], NO_SPAN]
            segment = 0 if n == 0 else self.pair_segment
            segments += [segment] * (len(prefix) + length + 1)
            cut_at = spans[length][0] if length < len(spans) else len(texts[n])
            cut.append(texts[n][cut_at:])
        return Encoding(ids, offsets, segments, tuple(cut))


def truncate_longest_first(lengths: list[int], room: int) -> list[int]:
    """How many tokens each text keeps. The shorter one stays whole if it fits in half the room."""
    if room < 0:
        raise ValueError("max_length leaves no room for [CLS] and [SEP]")
    if sum(lengths) <= room:
        return lengths
    if len(lengths) == 1:
        return [room]
    shorter = min(*lengths, room // 2)
    if lengths[0] > lengths[1]:
        return [room - shorter, shorter]
    return [shorter, room - shorter]
