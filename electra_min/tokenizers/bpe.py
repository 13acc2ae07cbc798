"""RoBERTa's tokenizer: split into words, spell each in bytes, then merge pairs of pieces in a learned order."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from electra_min.tokenizers.memo import Memo
from electra_min.tokenizers.wordpiece import Encoding, Token, longest_first

SPECIAL_TOKENS = ("<pad>", "<unk>", "<s>", "</s>", "<mask>")
_VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
# Each byte as a printable character: a space, for one, is written Ġ.
BYTES = {byte: chr(byte) for byte in _VISIBLE} | {
    byte: chr(256 + n) for n, byte in enumerate(byte for byte in range(256) if byte not in _VISIBLE)
}
_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_SPECIAL = re.compile(
    rf"(<pad>|<unk>|</?s>|[{_SPACES}]*<mask>)"
)  # <mask> stands for a word with its space
# `re` has no Unicode classes, so this runs on a copy of the text in which ASCII stands for each class.
_WORD = re.compile(
    r"'(?:[stmd]|re|ve|ll)| ?[A-Za-z]+| ?\d+| ?[^\sA-Za-z\d]+|\s+(?!\S)|\s+", re.ASCII
)


def _in_ascii(character: str) -> str:
    if character.isascii():
        return character
    return (
        "\t"
        if character in _SPACES
        else {"L": "x", "N": "0"}.get(unicodedata.category(character)[0], "!")
    )


class BytePairs:
    def __init__(self, pieces: Sequence[str], merges: Sequence[tuple[str, str]]) -> None:
        self.pieces, self.merges = list(pieces), list(merges)
        self.ids = {piece: number for number, piece in enumerate(self.pieces)}
        self.special_ids = [self.ids[token] for token in SPECIAL_TOKENS]
        self.pad_id, self.unk_id, self.cls_id, self.sep_id, self.mask_id = self.special_ids
        self._ranks = {pair: rank for rank, pair in enumerate(self.merges)}
        self._words, self._classes = Memo(self._tokenize_word), Memo(_in_ascii)

    def encode(self, text: str, pair: str | None = None, max_length: int | None = None) -> Encoding:
        """<s> text </s>, or <s> text </s></s> pair </s>, in one segment. The longer of the two is truncated first."""
        texts = [text] if pair is None else [text, pair]
        parts = [self.tokenize(part) for part in texts]
        lengths = [len(numbers) for numbers, _ in parts]
        if max_length is not None:
            lengths = longest_first(lengths, max_length - 2 * len(parts))
        ids: list[int] = []
        offsets, cut = [], []
        for part, (numbers, spans), length in zip(texts, parts, lengths, strict=True):
            ids += [self.sep_id if ids else self.cls_id, *numbers[:length], self.sep_id]
            offsets += [(0, 0), *spans[:length], (0, 0)]
            cut.append(part[spans[length][0] :] if length < len(spans) else "")
        return Encoding(ids, offsets, [0] * len(ids), tuple(cut))

    def tokenize(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Each token's id, and its span in the text, less the spaces at its ends."""
        tokens, shift = [], 0
        for number, part in enumerate(_SPECIAL.split(text)):
            if number % 2:
                tokens.append((self.ids[part.lstrip()], shift + part.index("<"), shift + len(part)))
            else:
                for word in _WORD.finditer(
                    "".join([self._classes[character] for character in part])
                ):
                    at = shift + word.start()
                    tokens += [
                        (n, at + a, at + b) for n, a, b in self._words[part[slice(*word.span())]]
                    ]
            shift += len(part)
        return [number for number, _, _ in tokens], [(start, end) for _, start, end in tokens]

    def _tokenize_word(self, word: str) -> tuple[Token, ...]:
        pieces = [BYTES[byte] for byte in word.encode()]
        origins = [
            origin for origin, character in enumerate(word) for _ in character.encode()
        ]  # of each byte
        while known := [
            (self._ranks[pair], n) for n, pair in enumerate(pairwise(pieces)) if pair in self._ranks
        ]:
            _, n = min(known)
            pieces[n : n + 2] = [pieces[n] + pieces[n + 1]]
        tokens, first, space = [], 0, BYTES[32]
        for piece in pieces:
            end = origins[first + len(piece) - 1] + 1
            start = min(origins[first] + len(piece) - len(piece.lstrip(space)), end)
            tokens.append(
                (self.ids[piece], start, max(end - len(piece) + len(piece.rstrip(space)), start))
            )
            first += len(piece)
        return tuple(tokens)
