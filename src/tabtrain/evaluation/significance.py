"""Whether one model is really better than another, judged on the same rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from tabtrain.evaluation.intervals import Groups
from tabtrain.evaluation.metrics import METRICS
from tabtrain.evaluation.scores import Scored, estimates

ALPHA = 0.05
BETTER, WORSE, TIED = "better", "worse", "not distinguishable"
# One seed shows no spread, so a seed's luck is assumed: this share of the score's standard error,
# times the fourth root of the rows, because more rows shrink that error faster than they shrink
# the luck. Networks trained to the end showed up to 0.12. It fades as seeds show their own spread.
SEED_LUCK = 0.12
# Twice for the two settings compared, and twice more as the leader's folds were the lucky ones.
FOLD_LUCK = 4
SMALLEST_ERROR = 1e-100


class Evidence(NamedTuple):
    """One run's metric as a cost, so that lower is always better."""

    cost: float
    totals: np.ndarray  # [groups], each group's influence on the cost
    by_part: np.ndarray  # [parts], the same for each validation part
    is_error: bool  # a mean of errors, whose noise grows with its size


def evidence(scored: Scored, metric: str, positive: int | None) -> Evidence | None:
    (estimate,) = estimates(scored, [metric], positive)
    if estimate is None:
        return None
    sign = 1 if METRICS[metric].lower_is_better else -1
    influence = sign * estimate.influence
    parts = np.zeros(len(influence), int) if scored.parts is None else scored.parts
    totals, by_part = Groups(scored.groups).totals(influence), np.bincount(parts, influence)
    return Evidence(
        sign * estimate.value, totals, by_part, METRICS[metric].kind in ("mean", "root")
    )


class _Mean:
    """A setting's mean over its seeds, on the scale on which it is tested."""

    def __init__(self, seeds: Sequence[Evidence]) -> None:
        costs = np.array([seed.cost for seed in seeds])
        self.seeds, self.cost, unit = len(seeds), float(costs.mean()), 1.0
        if seeds[0].is_error:
            # As logarithms. Otherwise a terrible model's own noise would excuse it.
            unit = max(self.cost, SMALLEST_ERROR)
            self.cost = math.log(unit)
        self.totals = np.mean([seed.totals for seed in seeds], axis=0) / unit
        self.by_part = np.mean([seed.by_part for seed in seeds], axis=0) / unit
        # The variance that the seeds add to the mean.
        self.seen = float(np.var(costs / unit, ddof=1)) / self.seeds if self.seeds > 1 else 0.0
        luck = SEED_LUCK * len(self.totals) ** 0.25
        self.assumed = (luck / self.seeds) ** 2 * float(self.totals @ self.totals)


def _variance(totals: np.ndarray) -> float:
    """Of a sum, from its independent terms, which are centred."""
    return float(totals @ totals) * len(totals) / max(len(totals) - 1, 1)


def _p_value(one: _Mean, other: _Mean) -> float:
    """Two-sided, for equal costs: Welch's test, with the variance of rows, seeds and folds."""
    units, gap = len(one.totals), abs(one.cost - other.cost)
    if units < 2 or not gap:
        return 1.0
    rows = _variance(one.totals - other.totals)
    # Folds that differ by more than their rows explain reveal luck even with one seed, as each has
    # a network of its own. Equal settings are equally erratic, so the leader's folds set the limit.
    leader = min(one, other, key=lambda mean: mean.cost)
    unexplained = max(_variance(leader.by_part) - _variance(leader.totals), 0)
    folds = min(_variance(one.by_part - other.by_part), FOLD_LUCK * unexplained)
    variance = rows + folds + one.seen + other.seen + one.assumed + other.assumed
    if not variance:
        return 0.0
    estimated = [
        (rows, units),
        (folds, len(one.by_part)),
        (one.seen, one.seeds),
        (other.seen, other.seeds),
    ]
    doubt = sum((part / variance) ** 2 / max(count - 1, 1) for part, count in estimated)
    return float(2 * special.stdtr(1 / max(doubt, 1 / units), -gap / math.sqrt(variance)))


def judge(one: Evidence, other: Evidence) -> str:
    """The verdict on `one` against a rival that was named beforehand."""
    if _p_value(_Mean([one]), _Mean([other])) >= ALPHA:
        return TIED
    return BETTER if one.cost < other.cost else WORSE


def against_best(ranked: Sequence[Sequence[Evidence]]) -> list[tuple[float, str]]:
    """The corrected p-value and verdict of each setting after the first, from each one's seeds.

    The best was picked after looking, so any pair could have been the one tested. Holm's step-down
    correction therefore counts every pair among the settings not yet found worse.
    """
    best = _Mean(ranked[0])

    def p_value(seeds: Sequence[Evidence]) -> float:
        p = _p_value(best, _Mean(seeds))
        # An erratic setting cannot hide behind its spread when even its luckiest seed loses.
        luckiest = _Mean([min(seeds, key=lambda seed: seed.cost)])
        if len(seeds) > 1 and luckiest.cost > best.cost:
            p = min(p, _p_value(best, luckiest))
        return p

    raw = np.array([p_value(seeds) for seeds in ranked[1:]])
    order = np.argsort(raw, kind="stable")
    left = len(ranked) - np.arange(len(raw))
    corrected = np.empty(len(raw))
    corrected[order] = np.maximum.accumulate(np.minimum(raw[order] * left * (left - 1) / 2, 1))
    return [(p, WORSE if p < ALPHA else TIED) for p in corrected.tolist()]
