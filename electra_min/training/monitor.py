"""What goes on around the steps of training: the log, the scores and the checkpoints."""

import math
from collections.abc import Callable
from statistics import mean

from data_prep.files.console import InputError, Progress, say
from electra_min import processes
from electra_min.output import table
from electra_min.training.batching import Array, Rows
from electra_min.training.config import TrainingConfig
from electra_min.training.objectives import Losses
from electra_min.training.record import RunResult, Scores
from electra_min.training.run import Run
from electra_min.training.state import TrainingState
from electra_min.training.stopping import Stopped

# To read a loss we must wait for the GPU to catch up, so there we read this many steps' at once.
GPU_BACKLOG = 50


class Monitor:
    def __init__(
        self,
        run: Run[TrainingConfig],
        state: TrainingState,
        rows: Rows,
        steps: int,
        evaluate: Callable[[], Scores],
    ) -> None:
        """Score the model as it came, if the run asks for that. Then load any checkpoint."""
        self.run = run
        self.state = state
        self.rows = rows
        self.steps = steps
        self.evaluate = evaluate
        self.before = evaluate() if run.scores_first else None
        if self.before and run.may_keep_start:
            state.note_scores(0, self.before)
        self.steps_done = 0
        if run.state_path.exists():
            self.steps_done = state.load(run.state_path)
            say(f"Resuming after step {self.steps_done}")
        processes.on_rank_zero(run.forget_after, self.steps_done)
        if self.before and not self.steps_done:
            self._log_scores(0, self.before)
        self.scores = evaluate() if self.steps_done == steps else {}
        self.progress = Progress("train", steps, self.steps_done)
        self.tokens = 0
        self.backlog: list[tuple[int, float, Losses]] = []
        say(f"Training on {len(rows):,} rows for {steps:,} steps, on {run.hardware}")

    def log_step(self, step: int, lr: float, losses: Losses, indices: Array) -> None:
        self.backlog.append((step, lr, losses))
        self.tokens += int(self.rows.lengths[indices].sum())
        if self.run.hardware.device.type == "cpu" or len(self.backlog) == GPU_BACKLOG:
            self._flush()

    def score(self, step: int) -> None:
        self._flush()
        self.scores = self.evaluate()
        self._log_scores(step, self.scores)
        self.state.note_scores(step, self.scores)

    def save_if_due(self, step: int, signal: int) -> None:
        """The `signal` is 0 unless Ctrl-C or SIGTERM has come. Then this saves and stops."""
        if signal or (step % self.run.config.save_every == 0 and step < self.steps):
            self._flush()
            self.run.checkpoint(self.state, step)
        if signal:
            raise Stopped(signal)

    def finish(self) -> RunResult:
        result = RunResult(self.steps, self.scores, self.before)
        return self.run.finish(self.state.end_on_best(result))

    def _flush(self) -> None:
        """Log the losses so far, and stop the run at one that is not finite."""
        for step, lr, tensors in self.backlog:
            losses = {}
            for name, tensor in tensors.items():
                losses[name] = mean(processes.gather(tensor.item()))
            loss = sum(losses.values())
            if not math.isfinite(loss):
                advice = "" if self.run.hardware.precision == "fp32" else ", or --precision fp32"
                raise InputError(f"The loss is {loss} at step {step}. Try a lower --lr{advice}.")
            self.run.log(step, loss=loss, lr=lr, losses=losses)
            rate = self.tokens / self.progress.seconds
            note = f"{step}/{self.progress.total}, loss {loss:.4f}, {rate:,.0f} tokens/s"
            self.progress.update(step, note)
        self.backlog.clear()

    def _log_scores(self, step: int, scores: Scores) -> None:
        """Log all the scores, and show their last row, which sums up any others."""
        self.run.log(step, evaluation=scores)
        say(table(dict(list(scores.items())[-1:]), f"step {step}"))
