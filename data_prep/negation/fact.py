"""A fact of Expanded LAMA: a sentence, its negation, and the answer in each (section 3.3).

LAMA's own files give all three: "Owls hunt [MASK].", "Owls do not hunt [MASK]." and "mice".
"""

from dataclasses import dataclass

Span = tuple[int, int]  # The start and the end of some characters, as in text[start:end].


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
    affirmative: Statement
    negated: Statement
