"""What a study's steps left behind, by trial, model and seed."""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from data_prep.sources.pairs import Labels
from data_prep.sources.reading import Json, read_json_rows
from electra_min.evaluation.audit import Answers, Gains, gains, gains_without_shift
from electra_min.evaluation.intervals import is_above
from electra_min.experiments.report import Share, share, verdict
from electra_min.experiments.study import Arm, Step, Study, Trial
from electra_min.tasks.table import TASKS
from electra_min.training.encoding import NO_LABEL

# These divide the negated set, by which of a pair's sentences is negated.
PLACES = {"negated_premise": "premise", "negated_hypothesis": "hypothesis", "both_negated": "both"}


@dataclass(frozen=True, eq=False)
class SetResults:
    """How each arm did on one set of rows. An arm has an entry for each seed."""

    name: str
    labels: Labels
    scores: dict[Arm, list[Json]]  # These are what evaluate.py reported,
    predictions: dict[Arm, list[list[Json]]]  # and the rows that it wrote.

    @property
    def first(self) -> Json:
        """One run's scores, for the figures that all the runs have alike."""
        return next(iter(self.scores.values()))[0]

    @property
    def majority(self) -> Share | None:
        return share(self.first.get("majority"))

    def part(self, name: str) -> "SetResults":
        """One of a negated set's `PLACES`, or a dev set's "with_negation" or its opposite."""
        part = SetResults(name, self.labels, {}, {})
        has_cue = name == "with_negation"
        for arm, by_seed in self.scores.items():
            if name in PLACES:
                part.scores[arm] = [scores["by_cue"][name] for scores in by_seed]
                continue
            part.scores[arm] = [scores[name] for scores in by_seed]
            part.predictions[arm] = []
            for rows in self.predictions[arm]:
                part.predictions[arm].append([row for row in rows if row["has_cue"] == has_cue])
        return part

    def mean(self, arm: Arm, measure: str = "accuracy") -> Share | None:
        values = [scores[measure] for scores in self.scores[arm]]
        return None if None in values else Share.over_seeds(values)

    def above_chance(self, arm: Arm) -> bool:
        """Whether each seed's whole interval is above the majority rate, or a correlation of 0."""
        measure = "accuracy" if self.labels else "spearman"
        chance = self.first.get("majority", 0)
        return all(is_above(scores["intervals"][measure], chance) for scores in self.scores[arm])

    @cache
    def _answers(self, arm: Arm) -> list[Answers]:
        return [_answers_from(rows) for rows in self.predictions[arm]]

    @cache
    def _gains(self, arm: Arm, over: Arm, without_shift: bool) -> Gains:
        runs = list(zip(self._answers(over), self._answers(arm), strict=True))
        return gains_without_shift(runs) if without_shift else gains(runs)

    def gain(
        self, arm: Arm, over: Arm, measure: str = "accuracy", without_shift: bool = False
    ) -> Share | None:
        """The mean over seeds of a paired difference."""
        gain = arm != over and self._gains(arm, over, without_shift)[measure]
        return Share(**vars(gain)) if gain else None

    def verdict(
        self, arm: Arm, over: Arm, measure: str = "accuracy", without_shift: bool = False
    ) -> str:
        return verdict(self.gain(arm, over, measure, without_shift), len(self.scores[arm]))


class TrialResults:
    def __init__(self, trial: Trial, scorings: list[Step], outputs: dict[str, Json]) -> None:
        self.trial = trial
        self.title = trial.title
        self.outputs = outputs
        self.arms = list(scorings[0].scored)
        self.runs = defaultdict(list)  # An arm has a run for each seed.
        sets = {}
        for name in outputs[scorings[0].name]["sets"]:
            sets[name] = SetResults(
                name, TASKS[trial.task].labels, defaultdict(list), defaultdict(list)
            )
        for scoring in scorings:
            rows = defaultdict(list)
            for _, row in read_json_rows(scoring.flags["predictions"]):
                rows[Path(row["model"]).name, row["set"]].append(row)
            output = outputs[scoring.name]
            for arm, model in zip(self.arms, [output, *output["compared"]], strict=True):
                run = scoring.scored[arm]
                self.runs[arm].append(run)
                for name, results in sets.items():
                    results.scores[arm].append(model["sets"][name])
                    results.predictions[arm].append(rows[run.name, name])
        self.seeds = [run.flags["seed"] for run in self.runs[arm]]
        self.sets = list(sets.values())
        self.dev = self.sets[0]
        self.negated = self.sets[-1]  # A task beyond NLI has only a dev set.

    def training(self, arm: Arm) -> Json:
        """What finetune.py reported, for the first seed."""
        return self.outputs[self.runs[arm][0].name]

    def curve(self, arm: Arm, name: str) -> dict[int, float]:
        """The mean over seeds of the loss on "dev" or "negated", at each step that logged it."""
        losses = defaultdict(list)
        for run in self.runs[arm]:
            for _, row in read_json_rows(run.flags["out"] / "metrics.jsonl"):
                if "curve" in row:
                    losses[row["step"]].append(row["curve"][name]["loss"])
        curve = {}
        for step, by_seed in losses.items():
            if len(by_seed) == len(self.seeds):  # Without neutral, a seed can have a step fewer.
                curve[step] = statistics.mean(by_seed)
        return curve


def _answers_from(rows: list[Json]) -> Answers:
    """The labels keep the model's order, so a tie is broken as it was when the rows were scored."""
    labels = tuple(rows[0]["probabilities"] or ())  # A regression has none.
    gold: list[float] = []
    outputs = []
    for row in rows:
        if labels:
            gold.append(labels.index(row["label"]) if row["label"] in labels else NO_LABEL)
            outputs.append([row["probabilities"][label] for label in labels])
        else:
            gold.append(float(row["label"]))
            outputs.append([row["predicted"]])
    logits = np.log(np.maximum(outputs, 1e-300)) if labels else np.array(outputs)
    return Answers(np.array(gold), logits, np.array([row["unit"] for row in rows]))


class StudyResults:
    def __init__(self, study: Study, outputs: dict[str, Json]) -> None:
        self.steps = study.steps
        self.config = study.config
        self.outputs = outputs  # Each step's result is here under the step's name.
        self.trials = {}
        for trial, scorings in study.scorings.items():
            self.trials[trial.name] = TrialResults(trial, scorings, outputs)
