"""`config.json` to `Config`, and back."""

from dataclasses import asdict, fields
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import Json, read_json
from electra_min.model.config import Config

# This is what our encoder computes. A model that asks for anything else would give wrong numbers.
FIXED = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
# Each layout has these values where its file is silent.
BERT_DEFAULTS = {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12}
LAYOUTS = {"electra": {}, "bert": BERT_DEFAULTS, "roberta": {**BERT_DEFAULTS, "pad_token_id": 1}}


class UnknownLayoutError(InputError):
    """The model or its tokenizer is of a kind that our own code lacks."""


def read_stated(path: Path) -> Json:
    """The values of a `config.json` that are not null."""
    return {key: value for key, value in read_json(path).items() if value is not None}


def typed_values(kind: type, stated: Json, path: Path) -> Json:
    """Those of the stated values that are fields of this dataclass."""
    values = {}
    for field in fields(kind):
        value = stated.get(field.name, field.default)
        allowed = (int, float) if field.type is float else type(field.default)
        if not isinstance(value, allowed):
            raise InputError(
                f"{path}: {field.name} is {value!r}, where a value like {field.default!r} belongs."
            )
        values[field.name] = value
    return values


def read_config(path: Path) -> Config:
    stated = read_stated(path)
    layout = stated.get("model_type")
    if layout == "t5":
        raise InputError(
            f"{path} is a T5's, where an encoder is needed. A T5 serves --task afin and "
            "--affirm-model."
        )
    if layout not in LAYOUTS:
        raise UnknownLayoutError(
            f"{path}: model_type is {layout!r}, and our encoder is one of {', '.join(LAYOUTS)}."
        )
    for key, supported in FIXED.items():
        if stated.get(key, supported) != supported:
            raise UnknownLayoutError(
                f"{path}: {key} is {stated[key]!r}, and our encoder has only {supported!r}."
            )
    stated = {**LAYOUTS[layout], **stated}
    if layout != "electra":
        stated["embedding_size"] = stated["hidden_size"]
    # `transformers` leaves these two names out of the file, since they are its default.
    names = stated.get("id2label", {"0": "LABEL_0", "1": "LABEL_1"})
    try:
        stated["labels"] = tuple(str(names[str(number)]) for number in range(len(names)))
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: id2label must name every output, from 0 up.") from error
    config = Config(**typed_values(Config, stated, path))
    if config.num_attention_heads < 1 or config.hidden_size % config.num_attention_heads:
        raise InputError(f"{path}: hidden_size is not a multiple of num_attention_heads.")
    return config


def public_config(config: Config, architecture: str) -> Json:
    public = asdict(config)
    public["architectures"] = [config.model_type.title() + architecture]
    public["hidden_act"] = "gelu"
    labels = public.pop("labels")
    if labels:
        public["id2label"] = dict(enumerate(labels))
        public["label2id"] = {label: number for number, label in enumerate(labels)}
    return public
