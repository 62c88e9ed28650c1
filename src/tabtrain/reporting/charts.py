"""The charts that pictures and pages have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tabtrain.evaluation.metrics import METRICS, Ranking
from tabtrain.evaluation.scores import Scored
from tabtrain.reporting.drawing import COLORS, MUTED, Chart, Series

UNIT = (0.0, 1.0)
CLOUD_POINTS = 1_000


def learning_curves(metrics: dict[str, Any], history: Mapping[str, Any]) -> dict[str, Chart]:
    """A chart for each metric that was followed through training."""
    epochs, kept = history["epoch"], metrics["training"]["epochs"]
    charts = {}
    for name in (name for name in ("log_loss", "accuracy", "rmse") if f"val_{name}" in history):
        train, validation = history[f"train_{name}"], history[f"val_{name}"]
        series = [
            Series("training", epochs, train),
            Series("validation", epochs, validation, COLORS[1]),
        ]
        if kept < epochs[-1]:
            ends = [np.nanmin([train, validation]), np.nanmax([train, validation])]
            series.append(Series("epoch kept", [kept, kept], ends, MUTED, "dashed"))
        charts[name] = Chart("epoch", METRICS[name].label, series)
    return charts


def predicted_against_actual(scored: Scored, part: str) -> Chart:
    actual, predicted = cloud(scored)
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    series = [
        Series(f"{part} rows", actual, predicted, style="cloud"),
        Series("perfect", ends, ends, MUTED, "dashed"),
    ]
    return Chart("actual", "predicted", series)


def cloud(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """The actual and predicted values of as many rows as a scatter plot can show."""
    rows = len(scored.actual)
    shown = np.random.default_rng(0).choice(rows, min(rows, CLOUD_POINTS), replace=False)
    return scored.actual[shown], scored.outputs[shown]


def roc_line(ranking: Ranking, color: str = COLORS[0], name: str = "") -> Series:
    return Series(name, np.append(0, ranking.false_alarms), np.append(0, ranking.recall), color)


def roc(lines: Sequence[Series]) -> Chart:
    chance = Series("chance", UNIT, UNIT, MUTED, "dashed")
    return Chart("false alarms (1 - specificity)", "recall", [chance, *lines], UNIT, UNIT)
