"""The tables of `evaluate.py --details`: one for each set, with a column for each model."""

from collections.abc import Iterator
from itertools import chain

from electra_min.evaluation.audit import Gain
from electra_min.evaluation.consistency import NEEDED
from electra_min.evaluation.intervals import Interval
from electra_min.evaluation.scores import ModelScores, SetScores
from electra_min.evaluation.seeds import SeedGroup
from electra_min.experiments.report import Table
from electra_min.output import Measures, cell

Cells = Iterator[tuple[str, str]]  # Each row's title, and one model's figure in that row.
TERMS = {
    "accuracy": "accuracy: the rows that are right",
    "balanced_accuracy": "balanced accuracy: its mean over the labels",
    "macro_f1": "macro F1: precision and recall, over the labels",
    "mcc": "MCC: the answers' correlation with the labels",
    "auc": "AUC: how often it ranks two rows rightly",
    "pearson": "Pearson: the correlation with the true scores",
    "spearman": "Spearman: the same, of their ranks",
    "mse": "MSE: the mean squared error",
}
GAINS = (
    "A gain is over the first model, and p is how often noise alone gives one so large. Without "
    "the label shift, the first model is made to give each label as often as this one."
)


def seed_table(group: SeedGroup) -> Table:
    title = f"mean ± sd of {group.models[0]} and {len(group.models) - 1} more of other seeds"
    table = Table(title, ["set", *next(iter(group.sets.values()))])
    for name, spreads in group.sets.items():
        cells = []
        for measure, spread in spreads.items():
            figures = [spread.mean, spread.sd] if spread else [None]
            cells.append(" ± ".join(cell(figure, measure) for figure in figures))
        table.add(name, *cells)
    return table


def set_tables(name: str, models: list[ModelScores]) -> Iterator[Table]:
    heading = f"{name}: {_size(models[0].sets[name].measures)}"
    table = Table(heading, ["", *(model.model for model in models)])
    if any(model.affirm for model in models):
        table.add("--affirm", *(model.affirm or "none" for model in models))
    all_scores = [model.sets[name] for model in models]
    for cells in zip(*map(_score_cells, all_scores)):
        title, _ = cells[0]
        table.add(title, *(text for _, text in cells))
    # A model may lack some of the remaining rows: the first has no gain over itself.
    for section, absent in ((_gain_cells, ""), (_overlap_cells, "-")):
        columns = [dict(section(scores)) for scores in all_scores]
        for title in dict.fromkeys(chain(*columns)):
            table.add(title, *(column.get(title, absent) for column in columns))
    if all_scores[-1].gain:
        table.note = GAINS
    yield table

    for model, scores in zip(models, all_scores):
        if scores.confusion:
            answers = [f"said {label}" for label in scores.confusion]
            table = Table(f"{name}: the confusion matrix of {model.model}", ["rows", *answers])
            for label, counts in scores.confusion.items():
                table.add(f"truly {label}", *counts.values())
            yield table


def kind_table(name: str, models: list[ModelScores]) -> Table:
    title = f"{name}: balanced accuracy by kind"
    table = Table(title, ["kind", "rows", *(model.model for model in models)])
    by_model = [model.sets[name].by_kind or {} for model in models]
    for kind, group in sorted(by_model[0].items()):
        figures = [cell(kinds[kind]["balanced_accuracy"], "accuracy") for kinds in by_model]
        table.add(kind, group["rows"], *figures)
    return table


def _score_cells(scores: SetScores) -> Cells:
    measures = scores.measures
    for name, interval in (scores.intervals or {}).items():
        yield TERMS[name], _with_interval(name, measures[name], interval)
    if "loss" in measures:
        yield "loss: what training minimises", cell(measures["loss"])
    for label, share in (scores.predicted or {}).items():
        yield f"says {label}", f"{share:.1%}"
    if scores.majority_consistencies and measures["groups"]:
        for name in NEEDED:
            majority = cell(scores.majority_consistencies[name], name)
            title = f"{name} ({measures['groups']} groups, majority {majority})"
            yield title, cell(measures[name], name)
    for name, subset in scores.subsets.items():
        if subset:
            yield f"{name.replace('_', ' ')}: {_size(subset)}", ""
            for measure in ("accuracy", "balanced_accuracy", "macro_f1", "pearson", "spearman"):
                if measure in subset:
                    yield f"  {_short(measure)}", cell(subset[measure], measure)
    if scores.by_cue:
        yield "triplets with all three right", cell(measures["triplets_right"], "right")
    for name, group in (scores.by_cue or scores.by_kind or {}).items():
        title = f"{name} (majority {group['majority']:.1%}): accuracy / balanced / AUC"
        shown = ("accuracy", "balanced_accuracy", "auc")
        yield title, " / ".join(cell(group[measure], measure) for measure in shown)


def _short(measure: str) -> str:
    return TERMS[measure].partition(":")[0]


def _gain_cells(scores: SetScores) -> Cells:
    for name, gain in (scores.gain or {}).items():
        yield f"gain: {_short(name)}", _gain(name, gain)
    for name, gain in (scores.gain_without_shift or {}).items():
        yield f"gain without the label shift: {_short(name)}", _gain(name, gain)


def _overlap_cells(scores: SetScores) -> Cells:
    for stage, counts in (scores.overlaps or {}).items():
        text = " / ".join(map(cell, counts.values())) if counts else "-"
        yield f"in the data of stage {stage}: pair / premise / pair before negation", text


def _size(measures: Measures) -> str:
    rows = f"{measures['rows']:,} rows"
    if "majority" in measures:
        return f"{rows}, {measures['majority']:.1%} with the commonest label"
    if "mse_of_mean" in measures:
        return f"{rows}, mse of their mean {cell(measures['mse_of_mean'])}"
    return f"{rows} without labels"


def _with_interval(measure: str, value: float | None, interval: Interval) -> str:
    if interval is None:
        return cell(value, measure)
    low, high = interval
    return f"{cell(value, measure)} [{cell(low, measure)}, {cell(high, measure)}]"


def _gain(measure: str, gain: Gain | None) -> str:
    if not gain:
        return "-"
    sign = "+" if gain.value >= 0 else ""
    return f"{sign}{_with_interval(measure, gain.value, gain.interval)} p={gain.p:.3f}"
