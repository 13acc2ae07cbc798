"""The result of `electra-min inspect`, and how it is printed."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from data_prep.files.console import printable
from electra_min.cli import Styled

SHADES = (231, 224, 217, 210, 203)  # Among a terminal's 256 colours, these go from white to red.
MARGIN = "   "  # A line of figures begins with its model's number, as in "1: ".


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
    context: str | None = None


def show(result: Inspection) -> Iterator[str]:
    for number, name in enumerate(result.models, 1):
        yield f"{number}: {name}"
    for pair in result.pairs or ():
        yield f"\n{pair.form.replace('_', ' ')}:"
        yield (
            f"  P: {pair.premise}\n  H: {pair.hypothesis}"
            if pair.hypothesis
            else f"  {pair.premise}"
        )
        for number, answer in enumerate(pair.answers, 1):
            chances = ", ".join(f"{label} {p:.0%}" for label, p in answer.probabilities.items())
            note = "; cut: it did not read all of this row" if answer.truncated else ""
            yield f"  model {number}: {answer.predicted} ({chances}){note}"
    if result.sentences:
        if result.context:
            yield f"Context: {result.context}"
            yield "Under each word, the chance that it does not follow from that, in per cent."
        else:
            yield "Under each word, its chance of being replaced, in per cent."
        for sentence in result.sentences:
            yield from _sentence_lines(sentence)


def _sentence_lines(sentence: Sentence) -> Iterator[str]:
    """The words, wrapped to the terminal, with a line of figures for each model below them."""
    words = [printable(word).center(3) for word in sentence.words]
    room = shutil.get_terminal_size().columns - len(MARGIN)
    start = 0
    while start < len(words):
        end = start + 1
        while end < len(words) and len(" ".join(words[start : end + 1])) <= room:
            end += 1
        line = words[start:end]
        yield f"\n{MARGIN}" + " ".join(line)
        for number, chances in enumerate(sentence.replaced, 1):
            figures = map(_figure, chances[start:end], map(len, line))
            yield Styled(f"{number}: " + " ".join(figures))
        start = end


def _figure(chance: float | None, width: int) -> str:
    if chance is None:
        return "-".center(width)
    text = f"{100 * chance:.0f}".center(width)
    is_old_console = sys.platform == "win32" and "WT_SESSION" not in os.environ
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or is_old_console:
        return text
    shade = SHADES[min(int(chance * len(SHADES)), len(SHADES) - 1)]
    return f"\x1b[38;5;16;48;5;{shade}m{text}\x1b[0m"
