"""What `evaluate.py` prints: for each set, the models side by side."""

from collections.abc import Callable, Iterator
from typing import Any

from electra_min.commands.helper_scores import show_helpers
from electra_min.commands.output import Result, aligned, cell
from electra_min.evaluation.consistency import NEEDED


def show(result: Result) -> str:
    if "sets" not in result:
        return show_helpers(result)
    models = [result, *result["compared"]]
    split = [f"The negated set's split: {result['split']}."] if result["split"] else []
    split += [f"Scored with --neutral {result['neutral']}."] if result["neutral"] != "keep" else []
    note = "In brackets: 95% intervals, by a bootstrap over triplets or rows. They leave out the spread over seeds."
    tables = [
        *(_lines(name, models) for name in result["sets"]),
        *map(_seed_lines, result["seeds"]),
    ]
    notes = (
        [*split, note] if any("intervals" in scores for scores in result["sets"].values()) else []
    )
    rows = [_prediction(row, len(models) > 1) for row in result.get("predictions", ())]
    return "\n".join(
        [*rows, *[""] * bool(rows), *(aligned(list(lines)) + "\n" for lines in tables), *notes]
    )


def _prediction(row: Result, several: bool) -> str:
    answer = f"{row['predicted']} ({row['probabilities'][row['predicted']]:.0%})"
    return "  ".join(
        [
            *[row["model"]] * several,
            answer,
            " ".join(f"{row['premise']} => {row['hypothesis']}".split()),
        ]
    )


def _seed_lines(group: Result) -> Iterator[list[str]]:
    title = f"mean ± sd of {group['models'][0]} and {len(group['models']) - 1} more of other seeds"
    yield [title, *next(iter(group["sets"].values()))]
    for name, measures in group["sets"].items():
        yield [
            name,
            *(
                f"{found['mean']:.3f} ± {found['sd']:.3f}" if found else "-"
                for found in measures.values()
            ),
        ]


def _lines(name: str, models: list[Result]) -> Iterator[list[str]]:
    every = [model["sets"][name] for model in models]
    first = every[0]

    def line(title: str, read: Callable[[Any], str]) -> list[str]:
        return [title, *map(read, every)]

    yield [f"{name}: {_size(first)}", *(m["model"] for m in models)]
    if any(model["affirm"] for model in models):
        yield ["--affirm", *(model["affirm"] or "none" for model in models)]
    for measure in first.get("intervals", ()):
        yield [
            measure,
            *(_with_interval(scores[measure], scores["intervals"][measure]) for scores in every),
        ]
    if "loss" in first:
        yield line("loss", lambda scores: cell(scores["loss"]))
    for label in first.get("predicted", ()):
        yield [f"says {label}", *(cell(scores["predicted"][label]) for scores in every)]
    for label in first.get("confusion", ()):
        yield [
            f"gold {label}, by answer",
            *(" / ".join(map(cell, s["confusion"][label].values())) for s in every),
        ]
    for measure in NEEDED if first.get("groups") else ():
        floor = f"{first['groups']} groups, majority {first['majority_consistencies'][measure]:.3f}"
        yield [f"{measure} ({floor})", *(cell(scores[measure]) for scores in every)]
    for part in filter(first.get, ("with_negation", "without_negation")):
        shown = (
            ("accuracy", "balanced_accuracy", "macro_f1")
            if "accuracy" in first
            else ("pearson", "spearman")
        )
        yield [f"{part.replace('_', ' ')}: {_size(first[part])}", *[""] * len(every)]
        yield from (
            [f"  {measure}", *(cell(scores[part][measure]) for scores in every)]
            for measure in shown
        )
    if "by_cue" in first:
        yield line("triplets with all three right", lambda scores: cell(scores["triplets_right"]))
    for parts in filter(first.get, ("by_cue", "by_kind")):
        for part, rows in first[parts].items():
            cells = (
                "{accuracy:.3f} / {balanced_accuracy:.3f}".format_map(scores[parts][part])
                for scores in every
            )
            yield [f"{part} (majority {rows['majority']:.3f}): accuracy / balanced", *cells]
    for kind, title in (("gain", "gain"), ("gain_without_shift", "gain without the label shift")):
        for measure in every[-1].get(kind, ()):
            yield [
                f"{title}: {measure}",
                "",
                *(_gain(scores[kind][measure]) for scores in every[1:]),
            ]
    for stage in sorted({stage for scores in every for stage in scores.get("overlaps", ())}):
        counts = (scores["overlaps"].get(stage) for scores in every)
        cells = (" / ".join(map(cell, some.values())) if some else "-" for some in counts)
        yield [f"rows met in {stage}: pair / premise / unedited pair", *cells]


def _size(scores: Result) -> str:
    if "majority" in scores:
        return f"{scores['rows']:,} rows, majority rate {scores['majority']:.3f}"
    if "mse_of_mean" in scores:
        return f"{scores['rows']:,} rows, mse of their mean {scores['mse_of_mean']:.3f}"
    return f"{scores['rows']:,} rows without labels"


def _with_interval(value: float | None, interval: list[float] | None, sign: str = "") -> str:
    if value is None or interval is None:
        return cell(value)
    return f"{value:{sign}.3f} [{interval[0]:{sign}.3f}, {interval[1]:{sign}.3f}]"


def _gain(gain: dict[str, Any] | None) -> str:
    return (
        f"{_with_interval(gain['value'], gain['interval'], '+')} p={gain['p']:.3f}" if gain else "-"
    )
