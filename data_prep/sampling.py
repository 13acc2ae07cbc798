"""Seeded choices that depend on an item's text alone, and not on the order in which files are read."""

import hashlib
import json
import sqlite3
import weakref
from collections.abc import Iterator
from typing import Generic, TypeVar

from data_prep.console import InputError

T = TypeVar("T")


def rank(seed: int, key: str) -> int:
    """A pseudo-random 63-bit number. Python's own `hash` changes from one process to the next."""
    return int.from_bytes(hashlib.sha256(f"{seed} {key}".encode()).digest()[:8], "big") >> 1


class Reservoir(Generic[T]):
    """A uniform sample of a stream, without repeats: the `size` items whose keys rank highest, in that order.

    It lies in a temporary file, so that its size costs no memory. Items come back as JSON has them: tuples as lists.
    """

    def __init__(self, size: int, seed: int) -> None:
        self.size, self.seed = size, seed
        self._held, self._floor = (
            0,
            -1,
        )  # a rank at or below the floor can no longer make the sample
        self._file = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._file.close)
        self._execute("CREATE TABLE items (rank INTEGER UNIQUE, item TEXT)")

    def offer(self, key: str, item: T) -> None:
        if (place := rank(self.seed, key)) > self._floor:
            self._held += self._execute(
                "INSERT OR IGNORE INTO items VALUES (?, ?)", place, json.dumps(item)
            ).rowcount
            if self._held > 2 * self.size:
                query = "SELECT rank FROM items ORDER BY rank DESC LIMIT 1 OFFSET ?"
                (self._floor,) = self._execute(query, self.size).fetchone()
                self._held -= self._execute(
                    "DELETE FROM items WHERE rank <= ?", self._floor
                ).rowcount

    def __len__(self) -> int:
        return min(self._held, self.size)

    def __iter__(self) -> Iterator[T]:
        for (item,) in self._execute(
            "SELECT item FROM items ORDER BY rank DESC LIMIT ?", len(self)
        ):
            yield json.loads(item)

    def _execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._file.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise InputError(
                f"Cannot write a temporary file: {error}. Free some space, or set TMPDIR."
            ) from error
