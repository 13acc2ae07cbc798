"""List, hash and lock files, and write them whole or not at all."""

import errno
import hashlib
import json
import os
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from data_prep.console import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def files_under(folder: Path) -> list[Path]:
    """Every file below a folder, except hidden ones, in the same order on every system."""
    paths = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(paths, key=Path.as_posix)


def sha256(*paths: Path) -> str:
    """The hash of the files' contents, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while file.peek():
                digest.update(file.read(1 << 20))
    return digest.hexdigest()


def fingerprint(value: object) -> str:
    """The hash of anything that JSON can hold."""
    text = json.dumps(value, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def check_writable(folder: Path) -> None:
    """Fail before a long step if its result could not be saved. The folder need not exist yet."""
    nearest = next(filter(Path.exists, [folder, *folder.absolute().parents]))
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {folder}: {nearest} is a file. Name a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {nearest} is read-only. Name another folder.")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to. The file replaces `path` only when it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Free some space; nothing else is lost."
        ) from error
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Let one process at a time into the block.

    SQLite's lock is used because it works on every system, and ends when its process is killed.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    # Each try waits for only a second, because Ctrl-C cannot interrupt it.
    with closing(sqlite3.connect(path, timeout=1)) as lock:
        while not lock.in_transaction:
            started = time.monotonic()
            with suppress(sqlite3.OperationalError):
                lock.execute("BEGIN EXCLUSIVE")
            if time.monotonic() - started < 0.5:
                break  # No other process has the lock, or the file system has no locks.
        yield


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(text.encode())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def write_json_rows(path: Path, rows: Iterable[object]) -> None:
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        for row in rows:
            line = json.dumps(row, ensure_ascii=False) + "\n"
            file.write(line.encode())


def new_folder(out: Path | None, name: str) -> Path:
    """The folder of --out, which must be empty. By default, the first free runs/NAME-N."""
    if out and out.is_dir() and files_under(out):
        raise InputError(f"{out} is not empty. Choose another --out.")
    numbered = (Path(f"runs/{name}-{number}") for number in count(1))
    return out or next(folder for folder in numbered if not folder.exists())
