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

    @torch.inference_mode()
    def forward(indices: Array) -> Array:
        with hardware.autocast():
            logits = objective.logits(hardware.to_device(rows.batch(indices)))
        return logits.cpu().numpy()

    objective.eval()
    share = np.arange(processes.rank(), len(rows), processes.world_size())
    micro_batches = list(rows.micro_batches(share, hardware.micro_batch_tokens))
    outputs = hardware.map(forward, micro_batches)
    results = list(zip(tracked("score", micro_batches), outputs, strict=True))
    by_row: dict[int, Tensor] = {}
    for indices, output in chain(*processes.gather(results)):
        if not np.isfinite(output).all():
            raise InputError(
                "The model's output is not finite. Train with a lower --lr, or use "
                "--precision fp32."
            )
        by_row.update(zip(indices.tolist(), torch.from_numpy(output), strict=True))
    return [by_row[number] for number in range(len(rows))]
