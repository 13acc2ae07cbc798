"""Did a model learn negation, or only shift its answers? Intervals and paired comparisons.

docs/audit.md explains each of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F

from data_prep.sources.pairs import ENTAILMENT, Labels, Pair
from electra_min.evaluation.intervals import Estimate, Interval, Level, resample_weights
from electra_min.evaluation.metrics import (
    CLASSIFICATION,
    REGRESSION,
    classification_scores,
    mean_auc,
    ranks,
    regression_scores,
)
from electra_min.inference.logits import predict
from electra_min.output import Measures
from electra_min.training.batching import Array, Rows
from electra_min.training.devices import Hardware
from electra_min.training.objectives import Objective

MEASURES = (*CLASSIFICATION, "auc")
CERTAIN = 1000.0  # An answer with this logit, against 0 for the others, is surer than any model's.


@dataclass(frozen=True)
class Outputs:
    """A classifier's logits in its own order, and the names that it was taken to give them."""

    names: Labels
    logits: Array  # (rows, outputs)


@dataclass(frozen=True)
class Answers:
    """One model's answers on one set. In a regression, `gold` and the one logit are scores."""

    gold: Array  # (rows,)
    logits: Array  # (rows, labels)
    units: Array  # (rows,) Rows with the same number, such as a triplet's, are resampled together.
    outputs: Outputs | None = None  # `in_labels` keeps here what it made the logits from.
    is_multi_label: bool = False  # Each label then has a probability of its own.
    decided: Array | None = None  # Under a threshold, the answer is not always the likeliest label.
    _estimates: dict[str, Estimate] = field(default_factory=dict, init=False)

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
        return tuple(REGRESSION) if self.is_regression else MEASURES

    @property
    def main_measure(self) -> str:
        """The verdict goes by this one."""
        return "spearman" if self.is_regression else "balanced_accuracy"

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.logits.argmax(-1) if self.decided is None else self.decided)

    @property
    def chance(self) -> float:
        """What guessing gets in the main measure."""
        return 0.0 if self.is_regression else 1 / max(len(set(self.gold) - {-1}), 1)

    def with_threshold(self, threshold: float, labels: Sequence[str]) -> "Answers":
        """A row is entailed just if that is at least so likely. Else it gets the next label."""
        entailment = labels.index(ENTAILMENT)
        is_sure = np.exp(self.log_probabilities[:, entailment]) >= threshold
        others = np.where(np.arange(len(labels)) == entailment, -np.inf, self.logits)
        return replace(self, decided=np.where(is_sure, entailment, others.argmax(-1)))

    @cached_property
    def log_probabilities(self) -> Array:
        logits = torch.from_numpy(self.logits)
        return (F.logsigmoid(logits) if self.is_multi_label else logits.log_softmax(-1)).numpy()

    @property
    def label_counts(self) -> Array:
        """How often the model gives each label."""
        return np.bincount(self.predicted, minlength=self.logits.shape[1])

    def only(self, rows: Array) -> "Answers":
        """The answers where this mask is true."""
        if rows.all():  # This keeps the resamples, if they have been drawn.
            return self
        outputs = self.outputs and Outputs(self.outputs.names, self.outputs.logits[rows])
        return replace(
            self,
            gold=self.gold[rows],
            logits=self.logits[rows],
            units=self.units[rows],
            outputs=outputs,
            decided=self.predicted[rows],
        )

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
        original = Outputs(tuple(outputs), self.logits)
        return replace(self, logits=np.stack(columns, axis=1), outputs=original, decided=None)

    def scores(self) -> Measures:
        if self.is_regression:
            return regression_scores(self.gold, self.logits[:, 0])
        scores = classification_scores(self.gold, self.predicted)
        auc = float(self.measure("auc", np.ones(len(self.gold))))
        return {**scores, "auc": None if np.isnan(auc) else auc}

    def scores_and_loss(self) -> Measures:
        scores = self.scores()
        if self.is_regression:
            return {**scores, "loss": scores["mse"]}
        answerable = self.only(self.gold >= 0)
        losses = -np.take_along_axis(answerable.log_probabilities, answerable.gold[:, None], 1)
        return {**scores, "loss": float(losses.sum() / max(len(losses), 1))}

    def measure(self, name: str, weights: Array) -> Array:
        if self.is_regression:
            return REGRESSION[name](self.gold, self.logits[:, 0], weights)
        if name == "auc":
            return mean_auc(self.gold, self.log_probabilities, weights)
        return CLASSIFICATION[name](self.gold, self.predicted, weights)

    def estimate(self, name: str) -> Estimate:
        if name not in self._estimates:
            self._estimates[name] = self.bootstrap(name)
        return self._estimates[name]

    def level(self, name: str) -> Level:
        estimate = self.estimate(name)
        value = None if np.isnan(estimate.value) else estimate.value
        return Level(len(self.gold), value, estimate.interval, self.chance)

    def bootstrap(self, name: str) -> Estimate:
        return _bootstrap(self, name)

    def as_failed(self, pair: Pair, row: int) -> Pair:
        """The pair to quote if this row is wrong."""
        return pair

    def said(self, row: int, labels: Sequence[str]) -> str:
        return labels[int(self.predicted[row])]

    def mistake(self, row: int, label: str, labels: Sequence[str]) -> str:
        sureness = np.exp(self.log_probabilities[row, self.predicted[row]])
        return f"it is {label}; it said {self.said(row, labels)}, {sureness:.0%} sure"

    def intervals(self) -> dict[str, Interval]:
        return {name: self.estimate(name).interval for name in self.names}


