"""A cache of each word's tokens. It only makes tokenizing faster."""

from collections.abc import Callable, Sequence

from electra_min.tokenizers.base import Token

MOST_CACHED_WORDS = 2**18
# Chinese has no spaces, so a whole sentence comes as one word. It is not worth keeping.
LONGEST_CACHED_WORD = 39


class WordCache(dict[str, Sequence[Token]]):
    """Each word's tokens, found once. Reading a dictionary is faster than calling `lru_cache`."""

    def __init__(self, tokenize: Callable[[str], list[Token]]) -> None:
        self.tokenize = tokenize

    def __missing__(self, word: str) -> Sequence[Token]:
        tokens = tuple(self.tokenize(word))
        if len(self) >= MOST_CACHED_WORDS:
            self.clear()  # The common words are soon back.
        if len(word) <= LONGEST_CACHED_WORD:
            self[word] = tokens
        return tokens
