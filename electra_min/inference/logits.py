"""Run a model over rows on a device, without training it."""

import math

import numpy as np
import torch
from torch import Tensor

from data_prep.files.console import InputError
from electra_min.processes import gather, rank, world_size
from electra_min.training.batching import Array, Rows
from electra_min.training.devices import Hardware
from electra_min.training.objectives import Objective

# Autocast converts the weights once for each group of this many micro-batches, and not for each.
GROUP = 8


def predict(objective: Objective, rows: Rows, hardware: Hardware) -> list[Tensor]:
    """Each row's logits, in the order of the rows. Logits for tokens keep their padding."""
    hardware = hardware.suited_to(objective)
    rows = hardware.in_few_widths(rows, objective.model)
    by_row: dict[int, Array] = {}

    @torch.no_grad()
    def score(group: list[Array]) -> None:
        with hardware.autocast():
            for indices in group:
                logits = objective.logits(hardware.to_device(rows.batch(indices)))
                by_row.update(zip(indices.tolist(), logits.cpu().numpy(), strict=True))

    objective.eval()
    share = rows.indices[rank() :: world_size()]
    micro_batches = list(rows.micro_batches(share, hardware.micro_batch_tokens))
    count = 2 * math.ceil(len(micro_batches) / GROUP / 2)  # Two threads need an even number.
    groups = [micro_batches[n::count] for n in range(count)]
    hardware.run_all("score", score, list(filter(None, groups)))
    for theirs in gather(by_row):
        by_row.update(theirs)
    if not all(np.isfinite(logits).all() for logits in by_row.values()):
        raise InputError(
            "The model's output is not finite. Train with a lower --lr, or use --precision fp32."
        )
    return [torch.from_numpy(by_row[number]) for number in range(len(rows))]
