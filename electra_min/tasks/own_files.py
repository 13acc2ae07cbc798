"""Make a task of a user's own files, and check them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from data_prep.files.console import InputError, counted, say
from data_prep.sampling import stable_hash
from data_prep.sources.own_pairs import READ_AS_SENTENCES, PairReader, plain_value
from data_prep.sources.pairs import (
    NEUTRAL,
    NO_GOLD_LABEL,
    Labels,
    Pair,
    PairFile,
    is_single,
    nli_labels_of,
    three_way_names,
)
from electra_min.tasks.config import FinetuneConfig
from electra_min.tasks.table import TASKS
from electra_min.tasks.task import Task

MOST_LABELS = 100  # A column with more values than this is surely not one of labels.
RARE_SHARE = 0.02  # A label on so few of the rows may be a typing mistake.
FRESH_HEAD = "For a fresh head with just the file's labels, add --exact-labels."
USE_COLUMNS = "If its columns have other names, use --columns."


def own_task(labels: Labels, reader: PairReader) -> Task:
    return Task("", partial(reader.read, labels=labels), labels)


def read_own_files(config: FinetuneConfig, head: Labels) -> tuple[Task, PairFile, PairFile]:
    """The task is --task. Else it has the labels of the `head` if they fit, or the file's own."""
    assert config.train
    reader = config.reader
    if config.task:
        task = TASKS[config.task]
        train = task.read(config.train)
    elif config.negate and three_way_names(head):  # A repair takes rows without labels too.
        task = Task("", partial(reader.read_for_model, labels=head, optional="label"), head)
        train = task.read(config.train)
    else:
        task, train = _read_own_task(config.train, reader, head)

    if config.dev:
        dev = task.read(config.dev)
    elif config.task == "condaqa":
        raise InputError("CondaQA's rows share their passages. Give a --dev that has others.")
    else:
        train, dev = split_off_tenth(train)
        say(
            f"With no --dev, a tenth of {train.path} is held out as dev: "
            f"{counted(len(dev.pairs))}. The other {len(train.pairs):,} are trained on."
        )
    reader.forget()
    if three_way_names(task.labels):
        check_form(train.path, train.pairs, single=False)
    check_form(dev.path, dev.pairs, is_single(train.pairs[0]))
    return task, train, dev


def held_out_tenth(file: PairFile) -> set[int]:
    """The places of the rows that are held out as a dev set.

    Only the texts decide, so all seeds have one dev set, and copies of a row stay together.
    """
    keys = [pair.key for pair in file.pairs]
    distinct = sorted(set(keys), key=lambda key: stable_hash(0, " ".join(key)))
    if len(distinct) < 2:
        raise InputError(f"{file.path} has too few different rows to hold any out. Give --dev.")
    held_out = set(distinct[: max(round(len(distinct) / 10), 1)])
    return {place for place, key in enumerate(keys) if key in held_out}


def split_off_tenth(file: PairFile) -> tuple[PairFile, PairFile]:
    held_out = held_out_tenth(file)
    train = [pair for place, pair in enumerate(file.pairs) if place not in held_out]
    dev = [file.pairs[place] for place in sorted(held_out)]
    return replace(file, pairs=train), PairFile(file.path, dev)


def check_form(
    source: object, pairs: Sequence[Pair], single: bool | None, advice: str = USE_COLUMNS
) -> None:
    """`single` says whether the model reads single sentences. It is None if nobody knows."""
    if single not in (None, is_single(pairs[0])):
        has, needs = ("pairs", "single sentences") if single else ("single sentences", "pairs")
        raise InputError(f"{source} has {has}, and the model reads {needs}. {advice}")


def cautions_on_copies(train: Sequence[Pair], dev: Sequence[Pair]) -> list[str]:
    labels_of = defaultdict(set)
    for pair in train:
        labels_of[pair.key].add(pair.label)
    cautions = []
    leaked = sum(pair.key in labels_of for pair in dev)
    if leaked:
        cautions.append(
            f"It was trained on {leaked:,} of the {counted(len(dev))} of its dev set, so the "
            "scores on dev flatter it."
        )
    disputed = sum(len(labels - {""}) > 1 for labels in labels_of.values())
    if disputed:
        noun = "sentence" if is_single(train[0]) else "pair"
        cautions.append(
            f"Its training file gives different labels to copies of {counted(disputed, noun)}."
        )
    return cautions


def _read_own_task(path: Path, reader: PairReader, head: Labels) -> tuple[Task, PairFile]:
    """The task has the head's labels if those can score this file, and else the file's own."""
    written = {reader.name_of(label, head) for label in reader.written_labels(path)}
    written.discard(NO_GOLD_LABEL)
    labels = nli_labels_of(written, head) if three_way_names(head) else head
    if written <= set(labels):
        file = reader.read(path, labels)
    else:
        file = reader.read(path)
        labels = tuple(sorted({pair.label for pair in file.pairs}))
    if is_single(file.pairs[0]):
        say(f"{path} {READ_AS_SENTENCES}")
    return own_task(labels, reader), file


def check_new_labels(
    config: FinetuneConfig, pairs: Sequence[Pair], labels: Labels, head: Labels
) -> None:
    """A user's labels are about to get a fresh head. Refuse those that may mean something else."""
    path = config.train
    if not 2 <= len(labels) <= MOST_LABELS:
        raise InputError(
            f"{path} needs 2 to {MOST_LABELS} labels, but has {len(labels)}: "
            f"{', '.join(labels[:5])}."
        )
    values = set(map(plain_value, labels))
    if {"-1", "0", "1"} <= values and not config.labels:
        raise InputError(
            f"In {path}, -1 may be a label or the lack of one. For a label, name each value, as in "
            "--labels=-1=bad,0=fair,1=good. To skip those rows, name the rest: --labels no,yes."
        )
    if len(labels) <= len(head) and all(map(str.isdecimal, values)):
        raise InputError(
            f"{path} has numbers for labels, and the model's trained head has {', '.join(head)}. "
            f"To keep that head, say with --labels what each number means. {FRESH_HEAD}"
        )
    if config.neutral:  # --neutral has removed those rows, so their label is not a rare one.
        labels = tuple(label for label in labels if label != NEUTRAL)
    counts = Counter(pair.label for pair in pairs)
    rare = [label for label in labels if counts[label] <= RARE_SHARE * counts.total()]
    unknown = [label for label in labels if label not in head]
    if head and unknown and set(unknown) <= set(rare):
        raise InputError(
            f"Few rows of {path} have {', '.join(unknown[:5])}, which the model's trained head "
            f"lacks. Mend a typing mistake, or write - to skip a row. {FRESH_HEAD}"
        )
    say(f"{path}: labels {', '.join(f'{label} ({counts[label]:,} rows)' for label in labels)}")
    if rare:
        say(
            f"  Few rows have {', '.join(rare[:5])}. Each label becomes a class: mend a typo, or "
            "write - to skip a row."
        )
