"""Run a model over rows on a device, without training it."""

from itertools import chain

import numpy as np
import torch
from torch import Tensor

from data_prep.console import InputError, tracked
from electra_min import processes
from electra_min.training.batching import Array, Rows
from electra_min.training.devices import Hardware
from electra_min.training.objectives import Objective


def predict(objective: Objective, rows: Rows, hardware: Hardware) -> list[Tensor]:
    """Each row's logits, in the order of the rows. Logits for tokens keep their padding."""

    @torch.no_grad()
    def forward(group: list[Array]) -> list[tuple[Array, Array]]:
        outputs = []
        with hardware.autocast():
            for indices in group:
                logits = objective.logits(hardware.to_device(rows.batch(indices)))
                outputs.append((indices, logits.cpu().numpy()))
        return outputs

    objective.eval()
    share = np.arange(processes.rank(), len(rows), processes.world_size())
    micro_batches = list(rows.micro_batches(share, hardware.micro_batch_tokens))
    # Autocast converts the weights once for each group, and not once for each micro-batch.
    count = min(len(micro_batches), 2 + len(micro_batches) // 16 * 2)
    groups = [micro_batches[n::count] for n in range(count)]
    results = []
    for _, outputs in zip(tracked("score", groups), hardware.map(forward, groups), strict=True):
        results += outputs
    by_row: dict[int, Tensor] = {}
    for indices, output in chain(*processes.gather(results)):
        if not np.isfinite(output).all():
            raise InputError(
                "The model's output is not finite. Train with a lower --lr, or use "
                "--precision fp32."
            )
        by_row.update(zip(indices.tolist(), torch.from_numpy(output), strict=True))
    return [by_row[number] for number in range(len(rows))]
