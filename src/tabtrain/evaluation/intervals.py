"""95% intervals, from each row's influence on a metric. Rows of one group count together."""

import math
from statistics import NormalDist

import numpy as np
import scipy  # scipy.special loads on first use, which keeps it off the start of a run

from tabtrain.evaluation.metrics import Estimate, Metric

TAIL = 0.025
Z = NormalDist().inv_cdf(1 - TAIL)
UNSEEN_ERROR = 1.5  # times the large errors seen; 1 covers too rarely when the tails are heavy


class Groups:
    """The independent units among some rows: a person's visits, or the copies of one row."""

    def __init__(self, ids: np.ndarray) -> None:
        _, self.index, sizes = np.unique(ids, return_inverse=True, return_counts=True)
        self.count = len(sizes)
        # The size of the group that a row can expect to be in: 1 without groups.
        self.crowding = float(sizes @ sizes) / len(ids)
        # A variance taken from few units is itself uncertain, and a little too small.
        freedom = max(self.count - 1, 1)
        self.widening = (scipy.special.stdtrit(freedom, 1 - TAIL) / Z) ** 2 * self.count / freedom

    def totals(self, influence: np.ndarray) -> np.ndarray:
        """[groups], in the order of their ids, so that two models' totals pair up."""
        return np.bincount(self.index, influence)


def interval(estimate: Estimate, metric: Metric, groups: Groups) -> tuple[float, float] | None:
    """None where one unit is all there is."""
    if groups.count < 2:
        return None
    kind, value, totals = metric.kind, estimate.value, groups.totals(estimate.influence)
    if kind == "share":
        low, high = _share(value, totals, estimate.trials, groups)
    elif kind == "correlation":
        ends = _share((value + 1) / 2, totals / 2, estimate.trials, groups)
        low, high = (2 * end - 1 for end in ends)
    elif kind == "mean":
        low, high = _skewed_mean(value, totals, groups)
        # Rows without one mistake show no spread, yet so few rows can miss some.
        high = max(high, metric.mistake * wilson(0, estimate.trials / groups.crowding)[1])
    elif kind == "root":
        low, high = map(math.sqrt, _skewed_mean(value**2, 2 * value * totals, groups))
    else:
        high, low = (1 - end for end in _ratio(1 - value, totals, groups))
    return min(float(low), value), max(float(high), value)


def wilson(share: float, trials: float) -> tuple[float, float]:
    pull = Z**2 / trials
    half = math.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
    middle = share + pull / 2
    return max((middle - half) / (1 + pull), 0), min((middle + half) / (1 + pull), 1)


def _share(value: float, totals: np.ndarray, trials: float, groups: Groups) -> tuple[float, float]:
    """Wilson's interval, for as many independent trials as would give the variance seen.

    For a proportion of ungrouped rows that is exactly their number. Near 0 and 1 the variance seen
    says little, so one imagined miss pulls the number towards what the rows themselves count.
    """
    variance = totals @ totals * (groups.widening if groups.crowding > 1 else 1)
    counted = max(trials / groups.crowding, 1)
    return wilson(value, (value * (1 - value) + 1 / counted) / (variance + 1 / counted**2))


def _skewed_mean(value: float, totals: np.ndarray, groups: Groups) -> tuple[float, float]:
    """A gamma interval for a mean of errors, after Fay and Feuer (1997).

    A few large errors carry such a mean, and a sample that missed them looks both good and
    certain. So the upper end allows for one more error, larger than those that skew the sample.
    """
    squares = totals @ totals
    if value <= 0 or squares <= (value * 1e-9) ** 2:
        return value, value
    large = UNSEEN_ERROR * max(totals**2 @ totals / squares, 0)
    variance = squares * groups.widening

    def quantile(mean: float, variance: float, level: float) -> float:
        return scipy.special.gammaincinv(mean**2 / variance, level) * variance / mean

    return quantile(value, variance, TAIL), quantile(value + large, variance + large**2, 1 - TAIL)


def _ratio(value: float, totals: np.ndarray, groups: Groups) -> tuple[float, float]:
    """Symmetric on the log scale."""
    if value <= 0:
        return value, value
    factor = math.exp(Z * math.sqrt(totals @ totals * groups.widening) / value)
    return value / factor, value * factor
