"""Read named columns from a table in TSV, CSV, JSON Lines or JSON."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import (
    BOM,
    SAVE_BY_ROW,
    Json,
    filled,
    first_line,
    peek,
    read_json_rows,
    read_lines,
)

# Each column, with the names that it may have in a file. The best name is first.
Columns = Mapping[str, Sequence[str]]
PAIR_COLUMNS: Columns = {
    "premise": ["premise", "sentence1", "text1", "text"],
    "hypothesis": ["hypothesis", "sentence2", "text2", "text_pair", "hypo"],
    "label": ["gold_label", "label"],
}

DELIMITERS = "\t,;|"
HEADER_WITHIN = 20  # lines; a title may stand above the header
LONGEST_CELL = 131_072  # characters; the `csv` module has the same limit
JSON_START = re.compile(r'\{\s*("|\}|$)|\[\s*(\{|\]|\[\s*["\d]|$)')
# In a line from a spreadsheet, a cell is in quotes with its own quotes doubled, or it has none.
SPREADSHEET_LINE = re.compile(r'(("([^"\t]|"")*"|[^"\t\n]*)[\t\n])*')


class MissingColumnError(InputError):
    pass


class Cells(dict[str, str]):
    """A row's text in each column that was asked for."""

    record: Json  # This is the whole row, under the file's own names.


Row = tuple[int, Cells]  # A row comes with its line number.
Header = tuple[int, str, list[str]]  # These are its line number, its delimiter and its names.


def read_table(
    path: Path, columns: Columns, optional: str = "", lines: Iterable[str] = ()
) -> Iterator[Row]:
    """A row's cells keep the order of `columns`. The column `optional` may be absent.

    A caller that has read the file already gives its `lines`.
    """
    start, lines = peek(lines or read_lines(path))
    if start and JSON_START.match(start[0]):
        return _json_rows(path, columns, optional, lines)
    # The `csv` module wants the lines' ends. Two files that were joined have a mark in the middle.
    lines = [line.removeprefix(BOM) + "\n" for line in lines]
    return _delimited_rows(path, columns, optional, lines)


def require_filled(row: Cells, path: Path, line: int, optional: str = "", advice: str = "") -> None:
    for column, cell in row.items():
        if not cell and column != optional:
            raise InputError(f"{path}, line {line}: the {column} is empty.{advice}")


def first_json_keys(path: Path, lines: list[str]) -> set[str]:
    """There are none if the file has no rows, or is not JSON."""
    if JSON_START.match(next(filled(lines), "")):
        for _, row in read_json_rows(path, lines):
            return set(row)
    return set()


def is_json(path: Path) -> bool:
    return bool(JSON_START.match(first_line(path)))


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

    if missing:  # The line may be a title, which is free to repeat a word.
        return places, missing

    for place in places.values():
        if names.count(names[place]) > 1:
            raise InputError(f"{where}: two columns are named {header[place]!r}. Rename one.")
        roles = [column for column in places if places[column] == place]
        if len(roles) > 1:
            raise InputError(
                f"{where}: the column {header[place]!r} cannot be both the "
                f"{' and the '.join(roles)}. Name a column for each, with --columns."
            )
    return places, []


def _describe(columns: Columns, optional: str) -> str:
    return "; ".join(" or ".join(columns[column]) for column in columns if column != optional)


