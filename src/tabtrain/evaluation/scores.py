"""Rows with a model's answers, and the scores that they earn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabtrain.data.target import Target
from tabtrain.evaluation import metrics
from tabtrain.evaluation.intervals import Groups, interval
from tabtrain.evaluation.metrics import METRICS, RATES, Confusion, Estimate, Ranking

Scores = dict[str, dict[str, float | None]]  # metric -> value, low, high
RANKED = ("roc_auc", "average_precision")


@dataclass(frozen=True)
class Scored:
    """Under repeated k-fold a validation row appears once per repeat, with the same group."""

    rows: np.ndarray  # [n] data rows of the file
    actual: np.ndarray  # [n] class indices, or values
    outputs: np.ndarray  # [n, classes] probabilities, or [n] values
    predicted: np.ndarray  # [n] class indices, or values
    groups: np.ndarray  # [n]
    parts: np.ndarray | None = None  # [n] the validation part that held the row

    def confusion(self) -> Confusion:
        return Confusion(self.actual.astype(int), self.predicted.astype(int), self.outputs.shape[1])

    def ranking(self, of_class: int) -> Ranking:
        return Ranking(self.actual == of_class, self.outputs[:, of_class])


def score(scored: Scored, target: Target) -> Scores:
    """Every metric of the task with its interval. What is undefined is None."""
    groups = Groups(scored.groups)
    scores: Scores = {}
    names = metrics.metric_names(target.task)
    for name, found in zip(names, estimates(scored, names, target.positive_index), strict=True):
        low, high = (found and interval(found, METRICS[name], groups)) or (None, None)
        scores[name] = {"value": found.value if found else None, "low": low, "high": high}
    return scores


def estimates(scored: Scored, names: Sequence[str], positive: int | None) -> list[Estimate | None]:
    """The named metrics. With no `positive` class, those of one class are averaged over all."""
    actual, outputs = scored.actual, scored.outputs
    if outputs.ndim == 1:
        values = actual.astype(float)
        errors = outputs - values
        fits = {
            "rmse": metrics.rmse(errors),
            "mae": metrics.mean(np.abs(errors)),
            "r2": metrics.r2(values, errors),
        }
        return [fits[name] for name in names]

    confusion = scored.confusion()
    ranked = _ranked(scored, positive) if set(names) & set(RANKED) else {}
    others = {
        "accuracy": lambda: metrics.mean(confusion.hit),
        "error_rate": lambda: metrics.mean(~confusion.hit),
        "balanced_accuracy": confusion.balanced_accuracy,
        "mcc": confusion.mcc,
        "log_loss": lambda: metrics.mean(metrics.row_log_loss(confusion.actual, outputs)),
        "brier": lambda: metrics.brier(confusion.actual, outputs),
    }

    def estimate(name: str) -> Estimate | None:
        if name in RATES:
            return confusion.mean_rate(name, positive)
        return ranked.get(name) if name in RANKED else others[name]()

    return [estimate(name) for name in names]


def _ranked(scored: Scored, positive: int | None) -> dict[str, Estimate]:
    """ROC AUC and average precision, each class against the rest. They share the sorting."""
    present = np.unique(scored.actual).astype(int).tolist()
    if len(present) < 2:
        return {}
    classes = present if positive is None else [positive]
    values, rarity = np.zeros(len(RANKED)), np.zeros(len(RANKED))
    influence = np.zeros((len(RANKED), len(scored.actual)))
    for ranking in map(scored.ranking, classes):
        for i, one in enumerate((ranking.roc_auc(), ranking.average_precision())):
            values[i] += one.value / len(classes)
            influence[i] += one.influence / len(classes)
            rarity[i] += 1 / one.trials / len(classes) ** 2
    return {
        name: Estimate(min(float(values[i]), 1.0), influence[i], 1 / rarity[i])
        for i, name in enumerate(RANKED)
    }


def class_report(scored: Scored, classes: Sequence[str]) -> dict[str, Any]:
    """The confusion counts (rows are actual classes) and each class's rates."""
    confusion = scored.confusion()
    rates = {name: confusion.rates(name).tolist() for name in RATES}
    per_class = {
        label: {name: None if np.isnan(rate[i]) else rate[i] for name, rate in rates.items()}
        | {"support": int(confusion.counts[1, i])}
        for i, label in enumerate(classes)
    }
    return {"counts": confusion.matrix().tolist(), "per_class": per_class}
