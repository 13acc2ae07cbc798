import numpy as np
import pytest

from electra_min.evaluation.audit import Answers, audit, audit_triplets, compare, shifted

LABELS = ("a", "b", "c")


def answers(rng, gold, skill, size, units=None):
    logits = rng.normal(size=(len(gold), size)) + skill * np.eye(size)[gold]
    return Answers(gold, logits, np.arange(len(gold)) if units is None else units)


@pytest.mark.parametrize("size", [2, 3])
def test_auc_shares_and_confusion_equal_scikit_learns(size):
    metrics, rng = pytest.importorskip("sklearn.metrics"), np.random.default_rng(size)
    some = answers(rng, rng.integers(size, size=60), 1, size)
    found, chances = (
        audit(some, LABELS[:size]),
        np.exp(some.logits) / np.exp(some.logits).sum(1, keepdims=True),
    )
    expected = metrics.roc_auc_score(
        some.gold, chances[:, 1] if size == 2 else chances, multi_class="ovr"
    )
    matrix = metrics.confusion_matrix(some.gold, some.predicted)
    assert found["auc"] == pytest.approx(expected)
    assert [list(row.values()) for row in found["confusion"].values()] == matrix.tolist()
    assert list(found["predicted"].values()) == pytest.approx(matrix.sum(0) / 60)


def test_the_interval_is_the_binomial_one_and_widens_when_a_triplets_rows_agree():
    right = np.arange(300).repeat(3) % 4 > 0
    for units, independent in ((np.arange(900), 900), (np.arange(300).repeat(3), 300)):
        found = audit(Answers(np.ones(900, dtype=int), np.eye(2)[right * 1], units), "ab")
        margin = 1.96 * (0.75 * 0.25 / independent) ** 0.5
        assert found["intervals"]["accuracy"] == pytest.approx(
            [0.75 - margin, 0.75 + margin], abs=0.15 * margin
        )
        assert found["auc"] is found["intervals"]["auc"] is None  # there is one gold label


def test_the_paired_test_agrees_with_mcnemars():
    stats = pytest.importorskip("scipy.stats")
    base, other = ([1] * 500 + [0] * 300 + [n] * 40 + [1 - n] * 58 for n in (1, 0))
    gold, rows = np.ones(len(base), dtype=int), np.arange(len(base))
    gain = compare(*(Answers(gold, np.eye(2)[said], rows) for said in (base, other)))["gain"][
        "accuracy"
    ]
    assert gain["value"] == pytest.approx(18 / 898)
    assert gain["p"] == pytest.approx(stats.binomtest(40, 98).pvalue, abs=0.03)


def test_a_gain_from_a_label_shift_vanishes_and_one_from_skill_does_not():
    rng = np.random.default_rng(0)
    gold = (rng.random(1050) < 0.85) * 1
    base, skilled = answers(rng, gold, 0.5, 2), answers(rng, gold, 2, 2)
    found = compare(base, Answers(gold, base.logits + np.array([0, 2]), base.units))
    assert found["gain"]["accuracy"]["interval"][0] > 0.1 and found["gain"]["auc"][
        "value"
    ] == pytest.approx(0)
    assert found["gain_without_shift"]["accuracy"] == {"value": 0, "interval": [0, 0], "p": 1}
    left = compare(base, skilled)["gain_without_shift"]["balanced_accuracy"]
    assert left["interval"][0] > 0.1 and left["p"] < 0.01


def test_a_shift_is_one_constant_a_label_and_meets_the_counts():
    rng = np.random.default_rng(0)
    for _ in range(300):
        rows, size = rng.integers(1, 400), rng.integers(2, 5)
        logits = rng.normal(size=(rows, size)).round(rng.choice([1, 8]))  # with ties, and without
        counts = rng.multinomial(rows, rng.dirichlet([0.5] * size))
        moved = shifted(logits, counts)
        assert np.bincount(moved.argmax(1), minlength=size).tolist() == counts.tolist()
        assert np.ptp(moved - logits, axis=0).max() < 1e-8


def test_triplets_count_only_when_whole():
    right, units, places = [1, 1, 1, 1, 0, 1, 1], [0, 0, 0, 4, 4, 4, 2], [0, 1, 2, 0, 1, 2, 1]
    found = audit_triplets(
        Answers(np.ones(7, dtype=int), np.eye(2)[right], np.array(units)), np.array(places)
    )
    assert found["triplets_right"] == 0.5
    by_cue = {name: scores["accuracy"] for name, scores in found["by_cue"].items()}
    assert by_cue == {
        "negated_premise": 1,
        "negated_hypothesis": pytest.approx(2 / 3),
        "both_negated": 1,
    }
