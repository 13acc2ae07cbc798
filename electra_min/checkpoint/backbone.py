"""What the scripts need of an encoder. Ours, one of `transformers` and a `Port` all offer it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from torch import nn

from data_prep.files.console import InputError, say
from data_prep.files.reading import Json
from data_prep.sources.pairs import Labels, label_name
from electra_min.checkpoint import hub
from electra_min.tokenizers.base import Tokenizer

# These name the one output of the heads that we train for multiple choice and for regression.
CHOICE_HEAD = ("choice_score",)
SIMILARITY_HEAD = ("similarity_score",)

# Without these in config.json, `pipeline` and `CrossEncoder` give the sigmoid of a lone output.
IDENTITY = "torch.nn.modules.linear.Identity"
RAW_SCORE: Json = {
    "problem_type": "regression",
    "sentence_transformers": {"activation_fn": IDENTITY},
    "sbert_ce_default_activation_function": IDENTITY,  # Its versions before 4 read this one.
}
HEAD_SETTINGS = tuple(RAW_SCORE)  # These keys say how a head's logits are to be read.


class NoLabelsError(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} has no classification head, so it gives no labels. A classifier is needed "
            "here, which a reranker, an embedder or a language model is not."
        )


class Pretrained(ABC):
    """The model that a run starts from. It knows how to save what the run makes of it."""

    name: str
    longest: int  # The most tokens that a row can have.

    @property
    @abstractmethod
    def vocabulary_hash(self) -> str | None:
        """Equal for tokenizers that give the same ids. It is None if we cannot tell."""

    def weights_hash(self, model: nn.Module) -> str:
        """The hash of the weights that `model` starts from."""
        return hub.weights_hash(self.name)

    @abstractmethod
    def save(self, model: nn.Module, folder: Path) -> None:
        """Write the model and its tokenizer, so that the folder loads as this one did."""


class Backbone(Pretrained):
    """An encoder, its tokenizer and its heads. Its models take `(ids, mask, segments)`."""

    tokenizer: Tokenizer
    labels: Labels = ()  # The outputs of its trained classification head, if it has one.
    written_labels: Labels = ()  # These are the same, as its config.json spells them.
    head_settings: Mapping[str, object] = {}
    has_guessed_labels = False  # Its outputs may have been named after the numbers of a file.
    has_rtd_head = False
    is_port = False

    @abstractmethod
    def build_discriminator(self) -> nn.Module:
        """A model that gives (B, T) logits. Its head is fresh unless `has_rtd_head`."""

    @abstractmethod
    def build_classifier(self, labels: Labels, fresh_head: bool) -> nn.Module:
        """A model that gives (B, labels) logits."""

    def build_headless(self) -> nn.Module:
        """A model that gives (B, T, H) states. Only an embedder needs one."""
        raise NotImplementedError

    def discriminator(self) -> nn.Module:
        if not self.has_rtd_head:
            say(f"{self.name}: the discriminator's head starts fresh")
        return self.build_discriminator().eval()

    def label_order(self, labels: Sequence[str]) -> Labels:
        """The outputs of `classifier(labels)`. A trained head for these labels keeps its order."""
        return self.labels if sorted(labels) == sorted(self.labels) else tuple(labels)

    def classifier(self, labels: Sequence[str] | None = None) -> nn.Module:
        """The trained classifier if it has these `labels`, and else one with a fresh head."""
        labels = self.label_order(labels or self.labels)
        if not labels:
            raise NoLabelsError(self.name)
        if labels != self.labels:
            say(f"{self.name}: the classifier's head starts fresh")
        return self.build_classifier(labels, fresh_head=labels != self.labels).eval()

    def saved_model(self) -> nn.Module:
        """The model under the head that it was saved with, or else under a fresh RTD head."""
        return self.classifier() if self.labels else self.discriminator()

    def check_length(self, max_length: int | None) -> None:
        if max_length and max_length > self.longest:
            raise InputError(f"{self.name} reads at most {self.longest} tokens, not {max_length}.")

    def read_head(self, written_labels: Labels, stated: Json) -> None:
        """Note a trained classification head. `stated` has the values of its config.json."""
        self.written_labels = written_labels
        self.head_settings = {key: stated[key] for key in HEAD_SETTINGS if stated.get(key)}
        labels = tuple(map(label_name, written_labels))
        # A head that gives scores, as a reranker's does, has no labels.
        gives_labels = len(labels) > 1 and stated.get("problem_type") != "regression"
        if gives_labels or labels in (CHOICE_HEAD, SIMILARITY_HEAD):
            self.labels = labels

    def head_config(self, labels: Labels) -> Json:
        """What config.json says of a head for these labels. A kept head is described as it was."""
        config = dict(RAW_SCORE) if labels in (CHOICE_HEAD, SIMILARITY_HEAD) else {}
        is_reranker = len(labels) == 1 and labels == self.written_labels
        if labels == self.labels or is_reranker:
            config.update(self.head_settings)
            labels = self.written_labels
        config["id2label"] = dict(enumerate(labels))
        config["label2id"] = {label: number for number, label in enumerate(labels)}
        return config

    @property
    def is_multi_label(self) -> bool:
        """Whether each of its labels is true or false by itself, so that each has a sigmoid."""
        return self.head_settings.get("problem_type") == "multi_label_classification"


Loader = Callable[[str], Backbone]
