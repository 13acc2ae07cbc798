"""Read Hossain et al.'s (2020) negated RTE, MNLI and SNLI, and split them (section 3.2)."""

from pathlib import Path
from typing import NamedTuple

from data_prep.console import InputError
from data_prep.sources.catalog import locate, require_file
from data_prep.sources.pairs import ENTAILMENT, NEUTRAL, NLI_TASKS, Pair, matching_key, read_pairs

SELECTION_SHARE = 0.3  # 150 of the 500 triplets
SPLITS = ("held-out", "selection", "unused", "premise-grouped", "all")


class Triplet(NamedTuple):
    negated_premise: Pair
    negated_hypothesis: Pair
    both_negated: Pair

    @property
    def affirmative(self) -> tuple[str, str]:
        """The premise and hypothesis that all three rows are edits of."""
        return self.negated_hypothesis.premise, self.negated_premise.hypothesis


def negated_path(task: str, data_dir: Path) -> Path:
    return require_file(locate("negated-nli", data_dir), task.upper())


def read_triplets(task: str, data_dir: Path) -> list[Triplet]:
    file = read_pairs(negated_path(task, data_dir), NLI_TASKS[task].labels)
    if len(file.pairs) % 3 or file.unlabelled:
        raise InputError(
            f"{file.path} must hold whole triplets of labelled rows, but has {len(file.pairs)} rows."
        )
    return [Triplet(*file.pairs[start : start + 3]) for start in range(0, len(file.pairs), 3)]


def split_triplets(triplets: list[Triplet]) -> tuple[list[Triplet], list[Triplet]]:
    """Those for pretraining, which are the first that have an entailed row, and those held out."""
    usable = [
        n for n, triplet in enumerate(triplets) if any(row.label == ENTAILMENT for row in triplet)
    ]
    chosen = usable[: round(SELECTION_SHARE * len(triplets))]
    return [triplets[n] for n in chosen], [
        triplet for n, triplet in enumerate(triplets) if n not in chosen
    ]


def split_rows(triplets: list[Triplet], split: str) -> list[Pair]:
    selection, held_out = split_triplets(triplets)
    seen = {matching_key(triplet.affirmative[0]) for triplet in selection}
    chosen = {
        "held-out": held_out,
        "selection": selection,
        "unused": held_out,
        "premise-grouped": [
            triplet for triplet in held_out if matching_key(triplet.affirmative[0]) not in seen
        ],
        "all": triplets,
    }[split]
    rows = [row for triplet in chosen for row in triplet]
    if (
        split == "unused"
    ):  # the paper's wording: pretraining discards its neutral rows, so they are unused too
        rows += [row for triplet in selection for row in triplet if row.label == NEUTRAL]
    return rows
