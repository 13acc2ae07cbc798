"""The one training loop, for every objective."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from itertools import islice

import numpy as np
import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP

from data_prep.examples import Counts
from data_prep.sampling import stable_hash
from electra_min.processes import rank, world_size
from electra_min.training.batching import Array, Rows, shuffled_batches
from electra_min.training.config import TrainingConfig
from electra_min.training.cpu import start_threads
from electra_min.training.devices import Hardware
from electra_min.training.monitor import Monitor
from electra_min.training.objectives import Losses, Objective
from electra_min.training.optimizer import make_optimizer, schedule
from electra_min.training.record import RunResult, Scores
from electra_min.training.run import Run
from electra_min.training.state import TrainingState
from electra_min.training.stopping import stop_when_asked


class Trainer:
    def __init__(
        self, objective: Objective, rows: Rows, config: TrainingConfig, hardware: Hardware
    ) -> None:
        self.objective = objective
        self.rows = hardware.set_up(objective, rows, config.batch_size)
        self.clip = config.clip
        self.hardware = hardware
        self.optimizer: torch.optim.Optimizer = make_optimizer(objective, config)
        # In fp16 the scaler multiplies the loss, or small gradients would round to zero.
        # In the other precisions it does nothing.
        is_fp16 = hardware.precision == "fp16"
        self.scaler = torch.amp.GradScaler(hardware.device.type, enabled=is_fp16)
        # A run has several processes, or worker threads, or neither. It never has both.
        self.ddp = DDP(objective) if world_size() > 1 else None
        self.threads = start_threads(objective, self.rows) if hardware.threads > 1 else None

    def step(self, indices: Array) -> Losses:
        """Update the weights once, from the batch of rows at `indices`. Returns its mean losses.

        Under torchrun, the batch's losses are the mean of what the processes return.
        """
        self.objective.train()
        counts = self.objective.counts(self.rows.batch(indices))
        if self.threads:
            # On a CPU, two threads each call `accumulate`, with a replica and half of the batch.
            halves = self.rows.share_out(indices, 2)
            losses = self.threads.run(self.accumulate, halves, counts)
        else:
            # Under torchrun each process takes a share of the batch. Otherwise this is all of it.
            share = self.rows.share_out(indices, world_size())[rank()]
            losses = self.accumulate(self.ddp or self.objective, share, counts)

        self.scaler.unscale_(self.optimizer)  # The clip must see the gradient's true size.
        if self.clip:
            nn.utils.clip_grad_norm_(self.objective.parameters(), self.clip)
        self.scaler.step(self.optimizer)  # This skips the update if a gradient overflowed.
        self.scaler.update()
        self.optimizer.zero_grad()
        return losses

    def accumulate(self, module: nn.Module, indices: Array, counts: Counts) -> Losses:
        """Forward and backward on these rows. `module` is the objective, its DDP or a replica."""
        loss_weight = world_size()  # DDP averages the processes' gradients, and we want their sum.
        if len(indices) == 0:  # A worker with no rows must still take part: row 0 counts for 0.
            indices = np.array([0])
            loss_weight = 0
        default_count = next(iter(counts.values()))
        losses: Losses = {}

        micro_batches = list(self.rows.micro_batches(indices, self.hardware.micro_batch_tokens))
        for micro_batch in micro_batches:
            batch = self.objective.prepare(self.rows.batch(micro_batch))
            batch = self.hardware.to_device(batch)
            is_last = micro_batch is micro_batches[-1]  # DDP exchanges gradients only after it.
            with self.ddp.no_sync() if self.ddp and not is_last else nullcontext():
                with self.hardware.autocast():
                    sums = module(batch)
                # Dividing by the whole batch's count makes the micro-batches' gradients add up to
                # the batch's.
                terms = []
                for name, summed in sums.items():
                    count = max(counts.get(name, default_count), 1)
                    loss = loss_weight * summed / count
                    terms.append(self.scaler.scale(loss))
                    losses[name] = losses.get(name, 0) + loss.detach()
                torch.autograd.backward(terms)  # This adds up the gradients of all the losses.
        return losses


def fit(
    objective: Objective,
    rows: Rows,
    evaluate: Callable[[], Scores],
    run: Run[TrainingConfig],
    on_step: Callable[[int], None] | None = None,
) -> RunResult:
    """Train from the run's last checkpoint to the end, and save the model.

    `on_step` is called with the step's number after each update.
    """
    if run.record.result:  # The run was resumed, and had already finished.
        return run.record.result
    config = run.config
    steps_per_epoch = math.ceil(len(rows) / config.batch_size)
    steps = config.max_steps or config.epochs * steps_per_epoch
    trainer = Trainer(objective, rows, config, run.hardware)
    state = TrainingState(objective, trainer.optimizer, trainer.scaler, run.keeps_best)
    monitor = Monitor(run, state, rows, steps, evaluate)
    steps_done = monitor.steps_done  # It is 0 unless the run goes on from a checkpoint.

    batches = shuffled_batches(len(rows), config.batch_size, config.seed)
    with stop_when_asked() as pending_signal:
        for step, indices in enumerate(islice(batches, steps_done, steps), steps_done + 1):
            # Seeding every step gives a resumed run the dropout of an unbroken one.
            torch.manual_seed(stable_hash(config.seed, f"step {step}") + rank())
            lr_share = schedule(step - 1, steps, config.warmup)
            for group in trainer.optimizer.param_groups:
                group["lr"] = group["peak_lr"] * lr_share
            losses = trainer.step(indices)

            monitor.log_step(step, config.lr * lr_share, losses, indices)
            if on_step:
                on_step(step)
            if step % (config.eval_every or steps_per_epoch) == 0 or step == steps:
                monitor.score(step)
            monitor.save_if_due(step, pending_signal())
    return monitor.finish()
