"""What `evaluate.py` shows, in the terminal and as a page: the verdict, and then any tables."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from textwrap import fill

from data_prep.sources.outputs import write_result
from electra_min.commands.audit_tables import kind_table, seed_table, set_tables
from electra_min.commands.results import Evaluation
from electra_min.evaluation.predictions import Prediction
from electra_min.evaluation.sets import CONTRAST
from electra_min.experiments.render import as_html, as_text
from electra_min.experiments.report import Claim, Report, Section, Table
from electra_min.output import aligned

HOW_TO_READ = (
    "Balanced accuracy is the mean, over the labels, of the share of that label's rows that are "
    "right, so favouring one label gains nothing. In brackets is a 95% interval: it allows for the "
    "luck of which rows are in the set, but not for the luck of training."
)


def show_evaluation(result: Evaluation) -> Iterator[str]:
    report = _report(result, result.details)
    if result.predictions and CONTRAST not in result.first.sets:
        for row in result.predictions:
            name = f"{row.model}  " if result.compared else ""
            yield name + _prediction(row)
        yield ""
    for claim in report.claims:
        yield claim.question
        for sentence in claim.answer.split("\n"):
            yield _wrapped(sentence, "  ")
        yield ""
    for section in report.sections:
        for table in section.tables:
            yield f"{table.title}\n{aligned(as_text(table))}"
            yield _wrapped(table.note) + "\n" if table.note else ""
    yield from map(_wrapped, report.about)
    has_tables = any(scores.overlaps for scores in result.first.sets.values())
    if HOW_TO_READ in report.about and not (result.details or has_tables):
        yield "For the full tables, add --details."


def write_page(result: Evaluation, path: Path) -> None:
    write_result(path, as_html(_report(result, details=True), heading="Verdict"))


def _report(result: Evaluation, details: bool) -> Report:
    models = [result.first, *result.compared]
    claims = []
    sections = []
    for name, first in result.first.sets.items():
        for model in models:
            scores = model.sets[name]
            sentences = list(scores.verdict.sentences) if scores.verdict else []
            sentences += scores.cautions or ()
            if sentences:
                claims.append(Claim(f"{model.model} on {name}", "\n".join(sentences)))
        tables: list[Table] = [kind_table(name, models)] if name == CONTRAST else []
        if details or first.overlaps or not first.verdict:
            tables += set_tables(name, models)
        sections.append(Section(name, "", tables))
    if result.seeds:
        sections.append(Section("Seeds", "", list(map(seed_table, result.seeds))))

    has_verdict = any(scores.verdict for scores in result.first.sets.values())
    about = [HOW_TO_READ] if has_verdict else []
    if result.compared and has_verdict:
        about.append("A change is in points of balanced accuracy, or for scores of correlation.")
    if result.compared and CONTRAST in result.first.sets:
        about.append("The contrast sets flatter a model of --negate, which trains on such rows.")
    if result.split:
        about.append(f"The negated set's split: {result.split}.")
    if result.neutral != "keep":
        about.append(f"Scored with --neutral {result.neutral}.")
    if result.fail_if_worse:
        about.append(f"Worse than the first model: {'; '.join(result.worse) or 'none'}.")
    return Report("An audit of negation", about, claims, sections, headlines=[])


def _wrapped(text: str, indent: str = "") -> str:
    width = shutil.get_terminal_size(fallback=(10_000, 0)).columns  # A pipe gets whole lines.
    return fill(text, width, initial_indent=indent, subsequent_indent=2 * indent)


def _prediction(row: Prediction) -> str:
    assert row.probabilities
    texts = [str(row.pair[name]) for name in ("premise", "hypothesis") if name in row.pair]
    pair = " ".join(" => ".join(texts).split())
    mark = "; cut" if row.truncated else ""
    return f"{row.predicted} ({row.probabilities[str(row.predicted)]:.0%}{mark})  {pair}"
