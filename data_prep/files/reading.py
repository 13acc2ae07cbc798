"""Read text and JSON files: gzipped or not, in any common encoding, with any line ends."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from data_prep.files.console import InputError, say

Json = dict[str, Any]  # This is a JSON object, as it is read or written.

# These limits are far above real use. docs/formats.md lists them.
LONGEST_LINE = 256 << 20  # bytes; a JSON array may be a single line
UNPACKED_FLOOR = 256 << 20  # A gzip file may unpack to this many bytes,
UNPACKED_RATIO = 100  # or to this multiple of its size if that is more.
DEEPEST_JSON = 200  # levels

BLOCK_SIZE = 1 << 16  # characters that are read at a time
BOM = "\N{BYTE ORDER MARK}"
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
GZIP_SIGNATURE = b"\x1f\x8b"
OTHER_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save it as CSV",
    b"BZh91AY": "packed with bzip2. Unpack it",
    b"\xfd7zXZ": "packed with xz. Unpack it",
    b"PAR1": "Parquet. Save it as CSV, as with pandas.read_parquet(FILE).to_csv(NEW_FILE)",
}
ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")

# Any 8-bit encoding passes for Windows-1252, so the user is told when a file is read as that.
# The files in this set need no such note: they have had it, or they were published that way.
known_windows_1252: set[Path] = set()


def read_lines(path: Path) -> Iterator[str]:
    """A file's lines without their ends. Unlike `str.splitlines`, this does not cut at U+2028."""
    if path.is_fifo():
        raise InputError(f"{path} is a pipe, and must be read more than once. Save it as a file.")
    try:
        yield from _decoded_lines(path)
    except UnicodeError:
        raise InputError(
            f"{path} is not in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path} is a damaged gzip file ({error}). Fetch or make it again."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def filled(lines: Iterable[str]) -> Iterator[str]:
    """The lines that are not blank, without the spaces around them."""
    return filter(None, map(str.strip, lines))


def first_line(path: Path) -> str:
    """The first line that is not blank. Only the start of the file is read."""
    return next(filled(read_lines(path)), "")


def _decoded_lines(path: Path) -> Iterator[str]:
    """Read a file that is not UTF-8 as Windows-1252, and refuse one that mixes the two.

    A line of Windows-1252 can be valid UTF-8 by chance, so a minority of such lines is allowed.
    """
    valid_count = 0  # lines that are valid UTF-8 and not plain ASCII
    invalid_lines: list[int] = []
    number = 0
    for lines in _blocks(path):
        began_as_utf8 = valid_count and not invalid_lines
        for line in lines:
            number += 1
            if not line.isascii():
                try:
                    line.encode()
                    valid_count += 1
                except UnicodeError:
                    invalid_lines.append(number)

        if not invalid_lines:
            yield from lines
            continue
        if began_as_utf8 or valid_count >= len(invalid_lines):
            raise InputError(
                f"{path}, line {invalid_lines[0]}: not UTF-8, though other lines are. "
                "Save the file as UTF-8."
            )
        if path not in known_windows_1252:
            known_windows_1252.add(path)
            say(
                f"{path} is not in UTF-8, and is read as Windows-1252. "
                "If it is in neither, save it as UTF-8."
            )
        for line in lines:
            yield line.encode(errors="surrogateescape").decode("cp1252")


def _blocks(path: Path) -> Iterator[list[str]]:
    """Whole lines, a block at a time, for as long as the file keeps to the limits."""
    largest = max(UNPACKED_FLOOR, UNPACKED_RATIO * path.stat().st_size)
    content: Any
    with path.open("rb") as content:
        if content.peek().startswith(GZIP_SIGNATURE):
            content = gzip.GzipFile(fileobj=content)
        with _as_text(content, path) as file:
            while True:
                block = file.read(BLOCK_SIZE) + file.readline(LONGEST_LINE + 1)
                if not block:
                    return
                lines = block.removesuffix("\n").split("\n")
                if content.tell() > largest:
                    raise InputError(
                        f"{path} unpacks to over {largest >> 20:,} MiB. Unpack it yourself."
                    )
                if len(lines[-1].encode(errors="replace")) > LONGEST_LINE:
                    raise InputError(
                        f"{path} has a line of over {LONGEST_LINE >> 20} MiB. Give each row a line."
                    )
                yield lines


def _as_text(content: io.BufferedReader, path: Path) -> io.TextIOWrapper:
    """Decode as UTF-16 if the content has that byte order mark, and otherwise as UTF-8."""
    start = content.peek(512)[:512]
    if start.startswith(UTF16_MARKS):
        return io.TextIOWrapper(content, "utf-16")
    for signature, kind in OTHER_SIGNATURES.items():
        if start.startswith(signature):
            raise InputError(f"{path} is not a text file, but {kind}.")
    if b"\0" in start:
        raise InputError(
            f"{path} is not a text file, or is UTF-16 with no byte order mark. Save it as UTF-8."
        )
    # "surrogateescape" keeps each byte that is not UTF-8, so that it can be decoded later.
    return io.TextIOWrapper(content, "utf-8-sig", "surrogateescape")


def read_json(path: Path) -> Json:
    value = _parse_json("\n".join(read_lines(path)), path)
    if not isinstance(value, dict):
        raise InputError(f"{path} must hold one JSON object.")
    return value


def read_json_rows(path: Path) -> Iterator[tuple[int, Json]]:
    """Each row of JSON Lines with its line number, or of an array or a table with its place."""
    rows = _rows_of_one_value(path)
    for number, row in _json_lines(path) if rows is None else enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(
                f"{path}, line {number}: each row must be a JSON object. {SAVE_BY_ROW}"
            )
        yield number, row


def _json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(read_lines(path), 1):
        line = line.removeprefix(BOM)  # Two files that were joined have a mark in the middle.
        if line.strip():
            yield number, _parse_json(line, path, number)


def _rows_of_one_value(path: Path) -> list[Any] | None:
    """The rows of a file that is one array or one table. It is None for JSON Lines."""
    first_lines = list(islice(filled(read_lines(path)), 2))
    start = first_lines[0] if first_lines else ""
    is_spread = start == "{"
    if not (start.startswith("[") or is_spread or len(first_lines) == 1):
        return None

    text = "\n".join(read_lines(path))
    has_several_objects = is_spread and "}\n{" in text  # `jq` prints rows so.
    value = None if has_several_objects else _parse_json(text, path)
    if isinstance(value, list):
        return value
    rows = table_rows(value)
    if rows is None and is_spread:
        raise InputError(
            f"{path} spreads an object over lines. Give each row one line, or put all in one "
            f"array. {SAVE_BY_ROW}"
        )
    return rows


def _parse_json(text: str, path: Path, line: int = 1) -> Any:
    """Parse `text`, which begins at this line of this file."""
    try:
        value = json.loads(text)
        bracket_count = text.count("[") + text.count("{")
        if bracket_count > DEEPEST_JSON and _depth(value) > DEEPEST_JSON:
            raise RecursionError  # Python's parser raises this too, but at no fixed depth.
        if ESCAPED_SURROGATE.search(text):
            # Half of a surrogate pair cannot be encoded. It should fail here, and not much later.
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except json.JSONDecodeError as error:
        line += error.lineno - 1
        problem = f"not valid JSON ({error.msg})"
    except ValueError:
        problem = "the JSON holds half a character, or a number with too many digits"
    except RecursionError:
        problem = f"the JSON is nested more than {DEEPEST_JSON} deep"
    raise InputError(f"{path}, line {line}: {problem}.")


def _depth(value: Any) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return 0
    return 1 + max(map(_depth, value), default=0)


Row = dict[str, Any]

SAVE_BY_ROW = 'With pandas, save a table by to_json(FILE, orient="records") or to_csv(FILE).'


def table_rows(table: Any) -> list[Row] | None:
    """None if the object is in none of these layouts, which go by the names of pandas' `orient`."""
    if not table or not isinstance(table, dict):
        return None
    entries = list(table.values())
    if not all(isinstance(entry, list | dict) for entry in entries):
        return None  # An object that has a text or a number of its own is a single row.
    data = table.get("data")

    # "split": {"columns": ["text"], "data": [["a"], ["b"]]}
    names = table.get("columns")
    if isinstance(names, list) and isinstance(data, list):
        if not all(isinstance(cells, list) and len(cells) == len(names) for cells in data):
            return None
        return [dict(zip(map(str, names), cells)) for cells in data]

    # "table": {"schema": {...}, "data": [{"text": "a"}, {"text": "b"}]}
    if "schema" in table and isinstance(data, list):
        return data

    # "list": {"text": ["a", "b"]}
    if all(isinstance(entry, list) for entry in entries):
        if len(set(map(len, entries))) > 1 or not entries[0] or isinstance(entries[0][0], dict):
            return None
        return [dict(zip(table, cells)) for cells in zip(*entries)]

    if not all(isinstance(entry, dict) for entry in entries):
        return None
    inner_keys = entries[0].keys()
    # Only the rows' numbers tell the last two apart. Rows that have names could be either.
    outer_are_numbers = all(map(str.isdecimal, table))
    inner_are_numbers = all(map(str.isdecimal, inner_keys))

    # "index": {"0": {"text": "a"}, "1": {"text": "b"}}
    if outer_are_numbers and not inner_are_numbers:
        return entries

    # "columns": {"text": {"0": "a", "1": "b"}}
    is_whole = all(entry.keys() == inner_keys for entry in entries)
    if inner_are_numbers and not outer_are_numbers and is_whole:
        return [{name: column[key] for name, column in table.items()} for key in inner_keys]
    return None
