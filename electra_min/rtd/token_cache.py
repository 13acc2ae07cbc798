"""An RTD file's token ids: worked out once, kept in the cache as flat columns, and mapped into memory to be read."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from data_prep import examples
from data_prep.console import InputError, Progress
from data_prep.examples import read_examples, read_manifest
from data_prep.sampling import rank
from data_prep.sources.files import atomic_path, fingerprint, sha256, write_json
from data_prep.sources.reading import read_json
from electra_min import processes
from electra_min.checkpoint.vocabulary import vocabulary_hash
from electra_min.settings import Settings
from electra_min.tokenizers import Tokenizer, bpe, characters, wordpiece
from electra_min.training import encoding
from electra_min.training.batching import Rows
from electra_min.training.encoding import RowEncoder

HELD_OUT_SHARE = 0.02
CHUNK = 2048  # rows in memory at a time
PER_TOKEN = {"ids": "<i4", "replaced": "u1", "maskable": "u1"}
PER_ROW = {
    "length": "<i4",
    "source": "<i4",
    "kind": "<i4",
    "group": "<i8",
    "held": "?",
}  # a group goes by its rank
TYPES = PER_TOKEN | PER_ROW | {"rates": "<f8"}


@dataclass(frozen=True)
class Tokens:
    train: Rows
    held_out: Rows
    sources: list[str]  # of each held-out row
    rates: NDArray[Any]  # how often each id is replaced in `train`: all that the baseline knows
    truncated: dict[str, int]


def token_file(path: Path, tokenizer: Tokenizer, settings: Settings, joint: bool = False) -> Tokens:
    """The rows of an RTD file, split for training and scoring. `joint` is `RowEncoder.example`'s."""
    folder = processes.on_first(lambda: _cached(path, tokenizer, settings, joint))
    processes.require_same(f"files in {folder}", _is_whole(folder))
    index = read_json(folder / "index.json")
    columns = {name: _column(folder, name) for name in index["bytes"]}
    lengths, held = columns["length"], columns["held"]
    starts = lengths.cumsum(dtype=np.int64) - lengths
    rows = Rows({name: columns[name] for name in PER_TOKEN if name in columns}, {}, starts, lengths)
    sources = [index["sources"][number] for number in columns["source"][held]]
    return Tokens(
        rows.select(~held), rows.select(held), sources, columns["rates"], index["truncated"]
    )


def hold_out(kinds: NDArray[Any], groups: NDArray[Any], share: float) -> NDArray[np.bool_]:
    """True at the held-out rows: those in the lowest-ranking `share` of each kind's groups, but never all of them."""
    order, held = np.argsort(kinds, kind="stable"), np.zeros(len(groups), dtype=bool)
    for members in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        ranks = np.unique(groups[members])
        held[members] = groups[members] < ranks[min(math.ceil(share * len(ranks)), len(ranks) - 1)]
    return held


def _column(folder: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.memmap(folder / f"{name}.bin", TYPES[name], "r"))


def _sizes(folder: Path) -> dict[str, int]:
    return {
        name: path.stat().st_size for name in TYPES if (path := folder / f"{name}.bin").exists()
    }


def _is_whole(folder: Path) -> bool:
    return (folder / "index.json").exists() and read_json(folder / "index.json")["bytes"] == _sizes(
        folder
    )


def _cached(path: Path, tokenizer: Tokenizer, settings: Settings, joint: bool) -> Path:
    vocabulary = vocabulary_hash(tokenizer)
    same_vocabulary = (
        read_manifest(path).get("generator", {}).get("vocabulary_sha256") == vocabulary
    )
    code = [
        Path(__file__),
        *(
            Path(module.__file__ or "")
            for module in (examples, bpe, characters, wordpiece, encoding)
        ),
    ]
    key = fingerprint(
        [sha256(path), vocabulary, same_vocabulary, settings.max_length, joint, sha256(*code)]
    )
    folder = settings.cache / "tokens" / key[:16]
    if not _is_whole(folder):
        encoder = RowEncoder(tokenizer, settings.max_length)
        sources = _write_rows(path, folder, encoder, same_vocabulary, joint)
        held = hold_out(_column(folder, "kind"), _column(folder, "group"), HELD_OUT_SHARE)
        for name, values in (
            ("held", held),
            ("rates", _rates(folder, held, len(tokenizer.pieces))),
        ):
            with atomic_path(folder / f"{name}.bin") as temporary:
                temporary.write_bytes(values.astype(TYPES[name]).tobytes())
        write_json(
            folder / "index.json",
            {"bytes": _sizes(folder), "sources": sources, "truncated": encoder.truncated},
        )
    return folder


def _write_rows(
    path: Path, folder: Path, encoder: RowEncoder, same_vocabulary: bool, joint: bool
) -> list[str]:
    """Returns the sources' names, in the order of their numbers."""
    sources: dict[str, int] = {}
    kinds: dict[str, int] = {}
    files: dict[str, IO[bytes]] = {}
    stream, progress, done, clean = read_examples(path), Progress("tokenize", 0), 0, False
    with ExitStack() as stack:
        while chunk := list(islice(stream, CHUNK)):
            rows = Rows.of(encoder.example(example, same_vocabulary, joint) for example in chunk)
            groups = [example.group or f"text:{example.text}" for example in chunk]
            columns = rows.per_token | {
                "length": rows.lengths,
                "source": [sources.setdefault(example.source, len(sources)) for example in chunk],
                "kind": [
                    kinds.setdefault(group[: group.find(":") + 1], len(kinds)) for group in groups
                ],
                "group": [rank(0, group) for group in groups],  # the same for every seed
            }
            for name, values in columns.items():
                if name not in files:
                    temporary = stack.enter_context(atomic_path(folder / f"{name}.bin"))
                    files[name] = stack.enter_context(temporary.open("wb"))
                files[name].write(np.asarray(values, TYPES[name]).tobytes())
            clean |= any(example.samples is not None for example in chunk)
            progress.update(done := done + len(chunk), f"{done:,} rows")
        if not done:
            raise InputError(f"{path} has no rows.")
        if joint and not clean:
            raise InputError(f'--joint needs clean text, but no row of {path} has "samples".')
    return list(sources)


def _rates(folder: Path, held: NDArray[np.bool_], size: int) -> NDArray[Any]:
    lengths, seen, hits = _column(folder, "length"), np.zeros(size), np.zeros(size)
    with (
        (folder / "ids.bin").open("rb") as id_file,
        (folder / "replaced.bin").open("rb") as replaced_file,
    ):
        for start in range(0, len(held), CHUNK):
            trained = ~held[start : start + CHUNK].repeat(lengths[start : start + CHUNK])
            ids = np.fromfile(id_file, TYPES["ids"], len(trained))[trained]
            seen += np.bincount(ids, minlength=size)
            hits += np.bincount(
                ids, np.fromfile(replaced_file, TYPES["replaced"], len(trained))[trained], size
            )
    return np.asarray(
        (hits + hits.sum() / seen.sum()) / (seen + 1)
    )  # a rare id leans to the overall rate