def _json_rows(path: Path, columns: Columns, optional: str, lines: Iterable[str]) -> Iterator[Row]:
    matches = {}  # Most rows have the same keys, which are then matched only once.
    for line, row in read_json_rows(path, lines):
        where = f"{path}, line {line}"
        keys = tuple(row)
        if keys not in matches:
            matches[keys] = _match_columns(keys, columns, optional, where)
        places, missing = matches[keys]
        if missing:
            raise MissingColumnError(
                f"{where}: has the keys {', '.join(keys)}, "
                f"but needs {_describe(columns, optional)}.{_advice_on_nesting(row)}"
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


def _advice_on_nesting(row: Json) -> str:
    for key, value in row.items():
        if isinstance(value, dict) or key == "data":
            return (
                f" What is nested inside {key!r} is not read: export it as CSV or flat JSON (in "
                f"Label Studio, JSON-MIN). {SAVE_BY_ROW}"
            )
    return ""


def _delimited_rows(path: Path, columns: Columns, optional: str, lines: list[str]) -> Iterator[Row]:
    header_line, delimiter, header = _find_header(path, columns, optional, lines[:HEADER_WITHIN])
    places, _ = _match_columns(header, columns, optional, str(path))
    names = _trimmed(header)
    width = len(names)
    # In a row's record, a column whose name is blank or repeated also gets its number.
    keys = list(names)
    for place, name in enumerate(names):
        if not name or name in names[:place]:
            keys[place] = f"{name or 'column'}_{place + 1}"
    needed = 1 + max(places[column] for column in places if column != optional)
    normal_line = None
    shifted_line = None

    for line, fields in _split_rows(path, lines, header_line, delimiter):
        cells = _trimmed(fields)
        if names[-2:] == ["label1", "gold_label"]:
            del cells[width - 1 : -1]  # GLUE has one annotator's label or five before the gold.
        if not cells or cells == names:
            continue
        is_short = len(fields) < (needed if header_line else width)
        if is_short or len(cells) > width:
            raise InputError(
                f"{path}, line {line}: {len(cells)} fields, where the header has {width}. "
                f"Look for an empty cell, or a stray {delimiter!r} or line break in the text."
            )

        # A stray delimiter can push text into a spare last column that is normally blank. Such a
        # row ends in an extra empty field, which is a fault unless every row has one.
        has_extra_field = len(fields) > len(header)
        fills_spare_column = width > needed and len(cells) == width
        if not has_extra_field:
            normal_line = normal_line or line
        elif fills_spare_column:
            shifted_line = shifted_line or line
        if normal_line and shifted_line:
            raise InputError(
                f"{path}, line {shifted_line}: a field more than line {normal_line}. "
                f"Look for a stray {delimiter!r}."
            )

        cells += [""] * width  # This restores any empty cells at the end.
        row = Cells({column: cells[place] for column, place in places.items()})
        row.record = dict(zip(keys, cells))
        yield line, row


def _find_header(path: Path, columns: Columns, optional: str, lines: list[str]) -> Header:
    required = [columns[column][0] for column in columns if column != optional]
    if all(map(str.isdecimal, required)):
        numbered = _numbered_header(next(filter(str.strip, lines), ""), required)
        if numbered:
            return numbered
    hint = ""
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            header = _fields(line, delimiter)
            places, missing = _match_columns(header, columns, optional, f"{path}, line {number}")
            if not missing:
                return number, delimiter, header
            if places and not hint:
                hint = f" Line {number} lacks the {' and the '.join(missing)}."
    for number, line in enumerate(lines, 1):
        if JSON_START.match(line.strip()):
            raise InputError(
                f"{path}: its JSON begins at line {number}. JSON has no comments or titles, so "
                "remove the lines above that."
            )
    raise MissingColumnError(
        f"{path}: found no header row with these columns: {_describe(columns, optional)}.{hint}"
    )


def _numbered_header(line: str, required: list[str]) -> Header | None:
    """A header of 1, 2, 3 and so on, for a file without one. It is None if the file has such."""
    for delimiter in DELIMITERS:
        fields = _fields(line, delimiter)
        if "".join(fields).isdecimal():  # pandas names columns so, from 0.
            return None
        header = [str(number) for number in range(1, len(fields) + 1)]
        if set(required) <= set(header) and (len(fields) > 1 or delimiter == DELIMITERS[-1]):
            usual_names, _ = _match_columns(fields, PAIR_COLUMNS, "", "line 1")
            return int(bool(usual_names)), delimiter, header
    return None


def _fields(line: str, delimiter: str) -> list[str]:
    [fields] = csv.reader([line[:LONGEST_CELL]], delimiter=delimiter)
    return [field.strip() for field in fields]


def _split_rows(
    path: Path, lines: list[str], header_line: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """The fields of each row below the header, with the number of the row's first line."""
    below = lines[header_line:]
    if delimiter == "\t" and not _is_quoted(lines[max(header_line - 1, 0) :]):
        reader = csv.reader(below, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    else:
        reader = csv.reader(below, delimiter=delimiter, strict=True, skipinitialspace=True)
    line = header_line + 1
    try:
        for fields in reader:
            yield line, fields
            line = header_line + 1 + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}. Look for a quotation mark that is not closed."
        ) from error


def _is_quoted(lines: list[str]) -> bool:
    """Whether a TSV file is quoted as a spreadsheet does it. In GLUE, a quotation mark is text."""
    if all(SPREADSHEET_LINE.fullmatch(line) for line in lines if '"' in line):
        return True
    # If a quoted cell holds a tab or a line break, the rows line up only when quotes are obeyed.
    rows = csv.reader(lines, delimiter="\t", strict=True)
    try:
        quoted_widths = {len(row) for row in rows if _trimmed(row)}
    except csv.Error:
        return False
    tab_counts = {line.count("\t") for line in lines if line.strip()}
    return len(quoted_widths) == 1 and len(tab_counts) > 1


def _trimmed(fields: list[str]) -> list[str]:
    """The fields without spaces around them, and without empty ones at the end."""
    cells = list(map(str.strip, fields))
    while cells and not cells[-1]:
        cells.pop()
    return cells
