"""Errors that the user can mend, notes, and a progress bar. All of them go to standard error."""

import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


class InputError(Exception):
    """A fault in a flag, a file or a download. A command prints the message and exits with 2."""


def printable(text: str) -> str:
    """Spell out control characters, so that text from a file cannot steer the terminal."""
    if text.isprintable():
        return text
    result = ""
    for character in text:
        if not character.isprintable() and character != "\n":
            character = ascii(character).strip("'")
        result += character
    return result


def say(message: str, end: str = "\n") -> None:
    """Print a note, in the place of any progress bar. If nobody can read it, the work goes on."""
    # Spaces erase the bar, since Windows' old console takes no escape codes.
    start = f"\r{' ' * _width()}\r" if _is_terminal() else ""
    try:
        sys.stderr.write(start + printable(message) + end)
        sys.stderr.flush()
    except (OSError, AttributeError):  # Standard error is None if it was closed from the start.
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115


def _is_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


def _width() -> int:
    return shutil.get_terminal_size().columns - 1


def counted(count: int, noun: str = "row") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


class Progress:
    """A bar that is redrawn in a terminal, and written to a log as a line every half minute."""

    def __init__(self, title: str, total: int, done: int = 0) -> None:
        self.title = title
        self.total = total  # This is 0 if the total is not known.
        self.done_before = done  # Work that took no time is left out of the estimate.
        self.started = self.drawn = time.monotonic()

    @property
    def seconds(self) -> float:
        return max(time.monotonic() - self.started, 1e-6)

    def update(self, done: int, note: str = "") -> None:
        is_terminal = _is_terminal()
        is_last = done == self.total
        interval = 0.2 if is_terminal else 30
        if is_last and not note and self.drawn == self.started:
            return  # The work ended before the bar was first drawn, and there is nothing to tell.
        if not is_last and time.monotonic() - self.drawn < interval:
            return
        self.drawn = time.monotonic()

        if self.total:
            left = round(self.seconds * (self.total - done) / max(done - self.done_before, 1))
            bar = "#" * (10 * done // self.total)
            note = note or f"{done}/{self.total}"
            note = f"[{bar:.<10}] {note}, {left // 60}:{left % 60:02} left"
        line = f"{self.title} {note}"
        if is_terminal and not is_last:
            say(line[: _width()], end="")
        else:
            say(line)


def tracked(title: str, items: Sequence[T]) -> Iterator[T]:
    """Yield the items while a progress bar counts them."""
    progress = Progress(title, len(items))
    for done, item in enumerate(items, 1):
        yield item
        progress.update(done)
