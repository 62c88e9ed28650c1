"""Checks of the columns against the target: leaks and imbalance. They change no value."""

from collections.abc import Mapping

import numpy as np

from tabtrain.data.columns import Categories, Column, as_numbers
from tabtrain.data.target import Target
from tabtrain.errors import UserError, listing

FEWEST_ROWS = 200
ROWS_SCREENED = 5_000
# A column nearly gives the target away if it leaves under this share of a blind guess's error.
NEARLY = {"classes": 0.1, "values": 0.01}
HEAVY_IMBALANCE = 0.05
LEAK = "gives the target away"


def find_leaks(
    columns: Mapping[str, Column],
    target: Target,
    y: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray,
) -> tuple[list[str], list[str]]:
    """The columns that give the target away exactly, and nearly.

    `rows` leaves out repeated rows, whose labels any fine-grained column would tell.
    """
    if len(y) < FEWEST_ROWS or len(rows) < 30:
        return [], []
    regression = target.task == "regression"
    some = rows
    if len(rows) > ROWS_SCREENED:
        some = np.sort(np.random.default_rng(0).choice(rows, ROWS_SCREENED, replace=False))
    # With a value for each patient, a column would tell every patient's label and leak nothing.
    most_levels = max(2 * len(target.classes), min(int(groups.max()), len(some)) // 5)
    exact, near = [], []
    for name, column in columns.items():
        left = _error_left(column[some], y[some], regression, most_levels)
        if left == 0 and len(some) < len(rows):
            left = _error_left(column[rows], y[rows], regression, most_levels)
        if left == 0:
            exact.append(name)
        elif left < NEARLY["values" if regression else "classes"]:
            near.append(name)
    return exact, near


def leak_error(target: Target, names: list[str]) -> UserError:
    return UserError(
        f"The target '{target.name}' can be read exactly from {_quoted(names)}, so the scores "
        f"would mean nothing. Leave that out with dataset.ignore=[{','.join(names)}], or if it is "
        "really known before the outcome, list it in dataset.features."
    )


def leak_warnings(names: list[str]) -> list[str]:
    warning = (
        f"Possible leak: the target can all but be read from {_quoted(names)}. If that is not "
        "known before the outcome, leave it out with dataset.ignore."
    )
    return [warning] if names else []


def _quoted(names: list[str]) -> str:
    return listing(f"'{name}'" for name in names)


def _error_left(column: Column, y: np.ndarray, regression: bool, most_levels: int) -> float:
    """The share of a blind guess's error that is left when guessing from this column alone."""
    values = np.nan_to_num(as_numbers(column), nan=np.inf)  # being blank can give it away too
    order = np.argsort(values)
    values, y = values[order], y[order]
    level = np.cumsum(np.append(False, values[1:] != values[:-1]))
    by_level = level[-1] < most_levels
    if isinstance(column, Categories) and not by_level:
        return 1.0
    tied = level[1:] == level[:-1]
    one_answer_each = not (tied & (y[1:] != y[:-1])).any()

    if regression:
        if one_answer_each and by_level and y.min() < y.max():
            return 0.0
        known = np.isfinite(values)
        if isinstance(column, Categories) or known.mean() < 0.5:
            return 1.0
        level, y = level[known], y[known]
        if level[-1] == 0 or y.min() == y.max():
            return 1.0
        steps = np.diff(y)
        if not steps[tied[: len(steps)]].any() and ((steps >= 0).all() or (steps <= 0).all()):
            return 0.0
        ranks = np.unique(y, return_inverse=True)[1]
        return max(1e-9, 1 - np.corrcoef(level, ranks)[0, 1] ** 2)

    sizes = np.bincount(y)
    blind = len(y) - sizes.max()
    if blind < 10:  # so few rows can lie at one end of some column by chance
        return 1.0
    filled = y[np.isfinite(values)]
    in_ranges = np.count_nonzero(np.diff(filled)) < np.count_nonzero(sizes)
    if one_answer_each and (by_level or in_ranges):
        return 0.0
    if not by_level:  # 50 ranges of about equal size, never parting equal values
        level = np.searchsorted(values, values) * 50 // len(y)
    table = np.bincount(level * len(sizes) + y, minlength=(level[-1] + 1) * len(sizes))
    best = table.reshape(-1, len(sizes)).max(axis=1)
    return max(1e-9, (len(y) - best[best > 1].sum()) / blind)


def check_balance(target: Target, y: np.ndarray) -> list[str]:
    if not target.classes:
        return []
    sizes = np.bincount(y)
    if sizes.min() >= HEAVY_IMBALANCE * sizes.max():
        return []
    return [
        f"Heavy imbalance: '{target.classes[sizes.argmin()]}' has {sizes.min():,} of {len(y):,} "
        "rows. Accuracy will flatter the model; read balanced accuracy and recall."
    ]
