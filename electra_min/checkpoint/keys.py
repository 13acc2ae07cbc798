"""The names of our parameters, and their names in the public checkpoints.

keys.json has the table. Where a module of ours has several names, their tensors are stacked in that
order. `transformers` has no RTD head for RoBERTa, so it loads such a run as the bare encoder.
"""

import re
from pathlib import Path
from typing import Any

from data_prep.files.reading import read_json
from electra_min.model.heads import Model

NAMES = read_json(Path(__file__).with_name("keys.json"))
# A generator's output layer, which must equal its word embeddings, has one of these names.
TIED = NAMES["tied"]
REDUNDANT = NAMES["redundant"] + TIED
ENCODER_PREFIX = r"(?:(?:electra|bert|roberta)\.)?"  # A model with a head has it in its keys.
LANDMARK = ENCODER_PREFIX + r"embeddings\.word_embeddings\.weight"  # Every file has this key.


def head_names(kind: type[Model], model_type: str) -> Any:
    """Each layer of a head, with its public name. It is empty if the layout has no such head."""
    return NAMES.get(f"{model_type} {kind.__name__}", {})


def public_names(model: Model, parameter: str) -> list[str]:
    """The public tensors that make up one of ours, without a prefix such as `electra.`."""
    head = head_names(type(model), model.config.model_type)
    match parameter.split("."):
        case ["encoder", "embeddings", module, kind]:
            return [f"{NAMES['embeddings'][module]}.{kind}"]
        case ["encoder", "blocks", number, module, kind]:
            return [f"encoder.layer.{number}.{name}.{kind}" for name in NAMES["block"][module]]
        case ["head", module, kind]:
            return [f"{head[module]}.{kind}"]
        case _:
            return [head[parameter]]


def normalized(key: str) -> str:
    """A file's key as `public_names` spells it. Old BERT files say gamma and beta in a norm."""
    key = re.sub(f"^{ENCODER_PREFIX}", "", key)
    key = key.replace("LayerNorm.gamma", "LayerNorm.weight")
    return key.replace("LayerNorm.beta", "LayerNorm.bias")


def prefixed(name: str, model_type: str) -> str:
    if name.startswith(("embeddings", "encoder", "pooler")):
        return f"{model_type}.{name}"
    return name
