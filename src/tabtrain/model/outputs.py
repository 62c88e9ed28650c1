"""From a network's raw outputs to probabilities and decisions."""

from typing import Any

import numpy as np

from tabtrain.data.target import Target

PREDICTION, PROBABILITY = "prediction", "probability_"


def class_logits(raw: Any, target: Target, xp: Any = np) -> Any:
    """One logit per class. A binary network gives only the positive class's; the other's is 0."""
    if target.task != "binary":
        return raw
    pair = [raw * 0.0, raw]
    return xp.concatenate(pair if target.positive_index == 1 else pair[::-1], axis=-1)


def to_outputs(raw: np.ndarray, target: Target, temperature: float = 1.0) -> np.ndarray:
    """Raw [rows, outputs] to probabilities [rows, classes], or to values [rows]."""
    raw = np.asarray(raw, np.float64)
    if target.task == "regression":
        return raw[:, 0]
    # Classes go first: NumPy reduces a short last axis ten times slower.
    logits = class_logits(raw / temperature, target).T.copy()
    odds = np.exp(logits - logits.max(axis=0))
    return (odds / odds.sum(axis=0)).T


def decide(outputs: np.ndarray, target: Target, threshold: float | None) -> np.ndarray:
    """Each row's class index, or its value."""
    if target.task == "regression":
        return outputs
    if target.task == "multiclass" or threshold is None:
        return outputs.argmax(axis=1)
    positive = target.positive_index
    assert positive is not None
    return np.where(outputs[:, positive] >= threshold, positive, 1 - positive)


def answer_columns(
    outputs: np.ndarray, predicted: np.ndarray, target: Target
) -> dict[str, np.ndarray]:
    """The columns `prediction` and `probability_<class>`."""
    chances = {PROBABILITY + name: outputs[:, i] for i, name in enumerate(target.classes)}
    return {PREDICTION: as_labels(predicted, target), **chances}


def as_labels(y: np.ndarray, target: Target) -> np.ndarray:
    return np.array(target.classes, object)[y] if target.classes else y
