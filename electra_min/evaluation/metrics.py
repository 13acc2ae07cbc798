"""Metrics, defined as scikit-learn and SciPy define them."""

import math

import numpy as np

from electra_min.output import Measures
from electra_min.training.batching import Array


def classification_scores(gold: Array, predicted: Array) -> dict[str, float]:
    """Accuracy, and the measures that tell learning from a shift towards the commonest label.

    A gold label below 0 is an answer that the model cannot give. It counts as wrong in the
    accuracy, and the last three measures leave it out.
    """
    rows = len(gold)
    predicted = predicted[gold >= 0]
    gold = gold[gold >= 0]
    if not len(gold):
        zeros = dict.fromkeys(("accuracy", "majority", "balanced_accuracy", "macro_f1", "mcc"), 0.0)
        return {"rows": rows, **zeros}
    # Each of these three has a count for each label.
    size = max(gold.max(), predicted.max()) + 1
    actual = np.bincount(gold, minlength=size).astype(float)
    given = np.bincount(predicted, minlength=size).astype(float)
    right = np.bincount(gold[gold == predicted], minlength=size)

    occurs = actual > 0
    recalls = right[occurs] / actual[occurs]
    either = actual + given
    f1s = 2 * right[either > 0] / either[either > 0]
    covariance = right.sum() * len(gold) - given @ actual
    square = len(gold) ** 2
    deviations = math.sqrt((square - given @ given) * (square - actual @ actual))
    return {
        "rows": rows,
        "accuracy": float(right.sum() / rows),
        "majority": float(actual.max() / rows),
        "balanced_accuracy": float(recalls.mean()),
        "macro_f1": float(f1s.mean()),
        "mcc": float(covariance / deviations) if deviations else 0.0,
    }


def regression_scores(gold: Array, predicted: Array) -> Measures:
    """`mse_of_mean` is the error of always answering with the mean, like a majority rate."""
    return {
        "rows": len(gold),
        "pearson": _correlation(gold, predicted),
        "spearman": _correlation(_ranks(gold, gold), _ranks(predicted, predicted)),
        "mse": float(np.mean((gold - predicted) ** 2)),
        "mse_of_mean": float(np.var(gold)),
    }


def _correlation(a: Array, b: Array) -> float:
    if np.ptp(a) == 0 or np.ptp(b) == 0:  # A constant has no correlation.
        return 0.0
    return float(np.corrcoef(a, b)[0, 1])


def _ranks(values: Array, among: Array) -> Array:
    """How many of `among` each value exceeds. A tie counts half."""
    among = np.sort(among)
    return (among.searchsorted(values, "left") + among.searchsorted(values, "right")) / 2


def binary_f1(gold: Array, predicted: Array) -> float | None:
    """It is None if nothing is positive."""
    if not gold.any():
        return None
    return float(2 * (gold & predicted).sum() / (gold.sum() + predicted.sum()))


def auc(gold: Array, scores: Array) -> float | None:
    """The chance that a positive outscores a negative. It is None unless there are both."""
    if gold.all() or not gold.any():
        return None
    negatives = scores[~gold]
    return float(_ranks(scores[gold], negatives).mean() / len(negatives))


def mean_auc(gold: Array, scores: Array) -> float | None:
    """The mean AUC of each label against the rest, from (rows, labels) scores."""
    aucs = [auc(gold == label, column) for label, column in enumerate(scores.T)]
    defined = [value for value in aucs if value is not None]
    return float(np.mean(defined)) if defined else None
