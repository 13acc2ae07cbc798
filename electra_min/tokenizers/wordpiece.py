"""BERT's and ELECTRA's tokenizer: split a text into words, and each word into known pieces."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from electra_min.tokenizers.base import Token, Tokenized, Tokenizer
from electra_min.tokenizers.characters import is_accent, is_ideograph, is_invisible, is_punctuation
from electra_min.tokenizers.word_cache import WordCache

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
LONGEST_WORD = 100  # A word of more characters than this becomes [UNK].
_SPECIAL_TOKEN_OR_CHARACTER = re.compile(r"\[(?:PAD|UNK|CLS|SEP|MASK)\]|.", re.DOTALL)


class WordPiece(Tokenizer):
    def __init__(
        self,
        pieces: Sequence[str],
        lowercase: bool = True,
        strip_accents: bool = True,
        split_ideographs: bool = True,
    ) -> None:
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.split_ideographs = split_ideographs
        self.set_vocabulary(pieces, SPECIAL_TOKENS)
        self.pad_id, self.unk_id, self.cls_id, self.sep_id, self.mask_id = self.special_ids
        self.prefixes = ([self.cls_id], [])
        self._cache = WordCache(self._tokenize_chunk)

    def tokenize(self, text: str) -> Tokenized:
        ids = []
        spans = []
        position = 0
        for chunk in text.split(" "):
            for token_id, start, end in self._cache[chunk]:
                ids.append(token_id)
                spans.append((position + start, position + end))
            position += len(chunk) + 1
        return ids, spans

    def count(self, word: str) -> int:
        """The number of tokens in a word."""
        return len(self._cache[word])

    def _tokenize_chunk(self, chunk: str) -> list[Token]:
        """The tokens of what stands between two spaces."""
        if chunk.isascii() and chunk.isalnum():  # A plain word has only its case to lose.
            return self._split_word(chunk.lower() if self.lowercase else chunk)
        normalized = ""
        origins = []  # For each character of `normalized`, this is the span that it came from.
        for character in _SPECIAL_TOKEN_OR_CHARACTER.finditer(chunk):
            replacement = self._normalize(character[0])
            normalized += replacement
            origins += [character.span()] * len(replacement)
        tokens = []
        for word in re.finditer(r"\S+", normalized):
            for token_id, start, end in self._split_word(word[0]):
                first, _ = origins[word.start() + start]
                _, last = origins[word.start() + end - 1]
                tokens.append((token_id, first, last))
        return tokens

    @lru_cache(2**12)
    def _normalize(self, character: str) -> str:
        """What a character becomes. It gets spaces round it if it is a word by itself."""
        if character in (*SPECIAL_TOKENS, "\t", "\n", "\r"):
            return f" {character} "
        if is_invisible(character):
            return ""
        text = character
        if self.split_ideographs and is_ideograph(character):
            text = f" {text} "
        if self.strip_accents:  # NFD spells "é" as "e" and an accent.
            text = "".join(c for c in unicodedata.normalize("NFD", text) if not is_accent(c))
        if self.lowercase:
            text = text.lower()
        return "".join(f" {c} " if is_punctuation(c) else c for c in text)

    def _split_word(self, word: str) -> list[Token]:
        """Take the longest known piece each time: "hunted" becomes "hunt" and "##ed"."""
        unknown = [(self.unk_id, 0, len(word))]
        if len(word) > LONGEST_WORD:
            return unknown
        tokens = []
        start = 0
        prefix = ""
        while start < len(word):
            end = len(word)
            while prefix + word[start:end] not in self.ids:
                end -= 1
                if end == start:
                    return unknown
            tokens.append((self.ids[prefix + word[start:end]], start, end))
            start = end
            prefix = "##"
        return tokens
