"""Write the report as one HTML page, as Markdown and as JSON. Text from the data stays text."""

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from html import escape
from pathlib import Path
from string import Template

from data_prep.console import printable
from data_prep.sources.files import write_json
from data_prep.sources.outputs import replacing, write_result
from electra_min import output
from electra_min.experiments.report import Cell, Report, Table

PAGE = Path(__file__).with_name("page.html")
# Brackets alone make no link, so an interval stays easy to read. A bare address would make one.
MARKDOWN_SYNTAX = re.compile(r"[\\`*_<>|&~$@]|(?<=\])\(|:(?=//)|(?<=www)\.")


def report_files(folder: Path, ending: str) -> dict[str, Path]:
    """The report's files by kind. Each one's name has this `ending`."""
    return {kind: folder / f"report{ending}.{kind}" for kind in ("html", "md", "json")}


def write_report(report: Report, folder: Path, ending: str) -> dict[str, Path]:
    files = report_files(folder, ending)
    write_result(files["html"], as_html(report))
    write_result(files["md"], _markdown(report))
    plain = asdict(report)
    del plain["headlines"]
    for section in plain["sections"]:
        paths = []
        for name, svg in section["figures"].items():
            paths.append(f"figures/{name}.svg")
            write_result(folder / paths[-1], svg)
        section["figures"] = paths
    with replacing(files["json"]):
        write_json(files["json"], plain)
    return files


def shown(cell: Cell) -> str:
    if isinstance(cell, int | float):
        return output.cell(cell)
    return printable(str(cell or ""))


def as_text(table: Table) -> list[list[str]]:
    """The heading, and then the rows."""
    rows = [list(map(shown, row)) for row in table.rows]
    return [table.columns, *rows]


def _column_styles(table: Table, for_text: str, for_numbers: str) -> list[str]:
    columns = zip(*table.rows)
    return [for_text if str in map(type, column) else for_numbers for column in columns]


def _tag(name: str, text: Cell, attributes: str = "") -> str:
    if name == "p" and not text:
        return ""
    return f"<{name}{attributes}>{escape(shown(text))}</{name}>"


def as_html(report: Report, heading: str = "Claims") -> str:
    claims = ""
    for claim in report.claims:
        claims += (
            _tag("dt", claim.question)
            + "".join(_tag("dd", line) for line in claim.answer.split("\n"))
            + "\n"
        )
    links = ""
    sections = ""
    for number, section in enumerate(report.sections):
        links += _tag("a", section.title, f' href="#s{number}"')
        sections += _tag("h2", section.title, f' id="s{number}"') + _tag("p", section.text) + "\n"
        for name, svg in section.figures.items():
            encoded = base64.b64encode(svg.encode()).decode()
            sections += f'<img alt="{name}" src="data:image/svg+xml;base64,{encoded}">\n'
        sections += "".join(map(_html_table, section.tables))
    about = "".join(_tag("li", line) for line in report.about)
    page = Template(PAGE.read_text(encoding="utf-8"))
    return page.substitute(
        title=escape(report.title),
        about=about,
        links=links,
        heading=heading,
        claims=claims,
        sections=sections,
    )


def _html_table(table: Table) -> str:
    styles = _column_styles(table, "", ' class="number"')

    def html_row(tag: str, cells: Sequence[Cell]) -> str:
        return "<tr>" + "".join(map(partial(_tag, tag), cells, styles)) + "</tr>\n"

    classes = "wide"
    if all(len(shown(row[0])) < 45 for row in table.rows):  # Names should not wrap.
        classes += " short"
    html = _tag("h3", table.title) + f'<div class="{classes}"><table>\n'
    html += html_row("th", table.columns)
    for row in table.rows:
        html += html_row("td", row)
    return html + "</table></div>" + _tag("p", table.note, ' class="note"') + "\n"


def _escaped(cell: Cell) -> str:
    one_line = " ".join(shown(cell).split())
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line)


def _markdown(report: Report) -> str:
    about = [f"- {_escaped(line)}" for line in report.about]
    claims = [
        f"- **{_escaped(claim.question)}** {_escaped(claim.answer)}" for claim in report.claims
    ]
    blocks = [f"# {report.title}", "\n".join(about), "## Claims", "\n".join(claims)]
    for section in report.sections:
        blocks += [f"## {section.title}", section.text]
        blocks += [f"![{name}](figures/{name}.svg)" for name in section.figures]
        for table in section.tables:
            rule = _column_styles(table, "---", "--:")
            rows = [_markdown_row(table.columns), _markdown_row(rule)]
            rows += map(_markdown_row, table.rows)
            blocks += [f"### {table.title}", "\n".join(rows), table.note]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_row(cells: Iterable[Cell]) -> str:
    return "| " + " | ".join(map(_escaped, cells)) + " |"
