"""The pairs that a run is fine-tuned on."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from data_prep.files.console import T
from data_prep.sources.pairs import Labels, Pair, with_known_labels
from electra_min.processes import rank_zero_first
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.neutral import without_neutral
from electra_min.tasks.own_files import cautions_on_copies, read_own_files
from electra_min.tasks.table import TASKS
from electra_min.tasks.task import Task


@dataclass(frozen=True)
class TaskData:
    task: Task
    train: list[Pair]
    dev: list[Pair]
    # The run's record keeps the rest.
    files: Mapping[str, Path]
    unlabelled: int
    cautions: list[str]
    hashes: Mapping[str, str] = field(default_factory=dict)


def read_task_data(config: FinetuneConfig, head: Labels = ()) -> TaskData:
    """`head` has the labels of a trained model. A user's files are read in those if they can be."""
    with rank_zero_first():
        if config.train:
            task, train, dev = read_own_files(config, head)
        else:
            task = TASKS[str(config.task)]
            train = task.read_split("train", config.sources)
            dev = task.read_split("dev", config.sources)
    if config.task:
        train = with_known_labels(train, task.labels)
    train_pairs = sample(train.pairs, config.max_rows, config.seed)
    dev_pairs = sample_to_score(dev.pairs, config.dev_rows)
    if config.neutral:  # The paper removes the neutral rows from both sets.
        train_pairs = without_neutral(train_pairs, config.neutral)
        dev_pairs = without_neutral(dev_pairs, config.neutral)
    files = {"training file": train.path, "dev file": dev.path}
    cautions = cautions_on_copies(train_pairs, dev_pairs) if config.train else []
    return TaskData(task, train_pairs, dev_pairs, files, train.unlabelled, cautions)


def sample(pairs: list[T], size: int | None, seed: int) -> list[T]:
    """At most `size` pairs. They are random, since the files are in order of premise or genre."""
    if size is None or size >= len(pairs):
        return pairs
    return random.Random(seed).sample(pairs, size)


def sample_to_score(pairs: list[T], size: int | None) -> list[T]:
    """Every seed is scored on the same rows, and they keep the file's order."""
    numbers = sample(list(range(len(pairs))), size, seed=0)
    return [pairs[number] for number in sorted(numbers)]
