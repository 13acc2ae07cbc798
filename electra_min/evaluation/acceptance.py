"""The costly error: to accept a claim that is not supported, or a pair that does not match."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data_prep.files.console import counted
from data_prep.sources.pairs import ENTAILMENT
from electra_min.evaluation.audit import Answers, Gain
from electra_min.evaluation.changes import Change, describe
from electra_min.evaluation.intervals import Estimate, Level, mean_estimate
from electra_min.evaluation.rankings import PairScores, Rankings
from electra_min.evaluation.scoring_set import ScoringSet, is_in_half
from electra_min.training.batching import Array

DIGITS = 4  # A threshold that we suggest has this many decimals.
FEWEST_ERRORS = 4  # With fewer on the rows that choose it, a threshold would be chosen by luck.
FEWEST_ROWS = 15  # With fewer of either label on the other rows, its cost would be unknown.


@dataclass(frozen=True)
class CostlyError:
    refusable: str  # This names a row that should be refused, such as "unsupported claim".
    rates: dict[str, Level]  # The share of those that is accepted, by part of the set.
    threshold: float | None  # This one would halve it.
    changes: dict[str, Change]  # These are from the first model. A gain is a fall in the rate.


@dataclass(frozen=True)
class Acceptance:
    """Each array has a value for each row."""

    is_true: Array  # It should be accepted.
    is_accepted: Array
    sureness: Array  # --threshold is compared with this.
    units: Array
    # These name a row that should be refused, and one that should be accepted.
    words: tuple[str, str]
    opening: str = "It"

    @staticmethod
    def of(answers: Answers, labels: Sequence[str]) -> "Acceptance | None":
        """Only a model of NLI, and a matcher on labelled pairs, accept or refuse."""
        if answers.is_regression or isinstance(answers, Rankings):
            return None
        if isinstance(answers, PairScores):
            words = ("wrong pair", "right pair")
            opening = f"At a threshold of {answers.threshold:.{DIGITS}f}, it"
            truth, decisions = answers.gold == 1, answers.predicted == 1
            return Acceptance(truth, decisions, answers.scored, answers.units, words, opening)
        if ENTAILMENT not in labels:
            return None
        accepting = labels.index(ENTAILMENT)
        sureness = np.exp(answers.log_probabilities[:, accepting])
        words = ("unsupported claim", "supported claim")
        is_accepted = answers.predicted == accepting
        return Acceptance(answers.gold == accepting, is_accepted, sureness, answers.units, words)

    @property
    def is_costly(self) -> Array:
        return np.asarray(self.is_accepted & ~self.is_true)

    def rate(self, rows: Array) -> Estimate:
        return mean_estimate(self.is_accepted[rows], self.units[rows])

    def changes_from(self, base: "Acceptance", scoring_set: ScoringSet) -> dict[str, Change]:
        """Each part is compared by itself, or a gain with negation could hide a loss without."""
        changes = {}
        for name, mask in scoring_set.parts.items():
            rows = mask & ~self.is_true
            if rows.any():
                gain = Gain.of([base.rate(rows).minus(self.rate(rows))])
                fixed = np.flatnonzero(rows & base.is_accepted & ~self.is_accepted).tolist()
                broke = np.flatnonzero(rows & ~base.is_accepted & self.is_accepted).tolist()
                changes[f"at refusing {self.words[0]}s {name}"] = Change.of(gain, fixed, broke)
        return changes

    def halving(self, choosing: Array, others: Array) -> tuple[float | None, str]:
        """The threshold that halves the errors on some rows, and what it does on the others."""
        errors = np.sort(self.sureness[choosing & self.is_costly])[::-1]
        should_refuse = others & ~self.is_true
        should_accept = others & self.is_true
        if (
            len(errors) < FEWEST_ERRORS
            or min(should_refuse.sum(), should_accept.sum()) < FEWEST_ROWS
        ):
            return None, "There are too few rows or errors to suggest a better threshold."
        # It lies just above the surest of the errors that must go.
        threshold = (math.floor(errors[len(errors) // 2] * 10**DIGITS) + 1) / 10**DIGITS
        is_accepted = self.sureness >= threshold
        if not is_accepted.any():
            return None, "No --threshold helps, since it is as sure of its errors as of any row."

        def change(rows: Array, noun: str) -> str:
            before = self.is_accepted[rows].mean()
            after = is_accepted[rows].mean()
            return f"{after:.1%} of {counted(int(rows.sum()), noun)} (now {before:.1%})"

        false_noun, true_noun = self.words
        return threshold, (
            f"--threshold {threshold} halves the wrongly accepted rows in the half of the set "
            "that chose it. In the other half it would "
            f"accept {change(should_refuse, false_noun)}, and {change(should_accept, true_noun)}."
        )


def costly_error(
    scoring_set: ScoringSet, acceptance: Acceptance, base: Acceptance | None
) -> tuple[CostlyError, list[str]]:
    """The figures, and the sentences that a verdict opens with. `base` is the first model's."""
    noun, true_noun = acceptance.words
    is_counted = ~scoring_set.is_copy
    rates = {}
    for name, mask in scoring_set.parts.items():
        rows = mask & ~acceptance.is_true
        if rows.any():
            rate = acceptance.rate(rows)
            rates[name] = Level(int(rows.sum()), rate.value, rate.interval)
    shares = [f"{rate} of {counted(rate.rows, noun)} {name}" for name, rate in rates.items()]
    sentences = [f"{acceptance.opening} accepts {', and '.join(shares)}."]
    should_accept = acceptance.is_accepted[is_counted & acceptance.is_true]
    if len(should_accept):
        sentences[0] += f" It accepts {should_accept.mean():.1%} of the {true_noun}s."

    changes = acceptance.changes_from(base, scoring_set) if base else {}
    sentences += [describe("the first model", name, change) for name, change in changes.items()]

    threshold = None
    if acceptance.is_costly.any():
        # The seed is not that of --half, whose rows would all fall on one side.
        is_first = np.array([is_in_half(pair, "first", seed=1) for pair in scoring_set.pairs])
        threshold, sentence = acceptance.halving(is_counted & is_first, is_counted & ~is_first)
        sentences.append(sentence)
    return CostlyError(noun, rates, threshold, changes), sentences
