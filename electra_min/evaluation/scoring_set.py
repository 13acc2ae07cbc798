"""A set of rows to score, with what the audit knows of each: its unit, its cues and its kind."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from textwrap import shorten

import numpy as np

from data_prep.contrast import written
from data_prep.files.console import InputError
from data_prep.files.reading import Json
from data_prep.negation.wider_cues import find_cues
from data_prep.sampling import stable_hash
from data_prep.sources.pairs import (
    TWO_WAY,
    Item,
    Key,
    KindedPair,
    Labels,
    Pair,
    Query,
    Texts,
    fields_of,
    in_two_labels,
    nli_labels_of,
    three_way_names,
)
from electra_min.tasks.data import sample_to_score
from electra_min.tasks.neutral import not_neutral
from electra_min.training.batching import Array

ALL = "all rows"
NEGATED = "with negation"
PLAIN = "without negation"


@dataclass(frozen=True)
class Case:
    """A pair to score, and what the audit knows about it."""

    pair: Pair
    unit: int  # Cases of one triplet, passage or template share this number, and so do copies.
    place: str | None = None  # In a negated set, this says which of the two sentences is negated.
    original: Texts | None = None  # In a negated set, the pair is an edit of this one.
    kind: str | None = None  # This is the kind of negation that is tried, if the set says.
    record: Json | None = None  # These are all the columns of its row in a user's file.
    was_cut: bool = False  # It is true if the model did not read all of the pair.

    OF_ITEM = ("genre", "domain")  # The written corpus is scored by these, and by construction.

    @staticmethod
    def of_item(pair: Pair, unit: int, item: written.Item) -> "Case":
        record = {"construction": item.construction, "genre": item.genre, "domain": item.domain}
        return Case(pair, unit, kind=item.construction, record=record)


@dataclass(frozen=True)
class ScoringSet:
    cases: list[Case]
    unlabelled: int = 0  # This many rows of its file were skipped for want of a gold label.
    labels: Labels = ()  # If it has none of its own, it has the task's.
    tries_negation: bool = False  # All its rows were made to, whether or not each has a cue.
    own_cues: tuple[str, ...] = ()  # The user's words that count as negation, besides ours.
    counts_copies: bool = False  # The paper's rule for neutral rows makes copies on purpose.
    measure: str = ""  # A set for an embedder or a reranker says what it is scored by.
    by: tuple[str, ...] = ()  # Its scores are also given for each value of these columns.
    is_judged: bool = True  # The headline and --fail-if-worse go by it.
    cautions: tuple[str, ...] = ()  # These are about the set, whichever model is scored.

    @property
    def pairs(self) -> list[Pair]:
        return [case.pair for case in self.cases]

    @property
    def queries(self) -> list[Query]:
        return [pair for pair in self.pairs if isinstance(pair, Query)]

    @property
    def is_labelled(self) -> bool:
        return bool(self.cases[0].pair.label)

    @cached_property
    def cues(self) -> list[list[str]]:
        """For each row, the names of its negation cues."""
        by_row = []
        for pair in self.pairs:
            names: list[str] = []
            for text in fields_of(pair):
                names += find_cues(text, self.own_cues)
            by_row.append(names)
        return by_row

    @cached_property
    def is_negated(self) -> Array:
        return np.array([bool(names) for names in self.cues])

    @property
    def has_negation(self) -> Array:
        """In a set that was made to try negation, a row counts even if it has no cue."""
        return self.is_negated | self.tries_negation

    @cached_property
    def is_copy(self) -> Array:
        """Whether a row repeats an earlier one, label and all, and so is no new evidence."""
        seen = set()
        is_copy = []
        for pair in self.pairs:
            key = (copy_key(pair), pair.label)
            is_copy.append(key in seen and not self.counts_copies)
            seen.add(key)
        return np.array(is_copy)

    @property
    def parts(self) -> dict[str, Array]:
        """The rows with negation, and those without, if there are any. Copies are in neither."""
        masks = {NEGATED: self.has_negation, PLAIN: ~self.has_negation}
        masks = {name: mask & ~self.is_copy for name, mask in masks.items()}
        return {name: mask for name, mask in masks.items() if mask.any()}

    @staticmethod
    def of(pairs: Sequence[Pair], unlabelled: int = 0) -> "ScoringSet":
        """A row's unit is the place of the first row that has its passage, or else its text."""
        cases = []
        first_places: dict[str | Key, int] = {}
        for place, pair in enumerate(pairs):
            passage = pair.edit[0] if isinstance(pair, Item) and pair.edit else None
            number = first_places.setdefault(passage or copy_key(pair), place)
            kind = pair.kind if isinstance(pair, KindedPair) else None
            cases.append(Case(pair, unit=number, kind=kind))
        return ScoringSet(cases, unlabelled)

    def with_pairs(self, pairs: Sequence[Pair]) -> "ScoringSet":
        cases = [replace(case, pair=pair) for case, pair in zip(self.cases, pairs, strict=True)]
        return replace(self, cases=cases)

    def with_records(self, records: Sequence[Json]) -> "ScoringSet":
        cases = [replace(case, record=row) for case, row in zip(self.cases, records, strict=True)]
        return replace(self, cases=cases)

    def split_by(self, columns: Sequence[str]) -> "ScoringSet":
        """Add those of the columns that its rows have. Their case does not matter."""
        names = {name.lower(): name for case in self.cases for name in case.record or ()}
        found = [names[column.lower()] for column in columns if column.lower() in names]
        return replace(self, by=tuple(dict.fromkeys([*self.by, *found])))

    def with_cuts(self, were_cut: Sequence[bool]) -> "ScoringSet":
        if not any(were_cut):
            return self
        cases = [replace(case, was_cut=cut) for case, cut in zip(self.cases, were_cut, strict=True)]
        return replace(self, cases=cases)

    def part(self, half: str | None, rows: int | None) -> "ScoringSet":
        """What --half and --dev-rows leave of it."""
        cases = [case for case in self.cases if is_in_half(case.pair, half)]
        if not cases:
            raise InputError(f"A set has too few premises to have a {half} half.")
        return replace(self, cases=sample_to_score(cases, rows))

    def without_neutral(self, rule: str | None) -> "ScoringSet":
        """A copy keeps its unit: it is no new evidence, and must not narrow an interval."""
        cases = [self.cases[number] for number in not_neutral(self.pairs, rule)]
        if rule == "copy":  # The triplets are no longer whole.
            cases = [replace(case, place=None) for case in cases]
        return replace(self, cases=cases, counts_copies=rule == "copy")

    def two_way(self, labels: Labels = TWO_WAY) -> "ScoringSet":
        """Neutral and contradiction both become the one of `labels` that is not entailment."""
        return replace(self.with_pairs(in_two_labels(self.pairs, labels)), labels=labels)

    def for_model(self, outputs: Labels) -> "ScoringSet":
        """The set in labels that a model can be scored in: two, if either of them has only two."""
        used = {pair.label for pair in self.pairs} - {""}
        labels = self.labels or nli_labels_of(used, outputs)
        if not three_way_names(outputs) or sorted(labels) == sorted(outputs):
            return replace(self, labels=outputs)
        return self.two_way(outputs if len(outputs) == 2 else labels)


def is_in_half(pair: Pair, half: str | None, seed: int = 0) -> bool:
    """The premise decides, so that two halves share none. With no `half`, every pair is in."""
    return not half or half == ("first", "second")[stable_hash(seed, pair.key[0]) % 2]


def copy_key(pair: Pair) -> Key:
    """Rows whose texts differ only in capitals or spacing have the same key."""
    choices = pair.choices if isinstance(pair, Item) else ()
    key = []
    for text in (*pair.texts, *choices):
        text = unicodedata.normalize("NFKC", text).casefold()
        key.append(" ".join(re.findall(r"\w+|\S", text)))
    return tuple(key)


def quote(case: Case) -> str:
    quoted = " => ".join(shorten(text, 150, placeholder=" ...") for text in case.pair.texts)
    if case.was_cut:
        quoted += " [cut: the model did not read all of it]"
    own_id = (case.record or {}).get("id")
    return quoted if own_id is None else f"[{own_id}] {quoted}"
