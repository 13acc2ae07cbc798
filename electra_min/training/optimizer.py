"""AdamW's parameter groups, and the learning rate's schedule."""

import re
from collections import defaultdict

import torch
from torch import nn

from electra_min.settings import Settings

BLOCK = re.compile(
    r"\b(?:blocks|layers?)\.(\d+)\."
)  # in our names, and in those usual for a ported encoder


def make_optimizer(module: nn.Module, settings: Settings) -> torch.optim.AdamW:
    """Each group's "peak_lr" is the head's, times `layer_decay` for each level that it lies below the head."""
    parameters = dict(module.named_parameters())
    blocks = {name: int(match[1]) for name in parameters if (match := BLOCK.search(name))}
    depth = max(blocks.values(), default=-1) + 1
    groups = defaultdict(list)
    for name, parameter in parameters.items():
        below = (
            depth - blocks[name] if name in blocks else depth + 1 if "embeddings." in name else 0
        )
        decay = settings.weight_decay if parameter.ndim > 1 else 0.0  # none on biases and norms
        groups[settings.lr * settings.layer_decay**below, decay].append(parameter)
    return torch.optim.AdamW(
        [
            {"params": members, "peak_lr": lr, "weight_decay": decay}
            for (lr, decay), members in groups.items()
        ],
        fused=True,
    )


def schedule(step: int, steps: int, warmup: float) -> float:
    """The share of the peak learning rate at `step`, counted from 0: linearly up, then linearly down."""
    rising = round(warmup * steps)
    return step / rising if step < rising else (steps - step) / (steps - rising)
