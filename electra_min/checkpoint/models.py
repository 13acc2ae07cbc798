"""Load and save a model under the public key names."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor

from data_prep.console import InputError, say
from data_prep.sources.files import write_json
from data_prep.sources.pairs import label_name
from electra_min.checkpoint import hub, keys
from electra_min.checkpoint.configs import public_config, read_config
from electra_min.checkpoint.tensors import fill, read_tensors, write_tensors
from electra_min.model.config import Config
from electra_min.model.heads import Classifier, Discriminator, Generator, Model

M = TypeVar("M", bound=Model)

# Heads with one output that we train. Any other is a stranger's ranking head, and is left unused.
CHOICE_HEAD, SIMILARITY_HEAD = ("choice_score",), ("similarity_score",)


class Checkpoint:
    """A model's files, from which an encoder is built under the head that the caller needs."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        self.name = os.fspath(name)
        self.path = hub.resolve(name, hub.WEIGHTS)
        self.config = read_config(self.path.with_name("config.json"))
        self.tensors = {
            keys.normalized(key): tensor for key, tensor in read_tensors(self.path).items()
        }

    def has(self, kind: type[Model]) -> bool:
        head = keys.HEADS.get((kind, self.config.model_type), {})
        marker = head.get("out") or head.get("dense")
        labels = self.config.labels
        ranks = (
            kind is Classifier and len(labels) < 2 and labels not in (CHOICE_HEAD, SIMILARITY_HEAD)
        )
        return f"{marker}.weight" in self.tensors and not ranks

    def discriminator(self) -> Discriminator:
        return self._build(
            Discriminator, self._for_new_head(()), fresh_head=not self.has(Discriminator)
        )

    def generator(self) -> Generator:
        if not self.has(Generator):
            raise InputError(
                f"{self.name} has no masked-language-model head, so it cannot be the generator."
            )
        words = self.tensors.get(f"{keys.EMBEDDINGS['word']}.weight")
        if words is not None and any(
            not torch.equal(self.tensors.get(key, words), words) for key in keys.TIED
        ):
            raise InputError(
                f"{self.name}: the generator's output layer is not tied to its word embeddings."
            )
        return self._build(Generator, replace(self.config, labels=()), fresh_head=False)

    def classifier(self, labels: Sequence[str] | None = None) -> Classifier:
        """The saved classifier; or, unless it has these very `labels`, a fresh head for them."""
        saved = tuple(label_name(label) for label in self.config.labels)
        if self.has(Classifier) and (labels is None or sorted(labels) == sorted(saved)):
            return self._build(Classifier, replace(self.config, labels=saved), fresh_head=False)
        if labels is None:
            raise InputError(
                f"{self.name} has no classification head. Fine-tune it first, with finetune.py."
            )
        return self._build(Classifier, self._for_new_head(labels), fresh_head=True)

    def _for_new_head(self, labels: Sequence[str]) -> Config:
        """BERT becomes an ELECTRA without a projection: it then has the same heads before and after RTD pretraining."""
        model_type = "electra" if self.config.model_type == "bert" else self.config.model_type
        return replace(self.config, model_type=model_type, labels=tuple(labels))

    def _build(self, kind: type[M], config: Config, fresh_head: bool) -> M:
        model = kind(config)
        unused = set(self.tensors) - {*keys.REDUNDANT, *(keys.TIED if kind is Generator else ())}
        for name, parameter in model.named_parameters():
            if fresh_head and not name.startswith("encoder."):
                continue
            names = keys.public_names(model, name)
            fill(parameter, names, self.tensors, self.path)
            unused -= set(names)
        if unused:
            say(f"{self.name}: left unused: {', '.join(sorted(unused))}")
        if fresh_head:
            say(f"{self.name}: the {kind.__name__.lower()}'s head starts fresh")
        return model.eval()


def public_tensors(model: Model, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The model's parameters, or their gradients, as `transformers` names and splits them."""
    public = {}
    for name, tensor in tensors.items():
        names = keys.public_names(model, name)
        for key, part in zip(names, tensor.chunk(len(names)), strict=True):
            public[keys.prefixed(key, model.config.model_type)] = part
    return public


def save_model(model: Model, folder: Path) -> None:
    bare = isinstance(model, Discriminator) and model.config.model_type == "roberta"
    write_json(
        folder / "config.json",
        public_config(model.config, "Model" if bare else keys.ARCHITECTURES[type(model)]),
    )
    write_tensors(
        folder / "model.safetensors", public_tensors(model, model.state_dict()), {"format": "pt"}
    )
