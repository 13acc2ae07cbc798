"""Errors that the user can mend, notes, and a progress bar. All of them go to standard error."""

import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

CLEAR_LINE = "\r\x1b[K"  # This moves a terminal's cursor to the start of the line, and erases it.


class InputError(Exception):
    """A fault in a flag, a file or a download. A command prints the message and exits with 2."""


def printable(text: str) -> str:
    """Spell out control characters, so that text from a file cannot steer the terminal."""
    result = ""
    for character in text:
        if not character.isprintable() and character != "\n":
            character = ascii(character).strip("'")
        result += character
    return result


def say(message: str) -> None:
    """Print a note, in the place of any progress bar."""
    start = CLEAR_LINE if sys.stderr.isatty() else ""
    print(start + printable(message), file=sys.stderr, flush=True)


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
        is_terminal = sys.stderr.isatty()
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
            width = shutil.get_terminal_size().columns - 1
            print(CLEAR_LINE + line[:width], end="", file=sys.stderr, flush=True)
        else:
            say(line)


def tracked(title: str, items: Sequence[T]) -> Iterator[T]:
    """Yield the items while a progress bar counts them."""
    progress = Progress(title, len(items))
    for done, item in enumerate(items, 1):
        yield item
        progress.update(done)
