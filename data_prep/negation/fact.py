"""The raw material of Expanded LAMA (section 3.3): a sentence, its negation, and the answer word in each."""

from dataclasses import dataclass

Span = tuple[int, int]  # character offsets, end excluded


@dataclass(frozen=True)
class Statement:
    text: str
    answer: Span

    @property
    def word(self) -> str:
        return self.text[self.answer[0] : self.answer[1]]


@dataclass(frozen=True)
class Fact:
    affirmative: Statement
    negated: Statement
