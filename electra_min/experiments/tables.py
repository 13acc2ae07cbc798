"""The tables of the RTD study's report."""

import random
import statistics
from collections import Counter
from itertools import product

from data_prep.sources.pairs import NEUTRAL
from electra_min.evaluation.audit import MEASURES
from electra_min.evaluation.overlaps import SHORTEST_PREMISE
from electra_min.experiments.cue_shares import SAMPLE, CueShare
from electra_min.experiments.report import PUBLISHED, Cell, Share, Table, share, shares
from electra_min.experiments.results import DEV, NEGATED, PLACES, StudyResults, TrialResults
from electra_min.experiments.rtd_study import BASE, CONTROL, NEGATING, TAGGER, pretrained_arms
from electra_min.experiments.runner import Json

SAMPLED_ROWS = 20  # Appendix B shows this many of each kind.


def set_title(results: TrialResults, part: str) -> str:
    kind = "Standard" if part == DEV else "Negated"
    return f"{kind} {results.title}"


def headline(results: TrialResults) -> Table:
    """The paper's Tables 6 and 7, beside our scores and the majority rate."""
    table = Table.named("headline", results.title)
    for arm in results.arms:
        paper = PUBLISHED["accuracy"][results.trial.name].get(arm.paper_title, {})
        cells: list[Cell] = [arm.title]
        for part in (DEV, NEGATED):
            cells += [share(paper.get(part)), results.mean(arm, part), results.majority(part)]
        balanced = results.mean(arm, NEGATED, "balanced_accuracy")
        table.add(*cells, balanced, results.mean(arm, NEGATED, "mcc"))

    seeds = ", ".join(map(str, results.seeds))
    table.note = (
        f"Accuracy on {results.first(DEV)['rows']:,} dev and {results.first(NEGATED)['rows']:,} "
        f"negated rows. Fine-tuning seeds: {seeds}."
    )
    if results.trial.task == "rte":
        table.note += (
            " The paper's figure is the median of three runs, and ours the mean; the medians are "
            "under Every run."
        )
    if results.trial.neutral == "copy":
        rows = results.predictions(results.scorings[0])[BASE, NEGATED]
        counts = Counter((row["premise"], row["hypothesis"]) for row in rows)
        originals = sum(count > 1 for count in counts.values())
        table.note += f" {len(rows) - len(counts):,} of the negated rows are copies of {originals}."
    return table


def gains(results: TrialResults) -> Table:
    pretrained = [arm for arm in results.arms if arm.data]
    pairs = [(arm, BASE) for arm in pretrained]
    pairs += [(arm, CONTROL) for arm in pretrained[1:]]
    if NEGATING in results.arms:
        pairs.append((NEGATING, BASE))
    for arm in pretrained:
        pairs += [(arm, rival) for rival in arm.rivals]

    table = Table.named("gains", set_title(results, NEGATED))
    for arm, over in pairs:
        cells: list[Cell] = [f"{arm.title} over {over.title}"]
        for measure, without_shift in product(("accuracy", "balanced_accuracy"), (False, True)):
            cells.append(results.gain(arm, over, NEGATED, measure, without_shift))
        balanced = results.gain(arm, over, NEGATED, "balanced_accuracy")
        table.add(*cells, results.gain(arm, over, NEGATED, "auc"), balanced and balanced.p)
    return table


def audit(results: TrialResults, part: str) -> Table:
    """Every measure of every run, and each arm's medians if it has several seeds."""
    table = Table.named("audit", set_title(results, part))
    for arm in results.arms:
        by_seed = results.scores(arm, part)
        for seed, scores in zip(results.seeds, by_seed, strict=True):
            table.add(arm.title, seed, *_audit_cells(scores, results.labels))
        if len(by_seed) > 1:
            medians = [_median(by_seed, measure) for measure in MEASURES]
            table.add(arm.title, "median", *medians, None, None, None)
    table.note = (
        f"Majority rate {results.majority(part)}. Labels in the order "
        f"{', '.join(results.labels)}; the confusion matrix has a row for each gold label."
    )
    return table


def _audit_cells(scores: Json, labels: tuple[str, ...]) -> list[Cell]:
    cells: list[Cell] = [share(scores[name], scores["intervals"][name]) for name in MEASURES]
    predicted = []
    confusion = []
    for label in labels:
        predicted.append(str(Share(scores["predicted"][label])))
        counts = scores["confusion"][label]
        confusion.append(" ".join(str(counts[answer]) for answer in labels))
    return [
        *cells,
        share(scores.get("triplets_right")),
        " / ".join(predicted),
        "; ".join(confusion),
    ]


