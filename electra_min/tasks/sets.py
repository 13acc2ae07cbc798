"""The pairs that a task, or a user's own files, offer for training and for scoring."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from data_prep.console import InputError, say
from data_prep.negation.probes import make_probes
from data_prep.sources.items import Item
from data_prep.sources.negated_nli import negated_path, read_triplets, split_rows
from data_prep.sources.own_pairs import PairReader
from data_prep.sources.pairs import ENTAILMENT, NEUTRAL, NLI_TASKS, Pair, PairFile, three_way_names
from electra_min.tasks.table import TASKS, read_split

MOST_LABELS = 100  # more than this, and the column is surely not one of labels
RARE_LABEL = 0.02  # a share of the rows
NEUTRAL_RULES = ("copy", "drop")  # the paper's way to be rid of neutral rows, and the plain one


@dataclass(frozen=True)
class ScoringSet:
    pairs: list[Pair]
    units: Sequence[
        int
    ]  # each row's triplet, its passage in CondaQA, its probe's template, or else its own number
    places: Sequence[int] = ()  # in a negated set, each row's place in its triplet
    originals: Sequence[
        tuple[str, str]
    ] = ()  # and the premise and hypothesis that it is an edit of
    unlabelled: int = 0
    kinds: Sequence[str] = ()  # in the probes, what each row tries

    @property
    def labelled(self) -> bool:
        return bool(self.pairs[0].label)

    @staticmethod
    def of(file: PairFile) -> "ScoringSet":
        first: dict[str, int] = {}
        units = [
            first.setdefault(pair.edit[0], number)
            if isinstance(pair, Item) and pair.edit
            else number
            for number, pair in enumerate(file.pairs)
        ]
        return ScoringSet(file.pairs, units, unlabelled=file.unlabelled)

    def without_neutral(self, rule: str | None) -> "ScoringSet":
        """A copy belongs to its source's triplet: it is no new evidence, and must not narrow an interval."""
        kept = _not_neutral(self.pairs, rule)
        places = [self.places[n] for n in kept] if self.places and rule != "copy" else ()
        originals = [self.originals[n] for n in kept] if self.originals else ()
        pairs, units = [self.pairs[n] for n in kept], [self.units[n] for n in kept]
        kinds = [self.kinds[n] for n in kept] if self.kinds else ()
        return ScoringSet(pairs, units, places, originals, self.unlabelled, kinds)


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
        kept += (
            [n if n in others else others[0] for n in run] if rule == "copy" and others else others
        )
    if not kept:
        raise InputError("Every row is neutral, so --neutral leaves none.")
    return kept


def training_sets(
    task: str | None, train: Path | None, dev: Path | None, data_dir: Path, reader: PairReader
) -> tuple[PairFile, PairFile, Sequence[str]]:
    """The training pairs, the dev pairs, and the labels."""
    if task and not (train or dev):
        files = read_split(task, "train", data_dir), read_split(task, "dev", data_dir)
        return learnable(files[0], TASKS[task].labels), files[1], TASKS[task].labels
    if task in NLI_TASKS or not (train and dev):
        raise InputError(
            "Give either --task, or both --train and --dev. A task beyond NLI may have all three."
        )
    if task:
        return (
            learnable(TASKS[task].read(train), TASKS[task].labels),
            TASKS[task].read(dev),
            TASKS[task].labels,
        )
    file = reader.read(train)
    counts = Counter(pair.label for pair in file.pairs)
    found = sorted(counts)
    if not 2 <= len(found) <= MOST_LABELS:
        raise InputError(
            f"{train} needs 2 to {MOST_LABELS} labels, but has {len(found)}: {', '.join(found[:5])}."
        )
    say(f"{train}: labels {', '.join(f'{label} ({counts[label]:,} rows)' for label in found)}")
    if {"-1", "0", "1"} <= set(found):
        say(
            "  -1 is taken as a label. If it means no gold label, write - instead, or use --labels."
        )
    if rare := [label for label in found if counts[label] <= RARE_LABEL * len(file.pairs)]:
        say(
            f"  Few rows have {', '.join(rare[:5])}. Each label becomes a class: mend a typo, or write - to skip a row."
        )
    return file, reader.read(dev, found), found


def learnable(file: PairFile, labels: Sequence[str]) -> PairFile:
    """Without the rows whose answer is a span, which a classifier cannot give."""
    kept = [pair for pair in file.pairs if pair.label in labels or not labels]
    if not kept:
        raise InputError(f"{file.path} has no row with one of the labels {', '.join(labels)}.")
    if spans := len(file.pairs) - len(kept):
        say(
            f"{file.path}: skipped {spans} of {len(file.pairs)} rows, whose answers are not {', '.join(labels)}"
        )
    return replace(file, pairs=kept, unlabelled=file.unlabelled + spans)


def capped(file: PairFile, max_rows: int | None, seed: int, flag: str = "--max-rows") -> PairFile:
    """A random `max_rows` of the pairs: the official files are in order of premise or genre."""
    if max_rows is None or max_rows >= len(file.pairs):
        return file
    if max_rows < 1:
        raise InputError(f"{flag} must be 1 or more, not {max_rows}.")
    return replace(file, pairs=random.Random(seed).sample(file.pairs, max_rows))


def scored_file(
    task: str, file: Path | None, test: bool, data_dir: Path, rows: int | None
) -> tuple[str, PairFile]:
    """The name and the pairs of a file in the task's format, or else of the task's dev or test set."""
    if file:
        return file.name, TASKS[task].read(file)
    split = "test" if test else "dev"
    return f"{task}-{split}", capped(read_split(task, split, data_dir), rows, 0, "--dev-rows")


def scoring_sets(
    task: str | None,
    labels: Sequence[str],
    split: str,
    data_dir: Path,
    dev_rows: int | None = None,
    file: Path | None = None,
    test: bool = False,
    reader: PairReader | None = None,
) -> dict[str, ScoringSet]:
    """The `file`, if there is one; else the task's dev or test set, and this `split` of any negated set."""
    if file and test:
        raise InputError("Give either --file or --test.")
    if file and (not task or task in NLI_TASKS):
        return {file.name: ScoringSet.of((reader or PairReader()).read_to_score(file, labels))}
    assert task
    negated = {f"negated-{task}": negated_set(task, split, data_dir)} if task in NLI_TASKS else {}
    name, pairs = scored_file(task, file, test, data_dir, dev_rows)
    return {name: ScoringSet.of(pairs)} | negated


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


def probe_set(labels: Sequence[str]) -> ScoringSet:
    """For a model with two labels, whatever is not entailed gets the other one."""
    probes, names = make_probes(), three_way_names(labels)
    if not names:
        raise InputError(
            f"--probes needs the labels {', '.join(NLI_TASKS['mnli'].labels)}, or {ENTAILMENT} and one other. "
            f"The model has {', '.join(labels) or 'none'}."
        )
    pairs = [replace(probe.pair, label=names[probe.pair.label]) for probe in probes]
    return ScoringSet(
        pairs, [probe.template for probe in probes], kinds=[probe.kind for probe in probes]
    )
