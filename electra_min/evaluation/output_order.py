"""Find out whether a model's outputs have been named in the wrong order."""

from dataclasses import dataclass, replace

import numpy as np

from data_prep.sources.pairs import ENTAILMENT, Labels
from electra_min.evaluation.audit import Answers, gain_in
from electra_min.evaluation.intervals import is_above
from electra_min.training.batching import Array

SHUFFLES = 1000
LUCK = 0.01  # At most this share of the shuffles may fit an order as well as the model's answers.


@dataclass(frozen=True)
class BetterOrder:
    names: Labels  # These are the names that the outputs would have, from the first to the last.
    balanced_accuracy: float
    balanced_accuracy_as_named: float


def better_order(answers: Answers, labels: Labels, is_negated: Array) -> BetterOrder | None:
    """An order that removes at least half of the model's errors, beyond doubt, if there is one."""
    outputs = answers.outputs
    if not outputs:
        return None
    answers = replace(answers, decided=None)  # A --threshold has no part in the order.
    # On a set with two labels of NLI, both neutral and contradiction stand for the second.
    label_of_name = np.array([_label_number(name, labels) for name in outputs.names])
    winners = outputs.logits.argmax(1)
    order, fit = _best_order(answers.gold, winners, label_of_name)
    names = tuple(outputs.names[number] for number in order)
    renamed = replace(answers, logits=outputs.logits).in_labels(labels, names)

    ones = np.ones(len(winners))
    before = float(answers.measure("balanced_accuracy", ones))
    after = float(renamed.measure("balanced_accuracy", ones))
    if 1 - after >= (1 - before) / 2:
        return None
    # A model that ignores negation is wrong only where there is one, and its names are in order.
    was_right = answers.predicted == answers.gold
    is_right = renamed.predicted == answers.gold
    if is_right[~is_negated].sum() < was_right[~is_negated].sum():
        return None
    gain = gain_in("balanced_accuracy", [(answers, renamed)])
    if not (gain and is_above(gain.interval, 0)):
        return None
    # The best of many orders fits a few rows well by luck, so shuffled answers get the same search.
    rng = np.random.default_rng(0)
    as_good = 0
    for _ in range(SHUFFLES):
        _, lucky_fit = _best_order(answers.gold, rng.permutation(winners), label_of_name)
        as_good += lucky_fit >= fit - 1e-9
    return BetterOrder(names, after, before) if as_good <= LUCK * SHUFFLES else None


def _label_number(name: str, labels: Labels) -> int:
    return labels.index(name) if name in labels else 1 - labels.index(ENTAILMENT)


def _best_order(gold: Array, winners: Array, label_of_name: Array) -> tuple[Array, float]:
    """For each output, the number of the name that fits it; and the sum of the labels' recalls.

    The output and the name that agree most are matched first, and so on with those that are left.
    """
    size = len(label_of_name)
    counts = np.zeros((size, size))  # (outputs, labels)
    np.add.at(counts, (winners[gold >= 0], gold[gold >= 0]), 1)
    recalls = (counts / np.maximum(counts.sum(0), 1))[:, label_of_name]  # (outputs, names)
    unmatched = recalls + 1e-9 * np.eye(size)  # In a tie, an output keeps its name.
    order = np.arange(size)
    for _ in range(size):
        output, name = divmod(int(unmatched.argmax()), size)
        order[output] = name
        unmatched[output, :] = -1
        unmatched[:, name] = -1
    return order, float(recalls[np.arange(size), order].sum())
