"""The loaders of the Python interface. T5 is imported only when one of them is called."""

import os
from collections.abc import Sequence

from torch import nn

from electra_min.checkpoint import hub, vocabulary
from electra_min.checkpoint.configs import UnknownLayoutError
from electra_min.checkpoint.hub import ModelName
from electra_min.checkpoint.load import load_adapter, loader_for
from electra_min.checkpoint.models import Checkpoint
from electra_min.evaluation.config import ModelsConfig
from electra_min.flags import AffirmFlags
from electra_min.inference.predictor import Predictor
from electra_min.inference.zero_shot import ZeroShot
from electra_min.tokenizers.base import Tokenizer
from electra_min.training.devices import choose_hardware


def load_classifier(
    name: ModelName,
    device: str = "auto",
    precision: str = "fp32",
    max_length: int | None = None,
    affirm_file: ModelName | None = None,
    affirm_model: str | None = None,
    port: str | None = None,
    candidates: Sequence[str] = (),
    template: str = ModelsConfig.template,
) -> Predictor:
    """A run, or a hub name or folder. A row is cut as in `evaluate.py`, and is then marked.

    `affirm_file` and `affirm_model` say where a run's interpretations have moved to. A port's run
    needs its class, as port="FILE.py:CLASS". With `candidates`, a model of NLI gives each text one
    of those labels, zero-shot.
    """
    from electra_min.affirmative.interpretations import interpreter_for

    model = os.fspath(name)
    flags = {"device": device, "precision": precision, "max_length": max_length, "port": port}
    config = ModelsConfig.from_flags({"models": [model], **flags})
    parts = (loader_for(port)(model), choose_hardware(config).for_serving(), max_length)
    predictor = ZeroShot(*parts, candidates, template) if candidates else Predictor(*parts)
    predictor.require_labels()
    if predictor.record and predictor.record.config(AffirmFlags).is_affirmed:
        moved = AffirmFlags.from_flags({"affirm_file": affirm_file, "affirm_model": affirm_model})
        interpreter = interpreter_for(moved, config, predictor.record)
        assert interpreter
        predictor.interpret = interpreter.add_to
    return predictor


def load_model(name: ModelName) -> nn.Module:
    """A hub name or a folder as a model in evaluation mode, with its own or a fresh RTD head."""
    from electra_min.affirmative import t5_files

    if t5_files.is_t5(hub.resolve(name).with_name("config.json")):
        return t5_files.load_t5(name)
    try:
        return Checkpoint(name).saved_model()
    except UnknownLayoutError as error:
        return load_adapter(name, error).saved_model()


def load_tokenizer(name: ModelName) -> Tokenizer:
    """The tokenizer of a hub name or a folder."""
    from electra_min.affirmative import t5_files, t5_tokenizer

    try:
        return vocabulary.load_tokenizer(name)
    except UnknownLayoutError as error:
        path = hub.resolve(name, hub.VOCABULARY)
        config = path.with_name("config.json")  # XLM-R has T5's kind of pieces, but other ids.
        if t5_tokenizer.holds_one(path) and (not config.exists() or t5_files.is_t5(config)):
            return t5_tokenizer.load(path)
        return load_adapter(name, error).tokenizer
