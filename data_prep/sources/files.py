"""Read text files as people save them (gzipped or not, any common encoding and line end), and write atomically."""

import codecs
import errno
import gzip
import hashlib
import io
import json
import os
import re
import sqlite3
import uuid
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from data_prep.console import InputError, say

# Limits, far above real use (docs/formats.md).
LONGEST_LINE = 256 << 20  # bytes; a JSON array may be one line
UNPACKED_FLOOR, UNPACKED_RATIO = 256 << 20, 100  # a gzip file may unpack to the larger of these bytes and this multiple
DEEPEST = 200  # levels of JSON

BOM = "\N{BYTE ORDER MARK}"  # files that were joined have one in the middle
PACKED = {b"PK\x03\x04": "a zip archive or a workbook", b"BZh91AY": "packed with bzip2", b"\xfd7zXZ": "packed with xz"}
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if zipped else path.open("rb")


def _chunks(path: Path) -> Iterator[bytes]:
    """Whole lines, about a megabyte at a time, as long as the file keeps to the limits."""
    largest = max(UNPACKED_FLOOR, UNPACKED_RATIO * path.stat().st_size)
    with _open_bytes(path) as file:
        while chunk := file.read(1 << 20):
            rest = file.readline(LONGEST_LINE)
            if file.tell() > largest:
                raise InputError(f"{path} unpacks to over {largest >> 20:,} MiB. If that is right, unpack it yourself.")
            if len(chunk) - chunk.rfind(b"\n") - 1 + len(rest) > LONGEST_LINE:
                raise InputError(f"{path} has a line of over {LONGEST_LINE >> 20} MiB. Give each row a line.")
            yield chunk + rest


def _encoding(path: Path) -> str:
    if path.is_fifo():
        raise InputError(f"{path} is a pipe, and must be read more than once. Save it as a file.")
    with _open_bytes(path) as file:
        head = file.read(512)
    for start, kind in PACKED.items():
        if head.startswith(start):
            raise InputError(f"{path} is not a text file, but {kind}. Unpack it, or save it as CSV.")
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if b"\0" in head and not wide:
        raise InputError(f"{path} is not a text file, or is UTF-16 with no byte order mark. Save it as UTF-8 text.")
    valid, invalid, first_invalid, before = 0, 0, 0, 0
    for chunk in _chunks(path):
        for number, line in enumerate(() if wide or chunk.isascii() else chunk.split(b"\n"), before + 1):
            try:
                valid += not line.decode().isascii()
            except UnicodeDecodeError:
                invalid, first_invalid = invalid + 1, first_invalid or number
        before += chunk.count(b"\n")
    if invalid and valid >= invalid:  # read as Windows-1252, the valid lines would be garbled in silence
        raise InputError(f"{path}, line {first_invalid}: not UTF-8, though other lines are. Save the file as UTF-8.")
    return "utf-16" if wide else "cp1252" if invalid else "utf-8-sig"


def read_lines(path: Path) -> Iterator[str]:
    """Lines without their ends. Only LF, CR and CRLF end a line: `str.splitlines` would also cut at U+2028."""
    try:
        encoding = _encoding(path)
        with io.TextIOWrapper(_open_bytes(path), encoding=encoding) as file:
            for line in file:
                yield line.removesuffix("\n")
    except UnicodeError as error:
        raise InputError(f"{path} is not in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Fetch or make it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def say_if_guessed(path: Path) -> None:
    """Any other old encoding, such as Mac Roman, passes for Windows-1252."""
    if _encoding(path) == "cp1252":
        say(f"{path} is not in UTF-8, and is read as Windows-1252. If it is in neither, save it as UTF-8.")


def first_line(path: Path) -> str:
    return next((line.strip() for line in read_lines(path) if line.strip()), "")


def _parse(text: str, path: Path, line: int = 1) -> Any:
    try:
        value = json.loads(text)
        if text.count("[") + text.count("{") > DEEPEST and _is_too_deep(value):
            raise RecursionError
        if re.search(r"\\u[dD][89a-fA-F]", text):
            json.dumps(value, ensure_ascii=False).encode()  # half a surrogate pair would fail later, far from here
        return value
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {line + error.lineno - 1}: not valid JSON ({error.msg}).") from error
    except ValueError as error:
        raise InputError(f"{path}, line {line}: the JSON holds half a character, or an endless number.") from error
    except RecursionError as error:
        raise InputError(f"{path}, line {line}: the JSON is nested more than {DEEPEST} deep.") from error


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        members = (each.values() if isinstance(each, dict) else each for each in level if not isinstance(each, str))
        level = [member for some in members for member in some if isinstance(member, list | dict)]
    return bool(level)


def read_json(path: Path) -> dict[str, Any]:
    value = _parse("\n".join(read_lines(path)), path)
    if not isinstance(value, dict):
        raise InputError(f"{path} must hold one JSON object.")
    return value


def read_json_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of a JSON Lines file with its line number, or of a JSON array with its place."""
    rows: Iterator[tuple[int, Any]]
    if first_line(path).startswith("["):
        rows = enumerate(_parse("\n".join(read_lines(path)), path), 1)
    elif first_line(path) == "{":
        raise InputError(f"{path} spreads an object over lines. Give each row one line, or put the rows in one array.")
    else:
        lines = enumerate((line.removeprefix(BOM) for line in read_lines(path)), 1)
        rows = ((number, _parse(line, path, number)) for number, line in lines if line.strip())
    for number, row in rows:
        if not isinstance(row, dict):
            raise InputError(f"{path}, line {number}: each row must be a JSON object.")
        yield number, row


def files_under(folder: Path) -> list[Path]:
    """Every file below a folder, hidden ones aside, in the same order on every system."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found, key=Path.as_posix)


def sha256(*paths: Path) -> str:
    """The hash of the files' contents, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
    return digest.hexdigest()


def fingerprint(value: object) -> str:
    """The hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def check_writable(folder: Path) -> None:
    """Before the long step whose result is to go there. The folder need not exist yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {folder}, which is a file, or lies below one. Name a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {nearest} is read-only. Name another folder.")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A temporary name to write to. It replaces `path` only once it is whole."""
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
        raise InputError(f"Cannot write {path}: {error.strerror}. Free some space; nothing else is lost.") from error
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for any other process that is in this block. SQLite's lock works on every system, and ends with a kill."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    with closing(sqlite3.connect(path, timeout=1)) as lock:  # short, so that Ctrl-C is heard
        while True:
            try:
                lock.execute("BEGIN EXCLUSIVE")
                break
            except sqlite3.OperationalError as error:
                if "locked" not in str(error):
                    break  # a file system without locks
        yield


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(text.encode())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")
