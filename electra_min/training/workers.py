"""Who computes a batch's gradient: one thread, several lanes of threads, or several processes.

All three see the same rows, and leave the same sum in the objective's `.grad`s.
"""

import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from electra_min import processes
from electra_min.model.dropout import drawing_from, new_stream
from electra_min.training.batching import Batch, Indices, Rows
from electra_min.training.devices import Hardware
from electra_min.training.objectives import Objective

Forward = Callable[[Batch], dict[str, Tensor]]
Backward = Callable[
    [Forward, Batch], Tensor
]  # runs one part forward and backward, and gives its loss


class Workers:
    """One thread, which takes the parts in turn."""

    def __init__(self, objective: Objective, rows: Rows, hardware: Hardware) -> None:
        self.objective, self.rows, self.hardware = objective, rows, hardware

    def parts(self, indices: Indices) -> list[Batch]:
        return [
            self.rows.batch(part)
            for part in self.rows.micro_batches(indices, self.hardware.micro_batch_tokens)
        ]

    def accumulate(self, backward: Backward, indices: Indices) -> Tensor:
        """Sum the gradients and the losses of these rows."""
        with drawing_from(new_stream()):
            return torch.stack(
                [backward(self.objective, part) for part in self.parts(indices)]
            ).sum()


class Lanes(Workers):
    """Each lane takes a share of the rows. On small layers that beats all threads meeting after every operation."""

    def __init__(self, objective: Objective, rows: Rows, hardware: Hardware) -> None:
        super().__init__(objective, rows, hardware)
        self.twins = [_twin(objective) for _ in range(hardware.lanes)]
        # The embeddings' gradients. To clear one at each step is much quicker than to allocate it again.
        self.tables = {
            m.weight: torch.empty_like(m.weight)
            for m in objective.modules()
            if isinstance(m, nn.Embedding)
        }

    def accumulate(self, backward: Backward, indices: Indices) -> Tensor:
        def lane(twin: Objective, share: Indices, stream: np.random.BitGenerator) -> list[Tensor]:
            with drawing_from(stream):
                return [backward(twin, part) for part in self.parts(share)]

        shares, streams = (
            self.rows.shares(indices, len(self.twins)),
            [new_stream() for _ in self.twins],
        )
        losses = [
            loss
            for some in lane_pool(len(self.twins)).map(lane, self.twins, shares, streams)
            for loss in some
        ]
        for twin in (
            self.twins
        ):  # in a fixed order, so that the sum is the same to the last bit in every run
            for parameter, own in zip(self.objective.parameters(), twin.parameters(), strict=True):
                if own.grad is None:
                    continue
                if parameter.grad is None and own.grad.is_sparse:
                    parameter.grad = self.tables[parameter].zero_()
                parameter.grad = (
                    own.grad if parameter.grad is None else parameter.grad.add_(own.grad)
                )
                own.grad = None
        return torch.stack(losses).sum()


class Processes(Workers):
    """Each process takes a share of the rows, and `DistributedDataParallel` adds up their gradients."""

    def __init__(self, objective: Objective, rows: Rows, hardware: Hardware) -> None:
        super().__init__(objective, rows, hardware)
        nccl = hardware.device.type == "cuda" and dist.is_nccl_available()
        self.group = dist.new_group(backend="nccl") if nccl else None
        self.parallel = DistributedDataParallel(objective, process_group=self.group)

    def accumulate(self, backward: Backward, indices: Indices) -> Tensor:
        share = self.rows.shares(indices, processes.count())[processes.number()]
        # DDP averages, where we want the sum. A process with no rows must still take part, so it runs one for nothing.
        weight, parts = (
            (processes.count(), self.parts(share)) if len(share) else (0, self.parts(indices[:1]))
        )

        def forward(batch: Batch) -> dict[str, Tensor]:
            return {name: weight * loss for name, loss in self.parallel(batch).items()}

        total = torch.zeros((), device=self.hardware.device)
        with drawing_from(new_stream()):
            for part in parts:
                with nullcontext() if part is parts[-1] else self.parallel.no_sync():
                    total += backward(forward, part)
        dist.all_reduce(total, group=self.group)
        return total / processes.count()


def choose_workers(objective: Objective, rows: Rows, hardware: Hardware) -> Workers:
    if processes.count() > 1:
        return Processes(objective, rows, hardware)
    if hardware.lanes > 1 and not _draws_from_torch(objective, rows):
        return Lanes(objective, rows, hardware)
    return Workers(objective, rows, hardware)


@cache
def lane_pool(lanes: int) -> ThreadPoolExecutor:
    """A thread for each lane, with its share of torch's threads."""
    threads = max(torch.get_num_threads() // lanes, 1)

    def limit() -> None:
        torch.get_num_threads()  # a new thread's first call resets its count, so that must come before ours
        torch.set_num_threads(threads)

    return ThreadPoolExecutor(lanes, initializer=limit)


def _twin(objective: Objective) -> Objective:
    """A copy with the very same weights in memory, but gradients of its own."""
    shared = {id(p): nn.Parameter(p.detach(), p.requires_grad) for p in objective.parameters()}
    twin = copy.deepcopy(objective, shared).train()
    for module in twin.modules():
        if isinstance(module, nn.Embedding):
            module.sparse = (
                True  # or each part would clear and add a gradient the size of the vocabulary
            )
    return twin


@torch.no_grad()
def _draws_from_torch(objective: Objective, rows: Rows) -> bool:
    """Whether it uses torch's one generator, as joint training does. Lanes would race for it, and no run repeat."""
    with drawing_from(new_stream()):
        before = torch.get_rng_state()
        objective.train()(objective.prepare(rows.batch(np.arange(1))))
    return not torch.equal(before, torch.get_rng_state())
