"""Read named columns from a table in TSV, CSV, JSON Lines or JSON."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import (
    BOM,
    SAVE_BY_ROW,
    Json,
    first_line,
    read_json,
    read_json_rows,
    read_lines,
)

# Each column, with the names that it may have in a file. The best name is first.
Columns = Mapping[str, Sequence[str]]

# This holds the `Columns` of each kind of file.
COLUMNS = read_json(Path(__file__).with_name("columns.json"))

DELIMITERS = "\t,;|"
HEADER_WITHIN = 20  # lines; a title may stand above the header
LONGEST_CELL = 131_072  # characters; the `csv` module has the same limit
JSON_START = r'\{\s*("|\}|$)|\[\s*(\{|\]|\[\s*["\d]|$)'
# In a line from a spreadsheet, a cell is in quotes with its own quotes doubled, or it has none.
SPREADSHEET_LINE = re.compile(r'(("([^"\t]|"")*"|[^"\t\n]*)[\t\n])*')


class MissingColumnError(InputError):
    pass


class Cells(dict[str, str]):
    """A row's text in each column that was asked for."""

    record: Json  # This is the whole row, under the file's own names.


Rows = Iterator[tuple[int, Cells]]  # Each row comes with its line number.


def read_table(path: Path, columns: Columns, optional: str = "") -> Rows:
    """A row's cells keep the order of `columns`. The column `optional` may be absent."""
    read_rows = _json_rows if is_json(path) else _delimited_rows
    return read_rows(path, columns, optional)


def require_filled(row: Cells, path: Path, line: int, advice: str = "") -> None:
    for column, cell in row.items():
        if not cell:
            raise InputError(f"{path}, line {line}: the {column} is empty.{advice}")


def first_json_row(path: Path) -> Json:
    """It is empty if the file has no rows, or is not JSON."""
    if is_json(path):
        for _, row in read_json_rows(path):
            return row
    return {}


def has_columns(path: Path, columns: Columns) -> bool:
    try:
        next(read_table(path, columns), None)
    except MissingColumnError:
        return False
    return True


def is_json(path: Path) -> bool:
    return bool(re.match(JSON_START, first_line(path)))


def _plain_name(name: str) -> str:
    """One spelling for "Gold Label" and "gold_label"."""
    return re.sub(r"[\W_]", "", name.lower()) or name


def _match_columns(
    header: Sequence[str], columns: Columns, optional: str, where: str
) -> tuple[dict[str, int], list[str]]:
    """The index of each column that is in `header`, and the required columns that are not."""
    names = list(map(_plain_name, header))
    places = {}
    missing = []
    for column, aliases in columns.items():
        for alias in map(_plain_name, aliases):
            if alias in names:
                places[column] = names.index(alias)
                break
        if column not in places and column != optional:
            missing.append(column)

    for place in places.values():
        # A line that lacks a column may be a title, which is free to repeat a word.
        if not missing and names.count(names[place]) > 1:
            raise InputError(f"{where}: two columns are named {header[place]!r}. Rename one.")
        roles = [column for column in places if places[column] == place]
        if not missing and len(roles) > 1:
            raise InputError(
                f"{where}: the column {header[place]!r} cannot be both the "
                f"{' and the '.join(roles)}. Name a column for each, with --columns."
            )
    return places, missing


def _describe(columns: Columns, optional: str) -> str:
    return "; ".join(" or ".join(columns[column]) for column in columns if column != optional)


def _json_rows(path: Path, columns: Columns, optional: str) -> Rows:
    matches = {}  # Most rows have the same keys, which are then matched only once.
    for line, row in read_json_rows(path):
        where = f"{path}, line {line}"
        keys = tuple(row)
        if keys not in matches:
            matches[keys] = _match_columns(keys, columns, optional, where)
        places, missing = matches[keys]
        if missing:
            _refuse_nested(row, columns, where)
            raise MissingColumnError(
                f"{where}: has the keys {', '.join(keys)}, "
                f"but needs {_describe(columns, optional)}."
            )
        cells = Cells()
        cells.record = row
        for column, place in places.items():
            value = row[keys[place]]
            if isinstance(value, (list, dict)):
                raise InputError(
                    f"{where}: {keys[place]!r} must be text, not a list or an object. {SAVE_BY_ROW}"
                )
            if value is None or value != value:  # pandas writes a gap as NaN, which equals nothing.
                value = ""
            cell = str(value).strip()
            if len(cell) > LONGEST_CELL:
                raise InputError(f"{where}: {keys[place]!r} has over {LONGEST_CELL:,} characters.")
            cells[column] = cell
        yield line, cells


def _refuse_nested(row: Json, columns: Columns, where: str) -> None:
    has_text = any(isinstance(value, str) for value in row.values())
    for key, value in row.items():
        if isinstance(value, dict):
            places, _ = _match_columns(list(value), columns, "", where)
            if places or not has_text:
                raise InputError(
                    f"{where}: the texts are nested inside {key!r}, and only a row's own keys are "
                    "read. Export the file as CSV or flat JSON (in Label Studio, JSON-MIN). "
                    + SAVE_BY_ROW
                )


