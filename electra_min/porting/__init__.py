"""Run the three scripts on a port from Python: any `nn.Module` that fits `Port` (docs/porting.md).

The `flags` are the scripts' own, as in lr=1e-4 for --lr.
"""

from dataclasses import fields
from os import PathLike
from typing import Any, cast
from weakref import WeakKeyDictionary

import torch

from data_prep.files.console import InputError
from data_prep.files.reading import Json
from electra_min.checkpoint.port import PairClassifier, Port, PortBackbone
from electra_min.cli import load_script
from electra_min.evaluation.config import EvaluateConfig
from electra_min.flags import C, FlagValues
from electra_min.output import to_json
from electra_min.processes import require_one_process
from electra_min.rtd.config import PretrainConfig
from electra_min.tasks.config import FinetuneConfig
from electra_min.training.config import TrainingConfig
from electra_min.training.run import CannotResumeError, sole_run

__all__ = ["Port", "evaluate", "finetune", "pretrain"]

File = str | PathLike[str]
CONFIGS = (PretrainConfig, FinetuneConfig, EvaluateConfig)
# The functions below set these flags themselves.
NOT_FOR_A_PORT = {"port", "model", "models", "out", "plain", "not_given"}
# Training a port changes its earlier classifiers too, so only that of its last run can be scored.
LAST_RUN: WeakKeyDictionary[Port, str] = WeakKeyDictionary()


def pretrain(port: Port, out: File, **flags: Any) -> Json:
    """Train the port itself by RTD. Returns the scores on the held-out rows."""
    backbone = PortBackbone(port)
    config = _config(PretrainConfig, flags, port=backbone.name, out=out)
    return dict(_train("train", config, backbone)["evaluation"])


def finetune(port: Port, out: File, task: str | None = None, **flags: Any) -> PairClassifier:
    """Train the port itself under a fresh head, on a task or on your own files."""
    backbone = PortBackbone(port)
    config = _config(FinetuneConfig, {"task": task, **flags}, port=backbone.name, out=out)
    _train("finetune", config, backbone)
    model = cast(PairClassifier, backbone.model)
    model.run = LAST_RUN[port]
    return model


def evaluate(model: PairClassifier, task: str | None = None, **flags: Any) -> Json:
    """The "sets" of `evaluate.py --json`. A file without labels has its "predictions" there."""
    port = model.tokenizer.port
    if LAST_RUN.get(port, model.run) != model.run:
        raise InputError(
            f"This classifier's port has been set to train again, into {LAST_RUN[port]}. To score "
            f"{model.run}, make a new port, and repeat the calls that made it with resume=True."
        )
    backbone = PortBackbone(port)
    config = _config(
        EvaluateConfig, {"task": task, **flags}, port=backbone.name, models=[model.run]
    )
    backbone.name = model.run
    backbone.model = model
    backbone.labels = model.labels
    result = to_json(load_script("evaluate").main(config, lambda _: backbone))
    sets = dict(result["sets"])
    if "predictions" in result:  # Of all the sets, only a user's file can lack labels.
        sets[result["predictions"][0]["set"]]["predictions"] = result["predictions"]
    return sets


def _config(kind: type[C], flags: FlagValues, **given: Any) -> C:
    """Another script's flag is passed over, so that one dictionary can serve an experiment."""
    require_one_process("A port")
    known = {entry.name for config in CONFIGS for entry in fields(config)} - NOT_FOR_A_PORT
    for name, value in flags.items():
        if name not in known:
            raise InputError(f"A port takes no flag {name}. It takes {', '.join(sorted(known))}.")
        if name == "by" and isinstance(value, str):  # The flag can be given several times.
            value = [value]
        if value is not None:
            given[name] = str(value) if isinstance(value, PathLike | torch.device) else value
    return kind.from_flags(given)


def _train(script: str, config: TrainingConfig, backbone: PortBackbone) -> Any:
    folder = str(config.out.absolute())
    LAST_RUN[backbone.port] = folder  # A run that stops halfway has changed the port too.
    try:
        with sole_run(config.out):
            result = load_script(script).main(config, backbone.load)
    except CannotResumeError as error:
        raise InputError(
            f"{error} Resuming needs the run's own flags and data, and the port made anew as it "
            "was then: if any of its weights are random, after the same torch.manual_seed. If it "
            "was pretrained, repeat that call first, also with resume=True."
        ) from error
    # A run that had finished before took no step just now, so its weights are only in its folder.
    backbone.load(folder).model.eval()
    return to_json(result)
