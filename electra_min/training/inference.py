"""Run a model over rows, without training it."""

from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from data_prep.console import InputError, tracked
from electra_min import processes
from electra_min.training.batching import Indices, Rows, to_device
from electra_min.training.devices import Hardware
from electra_min.training.workers import lane_pool


def predict(model: nn.Module, rows: Rows, hardware: Hardware, alone: bool = False) -> list[Tensor]:
    """Each row's logits, in the rows' order; those for tokens keep their padding. `alone`: without other processes."""

    @torch.inference_mode()
    def forward(indices: Indices) -> NDArray[Any]:
        batch = to_device(rows.batch(indices), hardware.device)
        with hardware.autocast():
            output: Tensor = model(
                *(batch[name] for name in ("ids", "mask", "segments") if name in batch)
            )
        return output.float().cpu().numpy()

    model.eval()
    first, step = (
        (0, 1) if alone else (processes.number(), processes.count())
    )  # each row goes to exactly one process
    parts = list(rows.micro_batches(np.arange(first, len(rows), step), hardware.micro_batch_tokens))
    outputs = (
        lane_pool(hardware.lanes).map(forward, parts) if hardware.lanes > 1 else map(forward, parts)
    )
    done = list(zip(tracked("score", parts), outputs, strict=True))
    logits: dict[int, Tensor] = {}
    for indices, output in done if alone else chain(*processes.gather(done)):
        if not np.isfinite(output).all():
            raise InputError(
                "The model's output is not finite. Train with a lower --lr, or use --precision fp32."
            )
        logits.update(zip(indices.tolist(), torch.from_numpy(output), strict=True))
    return [logits[number] for number in range(len(rows))]
