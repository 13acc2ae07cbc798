"""The run folder's state to resume from: the weights, AdamW's averages, and the loss scale.

One file holds all of it, so that its parts cannot come from different steps.
"""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import torch
from safetensors import safe_open
from torch import nn

from data_prep.files.console import InputError, say
from electra_min.checkpoint.tensors import Tensors, read_tensors, write_tensors
from electra_min.training.record import RunResult, Scores


@dataclass
class TrainingState:
    module: nn.Module
    optimizer: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    keeps_best: bool = False
    # With --keep-best, these are the step, the scores and the weights of the best evaluation.
    best: tuple[int, Scores] | None = None
    best_weights: Tensors = field(default_factory=dict)

    def _weights(self) -> Tensors:
        """The parameters, and what else is learned, such as the means of a port's batch norm."""
        saved = self.module.state_dict()
        buffers = {name: buffer for name, buffer in self.module.named_buffers() if name in saved}
        return {**dict(self.module.named_parameters()), **buffers}

    def note_scores(self, step: int, scores: Scores) -> None:
        if not self.keeps_best:
            return
        if not self.best or _merit(scores) > _merit(self.best[1]):
            self.best = (step, scores)
            for name, weight in self._weights().items():
                self.best_weights[name] = weight.detach().to("cpu", copy=True)

    def end_on_best(self, result: RunResult) -> RunResult:
        if not self.best:
            return result
        step, scores = self.best
        say(f"Keeping the model of step {step}, which did best on dev")
        for name, weight in self._weights().items():
            weight.detach().copy_(self.best_weights.get(name, weight))
        return replace(result, evaluation=scores, best_step=step)

    def save(self, path: Path, step: int) -> None:
        tensors: Tensors = {}
        for name, weight in self._weights().items():
            tensors[f"{name}/value"] = weight
            for key, tensor in self.optimizer.state.get(weight, {}).items():
                tensors[f"{name}/{key}"] = tensor
        for name, tensor in self.best_weights.items():
            tensors[f"{name}/best"] = tensor
        progress = {"step": step, "scaler": self.scaler.state_dict(), "best": self.best}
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
        for name, weight in self._weights().items():
            # A stored state may have no buffers.
            if f"{name}/value" in tensors or isinstance(weight, nn.Parameter):
                weight.detach().copy_(tensors[f"{name}/value"])
            if f"{name}/best" in tensors:
                self.best_weights[name] = tensors[f"{name}/best"].clone()
            for key in ("step", "exp_avg", "exp_avg_sq"):
                tensor = tensors.get(f"{name}/{key}")
                if tensor is not None:
                    self.optimizer.state[weight][key] = tensor.to(weight.device, copy=True)
        with safe_open(path, "pt") as file:
            progress = json.loads(file.metadata()["progress"])
        if progress["scaler"]:  # Only a run that was in fp16 has a loss scale.
            self.scaler.load_state_dict(progress["scaler"])
        self.best = progress.get("best")
        return int(progress["step"])


def _merit(scores: Scores) -> tuple[float, float]:
    """Accuracy on dev, or for STS-B Spearman's correlation. Of equals, the lower loss wins."""
    dev = scores["dev"]
    return dev.get("accuracy") or dev.get("spearman") or 0, -(dev["loss"] or 0)
