"""Plain sentences on how a model does with negation, each derived from an interval or a count."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

import numpy as np

from data_prep.console import counted
from data_prep.negation.cues import CUE
from data_prep.sources.items import fields_of
from electra_min.evaluation.audit import Answers, Gain, gains, interval_of
from electra_min.evaluation.sets import Case, ScoringSet
from electra_min.training.batching import Array

ALL = "all rows"
NEGATED = "with negation"
PLAIN = "without negation"
MEASURE = 1  # In `Answers.names`, this is balanced accuracy, or else Spearman's correlation.
ONE_ANSWER = 0.95  # A model gives one answer throughout if it does so on this share of the rows.
# A bootstrap over very few rows is too sure of itself. Five coins fall alike more often than 5%.
FEWEST_ROWS = 6
EXAMPLES = 3


@dataclass(frozen=True)
class Change:
    """How a model differs from the first. A row is given by its place in the set, from 0."""

    outcome: str  # It is "better", "worse" or "cannot tell".
    gain: Gain | None
    fixed: list[int]
    broke: list[int]


@dataclass(frozen=True)
class Verdict:
    sentences: list[str]
    changes: dict[str, Change] | None = None  # These are by part of the set.


def judge(
    scoring_set: ScoringSet, answers: Answers, labels: Sequence[str], base: Answers | None
) -> Verdict:
    """`base` has the first model's answers, if this model is a later one."""
    is_negated = scoring_set.is_negated | scoring_set.tries_negation
    masks = {NEGATED: is_negated, PLAIN: ~is_negated}
    parts = {}
    for name, mask in masks.items():
        if mask.any():
            parts[name] = answers.only(mask)
    sentences = [_level(name, part) for name, part in parts.items()]
    if len(parts) == 2:
        sentences.append(_gap(parts[NEGATED], parts[PLAIN]))
    elif PLAIN in parts:
        sentences.append("No row has a negation, so this set says nothing about that.")
    if labels:
        sentences += _weakest_kinds(scoring_set.cases, answers, is_negated)
        sentences.append(_variety({ALL: answers, **parts}, labels))
        sentences += _worst_failures(scoring_set, answers, labels, is_negated)
    if not base:
        return Verdict(sentences)

    if len(parts) == 2:
        masks[ALL] = is_negated | ~is_negated
        parts[ALL] = answers
    changes = {name: _change(base, answers, parts[name], masks[name]) for name in parts}
    comparison = [_changed(name, change) for name, change in changes.items()]
    whole = list(changes.values())[-1]
    for title, rows in (("Fixed", whole.fixed), ("Broke", whole.broke)):
        for row in sorted(rows, key=lambda row: not is_negated[row])[:EXAMPLES]:
            answered = f"was {labels[base.predicted[row]]}, now {labels[answers.predicted[row]]}"
            comparison.append(f"{title}: {_quoted(scoring_set.cases[row])} ({answered})")
    return Verdict(comparison + sentences, changes)


def _side(interval: list[float] | None, level: float, rows: int) -> int:
    """1 if the whole interval is above the level, -1 if it is below, and else 0."""
    if not interval or rows < FEWEST_ROWS:
        return 0
    return (interval[0] > level) - (interval[1] < level)


def _level(name: str, part: Answers) -> str:
    rows = len(part.gold)
    scores = part.scores()
    interval = part.intervals()[part.names[MEASURE]]
    opening = f"{name.capitalize()} ({counted(rows)}):"
    assert interval
    low, high = interval
    if part.is_regression:
        return f"{opening} rank correlation {scores['spearman']:.2f} [{low:.2f}, {high:.2f}]."
    accuracy = f"{opening} right on {scores['accuracy']:.1%}"
    label_count = len(set(part.gold) - {-1})
    if label_count < 2:
        return f"{accuracy}. These rows have one label, so guessing could do as well."
    chance = 1 / label_count
    unsure = "too few rows to set against" if rows < FEWEST_ROWS else "not clearly above"
    side = (unsure, "above", "below")[_side(interval, chance, rows)]
    return (
        f"{accuracy}, where always giving the commonest label gets {scores['majority']:.1%}. "
        f"Balanced accuracy is {scores['balanced_accuracy']:.1%} [{low:.0%}, {high:.0%}], "
        f"{side} chance ({chance:.0%})."
    )


def _gap(negated: Answers, plain: Answers) -> str:
    if not negated.is_regression:  # Chance must be the same for both.
        shared = np.intersect1d(negated.gold, plain.gold)
        if len(shared) < 2:
            return "The rows with and without negation have too few labels in common to compare."
        negated = negated.only(np.isin(negated.gold, shared))
        plain = plain.only(np.isin(plain.gold, shared))
    # The two parts share no row, so their resamples are paired in no particular order.
    interval = interval_of(negated.resampled[:, MEASURE] - plain.resampled[::-1, MEASURE])
    errors = sum((part.gold != part.predicted).sum() for part in (negated, plain))
    evidence = min(len(negated.gold), len(plain.gold), errors)
    side = _side(interval, 0, evidence)
    if not side:
        return "These rows cannot tell whether it does worse with negation than without."
    return f"It does {'better' if side > 0 else 'worse'} with negation than without."


