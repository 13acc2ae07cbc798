"""Our parameters' names, and theirs in the public checkpoints."""

import re

from electra_min.model.heads import Classifier, Discriminator, Generator, Model

EMBEDDINGS = {
    "word": "embeddings.word_embeddings",
    "position": "embeddings.position_embeddings",
    "segment": "embeddings.token_type_embeddings",
    "norm": "embeddings.LayerNorm",
    "project": "embeddings_project",
}
BLOCK = {
    "qkv": (
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
    ),  # stacked in this order
    "attention_out": ("attention.output.dense",),
    "attention_norm": ("attention.output.LayerNorm",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
    "output_norm": ("output.LayerNorm",),
}
RTD_HEAD = {
    "dense": "discriminator_predictions.dense",
    "out": "discriminator_predictions.dense_prediction",
}
HEADS: dict[tuple[type[Model], str], dict[str, str]] = {
    (Discriminator, "electra"): RTD_HEAD,
    (
        Discriminator,
        "roberta",
    ): RTD_HEAD,  # `transformers` has no such class, and loads the bare encoder
    (Generator, "electra"): {
        "dense": "generator_predictions.dense",
        "norm": "generator_predictions.LayerNorm",
        "vocabulary_bias": "generator_lm_head.bias",
    },
    (Generator, "bert"): {
        "dense": "cls.predictions.transform.dense",
        "norm": "cls.predictions.transform.LayerNorm",
        "vocabulary_bias": "cls.predictions.bias",
    },
    (Generator, "roberta"): {
        "dense": "lm_head.dense",
        "norm": "lm_head.layer_norm",
        "vocabulary_bias": "lm_head.bias",
    },
    (Classifier, "roberta"): {"dense": "classifier.dense", "out": "classifier.out_proj"},
    (Classifier, "electra"): {"dense": "classifier.dense", "out": "classifier.out_proj"},
    (Classifier, "bert"): {"dense": "pooler.dense", "out": "classifier"},
}
ARCHITECTURES = {
    Discriminator: "ForPreTraining",
    Generator: "ForMaskedLM",
    Classifier: "ForSequenceClassification",
}
TIED = (
    "generator_lm_head.weight",
    "cls.predictions.decoder.weight",
    "lm_head.decoder.weight",
)  # the word embeddings
REDUNDANT = (
    "embeddings.position_ids",
    "embeddings.token_type_ids",
    "cls.predictions.decoder.bias",
    "lm_head.decoder.bias",
)


def public_names(model: Model, parameter: str) -> list[str]:
    """The public tensors that make up one of ours, without the `electra.` or the like that may come first."""
    head = HEADS[type(model), model.config.model_type]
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
    """A file's key as `public_names` spells it. Old BERT files call a norm's parameters gamma and beta."""
    key = re.sub(r"^(electra|bert|roberta)\.", "", key)
    return key.replace("LayerNorm.gamma", "LayerNorm.weight").replace(
        "LayerNorm.beta", "LayerNorm.bias"
    )


def prefixed(name: str, model_type: str) -> str:
    return f"{model_type}.{name}" if name.startswith(("embeddings", "encoder", "pooler")) else name