def _median(by_seed: list[Json], measure: str) -> Share | None:
    values = [scores[measure] for scores in by_seed]
    return None if None in values else Share(statistics.median(values))


def by_cue(results: TrialResults) -> Table:
    table = Table.named("by_cue", set_title(results, NEGATED))
    for arm, place in product(results.arms, results.first(NEGATED)["by_cue"]):
        first = results.first(place)
        accuracy = results.mean(arm, place)
        balanced = results.mean(arm, place, "balanced_accuracy")
        table.add(
            arm.title, PLACES[place], first["rows"], accuracy, results.majority(place), balanced
        )
    return table


def table_15(results: TrialResults) -> Table:
    table = Table.named("table_15")
    for place, paper in PUBLISHED["by_cue"].items():
        size = results.first(place)["rows"] / results.first(NEGATED)["rows"]
        right = [size * scores["accuracy"] for scores in results.scores(BASE, place)]
        wrong = [size - value for value in right]
        table.add(
            PLACES[place],
            Share(paper["right"]),
            Share.over_seeds(right),
            Share(paper["wrong"]),
            Share.over_seeds(wrong),
        )
    return table


def lowest_losses(study: StudyResults) -> Table:
    table = Table.named("lowest_losses")
    for name, results in study.trials.items():
        for arm in results.arms:
            curve = results.curve(arm, NEGATED)
            if curve:
                lowest = min(curve, key=curve.__getitem__)
                last = max(curve)
                paper = PUBLISHED["lowest_loss"].get(name, {}).get(arm.paper_title)
                table.add(results.title, arm.title, paper, lowest, curve[lowest], last, curve[last])
    return table


def misjudged(results: TrialResults) -> Table:
    """A sample like that of the paper's Appendix B."""
    wrong = []
    right = []
    for row in results.predictions(results.scorings[0])[BASE, NEGATED]:
        if row["label"] == NEUTRAL == row["predicted"]:
            right.append(row)
        elif row["label"] == NEUTRAL:
            wrong.append(row)
    table = Table.named("misjudged")
    for rows in (wrong, right):
        for row in random.Random(0).sample(rows, min(SAMPLED_ROWS, len(rows))):
            table.add(row["premise"], row["hypothesis"], row["predicted"])
    table.note = table.note.format(SAMPLED_ROWS)
    return table


def overlaps(whole_tasks: list[TrialResults]) -> Table:
    table = Table.named("overlaps")
    for results, part in product(whole_tasks, (DEV, NEGATED)):
        for arm in results.arms:
            scores = results.scores(arm, part)[0]
            *earlier_stages, counts = scores["overlaps"].values()
            stage = "fine-tuning"
            if arm == NEGATING:
                stage = "fine-tuning with --negate"
            elif arm.data:
                stage = f"{arm.title}'s pretraining"
                counts = earlier_stages[-1]
            cells = counts.values() if counts else [None] * 3
            table.add(set_title(results, part), scores["rows"], stage, *cells)
    table.note = table.note.format(SHORTEST_PREMISE)
    return table


def pretraining(study: StudyResults) -> Table:
    table = Table.named("pretraining")
    for arm in pretrained_arms(study.config):
        for source, scores in study.outputs[arm.name]["evaluation"].items():
            if scores["replaced"]:
                measures = shares(scores, "f1", "auc", "baseline_auc")
                table.add(arm.title, source, scores["replaced"], *measures)
    return table


def tagger(study: StudyResults) -> Table:
    table = Table.named("tagger")
    taggers = study.outputs[f"score-{TAGGER}"]["taggers"].values()
    for name, scores in zip(("Tagger", "Lexicon"), taggers, strict=True):
        table.add(name, scores["cues"], *shares(scores, "precision", "recall", "f1"))
    return table


def cue_shares(corpora: dict[str, CueShare]) -> Table:
    table = Table.named("cue_shares")
    for name, corpus in corpora.items():
        paper = share(PUBLISHED["cue_shares"].get(name))
        table.add(name, corpus.size, paper, Share(corpus.lexicon), Share(corpus.tagger))
    table.note = table.note.format(SAMPLE)
    return table
