"""Metrics, defined as scikit-learn and SciPy define them.

Where a function takes `weights`, they say how much each row counts. Their shape is (rows,), or
(resamples, rows) for a value in each resample.

A gold label of -1 is an answer that the model cannot give. It counts as wrong in the accuracy, and
balanced accuracy, macro F1 and MCC leave it out.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from electra_min.output import Measures
from electra_min.training.batching import Array

# CondaQA asks each question of a passage, which is edit 0, and of three edits of it. A model is
# consistent on a question if it is right under all of these edits.
NEEDED = {
    "consistency": {0, 1, 2, 3},
    "paraphrase_consistency": {0, 1},
    "scope_consistency": {0, 2},
    "affirmative_consistency": {0, 3},
}


def accuracy(gold: Array, predicted: Array, weights: Array) -> Array:
    return mean(gold == predicted, weights)


def balanced_accuracy(gold: Array, predicted: Array, weights: Array) -> Array:
    """The accuracy once each row is divided by its label's number of rows: the mean recall.

    Those numbers are the set's own in every resample. Were they the resample's, a label with one
    row would have the same recall in all of them, and would seem to be known exactly.
    """
    actual, _, right = _label_totals(gold, predicted, weights)
    sizes = np.bincount(gold[gold >= 0], minlength=actual.shape[-1])
    return _ratio(_ratio(right, sizes).sum(-1), _ratio(actual, sizes).sum(-1))


def macro_f1(gold: Array, predicted: Array, weights: Array) -> Array:
    actual, given, right = _label_totals(gold, predicted, weights)
    either = actual + given
    f1s = _ratio(2 * right, either)
    return _ratio(f1s.sum(-1), np.count_nonzero(either, axis=-1))


def mcc(gold: Array, predicted: Array, weights: Array) -> Array:
    actual, given, right = _label_totals(gold, predicted, weights)
    covariance = right.sum(-1) * actual.sum(-1) - (given * actual).sum(-1)
    given_variance = given.sum(-1) ** 2 - (given**2).sum(-1)
    actual_variance = actual.sum(-1) ** 2 - (actual**2).sum(-1)
    return _ratio(covariance, np.sqrt(given_variance * actual_variance))


def _label_totals(gold: Array, predicted: Array, weights: Array) -> tuple[Array, Array, Array]:
    """For each label, the weight of the rows that have it, that are given it, and of both."""
    labels = np.arange(max(gold.max(initial=0), predicted.max(initial=0)) + 1)
    is_actual = gold[:, None] == labels  # (rows, labels)
    is_given = (predicted[:, None] == labels) & (gold[:, None] >= 0)
    return weights @ is_actual, weights @ is_given, weights @ (is_actual & is_given)


def pearson(gold: Array, predicted: Array, weights: Array) -> Array:
    """A constant has a correlation of 0."""
    gold = _centred(gold, weights)
    predicted = _centred(predicted, weights)
    variances = mean(gold**2, weights) * mean(predicted**2, weights)
    return _ratio(mean(gold * predicted, weights), np.sqrt(variances))


def spearman(gold: Array, predicted: Array, weights: Array) -> Array:
    return pearson(ranks(gold), ranks(predicted), weights)


def ranks(values: Array) -> Array:
    """How many of the values each one exceeds. A tie counts half."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def mse(gold: Array, predicted: Array, weights: Array) -> Array:
    return mean((gold - predicted) ** 2, weights)


CLASSIFICATION = {
    "accuracy": accuracy,
    "balanced_accuracy": balanced_accuracy,
    "macro_f1": macro_f1,
    "mcc": mcc,
}
REGRESSION = {"pearson": pearson, "spearman": spearman, "mse": mse}


