"""Weigh two unlike cohorts on their validation rows."""

import numpy as np

from tabtrain.training.curves import Watched, losses_by_part
from tabtrain.training.plan import Plan, spread_sample

SHARES = np.linspace(0, 1, 11)
# The price, in summed log loss, of leaving an even blend. It stops a few rows from deciding.
UNEVEN_PENALTY = 8.0
CELLS_JUDGED = 100_000


def second_shares(plan: Plan, raws: np.ndarray, y: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The second cohort's share: for each part as the others choose it, then as all do.

    `raws` is [2, validation rows, outputs].
    """
    count = parts.max() + 1
    some = spread_sample(np.arange(len(y)), CELLS_JUDGED // raws.shape[2])
    blends = Watched(np.tensordot(np.c_[1 - SHARES, SHARES], raws[:, some], 1), y[some])
    by_part = losses_by_part(blends, parts[some], plan.target, plan.calibrates)
    listens = 1 - np.eye(count + 1, by_part.shape[1])
    losses = (listens @ by_part).min(axis=2)  # [shares, choosers]
    if plan.target.task == "regression":  # as a normal log likelihood, which has no unit
        losses = len(some) / 2 * np.log(losses + np.finfo(float).tiny)
    return SHARES[(losses + UNEVEN_PENALTY * (SHARES[:, None] - 0.5) ** 2).argmin(axis=0)]
