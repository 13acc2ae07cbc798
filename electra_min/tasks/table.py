"""The table of tasks. To add one, write a reader that gives `Item`s, and enter it here under its folder's name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from data_prep.console import InputError
from data_prep.sources import condaqa, nlu
from data_prep.sources.afin import read_afin
from data_prep.sources.catalog import locate, require_file
from data_prep.sources.pairs import NLI_TASKS, PairFile, label_name, read_pairs
from electra_min.checkpoint.models import CHOICE_HEAD, SIMILARITY_HEAD

POSTER = {
    "model": "FacebookAI/roberta-large",
    "lr": 1e-5,
    "batch_size": 16,
}  # its reader; the settings are ours
T5_HB = {"model": "google/flan-t5-base", "lr": 3e-4, "batch_size": 16, "max_length": 80}


@dataclass(frozen=True)
class Task:
    read: Callable[[Path], PairFile]
    labels: tuple[str, ...]  # none where the answer is a score or a text
    train: tuple[str, ...]  # the names that the file may have; FOLDER/NAME if it is another task's
    dev: tuple[str, ...]
    test: tuple[str, ...] = ()  # only where the test set's answers are public
    head: tuple[str, ...] = ()  # the model's outputs, unless they are the labels
    defaults: dict[str, Any] = field(default_factory=POSTER.copy)  # of finetune.py's flags

    def __post_init__(self) -> None:
        if any(label != label_name(label) for label in self.labels):
            raise ValueError(
                f"write the labels as a saved model's are read: {', '.join(map(label_name, self.labels))}"
            )

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.head or self.labels


TASKS = {
    **{
        name: Task(
            partial(read_pairs, labels=task.labels), task.labels, task.train, task.dev, defaults={}
        )
        for name, task in NLI_TASKS.items()
    },
    "condaqa": Task(
        condaqa.read_condaqa,
        condaqa.LABELS,
        ("condaqa_train", "train"),
        ("condaqa_dev", "dev"),
        ("condaqa_test", "test"),
        defaults=POSTER | {"max_length": 384},
    ),
    "commonsenseqa": Task(
        nlu.read_commonsenseqa,
        nlu.LETTERS,
        ("train_rand_split", "train"),
        ("dev_rand_split", "dev"),
        head=CHOICE_HEAD,
    ),
    "qnli": Task(nlu.read_qnli, nlu.QNLI_LABELS, ("train",), ("dev",)),
    "wic": Task(nlu.read_wic, nlu.TRUTH, ("train",), ("val", "dev")),
    "wsc": Task(nlu.read_wsc, nlu.TRUTH, ("train",), ("val", "dev")),
    "stsb": Task(nlu.read_stsb, (), ("train",), ("dev",), head=SIMILARITY_HEAD),
    "afin": Task(read_afin, (), ("train",), ("dev",), ("test",), defaults=T5_HB),
    "large-afin": Task(
        read_afin, (), ("large-afin", "train"), ("afin/dev",), ("afin/test",), defaults=T5_HB
    ),
}


def is_for_t5(task: str | None) -> bool:
    return task in TASKS and not TASKS[task].outputs


def read_split(task: str, split: str, data_dir: Path) -> PairFile:
    """`split` is train, dev or test."""
    if not (names := getattr(TASKS[task], split)):
        raise InputError(
            f"{task} has no {split} set with answers. These do: {', '.join(having(split))}."
        )
    folder = locate(names[0].rpartition("/")[0] or task, data_dir)
    return TASKS[task].read(require_file(folder, *(name.rpartition("/")[2] for name in names)))


def having(split: str) -> list[str]:
    return [name for name, task in TASKS.items() if getattr(task, split)]
