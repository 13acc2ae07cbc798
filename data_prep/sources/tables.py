"""Read named columns from TSV, CSV or JSON rows."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from data_prep.console import InputError
from data_prep.sources.files import first_line, read_json_rows, read_lines

Columns = Mapping[str, Sequence[str]]  # each column, and the names that it may have in a file, best first

HEADER_WITHIN = 20  # lines; a title may stand above the header


def read_table(path: Path, columns: Columns) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells, in the order of `columns`."""
    return _json_rows(path, columns) if is_json(path) else _delimited_rows(path, columns)


def is_json(path: Path) -> bool:
    return bool(re.match(r'\{\s*("|\}|$)|\[\s*(\{|\]|$)', first_line(path)))


def _places(header: Sequence[str], columns: Columns) -> list[int] | None:
    def plain(name: str) -> str:
        return re.sub(r"[\W_]", "", name.lower())

    have = [plain(name) for name in header]
    found = [[have.index(plain(name)) for name in names if plain(name) in have] for names in columns.values()]
    return [places[0] for places in found] if all(found) else None


def _expected(columns: Columns) -> str:
    return "; ".join(" or ".join(names) for names in columns.values())


def _json_rows(path: Path, columns: Columns) -> Iterator[tuple[int, list[str]]]:
    known: dict[tuple[str, ...], list[int] | None] = {}
    for line, row in read_json_rows(path):
        keys, values = tuple(row), list(row.values())
        places = known[keys] = known.get(keys) or _places(keys, columns)
        if places is None:
            raise InputError(f"{path}, line {line}: has the keys {', '.join(keys)}, but needs {_expected(columns)}.")
        for place in places:
            if isinstance(values[place], list | dict):
                raise InputError(f"{path}, line {line}: {keys[place]!r} must be text, not a list or an object.")
        yield line, ["" if values[place] is None else str(values[place]).strip() for place in places]


def _find_header(path: Path, columns: Columns) -> tuple[int, str, list[str], list[int]]:
    for number, line in enumerate(islice(read_lines(path), HEADER_WITHIN), 1):
        for delimiter in "\t,;|":
            header = [name.strip() for name in next(csv.reader([line[:10_000]], delimiter=delimiter))]
            if places := _places(header, columns):
                while not header[-1]:
                    header.pop()
                return number, delimiter, header, places
    raise InputError(f"{path}: found no header row with these columns: {_expected(columns)}.")


def _is_quoted(path: Path) -> bool:
    """Whether a TSV file came from a spreadsheet. In GLUE's files a quotation mark is just text."""
    cells = (cell for line in read_lines(path) if '"' in line for cell in line.split("\t") if '"' in cell)
    return all(re.fullmatch(r'"(?:[^"]|"")*"', cell) for cell in cells)


def _delimited_rows(path: Path, columns: Columns) -> Iterator[tuple[int, list[str]]]:
    above, delimiter, header, places = _find_header(path, columns)
    lines = (line + "\n" for line in islice(read_lines(path), above, None))
    if delimiter == "\t" and not _is_quoted(path):
        reader = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    else:
        reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    line = above + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if header[-2:] == ["label1", "gold_label"] and len(cells) > len(header):
                cells[len(header) - 1 :] = cells[-1:]  # GLUE's rows have one annotator's label or five, then the gold
            if cells and not max(places) < len(cells) <= len(header):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} fields, where the header has {len(header)}. "
                    f"Look for an empty cell, or a stray {delimiter!r} or line break in the text."
                )
            if cells and cells != header:
                yield line, [cells[place] for place in places]
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Look for a quotation mark that is not closed.") from error
