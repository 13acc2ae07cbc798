"""A cache of a function's results that is as quick to read as a dictionary, which `lru_cache` is not."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MOST_ENTRIES = 1 << 19


class Memo(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self.function = function

    def __missing__(self, key: str) -> T:
        if len(self) >= MOST_ENTRIES:  # the common keys are soon back
            self.clear()
        self[key] = value = self.function(key)
        return value