def _delimited_rows(path: Path, columns: Columns, optional: str) -> Rows:
    header_line, delimiter, header, places = _find_header(path, columns, optional)
    names = _trimmed(header)
    width = len(names)
    # In a row's record, a column whose name is blank or repeated also gets its number.
    keys = list(names)
    for place, name in enumerate(names):
        if not name or name in names[:place]:
            keys[place] = f"{name or 'column'}_{place + 1}"
    last_required = max(places[column] for column in places if column != optional)
    normal_line = None
    wider_line = None

    for line, fields in _split_rows(path, header_line, delimiter):
        cells = _trimmed(fields)
        if names[-2:] == ["label1", "gold_label"]:
            del cells[width - 1 : -1]  # GLUE has one annotator's label or five before the gold.
        if not cells or cells == names:
            continue
        is_short = len(fields) <= last_required or (not header_line and len(fields) < width)
        if is_short or len(cells) > width:
            raise InputError(
                f"{path}, line {line}: {len(cells)} fields, where the header has {width}. "
                f"Look for an empty cell, or a stray {delimiter!r} or line break in the text."
            )

        # A stray delimiter can push text into a last column that is normally blank. Such a row
        # ends in an extra empty field, which is a fault unless every row has one.
        if len(fields) <= len(header):
            normal_line = normal_line or line
        elif last_required + 1 < width == len(cells) and not fields[-1].strip():
            wider_line = wider_line or line
        if normal_line and wider_line:
            raise InputError(
                f"{path}, line {wider_line}: a field more than line {normal_line}. "
                f"Look for a stray {delimiter!r}."
            )

        cells += [""] * width  # This restores any empty cells at the end.
        row = Cells({column: cells[place] for column, place in places.items()})
        row.record = dict(zip(keys, cells))
        yield line, row


def _find_header(
    path: Path, columns: Columns, optional: str
) -> tuple[int, str, list[str], dict[str, int]]:
    """The header's line number, its delimiter, its names, and the index of each column."""
    required = [columns[column][0] for column in columns if column != optional]
    if all(map(str.isdecimal, required)):
        numbered = _numbered_header(path, columns, optional)
        if numbered:
            return numbered
    hint = ""
    lines = list(islice(read_lines(path), HEADER_WITHIN))
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            header = _fields(line, delimiter)
            places, missing = _match_columns(header, columns, optional, f"{path}, line {number}")
            if not missing:
                return number, delimiter, header, places
            if places and not hint:
                hint = f" Line {number} lacks the {' and the '.join(missing)}."
    for number, line in enumerate(lines, 1):
        if re.match(JSON_START, line.strip()):
            raise InputError(
                f"{path}: its JSON begins at line {number}. JSON has no comments or titles, so "
                "remove the lines above that."
            )
    raise MissingColumnError(
        f"{path}: found no header row with these columns: {_describe(columns, optional)}.{hint}"
    )


def _numbered_header(
    path: Path, columns: Columns, optional: str
) -> tuple[int, str, list[str], dict[str, int]] | None:
    """A header of 1, 2, 3 and so on, for a file without one. It is None if the file has such."""
    for delimiter in DELIMITERS:
        fields = _fields(first_line(path), delimiter)
        if "".join(fields).isdecimal():  # pandas names columns so, from 0.
            return None
        header = [str(number) for number in range(1, len(fields) + 1)]
        places, missing = _match_columns(header, columns, optional, str(path))
        if not missing and (len(fields) > 1 or delimiter == DELIMITERS[-1]):
            usual_names, _ = _match_columns(fields, COLUMNS["pairs"], "", str(path))
            return int(bool(usual_names)), delimiter, header, places
    return None


def _fields(line: str, delimiter: str) -> list[str]:
    [fields] = csv.reader([line[:LONGEST_CELL]], delimiter=delimiter)
    return [field.strip() for field in fields]


def _split_rows(path: Path, header_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The fields of each row below the header, with the number of the row's first line."""
    start = header_line + 1
    lines = _lines_from(path, start)
    if delimiter == "\t" and not _is_quoted(path, header_line):
        reader = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    else:
        reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    line = start
    try:
        for fields in reader:
            yield line, fields
            line = start + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}. Look for a quotation mark that is not closed."
        ) from error


def _is_quoted(path: Path, header_line: int) -> bool:
    """Whether a TSV file is quoted as a spreadsheet does it. In GLUE, a quotation mark is text."""
    lines_with_quotes = (line for line in _lines_from(path, header_line) if '"' in line)
    if all(map(SPREADSHEET_LINE.fullmatch, lines_with_quotes)):
        return True
    # If a quoted cell holds a tab or a line break, the rows line up only when quotes are obeyed.
    rows = csv.reader(_lines_from(path, header_line), delimiter="\t", strict=True)
    try:
        quoted_widths = {len(row) for row in rows if _trimmed(row)}
    except csv.Error:
        return False
    tab_counts = {line.count("\t") for line in _lines_from(path, header_line) if line.strip()}
    return len(quoted_widths) == 1 and len(tab_counts) > 1


def _lines_from(path: Path, number: int) -> Iterator[str]:
    """Lines as the `csv` module wants them, without the byte order marks of joined files."""
    for line in islice(read_lines(path), max(number - 1, 0), None):
        yield line.removeprefix(BOM) + "\n"


def _trimmed(fields: list[str]) -> list[str]:
    """The fields without spaces around them, and without empty ones at the end."""
    cells = list(map(str.strip, fields))
    while cells and not cells[-1]:
        cells.pop()
    return cells
