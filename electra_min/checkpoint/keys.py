"""The names of our parameters, and their names in the public checkpoints.

Where a module of ours has several names, their tensors are stacked in that order.
"""

import re

from electra_min.model.embedder import Headless
from electra_min.model.heads import Classifier, Discriminator, Generator, Model

EMBEDDINGS = {
    "word": "embeddings.word_embeddings",
    "position": "embeddings.position_embeddings",
    "segment": "embeddings.token_type_embeddings",
    "norm": "embeddings.LayerNorm",
    "project": "embeddings_project",
}
BLOCK = {
    "qkv": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attention_out": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "up": ["intermediate.dense"],
    "down": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}
RTD_HEAD = {
    "dense": "discriminator_predictions.dense",
    "out": "discriminator_predictions.dense_prediction",
}
LABEL_HEAD = {"dense": "classifier.dense", "out": "classifier.out_proj"}
HEADS: dict[tuple[str, type[Model]], dict[str, str]] = {
    ("electra", Discriminator): RTD_HEAD,
    ("roberta", Discriminator): RTD_HEAD,
    ("electra", Classifier): LABEL_HEAD,
    ("roberta", Classifier): LABEL_HEAD,
    ("bert", Classifier): {"dense": "pooler.dense", "out": "classifier"},
    ("electra", Generator): {
        "dense": "generator_predictions.dense",
        "norm": "generator_predictions.LayerNorm",
        "vocabulary_bias": "generator_lm_head.bias",
    },
    ("bert", Generator): {
        "dense": "cls.predictions.transform.dense",
        "norm": "cls.predictions.transform.LayerNorm",
        "vocabulary_bias": "cls.predictions.bias",
    },
    ("roberta", Generator): {
        "dense": "lm_head.dense",
        "norm": "lm_head.layer_norm",
        "vocabulary_bias": "lm_head.bias",
    },
}
ARCHITECTURES: dict[type[Model], str] = {
    Discriminator: "ForPreTraining",
    Generator: "ForMaskedLM",
    Classifier: "ForSequenceClassification",
    Headless: "Model",
}
# A generator's output layer, which must equal its word embeddings, has one of these names.
TIED = ("generator_lm_head.weight", "cls.predictions.decoder.weight", "lm_head.decoder.weight")
REDUNDANT = (
    *TIED,
    "embeddings.position_ids",
    "embeddings.token_type_ids",
    "cls.predictions.decoder.bias",
    "lm_head.decoder.bias",
)
ENCODER_PREFIX = r"(?:(?:electra|bert|roberta)\.)?"  # A model with a head has it in its keys.
LANDMARK = ENCODER_PREFIX + r"embeddings\.word_embeddings\.weight"  # Every file has this key.


def public_names(model: Model, parameter: str) -> list[str]:
    """The public tensors that make up one of ours, without a prefix such as `electra.`."""
    head = HEADS.get((model.config.model_type, type(model)), {})
    match parameter.split("."):
        case ["encoder", "embeddings", module, kind]:
            return [f"{EMBEDDINGS[module]}.{kind}"]
        case ["encoder", "blocks", number, module, kind]:
            return [f"encoder.layer.{number}.{name}.{kind}" for name in BLOCK[module]]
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
