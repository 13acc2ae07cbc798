"""Read text and JSON as people save them: gzipped or not, in any common encoding, with any line ends."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

from data_prep.console import InputError, say

# Limits, far above real use (docs/formats.md).
LONGEST_LINE = 256 << 20  # bytes; a JSON array may be one line
UNPACKED_FLOOR, UNPACKED_RATIO = (
    256 << 20,
    100,
)  # a gzip file may unpack to the larger of these bytes and this multiple
DEEPEST = 200  # levels of JSON

BOM = "\N{BYTE ORDER MARK}"  # files that were joined have one in the middle
PACKED = {
    b"PK\x03\x04": "a zip archive or a workbook",
    b"BZh91AY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
}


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
                raise InputError(
                    f"{path} unpacks to over {largest >> 20:,} MiB. If that is right, unpack it yourself."
                )
            if len(chunk) - chunk.rfind(b"\n") - 1 + len(rest) > LONGEST_LINE:
                raise InputError(
                    f"{path} has a line of over {LONGEST_LINE >> 20} MiB. Give each row a line."
                )
            yield chunk + rest


def _encoding(path: Path) -> str:
    if path.is_fifo():
        raise InputError(f"{path} is a pipe, and must be read more than once. Save it as a file.")
    with _open_bytes(path) as file:
        head = file.read(512)
    for start, kind in PACKED.items():
        if head.startswith(start):
            raise InputError(
                f"{path} is not a text file, but {kind}. Unpack it, or save it as CSV."
            )
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if b"\0" in head and not wide:
        raise InputError(
            f"{path} is not a text file, or is UTF-16 with no byte order mark. Save it as UTF-8 text."
        )
    valid, invalid, first_invalid, before = 0, 0, 0, 0
    for chunk in _chunks(path):
        for number, line in enumerate(
            () if wide or chunk.isascii() else chunk.split(b"\n"), before + 1
        ):
            try:
                valid += not line.decode().isascii()
            except UnicodeDecodeError:
                invalid, first_invalid = invalid + 1, first_invalid or number
        before += chunk.count(b"\n")
    if (
        invalid and valid >= invalid
    ):  # read as Windows-1252, the valid lines would be garbled in silence
        raise InputError(
            f"{path}, line {first_invalid}: not UTF-8, though other lines are. Save the file as UTF-8."
        )
    return "utf-16" if wide else "cp1252" if invalid else "utf-8-sig"


def read_lines(path: Path) -> Iterator[str]:
    """Lines without their ends. Only LF, CR and CRLF end a line: `str.splitlines` would also cut at U+2028."""
    try:
        encoding = _encoding(path)
        with io.TextIOWrapper(_open_bytes(path), encoding=encoding) as file:
            for line in file:
                yield line.removesuffix("\n")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path} is a damaged gzip file ({error}). Fetch or make it again."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def say_if_guessed(path: Path) -> None:
    """Any other old encoding, such as Mac Roman, passes for Windows-1252."""
    if _encoding(path) == "cp1252":
        say(
            f"{path} is not in UTF-8, and is read as Windows-1252. If it is in neither, save it as UTF-8."
        )


def first_line(path: Path) -> str:
    return next((line.strip() for line in read_lines(path) if line.strip()), "")


def _parse(text: str, path: Path, line: int = 1) -> Any:
    try:
        value = json.loads(text)
        if text.count("[") + text.count("{") > DEEPEST and _is_too_deep(value):
            raise RecursionError
        if re.search(r"\\u[dD][89a-fA-F]", text):
            json.dumps(
                value, ensure_ascii=False
            ).encode()  # half a surrogate pair would fail later, far from here
        return value
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {line + error.lineno - 1}: not valid JSON ({error.msg})."
        ) from error
    except ValueError as error:
        raise InputError(
            f"{path}, line {line}: the JSON holds half a character, or an endless number."
        ) from error
    except RecursionError as error:
        raise InputError(
            f"{path}, line {line}: the JSON is nested more than {DEEPEST} deep."
        ) from error


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        members = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if not isinstance(each, str)
        )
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
        raise InputError(
            f"{path} spreads an object over lines. Give each row one line, or put the rows in one array."
        )
    else:
        lines = enumerate((line.removeprefix(BOM) for line in read_lines(path)), 1)
        rows = ((number, _parse(line, path, number)) for number, line in lines if line.strip())
    for number, row in rows:
        if not isinstance(row, dict):
            raise InputError(f"{path}, line {number}: each row must be a JSON object.")
        yield number, row
