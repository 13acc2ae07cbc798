"""Read Hossain et al.'s (2020) negated RTE, MNLI and SNLI, and split them (section 3.2)."""

from itertools import chain
from pathlib import Path
from typing import NamedTuple

from data_prep.files.console import InputError
from data_prep.files.reading import known_windows_1252
from data_prep.sources.catalog import locate, require_file
from data_prep.sources.pairs import (
    ENTAILMENT,
    NEUTRAL,
    NLI_TASKS,
    Pair,
    Texts,
    matching_key,
    read_pairs,
)

SELECTION_SHARE = 0.3  # 150 of the 500 triplets
SPLITS = ("held-out", "selection", "unused", "premise-grouped", "all")


class Triplet(NamedTuple):
    negated_premise: Pair
    negated_hypothesis: Pair
    both_negated: Pair

    @property
    def affirmative(self) -> Texts:
        """The premise and the hypothesis from which all three rows were made."""
        return self.negated_hypothesis.premise, self.negated_premise.hypothesis


def negated_path(task: str, data_dir: Path) -> Path:
    return require_file(locate("negated-nli", data_dir), task.upper())


def read_triplets(task: str, data_dir: Path) -> list[Triplet]:
    path = negated_path(task, data_dir)
    known_windows_1252.add(path)  # The authors published these files in that encoding.
    file = read_pairs(path, NLI_TASKS[task])
    rows = file.pairs
    if len(rows) % 3 or file.unlabelled:
        raise InputError(
            f"{path} must hold whole triplets of labelled rows, but has {len(rows)} rows."
        )
    return [Triplet(*rows[start : start + 3]) for start in range(0, len(rows), 3)]


def split_triplets(triplets: list[Triplet]) -> tuple[list[Triplet], list[Triplet]]:
    """Select for pretraining the first triplets that have an entailed row. Hold out the rest."""
    wanted = round(SELECTION_SHARE * len(triplets))
    selection: list[Triplet] = []
    held_out = []
    for triplet in triplets:
        if len(selection) < wanted and any(row.label == ENTAILMENT for row in triplet):
            selection.append(triplet)
        else:
            held_out.append(triplet)
    return selection, held_out


def split_rows(triplets: list[Triplet], split: str) -> list[Pair]:
    """The rows of one of `SPLITS`."""
    selection, held_out = split_triplets(triplets)
    # Pretraining discards the neutral rows that it selects, so the paper counts them as unused.
    discarded = [row for row in chain(*selection) if row.label == NEUTRAL]
    seen_premises = {matching_key(triplet.affirmative[0]) for triplet in selection}
    with_new_premise = [
        triplet for triplet in held_out if matching_key(triplet.affirmative[0]) not in seen_premises
    ]
    rows = {
        "held-out": chain(*held_out),
        "selection": chain(*selection),
        "unused": chain(*held_out, discarded),
        "premise-grouped": chain(*with_new_premise),
        "all": chain(*triplets),
    }
    return list(rows[split])
