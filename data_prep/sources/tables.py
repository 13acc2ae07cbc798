"""Read named columns from TSV, CSV or JSON rows."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from data_prep.console import InputError
from data_prep.sources.reading import BOM, first_line, read_json_rows, read_lines

Columns = Mapping[
    str, Sequence[str]
]  # each column, and the names that it may have in a file, best first
Cells = Iterator[tuple[int, list[str]]]

HEADER_WITHIN = 20  # lines; a title may stand above the header
LONGEST_CELL = 131_072  # characters; the `csv` module's own limit


class MissingColumnError(InputError):
    pass


def read_table(path: Path, columns: Columns, optional: Collection[str] = ()) -> Cells:
    """Each row's line number and its cells, in the order of `columns`. An `optional` one that it lacks is empty."""
    return (_json_rows if is_json(path) else _delimited_rows)(path, columns, optional)


def is_json(path: Path) -> bool:
    return bool(re.match(r'\{\s*("|\}|$)|\[\s*(\{|\]|\[\s*"|$)', first_line(path)))


def _places(
    header: Sequence[str], columns: Columns, optional: Collection[str], where: str
) -> dict[str, int] | None:
    def plain(name: str) -> str:
        return re.sub(r"[\W_]", "", name.lower()) or name

    have, places = [plain(name) for name in header], {}
    for column, names in columns.items():
        if found := [have.index(plain(name)) for name in names if plain(name) in have]:
            places[column] = found[0]
        elif column not in optional:
            return None
    for place in places.values():
        if have.count(have[place]) > 1:
            raise InputError(
                f"{where}: two columns are named {header[place]!r}. Rename the one that is not meant."
            )
    return places


def _expected(columns: Columns, optional: Collection[str]) -> str:
    return "; ".join(
        " or ".join(names) for column, names in columns.items() if column not in optional
    )


def _json_rows(path: Path, columns: Columns, optional: Collection[str]) -> Cells:
    known: dict[tuple[str, ...], dict[str, int] | None] = {}
    for line, row in read_json_rows(path):
        keys, values, where = tuple(row), list(row.values()), f"{path}, line {line}"
        places = known[keys] = known.get(keys) or _places(keys, columns, optional, where)
        if places is None:
            raise MissingColumnError(
                f"{where}: has the keys {', '.join(keys)}, but needs {_expected(columns, optional)}."
            )
        cells = dict.fromkeys(columns, "")
        for column, place in places.items():
            if isinstance(values[place], list | dict):
                raise InputError(f"{where}: {keys[place]!r} must be text, not a list or an object.")
            missing = (
                values[place] is None or values[place] != values[place]
            )  # pandas writes a gap as NaN
            cells[column] = "" if missing else str(values[place]).strip()
            if len(cells[column]) > LONGEST_CELL:
                raise InputError(f"{where}: {keys[place]!r} has over {LONGEST_CELL:,} characters.")
        yield line, list(cells.values())


def _find_header(
    path: Path, columns: Columns, optional: Collection[str]
) -> tuple[int, str, list[str], dict[str, int]]:
    lacking = ""
    for number, line in enumerate(islice(read_lines(path), HEADER_WITHIN), 1):
        for delimiter in "\t,;|":
            header = [
                name.strip() for name in next(csv.reader([line[:10_000]], delimiter=delimiter))
            ]
            if places := _places(header, columns, optional, f"{path}, line {number}"):
                return number, delimiter, header, places
            with suppress(InputError):  # a title may say anything twice
                if not lacking and (some := _places(header, columns, columns, "")):
                    absent = [column for column in columns if column not in {*some, *optional}]
                    lacking = f" Line {number} lacks the {' and the '.join(absent)}."
    wanted = _expected(columns, optional)
    raise MissingColumnError(f"{path}: found no header row with these columns: {wanted}.{lacking}")


def _lines_after(path: Path, skipped: int) -> Iterator[str]:
    return (line.removeprefix(BOM) + "\n" for line in islice(read_lines(path), skipped, None))


def _is_quoted(path: Path, title_lines: int) -> bool:
    """Whether a TSV file came from a spreadsheet. In GLUE's files a quotation mark is just text."""

    def is_even(rows: Iterable[list[str]]) -> bool:
        widths = (len(row) for row in rows if "".join(row).strip())
        first = next(widths)
        return all(width == first for width in widths)

    cells = (
        cell
        for line in _lines_after(path, title_lines)
        if '"' in line
        for cell in line[:-1].split("\t")
    )
    if all(re.fullmatch(r'"(?:[^"]|"")*"', cell) for cell in cells if '"' in cell):
        return True
    try:  # a quoted tab or line break leaves the rows ragged unless it is read as one
        as_quoted = csv.reader(_lines_after(path, title_lines), delimiter="\t", strict=True)
        return is_even(as_quoted) and not is_even(
            line.split("\t") for line in _lines_after(path, title_lines)
        )
    except csv.Error:
        return False


def _trimmed(row: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _delimited_rows(path: Path, columns: Columns, optional: Collection[str]) -> Cells:
    above, delimiter, header, places = _find_header(path, columns, optional)
    if delimiter == "\t" and not _is_quoted(path, above - 1):
        reader = csv.reader(_lines_after(path, above), delimiter=delimiter, quoting=csv.QUOTE_NONE)
    else:
        reader = csv.reader(
            _lines_after(path, above), delimiter=delimiter, strict=True, skipinitialspace=True
        )
    line, needed = (
        above + 1,
        max(place for column, place in places.items() if column not in optional),
    )
    width, header, narrow, wide = len(header), _trimmed(header), 0, 0
    try:
        for row in reader:
            cells = _trimmed(row)
            if header[-2:] == ["label1", "gold_label"] and len(cells) > len(header):
                cells[len(header) - 1 :] = cells[
                    -1:
                ]  # GLUE's rows have one annotator's label or five, then the gold
            if cells and (len(row) <= needed or len(cells) > len(header)):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} fields, where the header has {len(header)}. "
                    f"Look for an empty cell, or a stray {delimiter!r} or line break in the text."
                )
            if cells and cells != header:
                # A row that has slipped into a blank last column shows only beside one that has not.
                if len(row) <= width:
                    narrow = narrow or line
                elif needed + 1 < len(header) == len(cells) and not row[-1].strip():
                    wide = wide or line
                if narrow and wide:
                    raise InputError(
                        f"{path}, line {wide}: a field more than line {narrow}. Look for a stray {delimiter!r}."
                    )
                cells += [""] * (len(header) - len(cells))
                yield (
                    line,
                    [cells[places[column]] if column in places else "" for column in columns],
                )
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}. Look for a quotation mark that is not closed."
        ) from error
