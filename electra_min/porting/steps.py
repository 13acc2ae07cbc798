"""Run the three scripts on a port. The `flags` are theirs, as in lr=1e-4 for --lr."""

from dataclasses import fields
from os import PathLike
from typing import Any, cast

import torch

from data_prep.files.console import InputError
from data_prep.files.reading import Json
from data_prep.sources.pairs import NLI_TASKS
from electra_min.checkpoint.load import FREQUENCY
from electra_min.evaluation.config import EvaluateConfig
from electra_min.flags import C, FlagValues
from electra_min.output import to_json
from electra_min.porting.port import PairClassifier, Port, PortBackbone
from electra_min.processes import require_one_process
from electra_min.rtd.config import PretrainConfig
from electra_min.script_loader import load_script
from electra_min.tasks.config import FinetuneConfig
from electra_min.training.config import TrainingConfig
from electra_min.training.record import RunRecord, read_record
from electra_min.training.run import CannotResumeError, sole_run

File = str | PathLike[str]
# All three functions take these flags, so that one dictionary of them can serve an experiment.
SHARED_FLAGS = {entry.name for entry in fields(PretrainConfig)}
SHARED_FLAGS -= {"model", "out", "plain", "compile", "joint"}
SHARED_FLAGS |= {"keep_best", "dev_rows", "predictions", "contrast"}


def pretrain(port: Port, out: File, **flags: Any) -> Json:
    """Train the port itself by RTD. Returns the scores on the held-out rows."""
    backbone = PortBackbone(port)
    config = _config(PretrainConfig, flags, model=backbone.name, out=out)
    if config.generator == FREQUENCY:
        raise InputError(
            "A port has no WordPieces to draw by frequency. Name a generator, or give an RTD file "
            "as data."
        )
    return dict(_train("train", config, backbone)["evaluation"])


def finetune(
    port: Port,
    out: File,
    task: str | None = None,
    train: File | None = None,
    dev: File | None = None,
    max_rows: int | None = None,
    columns: str | None = None,
    labels: str | None = None,
    negate: bool = False,
    **flags: Any,
) -> PairClassifier:
    """Train the port itself under a fresh head, on a task of NLI or on your own pair files."""
    backbone = PortBackbone(port)
    config = _config(
        FinetuneConfig,
        flags,
        model=backbone.name,
        out=out,
        task=task,
        train=train,
        dev=dev,
        max_rows=max_rows,
        columns=columns,
        labels=labels,
        negate=negate,
    )
    _train("finetune", config, backbone)
    model = cast(PairClassifier, backbone.model)
    model.max_length = cast(RunRecord, read_record(config.out)).max_length
    model.data_dir = config.sources
    return model


def evaluate(
    model: PairClassifier,
    task: str | None = None,
    file: File | None = None,
    split: str = "held-out",
    probes: bool = False,
    columns: str | None = None,
    labels: str | None = None,
    **flags: Any,
) -> Json:
    """The "sets" of `evaluate.py --json`. A file without labels has its "predictions" there."""
    backbone = PortBackbone(model.tokenizer.port)
    backbone.model = model
    backbone.labels = model.labels
    flags.setdefault("max_length", model.max_length)
    flags.setdefault("data_dir", model.data_dir)
    config = _config(
        EvaluateConfig,
        flags,
        models=[backbone.name],
        task=task,
        file=file,
        split=split,
        probes=probes,
        columns=columns,
        labels=labels,
    )
    result = to_json(load_script("evaluate").main(config, backbone.load))
    sets = dict(result["sets"])
    if "predictions" in result:  # Of all the sets, only a user's file can lack labels.
        sets[result["predictions"][0]["set"]]["predictions"] = result["predictions"]
    return sets


def _config(kind: type[C], flags: FlagValues, **arguments: Any) -> C:
    """It is always plain, since a user's module may not be safe to copy into worker threads."""
    require_one_process("A port")
    unknown = sorted(flags.keys() - SHARED_FLAGS)
    if unknown:
        raise InputError(
            f"A port takes no flag {', '.join(unknown)}. Besides each function's own arguments, it "
            f"takes {', '.join(sorted(SHARED_FLAGS))}."
        )
    task = arguments.get("task")
    if task and task not in NLI_TASKS:
        raise InputError(f"A port's task is one of {', '.join(NLI_TASKS)}, not {task}.")
    for name, value in flags.items():
        arguments[name] = str(value) if isinstance(value, PathLike | torch.device) else value
    return kind.from_flags({**arguments, "plain": True})


def _train(script: str, config: TrainingConfig, backbone: PortBackbone) -> Any:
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
    backbone.load(str(config.out.absolute())).model.eval()
    return to_json(result)
