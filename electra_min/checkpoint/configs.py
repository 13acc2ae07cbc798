"""`config.json` to `Config`, and back."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from data_prep.console import InputError
from data_prep.sources.reading import read_json
from electra_min.model.config import Config

# What the encoder computes. A checkpoint that asks for anything else would load, and give wrong numbers.
FIXED = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
BERT_DEFAULTS = {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12}
LAYOUTS = {"electra": {}, "bert": BERT_DEFAULTS, "roberta": BERT_DEFAULTS | {"pad_token_id": 1}}


def typed_values(kind: type, stated: dict[str, Any], path: Path) -> dict[str, Any]:
    """Those of the stated values that are fields of this dataclass."""
    values = {}
    for field in fields(kind):
        if field.name in stated:
            value = values[field.name] = stated[field.name]
            if not isinstance(value, (int, float) if field.type is float else type(field.default)):
                raise InputError(
                    f"{path}: {field.name} is {value!r}, where a value like {field.default!r} belongs."
                )
    return values


def read_config(path: Path) -> Config:
    stated = {key: value for key, value in read_json(path).items() if value is not None}
    if stated.get("model_type") == "t5":
        raise InputError(
            f"{path} is a T5's, where an encoder is needed. A T5 serves --task afin and --affirm-model."
        )
    if stated.get("model_type") not in LAYOUTS:
        raise InputError(
            f"{path}: model_type is {stated.get('model_type')!r}; only {', '.join(LAYOUTS)} can be read. "
            "For other encoders, see docs/porting.md."
        )
    for key, supported in FIXED.items():
        if stated.get(key, supported) != supported:
            raise InputError(f"{path}: {key} is {stated[key]!r}; only {supported!r} is supported.")
    stated = LAYOUTS[stated["model_type"]] | stated
    if stated["model_type"] != "electra":
        stated["embedding_size"] = stated["hidden_size"]
    values = typed_values(
        Config, {key: value for key, value in stated.items() if key != "labels"}, path
    )
    names = stated.get(
        "id2label", {"0": "LABEL_0", "1": "LABEL_1"}
    )  # `transformers` leaves out this default
    if not isinstance(names, dict) or set(names) != {str(number) for number in range(len(names))}:
        raise InputError(f"{path}: id2label must name every output, from 0 up.")
    config = Config(**values, labels=tuple(str(names[str(number)]) for number in range(len(names))))
    if config.num_attention_heads < 1 or config.hidden_size % config.num_attention_heads:
        raise InputError(f"{path}: hidden_size is not a multiple of num_attention_heads.")
    return config


def public_config(config: Config, architecture: str) -> dict[str, Any]:
    public = asdict(config) | {
        "architectures": [config.model_type.title() + architecture],
        "hidden_act": "gelu",
    }
    if labels := public.pop("labels"):
        public |= {
            "id2label": dict(enumerate(labels)),
            "label2id": {name: n for n, name in enumerate(labels)},
        }
    return public
