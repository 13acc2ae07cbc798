"""RoBERTa's tokenizer: split a text into words, spell each in bytes, and merge pairs of pieces."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from electra_min.tokenizers.base import Token, Tokenized, Tokenizer
from electra_min.tokenizers.word_cache import WordCache

SPECIAL_TOKENS = ("<pad>", "<unk>", "<s>", "</s>", "<mask>")

# Each byte is written as a visible character. A byte that is not one, such as the space, gets a
# character from 256 up.
BYTES = {byte: chr(byte) for byte in range(33, 256) if chr(byte).isprintable()}
_INVISIBLE = [byte for byte in range(256) if byte not in BYTES]
for _code, _byte in enumerate(_INVISIBLE, 256):
    BYTES[_byte] = chr(_code)
SPACE = BYTES[ord(" ")]

_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
# <mask> stands for a word together with the space before it.
_SPECIAL = re.compile(f"(<pad>|<unk>|</?s>|[{_SPACES}]*<mask>)")
_WORD = re.compile(r"'(?:[stmd]|re|ve|ll)| ?[A-Za-z]+| ?\d+| ?[^\sA-Za-z\d]+|\s+(?!\S)|\s+", re.A)


@cache
def _ascii_of_same_class(character: str) -> str:
    """`re` has no Unicode classes, so `_WORD` runs on a copy of the text in ASCII."""
    if character.isascii():
        return character
    if re.match(f"[{_SPACES}]", character):
        return "\t"
    letter_or_number = {"L": "x", "N": "0"}
    return letter_or_number.get(unicodedata.category(character)[0], "!")


class BytePairs(Tokenizer):
    """A pair is encoded as <s> text </s></s> pair </s>, all in one segment."""

    pair_segment = 0

    def __init__(self, pieces: Sequence[str], merges: Sequence[tuple[str, str]]) -> None:
        self.merges = list(merges)
        self.set_vocabulary(pieces, SPECIAL_TOKENS)
        self.pad_id, self.unk_id, self.cls_id, self.sep_id, self.mask_id = self.special_ids
        self.prefixes = ([self.cls_id], [self.sep_id])
        self._priority = {pair: number for number, pair in enumerate(merges)}
        self._cache = WordCache(self._tokenize_word)

    def tokenize(self, text: str) -> Tokenized:
        ids = []
        spans = []
        position = 0
        for stretch in _SPECIAL.split(text):
            if _SPECIAL.fullmatch(stretch):
                ids.append(self.ids[stretch.lstrip()])
                spans.append((position + stretch.index("<"), position + len(stretch)))
                position += len(stretch)
                continue
            for ascii_word in _WORD.findall("".join(map(_ascii_of_same_class, stretch))):
                word = text[position : position + len(ascii_word)]
                for token_id, start, end in self._cache[word]:
                    ids.append(token_id)
                    spans.append((position + start, position + end))
                position += len(word)
        return ids, spans

    def _tokenize_word(self, word: str) -> list[Token]:
        pieces = []
        origins = []  # For each byte, this is the place of its character in the word.
        for place, character in enumerate(word):
            for byte in character.encode():
                pieces.append(BYTES[byte])
                origins.append(place)

        while True:
            pairs = list(pairwise(pieces))
            mergeable = self._priority.keys() & pairs
            if not mergeable:
                break
            n = pairs.index(min(mergeable, key=self._priority.__getitem__))
            pieces[n : n + 2] = [pieces[n] + pieces[n + 1]]

        tokens = []
        first_byte = 0
        for piece in pieces:
            start = origins[first_byte]
            first_byte += len(piece)
            end = origins[first_byte - 1] + 1
            # A token's span leaves out the spaces at its ends.
            leading = len(piece) - len(piece.lstrip(SPACE))
            trailing = len(piece) - len(piece.rstrip(SPACE))
            start = min(start + leading, end)
            tokens.append((self.ids[piece], start, max(end - trailing, start)))
        return tokens
