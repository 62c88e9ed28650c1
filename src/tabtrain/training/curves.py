"""Learning curves and validation losses, from the folds' raw outputs at each epoch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tabtrain.data.target import Target
from tabtrain.model.outputs import class_logits

# A network that will be calibrated is judged at the best of these. Its raw log loss turns up as
# soon as it grows overconfident, long before it stops learning to tell the classes apart.
TEMPERATURES = (1.0, 0.7, 1.4, 2.0, 3.0, 4.5)


class Watched(NamedTuple):
    """Raw outputs [epochs, rows, outputs], and those rows' targets."""

    raw: np.ndarray
    y: np.ndarray


def row_errors(
    raw: np.ndarray, y: np.ndarray, target: Target, temperatures: Sequence[float] = (1.0,)
) -> np.ndarray:
    """Log loss or squared error, [temperatures, epochs, rows]."""
    with np.errstate(all="ignore"):  # a diverged network is reported by the caller
        if target.task == "regression":
            return np.square(raw[None, ..., 0] - y)
        logits = class_logits(raw.astype(np.float32), target)
        # Classes go first: NumPy reduces a short last axis ten times slower.
        shifted = np.moveaxis(logits, -1, 0).copy()
        shifted -= shifted.max(axis=0)
        own = shifted[y, :, np.arange(len(y))].T
        errors = [np.log(np.exp(shifted / t).sum(axis=0)) - own / t for t in temperatures]
        return np.array(errors, np.float64)


def losses_by_part(
    held: Watched, parts: np.ndarray, target: Target, calibrates: bool
) -> np.ndarray:
    """Summed errors [epochs, parts, temperatures]. The first temperature is 1."""
    membership = (parts[:, None] == np.arange(parts.max() + 1)).astype(np.float64)
    errors = row_errors(*held, target, TEMPERATURES if calibrates else TEMPERATURES[:1])
    with np.errstate(all="ignore"):
        return np.moveaxis(errors @ membership, 0, -1)


def figures(name: str, watched: Watched, target: Target) -> dict[str, np.ndarray]:
    """The columns of history.csv for the training or the validation rows."""
    error = row_errors(watched.raw, watched.y, target)[0].mean(axis=1)
    if target.task == "regression":
        return {f"{name}_rmse": np.sqrt(error)}
    hits = class_logits(watched.raw, target).argmax(axis=-1) == watched.y
    return {f"{name}_log_loss": error, f"{name}_accuracy": hits.mean(axis=1)}


def joined(folds: Sequence[Watched]) -> Watched:
    raws, ys = zip(*folds, strict=True)
    return Watched(np.concatenate(raws, axis=1), np.concatenate(ys))
