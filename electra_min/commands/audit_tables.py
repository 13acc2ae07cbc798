"""What `evaluate.py` prints: a table for each set, with a column for each model."""

from collections.abc import Iterator
from itertools import chain

from electra_min.commands.results import Evaluation
from electra_min.evaluation.audit import Gain, Interval
from electra_min.evaluation.consistency import NEEDED
from electra_min.evaluation.predictions import Prediction
from electra_min.evaluation.scores import ModelScores, SetScores
from electra_min.evaluation.seeds import SeedGroup
from electra_min.output import Measures, aligned, cell

Cells = Iterator[tuple[str, str]]  # Each row's title, and one model's figure in that row.


def show_evaluation(result: Evaluation) -> Iterator[str]:
    models = [result.first, *result.compared]
    if result.predictions:
        for row in result.predictions:
            name = f"{row.model}  " if result.compared else ""
            yield name + _prediction(row)
        yield ""
    for name in result.first.sets:
        yield _set_table(name, models) + "\n"
    for group in result.seeds:
        yield _seed_table(group) + "\n"
    if any(scores.intervals for scores in result.first.sets.values()):
        if result.split:
            yield f"The negated set's split: {result.split}."
        if result.neutral != "keep":
            yield f"Scored with --neutral {result.neutral}."
        yield (
            "In brackets: 95% intervals, by a bootstrap over triplets or rows. They leave out the "
            "spread over seeds."
        )


def _prediction(row: Prediction) -> str:
    assert row.probabilities
    texts = [str(row.pair[name]) for name in ("premise", "hypothesis") if name in row.pair]
    pair = " ".join(" => ".join(texts).split())
    return f"{row.predicted} ({row.probabilities[str(row.predicted)]:.0%})  {pair}"


def _seed_table(group: SeedGroup) -> str:
    title = f"mean ± sd of {group.models[0]} and {len(group.models) - 1} more of other seeds"
    rows = [[title, *next(iter(group.sets.values()))]]
    for name, spreads in group.sets.items():
        row = [name]
        for spread in spreads.values():
            row.append(f"{spread.mean:.3f} ± {spread.sd:.3f}" if spread else "-")
        rows.append(row)
    return aligned(rows)


def _set_table(name: str, models: list[ModelScores]) -> str:
    heading = f"{name}: {_size(models[0].sets[name].measures)}"
    rows = [[heading, *(model.model for model in models)]]
    if any(model.affirm for model in models):
        rows.append(["--affirm", *(model.affirm or "none" for model in models)])
    all_scores = [model.sets[name] for model in models]
    for cells in zip(*map(_score_cells, all_scores)):
        title, _ = cells[0]
        rows.append([title, *(text for _, text in cells)])
    # A model may lack some of the remaining rows: the first has no gain over itself.
    for section, absent in ((_gain_cells, ""), (_overlap_cells, "-")):
        columns = [dict(section(scores)) for scores in all_scores]
        for title in dict.fromkeys(chain(*columns)):
            rows.append([title, *(column.get(title, absent) for column in columns)])
    return aligned(rows)


def _score_cells(scores: SetScores) -> Cells:
    measures = scores.measures
    for name, interval in (scores.intervals or {}).items():
        yield name, _with_interval(measures[name], interval)
    if "loss" in measures:
        yield "loss", cell(measures["loss"])
    for label, share in (scores.predicted or {}).items():
        yield f"says {label}", cell(share)
    for label, counts in (scores.confusion or {}).items():
        yield f"gold {label}, by answer", " / ".join(map(cell, counts.values()))
    if scores.majority_consistencies and measures["groups"]:
        for name in NEEDED:
            majority = cell(scores.majority_consistencies[name])
            yield f"{name} ({measures['groups']} groups, majority {majority})", cell(measures[name])
    for name, subset in scores.subsets.items():
        if subset:
            yield f"{name.replace('_', ' ')}: {_size(subset)}", ""
            for measure in ("accuracy", "balanced_accuracy", "macro_f1", "pearson", "spearman"):
                if measure in subset:
                    yield f"  {measure}", cell(subset[measure])
    if scores.by_cue:
        yield "triplets with all three right", cell(measures["triplets_right"])
    for name, group in (scores.by_cue or scores.by_kind or {}).items():
        title = f"{name} (majority {cell(group['majority'])}): accuracy / balanced / AUC"
        figures = [group[measure] for measure in ("accuracy", "balanced_accuracy", "auc")]
        yield title, " / ".join(map(cell, figures))


def _gain_cells(scores: SetScores) -> Cells:
    for name, gain in (scores.gain or {}).items():
        yield f"gain: {name}", _gain(gain)
    for name, gain in (scores.gain_without_shift or {}).items():
        yield f"gain without the label shift: {name}", _gain(gain)


def _overlap_cells(scores: SetScores) -> Cells:
    for stage, counts in (scores.overlaps or {}).items():
        text = " / ".join(map(cell, counts.values())) if counts else "-"
        yield f"rows met in {stage}: pair / premise / unedited pair", text


def _size(measures: Measures) -> str:
    rows = f"{measures['rows']:,} rows"
    if "majority" in measures:
        return f"{rows}, majority rate {cell(measures['majority'])}"
    if "mse_of_mean" in measures:
        return f"{rows}, mse of their mean {cell(measures['mse_of_mean'])}"
    return f"{rows} without labels"


def _with_interval(value: float | None, interval: Interval, sign: str = "") -> str:
    if value is None or interval is None:
        return cell(value)
    low, high = interval
    return f"{value:{sign}.3f} [{low:{sign}.3f}, {high:{sign}.3f}]"


def _gain(gain: Gain | None) -> str:
    if not gain:
        return "-"
    return f"{_with_interval(gain.value, gain.interval, '+')} p={gain.p:.3f}"
