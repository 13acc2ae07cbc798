"""Results as JSON, and as a table: in a terminal, in Markdown, in CSV or on a page."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from data_prep.files.console import printable

Measures = Mapping[str, float | None]  # Numbers by name, such as "accuracy". None is undefined.
Format = Callable[[Any], str]

PAGE = Path(__file__).with_name("page.html")
# These measures are shown in per cent.
SHARES = """
    accuracy balanced_accuracy row_balanced_accuracy majority triplets_right
    f1 macro_f1 precision recall auc baseline_auc paired_accuracy mrr ndcg score chance
    consistency paraphrase_consistency scope_consistency affirmative_consistency
"""
# Brackets alone make no link, so an interval stays easy to read. A bare address would make one.
MARKDOWN_SYNTAX = re.compile(r"[\\`*_<>|&~$@]|(?<=\])\(|:(?=//)|(?<=www)\.")
# A spreadsheet would run text that begins like this. A negative number is harmless.
FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)\s*[=+@-]")


def inline() -> Any:
    """A field whose own keys stand in JSON beside the other fields, and not under its name."""
    return field(metadata={"inline": True})


def unlisted(default: Any) -> Any:
    """A field that only steers the command's end, and is left out of JSON."""
    return field(default=default, metadata={"unlisted": True})


def to_json(value: Any) -> Any:
    """Plain dictionaries and lists. A field that is None by default is left out while it is."""
    if isinstance(value, str | int | float):
        return value
    if is_dataclass(value):
        plain = {}
        for entry in fields(value):
            member = to_json(getattr(value, entry.name))
            if "inline" in entry.metadata:
                plain.update(member)
            elif "unlisted" not in entry.metadata and (member, entry.default) != (None, None):
                plain[entry.name] = member
        return plain
    if isinstance(value, Mapping):
        return {key: to_json(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(to_json, value))
    return str(value) if isinstance(value, Path) else value


def per_cent(share: float) -> str:
    return f"{share:.1%}"


def number(value: float) -> str:
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}"


@dataclass(frozen=True)
class Column:
    title: str
    format: Format = str
    is_left: bool = False  # Names are aligned to the left, and figures to the right.

    @staticmethod
    def of_measure(name: str) -> "Column":
        return Column(name, per_cent if name in SHARES.split() else number)

    def show(self, value: object) -> str:
        return "-" if value is None else printable(self.format(value))


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[Sequence[object]] = field(default_factory=list)
    title: str = ""
    note: str = ""

    def add(self, *cells: object) -> None:
        self.rows.append(cells)

    def _shown_rows(self) -> list[list[str]]:
        """The columns' titles, and then each row in the columns' formats."""
        shown = [[printable(column.title) for column in self.columns]]
        for row in self.rows:
            shown.append([column.show(cell) for column, cell in zip(self.columns, row)])
        return shown

    def text(self) -> str:
        """The rows alone, without the title and the note."""
        rows = self._shown_rows()
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = []
        for row in rows:
            padded = []
            for column, cell, width in zip(self.columns, row, widths):
                padded.append(cell.ljust(width) if column.is_left else cell.rjust(width))
            lines.append("  ".join(padded))
        return "\n".join(lines)

    def markdown(self) -> str:
        rows = self._shown_rows()
        rows.insert(1, ["---" if column.is_left else "--:" for column in self.columns])
        return "\n".join(f"|{'|'.join(map(markdown_text, row))}|" for row in rows)

    def csv(self) -> str:
        """Numbers keep all their digits."""
        text = io.StringIO()
        text.write("\N{BYTE ORDER MARK}")  # Without it, Excel does not take the file for UTF-8.
        for row in [[column.title for column in self.columns], *self.rows]:
            csv.writer(text).writerow(map(_csv_cell, row))
        return text.getvalue()

    def html(self) -> str:
        lines = [element("h3", self.title), '<div class="wide"><table>']
        for place, row in enumerate(self._shown_rows()):
            lines.append("<tr>")
            for column, cell in zip(self.columns, row):
                style = "name" if column.is_left else "number"
                lines.append(element("td" if place else "th", cell, style))
        return "\n".join([*lines, "</table></div>", element("p", self.note, "note")])


def table(rows: Mapping[str, Measures], title: str = "") -> str:
    """Named rows of figures as text, under the names of the first row's measures."""
    if not rows:
        return f"{title}: no rows"
    names = next(iter(rows.values()))
    scores = Table([Column(title, is_left=True), *map(Column.of_measure, names)])
    for name, measures in rows.items():
        scores.add(name, *measures.values())
    return scores.text()


def _csv_cell(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and FORMULA.match(value):
        return f"'{value}"  # The apostrophe keeps it text.
    return value


def markdown_text(text: str) -> str:
    """One line in which nothing is taken for Markdown."""
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def element(tag: str, text: str, style: str = "") -> str:
    """An HTML element in which nothing of `text` is taken for markup."""
    return f'<{tag} class="{style}">{escape(printable(text))}</{tag}>'


def page(title: str, elements: Iterable[str]) -> str:
    """A page that needs no other file, and can load none."""
    template = Template(PAGE.read_text(encoding="utf-8"))
    return template.substitute(title=escape(title), body="\n".join(elements))
