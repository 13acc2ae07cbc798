"""What `train.py`, `finetune.py` and `evaluate.py` do, for a port. `flags` are theirs, as in lr=1e-4 for --lr."""

import tempfile
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import torch

from data_prep.console import InputError
from data_prep.sources.negated_nli import SPLITS
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import NLI_TASKS
from electra_min.checkpoint.run import FIRST_STAGE
from electra_min.evaluation.candidate import score_set
from electra_min.evaluation.predictions import prediction_rows
from electra_min.evaluation.scoring import score_detection, score_pairs
from electra_min.porting.port import Detector, PairClassifier, Port, PortTokenizer
from electra_min.porting.run import PortRun
from electra_min.rtd.build import rtd_file
from electra_min.rtd.generator_pass import FREQUENCY
from electra_min.rtd.token_cache import token_file
from electra_min.settings import Settings
from electra_min.tasks.items import ItemEncoder
from electra_min.tasks.negate import forms_for, tested_sentences
from electra_min.tasks.sets import capped, probe_set, scoring_sets, training_sets
from electra_min.training.devices import choose_hardware
from electra_min.training.encoding import RowEncoder, say_truncated
from electra_min.training.inference import predict
from electra_min.training.loop import Scores
from electra_min.training.objectives import Classification, Detection

File = str | PathLike[str]


def pretrain(port: Port, out: File, **flags: Any) -> Scores:
    """Train the port itself by RTD. Returns the scores on the held-out rows."""
    settings = _settings(port, flags)
    if settings.generator == FREQUENCY:
        raise InputError(
            "A port has no WordPieces to draw by frequency. Name a generator, or give an RTD file as data."
        )
    run = PortRun(Path(out).expanduser(), settings)
    torch.manual_seed(settings.seed)
    model, path = Detector(port), rtd_file(settings)
    # Not in the cache: nothing tells us when the port's tokenizer changes.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        data = token_file(path, PortTokenizer(port), replace(settings, cache_dir=Path(scratch)))
        say_truncated(settings.data, data.truncated, settings.max_length)

        def score() -> Scores:
            return score_detection(
                predict(model, data.held_out, run.hardware), data.held_out, data.sources, data.rates
            )

        return Scores(run.train(Detection(model), data.train, score, {"data": path})["evaluation"])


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
    settings, files = _settings(port, {"epochs": 5} | flags), (_path(train), _path(dev))
    folder = Path(out).expanduser()
    own = {"task": _nli(task), "max_rows": max_rows, "columns": columns, "labels": labels}
    run = PortRun(folder, settings, **own, negate=negate or None)
    pairs, dev_pairs, names = training_sets(
        task, *files, settings.sources, PairReader(columns, labels)
    )
    pairs = capped(pairs, max_rows, settings.seed)
    stages = [(PortRun(folder / FIRST_STAGE, settings, **own) if negate else run, pairs.pairs)]
    if negate:
        spared = tested_sentences(settings.sources, fetch=bool(task))
        stages.append((run, pairs.pairs + forms_for(pairs, names, None, spared, settings.seed)))
    torch.manual_seed(settings.seed)
    model = PairClassifier(port, names, settings.max_length)
    encoder = RowEncoder(model.tokenizer, settings.max_length)
    dev_rows = encoder.pairs(dev_pairs.pairs, names)
    encoder.report("dev")

    def score() -> Scores:
        return {"dev": score_pairs(predict(model, dev_rows, run.hardware), dev_rows)}

    for stage, trained in stages:
        rows = encoder.pairs(trained, names)
        encoder.report("train")
        stage.train(
            Classification(model),
            rows,
            score,
            {"training file": pairs.path, "dev file": dev_pairs.path},
        )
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
) -> Scores:
    """The "sets" of `evaluate.py --json`, for what `finetune` returned. A file with no labels gets "predictions"."""
    settings = _settings(model, {"max_length": model.max_length} | flags)
    if bool(_nli(task)) == bool(file) or split not in SPLITS:
        raise InputError(f"Give either a task or a file. A split is one of {', '.join(SPLITS)}.")
    if task and sorted(wanted := NLI_TASKS[task].labels) != sorted(model.labels):
        raise InputError(
            f"The model's labels are {', '.join(model.labels)}, but {task}'s are {', '.join(wanted)}."
        )
    sets = scoring_sets(
        task,
        model.labels,
        split,
        settings.sources,
        file=_path(file),
        reader=PairReader(columns, labels),
    )
    sets |= {"negation-probes": probe_set(model.labels)} if probes else {}
    hardware, encoder, scores = (
        choose_hardware(settings),
        ItemEncoder(model.tokenizer, settings.max_length),
        {},
    )
    for name, some in sets.items():
        rows = encoder.pairs(some.pairs, model.labels)
        logits = predict(model.to(hardware.device), rows, hardware)
        answers, found = score_set(some, rows, logits, model.labels)
        scores[name] = found | {"truncated": encoder.report(name)}
        if not some.labelled:
            rows_out = prediction_rows(
                type(model.port).__name__, name, some.pairs, answers, model.labels
            )
            scores[name]["predictions"] = list(rows_out)
    return scores


def _settings(module: object, flags: dict[str, Any]) -> Settings:
    """Always plain: the fast paths know only our own encoder."""
    kinds = {
        flag.name: flag.type
        for flag in fields(Settings)
        if flag.name not in ("model", "plain", "compile")
    }
    if unknown := sorted(set(flags) - set(kinds)):
        raise InputError(f"A port takes no flag {', '.join(unknown)}.")
    flags = flags | {
        name: str(value)
        for name, value in flags.items()
        if isinstance(value, PathLike | torch.device)
    }
    flags |= {name: _path(value) for name, value in flags.items() if Path in get_args(kinds[name])}
    return Settings(**flags, model=type(module).__name__, plain=True)


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file).expanduser()


def _nli(task: str | None) -> str | None:
    if task and task not in NLI_TASKS:
        raise InputError(f"A port's task is one of {', '.join(NLI_TASKS)}, not {task}.")
    return task
