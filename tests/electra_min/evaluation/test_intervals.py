"""Intervals hold the truth as often as they say, at any size, and are not needlessly wide."""

import math

import numpy as np
import pytest

from electra_min.evaluation.audit import Answers, gain_in, gains

pytestmark = pytest.mark.usefixtures("all_resamples")

SIZES = [10, 30, 100]
# Each has the labels' shares, and then each label's recall for a first and a second model.
WORLDS = {
    "coin": ([0.5, 0.5], [0.5, 0.5], [0.5, 0.5]),
    "near 1": ([0.5, 0.5], [0.97, 0.97], [0.85, 0.85]),
    "near 0": ([0.5, 0.5], [0.03, 0.03], [0.1, 0.1]),
    "skewed": ([0.9, 0.1], [0.95, 0.6], [0.7, 0.9]),
    "three labels": ([0.6, 0.3, 0.1], [0.9, 0.7, 0.4], [0.9, 0.9, 0.9]),
}


def draw_gold(rng, rows, shares):
    """Every label occurs, since balanced accuracy is over the labels that do."""
    while True:
        gold = rng.choice(len(shares), rows, p=shares)
        if len(set(gold)) == len(shares):
            return gold


def answers_to(gold, is_right, size=2, units=None):
    predicted = np.where(is_right, gold, (gold + 1) % size)
    return Answers(gold, np.eye(size)[predicted], np.arange(len(gold)) if units is None else units)


def draw_answers(rng, gold, recalls):
    return answers_to(gold, rng.random(len(gold)) < np.array(recalls)[gold], len(recalls))


def holds(estimate, truth):
    low, high = estimate.interval
    assert low <= estimate.value + 1e-9 and estimate.value - 1e-9 <= high and low < high
    return low <= truth <= high


def simulate(world, rows, trials):
    """For each trial, whether each of five kinds of interval held the truth."""
    shares, first_recalls, second_recalls = WORLDS[world]
    change = np.subtract(second_recalls, first_recalls)
    rng = np.random.default_rng(0)
    hits = []
    for _ in range(trials):
        gold = draw_gold(rng, rows, shares)
        first = draw_answers(rng, gold, first_recalls)
        second = draw_answers(rng, gold, second_recalls)
        other_rows = draw_answers(rng, draw_gold(rng, rows, shares), second_recalls)
        accuracy = first.estimate("accuracy")
        balanced = first.estimate("balanced_accuracy")
        held = [
            holds(accuracy, np.dot(shares, first_recalls)),
            holds(balanced, np.mean(first_recalls)),
            holds(second.estimate("accuracy").minus(accuracy), np.dot(shares, change)),
            holds(second.estimate("balanced_accuracy").minus(balanced), change.mean()),
            holds(other_rows.estimate("balanced_accuracy").minus_unpaired(balanced), change.mean()),
        ]
        hits.append(held)
    return hits


@pytest.mark.parametrize("rows", SIZES)
def test_95_per_cent_intervals_hold_the_truth_at_least_92_times_in_100(rows):
    hits = np.array([simulate(world, rows, trials=20) for world in WORLDS])
    assert hits.mean(axis=(0, 1)).min() >= 0.92  # This is for each kind of interval,
    assert hits.mean(axis=(1, 2)).min() >= 0.92  # and this is for each world.


@pytest.mark.parametrize("rows", SIZES)
def test_accuracy_is_covered_at_every_true_rate(rows):
    """This is exact: each number of right rows is weighed by its binomial chance."""
    gold = np.arange(rows) % 2
    intervals = []
    for right in range(rows + 1):
        intervals.append(answers_to(gold, np.arange(rows) < right).estimate("accuracy").interval)
    for rate in np.linspace(0.005, 0.995, 100):
        coverage = 0
        for right, (low, high) in enumerate(intervals):
            chance = math.comb(rows, right) * rate**right * (1 - rate) ** (rows - right)
            coverage += chance * (low <= rate <= high)
        assert coverage >= 0.92


