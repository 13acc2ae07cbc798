"""What only makes a GPU faster: batches of few shapes, and --compile (docs/training.md).

None of it changes the mathematics. A small model keeps a GPU waiting for kernel launches. A CUDA
graph replays them all at once, but only for a shape that it has met. So --compile makes the forward
pass and the loss one graph, of few shapes.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from electra_min.processes import world_size
from electra_min.training.batching import Array, Rows
from electra_min.training.objectives import Objective

WIDTHS = 4


def width_step_on(device: torch.device) -> int:
    """A GPU plans its kernels for each new shape, which can take a second. So it gets few."""
    return 1 if device.type == "cpu" else 16


def round_up(length: int, step: int) -> int:
    return step * math.ceil(length / step)


@dataclass(frozen=True, eq=False)
class FewWidths(Rows):
    """A batch's width is rounded up to a multiple of `width_step`, but not beyond `widest`."""

    width_step: int
    widest: int

    def width(self, lengths: Array) -> int:
        return min(round_up(lengths.max(), self.width_step), self.widest)


@dataclass(frozen=True, eq=False)
class FewShapes(FewWidths):
    """A full micro-batch has one of four widths, and a short one has the greatest.

    Only a batch's remainder, and that of the epoch's last batch, are short. That is six shapes.
    """

    full: int  # A full micro-batch has this many rows.

    def width(self, lengths: Array) -> int:
        if len(lengths) != self.full:
            return self.widest
        return super().width(lengths)

    def micro_batches(self, indices: Array, tokens: int) -> Iterator[Array]:
        cuts = range(self.full, len(indices), self.full)
        yield from np.split(self.longest_first(indices), cuts)

    def share_out(self, indices: Array, workers: int) -> list[Array]:
        return [self.longest_first(indices)[number::workers] for number in range(workers)]


def compile_step(
    objective: Objective, rows: Rows, batch_size: int, device: torch.device, micro_batch_tokens: int
) -> Rows:
    """Compile the objective's forward pass. Returns the rows to train it on."""
    from torch._dynamo import config

    torch.compiler.reset()  # An earlier run's shapes would count against torch's limit of eight.
    config.optimize_ddp = False  # It would cut the graph at DDP's buckets.
    # Joint training and T5 prepare their batches, and multiple choice takes its rows apart. Their
    # shapes depend on the data.
    if type(objective).prepare is not Objective.prepare or "choice" in rows.per_token:
        compile_blocks(objective)
        return rows
    longest = int(rows.lengths.max())
    share = math.ceil(min(batch_size, len(rows)) / world_size())
    full = min(max(micro_batch_tokens // longest, 1), share)
    # A replay overwrites the gradients of the last one, so it cannot add up micro-batches.
    replays = device.type == "cuda" and full == share
    objective.compile(dynamic=False, mode="reduce-overhead" if replays else None)
    columns = (rows.per_token, rows.per_row, rows.starts, rows.lengths)
    return FewShapes(*columns, width_step=math.ceil(longest / WIDTHS), widest=longest, full=full)


def compile_blocks(model: nn.Module) -> None:
    """For any shapes. The blocks share one compiled graph, which is quick to make."""
    for blocks in model.modules():
        if isinstance(blocks, nn.ModuleList):
            for block in blocks:
                block.compile(dynamic=True)
