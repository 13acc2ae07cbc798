"""Each step's loss, on its way to the progress bar and the run's metrics."""

import math

import torch
from torch import Tensor

from data_prep.console import InputError, Progress
from electra_min.checkpoint.run import Run

GPU_BACKLOG = 50  # steps; to read a loss, the host must wait for the GPU to catch up


class Meter:
    def __init__(self, run: Run, steps: int, done: int) -> None:
        self.run, self.progress, self.tokens = run, Progress("train", steps, done), 0
        self.unread: list[tuple[int, float, Tensor]] = []

    def add(self, step: int, lr: float, loss: Tensor, tokens: int) -> None:
        self.unread.append((step, lr, loss))
        self.tokens += tokens
        if loss.is_cpu or len(self.unread) == GPU_BACKLOG:
            self.read()

    def read(self) -> None:
        """Log the losses so far, and stop the run at one that is not finite."""
        unread, self.unread = self.unread, []
        losses = torch.stack([loss for _, _, loss in unread]).tolist() if unread else []
        for (step, lr, _), loss in zip(unread, losses, strict=True):
            if not math.isfinite(loss):
                other = (
                    "" if self.run.record.get("precision") == "fp32" else ", or --precision fp32"
                )
                raise InputError(f"The loss is {loss} at step {step}. Try a lower --lr{other}.")
            self.run.log({"step": step, "loss": loss, "lr": lr})
        if unread:
            rate = self.tokens / self.progress.seconds
            self.progress.update(
                step, f"{step}/{self.progress.total}, loss {loss:.4f}, {rate:,.0f} tokens/s"
            )