def _bootstrap(answers: Answers, name: str) -> Estimate:
    """The measure in each resample, with the imagined unit that `intervals.py` describes."""
    if name == "spearman":
        return _bootstrap_ranks(answers)
    ones = np.ones(len(answers.gold))
    if answers.is_regression:
        importance = ones
        # An extreme score moves a correlation about three times as much as a typical one, so it
        # counts as a third. It counts for more in a small set, whose extremes are milder.
        imagined_share = 1 / 3 + 4 / len(np.unique(answers.units))
    else:  # A row of a rare label can move a balanced measure the most.
        importance = 1 / np.bincount(answers.gold + 1)[answers.gold + 1]
        imagined_share = 1
    with_right = _with_imagined_copy(answers, is_right=True)
    with_wrong = _with_imagined_copy(answers, is_right=False)
    lows = []
    highs = []
    for weights, imagined_weights in resample_weights(answers.units, importance):
        both = np.hstack([weights, imagined_share * imagined_weights])
        values = [with_right.measure(name, both), with_wrong.measure(name, both)]
        if answers.is_regression:  # There, even a right row can make a measure worse.
            values.append(answers.measure(name, weights))
        lows.append(np.min(values, axis=0))
        highs.append(np.max(values, axis=0))
    value = float(answers.measure(name, ones))
    return Estimate(value, np.concatenate(lows), np.concatenate(highs))


def _bootstrap_ranks(answers: Answers) -> Estimate:
    """The rows are ranked before any is imagined, so that an imagined one moves no rank."""
    score_ranks = ranks(answers.logits[:, 0])
    ranked = Answers(ranks(answers.gold), score_ranks[:, None], answers.units)
    estimate = _bootstrap(ranked, "pearson")
    # Ranks among n rows are coarse, which pulls their correlation towards 0 by up to about 0.5 / n.
    bias = 0.5 / len(np.unique(answers.units))
    lows = np.maximum(estimate.lows - bias, -1)
    highs = np.minimum(estimate.highs + bias, 1)
    return Estimate(estimate.value, lows, highs)


def _with_imagined_copy(answers: Answers, is_right: bool) -> Answers:
    """The rows, and then a copy of them that is answered as well, or as badly, as can be."""
    gold = answers.gold
    if answers.is_regression:
        is_high = gold > gold.mean()
        gold = _extremes(gold, is_high)
        logits = _extremes(answers.logits, is_high == is_right)[:, None]
    else:
        size = answers.logits.shape[1]
        predicted = gold if is_right else _wrong_labels(gold, size)
        logits = CERTAIN * np.eye(size)[predicted]
    return Answers(
        gold=np.concatenate([answers.gold, gold]),
        logits=np.concatenate([answers.logits, logits]),
        units=np.tile(answers.units, 2),
        is_multi_label=answers.is_multi_label,
        decided=np.concatenate([answers.predicted, logits.argmax(-1)]),
    )


def _extremes(values: Array, is_high: Array) -> Array:
    """The highest of the values for some rows, and the lowest for the others."""
    margin = 0 if np.ptp(values) else 1  # A constant has no extremes of its own.
    return np.asarray(np.where(is_high, values.max() + margin, values.min() - margin))


def _wrong_labels(gold: Array, size: int) -> Array:
    """For each row, the next of the set's labels; or of the model's, if the set has only one."""
    labels = np.unique(gold[gold >= 0])
    if len(labels) < 2:
        labels = np.arange(size)
    return np.asarray(labels[labels.searchsorted(gold, "right") % len(labels)])


@dataclass(frozen=True)
class Gain:
    """How much higher a measure is for one model than for another, or on one part of a set."""

    value: float
    interval: list[float]
    p: float  # It is two-sided.
    sd: float | None = None  # It is over seeds, if there are several.

    @staticmethod
    def of(differences: Sequence[Estimate]) -> "Gain | None":
        """The mean of a difference for each seed. It is None if the measure is undefined."""
        mean = Estimate.mean(differences)
        if not mean.interval:
            return None
        by_seed = [difference.value for difference in differences]
        sd = float(np.std(by_seed, ddof=1)) if len(by_seed) > 1 else None
        return Gain(mean.value, mean.interval, mean.p, sd)


Runs = Sequence[tuple[Answers, Answers]]  # Two models' answers on one set, for each seed.
Gains = dict[str, Gain | None]


def gain_in(measure: str, runs: Runs) -> Gain | None:
    """The second model's gain over the first."""
    return Gain.of([other.estimate(measure).minus(base.estimate(measure)) for base, other in runs])


def gains(base: Answers, other: Answers) -> Gains:
    return {name: gain_in(name, [(base, other)]) for name in base.names}


def gains_without_shift(base: Answers, other: Answers) -> Gains:
    """What is left of the gains once the first model gives each label as often as the second.

    AUC is left out, since it has no threshold to move.
    """
    moved = replace(base, logits=shifted(base.logits, other.label_counts), decided=None)
    return {name: gain_in(name, [(moved, other)]) for name in CLASSIFICATION}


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
