"""The report's tables."""

import random
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from data_prep.sources.pairs import NEUTRAL, NLI_TASKS
from electra_min.evaluation.audit import MEASURES
from electra_min.evaluation.overlaps import SHORTEST_PREMISE
from electra_min.experiments import published
from electra_min.experiments.cue_shares import SAMPLE
from electra_min.experiments.results import DEV, NEGATED, Results, Share
from electra_min.experiments.study import BASE, CONTROL, NEGATING, TAGGER, Trial

Cell = str | int | float | Share | None
TITLES = dict(
    zip(MEASURES, ("Accuracy", "Balanced accuracy", "Macro-F1", "MCC", "AUC"), strict=True)
)
PLACES = {"negated_premise": "premise", "negated_hypothesis": "hypothesis", "both_negated": "both"}
SAMPLED_ROWS = 20  # of each kind, as in Appendix B


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    note: str = ""


def share(value: float | None) -> Share | None:
    return None if value is None else Share(value)


def _set_title(trial: Trial, kind: str) -> str:
    return f"{'Standard' if kind == DEV else 'Negated'} {trial.title}"


def headline(results: Results, trial: Trial) -> Table:
    rows: list[list[Cell]] = []
    for arm in results.study.arms_in(trial):
        row: list[Cell] = [arm.title]
        papers = published.ACCURACY.get(trial.name, {}).get(arm.paper, (None, None))
        for kind, paper in zip((DEV, NEGATED), papers, strict=True):
            row += [
                share(paper),
                results.mean(arm, trial, kind, "accuracy"),
                results.majority(trial, kind),
            ]
        rows.append(
            [
                *row,
                *(
                    results.mean(arm, trial, NEGATED, measure)
                    for measure in ("balanced_accuracy", "mcc")
                ),
            ]
        )
    columns = [
        f"{kind}: {what}" for kind in ("Dev", "Negated") for what in ("paper", "ours", "majority")
    ]
    seeds = ", ".join(map(str, results.study.seeds(trial)))
    sizes = " and ".join(
        f"{results.scores(BASE, trial, kind)[0]['rows']:,} {kind}" for kind in (DEV, NEGATED)
    )
    note = f"Accuracy on {sizes} rows. Fine-tuning seeds: {seeds}."
    if trial.task == "rte":
        note += " The paper's figure is the median of three runs, and ours the mean; the medians are under Every run."
    if trial.neutral == "copy":
        every = results.predictions(trial, results.study.seeds(trial)[0])[BASE, NEGATED]
        repeats = [
            n
            for n in Counter((row["premise"], row["hypothesis"]) for row in every).values()
            if n > 1
        ]
        note += (
            f" {sum(repeats) - len(repeats):,} of the negated rows are copies of {len(repeats)}."
        )
    return Table(trial.title, ["Model", *columns, "Negated: balanced", "Negated: MCC"], rows, note)


def gains(results: Results, trial: Trial) -> Table:
    wanted = [
        (measure, shifted)
        for measure in ("accuracy", "balanced_accuracy")
        for shifted in (False, True)
    ]
    rows: list[list[Cell]] = []
    arms = results.study.arms_in(trial)
    pairs = [
        (arm, over) for over in (BASE, CONTROL) for arm in arms[arms.index(over) + 1 :] if arm.data
    ]
    pairs += [(NEGATING, BASE)] * (NEGATING in arms)
    pairs += [(arm, rival) for arm in arms for rival in arm.rivals]
    for arm, over in pairs:
        cells = [
            results.gain(arm, over, trial, NEGATED, *each) for each in (*wanted, ("auc", False))
        ]
        rows.append([f"{arm.title} over {over.title}", *cells, cells[2].p if cells[2] else None])
    columns = [TITLES[measure] + " without the shift" * shifted for measure, shifted in wanted]
    return Table(
        _set_title(trial, NEGATED), ["Gain", *columns, "AUC", "p, balanced accuracy"], rows
    )


def audit(results: Results, trial: Trial, kind: str) -> Table:
    labels, rows = NLI_TASKS[trial.task].labels, list[list[Cell]]()
    for arm in results.study.arms_in(trial):
        every = results.scores(arm, trial, kind)
        for seed, scores in zip(results.study.seeds(trial), every, strict=True):
            measures = (
                None if scores[m] is None else Share(scores[m], None, scores["intervals"][m])
                for m in MEASURES
            )
            said = " / ".join(str(Share(scores["predicted"][label])) for label in labels)
            confusion = "; ".join(
                " ".join(str(scores["confusion"][gold][to]) for to in labels) for gold in labels
            )
            rows.append(
                [arm.title, seed, *measures, share(scores.get("triplets_right")), said, confusion]
            )
        if every[1:]:
            middles = (
                None if every[0][m] is None else Share(statistics.median(s[m] for s in every))
                for m in MEASURES
            )
            rows.append([arm.title, "median", *middles, None, None, None])
    note = (
        f"Majority rate {results.majority(trial, kind)}. Labels in the order {', '.join(labels)}; the confusion "
        "matrix has a row for each gold label."
    )
    columns = [
        "Model",
        "Seed",
        *TITLES.values(),
        "Whole triplets right",
        "Says each label",
        "Confusion",
    ]
    return Table(_set_title(trial, kind), columns, rows, note)


def by_cue(results: Results, trial: Trial) -> Table:
    rows: list[list[Cell]] = []
    for arm in results.study.arms_in(trial):
        every = results.scores(arm, trial, NEGATED)
        for place, first in every[0]["by_cue"].items():
            accuracy, balanced = (
                Share.over_seeds([s["by_cue"][place][measure] for s in every])
                for measure in MEASURES[:2]
            )
            rows.append(
                [
                    arm.title,
                    PLACES[place],
                    first["rows"],
                    accuracy,
                    Share(first["majority"]),
                    balanced,
                ]
            )
    return Table(
        _set_title(trial, NEGATED),
        ["Model", "Negated", "Rows", "Accuracy", "Majority", "Balanced"],
        rows,
    )


