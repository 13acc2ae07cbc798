"""The names of our parameters, and their names in the public checkpoints."""

import re

from electra_min.model.heads import Classifier, Discriminator, Generator, Model

EMBEDDINGS = {
    "word": "embeddings.word_embeddings",
    "position": "embeddings.position_embeddings",
    "segment": "embeddings.token_type_embeddings",
    "norm": "embeddings.LayerNorm",
    "project": "embeddings_project",
}
BLOCK = {  # Where there are several, they are stacked in this order.
    "qkv": "attention.self.query attention.self.key attention.self.value",
    "attention_out": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "output_norm": "output.LayerNorm",
}
RTD_HEAD = {
    "dense": "discriminator_predictions.dense",
    "out": "discriminator_predictions.dense_prediction",
}
CLASSIFIER_HEAD = {"dense": "classifier.dense", "out": "classifier.out_proj"}
HEADS: dict[tuple[type[Model], str], dict[str, str]] = {
    (Discriminator, "electra"): RTD_HEAD,
    (Discriminator, "roberta"): RTD_HEAD,  # `transformers` lacks it, and loads the bare encoder.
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
    (Classifier, "electra"): CLASSIFIER_HEAD,
    (Classifier, "roberta"): CLASSIFIER_HEAD,
    (Classifier, "bert"): {"dense": "pooler.dense", "out": "classifier"},
}
ARCHITECTURES = {
    Discriminator: "ForPreTraining",
    Generator: "ForMaskedLM",
    Classifier: "ForSequenceClassification",
}
# A generator's output layer, which must equal its word embeddings, has one of these names.
TIED = ("generator_lm_head.weight", "cls.predictions.decoder.weight", "lm_head.decoder.weight")
REDUNDANT = (
    "embeddings.position_ids",
    "embeddings.token_type_ids",
    "cls.predictions.decoder.bias",
    "lm_head.decoder.bias",
)


def public_names(model: Model, parameter: str) -> list[str]:
    """The public tensors that make up one of ours, without a prefix such as `electra.`."""
    head = HEADS[type(model), model.config.model_type]
    match parameter.split("."):
        case ["encoder", "embeddings", module, kind]:
            return [f"{EMBEDDINGS[module]}.{kind}"]
        case ["encoder", "blocks", number, module, kind]:
            return [f"encoder.layer.{number}.{name}.{kind}" for name in BLOCK[module].split()]
        case ["head", module, kind]:
            return [f"{head[module]}.{kind}"]
        case _:
            return [head[parameter]]


def normalized(key: str) -> str:
    """A file's key as `public_names` spells it. Old BERT files say gamma and beta in a norm."""
    key = re.sub(r"^(electra|bert|roberta)\.", "", key)
    key = key.replace("LayerNorm.gamma", "LayerNorm.weight")
    return key.replace("LayerNorm.beta", "LayerNorm.bias")


def prefixed(name: str, model_type: str) -> str:
    if name.startswith(("embeddings", "encoder", "pooler")):
        return f"{model_type}.{name}"
    return name
