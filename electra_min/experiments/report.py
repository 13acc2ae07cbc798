"""What a report is made of, and the rule by which it calls a difference clear."""

import math
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from data_prep.sources.reading import read_json
from electra_min.output import Measures

PUBLISHED = read_json(Path(__file__).with_name("published.json"))  # These are the papers' figures.
HEADINGS = read_json(Path(__file__).with_name("tables.json"))
# This is Student's t at 97.5%, from one degree of freedom up.
STUDENT = (12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26)
HOW_TO_READ = (
    "Scores are times 100, and means over fine-tuning seeds, with their sd after ±. Each "
    "pretraining ran once. In brackets stands a 95% interval from resampling the set by triplets, "
    "passages or rows, which says nothing of other seeds. No interval is widened for the number "
    "of comparisons."
)


@dataclass(frozen=True)
class Share:
    """A score or a difference of scores, which is shown times 100."""

    value: float
    sd: float | None = None  # It is over seeds.
    interval: list[float] | None = None  # It is a 95% interval over the set's rows.
    p: float | None = None  # Only a difference has one.

    @staticmethod
    def over_seeds(values: list[float]) -> "Share":
        sd = statistics.stdev(values) if len(values) > 1 else None
        return Share(statistics.mean(values), sd)

    def __str__(self) -> str:
        style = ".1f" if self.p is None else "+.1f"
        text = f"{100 * self.value:{style}}"
        if self.sd is not None:
            text += f" ± {100 * self.sd:.1f}"
        if self.interval:
            low, high = self.interval
            text += f" [{100 * low:{style}}, {100 * high:{style}}]"
        return text


def share(value: float | None, interval: list[float] | None = None) -> Share | None:
    return None if value is None else Share(value, interval=interval)


def shares(scores: Measures, *names: str) -> list[Share | None]:
    return [share(scores[name]) for name in names]


def verdict(gain: Share | None, seeds: int) -> str:
    """A difference is clear if neither another draw of the set nor other seeds would undo it."""
    if gain is None or gain.interval is None:
        return "not defined on this set"
    low, high = gain.interval
    if low <= 0 <= high:
        return f"{gain}, which is within the noise of the set"
    direction = "rise" if gain.value > 0 else "fall"
    if gain.sd is None:
        return f"{gain}, a {direction} in the one seed that ran"
    degrees_of_freedom = min(seeds - 1, len(STUDENT))
    margin = STUDENT[degrees_of_freedom - 1] * gain.sd / math.sqrt(seeds)
    if abs(gain.value) <= margin:
        return f"{gain}, which is within the spread of {seeds} seeds"
    return f"{gain}, a clear {direction}"


Cell = str | int | float | Share | None


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    note: str = ""

    @staticmethod
    def named(name: str, title: str = "") -> "Table":
        """An empty table, with the columns, and any title and note, that tables.json gives it."""
        return Table(**{"title": title, **HEADINGS[name]})

    def add(self, *cells: Cell) -> None:
        self.rows.append(list(cells))


@dataclass(frozen=True)
class Claim:
    question: str
    answer: str


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    tables: list[Table]
    figures: dict[str, str] = field(default_factory=dict)  # Each is an SVG under its name.


@dataclass(frozen=True)
class Report:
    title: str
    about: list[str]
    claims: list[Claim]
    sections: list[Section]
    headlines: list[Table]  # These tables of the sections are also shown in the terminal.


def joined(reports: list[Report]) -> Report:
    """One report of one study or of both, without any section that has nothing to show."""
    title = reports[0].title
    if len(reports) > 1:
        title += ", and affirmative interpretations"
    whole = Report(title, [], [], [], [])
    for report in reports:
        whole.about.extend(report.about)
        whole.claims.extend(report.claims)
        whole.headlines.extend(report.headlines)
        for section in report.sections:
            if any(table.rows for table in section.tables):
                whole.sections.append(section)
    whole.about.append(HOW_TO_READ)
    return whole
