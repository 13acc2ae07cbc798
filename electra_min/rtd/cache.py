"""The caches of a model's answers for texts, and of token ids (docs/training.md).

The name of each entry is a hash of all that decides its contents, the code included.
"""

import ast
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from data_prep.examples import Counts
from data_prep.files.console import Progress
from data_prep.files.reading import Json, read_json
from data_prep.files.storage import atomic_path, fingerprint, sha256, write_json, writing_in
from electra_min.checkpoint.backbone import Backbone
from electra_min.processes import on_rank_zero, require_same
from electra_min.training.batching import Rows

T = TypeVar("T")

ROOT = Path(__file__).parents[2]
DATA_FILES = ("*.txt", "*.json", "words/*")
# Every other column holds 64-bit integers.
COLUMN_TYPES = {"ids": "<i4", "length": "<i4", "replaced": "u1", "maskable": "u1"}
# It hands a file's rows, some at a time, to the function that it is given, and returns its counts.
Encode = Callable[[Callable[[Rows], None]], Json]


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    stream = iter(items)
    return iter(lambda: list(islice(stream, size)), [])


@cache
def code_hash(*modules: str) -> str:
    """Changes with any edit, comments aside, to these modules or to any of ours that they import.

    That includes the tables and lists of words that lie beside them.
    """
    contents = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        path = ROOT / f"{name.replace('.', '/')}.py"
        if (
            name in contents
            or not name.startswith(("data_prep", "electra_min"))
            or not path.exists()
        ):
            continue
        tree = ast.parse(path.read_bytes())
        word_lists = [file for pattern in DATA_FILES for file in path.parent.glob(pattern)]
        contents[name] = ast.dump(tree) + sha256(*sorted(word_lists))
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                waiting += [str(node.module), *(f"{node.module}.{n.name}" for n in node.names)]
            elif isinstance(node, ast.Import):
                waiting += [imported.name for imported in node.names]
    return fingerprint(contents)[:12]


def cached_chunks(
    title: str,
    texts: Iterable[str],
    total: int,
    size: int,
    folder: Path,
    key: list[object],
    work: Callable[[list[str], str], list[Any]],
) -> Iterator[Any]:
    """`work`'s answer for each text. It is given `size` texts at a time, and a name for that chunk.

    Each chunk is saved when it is done, so an interruption loses only the one under way.
    """
    progress = Progress(title, total)
    done = 0
    with writing_in(folder):
        for chunk in chunks(texts, size):
            name = fingerprint([*key, chunk])[:32]
            path = folder / f"{name}.json"
            if path.exists():
                progress.done_before += len(chunk)
            else:
                write_json(path, {"answers": work(chunk, name)})
            done += len(chunk)
            progress.update(done, f"{done:,} texts")
            yield from read_json(path)["answers"]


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


def cached_rows(folder: Path, encode: Encode) -> tuple[Rows, Json]:
    """The rows, mapped into memory from a file for each column, and what `encode` returned.

    `encode` is called only if the files are missing.
    """

    def write() -> None:
        with writing_in(folder.parent):
            if not _is_whole(folder):
                _write_rows(folder, encode)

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


def _write_rows(folder: Path, encode: Encode) -> None:
    stack = ExitStack()
    files: dict[str, IO[bytes]] = {}
    per_row: set[str] = set()
    progress = Progress("tokenize", 0)
    done = 0

    def append(rows: Rows) -> None:
        nonlocal done
        for name, values in {"length": rows.lengths, **rows.per_token, **rows.per_row}.items():
            if name not in files:
                temporary = stack.enter_context(atomic_path(folder / f"{name}.bin"))
                files[name] = stack.enter_context(temporary.open("wb"))
            files[name].write(values.astype(COLUMN_TYPES.get(name, "<i8")).data)
        per_row.update(rows.per_row)
        done += len(rows)
        progress.update(done, f"{done:,} rows")

    with stack:
        notes = encode(append)
    index = {"bytes": _sizes(folder), "per_row": sorted(per_row), "notes": notes}
    write_json(folder / "index.json", index)
