"""What `evaluate.py` returns, and how it is shown in the terminal."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill

from electra_min.evaluation.headline import LIMITS, Headline, changes_of
from electra_min.evaluation.predictions import Prediction
from electra_min.evaluation.scores import ModelScores
from electra_min.evaluation.seeds import SeedGroup
from electra_min.evaluation.sets import CONTRAST
from electra_min.evaluation.tables import column_tables, kind_table, seed_table, set_tables
from electra_min.output import Table, inline, unlisted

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
    "auc": (
        "AUC is how often a right pair outscores a wrong pair, whichever queries they have. "
        "Without --threshold, each model has the one that lets as many pairs pass as are right."
    ),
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
    headline: Headline | None = None  # This is about the last model.
    threshold: float | None = None
    by: Sequence[str] = unlisted(())
    details: bool = unlisted(False)
    fail_if_worse: bool = unlisted(False)

    @property
    def worse(self) -> list[str]:
        """Where a later model is worse than the first beyond the noise."""
        places = []
        for model in self.compared:
            places += [f"{model.model} on {place}" for place in changes_of(model, "worse")]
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
        if self.headline:
            yield _wrapped(f"{self.headline.answer} {self.headline.reason}") + "\n"
        for heading, sentences in verdicts(self):
            yield heading
            for sentence in sentences:
                yield _wrapped(sentence, "  ")
            yield ""
        for table in tables(self, self.details):
            yield f"{table.title}\n{table.text()}"
            yield _wrapped(table.note) + "\n" if table.note else ""
        notes = [*definitions(self), *caveats(self)]
        yield from map(_wrapped, notes)
        has_tables = any(scores.overlaps for scores in self.first.sets.values())
        if HOW_TO_READ in notes and not (self.details or has_tables):
            yield "For the full tables, add --details."


def verdicts(result: Evaluation) -> Iterator[tuple[str, list[str]]]:
    """A heading and its sentences, for each model on each set."""
    for name in result.first.sets:
        for model in [result.first, *result.compared]:
            scores = model.sets[name]
            sentences = list(scores.verdict.sentences) if scores.verdict else []
            sentences += scores.cautions or ()
            if sentences:
                yield f"{model.model} on {name}", sentences


def tables(result: Evaluation, details: bool) -> Iterator[Table]:
    models = [result.first, *result.compared]
    for name, first in result.first.sets.items():
        if name == CONTRAST:
            yield kind_table(name, models)
        if details or result.by:
            for model in models:
                yield from column_tables(name, model)
        if details or first.overlaps or not first.verdict:
            yield from set_tables(name, models)
    yield from map(seed_table, result.seeds)


def definitions(result: Evaluation) -> Iterator[str]:
    judged = [scores.verdict for scores in result.first.sets.values() if scores.verdict]
    if judged:
        yield from dict.fromkeys(DEFINITIONS[verdict.measure] for verdict in judged)
        yield HOW_TO_READ
        if result.compared:
            yield "A change is in points of that measure, and a rise is for the better."
        yield LIMITS


def caveats(result: Evaluation) -> Iterator[str]:
    """What changes how the whole result should be read."""
    if result.threshold is not None:
        yield f"Scored with --threshold {result.threshold}."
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
