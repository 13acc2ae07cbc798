"""What a study's steps left behind, by model, trial and seed."""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.sources.pairs import NLI_TASKS
from data_prep.sources.reading import read_json_rows
from electra_min.evaluation.audit import Answers, Estimates, compare_seeds, gains
from electra_min.experiments.study import Arm, Study, Trial, tuning_name
from electra_min.tasks.items import SPAN

Scores = dict[str, Any]
DEV, NEGATED = "dev", "negated"


@dataclass(frozen=True)
class Share:
    """A score or a difference of scores, shown times 100."""

    value: float
    sd: float | None = None  # over seeds
    interval: list[float] | None = None  # 95%, over resamples of the set
    p: float | None = None  # only a difference has one

    @staticmethod
    def over_seeds(values: list[float]) -> "Share":
        return Share(statistics.mean(values), statistics.stdev(values) if values[1:] else None)

    def __str__(self) -> str:
        sign = "" if self.p is None else "+"
        parts = [
            f"{100 * self.value:{sign}.1f}",
            "" if self.sd is None else f"± {100 * self.sd:.1f}",
        ]
        parts += (
            [f"[{100 * self.interval[0]:{sign}.1f}, {100 * self.interval[1]:{sign}.1f}]"]
            if self.interval
            else []
        )
        return " ".join(filter(None, parts))


class Results:
    def __init__(
        self, study: Study, records: dict[str, Any], cue_shares: dict[str, Scores]
    ) -> None:
        self.study, self.records, self.cue_shares = study, records, cue_shares
        self.trials = {trial.name: trial for trial in study.trials}
        self._answers: dict[tuple[Arm, Trial, str], list[Answers]] = defaultdict(list)
        self._gains: dict[tuple[Arm, Arm, Trial, str], Scores] = {}
        for trial in study.trials:
            for seed in study.seeds(trial):
                for (arm, kind), rows in self.predictions(trial, seed).items():
                    self._answers[arm, trial, kind].append(
                        answers_from(rows, NLI_TASKS[trial.task].labels)
                    )

    def result(self, step: str) -> Scores:
        return dict(self.records[step]["result"])

    def scores(self, arm: Arm, trial: Trial, kind: str) -> list[Scores]:
        """What `evaluate.py` said, for each seed."""
        results = (
            self.result(self.study.scoring_name(trial, seed)) for seed in self.study.seeds(trial)
        )
        models = (
            [result, *result["compared"]][self.study.arms_in(trial).index(arm)]
            for result in results
        )
        return [model["sets"][_set_name(trial, kind)] for model in models]

    def mean(self, arm: Arm, trial: Trial, kind: str, measure: str) -> Share:
        return Share.over_seeds([scores[measure] for scores in self.scores(arm, trial, kind)])

    def majority(self, trial: Trial, kind: str) -> Share:
        return Share(self.scores(self.study.arms[0], trial, kind)[0]["majority"])

    def gain(
        self, arm: Arm, over: Arm, trial: Trial, kind: str, measure: str, shifted: bool = False
    ) -> Share | None:
        """The mean over seeds of a paired difference. With `shifted`, what is left of it without the label shift."""
        if (key := (arm, over, trial, kind)) not in self._gains:
            pairs = list(
                zip(self._answers[over, trial, kind], self._answers[arm, trial, kind], strict=True)
            )
            self._gains[key] = compare_seeds(pairs) if kind == NEGATED else {"gain": gains(pairs)}
        found = self._gains[key]["gain_without_shift" if shifted else "gain"][measure]
        return Share(**found) if found else None

    def predictions(self, trial: Trial, seed: int) -> dict[tuple[Arm, str], list[Scores]]:
        arms = {tuning_name(arm, trial, seed): arm for arm in self.study.arms_in(trial)}
        rows = defaultdict(list)
        for _, row in read_json_rows(self.study.predictions(trial, seed)):
            rows[
                arms[Path(row["model"]).name],
                DEV if row["set"] == _set_name(trial, DEV) else NEGATED,
            ].append(row)
        return rows

    def curve(self, arm: Arm, trial: Trial, kind: str) -> dict[int, float]:
        """The loss by step, as a mean over seeds. Without neutral rows, one seed's epoch can be a step shorter."""
        losses, seeds = defaultdict(list), self.study.seeds(trial)
        for seed in seeds:
            for _, row in read_json_rows(
                self.study.folder(tuning_name(arm, trial, seed)) / "metrics.jsonl"
            ):
                if "curve" in row:
                    losses[row["step"]].append(row["curve"][kind]["loss"])
        return {
            step: statistics.mean(values)
            for step, values in losses.items()
            if len(values) == len(seeds)
        }


def _set_name(trial: Trial, kind: str) -> str:
    return f"{trial.task}-dev" if kind == DEV else f"negated-{trial.task}"


def answers_from(rows: list[Scores], labels: tuple[str, ...]) -> Answers:
    """From the rows of a file of predictions. With no `labels`, they are a regression's."""
    units = np.array([row["unit"] for row in rows])
    if not labels:
        return Estimates(
            np.array([float(row["label"]) for row in rows]),
            np.array([[row["predicted"]] for row in rows]),
            units,
        )
    chances = np.array([[row["probabilities"][label] for label in labels] for row in rows])
    gold = [labels.index(row["label"]) if row["label"] in labels else SPAN for row in rows]
    return Answers(np.array(gold), np.log(chances.clip(1e-300)), units)
