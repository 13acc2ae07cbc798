"""AdamW, and the schedule of its learning rate."""

import re
from collections import defaultdict

import torch
from torch import nn

from data_prep.files.console import say
from electra_min.training.config import TrainingConfig

BLOCK_NUMBER = re.compile(r"\b(?:blocks|layers?)\.(\d+)\.")  # Other encoders call a block a layer.


def depth_of(module: nn.Module) -> int:
    names = " ".join(dict(module.named_parameters()))
    return len(set(BLOCK_NUMBER.findall(names)))


def levels_below_head(name: str, depth: int) -> int:
    """0 for a parameter of the head, 1 for the top block, and so on down to the embeddings."""
    block = BLOCK_NUMBER.search(name)
    if block:
        return depth - int(block[1])
    if "embeddings." in name:
        return depth + 1
    return 0


def make_optimizer(module: nn.Module, config: TrainingConfig) -> torch.optim.AdamW:
    """Parameters are grouped by their peak learning rate and their weight decay."""
    depth = depth_of(module)
    if depth == 0 and config.layer_decay != 1:
        say("--layer-decay finds no layer.N or blocks.N here, so it lowers only the embeddings' lr")
    members = defaultdict(list)
    for name, parameter in module.named_parameters():
        peak_lr = config.lr * config.layer_decay ** levels_below_head(name, depth)
        is_bias_or_norm = parameter.ndim < 2
        weight_decay = 0.0 if is_bias_or_norm else config.weight_decay
        members[peak_lr, weight_decay].append(parameter)
    groups = []
    for (peak_lr, weight_decay), group in members.items():
        groups.append({"params": group, "peak_lr": peak_lr, "weight_decay": weight_decay})
    return torch.optim.AdamW(groups, config.lr, fused=True)


def schedule(steps_done: int, steps: int, warmup: float) -> float:
    """The share of the peak learning rate for the next step: linearly up, then linearly down."""
    warmup_steps = round(warmup * steps)
    if steps_done < warmup_steps:
        return steps_done / warmup_steps
    return (steps - steps_done) / (steps - warmup_steps)
