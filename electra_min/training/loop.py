"""The one training loop, for every objective."""

import math
from collections.abc import Callable
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from data_prep.console import say
from data_prep.sampling import rank
from electra_min import processes
from electra_min.checkpoint.run import Run
from electra_min.settings import Settings
from electra_min.training.batching import Batch, Indices, Rows, shuffled_batches, to_device
from electra_min.training.devices import Hardware
from electra_min.training.meter import Meter
from electra_min.training.objectives import Objective
from electra_min.training.optimizer import make_optimizer, schedule
from electra_min.training.stopping import Stopped, stop_when_asked
from electra_min.training.workers import Forward, Workers, choose_workers

Scores = dict[str, Any]


def train_step(
    workers: Workers,
    indices: Indices,
    optimizer: torch.optim.Optimizer,
    scaler: torch.amp.GradScaler,
    clip: float,
) -> Tensor:
    """One update from the rows at `indices`, run in parts. Returns their loss, which does not depend on the cut."""
    objective, hardware = workers.objective.train(), workers.hardware
    counts = objective.counts(workers.rows.batch(indices))
    scale = scaler.scale(
        torch.ones((), device=hardware.device)
    )  # large in fp16, so small gradients do not vanish

    def backward(forward: Forward, part: Batch) -> Tensor:
        with hardware.autocast():
            sums = forward(to_device(objective.prepare(part), hardware.device))
        loss = torch.stack([sums[name] / max(counts[name], 1) for name in sums]).sum()
        (loss * scale).backward()  # type: ignore[no-untyped-call]
        return loss.detach()

    loss = workers.accumulate(backward, indices)  # calls `backward` on each part
    scaler.unscale_(optimizer)  # before the clip, which must see the true norm
    if clip:
        torch.nn.utils.clip_grad_norm_(objective.parameters(), clip)
    scaler.step(optimizer)  # skipped if a gradient overflowed
    scaler.update()
    optimizer.zero_grad()
    return loss


def fit(
    objective: Objective,
    rows: Rows,
    evaluate: Callable[[], Scores],
    settings: Settings,
    hardware: Hardware,
    run: Run,
    watch: Callable[[int], None] = lambda step: None,
) -> Scores:
    """Train from the run's last checkpoint to the end. `watch` is told each step. Returns the last evaluation."""
    epoch = math.ceil(len(rows) / settings.batch_size)
    steps = settings.max_steps or settings.epochs * epoch
    objective.to(hardware.device)
    optimizer = make_optimizer(objective, settings)
    scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.precision == "fp16")
    done = run.restore(objective, optimizer, scaler)
    workers = choose_workers(objective, rows, hardware)
    say(f"Training on {len(rows):,} rows for {steps:,} steps, on {hardware}")

    meter, scores = Meter(run, steps, done), evaluate() if done == steps else Scores()
    batches = islice(shuffled_batches(len(rows), settings.batch_size, settings.seed), done, steps)
    with stop_when_asked() as asked_to_stop:
        for step, indices in enumerate(batches, done + 1):
            # So that a resumed run draws the same dropout, and each process its own.
            torch.manual_seed(rank(settings.seed, f"step {step}") + processes.number())
            share = schedule(step - 1, steps, settings.warmup)
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * share
            loss = train_step(workers, indices, optimizer, scaler, settings.clip)
            meter.add(step, settings.lr * share, loss, int(rows.lengths[indices].sum()))

            watch(step)
            if step % (settings.eval_every or epoch) == 0 or step == steps:
                meter.read()
                scores = evaluate()
                run.log({"step": step, "evaluation": scores})
            if (signal := asked_to_stop()) or (step % settings.save_every == 0 and step < steps):
                meter.read()
                run.checkpoint(step, objective, optimizer, scaler)
            if signal:
                raise Stopped(signal)
    return {"steps": steps, "evaluation": scores}