def _kind(case: Case) -> str:
    """The set's own name for the row's kind of negation, or else its first cue."""
    if case.kind or case.place:
        return str(case.kind or case.place).replace("_", " ")
    cue = CUE.search(" ".join(fields_of(case.pair)))
    if not cue:
        return "an affix or a negative word"
    word = cue[0].lower()
    return '"not"' if word.endswith("t") and word != "without" else f'"{word}"'


def _weakest_kinds(cases: Sequence[Case], answers: Answers, is_negated: Array) -> Iterator[str]:
    is_right = answers.gold == answers.predicted
    by_kind = defaultdict(list)
    for row in np.flatnonzero(is_negated).tolist():
        by_kind[_kind(cases[row])].append(is_right[row])
    # A kind with very few rows is named only if there are not two others to compare.
    common = [kind for kind in by_kind if len(by_kind[kind]) >= FEWEST_ROWS]
    kinds = common if len(common) > 1 else list(by_kind)
    weakest = []
    for kind in sorted(kinds, key=lambda kind: np.mean(by_kind[kind])):
        if not all(by_kind[kind]):
            weakest.append(f"{kind} (right on {sum(by_kind[kind]):,} of {len(by_kind[kind]):,})")
    if weakest:
        yield f"Where it errs on negation, weakest kind first: {'; '.join(weakest[:EXAMPLES])}."


def _variety(parts: dict[str, Answers], labels: Sequence[str]) -> str:
    for name, part in parts.items():
        share = part.label_counts.max() / len(part.gold)
        is_all_right = (part.gold == part.predicted).all()
        if share >= ONE_ANSWER and not is_all_right and len(part.gold) > 1:
            where = "" if name == ALL else f" {name}"
            label = labels[int(part.label_counts.argmax())]
            return f"It gives one answer throughout: {label}, on {share:.0%} of the rows{where}."
    counts = parts[ALL].label_counts
    share = counts.max() / counts.sum()
    label = labels[int(counts.argmax())]
    return f"Its commonest answer is {label}, on {share:.0%} of the rows."


def _worst_failures(
    scoring_set: ScoringSet, answers: Answers, labels: Sequence[str], is_negated: Array
) -> list[str]:
    """The wrong answers that the model is surest of, with at most one of each kind."""
    wrong = np.flatnonzero((answers.gold != answers.predicted) & is_negated).tolist()
    sureness = np.exp(answers.log_probabilities.max(1))
    by_kind: dict[str, str] = {}
    for row in sorted(wrong, key=lambda row: -sureness[row]):
        if len(by_kind) < EXAMPLES:
            case = scoring_set.cases[row]
            said = f"{labels[answers.predicted[row]]}, {sureness[row]:.0%} sure"
            failure = f"Wrong: {_quoted(case)} (it is {case.pair.label}; it said {said})"
            by_kind.setdefault(_kind(case), failure)
    return list(by_kind.values())


def _change(base: Answers, answers: Answers, part: Answers, mask: Array) -> Change:
    gain = gains([(base.only(mask), part)])[part.names[MEASURE]]
    was_right = (base.gold == base.predicted) & (not part.is_regression)
    is_right = (answers.gold == answers.predicted) & (not part.is_regression)
    fixed = np.flatnonzero(mask & is_right & ~was_right).tolist()
    broke = np.flatnonzero(mask & was_right & ~is_right).tolist()
    evidence = len(part.gold) if part.is_regression else len(fixed) + len(broke)
    side = _side(gain.interval if gain else None, 0, evidence)
    return Change(("cannot tell", "better", "worse")[side], gain, fixed, broke)


def _changed(name: str, change: Change) -> str:
    sentence = f"Against the first model, {name.replace(ALL, 'on all rows')}: {change.outcome}."
    if change.gain:
        low, high = (100 * end for end in change.gain.interval)
        sentence += (
            f" The change is {100 * change.gain.value:+.1f} points [{low:+.1f}, {high:+.1f}]."
        )
    if change.fixed or change.broke:
        sentence += f" It fixed {counted(len(change.fixed))}, and broke {len(change.broke):,}."
    return sentence


def _quoted(case: Case) -> str:
    quoted = " => ".join(shorten(text, 150, placeholder=" ...") for text in case.pair.texts)
    own_id = (case.record or {}).get("id")
    return quoted if own_id is None else f"[{own_id}] {quoted}"
