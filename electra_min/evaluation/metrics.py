"""Classification metrics, defined as scikit-learn defines them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def classification_scores(gold: Array, predicted: Array) -> dict[str, float]:
    """Accuracy, and the measures that tell learning from a mere shift towards the commonest label."""
    size = int(max(gold.max(), predicted.max())) + 1
    actual, said = (np.bincount(labels, minlength=size).astype(float) for labels in (gold, predicted))
    right = np.bincount(gold[gold == predicted], minlength=size)
    rows, present, either = len(gold), actual > 0, actual + said > 0
    spread = math.sqrt((rows**2 - said @ said) * (rows**2 - actual @ actual))
    return {
        "rows": rows,
        "accuracy": float(right.sum() / rows),
        "majority": float(actual.max() / rows),
        "balanced_accuracy": float(np.mean(right[present] / actual[present])),
        "macro_f1": float(np.mean(2 * right[either] / (actual + said)[either])),
        "mcc": float((right.sum() * rows - said @ actual) / spread) if spread else 0.0,
    }


def binary_f1(gold: Array, predicted: Array) -> float | None:
    """None where nothing is positive."""
    return float(2 * (gold & predicted).sum() / (gold.sum() + predicted.sum())) if gold.any() else None


def auc(gold: Array, scores: Array) -> float | None:
    """The chance that a positive outscores a negative, a tie counting half. None unless there are both."""
    positives, negatives = scores[gold], np.sort(scores[~gold])
    if not (len(positives) and len(negatives)):
        return None
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / 2 / len(negatives))


def mean_auc(gold: Array, scores: Array) -> float | None:
    """Each label against the rest, by its column of (rows, labels) scores; the mean over the labels that occur."""
    found = [value for label, column in enumerate(scores.T) if (value := auc(gold == label, column)) is not None]
    return float(np.mean(found)) if found else None
