"""Our own encoder as a `Backbone`: load it from the public files, and save it as they are."""

import os
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import torch
from torch import nn

from data_prep.files.console import InputError
from data_prep.files.reading import Json
from data_prep.files.storage import write_json
from data_prep.sources.pairs import Labels
from electra_min.checkpoint import hub, keys, vocabulary
from electra_min.checkpoint.backbone import Backbone
from electra_min.checkpoint.configs import public_config, read_config, read_stated
from electra_min.checkpoint.hub import ModelName
from electra_min.checkpoint.tensors import (
    Tensors,
    fill,
    read_weights,
    split_parameters,
    write_tensors,
)
from electra_min.model.embedder import Headless
from electra_min.model.heads import Classifier, Discriminator, Generator, Model

M = TypeVar("M", bound=Model)


class Checkpoint(Backbone):
    def __init__(self, name: ModelName) -> None:
        self.name = os.fspath(name)
        if not Path(name).expanduser().exists():  # Refuse it before the large download.
            read_config(hub.resolve(name, hub.CONFIG))
        self.path = hub.resolve(name)
        config_path = self.path.with_name("config.json")
        if self.path.with_name("run.json").exists() and not config_path.exists():
            raise InputError(
                f"{name} has no config.json. If it is the run of a port, name that port's class "
                "with --port FILE.py:CLASS (docs/porting.md)."
            )
        self.config = read_config(config_path)
        self.longest = self.config.longest
        self.has_rtd_head = self._has_head(Discriminator)
        if self._has_head(Classifier):
            self.read_head(self.config.labels, read_stated(config_path))

    @cached_property
    def tensors(self) -> Tensors:
        tensors = read_weights(self.path, keys.LANDMARK)
        return {keys.normalized(key): tensor for key, tensor in tensors.items()}

    def with_tokenizer(self) -> "Checkpoint":
        """Load the tokenizer too. A folder without one still gives a model."""
        self.tokenizer = vocabulary.load_tokenizer(self.name)
        pieces = len(self.tokenizer.pieces)
        if pieces > self.config.vocab_size:
            raise InputError(
                f"{self.name} has {pieces} word pieces, but embeddings for "
                f"{self.config.vocab_size}."
            )
        return self

    @property
    def vocabulary_hash(self) -> str:
        return vocabulary.vocabulary_hash(self.tokenizer)

    def _has_head(self, kind: type[Model]) -> bool:
        head = keys.HEADS.get((self.config.model_type, kind), {})
        last_layer = head.get("out") or head.get("dense")
        return f"{last_layer}.weight" in self.tensors

    def build_discriminator(self) -> Discriminator:
        return self._build(Discriminator, (), fresh_head=not self.has_rtd_head)

    def build_classifier(self, labels: Labels, fresh_head: bool) -> Classifier:
        tokenizer = getattr(self, "tokenizer", None)
        if tokenizer and tokenizer.pair_segment >= self.config.type_vocab_size:
            raise InputError(
                f"{self.name} has one token type, so it cannot tell a premise from a hypothesis."
            )
        return self._build(Classifier, labels, fresh_head)

    def build_headless(self) -> Headless:
        """An embedder never runs BERT's pooler, but `transformers` would miss it in the file."""
        self.pooler = {key: self.tensors.pop(key) for key in list(self.tensors) if "pooler" in key}
        return self._build(Headless, (), fresh_head=False)

    def generator(self) -> Generator:
        if not self._has_head(Generator):
            raise InputError(
                f"{self.name} has no masked-language-model head, so it cannot be the generator."
            )
        output_layers = [self.tensors[key] for key in keys.TIED if key in self.tensors]
        generator = self._build(Generator, (), fresh_head=False)
        words = generator.encoder.embeddings.word.weight
        for layer in output_layers:
            if not torch.equal(layer.float(), words):
                raise InputError(
                    f"{self.name}: the generator's output layer is not tied to its word embeddings."
                )
        return generator.eval()

    def saved_model(self) -> nn.Module:
        if self._has_head(Generator) and not self.labels:
            return self.generator()
        return super().saved_model()

    def _build(self, kind: type[M], labels: Labels, fresh_head: bool) -> M:
        config = replace(self.config, labels=labels)
        if fresh_head and config.model_type == "bert":
            # BERT has no RTD head. As an ELECTRA, it gets the same classifier with RTD or without.
            config = replace(config, model_type="electra")
        model = kind(config)

        def public_names(parameter: str) -> list[str]:
            if fresh_head and not parameter.startswith("encoder."):
                return []
            return keys.public_names(model, parameter)

        fill(model, public_names, self.tensors, self.path, keys.REDUNDANT)
        del self.tensors  # This frees their memory. They are read again if they are needed.
        return model

    def save(self, model: nn.Module, folder: Path) -> None:
        assert isinstance(model, Model)
        vocabulary.save_tokenizer(self.tokenizer, folder, self.longest)
        head_config = self.head_config(model.labels) if model.labels else {}
        save_model(model, folder, head_config, self.pooler if isinstance(model, Headless) else {})


def public_tensors(model: Model, tensors: Tensors) -> Tensors:
    """The model's parameters, or their gradients, under their names in `transformers`."""
    parts = split_parameters(tensors, partial(keys.public_names, model))
    return {keys.prefixed(key, model.config.model_type): part for key, part in parts.items()}


def save_model(
    model: Model, folder: Path, head_config: Json | None = None, unused: Tensors | None = None
) -> None:
    architecture = keys.ARCHITECTURES[type(model)]
    # `transformers` has no RTD head for RoBERTa, so it loads such a run as the bare encoder.
    if isinstance(model, Discriminator) and model.config.model_type == "roberta":
        architecture = "Model"
    config = public_config(model.config, architecture)
    config.update(head_config or {})
    write_json(folder / "config.json", config)
    tensors = public_tensors(model, model.state_dict())
    for key, tensor in (unused or {}).items():
        tensors[keys.prefixed(key, model.config.model_type)] = tensor
    write_tensors(folder / "model.safetensors", tensors)
