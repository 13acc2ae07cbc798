"""Metrics, defined as scikit-learn and SciPy define them."""

import math

import numpy as np

from electra_min.output import Measures
from electra_min.training.batching import Array


def classification_scores(
    gold: Array, predicted: Array, weights: Array | None = None
) -> dict[str, float]:
    """Accuracy, and the measures that tell learning from a shift towards the commonest label.

    A gold label of -1 is an answer that the model cannot give. It counts as wrong in the accuracy,
    and the last three measures leave it out. `weights` say how many times each row counts.
    """
    size = max(gold.max(initial=0), predicted.max(initial=0)) + 1
    cells = (gold + 1) * size + predicted  # The matrix's first row is for the gold label -1.
    counts = np.bincount(cells, weights, minlength=(size + 1) * size)
    rows = int(counts.sum())
    confusion = counts.reshape(size + 1, size)[1:].astype(float)  # (gold, predicted)
    answerable = confusion.sum()
    if not answerable:
        zeros = dict.fromkeys(("accuracy", "majority", "balanced_accuracy", "macro_f1", "mcc"), 0.0)
        return {"rows": rows, **zeros}
    # Each of these three has a count for each label.
    actual = confusion.sum(1)
    given = confusion.sum(0)
    right = confusion.diagonal()

    occurs = actual > 0
    recalls = right[occurs] / actual[occurs]
    either = actual + given
    f1s = 2 * right[either > 0] / either[either > 0]
    covariance = right.sum() * answerable - given @ actual
    square = answerable**2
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
        "spearman": _correlation(_ranks(gold), _ranks(predicted)),
        "mse": float(np.mean((gold - predicted) ** 2)),
        "mse_of_mean": float(np.var(gold)),
    }


def _correlation(a: Array, b: Array) -> float:
    if np.ptp(a) == 0 or np.ptp(b) == 0:  # A constant has no correlation.
        return 0.0
    return float(np.corrcoef(a, b)[0, 1])


def _ranks(values: Array) -> Array:
    """How many of the values each one exceeds. A tie counts half."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def binary_f1(gold: Array, predicted: Array) -> float | None:
    """It is None if nothing is positive."""
    if not gold.any():
        return None
    hits = (gold & predicted).sum()
    return float(2 * hits / (gold.sum() + predicted.sum()))


class Ranking:
    """Rows in the order of a score. They are sorted once, for the AUC of any resample of them."""

    def __init__(self, is_positive: Array, scores: Array) -> None:
        order = np.argsort(scores, kind="stable")
        self.positives = order[is_positive[order]]
        self.negatives = order[~is_positive[order]]
        # For each positive, these count the negatives below it, and those below it or tied.
        self.below = scores[self.negatives].searchsorted(scores[self.positives], "left")
        self.up_to = scores[self.negatives].searchsorted(scores[self.positives], "right")

    def auc(self, weights: Array) -> float | None:
        """The chance that a positive outscores a negative. It is None unless there are both."""
        positives = weights[self.positives]
        running = np.append(0, weights[self.negatives].cumsum())
        comparisons = positives.sum() * running[-1]
        wins = positives @ (running[self.below] + running[self.up_to]) / 2  # A tie counts half.
        return float(wins / comparisons) if comparisons else None


def auc(gold: Array, scores: Array) -> float | None:
    return Ranking(gold, scores).auc(np.ones(len(gold), dtype=int))
