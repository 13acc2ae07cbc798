"""An RTD file's token ids: worked out once, kept in the cache as flat columns, and mapped into memory to be read."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from data_prep import examples
from data_prep.console import InputError, Progress
from data_prep.examples import Example, read_examples, read_manifest
from data_prep.sampling import rank
from data_prep.sources.files import atomic_path, fingerprint, read_json, sha256, write_json
from electra_min import processes
from electra_min.checkpoint.vocabulary import vocabulary_hash
from electra_min.settings import Settings
from electra_min.tokenizers import characters, wordpiece
from electra_min.tokenizers.wordpiece import WordPiece
from electra_min.training import encoding
from electra_min.training.batching import Rows
from electra_min.training.encoding import RowEncoder

HELD_OUT_SHARE = 0.02
CHUNK = 2048  # rows in memory at a time
PER_TOKEN = {"ids": "<i4", "replaced": "u1", "maskable": "u1"}
PER_ROW = {"length": "<i4", "source": "<i4", "kind": "<i4", "group": "<i8"}  # a group is known by its rank


@dataclass(frozen=True)
class Tokens:
    train: Rows
    held_out: Rows
    sources: list[str]  # of each held-out row
    rates: NDArray[Any]  # how often each id is replaced in `train`: all that the baseline knows
    truncated: dict[str, int]


def token_file(path: Path, tokenizer: WordPiece, settings: Settings, joint: bool = False) -> Tokens:
    """The rows of an RTD file, less the held-out ones. `joint` is `RowEncoder.example`'s."""
    folder = processes.on_first(lambda: _cached(path, tokenizer, settings, joint))
    processes.require_same(f"files in {folder}", _is_whole(folder))
    index = read_json(folder / "index.json")
    columns = {name: _column(folder, name) for name in index["bytes"]}
    lengths = columns["length"].astype(np.int64)
    rows = Rows({name: columns[name] for name in PER_TOKEN if name in columns}, {}, lengths.cumsum() - lengths, lengths)
    held = hold_out(columns["kind"], columns["group"], HELD_OUT_SHARE)
    held_out, sources = rows.select(held), [index["sources"][number] for number in columns["source"][held]]

    seen, hits = _column(folder, "counts").reshape(2, -1) - _counts(held_out, len(tokenizer.pieces))
    rates = (hits + hits.sum() / seen.sum()) / (seen + 1)  # a rare id leans to the overall rate
    return Tokens(rows.select(~held), held_out, sources, rates, index["truncated"])


def hold_out(kinds: NDArray[Any], groups: NDArray[Any], share: float) -> NDArray[np.bool_]:
    """True at the held-out rows: those in the lowest-ranking `share` of each kind's groups, but never all of them."""
    order, held = np.argsort(kinds, kind="stable"), np.zeros(len(groups), dtype=bool)
    for members in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        ranks = np.unique(groups[members])
        held[members] = groups[members] < ranks[min(math.ceil(share * len(ranks)), len(ranks) - 1)]
    return held


def _column(folder: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.memmap(folder / f"{name}.bin", (PER_TOKEN | PER_ROW).get(name, "<i8"), "r"))


def _counts(rows: Rows, size: int) -> NDArray[np.int64]:
    """(2, size): how often each id occurs, and how often it is replaced."""
    ids = rows.column("ids")
    return np.stack([np.bincount(some, minlength=size) for some in (ids, ids[rows.column("replaced") > 0])])


def _is_whole(folder: Path) -> bool:
    sizes = read_json(folder / "index.json")["bytes"] if (folder / "index.json").exists() else {}
    found = {path.stem: path.stat().st_size for path in folder.glob("*.bin")}
    return bool(sizes) and found == sizes


def _cached(path: Path, tokenizer: WordPiece, settings: Settings, joint: bool) -> Path:
    vocabulary = vocabulary_hash(tokenizer)
    same_vocabulary = read_manifest(path).get("generator", {}).get("vocabulary_sha256") == vocabulary
    code = [Path(__file__), *(Path(module.__file__ or "") for module in (examples, characters, wordpiece, encoding))]
    key = fingerprint([sha256(path), vocabulary, same_vocabulary, settings.max_length, joint, sha256(*code)])
    folder = settings.cache / "tokens" / key[:16]
    if not _is_whole(folder):
        _write(path, folder, RowEncoder(tokenizer, settings.max_length), same_vocabulary, joint)
    return folder


def _write(path: Path, folder: Path, encoder: RowEncoder, same_vocabulary: bool, joint: bool) -> None:
    sources: dict[str, int] = {}
    kinds: dict[str, int] = {}
    counts, clean = np.zeros((2, len(encoder.tokenizer.pieces)), dtype="<i8"), False
    names = [*(name for name in PER_TOKEN if joint or name != "maskable"), *PER_ROW, "counts"]
    with ExitStack() as stack:
        files: dict[str, IO[bytes]] = {}
        for name in names:
            files[name] = stack.enter_context(stack.enter_context(atomic_path(folder / f"{name}.bin")).open("wb"))
        for chunk in _chunks(path):
            rows = Rows.of(encoder.example(example, same_vocabulary, joint) for example in chunk)
            groups = [example.group or f"text:{example.text}" for example in chunk]
            columns = rows.per_token | {
                "length": rows.lengths,
                "source": [sources.setdefault(example.source, len(sources)) for example in chunk],
                "kind": [kinds.setdefault(group[: group.find(":") + 1], len(kinds)) for group in groups],
                "group": [rank(0, group) for group in groups],  # the same for every seed
            }
            for name, values in columns.items():
                files[name].write(np.asarray(values, (PER_TOKEN | PER_ROW)[name]).tobytes())
            counts += _counts(rows, counts.shape[1])
            clean |= any(example.samples is not None for example in chunk)
        if not sources:
            raise InputError(f"{path} has no rows.")
        if joint and not clean:
            raise InputError(f'--joint needs clean text, but no row of {path} has "samples".')
        files["counts"].write(counts.tobytes())
        sizes = {name: file.tell() for name, file in files.items()}
    write_json(folder / "index.json", {"bytes": sizes, "sources": list(sources), "truncated": encoder.truncated})


def _chunks(path: Path) -> Iterator[list[Example]]:
    stream, progress, done = read_examples(path), Progress("tokenize", 0), 0
    while chunk := list(islice(stream, CHUNK)):
        yield chunk
        progress.update(done := done + len(chunk), f"{done:,} rows")
