"""What a study's steps left behind, by trial, model and seed."""

import statistics
from collections import defaultdict
from pathlib import Path

import numpy as np

from data_prep.sources.reading import read_json_rows
from electra_min.evaluation.audit import Answers, Gains, gains, gains_without_shift
from electra_min.experiments.report import Share, share, verdict
from electra_min.experiments.runner import Json
from electra_min.experiments.study import Arm, Step, Study, Trial
from electra_min.tasks.table import TASKS
from electra_min.training.encoding import NO_LABEL

# A `part` names the rows that a score is taken over.
DEV = "dev"
NEGATED = "negated"
WITH_CUE = "with_negation"  # These two divide the dev set.
WITHOUT_CUE = "without_negation"
# These divide the negated set, by which of a pair's sentences is negated.
PLACES = {"negated_premise": "premise", "negated_hypothesis": "hypothesis", "both_negated": "both"}


class TrialResults:
    """How each arm did on one trial."""

    def __init__(self, trial: Trial, scorings: list[Step], outputs: dict[str, Json]) -> None:
        self.trial = trial
        self.title = trial.title
        self.labels = TASKS[trial.task].labels
        self.scorings = scorings
        self.outputs = outputs
        self.arms = list(scorings[0].scored)
        self.seeds = [scoring.scored[self.arms[0]].flags["seed"] for scoring in scorings]
        sets = outputs[scorings[0].name]["sets"]
        self.set_names = dict(zip((DEV, NEGATED), sets, strict=False))
        self._gains: dict[object, Gains] = {}
        self.answers = defaultdict(list)  # An arm has one on each part for each seed.
        for scoring in scorings:
            for key, rows in self.predictions(scoring).items():
                self.answers[key].append(_answers_from(rows, self.labels))

    def predictions(self, scoring: Step) -> dict[tuple[Arm, str], list[Json]]:
        """The rows of one seed's file of predictions, by arm and part."""
        arms = {run.name: arm for arm, run in scoring.scored.items()}
        rows = defaultdict(list)
        for _, row in read_json_rows(scoring.flags["predictions"]):
            arm = arms[Path(row["model"]).name]
            if row["set"] == self.set_names[DEV]:
                rows[arm, DEV].append(row)
                rows[arm, WITH_CUE if row["has_cue"] else WITHOUT_CUE].append(row)
            else:
                rows[arm, NEGATED].append(row)
        return rows

    def training(self, arm: Arm) -> Json:
        """What finetune.py reported, for the first seed."""
        return self.outputs[self.scorings[0].scored[arm].name]

    def scores(self, arm: Arm, part: str) -> list[Json]:
        """What evaluate.py reported, for each seed."""
        if part in (WITH_CUE, WITHOUT_CUE):
            return [scores[part] for scores in self.scores(arm, DEV)]
        if part in PLACES:
            return [scores["by_cue"][part] for scores in self.scores(arm, NEGATED)]
        by_seed = []
        for scoring in self.scorings:
            output = self.outputs[scoring.name]
            models = [output, *output["compared"]]
            by_seed.append(models[self.arms.index(arm)]["sets"][self.set_names[part]])
        return by_seed

    def first(self, part: str) -> Json:
        """The first arm's scores in the first seed, for the figures that all runs have alike."""
        return self.scores(self.arms[0], part)[0]

    def majority(self, part: str) -> Share | None:
        return share(self.first(part).get("majority"))

    def mean(self, arm: Arm, part: str, measure: str = "accuracy") -> Share | None:
        values = [scores[measure] for scores in self.scores(arm, part)]
        return None if None in values else Share.over_seeds(values)

    def above_chance(self, arm: Arm, part: str) -> bool:
        """Whether each seed's whole interval is above the majority rate, or a correlation of 0."""
        measure = "accuracy" if self.labels else "spearman"
        for scores in self.scores(arm, part):
            if scores["intervals"][measure][0] <= scores.get("majority", 0):
                return False
        return True

    def gain(
        self, arm: Arm, over: Arm, part: str, measure: str, without_shift: bool = False
    ) -> Share | None:
        """The mean over seeds of a paired difference."""
        if arm == over:
            return None
        key = (arm, over, part, without_shift)
        if key not in self._gains:
            runs = list(zip(self.answers[over, part], self.answers[arm, part], strict=True))
            self._gains[key] = gains_without_shift(runs) if without_shift else gains(runs)
        gain = self._gains[key][measure]
        return Share(**vars(gain)) if gain else None

    def verdict(
        self, arm: Arm, over: Arm, part: str, measure: str, without_shift: bool = False
    ) -> str:
        return verdict(self.gain(arm, over, part, measure, without_shift), len(self.seeds))

    def curve(self, arm: Arm, part: str) -> dict[int, float]:
        """The loss by step, as a mean over seeds. It is empty if the runs logged no curves."""
        losses = defaultdict(list)
        for scoring in self.scorings:
            for _, row in read_json_rows(scoring.scored[arm].flags["out"] / "metrics.jsonl"):
                if "curve" in row:
                    losses[row["step"]].append(row["curve"][part]["loss"])
        curve = {}
        for step, by_seed in losses.items():
            if len(by_seed) == len(self.seeds):  # Without neutral, a seed can have a step fewer.
                curve[step] = statistics.mean(by_seed)
        return curve


def _answers_from(rows: list[Json], labels: tuple[str, ...]) -> Answers:
    """With no `labels`, the rows are a regression's."""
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
