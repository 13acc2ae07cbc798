"""What the user is told: errors that they can mend, notes, and a progress bar. All of it goes to standard error."""

import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


class InputError(Exception):
    """A fault in a flag, a file or a download. The commands print its message alone and exit with status 2."""


def printable(text: str) -> str:
    """Spell out control characters, so that text from a file cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(
        ("\r\x1b[K" if sys.stderr.isatty() else "") + printable(message),
        file=sys.stderr,
        flush=True,
    )


class Progress:
    """A bar that is redrawn in a terminal, and written as a line every half minute to a log."""

    def __init__(self, title: str, total: int, done: int = 0) -> None:
        self.title, self.total, self.done_before = title, total, done
        self.started = self.drawn = time.monotonic()

    @property
    def seconds(self) -> float:
        return max(time.monotonic() - self.started, 1e-6)

    def update(self, done: int, note: str = "") -> None:
        terminal, last = sys.stderr.isatty(), done == self.total
        if (
            last and not note and self.drawn == self.started
        ):  # over before it was ever drawn, with nothing to tell
            return
        if not last and time.monotonic() - self.drawn < (0.2 if terminal else 30):
            return
        self.drawn = time.monotonic()
        line = f"{self.title} {note}"
        if self.total:  # a server need not state a download's size
            left = round(self.seconds * (self.total - done) / max(done - self.done_before, 1))
            bar = ("#" * (10 * done // self.total)).ljust(10, ".")
            line = f"{self.title} [{bar}] {note or f'{done}/{self.total}'}, {left // 60}:{left % 60:02} left"
        if terminal and not last:
            print(
                "\r\x1b[K" + line[: shutil.get_terminal_size().columns - 1],
                end="",
                file=sys.stderr,
                flush=True,
            )
        else:
            say(line)


def tracked(title: str, items: Sequence[T]) -> Iterator[T]:
    progress = Progress(title, len(items))
    for done, item in enumerate(items, 1):
        yield item
        progress.update(done)
