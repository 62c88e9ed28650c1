"""Imputation and scaling, fitted on one member's own rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tabtrain.config.dataset import Scaling

CLIP = 3.0
# Keeps the square in the smooth clip, and the network's sums, inside float32.
LARGEST = 1e15


@dataclass(frozen=True)
class Scaler:
    """Each field has one float32 value per encoded column."""

    fill: np.ndarray
    center: np.ndarray
    spread: np.ndarray
    squash: np.ndarray  # 1 / CLIP where the smooth clip applies, else 0

    @classmethod
    def fit(cls, x: np.ndarray, scaled: np.ndarray, kind: Scaling) -> Self:
        """`x` is [rows, columns] with NaN for missing; `scaled` marks the columns of numbers."""
        fill, center, spread, squash = np.zeros((4, x.shape[1]), np.float32)
        spread += 1
        numbers = x[:, scaled]
        low, first, median, third, high = quantiles(numbers, np.linspace(0, 1, 5))
        fill[scaled] = median
        if kind == "robust":
            center[scaled] = median
            spread[scaled] = np.where(third > first, third - first, (high - low) / 2)
            squash[scaled] = 1 / CLIP
        elif kind == "standard":
            filled = np.where(np.isnan(numbers), median, numbers)
            center[scaled], spread[scaled] = filled.mean(axis=0), filled.std(axis=0)
        spread[spread < np.finfo(np.float32).tiny] = 1
        return cls(fill, center, spread, squash)

    def __call__(self, x: Any, xp: Any = np) -> Any:
        """`xp` is `numpy` or `keras.ops`."""
        with np.errstate(over="ignore"):
            x = (xp.where(xp.isnan(x), self.fill, x) - self.center) / self.spread
        x = xp.clip(x, -LARGEST, LARGEST)
        return x / xp.sqrt(xp.square(x * self.squash) + 1.0)


def quantiles(x: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """[levels, columns], ignoring NaN; 0 for a column with no value.

    `numpy.nanquantile` gives the same, but loops over the columns in Python.
    """
    ordered = np.sort(x.T, axis=1).T
    position = levels[:, None] * np.maximum((~np.isnan(x)).sum(axis=0) - 1, 0)
    below, above = (
        np.take_along_axis(ordered, edge(position).astype(int), axis=0).astype(np.float64)
        for edge in (np.floor, np.ceil)
    )
    return np.nan_to_num(below + (above - below) * (position % 1))
