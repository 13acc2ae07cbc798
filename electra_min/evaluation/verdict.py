"""Plain sentences on how a model does with negation, each derived from an interval or a count."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from data_prep.files.console import counted
from data_prep.negation.wider_cues import AFFIX
from electra_min.evaluation.acceptance import Acceptance, CostlyError, costly_error
from electra_min.evaluation.audit import Answers, Gain
from electra_min.evaluation.changes import EXAMPLES, Change, compare, failed_case, points
from electra_min.evaluation.intervals import Level, is_above, is_below
from electra_min.evaluation.output_order import BetterOrder, better_order
from electra_min.evaluation.rankings import PairScores, Rankings
from electra_min.evaluation.scoring_set import ALL, NEGATED, PLAIN, Case, ScoringSet, quote
from electra_min.output import unlisted
from electra_min.training.batching import Array

ONE_ANSWER = 0.95  # A model gives one answer throughout if it does so on this share of the rows.
# These measure how good a search or a similarity is, and have no level that counts as right.
WITHOUT_LIMITS = ("spearman", "mrr", "ndcg")
MOST_FAILURES = 20
COMMON_KIND = 6  # A kind of negation is common in a set if it has this many rows.
MEASURE_NAMES = {"auc": "AUC", "mrr": "MRR", "ndcg": "nDCG@10"}
NO_NEGATION = (
    "No row has a negation, so this set says nothing about that. If your field has words of its "
    "own for it, name them with --cues."
)
TOO_FEW_LABELS = "The rows with and without negation have too few labels in common to compare."


@dataclass(frozen=True)
class Failure:
    case: Case
    mistake: str
    is_costly: bool
    is_new: bool  # The first model was right on it.
    rival: str  # In a ranking, this wrong text came above the right one.


@dataclass(frozen=True)
class Verdict:
    sentences: list[str]
    measure: str
    levels: dict[str, Level]  # The measure, by part of the set.
    costly_error: CostlyError | None = None
    changes: dict[str, Change] | None = None  # These are by part of the set.
    gap: Gain | None = None  # This is the score with negation, less the score without.
    better_order: BetterOrder | None = None
    old_index: Change | None = None  # Its queries are scored against the first model's vectors.
    copies: int | None = None  # This many rows were left out, as copies of others.
    is_judged: bool = unlisted(True)
    failures: Sequence[Failure] = unlisted(())  # The page shows these, worst first.

    @property
    def has_limits(self) -> bool:
        return self.is_judged and self.measure not in WITHOUT_LIMITS


def judge(
    scoring_set: ScoringSet, answers: Answers, labels: Sequence[str], base: Answers | None
) -> Verdict:
    """`base` has the first model's answers, if this model is a later one."""
    is_counted = ~scoring_set.is_copy
    has_negation = scoring_set.has_negation
    is_negated = is_counted & has_negation
    masks = scoring_set.parts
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
    acceptance = Acceptance.of(answers, labels)
    is_costly = acceptance.is_costly if acceptance else np.zeros_like(is_counted)
    failures = []
    if not answers.is_regression:
        sentences += _weakest_kinds(scoring_set, answers, is_negated)
        if labels:
            sentences.append(_variety({ALL: whole, **parts}, labels))
        failed = _worst_first(scoring_set, answers, is_costly)
        sentences += _one_of_each_kind(scoring_set, answers, labels, failed[~is_costly[failed]])
        for row in failed[:MOST_FAILURES].tolist():
            case = failed_case(scoring_set, row, answers)
            mistake = answers.mistake(row, case.pair.label, labels)
            is_new = base is not None and base.predicted[row] == base.gold[row]
            rival = answers.scored[row] if isinstance(answers, Rankings) else ""
            failures.append(Failure(case, mistake, is_costly[row], is_new, rival))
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

    costly = None
    if acceptance and not acceptance.is_true[is_counted].all():
        before = Acceptance.of(base, labels) if base else None
        costly, lead = costly_error(scoring_set, acceptance, before)
        for failure in [failure for failure in failures if failure.is_costly][:EXAMPLES]:
            lead.append(f"Wrongly accepted: {quote(failure.case)} ({failure.mistake})")
        sentences = lead + sentences

    order = None
    # On a set that was made to mislead a model, another order can do well for that very reason.
    if not scoring_set.tries_negation:
        order = better_order(whole, tuple(labels), has_negation[is_counted])
    if order:
        sentences.insert(0, _misnamed(order, has_plain_rows=PLAIN in parts))
    measure = answers.main_measure
    return Verdict(
        sentences=sentences,
        measure=measure,
        levels={name: part.level(measure) for name, part in parts.items()},
        costly_error=costly,
        changes=changes,
        gap=gap,
        better_order=order,
        copies=copies or None,
        is_judged=scoring_set.is_judged,
        failures=failures,
    )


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
    opening = f"{name.capitalize()} ({counted(len(part.gold))}):"
    if part.is_regression:
        interval = part.estimate(part.main_measure).interval
        assert interval
        low, high = interval
        return f"{opening} rank correlation {scores['spearman']:.3f} [{low:.3f}, {high:.3f}]."
    if isinstance(part, PairScores):
        if part.chance == 1:
            return f"{opening} these have one label, so there is nothing to put in order."
        return f"{opening} {_against_chance(part)}"
    accuracy = f"{opening} right on {scores['accuracy']:.1%}"
    label_count = len(set(part.gold) - {-1})
    if label_count < 2:
        return f"{accuracy}. These rows have one label, so guessing could do as well."
    majority = f"where always giving the commonest label gets {scores['majority']:.1%}"
    return f"{accuracy}, {majority}. {_against_chance(part)}"


def measure_name(measure: str) -> str:
    return MEASURE_NAMES.get(measure, measure.replace("_", " "))


def _against_chance(part: Answers) -> str:
    level = part.level(part.main_measure)
    side = "not clearly above"
    if is_above(level.interval, part.chance):
        side = "above"
    if is_below(level.interval, part.chance):
        side = "below"
    name = measure_name(part.main_measure)
    name = name if name in MEASURE_NAMES.values() else name.capitalize()
    return f"{name} is {level}, {side} chance ({part.chance:.1%})."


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
    return gap, f"{finding} with negation than without. The difference is {points(gap)}{scope}."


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


def _worst_first(scoring_set: ScoringSet, answers: Answers, is_costly: Array) -> Array:
    """The wrong rows: the costly ones, then those with negation, each from the surest down."""
    sureness = answers.log_probabilities.max(1)
    order = np.lexsort([-sureness, ~(scoring_set.has_negation | is_costly), ~is_costly])
    is_wrong = (answers.gold != answers.predicted) & ~scoring_set.is_copy
    return np.asarray(order[is_wrong[order]])


def _one_of_each_kind(
    scoring_set: ScoringSet, answers: Answers, labels: Sequence[str], failed: Array
) -> list[str]:
    by_kind: dict[str, str] = {}
    for row in failed[scoring_set.has_negation[failed]].tolist():
        if len(by_kind) < EXAMPLES:
            case = failed_case(scoring_set, row, answers)
            failure = f"Wrong: {quote(case)} ({answers.mistake(row, case.pair.label, labels)})"
            by_kind.setdefault(_kind(scoring_set, row), failure)
    return list(by_kind.values())
