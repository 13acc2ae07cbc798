"""All that is reported of one model on one set. The fields are the keys of `evaluate.py --json`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from data_prep.examples import Counts
from data_prep.files.console import InputError
from data_prep.sources.negated_nli import Triplet
from data_prep.sources.pairs import Item
from electra_min.evaluation.acceptance import Acceptance
from electra_min.evaluation.audit import Answers, Gains, gains, gains_without_shift
from electra_min.evaluation.intervals import Interval
from electra_min.evaluation.metrics import consistencies
from electra_min.evaluation.scoring_set import ScoringSet
from electra_min.evaluation.verdict import Verdict, judge
from electra_min.output import Measures, inline
from electra_min.training.record import Scores

MOST_VALUES = 100


@dataclass
class SetScores:
    """A field is None where the set, or the flags, do not call for it."""

    measures: dict[str, float | None] = inline()
    # These are the measures "with_negation" and "without_negation".
    subsets: dict[str, Measures | None] = inline()
    unlabelled: int = 0
    truncated: Counts | None = None
    cautions: list[str] | None = None
    intervals: dict[str, Interval] | None = None
    predicted: dict[str, float] | None = None  # The share of the answers that each label has.
    confusion: dict[str, Counts] | None = None  # Counts by gold label, then by answer.
    by_cue: Scores | None = None  # By which sentence is negated, as in the paper's Table 15.
    by_kind: Scores | None = None
    by_column: dict[str, Scores] | None = None  # By a column of the set, and then by its value.
    majority_consistencies: Measures | None = None
    gain: Gains | None = None  # Over the first model.
    gain_without_shift: Gains | None = None
    overlaps: Mapping[str, Measures | None] | None = None
    verdict: Verdict | None = None


@dataclass(frozen=True)
class ModelScores:
    model: str
    affirm: str | None
    sets: dict[str, SetScores]


def score_set(
    scoring_set: ScoringSet, answers: Answers, labels: Sequence[str], base: Answers | None = None
) -> SetScores:
    """`base` has the answers of the model to compare with, if there is one."""
    rows = len(answers.gold)
    scores = SetScores({"rows": rows}, {}, scoring_set.unlabelled)
    if labels:
        shares = answers.label_counts / rows
        scores.predicted = dict(zip(labels, shares.tolist()))
    if not scoring_set.is_labelled:
        return scores

    scores.measures.update(answers.scores_and_loss())
    scores.intervals = answers.intervals()
    if labels:
        scores.confusion = {}
        for number, label in enumerate(labels):
            counts = answers.only(answers.gold == number).label_counts
            scores.confusion[label] = dict(zip(labels, counts.tolist()))
    if base:
        scores.gain = gains(base, answers)
        scores.gain_without_shift = gains_without_shift(base, answers) if labels else None

    scores.verdict = judge(scoring_set, answers, labels, base)
    cases = scoring_set.cases
    if scoring_set.by:
        by_column = {
            name: _by_column(scoring_set, answers, labels, name) for name in scoring_set.by
        }
        scores.by_column = by_column
    if cases[0].place:
        scores.by_cue = _by_group(answers, [case.place for case in cases], Triplet._fields)
        scores.measures["triplets_right"] = _triplets_right(answers)
    elif cases[0].kind:
        kinds = [str(case.kind) for case in cases]
        scores.by_kind = _by_group(answers, kinds, kinds)
    else:
        _add_negation_scores(scores, scoring_set, answers)
    return scores


def _by_group(answers: Answers, groups: Sequence[str | None], order: Sequence[str]) -> Scores:
    present = [name for name in dict.fromkeys(order) if name in groups]
    return {name: answers.only(np.array(groups) == name).scores() for name in present}


def _by_column(
    scoring_set: ScoringSet, answers: Answers, labels: Sequence[str], column: str
) -> Scores:
    """Each value's scores, with the main one on each part, and the rate of the costly error."""
    cells = [(case.record or {}).get(column) for case in scoring_set.cases]
    values = np.array(["(blank)" if cell in (None, "") else str(cell) for cell in cells])
    if len(set(values)) > MOST_VALUES:
        raise InputError(f"--by {column} has over {MOST_VALUES} values. Name a column of groups.")
    acceptance = Acceptance.of(answers, labels)
    by_value = {}
    for value in np.unique(values).tolist():
        rows = values == value
        scores = dict(answers.only(rows).scores())
        for name, mask in scoring_set.parts.items():
            part = answers.only(rows & mask).scores() if (rows & mask).any() else {}
            scores[name.replace(" ", "_")] = part.get(answers.main_measure)
        if acceptance:
            accepted = acceptance.is_accepted[rows & ~acceptance.is_true]
            scores["wrongly_accepted"] = float(accepted.mean()) if len(accepted) else None
        by_value[value] = scores
    return by_value


def _triplets_right(answers: Answers) -> float | None:
    """The share of the whole triplets whose three rows are all right."""
    is_whole = np.bincount(answers.units) == 3
    right = np.bincount(answers.units, weights=answers.gold == answers.predicted)
    return float(np.mean(right[is_whole] == 3)) if is_whole.any() else None


def _add_negation_scores(scores: SetScores, scoring_set: ScoringSet, answers: Answers) -> None:
    pairs = scoring_set.pairs
    is_negated = scoring_set.is_negated
    for name, rows in (("with_negation", is_negated), ("without_negation", ~is_negated)):
        scores.subsets[name] = answers.only(rows).scores() if rows.any() else None
    edits = [pair.edit for pair in pairs if isinstance(pair, Item) and pair.edit]
    if edits:
        commonest = np.bincount(answers.gold[answers.gold >= 0], minlength=1).argmax()
        scores.measures.update(consistencies(edits, answers.gold == answers.predicted))
        scores.majority_consistencies = consistencies(edits, answers.gold == commonest)
