"""Seeded choices that depend on an item's text alone, and not on the order in which files are read."""

import hashlib
import heapq
from typing import Generic, TypeVar

T = TypeVar("T")


def rank(seed: int, key: str) -> int:
    """A pseudo-random 63-bit number. Python's own `hash` changes from one process to the next."""
    return int.from_bytes(hashlib.sha256(f"{seed} {key}".encode()).digest()[:8], "big") >> 1


class Reservoir(Generic[T]):
    """A uniform sample of a stream, without repeats: the `size` items whose keys rank highest."""

    def __init__(self, size: int, seed: int) -> None:
        self.size, self.seed = size, seed
        self._ranks: list[int] = []  # a heap, lowest first
        self._items: dict[int, T] = {}

    def offer(self, key: str, item: T) -> None:
        place = rank(self.seed, key)
        if place not in self._items:
            self._items[place] = item
            heapq.heappush(self._ranks, place)
            if len(self._ranks) > self.size:
                del self._items[heapq.heappop(self._ranks)]

    def items(self) -> list[T]:
        return [self._items[place] for place in sorted(self._ranks, reverse=True)]
