"""Write a study's table as a page, as Markdown, as JSON and as CSV, with one plot."""

import base64
import importlib.util
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from data_prep.files.reading import Json, read_json_rows
from data_prep.files.storage import write_result
from electra_min.output import Column, Table, element, markdown_text, number, page, to_json
from electra_min.studies.comparison import Row
from electra_min.studies.plan import Plan

KINDS = ("html", "md", "json", "csv", "svg")
HOW_TO_READ = (
    "Scores are times 100, and sd is over seeds. Chance is the score for always giving the "
    "commonest label or, where texts are put in order, for a random order. A difference is from "
    "the set's first arm, on the same rows and seeds. From low to high runs its 95% interval, "
    "which allows for the luck of which rows are in the set, but not for the luck of training or "
    "the number of comparisons."
)


def _points(score: float) -> str:
    return f"{100 * score:.1f}"


def _signed_points(difference: float) -> str:
    return f"{100 * difference:+.1f}"


COLUMNS = [
    Column("task", is_left=True),
    Column("set", is_left=True),
    Column("rows", number),
    Column("measure", is_left=True),
    Column("chance", _points),
    Column("arm", is_left=True),
    Column("runs", number),
    Column("mean", _points),
    Column("sd", _points),
    Column("difference", _signed_points),
    Column("difference_sd", _points),
    Column("low", _signed_points),
    Column("high", _signed_points),
    Column("published", _points),
]


@dataclass(frozen=True)
class Report:
    """The fields are the keys of report.json, and of the --json output."""

    study: str
    rows: list[Row]
    notes: list[str]
    steps: list[Json]  # Each has its command, and what that gives with --json.
    report: dict[str, Path]  # These are the report's files, by kind.

    def table(self) -> Table:
        """A column that would be empty is left out."""
        columns = []
        for column in COLUMNS:
            if any(getattr(row, column.title) is not None for row in self.rows):
                columns.append(column)
        table = Table(columns, note=HOW_TO_READ)
        for row in self.rows:
            table.add(*(getattr(row, column.title) for column in columns))
        return table


def report_files(folder: Path) -> dict[str, Path]:
    has_plot = importlib.util.find_spec("matplotlib")
    return {kind: folder / f"report.{kind}" for kind in KINDS if kind != "svg" or has_plot}


def write_report(report: Report, plan: Plan) -> None:
    table = report.table()
    title = f"The study {report.study}"
    html = [table.html(), *(element("p", note, "note") for note in report.notes)]
    markdown = [f"# {markdown_text(title)}", table.markdown(), HOW_TO_READ]
    markdown += map(markdown_text, report.notes)
    files = report.report
    if "svg" in files:
        plot = _plot(report.rows, plan)
        write_result(files["svg"], plot)
        encoded = base64.b64encode(plot.encode()).decode()
        html.append(f'<img alt="The scores by seed" src="data:image/svg+xml;base64,{encoded}">')
        markdown.append("![The scores by seed](report.svg)")
    commands = [step["command"] for step in report.steps]  # They name the models and the data.
    html += [element("h2", "Steps"), *(element("p", command, "note") for command in commands)]
    markdown += ["## Steps", *map(markdown_text, commands)]
    write_result(files["html"], page(title, html))
    write_result(files["md"], "\n\n".join(markdown) + "\n")
    write_result(files["json"], json.dumps(to_json(report), indent=2) + "\n")
    write_result(files["csv"], table.csv())


def _plot(rows: list[Row], plan: Plan) -> str:
    """A panel for each set and measure, and one for each curve that --curves logged."""
    from electra_min.figures import Curve, study_plot

    scores: dict[str, dict[str, list[float]]] = defaultdict(dict)
    chances = {}
    for row in rows:
        title = f"{row.task or ''}\n{row.set}: {row.measure}".strip()
        scores[title][row.arm] = list(row.by_seed.values())
        chances[title] = row.chance

    curves: dict[str, dict[str, list[Curve]]] = defaultdict(lambda: defaultdict(list))
    for trial in plan.trials:
        metrics = trial.model / "metrics.jsonl"
        losses: dict[str, Curve] = defaultdict(dict)
        for _, logged in read_json_rows(metrics) if metrics.is_file() else ():
            for name, measures in logged.get("curve", {}).items():
                losses[name][logged["step"]] = measures["loss"]
        for name, curve in losses.items():
            curves[f"{trial.task}\nloss on the {name} set".strip()][trial.arm].append(curve)
    return study_plot(scores, chances, curves)
