"""Did a model learn negation, or only shift its answers? Intervals and paired comparisons.

docs/audit.md explains each of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from data_prep.sources.pairs import ENTAILMENT
from electra_min.evaluation.metrics import Ranking, classification_scores, regression_scores
from electra_min.output import Measures
from electra_min.training.batching import Array, Rows
from electra_min.training.devices import Hardware
from electra_min.training.inference import predict
from electra_min.training.objectives import Objective

RESAMPLES = 1000
MEASURES = ("accuracy", "balanced_accuracy", "macro_f1", "mcc", "auc")
REGRESSION_MEASURES = ("pearson", "spearman", "mse")

Interval = list[float] | None  # The middle 95% of a measure's values over the resamples.


@dataclass(frozen=True)
class Answers:
    """One model's answers on one set. In a regression, `gold` and the one logit are scores."""

    gold: Array  # (rows,)
    logits: Array  # (rows, labels)
    units: Array  # (rows,) Rows with the same number, such as a triplet's, are resampled together.

    @staticmethod
    def of(objective: Objective, rows: Rows, hardware: Hardware) -> "Answers":
        logits = torch.stack(predict(objective, rows, hardware))
        return Answers(rows.per_row["label"], logits.double().numpy(), rows.indices)

    @property
    def is_regression(self) -> bool:
        return bool(self.logits.shape[1] == 1)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the measures that get intervals."""
        return REGRESSION_MEASURES if self.is_regression else MEASURES

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.logits.argmax(-1))

    @property
    def log_probabilities(self) -> Array:
        return torch.from_numpy(self.logits).log_softmax(-1).numpy()

    @property
    def label_counts(self) -> Array:
        """How often the model gives each label."""
        return np.bincount(self.predicted, minlength=self.logits.shape[1])

    def only(self, rows: Array) -> "Answers":
        """The answers where this mask is true."""
        if rows.all():  # This keeps the resamples, if they have been drawn.
            return self
        return Answers(self.gold[rows], self.logits[rows], self.units[rows])

    def in_labels(self, labels: Sequence[str], outputs: Sequence[str]) -> "Answers":
        """Turn logits for the model's `outputs` into logits for `labels`.

        Of NLI's two labels, the one that is not entailment gets the probability of all the others.
        """
        columns = []
        for label in labels:
            if sorted(labels) == sorted(outputs) or label == ENTAILMENT:
                columns.append(self.logits[:, outputs.index(label)])
            else:
                others = np.delete(self.logits, outputs.index(ENTAILMENT), axis=1)
                columns.append(np.logaddexp.reduce(others, axis=1))
        return replace(self, logits=np.stack(columns, axis=1))

    @cached_property
    def rankings(self) -> list[Ranking]:
        """Each label against the rest."""
        columns = enumerate(self.log_probabilities.T)
        return [Ranking(self.gold == label, column) for label, column in columns]

    def scores(self, weights: Array | None = None) -> Measures:
        """`weights` say how many times each row counts."""
        if weights is None:
            weights = np.ones(len(self.gold), dtype=int)
        if self.is_regression:
            return regression_scores(self.gold.repeat(weights), self.logits[:, 0].repeat(weights))
        aucs = [ranking.auc(weights) for ranking in self.rankings]
        defined = [auc for auc in aucs if auc is not None]
        mean_auc = sum(defined) / len(defined) if defined else None
        return {**classification_scores(self.gold, self.predicted, weights), "auc": mean_auc}

    def scores_and_loss(self) -> Measures:
        scores = self.scores()
        if self.is_regression:
            return {**scores, "loss": scores["mse"]}
        answerable = self.only(self.gold >= 0)
        losses = -np.take_along_axis(answerable.log_probabilities, answerable.gold[:, None], 1)
        return {**scores, "loss": float(losses.sum() / max(len(losses), 1))}

    def measures(self, weights: Array | None = None) -> Array:
        """The scores of `names`, in that order. One that is undefined is NaN."""
        scores = self.scores(weights)
        return np.array([scores[name] for name in self.names], dtype=float)

    @cached_property
    def resampled(self) -> Array:
        """The bootstrap: (RESAMPLES, measures). Every model on a set gets the same resamples."""
        rng = np.random.default_rng(0)
        units, unit_of_row = np.unique(self.units, return_inverse=True)
        measures = []
        for _ in range(RESAMPLES):
            drawn = rng.integers(len(units), size=len(units))
            times_drawn = np.bincount(drawn, minlength=len(units))
            measures.append(self.measures(times_drawn[unit_of_row]))
        return np.stack(measures)

    def intervals(self) -> dict[str, Interval]:
        return dict(zip(self.names, map(interval_of, self.resampled.T)))


def interval_of(resampled: Array) -> Interval:
    defined = resampled[np.isfinite(resampled)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None


@dataclass(frozen=True)
class Gain:
    """How much higher a measure is for one model than for another."""

    value: float
    interval: list[float]
    p: float  # It is two-sided, from the paired bootstrap.
    sd: float | None = None  # It is over seeds, if there are several.


Gains = dict[str, Gain | None]  # A measure's gain is None if the measure is undefined.


def gains(runs: Sequence[tuple[Answers, Answers]]) -> Gains:
    """The second model's gain over the first, as the mean over a pair of runs for each seed."""
    differences = []  # (seeds, measures)
    resampled = []  # (seeds, RESAMPLES, measures)
    for base, other in runs:
        differences.append(other.measures() - base.measures())
        resampled.append(other.resampled - base.resampled)
    by_measure = zip(np.transpose(differences), np.mean(resampled, axis=0).T)
    result: Gains = dict.fromkeys(runs[0][0].names)
    for name, (by_seed, by_resample) in zip(result, by_measure):
        interval = interval_of(by_resample)
        if interval and np.isfinite(by_seed).all():
            beyond_zero = min((by_resample <= 0).sum(), (by_resample >= 0).sum())
            p = 2 * (beyond_zero + 1) / (np.isfinite(by_resample).sum() + 1)
            p = min(1.0, float(p))
            sd = float(by_seed.std(ddof=1)) if len(runs) > 1 else None
            result[name] = Gain(float(by_seed.mean()), interval, p, sd)
    return result


def gains_without_shift(runs: Sequence[tuple[Answers, Answers]]) -> Gains:
    """What is left of the gains once the first model gives each label as often as the second."""
    moved = []
    for base, other in runs:
        logits = shifted(base.logits, other.label_counts)
        moved.append((replace(base, logits=logits), other))
    left = gains(moved)
    del left["auc"]  # It has no threshold to move.
    return left


def shifted(logits: Array, counts: Array) -> Array:
    """The logits plus a constant for each label, chosen so that label k wins in counts[k] rows."""
    # Half precision leaves ties, which no threshold could divide, so a little noise breaks them.
    moved = logits + np.random.default_rng(0).uniform(0, 1e-9, logits.shape)
    # Two labels need one round. With more, each label's move disturbs the others a little less.
    for _ in range(200):
        for label, count in enumerate(counts):
            best_rival = np.delete(moved, label, axis=1).max(axis=1)
            leads = np.sort(moved[:, label] - best_rival)[::-1]
            edges = [leads[0] + 1, *leads, leads[-1] - 1]
            moved[:, label] -= (edges[count] + edges[count + 1]) / 2
        winners = np.bincount(moved.argmax(axis=1), minlength=len(counts))
        if np.array_equal(winners, counts):
            break
    return np.asarray(moved)
