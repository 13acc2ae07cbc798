"""A model whose outputs are named in the wrong order is told from one that is merely weak."""

import numpy as np
import pytest

from data_prep.sources.pairs import THREE_WAY, TWO_WAY, Pair
from electra_min.evaluation.audit import Answers
from electra_min.evaluation.scoring_set import ScoringSet
from electra_min.evaluation.verdict import judge


def verdict_on(gold, winners, labels=THREE_WAY, outputs=THREE_WAY, negated=0):
    """The first rows, `negated` of them, have a negation."""
    pairs = []
    for row, label in enumerate(gold):
        pairs.append(
            Pair(f"Row {row}.", "It is not." if row < negated else "It is.", labels[label])
        )
    answers = Answers(gold, 5 * np.eye(len(outputs))[winners], np.arange(len(gold)))
    return judge(ScoringSet.of(pairs), answers.in_labels(labels, outputs), labels, None)


@pytest.mark.parametrize(
    ("winner_of_label", "rows", "names"),
    [
        ([1, 2, 0], 9, "contradiction,entailment,neutral"),
        ([2, 1, 0], 30, "contradiction,neutral,entailment"),
    ],
)
def test_the_verdict_opens_with_the_better_order(winner_of_label, rows, names):
    gold = np.arange(rows) % 3
    verdict = verdict_on(gold, np.array(winner_of_label)[gold], negated=4)
    assert verdict.better_order.names == tuple(names.split(","))
    assert verdict.better_order.balanced_accuracy == 1
    assert f"--model-labels {names}." in verdict.sentences[0]


def test_the_order_is_of_the_models_own_outputs_and_not_of_the_sets_labels():
    gold = np.arange(40) % 2
    winners = np.where(gold == 0, 1, np.arange(40) % 4 - 1)  # The second output is entailment.
    assert verdict_on(gold, winners, labels=TWO_WAY).better_order.names[1] == "entailment"
    flipped = verdict_on(gold, gold, labels=("yes", "no"), outputs=("no", "yes"))
    assert flipped.better_order.names == ("yes", "no")


@pytest.mark.parametrize("rows", [3, 6, 9, 12, 30, 300])
def test_guessing_is_not_taken_for_a_wrong_order(rows):
    rng = np.random.default_rng(0)
    gold = np.arange(rows) % 3
    assert not any(verdict_on(gold, rng.integers(3, size=rows)).better_order for _ in range(40))


def test_a_weak_a_constant_and_a_good_model_keep_their_order():
    rows = np.arange(600)
    gold = rows % 3
    weak = np.where(rows < 270, (gold + 1) % 3, np.where(rows < 420, gold, (gold + 2) % 3))
    for winners in (weak, np.zeros(600, dtype=int), gold):
        assert verdict_on(gold, winners).better_order is None
    assert verdict_on(np.zeros(50, dtype=int), np.ones(50, dtype=int)).better_order is None


def test_a_model_that_ignores_negation_keeps_its_order():
    gold = np.arange(100) % 2
    winners = np.where(np.arange(100) < 90, 1 - gold, gold)
    assert verdict_on(gold, winners, TWO_WAY, TWO_WAY, negated=90).better_order is None
    all_negated = verdict_on(gold, 1 - gold, TWO_WAY, TWO_WAY, negated=100)
    assert "may only be ignoring negation" in all_negated.sentences[0]


def test_a_threshold_does_not_make_the_names_seem_wrong():
    gold = np.arange(60) % 2
    pairs = [Pair(f"Row {n}.", "It is.", TWO_WAY[label]) for n, label in enumerate(gold)]
    answers = Answers(gold, np.eye(2)[gold], np.arange(60)).in_labels(TWO_WAY, TWO_WAY)
    verdict = judge(ScoringSet.of(pairs), answers.with_threshold(0.9, TWO_WAY), TWO_WAY, None)
    assert verdict.levels["without negation"].value == 0.5 and not verdict.better_order
