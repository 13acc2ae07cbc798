"""Write the report as one HTML page, as Markdown and as JSON. Text from the data stays text in each."""

import base64
import re
from collections.abc import Iterator
from dataclasses import asdict
from html import escape
from pathlib import Path

from data_prep.console import printable
from data_prep.sources.files import write_json, write_text
from electra_min.experiments.report import Report
from electra_min.experiments.tables import Cell, Table

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 80rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
h3 { margin: 1.5rem 0 .3rem; font-size: 1rem }
nav a { margin-right: 1rem; display: inline-block }
dt { font-weight: 600; margin-top: .6rem }
dd { margin-left: 1.5rem }
img { max-width: 100% }
.wide { overflow-x: auto }
.note { color: #555; font-size: .875rem; margin: .3rem 0 }
table { border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .55rem; text-align: left; vertical-align: top; border-bottom: 1px solid #e3e3e3 }
th { vertical-align: bottom; border-bottom: 2px solid #999 }
.number { text-align: right }
td.number, .short td:first-child { white-space: nowrap }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(report: Report, folder: Path, mark: str) -> dict[str, str]:
    """Returns the files by kind. `mark` ends each one's name."""
    files = {kind: folder / f"report{mark}.{kind}" for kind in ("html", "md", "json")}
    write_text(files["html"], "\n".join(_html(report)) + "\n")
    write_text(files["md"], "\n\n".join(_markdown(report)) + "\n")
    plain = asdict(report) | {"claims": [claim._asdict() for claim in report.claims]}
    for section in plain["sections"]:
        for name, svg in section["figures"].items():
            write_text(folder / "figures" / f"{name}.svg", svg)
        section["figures"] = [f"figures/{name}.svg" for name in section["figures"]]
    write_json(files["json"], plain)
    return {kind: str(path) for kind, path in files.items()}


def shown(cell: Cell) -> str:
    if isinstance(cell, int | float):
        return f"{cell:,}" if isinstance(cell, int) else f"{cell:.3f}"
    return "" if cell is None else printable(str(cell))


def _numeric(table: Table) -> list[bool]:
    return [
        not any(isinstance(cell, str) for cell in column)
        for column in zip(*table.rows, strict=True)
    ]


def _html(report: Report) -> Iterator[str]:
    def tag(name: str, text: Cell, attributes: str = "") -> str:
        return (
            f"<{name}{attributes}>{escape(shown(text))}</{name}>"
            if text != "" or name in ("th", "td")
            else ""
        )

    yield '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
    yield f"{tag('title', report.title)}\n<style>{STYLE}</style>\n{tag('h1', report.title)}"
    yield f"<ul>{''.join(tag('li', line) for line in report.about)}</ul>"
    links = (
        tag("a", section.title, f' href="#s{number}"')
        for number, section in enumerate(report.sections)
    )
    yield f"<nav>{''.join(links)}</nav>\n<h2>Claims</h2>\n<dl>"
    yield from (tag("dt", question) + tag("dd", answer) for question, answer in report.claims)
    yield "</dl>"
    for number, section in enumerate(report.sections):
        yield tag("h2", section.title, f' id="s{number}"') + tag("p", section.text)
        for name, svg in section.figures.items():
            yield f'<img alt="{name}" src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
        for table in section.tables:
            classes = [' class="number"' * numeric for numeric in _numeric(table)]
            short = " short" * all(
                len(shown(row[0])) < 45 for row in table.rows
            )  # names, which should not wrap
            yield tag("h3", table.title) + f'<div class="wide{short}"><table>'
            yield f"<tr>{''.join(tag('th', c, kind) for c, kind in zip(table.columns, classes, strict=True))}</tr>"
            for row in table.rows:
                yield f"<tr>{''.join(tag('td', cell, kind) for cell, kind in zip(row, classes, strict=True))}</tr>"
            yield "</table></div>" + tag("p", table.note, ' class="note"')
    yield "</html>"


def _markdown(report: Report) -> Iterator[str]:
    def text(cell: Cell) -> str:
        # Brackets alone make no link, so an interval stays easy to read. A bare address would make one.
        return re.sub(
            r"[\\`*_<>|&~$@]|(?<=\])\(|:(?=//)|(?<=www)\.",
            r"\\\g<0>",
            " ".join(shown(cell).split()),
        )

    yield f"# {report.title}"
    yield "\n".join(f"- {text(line)}" for line in report.about)
    yield "## Claims"
    yield "\n".join(f"- **{text(question)}** {text(answer)}" for question, answer in report.claims)
    for section in report.sections:
        yield from filter(None, (f"## {section.title}", section.text))
        yield from (f"![{name}](figures/{name}.svg)" for name in section.figures)
        for table in section.tables:
            rule = ["--:" if numeric else "---" for numeric in _numeric(table)]
            rows = (map(text, table.columns), rule, *(map(text, row) for row in table.rows))
            yield f"### {table.title}"
            yield from filter(
                None, ("\n".join(f"| {' | '.join(row)} |" for row in rows), table.note)
            )
