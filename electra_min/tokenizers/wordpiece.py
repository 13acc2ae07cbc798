"""BERT's tokenizer: clean, split at spaces and punctuation, then take the longest known piece each time."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from electra_min.tokenizers.characters import is_accent, is_ideograph, is_invisible, is_punctuation

Token = tuple[int, int, int]  # id, start, end

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_SPECIAL = re.compile(f"({'|'.join(map(re.escape, SPECIAL_TOKENS))})")
LONGEST_WORD = 100  # characters; a longer word is [UNK]


@dataclass(frozen=True)
class Encoding:
    ids: list[int]
    offsets: list[tuple[int, int]]  # characters of the original text, or of the pair; (0, 0) for [CLS] and [SEP]
    segments: list[int]  # 0 in the text, 1 in the pair
    cut: tuple[str, ...]  # what truncation took from the end of the text, and of the pair


class WordPiece:
    def __init__(
        self, pieces: Sequence[str], lowercase: bool = True, strip_accents: bool = True, split_ideographs: bool = True
    ) -> None:
        self.pieces = list(pieces)
        self.lowercase, self.strip_accents, self.split_ideographs = lowercase, strip_accents, split_ideographs
        self.ids = {piece: number for number, piece in enumerate(self.pieces)}
        self.special_ids = [self.ids[token] for token in SPECIAL_TOKENS]
        self.pad_id, self.unk_id, self.cls_id, self.sep_id, self.mask_id = self.special_ids
        self._chunk_tokens = lru_cache(1 << 17)(self._tokenize_chunk)  # most words have been seen before
        self._normalized = lru_cache(1 << 14)(self._normalize)

    def encode(self, text: str, pair: str | None = None, max_length: int | None = None) -> Encoding:
        """[CLS] text [SEP], or [CLS] text [SEP] pair [SEP]. The longer of the two is truncated first."""
        texts = [text] if pair is None else [text, pair]
        parts = [self.tokenize(part) for part in texts]
        lengths = [len(tokens) for tokens in parts]
        if max_length is not None:
            lengths = _longest_first(lengths, max_length - 1 - len(parts))
        ids, offsets, segments, cut = [self.cls_id], [(0, 0)], [0], []
        for segment, (tokens, length) in enumerate(zip(parts, lengths, strict=True)):
            ids += [token[0] for token in tokens[:length]] + [self.sep_id]
            offsets += [token[1:] for token in tokens[:length]] + [(0, 0)]
            segments += [segment] * (length + 1)
            cut.append(texts[segment][tokens[length][1] :] if length < len(tokens) else "")
        return Encoding(ids, offsets, segments, tuple(cut))

    def tokenize(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        for chunk in re.finditer(r"[^ \t\n\r]+", text):
            shift = chunk.start()
            for number, start, end in self._chunk_tokens(chunk[0]):
                tokens.append((number, start + shift, end + shift))
        return tokens

    def count(self, word: str) -> int:
        """The number of tokens in a word without spaces."""
        return len(self._chunk_tokens(word))

    def _tokenize_chunk(self, chunk: str) -> list[Token]:
        tokens, start = [], 0
        for part in _SPECIAL.split(chunk):
            if part in SPECIAL_TOKENS:
                tokens.append((self.ids[part], start, start + len(part)))
            else:
                for word, origins in self._words(part, start):
                    tokens += self._split_word(word, origins)
            start += len(part)
        return tokens

    def _words(self, text: str, start: int) -> Iterator[tuple[str, list[int]]]:
        """Normalised words, with the place in the original text that each character came from."""
        forms = [self._normalized(character) for character in text]
        origins = [origin for origin, form in enumerate(forms, start) for _ in form]
        for word in re.finditer(r"\S+", "".join(forms)):
            yield word[0], origins[word.start() : word.end()]

    def _normalize(self, character: str) -> str:
        """What a character becomes: nothing, or some characters, with spaces round any that is a word by itself."""
        if is_invisible(character):
            return ""
        form = f" {character} " if self.split_ideographs and is_ideograph(character) else character
        if self.strip_accents:
            form = "".join(part for part in unicodedata.normalize("NFD", form) if not is_accent(part))
        return "".join(f" {c} " if is_punctuation(c) else c for c in (form.lower() if self.lowercase else form))

    def _split_word(self, word: str, origins: list[int]) -> list[Token]:
        tokens, start = [], 0
        while start < len(word):
            prefix, end = "##" if start else "", len(word) if len(word) <= LONGEST_WORD else 0
            while end > start and prefix + word[start:end] not in self.ids:
                end -= 1
            if end == start:
                return [(self.unk_id, origins[0], origins[-1] + 1)]
            tokens.append((self.ids[prefix + word[start:end]], origins[start], origins[end - 1] + 1))
            start = end
        return tokens


def _longest_first(lengths: list[int], room: int) -> list[int]:
    if room < 0:
        raise ValueError("max_length leaves no room for [CLS] and [SEP]")
    if sum(lengths) <= room or len(lengths) == 1:
        return [min(length, room) for length in lengths]
    shorter = min(*lengths, room // 2)
    return [room - shorter, shorter] if lengths[0] > lengths[1] else [shorter, room - shorter]