def table_15(results: Results, trial: Trial) -> Table:
    every, rows = results.scores(BASE, trial, NEGATED), list[list[Cell]]()
    for place, paper in published.BY_CUE.items():
        part = every[0]["by_cue"][place]["rows"] / every[0]["rows"]
        right = [part * scores["by_cue"][place]["accuracy"] for scores in every]
        ours = Share.over_seeds(right), Share.over_seeds([part - value for value in right])
        rows.append([PLACES[place], Share(paper[0]), ours[0], Share(paper[1]), ours[1]])
    note = "Shares of the whole set. Triplets make each row a third of it; the paper's rows total 45.9, 32.4 and 21.7."
    columns = ["Negated", "Right: paper", "Right: ours", "Wrong: paper", "Wrong: ours"]
    return Table("Base on Negated MNLI (Table 15)", columns, rows, note)


def lowest_losses(results: Results) -> Table:
    rows: list[list[Cell]] = []
    for trial in results.study.trials:
        for arm in results.study.arms:
            if curve := results.curve(arm, trial, NEGATED):
                lowest, last = min(curve, key=curve.__getitem__), max(curve)
                paper = published.LOWEST_LOSS.get(trial.name, {}).get(arm.paper)
                rows.append(
                    [trial.title, arm.title, paper, lowest, curve[lowest], last, curve[last]]
                )
    columns = [
        "Trial",
        "Model",
        "Lowest at step: paper",
        "Lowest at step: ours",
        "Its loss",
        "Last step",
        "Its loss",
    ]
    note = "The paper's curves are of separate one-epoch runs on all the rows; ours, of the scored runs' first epoch."
    return Table("The loss on the negated set", columns, rows, note)


def misjudged(results: Results, trial: Trial) -> Table:
    rows = results.predictions(trial, results.study.seeds(trial)[0])[BASE, NEGATED]
    chosen = []
    for right in (False, True):
        pool = [
            row
            for row in rows
            if row["label"] == NEUTRAL and (row["predicted"] == NEUTRAL) == right
        ]
        chosen += random.Random(0).sample(pool, min(SAMPLED_ROWS, len(pool)))
    cells: list[list[Cell]] = [
        [row["premise"], row["hypothesis"], row["predicted"]] for row in chosen
    ]
    note = f"Up to {SAMPLED_ROWS} that Base misjudges, then as many that it gets right, picked at random."
    return Table(
        "Neutral rows of Negated MNLI (Appendix B)",
        ["Premise", "Hypothesis", "Base says"],
        cells,
        note,
    )


def overlaps(results: Results) -> Table:
    def rows() -> Iterator[list[Cell]]:
        for trial in (trial for trial in results.study.trials if not trial.neutral):
            for kind in (DEV, NEGATED):
                for arm in results.study.arms_in(trial):
                    scores = results.scores(arm, trial, kind)[0]
                    counts = [*scores["overlaps"].values()][
                        -2 if arm.data else -1
                    ]  # a model may have earlier stages
                    data = f"{arm.title}'s pretraining" if arm.data else "fine-tuning"
                    data += " with --negate" * (arm == NEGATING)
                    yield [
                        _set_title(trial, kind),
                        scores["rows"],
                        data,
                        *(counts.values() if counts else [None] * 3),
                    ]

    columns = [
        "Set",
        "Rows",
        "Met in",
        "Same pair",
        "Same premise",
        "The pair without its negations",
    ]
    note = f"For the first seed. In a text, a premise of under {SHORTEST_PREMISE} words counts only in its pair."
    return Table("Rows that training has met", columns, list(rows()), note)


def pretraining(results: Results) -> Table:
    rows: list[list[Cell]] = []
    for arm in results.study.arms[1:]:
        result = results.result(arm.name)
        for source, scores in result["evaluation"].items():
            if scores["replaced"]:
                shares = (share(scores[name]) for name in ("f1", "auc", "baseline_auc"))
                rows.append([arm.title, source, scores["replaced"], *shares])
    note = "On the 2% held out. The baseline knows only each token's rate of being replaced."
    return Table(
        "Detection after pretraining",
        ["Model", "Source", "Replaced", "F1", "AUC", "Baseline AUC"],
        rows,
        note,
    )


def tagger(results: Results) -> Table:
    scored = results.result(f"score-{TAGGER}")["taggers"].values()
    rows: list[list[Cell]] = [
        [
            name,
            scores["cues"],
            *(share(scores[measure]) for measure in ("precision", "recall", "f1")),
        ]
        for name, scores in zip(("Tagger", "Lexicon"), scored, strict=True)
    ]
    return Table(
        "Finding cues in CD-SCO's dev set", ["", "Cue words", "Precision", "Recall", "F1"], rows
    )


def cue_shares(results: Results) -> Table:
    rows: list[list[Cell]] = [
        [
            name,
            found["size"],
            share(published.CUE_SHARES.get(name)),
            Share(found["lexicon"]),
            Share(found["tagger"]),
        ]
        for name, found in results.cue_shares.items()
    ]
    note = f"The lexicon reads all; the tagger, which also finds affixes, a random {SAMPLE:,} of each. "
    note += "In NLI, a sentence is a premise or a hypothesis. The paper says examples, which could also mean pairs."
    return Table(
        "The share with a cue", ["Corpus", "Size", "Paper", "Lexicon", "Tagger"], rows, note
    )
