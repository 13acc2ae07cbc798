"""Read text and JSON files: gzipped or not, in any common encoding, with any line ends."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice, tee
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
NOT_UTF8 = re.compile("[\udc80-\udcff]")  # "surrogateescape" turns each bad byte into one of these.
ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
SAVE_BY_ROW = 'With pandas, save a table by to_json(FILE, orient="records") or to_csv(FILE).'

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


def peek(lines: Iterable[str]) -> tuple[list[str], Iterator[str]]:
    """The first two lines that are not blank, and all of `lines` again."""
    ahead, again = tee(lines)
    return list(islice(filled(ahead), 2)), again


def _decoded_lines(path: Path) -> Iterator[str]:
    """Whole lines are read a block at a time, for as long as the file keeps to the limits."""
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
                if len(lines[-1]) > LONGEST_LINE:
                    raise InputError(
                        f"{path} has a line of over {LONGEST_LINE >> 20} MiB. Give each row a line."
                    )
                for line in lines:
                    is_utf8 = line.isascii() or not NOT_UTF8.search(line)
                    yield line if is_utf8 else _as_windows_1252(line, path)


def _as_windows_1252(line: str, path: Path) -> str:
    if path not in known_windows_1252:
        known_windows_1252.add(path)
        say(
            f"{path}: what is not in UTF-8 is read as Windows-1252. "
            "If it is in neither, save it as UTF-8."
        )
    return line.encode(errors="surrogateescape").decode("cp1252")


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
    return io.TextIOWrapper(content, "utf-8-sig", "surrogateescape")


def read_json(path: Path) -> Json:
    value = _parse_json("\n".join(read_lines(path)), path)
    if not isinstance(value, dict):
        raise InputError(f"{path} must hold one JSON object.")
    return value


def read_json_rows(path: Path, lines: Iterable[str] = ()) -> Iterator[tuple[int, Json]]:
    """Each row of JSON Lines with its line number, or of an array or a table with its place.

    A caller that has read the file already gives its `lines`.
    """
    for number, row in _json_values(path, lines or read_lines(path)):
        if not isinstance(row, dict):
            raise InputError(
                f"{path}, line {number}: each row must be a JSON object. {SAVE_BY_ROW}"
            )
        yield number, row


def _json_values(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    start, lines = peek(lines)
    is_spread = start[:1] == ["{"]
    is_one_value = is_spread or len(start) == 1 or "".join(start).startswith("[")
    if is_one_value:
        lines = list(lines)
        text = "\n".join(lines)
        has_several_objects = is_spread and "}\n{" in text  # `jq` prints rows so.
        value = None if has_several_objects else _parse_json(text, path)
        rows = value if isinstance(value, list) else _rows_of_columns(value)
        if rows is not None:
            yield from enumerate(rows, 1)
            return
    if is_spread:
        raise InputError(
            f"{path} spreads an object over lines. Give each row one line, or put all in one "
            f"array. {SAVE_BY_ROW}"
        )
    for number, line in enumerate(lines, 1):
        line = line.removeprefix(BOM)  # Two files that were joined have a mark in the middle.
        if line.strip():
            yield number, _parse_json(line, path, number)


def _rows_of_columns(table: Any) -> list[Json] | None:
    """The rows of {"text": {"0": "a", "1": "b"}}, as pandas writes it, or of {"text": ["a", "b"]}.

    It is None for anything else, such as an object that is a single row.
    """
    if not table or not isinstance(table, dict):
        return None
    if table.keys() >= {"columns", "data"}:  # This is pandas' orient="split".
        return None
    columns = {}
    for name, cells in table.items():
        if isinstance(cells, list):
            cells = {str(number): cell for number, cell in enumerate(cells)}
        if not (cells and isinstance(cells, dict) and all(map(str.isdecimal, cells))):
            return None
        columns[name] = cells
    first, *others = columns.values()
    if any(column.keys() != first.keys() for column in others):
        return None
    return [{name: column[number] for name, column in columns.items()} for number in first]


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
