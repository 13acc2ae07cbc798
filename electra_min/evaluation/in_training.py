"""The scores that finetune.py takes while it trains."""

import math
from collections.abc import Callable, Sequence

from data_prep.sources.pairs import Labels, Pair
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.sets import negated_set
from electra_min.processes import rank_zero_first
from electra_min.tasks.config import FinetuneConfig
from electra_min.training.batching import Rows
from electra_min.training.objectives import Objective
from electra_min.training.record import RunResult, Scores
from electra_min.training.run import Run

Encode = Callable[[Sequence[Pair], Labels], Rows]


class DevScorer:
    """It scores the model in training on the dev set."""

    def __init__(
        self,
        run: Run[FinetuneConfig],
        objective: Objective,
        encode: Encode,
        labels: Labels,
        dev: list[Pair],
    ) -> None:
        self.run = run
        self.objective = objective
        self.encode = encode
        self.labels = labels
        self.prepare(dev)

    def prepare(self, dev: list[Pair]) -> None:
        self.dev = self.rows(dev)

    def rows(self, pairs: list[Pair]) -> Rows:
        return self.encode(pairs, self.labels)

    def answers(self, rows: Rows) -> Answers:
        return Answers.of(self.objective, rows, self.run.hardware)

    def scores(self) -> Scores:
        return {"dev": self.answers(self.dev).scores_and_loss()}

    def curve_logger(self, training_rows: int) -> Callable[[int], None] | None:
        """The loop's `on_step` for --curves (Figures 1 to 3). It only writes to the metrics."""
        config = self.run.config
        if not (config.curves and config.task):
            return None
        with rank_zero_first():
            negated = negated_set(config.task, "held-out", config.sources)
        sets = {
            "dev": self.dev,
            "negated": self.rows(negated.without_neutral(config.neutral).pairs),
        }
        first_epoch = math.ceil(training_rows / config.batch_size)
        logged_steps = range(min(config.curves, first_epoch), first_epoch + 1, config.curves)

        def on_step(step: int) -> None:
            if step in logged_steps:
                curve = {name: self.answers(rows).scores_and_loss() for name, rows in sets.items()}
                self.run.log(step, curve=curve)

        return on_step

    def verdict(self, result: RunResult) -> dict[str, list[str]] | None:
        """Only a repair has one."""
        return None
