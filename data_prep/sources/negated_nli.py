"""Read Hossain et al.'s (2020) negated RTE, MNLI and SNLI, and split them (section 3.2)."""

from itertools import product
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


def _selected(triplets: list[Triplet]) -> list[int]:
    """Pretraining takes the first triplets that have an entailed row. These are their numbers."""
    numbers = []
    for number, triplet in enumerate(triplets):
        if any(row.label == ENTAILMENT for row in triplet):
            numbers.append(number)
    return numbers[: round(SELECTION_SHARE * len(triplets))]


def split_triplets(triplets: list[Triplet]) -> tuple[list[Triplet], list[Triplet]]:
    """The triplets that are selected for pretraining, and those that are held out."""
    selected = _selected(triplets)
    held_out = [triplet for number, triplet in enumerate(triplets) if number not in selected]
    return [triplets[number] for number in selected], held_out


def split_places(triplets: list[Triplet], split: str) -> list[tuple[int, int]]:
    """The rows of one of `SPLITS`, each as its triplet's number and its place in that triplet."""
    selected = _selected(triplets)
    everything = range(len(triplets))
    held_out = [number for number in everything if number not in selected]
    premises = [matching_key(triplet.affirmative[0]) for triplet in triplets]
    seen_premises = {premises[number] for number in selected}
    numbers = {
        "held-out": held_out,
        "selection": selected,
        "unused": held_out,
        "premise-grouped": [number for number in held_out if premises[number] not in seen_premises],
        "all": everything,
    }[split]
    places = list(product(numbers, range(3)))
    if split == "unused":  # Pretraining discards the neutral rows that it selects.
        for number, place in product(selected, range(3)):
            if triplets[number][place].label == NEUTRAL:
                places.append((number, place))
    return places
