"""A study's one table: each arm's scores over its seeds, and its difference from the first arm."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from statistics import mean, stdev

import numpy as np

from data_prep.files.console import InputError
from data_prep.files.reading import Json, read_json_rows
from electra_min.evaluation.audit import Answers, Runs, gain_in
from electra_min.evaluation.rankings import CREDITS, PairScores, Rankings, of_pairs
from electra_min.rtd.data_cache import shortfall
from electra_min.studies.plan import Plan, Trial
from electra_min.studies.steps import Step
from electra_min.training.batching import Array
from electra_min.training.encoding import NO_LABEL


@dataclass
class Row:
    """The fields are the table's columns. Scores run from 0 to 1."""

    task: str | None
    set: str
    rows: int
    measure: str
    chance: float | None
    arm: str
    runs: int
    mean: float
    by_seed: dict[str, float]
    sd: float | None = None
    difference: float | None = None
    difference_sd: float | None = None
    low: float | None = None
    high: float | None = None
    published: float | None = None


@dataclass(frozen=True)
class Scored:
    """One trial's model on one set, or on a part of it."""

    trial: Trial
    step: Step
    scores: Json  # For a whole set, this is what evaluate.py reported.
    answers: Answers
    texts_hash: int  # Two models can be paired only if this is the same.


def compare(plan: Plan, results: Mapping[str, Json]) -> tuple[list[Row], list[str]]:
    """The table's rows, and what must be said with them. `results` are by the steps' names."""
    by_set: dict[tuple[str, str], dict[str, list[Scored]]] = defaultdict(lambda: defaultdict(list))
    notes: list[str] = []
    for trial in plan.trials:
        notes += [
            f"{trial.arm}, seed {trial.seed}, {text}." for text in _shortfalls(trial, results)
        ]
        for name, scored in _scored_sets(trial, results).items():
            by_set[trial.task, name][trial.arm].append(scored)
            notes += [f"{trial.arm} on {name}: {caution}" for caution in _cautions(scored.scores)]

    for trial in plan.trials:
        for part in trial.settings["parts"]:
            if not any(name.endswith(f", {part}") for _, name in by_set):
                notes.append(f"No set has a row in the part {part}.")

    rows = []
    for (task, name), arms in by_set.items():
        baseline = next(iter(arms.values()))
        first = baseline[0]
        wanted = first.trial.settings["measures"]
        measures = [measure for measure in wanted if measure in first.scores]
        measures = measures or [first.answers.main_measure]
        if first.scores.get("majority") == 1:  # On rows of one label, no other measure says more.
            measures = ["accuracy"]
        for measure, arm in product(measures, arms):
            if any(scored.scores.get(measure) is None for scored in arms[arm]):
                continue  # It is undefined, as AUC is on rows that have one label.
            row = _row(name, measure, arms[arm])
            row.published = plan.published.get((task, arm, name, measure))
            rows.append(row)
            if arm == first.trial.arm or measure not in first.answers.names:
                continue
            pairs = _pairs(baseline, arms[arm])
            gain = gain_in(measure, pairs) if pairs else None
            if gain:
                row.difference = gain.value
                row.difference_sd = gain.sd
                row.low, row.high = gain.interval
            if not pairs:
                notes.append(f"{arm} on {name}: its rows or seeds are not the first arm's.")
            elif len(pairs) < max(row.runs, len({scored.step for scored in baseline})):
                notes.append(f"{arm}: its difference is over the seeds that the first arm has too.")
    if not rows:
        raise InputError("No set has a score, since the rows of each have only one label.")
    return rows, notes


def _row(set_name: str, measure: str, seeds: list[Scored]) -> Row:
    """A model that does not depend on the seed is one run, and has no spread."""
    by_step = {scored.step: scored.scores[measure] for scored in seeds}
    first = seeds[0]
    return Row(
        task=first.trial.task or None,
        set=set_name,
        rows=first.scores["rows"],
        measure=measure,
        chance=_chance(first, measure),
        arm=first.trial.arm,
        runs=len(by_step),
        mean=mean(by_step.values()),
        by_seed={scored.trial.seed: scored.scores[measure] for scored in seeds},
        sd=stdev(by_step.values()) if len(by_step) > 1 else None,
    )


def _pairs(baseline: list[Scored], seeds: list[Scored]) -> Runs:
    """Two arms' answers, seed by seed, unless their rows differ.

    A baseline that is one model is paired with every seed.
    """
    has_one_model = len({scored.step for scored in baseline}) == 1
    pairs = {}
    for first, other in product(baseline, seeds):
        if has_one_model or first.trial.seed == other.trial.seed:
            if first.texts_hash != other.texts_hash:
                return []
            pairs[first.step, other.step] = (first.answers, other.answers)
    return list(pairs.values())


