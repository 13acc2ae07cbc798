"""The pairs that a task, or a user's own files, offer for training and for scoring."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.sources.negated_nli import negated_path, read_triplets, split_rows
from data_prep.sources.pairs import NEUTRAL, TASKS, Pair, PairFile, dev_path, read_pairs, train_path

MOST_LABELS = 100  # more than this, and the column is surely not one of labels
NEUTRAL_RULES = ("copy", "drop")  # the paper's way to be rid of neutral rows, and the plain one


@dataclass(frozen=True)
class ScoringSet:
    pairs: list[Pair]
    units: Sequence[int]  # each row's triplet; outside a negated set, its own number
    places: Sequence[int] = ()  # in a negated set, each row's place in its triplet
    originals: Sequence[tuple[str, str]] = ()  # and the premise and hypothesis that it is an edit of
    unlabelled: int = 0

    @staticmethod
    def of(file: PairFile) -> "ScoringSet":
        return ScoringSet(file.pairs, range(len(file.pairs)), unlabelled=file.unlabelled)

    def without_neutral(self, rule: str | None) -> "ScoringSet":
        """A copy belongs to its source's triplet: it is no new evidence, and must not narrow an interval."""
        kept = _not_neutral(self.pairs, rule)
        places = [self.places[n] for n in kept] if self.places and rule != "copy" else ()
        originals = [self.originals[n] for n in kept] if self.originals else ()
        return ScoringSet(
            [self.pairs[n] for n in kept], [self.units[n] for n in kept], places, originals, self.unlabelled
        )


def without_neutral(file: PairFile, rule: str | None) -> PairFile:
    return replace(file, pairs=[file.pairs[n] for n in _not_neutral(file.pairs, rule)])


def _not_neutral(pairs: Sequence[Pair], rule: str | None) -> list[int]:
    """Row numbers. With "copy", each neutral row gives way to the first other row of its run of 100."""
    if rule is None:
        return list(range(len(pairs)))
    kept = []
    for start in range(0, len(pairs), 100):
        run = range(start, min(start + 100, len(pairs)))
        others = [n for n in run if pairs[n].label != NEUTRAL]
        kept += [n if n in others else others[0] for n in run] if rule == "copy" and others else others
    if not kept:
        raise InputError("Every row is neutral, so --neutral leaves none.")
    return kept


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


def capped(file: PairFile, max_rows: int | None, seed: int, flag: str = "--max-rows") -> PairFile:
    """A random `max_rows` of the pairs: the official files are in order of premise or genre."""
    if max_rows is None or max_rows >= len(file.pairs):
        return file
    if max_rows < 1:
        raise InputError(f"{flag} must be 1 or more, not {max_rows}.")
    return replace(file, pairs=random.Random(seed).sample(file.pairs, max_rows))


def scoring_sets(
    task: str, labels: Sequence[str], split: str, data_dir: Path, dev_rows: int | None = None
) -> dict[str, ScoringSet]:
    """A task's dev set and its negated set, for a model with these labels. Labels are matched by name."""
    if sorted(labels) != sorted(TASKS[task].labels):
        raise InputError(
            f"The model's labels are {', '.join(labels)}, but {task}'s are {', '.join(TASKS[task].labels)}. Fine-tune "
            f"it on {task}; or, if these are the same labels under other names, correct id2label in its config.json."
        )
    negated = negated_set(task, split, data_dir)
    dev = capped(read_pairs(dev_path(task, data_dir), labels), dev_rows, 0, "--dev-rows")
    return {f"{task}-dev": ScoringSet.of(dev), f"negated-{task}": negated}


def negated_set(task: str, split: str, data_dir: Path) -> ScoringSet:
    triplets = read_triplets(task, data_dir)
    pairs, where = (
        split_rows(triplets, split),
        {id(row): (n, i) for n, t in enumerate(triplets) for i, row in enumerate(t)},
    )
    if not pairs:
        raise InputError(f"{negated_path(task, data_dir)} has no rows in the split {split}.")
    units, places = zip(*(where[id(pair)] for pair in pairs), strict=True)
    return ScoringSet(pairs, units, places, [triplets[unit].affirmative for unit in units])