def classification_scores(gold: Array, predicted: Array) -> dict[str, float]:
    """Accuracy, and the measures that tell learning from a shift towards the commonest label."""
    ones = np.ones(len(gold))
    commonest = np.bincount(gold[gold >= 0], minlength=1).argmax()
    return {
        "rows": len(gold),
        "accuracy": float(accuracy(gold, predicted, ones)),
        "majority": float(accuracy(gold, np.full_like(gold, commonest), ones)),
        "balanced_accuracy": float(balanced_accuracy(gold, predicted, ones)),
        "macro_f1": float(macro_f1(gold, predicted, ones)),
        "mcc": float(mcc(gold, predicted, ones)),
    }


def regression_scores(gold: Array, predicted: Array) -> Measures:
    """`mse_of_mean` is the error of always answering with the mean, like a majority rate."""
    ones = np.ones(len(gold))
    return {
        "rows": len(gold),
        "pearson": float(pearson(gold, predicted, ones)),
        "spearman": float(spearman(gold, predicted, ones)),
        "mse": float(mse(gold, predicted, ones)),
        "mse_of_mean": float(np.var(gold)),
    }


def binary_f1(gold: Array, predicted: Array) -> float | None:
    """It is None if nothing is positive."""
    if not gold.any():
        return None
    hits = (gold & predicted).sum()
    return float(2 * hits / (gold.sum() + predicted.sum()))


def auc(gold: Array, scores: Array) -> float | None:
    """The chance that a positive outscores a negative. It is None unless there are both."""
    if gold.all() or not gold.any():
        return None
    return float(_auc(gold, scores, np.ones(len(gold))))


def mean_auc(gold: Array, scores: Array, weights: Array) -> Array:
    """Each label against the rest. `scores` has a column for each. One label alone gives NaN."""
    labels = np.unique(gold)
    if len(labels) < 2:
        return np.full(weights.shape[:-1], np.nan)
    aucs = [_auc(gold == label, scores[:, label], weights) for label in labels[labels >= 0]]
    return np.asarray(np.mean(aucs, axis=0))


def _auc(is_positive: Array, scores: Array, weights: Array) -> Array:
    has_weight = np.atleast_2d(weights).any(0)  # Leaving out the other rows only saves time.
    positives = np.flatnonzero(is_positive & has_weight)
    negatives = np.flatnonzero(~is_positive & has_weight)
    negatives = negatives[np.argsort(scores[negatives])]
    # running[..., k] is the weight of the k negatives that score lowest.
    running = np.zeros((*weights.shape[:-1], len(negatives) + 1))
    np.cumsum(weights.take(negatives, axis=-1), axis=-1, out=running[..., 1:])
    below = scores[negatives].searchsorted(scores[positives], "left")
    below_or_tied = scores[negatives].searchsorted(scores[positives], "right")
    beaten = (running.take(below, axis=-1) + running.take(below_or_tied, axis=-1)) / 2
    return _ratio(mean(beaten, weights.take(positives, axis=-1)), running[..., -1])


def _centred(values: Array, weights: Array) -> Array:
    values = values - values[..., :1]  # This makes a constant exactly 0, with no rounding error.
    return np.asarray(values - mean(values, weights)[..., None])


def mean(values: Array, weights: Array) -> Array:
    return _ratio((values * weights).sum(-1), weights.sum(-1))


def _ratio(top: Array, bottom: Array) -> Array:
    """It is 0 where the bottom is."""
    ratio = np.zeros(np.shape(top))
    np.divide(top, bottom, out=ratio, where=bottom != 0)
    return ratio


def consistencies(edits: Sequence[tuple[str, str, int]], right: Iterable[bool]) -> Measures:
    """A group is a passage and a question with all four edits (Ravichander et al. 2022)."""
    asked = defaultdict(set)
    wrong = defaultdict(set)
    for (passage, question, edit), is_right in zip(edits, right, strict=True):
        asked[passage, question].add(edit)
        if not is_right:
            wrong[passage, question].add(edit)
    groups = [group for group in asked if asked[group] == NEEDED["consistency"]]
    scores: dict[str, float | None] = {"groups": len(groups)}
    for name, needed in NEEDED.items():
        consistent = sum(needed.isdisjoint(wrong[group]) for group in groups)
        scores[name] = consistent / len(groups) if groups else None
    return scores
