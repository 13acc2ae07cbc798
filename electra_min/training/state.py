"""The run folder's state to resume from: the weights, AdamW's averages, and the loss scale.

One file holds all of it, so that its parts cannot come from different steps.
"""

import json
from pathlib import Path

import torch
from safetensors import safe_open
from torch import nn

from data_prep.console import InputError
from electra_min.checkpoint.tensors import read_tensors, write_tensors


def save(
    path: Path,
    step: int,
    module: nn.Module,
    optimizer: torch.optim.Optimizer,
    scaler: torch.amp.GradScaler,
) -> None:
    tensors: dict[str, torch.Tensor] = {}
    for name, parameter in module.named_parameters():
        tensors[f"{name}/value"] = parameter
        for key, tensor in optimizer.state.get(parameter, {}).items():
            tensors[f"{name}/{key}"] = tensor
    progress = {"step": step, "scaler": scaler.state_dict()}
    write_tensors(path, tensors, {"progress": json.dumps(progress)})


def load(
    path: Path, module: nn.Module, optimizer: torch.optim.Optimizer, scaler: torch.amp.GradScaler
) -> int:
    """Returns the number of the step that was saved."""
    try:
        tensors = read_tensors(path)
    except InputError as error:
        raise InputError(
            f"{path} is cut short or damaged. Put back a whole copy; or move the folder away and "
            "start again, where it can still be the --model."
        ) from error
    for name, parameter in module.named_parameters():
        parameter.detach().copy_(tensors[f"{name}/value"])
        for key in ("step", "exp_avg", "exp_avg_sq"):
            tensor = tensors.get(f"{name}/{key}")
            if tensor is not None:
                optimizer.state[parameter][key] = tensor.to(parameter.device, copy=True)
    with safe_open(path, "pt") as file:
        progress = json.loads(file.metadata()["progress"])
    scaler.load_state_dict(progress["scaler"])
    return int(progress["step"])
