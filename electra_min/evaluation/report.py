"""What `evaluate.py` returns, and how it is shown in the terminal and as a page."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill

from data_prep.files.storage import write_result
from electra_min.evaluation.predictions import Prediction
from electra_min.evaluation.scores import ModelScores
from electra_min.evaluation.seeds import SeedGroup
from electra_min.evaluation.sets import CONTRAST
from electra_min.evaluation.tables import group_tables, seed_table, set_tables
from electra_min.output import Table, element, inline, page, unlisted

HOW_TO_READ = (
    "In brackets is a 95% interval: it allows for the luck of which rows are in the set, but not "
    "for the luck of training."
)
DEFINITIONS = {
    "balanced_accuracy": (
        "Balanced accuracy is the mean, over the labels, of the share of that label's rows that "
        "are right, so favouring one label gains nothing."
    ),
    "spearman": "Rank correlation is 1 if the scores are in the true order, and 0 by chance.",
    "auc": "AUC is how often a right pair outscores a wrong pair, whichever queries they have.",
    "accuracy": "A query is right if each of its right texts outscores each of its wrong ones.",
    "paired_accuracy": "Two passages have a query each, and count only if both queries are right.",
    "mrr": "MRR is the mean of 1 / the rank of a query's first right text.",
    "ndcg": "nDCG@10 is 100% if a query's right texts come first, and 0 if none is in the top ten.",
}


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The fields are the keys of the --json output."""

    first: ModelScores = inline()
    precision: str
    split: str | None  # It is the negated set's, if one was scored.
    neutral: str
    cues: tuple[str, ...] | None = None  # These are the user's own, from --cues.
    predictions: list[Prediction] | None = None  # These are for a file that has no labels.
    compared: list[ModelScores]  # These are the models after the first.
    seeds: list[SeedGroup]
    details: bool = unlisted(False)
    fail_if_worse: bool = unlisted(False)

    @property
    def worse(self) -> list[str]:
        """Where a later model is worse than the first beyond the noise."""
        places = []
        for model in self.compared:
            for name, scores in model.sets.items():
                changes = scores.verdict.changes if scores.verdict else None
                for part, change in (changes or {}).items():
                    if change.outcome == "worse":
                        places.append(f"{model.model} on {name}, {part}")
        return places

    @property
    def exit_status(self) -> int:
        return int(self.fail_if_worse and bool(self.worse))

    def show(self) -> Iterator[str]:
        if self.predictions and CONTRAST not in self.first.sets:
            for row in self.predictions:
                name = f"{row.model}  " if self.compared else ""
                yield name + _prediction(row)
            yield ""
        for heading, sentences in _verdicts(self):
            yield heading
            for sentence in sentences:
                yield _wrapped(sentence, "  ")
            yield ""
        for table in _tables(self, self.details):
            yield f"{table.title}\n{table.text()}"
            yield _wrapped(table.note) + "\n" if table.note else ""
        notes = list(_notes(self))
        yield from map(_wrapped, notes)
        has_tables = any(scores.overlaps for scores in self.first.sets.values())
        if HOW_TO_READ in notes and not (self.details or has_tables):
            yield "For the full tables, add --details."


def write_page(result: Evaluation, path: Path) -> None:
    elements = [element("p", note, "note") for note in _notes(result)]
    for heading, sentences in _verdicts(result):
        elements.append(element("h2", heading))
        elements += [element("p", sentence) for sentence in sentences]
    elements.append(element("h2", "Tables"))
    elements += map(Table.html, _tables(result, details=True))
    write_result(path, page("An audit of negation", elements))


def _verdicts(result: Evaluation) -> Iterator[tuple[str, list[str]]]:
    """A heading and its sentences, for each model on each set."""
    for name in result.first.sets:
        for model in [result.first, *result.compared]:
            scores = model.sets[name]
            sentences = list(scores.verdict.sentences) if scores.verdict else []
            sentences += scores.cautions or ()
            if sentences:
                yield f"{model.model} on {name}", sentences


def _tables(result: Evaluation, details: bool) -> Iterator[Table]:
    models = [result.first, *result.compared]
    for name, first in result.first.sets.items():
        if details or name == CONTRAST:
            yield from group_tables(name, models)
        if details or first.overlaps or not first.verdict:
            yield from set_tables(name, models)
    yield from map(seed_table, result.seeds)


def _notes(result: Evaluation) -> Iterator[str]:
    verdicts = [scores.verdict for scores in result.first.sets.values() if scores.verdict]
    if verdicts:
        yield from dict.fromkeys(DEFINITIONS[verdict.measure] for verdict in verdicts)
        yield HOW_TO_READ
        if result.compared:
            yield "A change is in points of that measure."
    if result.compared and CONTRAST in result.first.sets:
        yield "The contrast sets flatter a model of --negate, which trains on such rows."
    if result.split:
        yield f"The negated set's split: {result.split}."
    if result.neutral != "keep":
        yield f"Scored with --neutral {result.neutral}."
    if result.fail_if_worse:
        yield f"Worse than the first model: {'; '.join(result.worse) or 'none'}."


def _wrapped(text: str, indent: str = "") -> str:
    width = shutil.get_terminal_size(fallback=(10_000, 0)).columns  # A pipe gets whole lines.
    return fill(text, width, initial_indent=indent, subsequent_indent=2 * indent)


def _prediction(row: Prediction) -> str:
    texts = [str(row.pair[name]) for name in ("premise", "hypothesis") if name in row.pair]
    pair = " ".join(" => ".join(texts).split())
    mark = "; cut" if row.truncated else ""
    if not row.probabilities:
        return f"{row.predicted:.3f}{mark}  {pair}"
    return f"{row.predicted} ({row.probabilities[str(row.predicted)]:.0%}{mark})  {pair}"
