"""BERT's tokenizer: clean, split at spaces and punctuation, then take the longest known piece each time."""

import re
import string
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from electra_min.tokenizers.characters import is_accent, is_ideograph, is_invisible, is_punctuation
from electra_min.tokenizers.memo import Memo

Token = tuple[int, int, int]  # id, start, end

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_MARKS = re.escape(string.punctuation)
# What can be tokenized by itself: a run without ASCII's spaces and marks, a special token, or one such mark.
_PART = re.compile(rf"([^ \t\n\r{_MARKS}]+|{'|'.join(map(re.escape, SPECIAL_TOKENS))}|[{_MARKS}])")
LONGEST_WORD = 100  # characters; a longer word is [UNK]


@dataclass(frozen=True)
class Encoding:
    ids: list[int]
    offsets: list[
        tuple[int, int]
    ]  # characters of the original text, or of the pair; (0, 0) for [CLS] and [SEP]
    segments: list[int]  # 0 in the text, 1 in the pair
    cut: tuple[str, ...]  # what truncation took from the end of the text, and of the pair


class WordPiece:
    def __init__(
        self,
        pieces: Sequence[str],
        lowercase: bool = True,
        strip_accents: bool = True,
        split_ideographs: bool = True,
    ) -> None:
        self.pieces = list(pieces)
        self.lowercase, self.strip_accents, self.split_ideographs = (
            lowercase,
            strip_accents,
            split_ideographs,
        )
        self.ids = {piece: number for number, piece in enumerate(self.pieces)}
        self._continuations = {
            piece[2:]: number for piece, number in self.ids.items() if piece.startswith("##")
        }
        self.special_ids = [self.ids[token] for token in SPECIAL_TOKENS]
        self.pad_id, self.unk_id, self.cls_id, self.sep_id, self.mask_id = self.special_ids
        self._chunks = Memo(self._tokenize_chunk)  # most words have been seen before
        self._forms = Memo(self._normalize)

    def encode(self, text: str, pair: str | None = None, max_length: int | None = None) -> Encoding:
        """[CLS] text [SEP], or [CLS] text [SEP] pair [SEP]. The longer of the two is truncated first."""
        texts = [text] if pair is None else [text, pair]
        parts = [self.tokenize(part) for part in texts]
        lengths = [len(numbers) for numbers, _ in parts]
        if max_length is not None:
            lengths = longest_first(lengths, max_length - 1 - len(parts))
        ids, offsets, segments, cut = [self.cls_id], [(0, 0)], [0], []
        for segment, ((numbers, spans), length) in enumerate(zip(parts, lengths, strict=True)):
            ids += [*numbers[:length], self.sep_id]
            offsets += [*spans[:length], (0, 0)]
            segments += [segment] * (length + 1)
            cut.append(texts[segment][spans[length][0] :] if length < len(spans) else "")
        return Encoding(ids, offsets, segments, tuple(cut))

    def tokenize(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Each token's id, and its span in the text."""
        ids, spans, shift = [], [], 0
        for chunk in text.split(" "):
            for number, start, end in self._chunks[chunk]:
                ids.append(number)
                spans.append((start + shift, end + shift))
            shift += len(chunk) + 1
        return ids, spans

    def count(self, word: str) -> int:
        """The number of tokens in a word."""
        return len(self._chunks[word])

    def _tokenize_chunk(self, chunk: str) -> tuple[Token, ...]:
        if (
            chunk.isascii() and chunk.isalnum()
        ):  # by far the commonest kind, and it has only its case to lose
            return self._split_word(chunk.lower() if self.lowercase else chunk, range(len(chunk)))
        if chunk in SPECIAL_TOKENS:
            return ((self.ids[chunk], 0, len(chunk)),)
        if chunk[:-1].isalnum() and chunk[-1] in ",.":  # the next commonest
            return (
                *self._chunks[chunk[:-1]],
                (self._chunks[chunk[-1]][0][0], len(chunk) - 1, len(chunk)),
            )
        if not _PART.fullmatch(chunk):
            parts = [(part.start(), self._chunks[part[0]]) for part in _PART.finditer(chunk)]
            return tuple(
                [
                    (number, a + shift, b + shift)
                    for shift, tokens in parts
                    for number, a, b in tokens
                ]
            )
        forms = [self._forms[character] for character in chunk]
        origins = [
            origin for origin, form in enumerate(forms) for _ in form
        ]  # where each new character came from
        words = re.finditer(r"\S+", "".join(forms))
        return tuple(
            token
            for word in words
            for token in self._split_word(word[0], origins[slice(*word.span())])
        )

    def _normalize(self, character: str) -> str:
        """What a character becomes: nothing, or some characters, with spaces round any that is a word by itself."""
        if is_invisible(character):
            return ""
        form = f" {character} " if self.split_ideographs and is_ideograph(character) else character
        if self.strip_accents:
            form = "".join(
                part for part in unicodedata.normalize("NFD", form) if not is_accent(part)
            )
        return "".join(
            f" {c} " if is_punctuation(c) else c for c in (form.lower() if self.lowercase else form)
        )

    def _split_word(self, word: str, origins: Sequence[int]) -> tuple[Token, ...]:
        tokens, start, known = [], 0, self.ids
        while start < len(word) <= LONGEST_WORD:
            end = len(word)
            while end > start and word[start:end] not in known:
                end -= 1
            if end == start:
                break
            tokens.append((known[word[start:end]], origins[start], origins[end - 1] + 1))
            start, known = end, self._continuations
        return (
            tuple(tokens) if start == len(word) else ((self.unk_id, origins[0], origins[-1] + 1),)
        )


def longest_first(lengths: list[int], room: int) -> list[int]:
    if room < 0:
        raise ValueError("max_length leaves no room for [CLS] and [SEP]")
    if sum(lengths) <= room or len(lengths) == 1:
        return [min(length, room) for length in lengths]
    shorter = min(*lengths, room // 2)
    return [room - shorter, shorter] if lengths[0] > lengths[1] else [shorter, room - shorter]
