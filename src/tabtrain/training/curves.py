"""Learning curves and validation losses, from the folds' raw outputs at each epoch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tabtrain.data.target import Target
from tabtrain.model.outputs import class_logits, log_softmax

# A network that will be calibrated is judged at the best of these. Its raw log loss turns up as
# soon as it grows overconfident, long before it stops learning to tell the classes apart.
TEMPERATURES = (1.0, 0.7, 1.4, 2.0, 3.0, 4.5)


class Watched(NamedTuple):
    """Raw outputs [epochs, rows, outputs], and those rows' targets."""

    raw: np.ndarray
    y: np.ndarray


def row_errors(raw: np.ndarray, y: np.ndarray, target: Target) -> np.ndarray:
    """Log loss or squared error, [..., rows]."""
    with np.errstate(all="ignore"):  # a diverged network is reported by the caller
        if target.task == "regression":
            return np.square(raw[..., 0] - y)
        logs = log_softmax(class_logits(raw.astype(np.float32), target))
        return -logs[..., np.arange(len(y)), y].astype(np.float64)


def losses_by_part(
    held: Watched, parts: np.ndarray, target: Target, calibrates: bool
) -> np.ndarray:
    """Summed errors [epochs, parts, temperatures]."""
    membership = (parts == np.arange(parts.max() + 1)[:, None]).T.astype(np.float64)
    temperatures = TEMPERATURES if calibrates else TEMPERATURES[:1]
    with np.errstate(all="ignore"):
        sums = [row_errors(held.raw / t, held.y, target) @ membership for t in temperatures]
    return np.stack(sums, axis=-1)


def figures(name: str, watched: Watched, target: Target) -> dict[str, np.ndarray]:
    """The columns of history.csv for the training or the validation rows."""
    error = row_errors(watched.raw, watched.y, target).mean(axis=1)
    if target.task == "regression":
        return {f"{name}_rmse": np.sqrt(error)}
    hits = class_logits(watched.raw, target).argmax(axis=-1) == watched.y
    return {f"{name}_log_loss": error, f"{name}_accuracy": hits.mean(axis=1)}


def joined(folds: Sequence[Watched]) -> Watched:
    raws, ys = zip(*folds, strict=True)
    return Watched(np.concatenate(raws, axis=1), np.concatenate(ys))
