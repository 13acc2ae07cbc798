import numpy as np
import pytest

from data_prep.sources.negated_nli import Triplet
from data_prep.sources.pairs import Pair
from electra_min.evaluation.audit import Answers, gains, gains_without_shift, shifted
from electra_min.evaluation.scores import score_set
from electra_min.evaluation.scoring_set import Case, ScoringSet

LABELS = ("a", "b", "c")


def random_answers(rng, gold, skill, size):
    logits = rng.normal(size=(len(gold), size)) + skill * np.eye(size)[gold]
    return Answers(gold, logits, np.arange(len(gold)))


def marked_answers(right, units):
    """The gold label is always 1, and the answer is right where `right` is 1."""
    return Answers(np.ones(len(right), dtype=int), np.eye(2)[right], np.array(units))


def audit(answers, places=None):
    """The scores of a made-up set that has these answers' gold labels and units."""
    cases = []
    for row, (gold, unit) in enumerate(zip(answers.gold, answers.units, strict=True)):
        place = Triplet._fields[places[row]] if places else None
        cases.append(Case(Pair("P.", "H.", LABELS[gold]), unit, place))
    return score_set(ScoringSet(cases), answers, LABELS[: answers.logits.shape[1]])


@pytest.mark.parametrize("size", [2, 3])
def test_auc_shares_and_confusion_equal_scikit_learns(size):
    metrics = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(size)
    answers = random_answers(rng, rng.integers(size, size=60), 1, size)
    scores = audit(answers)

    chances = np.exp(answers.logits) / np.exp(answers.logits).sum(1, keepdims=True)
    if size == 2:
        chances = chances[:, 1]
    expected_auc = metrics.roc_auc_score(answers.gold, chances, multi_class="ovr")
    matrix = metrics.confusion_matrix(answers.gold, answers.predicted)
    assert scores.measures["auc"] == pytest.approx(expected_auc)
    assert [list(row.values()) for row in scores.confusion.values()] == matrix.tolist()
    assert list(scores.predicted.values()) == pytest.approx(matrix.sum(0) / 60)


@pytest.mark.parametrize("units", [900, 300])
def test_the_interval_is_the_binomial_one_and_widens_when_a_triplets_rows_agree(
    units, all_resamples
):
    right = np.arange(300).repeat(3) % 4 > 0
    scores = audit(marked_answers(right.astype(int), np.arange(units).repeat(900 // units)))
    margin = 1.96 * (0.75 * 0.25 / units) ** 0.5
    expected = [0.75 - margin, 0.75 + margin]
    assert scores.intervals["accuracy"] == pytest.approx(expected, abs=0.15 * margin)
    assert scores.measures["auc"] is scores.intervals["auc"] is None  # There is one gold label.


def test_the_paired_test_agrees_with_mcnemars():
    stats = pytest.importorskip("scipy.stats")
    agreed = [1] * 500 + [0] * 300
    base = marked_answers(agreed + [1] * 40 + [0] * 58, range(898))
    other = marked_answers(agreed + [0] * 40 + [1] * 58, range(898))
    gain = gains(base, other)["accuracy"]
    assert gain.value == pytest.approx(18 / 898)
    assert gain.p == pytest.approx(stats.binomtest(40, 98).pvalue, abs=0.03)


def test_a_gain_from_a_label_shift_vanishes_and_one_from_skill_does_not():
    rng = np.random.default_rng(0)
    gold = (rng.random(1050) < 0.85).astype(int)
    base = random_answers(rng, gold, 0.5, 2)
    skilled = random_answers(rng, gold, 2, 2)
    biased = Answers(gold, base.logits + np.array([0, 2]), base.units)

    gain = gains(base, biased)
    assert gain["accuracy"].interval[0] > 0.1
    assert gain["auc"].value == pytest.approx(0)
    nothing = gains_without_shift(base, biased)["accuracy"]
    assert (nothing.value, nothing.p) == (0, 1)
    left = gains_without_shift(base, skilled)["balanced_accuracy"]
    assert left.interval[0] > 0.1 and left.p < 0.01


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
    answers = marked_answers(right=[1, 1, 1, 1, 0, 1, 1], units=[0, 0, 0, 4, 4, 4, 2])
    scores = audit(answers, places=[0, 1, 2, 0, 1, 2, 1])
    assert scores.measures["triplets_right"] == 0.5
    by_cue = {name: measures["accuracy"] for name, measures in scores.by_cue.items()}
    assert by_cue == {
        "negated_premise": 1,
        "negated_hypothesis": pytest.approx(2 / 3),
        "both_negated": 1,
    }
