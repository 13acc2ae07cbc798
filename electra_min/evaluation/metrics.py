"""Metrics, defined as scikit-learn and SciPy define them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def classification_scores(gold: Array, predicted: Array) -> dict[str, float]:
    """Accuracy, and the measures that tell learning from a mere shift towards the commonest label.

    A gold label below 0 is an answer that no label gives: wrong in the accuracy, and left out of the last three.
    """
    every, gold, predicted = len(gold), gold[gold >= 0], predicted[gold >= 0]
    if not len(gold):
        return {"rows": every} | dict.fromkeys(
            ("accuracy", "majority", "balanced_accuracy", "macro_f1", "mcc"), 0.0
        )
    size = int(max(gold.max(), predicted.max())) + 1
    actual, said = (
        np.bincount(labels, minlength=size).astype(float) for labels in (gold, predicted)
    )
    right = np.bincount(gold[gold == predicted], minlength=size)
    rows, present, either = len(gold), actual > 0, actual + said > 0
    spread = math.sqrt((rows**2 - said @ said) * (rows**2 - actual @ actual))
    return {
        "rows": every,
        "accuracy": float(right.sum() / every),
        "majority": float(actual.max() / every),
        "balanced_accuracy": float(np.mean(right[present] / actual[present])),
        "macro_f1": float(np.mean(2 * right[either] / (actual + said)[either])),
        "mcc": float((right.sum() * rows - said @ actual) / spread) if spread else 0.0,
    }


def regression_scores(gold: Array, predicted: Array) -> dict[str, float]:
    """`mse_of_mean` stands in the majority rate's place. A constant has a correlation of 0."""

    def correlation(a: Array, b: Array) -> float:
        return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else 0.0

    def ranks(values: Array) -> Array:  # doubled, and a tie's are their mean
        return np.searchsorted(np.sort(values), values, "left") + np.searchsorted(
            np.sort(values), values, "right"
        )

    return {
        "rows": len(gold),
        "pearson": correlation(gold, predicted),
        "spearman": correlation(ranks(gold), ranks(predicted)),
        "mse": float(np.mean((gold - predicted) ** 2)),
        "mse_of_mean": float(np.var(gold)),
    }


def binary_f1(gold: Array, predicted: Array) -> float | None:
    """None where nothing is positive."""
    return (
        float(2 * (gold & predicted).sum() / (gold.sum() + predicted.sum())) if gold.any() else None
    )


def auc(gold: Array, scores: Array) -> float | None:
    """The chance that a positive outscores a negative, a tie counting half. None unless there are both."""
    positives, negatives = scores[gold], np.sort(scores[~gold])
    if not (len(positives) and len(negatives)):
        return None
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(
        negatives, positives, "right"
    )
    return float(beaten.mean() / 2 / len(negatives))


def mean_auc(gold: Array, scores: Array) -> float | None:
    """Each label against the rest, by its column of (rows, labels) scores; the mean over the labels that occur."""
    found = [
        value
        for label, column in enumerate(scores.T)
        if (value := auc(gold == label, column)) is not None
    ]
    return float(np.mean(found)) if found else None
