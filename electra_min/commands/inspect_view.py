"""What `electra-min inspect` prints."""

import os
import shutil
import sys
from collections.abc import Iterator
from typing import Any

from data_prep.console import printable
from electra_min.commands.output import Result, Styled

SHADES = (231, 224, 217, 210, 203)  # of a terminal's 256 colours: white to red


def show(result: Result) -> str:
    legend = [f"{number}: {printable(name)}" for number, name in enumerate(result["models"], 1)]
    if "pairs" in result:
        return "\n".join([*legend, *(line for row in result["pairs"] for line in _pair(row))])
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    lines = (line for row in result["sentences"] for line in _sentence(row, coloured))
    return Styled(
        "\n".join([*legend, "Under each word, its chance of being replaced, in per cent.", *lines])
    )


def _pair(row: dict[str, Any]) -> Iterator[str]:
    yield f"\n{row['form'].replace('_', ' ')}:\n  P: {row['premise']}\n  H: {row['hypothesis']}"
    for number, answer in enumerate(row["answers"], 1):
        chances = ", ".join(
            f"{label} {chance:.2f}" for label, chance in answer["probabilities"].items()
        )
        yield f"  {number}: {answer['predicted']} ({chances}){'; cut to --max-length' if answer['truncated'] else ''}"


def _sentence(row: dict[str, Any], coloured: bool) -> Iterator[str]:
    """The words, wrapped to the terminal, with a line of figures for each model below them."""

    def figure(chance: float | None, width: int) -> str:
        text = ("-" if chance is None else f"{100 * chance:.0f}").center(width)
        if not coloured or chance is None:
            return text
        return f"\x1b[38;5;16;48;5;{SHADES[min(int(chance * len(SHADES)), len(SHADES) - 1)]}m{text}\x1b[0m"

    words = [printable(word).center(3) for word in row["words"]]
    runs: list[list[int]] = [[]]
    for place, word in enumerate(words):
        if (
            runs[-1]
            and 3 + sum(len(words[n]) + 1 for n in runs[-1]) + len(word)
            > shutil.get_terminal_size().columns
        ):
            runs.append([])
        runs[-1].append(place)
    for run in runs:
        yield "\n   " + " ".join(words[n] for n in run)
        for number, chances in enumerate(row["replaced"], 1):
            yield f"{number}: " + " ".join(figure(chances[n], len(words[n])) for n in run)
