"""The result of `electra-min inspect`, and how it is printed."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from data_prep.console import printable
from electra_min.commands.command import Styled

SHADES = (231, 224, 217, 210, 203)  # Among a terminal's 256 colours, these go from white to red.
MARGIN = 3  # A line of figures begins with its model's number, as in "1: ".


@dataclass(frozen=True)
class Sentence:
    text: str
    words: list[str]
    # For each model, this has each word's probability. It is None past --max-length.
    replaced: list[list[float | None]]


@dataclass(frozen=True)
class Answer:
    predicted: str
    probabilities: dict[str, float]
    truncated: bool


@dataclass(frozen=True)
class InspectedPair:
    form: str  # This says which of the two sentences were negated.
    premise: str
    hypothesis: str
    answers: list[Answer] = field(default_factory=list)  # There is one for each model.


@dataclass(frozen=True)
class Inspection:
    models: Sequence[str]
    sentences: list[Sentence] | None = None
    pairs: list[InspectedPair] | None = None


def show(result: Inspection) -> str:
    lines = [f"{number}: {printable(name)}" for number, name in enumerate(result.models, 1)]
    for pair in result.pairs or ():
        lines += map(printable, _pair_lines(pair))
    if result.sentences:
        lines.append("Under each word, its chance of being replaced, in per cent.")
        for sentence in result.sentences:
            lines += _sentence_lines(sentence)
    return Styled("\n".join(lines))


def _pair_lines(pair: InspectedPair) -> Iterator[str]:
    yield f"\n{pair.form.replace('_', ' ')}:\n  P: {pair.premise}\n  H: {pair.hypothesis}"
    for number, answer in enumerate(pair.answers, 1):
        chances = ", ".join(f"{label} {p:.2f}" for label, p in answer.probabilities.items())
        note = "; cut to --max-length" if answer.truncated else ""
        yield f"  {number}: {answer.predicted} ({chances}){note}"


def _sentence_lines(sentence: Sentence) -> Iterator[str]:
    """The words, wrapped to the terminal, with a line of figures for each model below them."""
    words = [printable(word).center(3) for word in sentence.words]
    for line in _wrap(words):
        yield "\n" + " " * MARGIN + " ".join(words[n] for n in line)
        for number, chances in enumerate(sentence.replaced, 1):
            yield f"{number}: " + " ".join(_figure(chances[n], len(words[n])) for n in line)


def _wrap(words: list[str]) -> Iterator[list[int]]:
    """The numbers of the words on each line."""
    line: list[int] = []
    width = MARGIN
    for number, word in enumerate(words):
        if line and width + len(word) > shutil.get_terminal_size().columns:
            yield line
            line = []
            width = MARGIN
        line.append(number)
        width += len(word) + 1
    yield line


def _figure(chance: float | None, width: int) -> str:
    if chance is None:
        return "-".center(width)
    text = f"{100 * chance:.0f}".center(width)
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return text
    shade = SHADES[min(int(chance * len(SHADES)), len(SHADES) - 1)]
    return f"\x1b[38;5;16;48;5;{shade}m{text}\x1b[0m"
