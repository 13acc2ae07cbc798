"""Load and save a tokenizer's files."""

import os
from pathlib import Path
from typing import Any

from data_prep.console import InputError
from data_prep.sources.files import fingerprint, write_json, write_text
from data_prep.sources.reading import read_json, read_lines
from electra_min.checkpoint import bpe_files, hub, spiece_files
from electra_min.model.config import Config
from electra_min.tokenizers import Tokenizer
from electra_min.tokenizers.bpe import BytePairs
from electra_min.tokenizers.sentencepiece import SentencePiece
from electra_min.tokenizers.wordpiece import SPECIAL_TOKENS, WordPiece


def load_tokenizer(name: str | os.PathLike[str]) -> Tokenizer:
    """An encoder's tokenizer: WordPiece, or RoBERTa's byte-level BPE."""
    path = hub.resolve(name, hub.VOCABULARY)
    if path.name == "spiece.model":
        raise InputError(
            f"{path} is neither BERT's WordPiece nor RoBERTa's BPE, the kinds that an encoder may have."
        )
    if path.name == "vocab.json":
        return bpe_files.from_vocab_json(path)
    if path.name == "tokenizer.json":
        stated = read_json(path)
        if "merges" in (stated.get("model") or {}):
            return bpe_files.from_tokenizer_json(path, stated)
        pieces, options = _read_tokenizer_json(path, stated)
    else:
        pieces, options = [line.rstrip(" \t") for line in read_lines(path)], {}
        while pieces and not pieces[-1]:
            pieces.pop()
    if missing := [token for token in SPECIAL_TOKENS if token not in pieces]:
        raise InputError(
            f"{path} is not a BERT or ELECTRA vocabulary: it lacks {', '.join(missing)}."
        )
    if path.with_name("tokenizer_config.json").is_file():
        options |= read_json(path.with_name("tokenizer_config.json"))
    lowercase = options.get("do_lower_case")
    if lowercase is None:
        lowercase = not any(
            piece.isascii() and piece.isalpha() and not piece.islower() for piece in pieces
        )
    strip_accents = lowercase if options.get("strip_accents") is None else options["strip_accents"]
    return WordPiece(pieces, lowercase, strip_accents, options.get("tokenize_chinese_chars", True))


def _read_tokenizer_json(path: Path, stated: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
    model, normalizer = stated.get("model") or {}, stated.get("normalizer") or {}
    if model.get("continuing_subword_prefix") != "##" or normalizer.get("type") != "BertNormalizer":
        raise InputError(
            f"{path} is neither BERT's WordPiece nor RoBERTa's BPE, the kinds that can be read."
        )
    if added := [
        token["content"]
        for token in stated.get("added_tokens", [])
        if token["content"] not in SPECIAL_TOKENS
    ]:
        raise InputError(
            f"{path} has added tokens ({', '.join(added[:3])}), which are not supported."
        )
    by_id = {number: piece for piece, number in model["vocab"].items()}
    pieces = [
        by_id.get(number, f"[unused-{number}]") for number in range(max(by_id, default=-1) + 1)
    ]
    return pieces, {
        "do_lower_case": normalizer.get("lowercase"),
        "strip_accents": normalizer.get("strip_accents"),
        "tokenize_chinese_chars": normalizer.get("handle_chinese_chars", True),
    }


def _options(tokenizer: WordPiece) -> dict[str, bool]:
    return {
        "do_lower_case": tokenizer.lowercase,
        "strip_accents": tokenizer.strip_accents,
        "tokenize_chinese_chars": tokenizer.split_ideographs,
    }


def save_tokenizer(tokenizer: Tokenizer | SentencePiece, folder: Path, max_length: int) -> None:
    if isinstance(tokenizer, SentencePiece):
        return spiece_files.save(tokenizer, folder, max_length)
    if isinstance(tokenizer, BytePairs):
        return bpe_files.save(tokenizer, folder, max_length)
    options = _options(tokenizer) | {
        "tokenizer_class": "BertTokenizer",
        "model_max_length": max_length,
    }
    write_json(folder / "tokenizer_config.json", options)
    write_text(folder / "vocab.txt", "".join(f"{piece}\n" for piece in tokenizer.pieces))


def vocabulary_hash(tokenizer: Tokenizer | SentencePiece) -> str:
    """Equal for two tokenizers that give the same ids, whichever files they came from."""
    if isinstance(tokenizer, SentencePiece):
        return fingerprint(tokenizer.pieces)
    return fingerprint(
        [
            tokenizer.pieces,
            tokenizer.merges if isinstance(tokenizer, BytePairs) else _options(tokenizer),
        ]
    )


def check_fit(name: str, tokenizer: Tokenizer, config: Config, max_length: int) -> None:
    if len(tokenizer.pieces) > config.vocab_size:
        raise InputError(
            f"{name} has {len(tokenizer.pieces)} word pieces, but embeddings for {config.vocab_size}."
        )
    if max_length > config.longest:
        raise InputError(f"{name} reads at most {config.longest} tokens, not {max_length}.")
