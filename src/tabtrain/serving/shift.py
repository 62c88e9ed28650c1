"""Whether a column's values are spread as they were in training."""

import numpy as np
from scipy.special import chdtrc, xlogy

from tabtrain.data.columns import Categories, Column
from tabtrain.data.features import Feature

FALSE_ALARMS = 0.01  # the chance of reporting any column of a file drawn as training's was
SMALLEST_SHIFT = 0.1  # share of the rows. In a long file far less is significant, and harmless


def count_bins(feature: Feature, column: Column) -> np.ndarray:
    """The rows in each of training's categories or deciles, then the rest, then the blanks."""
    if isinstance(column, Categories):
        others = len(feature.categories)
        bins = feature.levels(column)
        bins[bins < 0] = others + 1
    else:
        others = len(feature.quantiles)
        bins = np.where(np.isnan(column), others + 1, np.searchsorted(feature.quantiles, column))
    return np.bincount(bins, minlength=others + 2)


def find_shift(feature: Feature, counts: np.ndarray, trained_rows: int, columns: int) -> str | None:
    """The largest change in words, if the change is both large and beyond chance."""
    before, now = np.zeros(len(counts)), counts / counts.sum()
    before[: len(feature.shares)] = np.multiply(feature.shares, 1 - feature.blank_share)
    before[-1] = feature.blank_share
    if np.abs(now - before).sum() / 2 < SMALLEST_SHIFT:
        return None
    if _p_value(np.array([before * trained_rows, counts])) > FALSE_ALARMS / columns:
        return None
    if feature.kind == "categorical":
        names = [*(f"'{name}'" for name in feature.categories), "rare or new", "blank"]
    else:
        names = [*(f"above {feature.type.show(edge)}" for edge in feature.quantiles), "blank"]
        before, now = (np.append(s[:-1].sum() - s[:-2].cumsum(), s[-1]) for s in (before, now))
    most = int(np.argmax(np.abs(now - before)))
    return f"{names[most]} in {now[most]:z.0%} of the rows, against {before[most]:z.0%} in training"


def _p_value(table: np.ndarray) -> float:
    """The G-test on [2, bins]: unlike Pearson's, one row in a rare bin does not set it off."""
    table = table[:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(chdtrc(table.shape[1] - 1, 2 * xlogy(table, table / expected).sum()))
