"""T5's tokenizer: a unigram model, which the `sentencepiece` package runs, and 100 sentinels.

Its file is `spiece.model`, or the `tokenizer.json` of `transformers`.
"""

import base64
import re
import struct
from collections.abc import Iterable
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import read_json, read_lines
from data_prep.files.storage import atomic_path, write_json, write_text
from electra_min.tokenizers.base import Tokenized, Tokenizer

SPECIAL_TOKENS = ("<pad>", "</s>", "<unk>")  # These have the ids 0, 1 and 2.
# In T5's pretraining, a sentinel stands for a masked span. They come last, counting down.
SENTINELS = tuple(f"<extra_id_{number}>" for number in reversed(range(100)))
_SPECIAL = re.compile(r"(<pad>|</s>|<unk>|<extra_id_[1-9]?[0-9]>)")
# In a `spiece.model` an ordinary piece has type 1, the unknown piece 2, and a control piece 3.
PIECE_TYPES = {"<unk>": 2, "<pad>": 3, "</s>": 3}


class SentencePiece(Tokenizer):
    """It encodes to text </s>, or to text </s> pair </s>, in one segment."""

    prefixes = ([], [])
    pair_segment = 0

    def __init__(self, model: bytes, tokenizer_json: str | None = None) -> None:
        """`model` is a `spiece.model`. The JSON is only kept to be saved, for `transformers`."""
        from sentencepiece import SentencePieceProcessor  # Nothing but T5 needs this package.

        self.model = model
        self.tokenizer_json = tokenizer_json
        self._processor = SentencePieceProcessor(model_proto=model)
        self._size = self._processor.get_piece_size()
        pieces = map(self._processor.id_to_piece, range(self._size))
        self.set_vocabulary([*pieces, *SENTINELS], ())
        self.sep_id = 1

    def tokenize(self, text: str) -> Tokenized:
        """Each token's id and its span in the text, which includes the spaces before it."""
        ids = []
        spans = []
        shift = 0
        for part in _SPECIAL.split(text):
            if _SPECIAL.fullmatch(part):
                ids.append(self.ids[part])
                spans.append((shift, shift + len(part)))
            elif part:
                # The pieces spell the normalised text. `origins` maps its positions to the part's.
                _, origins = self._processor.normalize(part, with_offsets=True)
                start = 0
                for piece in self._processor.encode_as_pieces(part):
                    end = start + len(piece)
                    ids.append(self._processor.piece_to_id(piece))
                    spans.append((shift + origins[start], shift + origins[end]))
                    start = end
            shift += len(part)
        return ids, spans

    def decode(self, ids: Iterable[int]) -> str:
        """The text, without special tokens, sentinels, or T5's spare outputs that have no piece."""
        ordinary = [number for number in ids if len(SPECIAL_TOKENS) <= number < self._size]
        return " ".join(self._processor.decode(ordinary).split())


def holds_one(path: Path) -> bool:
    """Whether this file holds a tokenizer of T5's kind."""
    if path.name != "tokenizer.json":
        return path.name == "spiece.model"
    # Old files do not state the model's type, but only a unigram model has a list of pieces.
    model = read_json(path).get("model") or {}
    return isinstance(model.get("vocab"), list)


def load(path: Path) -> SentencePiece:
    if not holds_one(path):
        raise InputError(f"{path} is not T5's kind of tokenizer, a sentencepiece unigram model.")
    try:
        if path.suffix == ".json":
            tokenizer = SentencePiece(_as_spiece_model(path), "\n".join(read_lines(path)))
        else:
            tokenizer = SentencePiece(path.read_bytes())
    except (RuntimeError, ValueError, KeyError, TypeError, struct.error) as error:
        raise InputError(f"{path} is not a whole sentencepiece model. Fetch it again.") from error
    if tuple(tokenizer.pieces[:3]) != SPECIAL_TOKENS:
        raise InputError(
            f"{path} is not a T5 vocabulary, which starts with {', '.join(SPECIAL_TOKENS)}."
        )
    return tokenizer


def _as_spiece_model(path: Path) -> bytes:
    """A `tokenizer.json` as a protocol buffer: its pieces in field 1, and its normaliser in 3."""
    stated = read_json(path)
    for token in stated.get("added_tokens", []):
        content = token["content"]
        if content not in SPECIAL_TOKENS + SENTINELS:
            raise InputError(f"{path} has added tokens, such as {content}. They are not supported.")

    fields = []
    for piece, score in stated["model"]["vocab"]:
        if piece not in SENTINELS:
            # The tag 0x15 announces the piece's score, and 0x18 its type.
            numbers = struct.pack("<BfBB", 0x15, score, 0x18, PIECE_TYPES.get(piece, 1))
            fields.append(_field(1, _field(1, piece.encode()) + numbers))

    normalizer = stated.get("normalizer") or {}
    rules = ""
    for step in normalizer.get("normalizers", [normalizer]):
        rules += step.get("precompiled_charsmap") or ""
    fields.append(_field(3, _field(2, base64.b64decode(rules))))
    return b"".join(fields)


def _field(number: int, content: bytes) -> bytes:
    """A protocol buffer's field: its tag, its length in groups of seven bits, and its content."""
    header = [number << 3 | 2]
    length = len(content)
    while length >= 128:
        header.append(length & 127 | 128)
        length >>= 7
    return bytes([*header, length]) + content


def save(tokenizer: SentencePiece, folder: Path, max_length: int) -> None:
    options = {"tokenizer_class": "T5Tokenizer", "model_max_length": max_length}
    write_json(folder / "tokenizer_config.json", options)
    if tokenizer.tokenizer_json:
        write_text(folder / "tokenizer.json", tokenizer.tokenizer_json)
    with atomic_path(folder / "spiece.model") as temporary:
        temporary.write_bytes(tokenizer.model)
