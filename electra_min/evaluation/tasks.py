"""The pairs that a task, or a user's own files, offer for training and for scoring."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.sources.negated_nli import negated_path, read_triplets, split_rows
from data_prep.sources.pairs import TASKS, PairFile, dev_path, read_pairs, train_path

MOST_LABELS = 100  # more than this, and the column is surely not one of labels


def training_sets(
    task: str | None, train: Path | None, dev: Path | None, data_dir: Path
) -> tuple[PairFile, PairFile, Sequence[str]]:
    """The training pairs, the dev pairs, and the labels."""
    if task and not (train or dev):
        labels = TASKS[task].labels
        return read_pairs(train_path(task, data_dir), labels), read_pairs(dev_path(task, data_dir), labels), labels
    if task or not (train and dev):
        raise InputError("Give either --task, or both --train and --dev.")
    file = read_pairs(train)
    counts = Counter(pair.label for pair in file.pairs)
    found = sorted(counts)
    if not 2 <= len(found) <= MOST_LABELS:
        raise InputError(f"{train} needs 2 to {MOST_LABELS} labels, but has {len(found)}: {', '.join(found[:5])}.")
    say(f"{train}: labels {', '.join(f'{label} ({counts[label]:,} rows)' for label in found)}")
    if {"-1", "0", "1"} <= set(found):
        say("  -1 is taken as a label. If it means no gold label, write - instead.")
    return file, read_pairs(dev, found), found


def capped(file: PairFile, max_rows: int | None, seed: int) -> PairFile:
    """A random `max_rows` of the pairs: the official files are in order of premise or genre."""
    if max_rows is None or max_rows >= len(file.pairs):
        return file
    if max_rows < 1:
        raise InputError(f"--max-rows must be 1 or more, not {max_rows}.")
    return replace(file, pairs=random.Random(seed).sample(file.pairs, max_rows))


def scoring_sets(task: str, labels: Sequence[str], split: str, data_dir: Path) -> dict[str, PairFile]:
    """A task's dev set and its negated set, for a model with these labels. Labels are matched by name."""
    if sorted(labels) != sorted(TASKS[task].labels):
        raise InputError(
            f"The model's labels are {', '.join(labels)}, but {task}'s are {', '.join(TASKS[task].labels)}. Fine-tune "
            f"it on {task}; or, if these are the same labels under other names, correct id2label in its config.json."
        )
    negated = PairFile(negated_path(task, data_dir), split_rows(read_triplets(task, data_dir), split))
    if not negated.pairs:
        raise InputError(f"{negated.path} has no rows in the split {split}.")
    return {f"{task}-dev": read_pairs(dev_path(task, data_dir), labels), f"negated-{task}": negated}
