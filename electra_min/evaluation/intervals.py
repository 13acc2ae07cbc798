"""The one way in which a 95% interval is made: a bootstrap with one imagined unit.

A unit is a row, or a group of rows that are not independent, such as a triplet. A resample gives
each unit a random weight (Rubin's Bayesian bootstrap). That alone is too sure of a small set: if
nine rows are all right, so is every resample of them. So each resample has one more unit, which is
imagined. The model gets it wrong for the interval's lower end, and right for its upper end.

For accuracy this gives Clopper and Pearson's exact interval, and for two models' difference it
agrees with McNemar's exact test. The larger the set, the less the imagined unit matters.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from electra_min.training.batching import Array

RESAMPLES = 2000
ROUNDS = 20  # The resamples are drawn in this many rounds, to save memory.
# A larger set gets a fifth of the resamples. No single row decides its verdict, so they are enough.
MANY_ROWS = 3000
DECIMALS = 3  # A share is shown to a tenth of a per cent.

Interval = list[float] | None  # It is None for a measure that is undefined.


def resample_weights(units: Array, importance: Array) -> Iterator[tuple[Array, Array]]:
    """Weights for the rows, and for an imagined copy of them. Each is (resamples, rows).

    Only one unit of the copy has any weight. It is drawn in proportion to its rows' `importance`.
    The seed is fixed, so every model on a set gets the same resamples.
    """
    rng = np.random.default_rng(0)
    _, unit_of_row = np.unique(units, return_inverse=True)
    chances = np.bincount(unit_of_row, importance) / importance.sum()
    at_once = RESAMPLES // ROUNDS
    if len(units) > MANY_ROWS:
        at_once //= 5
    for _ in range(ROUNDS):
        weights = rng.exponential(size=(at_once, len(chances)))
        imagined_unit = rng.choice(len(chances), size=(at_once, 1), p=chances)
        imagined_weight = rng.exponential(size=(at_once, 1))
        yield weights.take(unit_of_row, axis=1), imagined_weight * (unit_of_row == imagined_unit)


@dataclass(frozen=True)
class Estimate:
    """A measure's value, and the least and the most that it comes to in each resample."""

    value: float  # It is NaN if the measure is undefined.
    lows: Array  # (resamples,)
    highs: Array  # (resamples,)

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference on the same rows, which is paired resample by resample."""
        return Estimate(self.value - other.value, self.lows - other.highs, self.highs - other.lows)

    def minus_unpaired(self, other: "Estimate") -> "Estimate":
        """The difference from a measure on other rows. Reversing its resamples unpairs them."""
        count = min(len(self.lows), len(other.lows))  # A large set has fewer resamples.
        lows = self.lows[:count] - np.flip(other.highs)[:count]
        highs = self.highs[:count] - np.flip(other.lows)[:count]
        return Estimate(self.value - other.value, lows, highs)

    @staticmethod
    def mean(estimates: Sequence["Estimate"]) -> "Estimate":
        value = np.mean([estimate.value for estimate in estimates])
        lows = np.mean([estimate.lows for estimate in estimates], axis=0)
        highs = np.mean([estimate.highs for estimate in estimates], axis=0)
        return Estimate(float(value), lows, highs)

    @property
    def interval(self) -> Interval:
        """It is rounded outwards to the digits that are shown, and verdicts go by those digits."""
        if np.isnan(self.value):
            return None
        tail = len(self.lows) // 40  # 2.5% of the resamples lie at or beyond each end.
        low = min(np.sort(self.lows)[tail - 1], self.value)
        high = max(np.sort(self.highs)[-tail], self.value)
        if low == high:  # No answer could change the measure, so it measures nothing.
            return None
        return [float(_round_down(low)), float(0 - _round_down(-high))]

    @property
    def p(self) -> float:
        """The two-sided p of a difference. It is at most 0.05 where the interval leaves out 0."""
        not_above = np.sum(_round_down(self.lows) <= 0)
        not_below = np.sum(_round_down(-self.highs) <= 0)
        return min(1.0, 2 * float(min(not_above, not_below) + 1) / (len(self.lows) + 1))


@dataclass(frozen=True)
class Level:
    """A share on some rows, as a verdict states it and a chart draws it."""

    rows: int
    value: float | None
    interval: Interval
    chance: float | None = None

    def __str__(self) -> str:
        assert self.interval
        low, high = self.interval
        return f"{self.value:.1%} [{low:.1%}, {high:.1%}]"


def mean_estimate(credits: Array, units: Array) -> Estimate:
    """The mean of values from 0 to 1. The imagined unit has 0 for the lower end, and else 1."""
    lows = []
    highs = []
    for weights, imagined in resample_weights(units, np.ones(len(units))):
        earned = weights @ credits
        total = weights.sum(1) + imagined.sum(1)
        lows.append(earned / total)
        highs.append((earned + imagined.sum(1)) / total)
    return Estimate(float(credits.mean()), np.concatenate(lows), np.concatenate(highs))


def _round_down(values: Array | float) -> Array:
    # The first rounding removes floating point's error, so that 0.29999999999 counts as 0.3.
    return np.asarray(np.floor(np.round(values * 10**DECIMALS, 6)) / 10**DECIMALS)


def is_above(interval: Interval, level: float) -> bool:
    return interval is not None and interval[0] > round(level, DECIMALS)


def is_below(interval: Interval, level: float) -> bool:
    return interval is not None and interval[1] < round(level, DECIMALS)
