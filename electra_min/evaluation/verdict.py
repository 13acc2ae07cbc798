"""Plain sentences on how a model does with negation, each derived from an interval or a count."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

import numpy as np

from data_prep.files.console import counted
from data_prep.negation.wider_cues import AFFIX
from electra_min.evaluation.audit import Answers, Gain, gain_in
from electra_min.evaluation.intervals import Interval, is_above, is_below
from electra_min.evaluation.output_order import BetterOrder, better_order
from electra_min.evaluation.rankings import PairScores, Rankings
from electra_min.evaluation.scoring_set import Case, ScoringSet
from electra_min.training.batching import Array

ALL = "all rows"
NEGATED = "with negation"
PLAIN = "without negation"
ONE_ANSWER = 0.95  # A model gives one answer throughout if it does so on this share of the rows.
COMMON_KIND = 6  # A kind of negation is common in a set if it has this many rows.
EXAMPLES = 3
MEASURE_NAMES = {"auc": "AUC", "mrr": "MRR", "ndcg": "nDCG@10"}
NO_NEGATION = (
    "No row has a negation, so this set says nothing about that. If your field has words of its "
    "own for it, name them with --cues."
)
TOO_FEW_LABELS = "The rows with and without negation have too few labels in common to compare."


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
    measure: str
    changes: dict[str, Change] | None = None  # These are by part of the set.
    gap: Gain | None = None  # This is the score with negation, less the score without.
    better_order: BetterOrder | None = None
    old_index: Change | None = None  # Its queries are scored against the first model's vectors.
    copies: int | None = None  # This many rows were left out, as copies of others.


def judge(
    scoring_set: ScoringSet, answers: Answers, labels: Sequence[str], base: Answers | None
) -> Verdict:
    """`base` has the first model's answers, if this model is a later one."""
    is_counted = ~scoring_set.is_copy
    has_negation = scoring_set.has_negation
    is_negated = is_counted & has_negation
    masks = _masks(scoring_set)
    parts = {name: answers.only(mask) for name, mask in masks.items()}
    whole = answers.only(is_counted)

    sentences = [_level(name, part) for name, part in parts.items()]
    gap = None
    if len(parts) == 2:
        if isinstance(answers, PairScores):
            sentences.insert(0, _level(ALL, whole))
        gap, sentence = _gap(parts[NEGATED], parts[PLAIN])
        sentences.append(sentence)
    elif PLAIN in parts:
        sentences.append(NO_NEGATION)
    if not answers.is_regression:
        sentences += _weakest_kinds(scoring_set, answers, is_negated)
        if labels:
            sentences.append(_variety({ALL: whole, **parts}, labels))
        sentences += _worst_failures(scoring_set, answers, labels, is_negated)
    copies = int(scoring_set.is_copy.sum())
    if copies:
        sentences.append(
            f"Copies of a row count once here, which leaves out {counted(copies)}. "
            "The tables score every row."
        )
    if scoring_set.own_cues:
        sentences.append(_own_cues(scoring_set))

    changes = None
    if base:
        changes, comparison = compare(scoring_set, answers, labels, base, "the first model")
        sentences = comparison + sentences

    order = None
    # On a set that was made to mislead a model, another order can do well for that very reason.
    if not scoring_set.tries_negation:
        order = better_order(whole, tuple(labels), has_negation[is_counted])
    if order:
        sentences.insert(0, _misnamed(order, has_plain_rows=PLAIN in parts))
    return Verdict(sentences, answers.main_measure, changes, gap, order, copies=copies or None)


def _masks(scoring_set: ScoringSet) -> dict[str, Array]:
    """The rows with negation, and those without, if there are any. Copies are in neither."""
    has_negation = scoring_set.has_negation
    masks = {NEGATED: has_negation, PLAIN: ~has_negation}
    masks = {name: mask & ~scoring_set.is_copy for name, mask in masks.items()}
    return {name: mask for name, mask in masks.items() if mask.any()}


def compare(
    scoring_set: ScoringSet, answers: Answers, labels: Sequence[str], base: Answers, base_name: str
) -> tuple[dict[str, Change], list[str]]:
    """What got better and what got worse, by part of the set, and some rows that changed."""
    masks = _masks(scoring_set)
    if len(masks) == 2:
        masks[ALL] = ~scoring_set.is_copy
    changes = {name: _change(base, answers, mask) for name, mask in masks.items()}
    sentences = [_changed(base_name, name, change) for name, change in changes.items()]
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
    return f"{quote(scoring_set.cases[row])} (was {was}, now {now})"


def on_old_index(scoring_set: ScoringSet, mixed: Answers, base: Answers) -> tuple[Change, str]:
    """Whether an index of the old embedder's vectors can stay. `mixed` has only the new queries."""
    change = _change(base, mixed, ~scoring_set.is_copy)
    sentence = _changed("the old model", "with new queries on its vectors", change)
    if change.outcome == "worse":
        sentence += " So do not mix them: embed your texts again."
    return change, sentence


def _misnamed(order: BetterOrder, has_plain_rows: bool) -> str:
    names = shlex.quote(",".join(order.names))
    sentence = (
        "The model's outputs seem to be named in the wrong order, and then the scores below mean "
        f"nothing. In another order, balanced accuracy is {order.balanced_accuracy:.1%}, and not "
        f"{order.balanced_accuracy_as_named:.1%}. To name them in that order, add --model-labels "
        f"{names}. For a later model that names its outputs, correct id2label in its "
        "config.json. If it is the file's labels that are misnamed, correct --labels."
    )
    if not has_plain_rows:
        sentence += " But every row has a negation, so the model may only be ignoring negation."
    return sentence


