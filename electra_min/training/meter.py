"""Each step's losses and scores, on their way to the progress bar and to metrics.jsonl."""

import math
from statistics import mean
from typing import Any

from data_prep.files.console import InputError, Progress, say
from electra_min import processes
from electra_min.output import table
from electra_min.training.batching import Array, Rows
from electra_min.training.objectives import Losses
from electra_min.training.record import Scores
from electra_min.training.run import Run

# To read a loss we must wait for the GPU to catch up, so there we read this many steps' at once.
GPU_BACKLOG = 50


class Meter:
    def __init__(
        self, run: Run[Any], rows: Rows, steps: int, steps_done: int, before: Scores | None
    ) -> None:
        self.run = run
        if before and not steps_done:
            self.add_scores(0, before)
        self.rows = rows
        self.progress = Progress("train", steps, steps_done)
        self.tokens = 0
        self.backlog: list[tuple[int, float, Losses]] = []
        say(f"Training on {len(rows):,} rows for {steps:,} steps, on {run.hardware}")

    def add_step(self, step: int, lr: float, losses: Losses, indices: Array) -> None:
        self.backlog.append((step, lr, losses))
        self.tokens += int(self.rows.lengths[indices].sum())
        if self.run.hardware.device.type == "cpu" or len(self.backlog) == GPU_BACKLOG:
            self.flush()

    def flush(self) -> None:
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

    def add_scores(self, step: int, scores: Scores) -> None:
        """Log all the scores, and show their last row, which sums up any others."""
        self.run.log(step, evaluation=scores)
        say(table(dict(list(scores.items())[-1:]), f"step {step}"))
