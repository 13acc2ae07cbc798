"""Did a model learn negation, or only shift its answers? Intervals, and paired comparisons (docs/audit.md)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from data_prep.sources.negated_nli import Triplet
from electra_min.evaluation.metrics import Array, classification_scores, mean_auc, regression_scores

RESAMPLES = 1000
MEASURES = ("accuracy", "balanced_accuracy", "macro_f1", "mcc", "auc")


@dataclass(frozen=True)
class Answers:
    """One model's answers on one set."""

    gold: Array  # (rows,) label numbers
    logits: Array  # (rows, labels)
    units: Array  # (rows,) rows with one number are resampled together: a triplet's rows are not independent
    names: ClassVar[tuple[str, ...]] = MEASURES

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.logits.argmax(-1))

    @cached_property
    def log_probabilities(self) -> Array:
        return np.asarray(self.logits - np.logaddexp.reduce(self.logits, axis=-1, keepdims=True))

    def scores(self, rows: Array | slice = slice(None)) -> dict[str, Any]:
        auc = mean_auc(self.gold[rows], self.log_probabilities[rows])
        return classification_scores(self.gold[rows], self.predicted[rows]) | {"auc": auc}

    def measures(self, rows: Array | slice = slice(None)) -> Array:
        """The scores of these `names`. The AUC is NaN where the rows all have one label."""
        scores = self.scores(rows)
        return np.array([scores[name] for name in self.names], dtype=float)

    def only(self, rows: Array) -> "Answers":
        return replace(self, gold=self.gold[rows], logits=self.logits[rows], units=self.units[rows])

    @cached_property
    def resampled(self) -> Array:
        """(RESAMPLES, measures). The seed is fixed, so every model on a set gets the same, paired, resamples."""
        rng, (names, unit) = np.random.default_rng(0), np.unique(self.units, return_inverse=True)
        draws = (
            np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
            for _ in range(RESAMPLES)
        )
        return np.stack(
            [self.measures(np.arange(len(unit)).repeat(times[unit])) for times in draws]
        )


class Estimates(Answers):
    """A regression's answers: `gold` has scores, and `logits` one column of them."""

    names = ("pearson", "spearman", "mse")

    def scores(self, rows: Array | slice = slice(None)) -> dict[str, Any]:
        return regression_scores(self.gold[rows], self.logits[rows, 0])


def audit(answers: Answers, labels: Sequence[str]) -> dict[str, Any]:
    """What any set's scores need beside them."""
    intervals = {
        name: _interval(values)
        for name, values in zip(answers.names, answers.resampled.T, strict=True)
    }
    if isinstance(answers, Estimates):
        return {"intervals": intervals}
    size = len(labels)
    cells = (answers.gold * size + answers.predicted)[answers.gold >= 0]
    confusion = np.bincount(cells, minlength=size**2).reshape(size, size)
    return {
        "auc": mean_auc(answers.gold, answers.log_probabilities),
        "intervals": intervals,
        "predicted": predicted_shares(answers, labels),
        "confusion": {
            labels[n]: dict(zip(labels, row.tolist(), strict=True))
            for n, row in enumerate(confusion)
        },
    }


def predicted_shares(answers: Answers, labels: Sequence[str]) -> dict[str, float]:
    shares = np.bincount(answers.predicted, minlength=len(labels)) / len(answers.gold)
    return dict(zip(labels, shares.tolist(), strict=True))


def audit_triplets(answers: Answers, places: Array) -> dict[str, Any]:
    """The share of whole triplets with all three rows right, and the scores by where the cue is (Table 15)."""
    rows, right = (
        np.bincount(answers.units),
        np.bincount(answers.units, answers.gold == answers.predicted),
    )
    by_cue = {
        name: classification_scores(
            answers.gold[places == place], answers.predicted[places == place]
        )
        for place, name in enumerate(Triplet._fields)
        if place in places
    }
    return {
        "triplets_right": float(np.mean(right[rows == 3] == 3)) if 3 in rows else None,
        "by_cue": by_cue,
    }


def compare(base: Answers, other: Answers) -> dict[str, Any]:
    """The other's gain over the base; and what is left of it once the base says each label just as often."""
    return (
        {"gain": gains([(base, other)])}
        if isinstance(base, Estimates)
        else compare_seeds([(base, other)])
    )


def compare_seeds(pairs: Sequence[tuple[Answers, Answers]]) -> dict[str, Any]:
    """`compare`, for the mean over several (base, other) pairs of runs."""
    moved = [
        (
            replace(
                base,
                logits=shifted(
                    base.logits, np.bincount(other.predicted, minlength=base.logits.shape[1])
                ),
            ),
            other,
        )
        for base, other in pairs
    ]
    left = gains(moved)
    del left["auc"]  # it has no threshold to move
    return {"gain": gains(pairs), "gain_without_shift": left}


def shifted(logits: Array, counts: Array) -> Array:
    """The logits plus one constant for each label, chosen so that label k wins in `counts[k]` rows."""
    # Half precision leaves ties, which no threshold could divide.
    moved = logits + np.random.default_rng(0).uniform(0, 1e-9, logits.shape)
    for _ in range(
        200
    ):  # two labels need one turn; with more, each move disturbs the others a little less
        for label, count in enumerate(counts):
            leads = np.sort(moved[:, label] - np.delete(moved, label, axis=1).max(axis=1))[::-1]
            edges = np.concatenate([[leads[0] + 1], leads, [leads[-1] - 1]])
            moved[:, label] -= (edges[count] + edges[count + 1]) / 2
        if np.array_equal(np.bincount(moved.argmax(axis=1), minlength=len(counts)), counts):
            break
    return np.asarray(moved)


def gains(pairs: Sequence[tuple[Answers, Answers]]) -> dict[str, Any]:
    """Each measure's mean difference, with its spread over the pairs, and its interval over resamples of the set."""
    found: dict[str, Any] = dict.fromkeys(pairs[0][0].names)
    differences = np.array([other.measures() - base.measures() for base, other in pairs])
    means = np.mean([other.resampled - base.resampled for base, other in pairs], axis=0)
    for name, each, resampled in zip(found, differences.T, means.T, strict=True):
        if np.isfinite(each).all() and (interval := _interval(resampled)):
            beyond = min(
                (resampled <= 0).sum(), (resampled >= 0).sum()
            )  # two-sided, by the paired bootstrap
            p = min(1.0, 2 * (beyond + 1) / (np.isfinite(resampled).sum() + 1))
            spread = {"sd": float(each.std(ddof=1))} if len(each) > 1 else {}
            found[name] = {
                "value": float(each.mean()),
                "interval": interval,
                "p": float(p),
            } | spread
    return found


def _interval(resampled: Array) -> list[float] | None:
    """The middle 95% of the values that are defined."""
    defined = resampled[np.isfinite(resampled)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None
