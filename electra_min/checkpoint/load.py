"""The `Backbone` for a model's name: our own encoder if it has the layout, else the adapter."""

import importlib.util
import os

from data_prep.files.console import InputError
from electra_min.checkpoint.backbone import Backbone
from electra_min.checkpoint.configs import UnknownLayoutError
from electra_min.checkpoint.hub import ModelName
from electra_min.checkpoint.models import Checkpoint
from electra_min.processes import rank_zero_first


def load_backbone(name: str) -> Backbone:
    with rank_zero_first():
        try:
            return Checkpoint(name).with_tokenizer()
        except UnknownLayoutError as error:
            return load_adapter(name, error)


def load_adapter(name: ModelName, cause: UnknownLayoutError) -> Backbone:
    if not importlib.util.find_spec("transformers"):
        raise InputError(
            f"{cause} Other encoders need the `transformers` extra: in the project's folder, run "
            'pip install -e ".[transformers]"'
        ) from cause
    from electra_min.checkpoint.adapter import Adapter

    return Adapter(os.path.expanduser(name))