def _chance(scored: Scored, measure: str) -> float | None:
    """The score for a random order, for the commonest label, or for a regression's mean."""
    if isinstance(scored.answers, PairScores):
        return scored.answers.chance
    gold = scored.answers.gold
    if scored.answers.is_regression:
        logits = np.full((len(gold), 1), gold.mean())
    else:
        logits = np.zeros_like(scored.answers.logits)
        logits[:, np.bincount(gold[gold >= 0], minlength=1).argmax()] = 1
    scores = dict(Answers(gold, logits, scored.answers.units).scores())
    scores.update(scored.scores.get("majority_consistencies", {}))
    return scores.get(measure)


def _shortfalls(trial: Trial, results: Mapping[str, Json]) -> Iterator[str]:
    """An arm may have been pretrained on less than its line asks for."""
    for step in trial.steps:
        result = results[step.name]
        for source, wanted in (result.get("wanted") or {}).items():
            count = result["counts"].get(source, 0)
            if count < wanted:
                yield f"{source}: {shortfall(count, wanted)}"


def _cautions(scores: Json) -> list[str]:
    """Those of evaluate.py without the quoted rows, and any doubt about the outputs' names."""
    cautions = [text for text in scores.get("cautions", []) if not text.startswith("Too long:")]
    if "better_order" in scores.get("verdict", {}):
        cautions.append(scores["verdict"]["sentences"][0])
    return cautions


def _scored_sets(trial: Trial, results: Mapping[str, Json]) -> dict[str, Scored]:
    sets = {}
    # The lines that all arms have come first, so that a set has one name in all of them.
    for step in [*trial.steps[trial.own_steps :], *trial.steps[: trial.own_steps]]:
        if step.command != "evaluate":
            continue
        predictions = [row for _, row in read_json_rows(step.flags["predictions"])]
        for name, scores in results[step.name]["sets"].items():
            if "intervals" not in scores:  # Its rows have no labels.
                continue
            rows = [row for row in predictions if row["set"] == name]
            if trial.model not in step.inputs:
                name += ", before the last training"
            while name in sets:
                name += ", again"
            sets[name] = replace(_scored(trial, step, rows, scores), scores=scores)
            for part in trial.settings["parts"]:
                part_rows = [row for row in rows if _is_in_part(row, part)]
                if part_rows:
                    sets[f"{name}, {part}"] = _scored(trial, step, part_rows, scores)
    if not sets:
        raise trial.steps[-1].line.error("a study needs a set that has labels.")
    return sets


def _is_in_part(row: Json, part: str) -> bool:
    """A part such as kind=negated,label=true names columns of the predictions, and their values."""
    if "=" not in part:
        return bool(row["has_cue"]) == (part == "with_negation")
    conditions = [condition.split("=") for condition in part.split(",")]
    return all(str(row.get(column, "")).lower() == value.lower() for column, value in conditions)


def _scored(trial: Trial, step: Step, rows: list[Json], whole_set: Json) -> Scored:
    units = np.array([row["unit"] for row in rows])
    if "chance" in whole_set:
        answers: Answers = _of_matcher(rows, units, whole_set["verdict"]["measure"])
        if answers.main_measure == "balanced_accuracy":
            answers = answers.with_threshold(step.flags["threshold"], ())
    else:
        answers = _of_classifier(rows, units)
    texts = tuple((row.get("premise"), row.get("hypothesis"), row["label"]) for row in rows)
    return Scored(trial, step, dict(answers.scores()), answers, hash(texts))


def _of_classifier(rows: list[Json], units: Array) -> Answers:
    labels = list(rows[0]["probabilities"] or ())  # A regression has none.
    if labels:
        gold = [labels.index(row["label"]) if row["label"] in labels else NO_LABEL for row in rows]
        probabilities = np.array([list(row["probabilities"].values()) for row in rows])
        logits = np.log(np.maximum(probabilities, 1e-300))
        # A multi-label model's do not add up to 1. Its logs keep their order under its sigmoid.
        is_multi_label = not np.allclose(probabilities.sum(1), 1)
        decided = np.array([labels.index(row["predicted"]) for row in rows])
        answers = Answers(np.array(gold), logits, units, decided=decided)
        return replace(answers, is_multi_label=is_multi_label)
    scores = np.array([[row["predicted"]] for row in rows])
    return Answers(np.array([float(row["label"]) for row in rows]), scores, units)


def _of_matcher(rows: list[Json], units: Array, measure: str) -> PairScores:
    scored = np.array([row["predicted"] for row in rows])
    if measure not in CREDITS:
        return of_pairs([row["label"] for row in rows], scored, units, measure)
    credits = np.array([[row["credit"], row["chance"]] for row in rows])
    logits = np.zeros_like(credits)  # The table needs only the credits.
    gold = np.ones_like(units)
    return Rankings(
        gold, logits, units, goes_by=measure, scored=scored, credits=credits, weakest=scored
    )
