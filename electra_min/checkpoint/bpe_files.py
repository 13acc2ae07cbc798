"""RoBERTa's tokenizer on disk: `tokenizer.json`, or `vocab.json` with `merges.txt`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from data_prep.console import InputError
from data_prep.sources.files import write_json, write_text
from data_prep.sources.reading import read_json, read_lines
from electra_min.tokenizers.bpe import BYTES, SPECIAL_TOKENS, BytePairs


def from_tokenizer_json(path: Path, stated: dict[str, Any]) -> BytePairs:
    splitter = stated.get("pre_tokenizer") or {}
    if (
        splitter.get("type") != "ByteLevel"
        or splitter.get("add_prefix_space")
        or stated.get("normalizer")
    ):
        raise InputError(
            f"{path} is not RoBERTa's kind of BPE: byte-level, with no normalizer and no prefix space."
        )
    added = {token["content"]: token["id"] for token in stated.get("added_tokens", [])}
    if others := [token for token in added if token not in SPECIAL_TOKENS]:
        raise InputError(
            f"{path} has added tokens ({', '.join(others[:3])}), which are not supported."
        )
    return _checked(path, stated["model"]["vocab"] | added, stated["model"]["merges"])


def from_vocab_json(path: Path) -> BytePairs:
    lines = (line.strip(" \t") for line in read_lines(path.with_name("merges.txt")))
    return _checked(
        path, read_json(path), (line for line in lines if line and not line.startswith("#version"))
    )


def _checked(path: Path, ids: dict[str, int], merges: Iterable[str | list[str]]) -> BytePairs:
    pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in merges]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(f"{path}: each of its merges must be two pieces.")
    if missing := [
        piece
        for piece in (*SPECIAL_TOKENS, *BYTES.values(), *map("".join, pairs))
        if piece not in ids
    ]:
        raise InputError(f"{path} is not a RoBERTa vocabulary: it lacks {', '.join(missing[:5])}.")
    by_id = {number: piece for piece, number in ids.items()}
    pieces = [by_id.get(number, f"[unused-{number}]") for number in range(max(by_id) + 1)]
    return BytePairs(pieces, [(left, right) for left, right in pairs])


def save(tokenizer: BytePairs, folder: Path, max_length: int) -> None:
    write_json(
        folder / "tokenizer_config.json",
        {"tokenizer_class": "RobertaTokenizer", "model_max_length": max_length},
    )
    write_text(
        folder / "merges.txt",
        "#version: 0.2\n" + "".join(f"{a} {b}\n" for a, b in tokenizer.merges),
    )
    write_json(folder / "vocab.json", tokenizer.ids)
