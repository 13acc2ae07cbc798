"""The tables of `evaluate.py --details`: one for each set, with a column for each model."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from data_prep.files.console import counted
from electra_min.evaluation.intervals import Interval
from electra_min.evaluation.metrics import NEEDED
from electra_min.evaluation.scores import ModelScores, SetScores
from electra_min.evaluation.seeds import SeedGroup
from electra_min.output import Column, Format, Measures, Table, number, per_cent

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
    "paired_accuracy": "paired accuracy: both queries are right",
    "mrr": "MRR: 1 / the first right text's rank",
    "ndcg": "nDCG@10: right texts in the first ten, by rank",
}
PART_MEASURES = [name for name in TERMS if name not in ("mcc", "mse")]
GAINS = (
    "A gain is over the first model, and p is how often noise alone gives one so large. Without "
    "the label shift, the first model is made to give each label as often as this one."
)


def seed_table(group: SeedGroup) -> Table:
    title = f"mean ± sd of {group.models[0]} and {len(group.models) - 1} more of other seeds"
    table = _named_rows(title, "set", next(iter(group.sets.values())))
    for name, spreads in group.sets.items():
        cells = []
        for measure, spread in spreads.items():
            cells.append(spread and f"{_show(measure, spread.mean)} ± {_show(measure, spread.sd)}")
        table.add(name, *cells)
    return table


def set_tables(name: str, models: list[ModelScores]) -> Iterator[Table]:
    all_scores = [model.sets[name] for model in models]
    heading = f"{name}: {_size(all_scores[0].measures)}"
    table = _named_rows(heading, "", [model.model for model in models])
    if any(model.affirm for model in models):
        table.add("--affirm", *(model.affirm or "none" for model in models))
    for cells in zip(*map(_score_cells, all_scores)):
        titles, figures = zip(*cells)
        table.add(titles[0], *figures)
    # A model may lack some of the remaining rows: the first has no gain over itself.
    by_model = [dict(_comparison_cells(scores)) for scores in all_scores]
    for title in dict.fromkeys(chain(*by_model)):
        table.add(title, *(figures.get(title) for figures in by_model))
    yield replace(table, note=GAINS) if all_scores[-1].gain else table

    for model, scores in zip(models, all_scores):
        if scores.confusion:
            title = f"{name}: the confusion matrix of {model.model}"
            answers = [f"said {label}" for label in scores.confusion]
            table = _named_rows(title, "rows", answers, number)
            for label, counts in scores.confusion.items():
                table.add(f"truly {label}", *counts.values())
            yield table


def kind_table(name: str, models: list[ModelScores]) -> Table:
    title = f"{name}: balanced accuracy by kind"
    table = _named_rows(title, "kind", [model.model for model in models], per_cent)
    table.columns.insert(1, Column("rows", number))
    by_model = [model.sets[name].by_kind or {} for model in models]
    for kind, group in sorted(by_model[0].items()):
        table.add(kind, group["rows"], *(kinds[kind]["balanced_accuracy"] for kinds in by_model))
    return table


def column_tables(name: str, model: ModelScores) -> Iterator[Table]:
    scores = model.sets[name]
    for column, groups in (scores.by_column or {}).items():
        assert scores.verdict
        measure = scores.verdict.measure
        wanted = [
            "rows",
            measure,
            "chance",
            "with_negation",
            "without_negation",
            "wrongly_accepted",
        ]
        if len(scores.verdict.levels) == 1:  # Its one part is the whole.
            wanted = [key for key in wanted if "negation" not in key]
        keys = [key for key in wanted if key in next(iter(groups.values()))]
        table = Table([Column(column, is_left=True)], title=f"{model.model} on {name}, by {column}")
        for key in keys:
            table.columns.append(
                Column(key.replace("_", " "), number if key == "rows" else per_cent)
            )
        for value, group in groups.items():
            table.add(value, *map(group.get, keys))
        yield table


def _named_rows(title: str, corner: str, headings: Iterable[str], format: Format = str) -> Table:
    """An empty table whose first column has the rows' names, under the heading `corner`."""
    columns = [Column(heading, format) for heading in headings]
    return Table([Column(corner, is_left=True), *columns], title=title)


def _score_cells(scores: SetScores) -> Cells:
    measures = scores.measures
    for name, interval in (scores.intervals or {}).items():
        yield TERMS[name], _show(name, measures[name], interval)
    if "loss" in measures:
        yield "loss: what training minimises", _show("loss", measures["loss"])
    for label, share in (scores.predicted or {}).items():
        yield f"says {label}", per_cent(share)
    if scores.majority_consistencies and measures["groups"]:
        for name in NEEDED:
            majority = _show(name, scores.majority_consistencies[name])
            title = f"{name} ({measures['groups']} groups, majority {majority})"
            yield title, _show(name, measures[name])
    if scores.by_cue:
        yield "triplets with all three right", _show("triplets_right", measures["triplets_right"])
    for name, part in (scores.by_cue or scores.by_kind or scores.subsets).items():
        if part:
            yield f"{name.replace('_', ' ')}: {_size(part)}", ""
            for measure in PART_MEASURES:
                if measure in part:
                    yield f"  {_short(measure)}", _show(measure, part[measure])


def _comparison_cells(scores: SetScores) -> Cells:
    """The gains over the first model, and the overlaps with the training data."""
    kinds = {"gain": scores.gain, "gain without the label shift": scores.gain_without_shift}
    for kind, gains in kinds.items():
        for name, gain in (gains or {}).items():
            if gain:
                sign = "+" if gain.value >= 0 else ""
                figure = _show(name, gain.value, gain.interval)
                yield f"{kind}: {_short(name)}", f"{sign}{figure} p={gain.p:.3f}"
    for stage, counts in (scores.overlaps or {}).items():
        text = " / ".join(map(_show, counts, counts.values())) if counts else "-"
        yield f"in the data of stage {stage}: pair / premise / pair before negation", text


def _short(measure: str) -> str:
    return TERMS[measure].partition(":")[0]


def _size(measures: Measures) -> str:
    rows = counted(int(measures["rows"] or 0))
    if "majority" in measures:
        return f"{rows}, {measures['majority']:.1%} with the commonest label"
    if "chance" in measures:
        return f"{rows}, {measures['chance']:.1%} by chance"
    if "mse_of_mean" in measures:
        return f"{rows}, mse of their mean {measures['mse_of_mean']:.3f}"
    return f"{rows} without labels"


def _show(measure: str, value: float | None, interval: Interval = None) -> str:
    """Here a measure has a row, and it takes the format that it would have as a column."""
    show = Column.of_measure(measure).show
    if interval is None:
        return show(value)
    low, high = interval
    return f"{show(value)} [{show(low)}, {show(high)}]"
