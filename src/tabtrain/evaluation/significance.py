"""Whether one model is really better than another, judged on the same rows."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy  # scipy.special loads on first use, which keeps it off the start of a run

from tabtrain.evaluation.intervals import Groups, Z
from tabtrain.evaluation.metrics import METRICS
from tabtrain.evaluation.scores import Scored, estimates

ALPHA = 0.05
BETTER, WORSE, TIED = "better", "worse", "not distinguishable"
# A paired test sees the luck of the rows scored, but not that of the rows trained on, which the
# folds share. Its variance is raised by what kept the error rate under ALPHA in simulation.
TRAINING_LUCK = 1.25
# One seed shows no spread, so a seed's luck is assumed: this share of the score's standard error,
# times the fourth root of the rows, because more rows shrink that error faster than they shrink
# the luck. Settled networks showed up to 0.12. The assumption fades as seeds show their spread.
SEED_LUCK = 0.12
# A network stopped while still improving is far more at the mercy of its seed. In squared standard
# errors, its luck was about this share of the standard errors that it gained in its last epochs.
UNSETTLED_LUCK = 0.5
SMALLEST_ERROR = 1e-100


class Evidence(NamedTuple):
    """One run's metric as a cost, so that lower is always better."""

    cost: float
    totals: np.ndarray  # [groups], each group's influence on the cost
    is_error: bool  # a mean of errors, whose noise grows with its size
    late_gain: float = 0.0


def evidence(scored: Scored, metric: str, positive: int | None) -> Evidence | None:
    (estimate,) = estimates(scored, [metric], positive)
    if estimate is None:
        return None
    sign = 1 if METRICS[metric].lower_is_better else -1
    totals = Groups(scored.groups).totals(estimate.influence)
    return Evidence(sign * estimate.value, sign * totals, METRICS[metric].kind in ("mean", "root"))


def late_gain(curve: np.ndarray, score: dict[str, Any]) -> float:
    """How far a validation curve fell in its last quarter, in standard errors of its `score`."""
    if score["low"] == score["high"]:
        return 0.0
    fall = np.nanmin(curve[: max(len(curve) * 3 // 4, 1)]) - np.nanmin(curve)
    return float(np.nan_to_num(fall / (score["high"] - score["low"]) * 2 * Z))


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
        # The variance that the seeds add to the mean.
        self.seen = float(np.var(costs / unit, ddof=1)) / self.seeds if self.seeds > 1 else 0.0
        luck = SEED_LUCK**2 * math.sqrt(len(self.totals))
        luck += UNSETTLED_LUCK * max(seed.late_gain for seed in seeds)
        self.assumed = luck * float(self.totals @ self.totals) / self.seeds**2


def _p_value(one: _Mean, other: _Mean) -> float:
    """Two-sided, for equal costs: Welch's test, with the variance of rows and of seeds."""
    units, gap = len(one.totals), abs(one.cost - other.cost)
    if units < 2 or not gap:
        return 1.0
    differences = one.totals - other.totals
    rows = TRAINING_LUCK * float(differences @ differences) * units / (units - 1)
    variance = rows + one.seen + other.seen + one.assumed + other.assumed
    if not variance:
        return 0.0
    estimated = [(rows, units), (one.seen, one.seeds), (other.seen, other.seeds)]
    doubt = sum((part / variance) ** 2 / (count - 1) for part, count in estimated if part)
    return float(2 * scipy.special.stdtr(1 / max(doubt, 1 / units), -gap / math.sqrt(variance)))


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
