"""The pairs that a run is fine-tuned on."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import NEUTRAL, Pair, PairFile
from electra_min.processes import first_goes_first
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.own_files import read_own_task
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
    hashes: Mapping[str, str] = field(default_factory=dict)


def read_task_data(config: FinetuneConfig) -> TaskData:
    with first_goes_first():
        task, train, dev = _read_files(config)
    train = without_spans(train, task.labels)
    train_pairs = sample(train.pairs, config.max_rows, config.seed)
    dev_pairs = sample(dev.pairs, config.dev_rows, seed=0)  # Every seed is scored on the same rows.
    return TaskData(
        task,
        train=without_neutral(train_pairs, config.neutral),
        dev=without_neutral(dev_pairs, config.neutral),
        files={"training file": train.path, "dev file": dev.path},
        unlabelled=train.unlabelled,
    )


def _read_files(config: FinetuneConfig) -> tuple[Task, PairFile, PairFile]:
    if not config.task:
        assert config.train and config.dev
        task, train = read_own_task(config.train, PairReader(config.columns, config.labels))
        return task, train, task.read(config.dev)
    task = TASKS[config.task]
    if config.train and config.dev:
        return task, task.read(config.train), task.read(config.dev)
    return task, task.read_split("train", config.sources), task.read_split("dev", config.sources)


def without_spans(file: PairFile, labels: Sequence[str]) -> PairFile:
    """Some of CondaQA's answers are spans of the passage, which a classifier cannot give."""
    kept = [pair for pair in file.pairs if pair.label in labels or not labels]
    skipped = len(file.pairs) - len(kept)
    if not kept:
        raise InputError(f"{file.path} has no row with one of the labels {', '.join(labels)}.")
    if skipped:
        say(f"{file.path}: skipped {skipped} of {len(file.pairs)} rows, whose answers are spans")
    return replace(file, pairs=kept, unlabelled=file.unlabelled + skipped)


def sample(pairs: list[Pair], size: int | None, seed: int) -> list[Pair]:
    """At most `size` pairs. They are random, since the files are in order of premise or genre."""
    if size is None or size >= len(pairs):
        return pairs
    return random.Random(seed).sample(pairs, size)


def without_neutral(pairs: list[Pair], rule: str | None) -> list[Pair]:
    return [pairs[number] for number in not_neutral(pairs, rule)]


def not_neutral(pairs: Sequence[Pair], rule: str | None) -> Sequence[int]:
    """The numbers of the rows that --neutral keeps (section 4.2)."""
    if rule is None:
        return range(len(pairs))
    kept = []
    for start in range(0, len(pairs), 100):
        hundred = range(len(pairs))[start : start + 100]
        others = [number for number in hundred if pairs[number].label != NEUTRAL]
        for number in hundred:
            if number in others:
                kept.append(number)
            elif rule == "copy" and others:  # The paper copies the first other row of the hundred.
                kept.append(others[0])
    if not kept:
        raise InputError("Every row is neutral, so --neutral leaves none.")
    return kept
