"""T5's tokenizer on disk: `spiece.model`, or a `tokenizer.json`, which is all that `transformers` 5 saves."""

import base64
import struct
from pathlib import Path
from typing import Any

from data_prep.console import InputError
from data_prep.sources.files import atomic_path, write_json, write_text
from data_prep.sources.reading import read_json, read_lines
from electra_min.checkpoint import hub
from electra_min.model.t5 import T5Config
from electra_min.tokenizers.sentencepiece import SENTINELS, SPECIAL_TOKENS, SentencePiece

KINDS = {
    "<unk>": 2,
    "<pad>": 3,
    "</s>": 3,
}  # sentencepiece's numbers for unknown and control; a plain piece has 1


def holds_one(path: Path) -> bool:
    model = read_json(path).get("model") if path.name == "tokenizer.json" else None
    return path.name == "spiece.model" or isinstance(
        (model or {}).get("vocab"), list
    )  # old files state no type


def load(path: Path) -> SentencePiece:
    if not holds_one(path):
        raise InputError(f"{path} is not T5's kind of tokenizer, a sentencepiece unigram model.")
    try:
        if path.suffix == ".json":
            tokenizer = SentencePiece(_model(path, read_json(path)), "\n".join(read_lines(path)))
        else:
            tokenizer = SentencePiece(path.read_bytes())
    except (RuntimeError, ValueError, KeyError, TypeError, struct.error) as error:
        raise InputError(f"{path} is not a whole sentencepiece model. Fetch it again.") from error
    if tuple(tokenizer.pieces[:3]) != SPECIAL_TOKENS:
        raise InputError(
            f"{path} is not a T5 vocabulary, which starts with {', '.join(SPECIAL_TOKENS)}."
        )
    return tokenizer


def load_for(name: str, config: T5Config) -> SentencePiece:
    tokenizer = load(hub.resolve(name, hub.VOCABULARY))
    if len(tokenizer.pieces) > config.vocab_size:
        raise InputError(
            f"{name} has {len(tokenizer.pieces)} pieces, but embeddings for {config.vocab_size}."
        )
    return tokenizer


def _model(path: Path, stated: dict[str, Any]) -> bytes:
    """The bytes of a `spiece.model`: a protocol buffer, with the pieces in field 1 and the normalizer in field 3."""
    if added := [
        t["content"]
        for t in stated.get("added_tokens", [])
        if t["content"] not in (*KINDS, *SENTINELS)
    ]:
        raise InputError(
            f"{path} has added tokens ({', '.join(added[:3])}), which are not supported."
        )
    pieces = (
        _field(
            1,
            _field(1, piece.encode())
            + b"\x15"
            + struct.pack("<f", score)
            + bytes([0x18, KINDS.get(piece, 1)]),
        )
        for piece, score in stated["model"]["vocab"]
        if piece not in SENTINELS
    )
    normalizer = stated.get("normalizer") or {}
    rules = "".join(
        step.get("precompiled_charsmap") or ""
        for step in normalizer.get("normalizers", [normalizer])
    )
    return b"".join(pieces) + _field(3, _field(2, base64.b64decode(rules)))


def _field(number: int, content: bytes) -> bytes:
    """Its tag, its length in groups of seven bits, and its content."""
    head, length = [number << 3 | 2], len(content)
    while length >= 128:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes([*head, length]) + content


def save(tokenizer: SentencePiece, folder: Path, max_length: int) -> None:
    write_json(
        folder / "tokenizer_config.json",
        {"tokenizer_class": "T5Tokenizer", "model_max_length": max_length},
    )
    if tokenizer.tokenizer_json:
        write_text(folder / "tokenizer.json", tokenizer.tokenizer_json)
    with atomic_path(folder / "spiece.model") as temporary:
        temporary.write_bytes(tokenizer.model)
