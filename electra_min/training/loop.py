"""The one training loop, for every objective."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from data_prep.console import InputError, Progress, say
from data_prep.sampling import rank
from electra_min.checkpoint.run import Run
from electra_min.settings import Settings
from electra_min.training.batching import Batch, Rows, shuffled_batches, to_device
from electra_min.training.objectives import Objective
from electra_min.training.optimizer import make_optimizer, schedule
from electra_min.training.precision import Hardware

Scores = dict[str, Any]


def train_step(
    objective: Objective,
    parts: list[Batch],
    optimizer: torch.optim.Optimizer,
    scaler: torch.amp.GradScaler,
    hardware: Hardware,
    clip: float,
) -> Tensor:
    """One update from a batch that comes in parts. Returns its loss, which does not depend on how it was cut."""
    counts = sum((Counter(objective.counts(part)) for part in parts), Counter[str]())
    total = torch.zeros((), device=hardware.device)
    for part in parts:
        with hardware.autocast():
            sums = objective(to_device(part, hardware.device))
        loss = torch.stack([sums[name] / max(counts[name], 1) for name in sums]).sum()
        # In fp16 the loss is scaled up, so that small gradients do not vanish.
        scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        total += loss.detach()
    scaler.unscale_(optimizer)  # before the clip, which must see the true norm
    if clip:
        torch.nn.utils.clip_grad_norm_(objective.parameters(), clip)
    scaler.step(optimizer)  # skipped if a gradient overflowed
    scaler.update()
    optimizer.zero_grad()
    return total


def fit(
    objective: Objective, rows: Rows, evaluate: Callable[[], Scores], settings: Settings, hardware: Hardware, run: Run
) -> Scores:
    """Train from the run's last checkpoint to the end. Returns the last evaluation."""
    epoch = math.ceil(len(rows) / settings.batch_size)
    steps = settings.max_steps or settings.epochs * epoch
    objective.to(hardware.device)
    optimizer = make_optimizer(objective, settings)
    scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.precision == "fp16")
    done = run.restore(objective, optimizer, scaler)
    say(f"Training on {len(rows):,} rows for {steps:,} steps, on {hardware.device} in {hardware.precision}")

    progress, tokens, scores = Progress("train", steps, done), 0, Scores()
    batches = islice(shuffled_batches(len(rows), settings.batch_size, settings.seed), done, steps)
    for step, indices in enumerate(batches, done + 1):
        torch.manual_seed(rank(settings.seed, f"step {step}"))  # so a resumed run draws the same dropout
        share = schedule(step - 1, steps, settings.warmup)
        for group in optimizer.param_groups:
            group["lr"] = group["peak_lr"] * share
        parts = [rows.batch(part) for part in rows.micro_batches(indices, hardware.micro_batch_tokens)]
        loss = train_step(objective.train(), parts, optimizer, scaler, hardware, settings.clip).item()
        if not math.isfinite(loss):
            raise InputError(f"The loss is {loss} at step {step}. Try a lower --lr, or --precision fp32.")

        tokens += int(rows.lengths[indices].sum())
        progress.update(step, f"{step}/{steps}, loss {loss:.4f}, {tokens / progress.seconds:,.0f} tokens/s")
        run.log({"step": step, "loss": loss, "lr": settings.lr * share})
        if step % (settings.eval_every or epoch) == 0 or step == steps:
            scores = evaluate()
            run.log({"step": step, "evaluation": scores})
        if step % settings.save_every == 0 and step < steps:
            run.checkpoint(step, objective, optimizer, scaler)
    return {"steps": steps, "evaluation": scores}
