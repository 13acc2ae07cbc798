"""The data of replaced token detection (RTD): facts, and rows of text with false words marked."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

Span = tuple[int, int]  # The start and the end of some characters, as in text[start:end].
Counts = dict[str, int]  # How many there are of each name.
Dropped = Counter[str]  # How many rows were left out, by reason.
# Here a "sample" is not a row, but one substitution by the generator: the start and end of a token
# of the text, and the entry of the vocabulary, or "piece", that was drawn to take its place.
Sample = tuple[int, int, str]
# The code that builds a data set sees the generator as a function. It takes texts and their number,
# and gives each text's samples.
Corrupt = Callable[[Iterable[str], int], Iterable[list[Sample]]]


def overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


@dataclass(frozen=True)
class Statement:
    text: str
    answer: Span  # In "Owls hunt mice", the answer is "mice".

    @property
    def word(self) -> str:
        return self.text[slice(*self.answer)]

    def with_answer(self, word: str) -> "Statement":
        start, end = self.answer
        text = self.text[:start] + word + self.text[end:]
        return Statement(text, (start, start + len(word)))


@dataclass(frozen=True)
class Fact:
    """As in LAMA's "Owls hunt [MASK].", "Owls do not hunt [MASK]." and "mice" (section 3.3)."""

    affirmative: Statement
    negated: Statement


@dataclass(frozen=True, slots=True)
class Example:
    """A row is labelled in one of two ways, and never in both.

    If a rule wrote the text, `replaced` has the spans of its false words, and `samples` is None.
    If the generator corrupted it, `text` is still the clean text, `replaced` is empty, and
    `samples` has the substitutions. It is empty too if the generator drew only the original tokens.
    """

    text: str
    source: str  # Such as "books" or "negated-3". Scores are given for each source.
    group: str = ""  # Such as "wikipedia:12". The rows of a group are held out together.
    replaced: tuple[Span, ...] = ()
    samples: tuple[Sample, ...] | None = None
    held_out: bool = False  # Such a row is only scored, and never trained on.

    @property
    def is_false(self) -> bool:
        return bool(self.replaced or self.samples)

    def spliced(self) -> tuple[str, tuple[Span, ...]]:
        """The text with its samples written in, and the replaced spans of that text."""
        if not self.samples:
            return self.text, self.replaced
        text = ""
        spans = []
        copied = 0
        for start, end, piece in sorted(self.samples):
            text += self.text[copied:start]
            if piece.startswith("##") and len(piece) > 2:  # This piece continues a word.
                piece = piece[2:]
            elif piece[0].isalnum() and text[-1:].isalnum():
                text += " "
            piece = _in_case_of(self.text, start, end, piece)
            spans.append((len(text), len(text) + len(piece)))
            text += piece
            # A word that takes the place of a hyphen must not run into the next word.
            was_punctuation = not self.text[end - 1].isalnum()
            if was_punctuation and piece[-1].isalnum() and self.text[end : end + 1].isalnum():
                text += " "
            copied = end
        return text + self.text[copied:], tuple(spans)

    def marked(self) -> str:
        """The text for a person to read, with the replaced words in [[double brackets]]."""
        text, spans = self.spliced()
        for start, end in sorted(spans, reverse=True):
            text = f"{text[:start]}[[{text[start:end]}]]{text[end:]}"
        return text


def _in_case_of(text: str, start: int, end: int, piece: str) -> str:
    """A sample in the case of `text[start:end]`, which it replaces.

    An uncased generator draws only lower case, which would give its samples away to a cased model.
    """
    original = text[start:end]
    # A cased generator may have chosen a capital, or may have changed nothing but the case.
    if not piece.islower() or piece == original.lower():
        return piece
    with_neighbours = text[max(start - 1, 0) : end + 1]
    is_in_capitals = original.isupper() and sum(map(str.isupper, with_neighbours)) > 1
    if is_in_capitals:
        return piece.upper()
    if original[0].isupper():
        return piece.capitalize()
    return piece


@dataclass
class Tally:
    """The counts that are reported beside the rows of a data set."""

    wanted: Counts = field(default_factory=dict)  # Rows asked for, by source.
    dropped: Dropped = field(default_factory=Counter)
    model_labelled: Counts = field(default_factory=dict)  # Pairs, by task.
