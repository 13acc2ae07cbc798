"""The cache of token ids: a file for each column of the rows, which is mapped into memory."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from data_prep.examples import Counts
from data_prep.files.console import Progress
from data_prep.files.reading import read_json
from data_prep.files.storage import atomic_path, fingerprint, sha256, write_json, writing_in
from electra_min.checkpoint.backbone import Backbone
from electra_min.processes import on_rank_zero, require_same
from electra_min.rtd.cache import chunks, code_hash
from electra_min.training.batching import Row, Rows

ROWS_IN_MEMORY = 2048
# Every other column holds 64-bit integers.
COLUMN_TYPES = {"ids": "<i4", "length": "<i4", "replaced": "u1", "maskable": "u1"}


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """A folder that is removed when Python ends."""
    return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)


def token_folder(path: Path, backbone: Backbone, cache_dir: Path, settings: object) -> Path:
    """Where an RTD file's ids belong. They are not kept if the tokenizer could change unnoticed."""
    if not backbone.vocabulary_hash:
        return Path(tempfile.mkdtemp(dir=_scratch().name), "tokens", "rows")
    code = code_hash("electra_min.rtd.rows", type(backbone.tokenizer).__module__)
    key = fingerprint([sha256(path), backbone.vocabulary_hash, settings, code])
    return cache_dir / "tokens" / key[:16]


def cached_rows(folder: Path, rows: Iterator[Row], notes: object) -> tuple[Rows, Any]:
    """The rows, mapped into memory from a file for each column, and the notes saved with them.

    `rows` is read only if the files are missing. The `notes` are saved as they are after that.
    """

    def write() -> None:
        with writing_in(folder.parent):
            if not _is_whole(folder):
                _write_rows(folder, rows, notes)

    on_rank_zero(write)
    require_same(f"files in {folder}", _is_whole(folder))
    index = read_json(folder / "index.json")
    columns = {}
    for name in index["bytes"]:
        mapped = np.memmap(folder / f"{name}.bin", COLUMN_TYPES.get(name, "<i8"), "r")
        columns[name] = np.asarray(mapped)
    lengths = columns.pop("length")
    per_row = {name: columns.pop(name) for name in index["per_row"]}
    starts = lengths.cumsum(dtype=np.int64) - lengths
    return Rows(columns, per_row, starts, lengths), index["notes"]


def _sizes(folder: Path) -> Counts:
    return {path.stem: path.stat().st_size for path in folder.glob("*.bin")}


def _is_whole(folder: Path) -> bool:
    index = folder / "index.json"
    return index.exists() and read_json(index)["bytes"] == _sizes(folder)


def _write_rows(folder: Path, rows: Iterator[Row], notes: object) -> None:
    files: dict[str, IO[bytes]] = {}
    progress = Progress("tokenize", 0)
    done = 0
    with ExitStack() as stack:
        for chunk in chunks(rows, ROWS_IN_MEMORY):
            part = Rows.of(chunk)
            for name, values in {"length": part.lengths, **part.per_token, **part.per_row}.items():
                if name not in files:
                    temporary = stack.enter_context(atomic_path(folder / f"{name}.bin"))
                    files[name] = stack.enter_context(temporary.open("wb"))
                files[name].write(values.astype(COLUMN_TYPES.get(name, "<i8")).data)
            done += len(chunk)
            progress.update(done, f"{done:,} rows")
    index = {"bytes": _sizes(folder), "per_row": list(part.per_row), "notes": notes}
    write_json(folder / "index.json", index)
