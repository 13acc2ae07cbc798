"""What got better and what got worse from one model to another, on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from data_prep.files.console import counted
from electra_min.evaluation.audit import Answers, Gain, gain_in
from electra_min.evaluation.intervals import is_above, is_below
from electra_min.evaluation.scoring_set import ALL, Case, ScoringSet, quote
from electra_min.training.batching import Array

SMALL_LOSS = 0.03  # An old index may stay only if the rows rule out a loss of this size.
EXAMPLES = 3  # A verdict quotes this many rows of each sort.


@dataclass(frozen=True)
class Change:
    """How a model differs from the first. A row is given by its place in the set, from 0."""

    outcome: str  # It is "better", "worse" or "cannot tell".
    gain: Gain | None
    fixed: list[int]
    broke: list[int]

    @staticmethod
    def of(gain: Gain | None, fixed: list[int], broke: list[int]) -> "Change":
        outcome = "cannot tell"
        if gain and is_above(gain.interval, 0):
            outcome = "better"
        if gain and is_below(gain.interval, 0):
            outcome = "worse"
        return Change(outcome, gain, fixed, broke)


def compare(
    scoring_set: ScoringSet, answers: Answers, labels: Sequence[str], base: Answers, base_name: str
) -> tuple[dict[str, Change], list[str]]:
    """What got better and what got worse, by part of the set, and some rows that changed."""
    masks = scoring_set.parts
    if len(masks) == 2:
        masks[ALL] = ~scoring_set.is_copy
    changes = {name: _change(base, answers, mask) for name, mask in masks.items()}
    sentences = [describe(base_name, name, change) for name, change in changes.items()]
    overall = list(changes.values())[-1]
    has_negation = scoring_set.has_negation
    for title, rows in (("Fixed", overall.fixed), ("Broke", overall.broke)):
        for row in sorted(rows, key=lambda row: not has_negation[row])[:EXAMPLES]:
            sentences.append(f"{title}: {quote_change(scoring_set, row, answers, labels, base)}")
    return changes, sentences


def quote_change(
    scoring_set: ScoringSet, row: int, answers: Answers, labels: Sequence[str], base: Answers
) -> str:
    was = base.said(row, labels)
    now = answers.said(row, labels)
    is_right = answers.predicted[row] == answers.gold[row]
    case = failed_case(scoring_set, row, base if is_right else answers)
    return f"{quote(case)} (was {was}, now {now})"


def failed_case(scoring_set: ScoringSet, row: int, answers: Answers) -> Case:
    case = scoring_set.cases[row]
    return replace(case, pair=answers.as_failed(case.pair, row))


def on_old_index(
    scoring_set: ScoringSet, mixed: Answers, old: Answers, new: Answers
) -> tuple[Change, str]:
    """Whether an index of the old embedder's vectors can stay. `mixed` has only the new queries."""
    rows = ~scoring_set.is_copy
    change = _change(old, mixed, rows)
    advice = "These rows show no harm in keeping the old index."
    if change.outcome == "worse":
        advice = "So do not keep the old index: embed your texts again."
    elif not (change.gain and is_above(change.gain.interval, -SMALL_LOSS)):
        advice = "These rows are too few to tell whether the old index can stay."
    elif _change(new, mixed, rows).outcome == "worse":
        advice = "The whole gain needs a new index."
    return (
        change,
        f"{describe('the old model', 'with new queries on its vectors', change)} {advice}",
    )


def _change(base: Answers, answers: Answers, mask: Array) -> Change:
    gain = gain_in(answers.main_measure, [(base.only(mask), answers.only(mask))])
    was_right = (base.gold == base.predicted) & (not answers.is_regression)
    is_right = (answers.gold == answers.predicted) & (not answers.is_regression)
    fixed = np.flatnonzero(mask & is_right & ~was_right).tolist()
    broke = np.flatnonzero(mask & was_right & ~is_right).tolist()
    return Change.of(gain, fixed, broke)


def describe(base_name: str, name: str, change: Change) -> str:
    sentence = f"Against {base_name}, {name.replace(ALL, 'on all rows')}: {change.outcome}."
    if change.gain:
        sentence += f" The change is {points(change.gain)}."
    if change.fixed or change.broke:
        sentence += f" It fixed {counted(len(change.fixed))}, and broke {len(change.broke):,}."
    return sentence


def points(gain: Gain) -> str:
    low, high = gain.interval
    return f"{100 * gain.value:+.1f} points [{100 * low:+.1f}, {100 * high:+.1f}]"
