"""A task: how to read one kind of data, turn it into rows of ids, and train on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from torch import nn

from data_prep.files.tables import Columns
from data_prep.sources.catalog import split_path
from data_prep.sources.pairs import (
    NLI_TASKS,
    Item,
    Labels,
    Pair,
    PairFile,
    in_two_labels,
    label_name,
    read_pairs,
)
from electra_min.tasks.items import encode_items
from electra_min.training.batching import Rows
from electra_min.training.encoding import RowEncoder
from electra_min.training.objectives import Classification


@dataclass(frozen=True)
class Task:
    name: str  # Its files are in the folder of this name.
    read: Callable[..., PairFile]  # It takes a file's path.
    labels: Labels  # There are none if the answer is a score or a text.
    objective: Callable[[nn.Module], Classification] = Classification
    outputs: Labels = ()  # These name the model's outputs, if those are not the labels.
    defaults: Mapping[str, object] = field(default_factory=dict)  # They replace the flags' own.
    columns: Columns | None = None  # A user's file must have these. Else it is any table of pairs.
    numbers_labels: bool = False  # In a user's file, 0 then stands for the first of the labels.

    def __post_init__(self) -> None:
        spelled = tuple(map(label_name, self.labels))
        if spelled != self.labels:
            raise ValueError(f"write the labels as a saved model's are read: {', '.join(spelled)}")

    @property
    def output_names(self) -> Labels:
        return self.outputs or self.labels

    def read_split(self, split: str, data_dir: Path) -> PairFile:
        """Read "train", "dev" or "test", after downloading it if need be."""
        return self.read(split_path(self.name, split, data_dir))

    def in_order_of(self, label_names: Labels) -> "Task":
        """The same task, with its labels in the order of a model's outputs."""
        return self if self.outputs else replace(self, labels=label_names)

    def encode(self, pairs: Sequence[Pair], encoder: RowEncoder) -> Rows:
        pairs = in_two_labels(pairs, self.labels)
        if any(isinstance(pair, Item) for pair in pairs):  # It may have choices or paraphrases.
            return encode_items(pairs, encoder, self.labels)
        return encoder.pairs(pairs, self.labels)


# RTE's labels are entailment and not_entailment. MNLI's and SNLI's are entailment, neutral and
# contradiction. A fresh head has its outputs in that order, so entailment is 0. Each reader gives
# `Pair`s, which have a premise, a hypothesis and a label's name.
NLI = [Task(name, partial(read_pairs, labels=labels), labels) for name, labels in NLI_TASKS.items()]