@pytest.mark.parametrize(("is_regression", "noise"), [(False, 1), (True, 1), (True, 0.2)])
def test_the_other_measures_are_covered_on_ten_rows(is_regression, noise):
    rng = np.random.default_rng(0)

    def draw(rows):
        gold = rng.uniform(0, 5, rows) if is_regression else draw_gold(rng, rows, [0.7, 0.3])
        signal = gold[:, None] if is_regression else 2 * np.eye(2)[gold]
        return Answers(gold, signal + noise * rng.normal(size=signal.shape), np.arange(rows))

    truth = draw(100_000).scores()
    samples = [draw(10) for _ in range(50)]
    for name in samples[0].names:
        assert np.mean([holds(sample.estimate(name), truth[name]) for sample in samples]) >= 0.92


def test_labels_of_one_row_each_are_not_taken_as_known():
    answers = answers_to(np.arange(16), np.arange(16) < 8, size=16)
    assert answers.estimate("balanced_accuracy").interval == pytest.approx([0.25, 0.75], abs=0.02)


def test_nine_rows_that_are_all_right_get_the_exact_binomial_interval():
    intervals = answers_to(np.arange(9) % 3, True, size=3).intervals()
    assert intervals["accuracy"] == pytest.approx([0.025 ** (1 / 9), 1], abs=0.03)
    assert all(low < 0.9 and high == 1 for low, high in intervals.values())


def test_a_unit_of_many_rows_is_as_unsure_as_one_row():
    one_each = answers_to(np.zeros(6, dtype=int), True)
    ten_each = answers_to(np.zeros(60, dtype=int), True, units=np.arange(60) // 10)
    assert ten_each.intervals()["accuracy"] == one_each.intervals()["accuracy"]


@pytest.mark.parametrize("rows", [1, 2, 300])
def test_identical_models_differ_by_an_interval_around_nothing(rows):
    gold = np.arange(rows) % 2
    constant_score = Answers(gold.astype(float), np.full((rows, 1), 0.3), np.arange(rows))
    for answers in (answers_to(gold, True), constant_score):
        for gain in filter(None, gains(answers, answers).values()):
            assert gain.interval[0] < gain.value == 0 < gain.interval[1] and gain.p == 1


@pytest.mark.parametrize("broke", range(1, 10))
def test_six_broken_rows_are_the_fewest_that_show_a_change_as_in_a_sign_test(broke):
    gold = np.arange(30) % 2
    gain = gain_in("accuracy", [(answers_to(gold, True), answers_to(gold, np.arange(30) >= broke))])
    assert (gain.interval[1] < 0) == (gain.p <= 0.05) == (broke >= 6)


def test_a_real_difference_on_a_few_hundred_rows_is_kept():
    rows = np.arange(300)
    before = answers_to(rows % 3, rows >= 30, size=3)
    after = answers_to(rows % 3, (rows < 9) | (rows >= 45), size=3)  # It fixed 9, and broke 15.
    assert np.ptp(gain_in("balanced_accuracy", [(before, after)]).interval) < 0.075
    after = answers_to(rows % 3, (rows < 3) | (rows >= 45), size=3)  # It fixed 3, and broke 15.
    assert gain_in("balanced_accuracy", [(before, after)]).interval[1] < 0


def test_a_large_sets_fewer_resamples_give_the_textbooks_intervals():
    def answers(rows):
        return answers_to(np.arange(rows) % 2, np.arange(rows) % 5 > 0).estimate("accuracy")

    large = answers(4000)
    margin = 1.96 * math.sqrt(0.16 / 4000)
    assert large.interval == pytest.approx([0.8 - margin, 0.8 + margin], abs=0.003)
    margin = 1.96 * math.sqrt(0.16 / 4000 + 0.16 / 1000)
    gap = large.minus_unpaired(answers(1000))
    assert gap.interval == pytest.approx([-margin, margin], abs=0.006)
