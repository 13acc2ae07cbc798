import pytest

from electra_min.experiments.report import STUDENT, Share, verdict


@pytest.mark.parametrize(
    ("gain", "seeds", "expected"),
    [
        (
            Share(0.05, 0.001, [-0.01, 0.1], 0.1),
            3,
            "+5.0 ± 0.1 [-1.0, +10.0], which is within the noise of the set",
        ),
        (Share(0.05, 0.03, [0.01, 0.1], 0.01), 3, "within the spread of 3 seeds"),
        (Share(0.05, 0.03, [0.01, 0.1], 0.01), 30, "a clear rise"),
        (Share(-0.05, 0.01, [-0.1, -0.01], 0.01), 3, "a clear fall"),
        (Share(0.05, None, [0.01, 0.1], 0.01), 1, "a rise in the one seed that ran"),
        (None, 1, "not defined on this set"),
    ],
)
def test_a_verdict_weighs_the_set_and_the_seeds(gain, seeds, expected):
    assert verdict(gain, seeds).endswith(expected)


def test_students_t():
    stats = pytest.importorskip("scipy.stats")
    assert list(STUDENT) == pytest.approx(stats.t.ppf(0.975, range(1, len(STUDENT) + 1)), abs=0.006)