def _level(name: str, part: Answers) -> str:
    scores = part.scores()
    interval = part.estimate(part.main_measure).interval
    opening = f"{name.capitalize()} ({counted(len(part.gold))}):"
    if part.is_regression:
        assert interval
        low, high = interval
        return f"{opening} rank correlation {scores['spearman']:.3f} [{low:.3f}, {high:.3f}]."
    if isinstance(part, PairScores):
        if not interval:
            return f"{opening} these have one label, so there is nothing to put in order."
        return f"{opening} {_against_chance(part, interval, part.chance)}"
    accuracy = f"{opening} right on {scores['accuracy']:.1%}"
    label_count = len(set(part.gold) - {-1})
    if label_count < 2:
        return f"{accuracy}. These rows have one label, so guessing could do as well."
    majority = f"where always giving the commonest label gets {scores['majority']:.1%}"
    return f"{accuracy}, {majority}. {_against_chance(part, interval, 1 / label_count)}"


def _against_chance(part: Answers, interval: Interval, chance: float) -> str:
    side = "not clearly above"
    if is_above(interval, chance):
        side = "above"
    if is_below(interval, chance):
        side = "below"
    assert interval
    low, high = interval
    measure = part.main_measure
    name = MEASURE_NAMES.get(measure, measure.replace("_", " ").capitalize())
    value = part.estimate(measure).value
    return f"{name} is {value:.1%} [{low:.1%}, {high:.1%}], {side} chance ({chance:.1%})."


def _gap(negated: Answers, plain: Answers) -> tuple[Gain | None, str]:
    """The score with negation less the score without, and a sentence that says what it shows."""
    scope = ""
    if not (negated.is_regression or isinstance(negated, Rankings)):
        # Both sides must be scored on the same labels.
        shared = list((set(negated.gold) & set(plain.gold)) - {-1})
        if len(shared) < 2:
            return None, TOO_FEW_LABELS
        if set(negated.gold) - {-1} != set(plain.gold) - {-1}:
            scope = f", on the {len(shared)} labels that both sides have"
        negated = negated.only(np.isin(negated.gold, shared))
        plain = plain.only(np.isin(plain.gold, shared))
    measure = negated.main_measure
    gap = Gain.of([negated.estimate(measure).minus_unpaired(plain.estimate(measure))])
    assert gap
    finding = "These rows cannot tell whether it does worse"
    if is_above(gap.interval, 0):
        finding = "It does better"
    if is_below(gap.interval, 0):
        finding = "It does worse"
    return gap, f"{finding} with negation than without. The difference is {_points(gap)}{scope}."


def _own_cues(scoring_set: ScoringSet) -> str:
    found = []
    for cue in scoring_set.own_cues:
        rows = sum(cue in names for names in scoring_set.cues)
        found.append(f'"{cue}" (in {counted(rows)})')
    return f"These cues of --cues count as negation too: {', '.join(found)}."


def _kind(scoring_set: ScoringSet, row: int) -> str:
    """The set's own name for the row's kind of negation, or else its first cue."""
    case = scoring_set.cases[row]
    if case.kind or case.place:
        return str(case.kind or case.place).replace("_", " ")
    cues = scoring_set.cues[row]
    if not cues:
        return "no cue"
    return AFFIX if cues[0] == AFFIX else f'"{cues[0]}"'


def _weakest_kinds(scoring_set: ScoringSet, answers: Answers, is_negated: Array) -> Iterator[str]:
    is_right = answers.gold == answers.predicted
    by_kind = defaultdict(list)
    for row in np.flatnonzero(is_negated).tolist():
        by_kind[_kind(scoring_set, row)].append(is_right[row])
    # A kind with very few rows is named only if there are not two others to compare.
    common = [kind for kind in by_kind if len(by_kind[kind]) >= COMMON_KIND]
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
            failure = f"Wrong: {quote(case)} ({answers.mistake(row, case.pair.label, labels)})"
            by_kind.setdefault(_kind(scoring_set, row), failure)
    return list(by_kind.values())


def _change(base: Answers, answers: Answers, mask: Array) -> Change:
    gain = gain_in(answers.main_measure, [(base.only(mask), answers.only(mask))])
    was_right = (base.gold == base.predicted) & (not answers.is_regression)
    is_right = (answers.gold == answers.predicted) & (not answers.is_regression)
    fixed = np.flatnonzero(mask & is_right & ~was_right).tolist()
    broke = np.flatnonzero(mask & was_right & ~is_right).tolist()
    outcome = "cannot tell"
    if gain and is_above(gain.interval, 0):
        outcome = "better"
    if gain and is_below(gain.interval, 0):
        outcome = "worse"
    return Change(outcome, gain, fixed, broke)


def _changed(base_name: str, name: str, change: Change) -> str:
    sentence = f"Against {base_name}, {name.replace(ALL, 'on all rows')}: {change.outcome}."
    if change.gain:
        sentence += f" The change is {_points(change.gain)}."
    if change.fixed or change.broke:
        sentence += f" It fixed {counted(len(change.fixed))}, and broke {len(change.broke):,}."
    return sentence


def _points(gain: Gain) -> str:
    low, high = gain.interval
    return f"{100 * gain.value:+.1f} points [{100 * low:+.1f}, {100 * high:+.1f}]"


def quote(case: Case) -> str:
    quoted = " => ".join(shorten(text, 150, placeholder=" ...") for text in case.pair.texts)
    if case.was_cut:
        quoted += " [cut: the model did not read all of it]"
    own_id = (case.record or {}).get("id")
    return quoted if own_id is None else f"[{own_id}] {quoted}"
