"""A cache of a function's results that is as quick to read as a dictionary, which `lru_cache` is not."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MOST_ENTRIES = 1 << 19
LONGEST_KEY = 40  # a longer one, such as a sentence in a script without spaces, is large and will not come again


class Memo(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self.function = function

    def __missing__(self, key: str) -> T:
        if len(key) > LONGEST_KEY:
            return self.function(key)
        if len(self) >= MOST_ENTRIES:  # the common keys are soon back
            self.clear()
        self[key] = value = self.function(key)
        return value
