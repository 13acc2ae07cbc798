"""List, hash and lock files, write them whole or not at all, and replace none of a user's."""

import errno
import hashlib
import json
import os
import sqlite3
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from data_prep.files.console import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
TEMPORARY_FILES = ".*.????????.tmp"  # `atomic_path` gives such names.

# Python has no file lock that works on every system, but SQLite has one, and it ends when its
# process is killed. So a lock is an open transaction on an empty database: that of a writer keeps
# everyone else out, and that of a reader keeps out only writers.
EXCLUSIVE_LOCK = "BEGIN EXCLUSIVE"
SHARED_LOCK = "BEGIN; SELECT count(*) FROM sqlite_master"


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
def _lock(path: Path, kind: str = EXCLUSIVE_LOCK, seconds: float = 1) -> Iterator[bool]:
    """Try for so long to get a lock, and say whether this process has it."""
    with ExitStack() as stack:
        is_mine = True
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = sqlite3.connect(path, timeout=seconds, check_same_thread=False)
            stack.enter_context(closing(lock)).executescript(kind)
        except (OSError, sqlite3.OperationalError) as error:
            # Otherwise the folder is read-only, or its file system has no locks.
            is_mine = str(error) != "database is locked"
        yield is_mine


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Let one process at a time into the block. Ctrl-C can interrupt it only between two tries."""
    while True:
        with _lock(path) as is_mine:
            if is_mine:
                yield
                return


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Refuse a folder that another process has claimed. If the block writes nothing, nor do we."""
    created = [path for path in [folder, *folder.parents] if not path.exists()]
    with ExitStack() as tidying, _lock(folder / ".lock") as is_mine:
        if not is_mine:
            raise InputError(
                f"Another run is still using {folder}. Wait for it, or choose another --out."
            )
        tidying.callback(_remove, folder / ".lock", created)
        yield


def _remove(file: Path, empty_folders: list[Path]) -> None:
    with suppress(OSError):
        file.unlink()
        for folder in empty_folders:
            folder.rmdir()


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Share a cache's folder. If no other process is writing there, remove what a kill left."""
    path = folder.with_name(f".{folder.name}.lock")
    leftovers = list(folder.rglob(TEMPORARY_FILES))
    if leftovers:
        with _lock(path, seconds=0) as is_alone:  # The other writer may be our own caller.
            for leftover in leftovers if is_alone else []:
                leftover.unlink(missing_ok=True)
    with _lock(path, SHARED_LOCK):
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


def check_replaceable(path: Path, *inputs: Path | None) -> None:
    """Refuse a path at which something would be lost. `inputs` are the files that will be read."""
    check_writable(path.parent)
    if not path.exists():
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if any(source and source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"This would overwrite {path}, which is its input. Name another file.")
    receipt = _receipt(path)
    is_untouched = receipt.is_file() and receipt.read_bytes() == sha256(path).encode()
    if path.stat().st_size and not is_untouched:
        raise InputError(
            f"This would overwrite {path}, which is not as electra-min wrote it. Move it away, or "
            "write somewhere else."
        )


@contextmanager
def replacing(path: Path) -> Iterator[None]:
    """Write `path` in this block. It is checked again, since it may have been edited meanwhile."""
    check_replaceable(path)
    yield
    write_text(_receipt(path), sha256(path))


def write_result(path: Path, text: str) -> None:
    with replacing(path):
        write_text(path, text)


def _receipt(path: Path) -> Path:
    """This hidden file has the hash that a result was written with, which shows any later edit."""
    return path.with_name(f".{path.name}.sha256")
