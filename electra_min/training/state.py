"""The run folder's state to resume from: the weights, AdamW's averages, and the loss scale.

One file holds all of it, so that its parts cannot come from different steps.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from torch import nn

from data_prep.console import InputError
from electra_min.checkpoint.tensors import Tensors, read_tensors, write_tensors


@dataclass(frozen=True)
class TrainingState:
    module: nn.Module
    optimizer: torch.optim.Optimizer
    scaler: torch.amp.GradScaler

    def save(self, path: Path, step: int) -> None:
        tensors: Tensors = {}
        for name, parameter in self.module.named_parameters():
            tensors[f"{name}/value"] = parameter
            for key, tensor in self.optimizer.state.get(parameter, {}).items():
                tensors[f"{name}/{key}"] = tensor
        progress = {"step": step, "scaler": self.scaler.state_dict()}
        write_tensors(path, tensors, progress=json.dumps(progress))

    def load(self, path: Path) -> int:
        """Returns the number of the step that was saved."""
        try:
            tensors = read_tensors(path)
        except InputError as error:
            raise InputError(
                f"{path} is cut short or damaged. Put back a whole copy; or move the folder away "
                "and start again, where it can still be the --model."
            ) from error
        for name, parameter in self.module.named_parameters():
            parameter.detach().copy_(tensors[f"{name}/value"])
            for key in ("step", "exp_avg", "exp_avg_sq"):
                tensor = tensors.get(f"{name}/{key}")
                if tensor is not None:
                    self.optimizer.state[parameter][key] = tensor.to(parameter.device, copy=True)
        with safe_open(path, "pt") as file:
            progress = json.loads(file.metadata()["progress"])
        self.scaler.load_state_dict(progress["scaler"])
        return int(progress["step"])
