"""Random choices that depend on the seed and an item's text, but not on the order of the files."""

import hashlib
import json
import sqlite3
import weakref
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


def stable_hash(seed: int, key: str) -> int:
    """A pseudo-random 63-bit number. Python's own `hash` changes from one process to the next."""
    digest = hashlib.sha256(f"{seed} {key}".encode()).digest()
    return int.from_bytes(digest[:8], "big") >> 1


class Reservoir(Generic[T]):
    """A uniform sample of a stream, without repeats: the `size` items whose keys hash highest.

    Of items with one key, the first is kept.
    The items lie in a temporary SQLite file as JSON, so that a large sample costs no memory.
    """

    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self.seed = seed
        self._stored = 0
        self._cutoff = -1  # An item with a hash as low as this can no longer be chosen.
        self._file = sqlite3.connect("", check_same_thread=False)
        self._file.execute("CREATE TABLE items (hash INTEGER UNIQUE, item TEXT)")
        weakref.finalize(self, self._file.close)

    def offer(self, key: str, item: T) -> None:
        hashed = stable_hash(self.seed, key)
        if hashed <= self._cutoff:
            return
        insert = "INSERT OR IGNORE INTO items VALUES (?, ?)"
        self._stored += self._file.execute(insert, (hashed, json.dumps(item))).rowcount
        if self._stored > 2 * self.size:  # From time to time, keep only the best `size`.
            first_loser = f"SELECT hash FROM items ORDER BY hash DESC LIMIT 1 OFFSET {self.size}"
            [self._cutoff] = self._file.execute(first_loser).fetchone()
            self._file.execute(f"DELETE FROM items WHERE hash <= {self._cutoff}")
            self._stored = self.size

    def __len__(self) -> int:
        return min(self._stored, self.size)

    def __iter__(self) -> Iterator[T]:
        for [item] in self._file.execute(
            f"SELECT item FROM items ORDER BY hash DESC LIMIT {len(self)}"
        ):
            yield json.loads(item)
