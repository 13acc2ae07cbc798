"""The files of our two tokenizers: BERT's WordPiece, and RoBERTa's byte-level BPE."""

from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import Json, filled, read_json, read_lines
from data_prep.files.storage import fingerprint, write_json, write_text
from electra_min.checkpoint import hub
from electra_min.checkpoint.configs import UnknownLayoutError
from electra_min.checkpoint.hub import ModelName
from electra_min.tokenizers import bpe, wordpiece
from electra_min.tokenizers.base import Tokenizer
from electra_min.tokenizers.bpe import BytePairs
from electra_min.tokenizers.wordpiece import WordPiece


class MissingPiecesError(InputError):
    pass


def load_tokenizer(name: ModelName) -> Tokenizer:
    path = hub.resolve(name, hub.VOCABULARY)
    if path.name.startswith("vocab."):
        _refuse_added(path, _read_beside(path, "added_tokens.json"))
        added = _read_beside(path, "tokenizer_config.json").get("added_tokens_decoder", {})
        _refuse_added(path, [token["content"] for token in added.values()])
    if path.name == "vocab.txt":
        pieces = [line.rstrip(" \t") for line in read_lines(path)]
        while pieces and not pieces[-1]:
            pieces.pop()
        return _wordpiece(path, pieces, {})
    if path.name == "vocab.json":
        if _read_beside(path, "tokenizer_config.json").get("add_prefix_space"):
            raise UnknownLayoutError(f"{path} is read with add_prefix_space, which we lack.")
        lines = filled(read_lines(path.with_name("merges.txt")))
        merges = [line for line in lines if not line.startswith("#version")]
        return _byte_pairs(path, read_json(path), merges)
    stated = read_json(path) if path.name == "tokenizer.json" else {}
    return _from_tokenizer_json(path, stated)


def _read_beside(path: Path, name: str) -> Json:
    return read_json(path.with_name(name)) if path.with_name(name).is_file() else {}


def _refuse_added(path: Path, added: Iterable[str]) -> None:
    """The model then goes to the adapter, whose tokenizer keeps these tokens."""
    others = sorted(set(added).difference(bpe.SPECIAL_TOKENS, wordpiece.SPECIAL_TOKENS))
    if others:
        raise UnknownLayoutError(
            f"{path} has added tokens ({', '.join(others[:3])}), which our tokenizers lack."
        )


def _from_tokenizer_json(path: Path, stated: Json) -> Tokenizer:
    model = stated.get("model") or {}
    normalizer = stated.get("normalizer") or {}
    splitter = stated.get("pre_tokenizer") or {}
    added = {token["content"]: token["id"] for token in stated.get("added_tokens", [])}
    _refuse_added(path, added)
    if (
        model.get("continuing_subword_prefix") == "##"
        and normalizer.get("type") == "BertNormalizer"
    ):
        options = {
            "do_lower_case": normalizer.get("lowercase"),
            "strip_accents": normalizer.get("strip_accents"),
            "tokenize_chinese_chars": normalizer.get("handle_chinese_chars", True),
        }
        return _wordpiece(path, _in_order(model["vocab"]), options)
    is_byte_level = splitter.get("type") == "ByteLevel" and not splitter.get("add_prefix_space")
    if "merges" in model and is_byte_level and not normalizer and "[CLS]" not in added:
        return _byte_pairs(path, {**model["vocab"], **added}, model["merges"])
    raise UnknownLayoutError(f"{path} is neither BERT's WordPiece nor RoBERTa's kind of BPE.")


def _in_order(ids: Mapping[str, int]) -> list[str]:
    by_id = {number: piece for piece, number in ids.items()}
    size = max(by_id, default=-1) + 1
    return [by_id.get(number, f"[unused-{number}]") for number in range(size)]


def _require(path: Path, needed: Iterable[str], pieces: Container[str], kind: str) -> None:
    missing = [piece for piece in needed if piece not in pieces]
    if missing:
        raise MissingPiecesError(
            f"{path} is not a {kind} vocabulary: it lacks {', '.join(missing[:5])}."
        )


def _wordpiece(path: Path, pieces: list[str], options: Json) -> WordPiece:
    _require(path, wordpiece.SPECIAL_TOKENS, pieces, "BERT or ELECTRA")
    options.update(_read_beside(path, "tokenizer_config.json"))
    lowercase = options.get("do_lower_case")
    if lowercase is None:
        words = [piece for piece in pieces if piece.isascii() and piece.isalpha()]
        lowercase = all(map(str.islower, words))
    strip_accents = options.get("strip_accents")
    if strip_accents is None:
        strip_accents = lowercase
    return WordPiece(pieces, lowercase, strip_accents, options.get("tokenize_chinese_chars", True))


def _byte_pairs(path: Path, ids: dict[str, int], merges: Iterable[str | list[str]]) -> BytePairs:
    pairs = []
    for merge in merges:
        pair = merge.split(" ") if isinstance(merge, str) else merge
        if len(pair) != 2:
            raise InputError(f"{path}: each of its merges must be two pieces.")
        pairs.append((pair[0], pair[1]))
    needed = [*bpe.SPECIAL_TOKENS, *bpe.BYTES.values(), *map("".join, pairs)]
    _require(path, needed, ids, "RoBERTa")
    return BytePairs(_in_order(ids), pairs)


def _options(tokenizer: Tokenizer) -> dict[str, bool]:
    assert isinstance(tokenizer, WordPiece)
    return {
        "do_lower_case": tokenizer.lowercase,
        "strip_accents": tokenizer.strip_accents,
        "tokenize_chinese_chars": tokenizer.split_ideographs,
    }


def save_tokenizer(tokenizer: Tokenizer, folder: Path, max_length: int) -> None:
    options: dict[str, object] = {"model_max_length": max_length}
    if isinstance(tokenizer, BytePairs):
        options.update(tokenizer_class="RobertaTokenizer")
        merges = "\n".join(["#version: 0.2", *map(" ".join, tokenizer.merges)])
        write_text(folder / "merges.txt", merges + "\n")
        write_json(folder / "vocab.json", tokenizer.ids)
    else:
        options.update(_options(tokenizer), tokenizer_class="BertTokenizer")
        write_text(folder / "vocab.txt", "\n".join(tokenizer.pieces) + "\n")
    write_json(folder / "tokenizer_config.json", options)


def vocabulary_hash(tokenizer: Tokenizer) -> str:
    """Equal for two tokenizers that give the same ids, whichever files they came from."""
    if isinstance(tokenizer, BytePairs):
        return fingerprint([tokenizer.pieces, tokenizer.merges])
    return fingerprint([tokenizer.pieces, _options(tokenizer)])
