"""The run folder of a module whose layout we do not know."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from data_prep.console import InputError
from electra_min import processes
from electra_min.checkpoint import hub
from electra_min.checkpoint.run import Run, check_finite
from electra_min.checkpoint.tensors import read_tensors, write_tensors
from electra_min.settings import Settings
from electra_min.training.batching import Rows
from electra_min.training.devices import choose_hardware
from electra_min.training.loop import Scores, fit
from electra_min.training.objectives import Objective


class PortRun(Run):
    """Its weights are saved under their own names, with no config and no tokenizer."""

    def __init__(self, folder: Path, settings: Settings, **others: object) -> None:
        processes.require_one("A port")
        given = asdict(settings) | others
        super().__init__(
            folder,
            {name: str(v.absolute()) if isinstance(v, Path) else v for name, v in given.items()},
        )
        self.training, self.hardware = settings, choose_hardware(settings, self.record)

    def train(
        self,
        objective: Objective,
        rows: Rows,
        evaluate: Callable[[], Scores],
        files: dict[str, Path],
    ) -> Scores:
        """Leaves the run's last weights in the model, also if it had finished before."""
        self.module: nn.Module = objective.model
        tokens = map(torch.from_numpy, (rows.per_token["ids"].copy(), rows.lengths))
        hashes = {"model": _hash(self.module.state_dict().values()), "vocabulary": _hash(tokens)}
        if self.record.get("inputs", hashes)["model"] != hashes["model"]:
            raise InputError(
                f"Cannot resume {self.folder}: its model has changed. Make the port anew, as it was when that run "
                "began: if any of its weights are random, after the same torch.manual_seed."
            )
        self.describe(files, hashes, **self.hardware.choices)
        if "result" in self.record:
            self.module.load_state_dict(read_tensors(self.folder / hub.WEIGHTS[0]))
        else:
            self.finish(fit(objective, rows, evaluate, self.training, self.hardware, self))
        self.module.eval()
        return Scores(self.record["result"])

    def _save_models(self) -> None:
        check_finite(self.module)
        write_tensors(self.folder / hub.WEIGHTS[0], self.module.state_dict(), {"format": "pt"})


def _hash(tensors: Iterable[Tensor]) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
