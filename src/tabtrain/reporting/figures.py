"""The report's figures of a run's held-out rows, each with its numbers and how to read it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tabtrain.evaluation.metrics import Ranking
from tabtrain.evaluation.scores import Scored
from tabtrain.evaluation.verdict import number
from tabtrain.reporting import charts
from tabtrain.reporting.charts import UNIT
from tabtrain.reporting.drawing import COLORS, MUTED, Chart, Series
from tabtrain.reporting.pages import Figure
from tabtrain.runs.stored import positive_in

THRESHOLDS = np.arange(1, 100) / 100
TABULATED = [9, 29, 49, 69, 89]  # positions in THRESHOLDS
POOLED_CELLS = 300_000  # rows x classes behind the curves of a multiclass run


def learning_figures(metrics: dict[str, Any], history: Mapping[str, np.ndarray]) -> list[Figure]:
    last = len(history["epoch"]) - 1
    kept = min(int(np.searchsorted(history["epoch"], metrics["training"]["epochs"])), last)
    figures = []
    for name, chart in charts.learning_curves(metrics, history).items():
        numbers = [["epoch", "training", "validation"]] + [
            [f"{history['epoch'][i]:,.0f}{' (kept)' * (i == kept)}"]
            + [number(history[f"{part}_{name}"][i], name) for part in ("train", "val")]
            for i in sorted({0, kept, last})
        ]
        reading = "Where training improves and validation does not, the network is memorising."
        figures.append(Figure(f"Learning curve: {chart.y_label}", chart, reading, numbers))
    return figures


def class_figures(metrics: dict[str, Any], scored: Scored) -> list[Figure]:
    """With more than two classes, every pair of a row and a class is one yes-or-no case."""
    positive = positive_in(metrics)
    if positive is not None:
        calibration = _calibration(scored.actual == positive, scored.outputs[:, positive])
        ranking = scored.ranking(positive)
    else:
        calibration = _calibration(scored.actual == scored.predicted, scored.outputs.max(axis=1))
        every = slice(None, None, -(-scored.outputs.size // POOLED_CELLS))
        is_own = scored.actual[every, None] == np.arange(scored.outputs.shape[1])
        ranking = Ranking(is_own.ravel(), scored.outputs[every].ravel())
    if not ranking.has_both:
        return [calibration]
    roc, precision_recall, decision = _threshold_figures(ranking)
    return [roc, precision_recall, calibration, decision]


def _threshold_figures(ranking: Ranking) -> list[Figure]:
    positives, negatives = ranking.true[-1], ranking.false[-1]
    share = positives / (positives + negatives)
    flagged = np.searchsorted(-ranking.scores, -THRESHOLDS, side="right")
    true, false = np.append(0, ranking.true)[flagged], np.append(0, ranking.false)[flagged]
    odds = THRESHOLDS / (1 - THRESHOLDS)
    benefit = (true - false * odds) / (positives + negatives)
    benefit_of_all = share - (1 - share) * odds
    precision = [t / (t + f) if t + f else None for t, f in zip(true, false, strict=True)]

    def numbers(**columns: Any) -> list[list[str]]:
        return [["threshold", *(name.replace("_", " ") for name in columns)]] + [
            [f"{THRESHOLDS[i]:g}", *(number(column[i], name) for name, column in columns.items())]
            for i in TABULATED
        ]

    area, average = ranking.roc_auc().value, ranking.average_precision().value
    precision_lines = [
        Series("chance", UNIT, [share, share], MUTED, "dashed"),
        Series(
            f"network, average {average:.3f}",
            np.append(0, ranking.recall),
            np.append(ranking.precision[0], ranking.precision),
        ),
    ]
    floor = -0.15 * share  # below zero only the sign matters
    network, of_all = (np.where(b < floor, np.nan, b) for b in (benefit, benefit_of_all))
    benefit_lines = [
        Series("network", THRESHOLDS, network),
        Series("act on all", THRESHOLDS, of_all, COLORS[1], "dashed"),
        Series("act on none", UNIT, [0, 0], MUTED, "dashed"),
    ]
    return [
        Figure(
            "ROC curve",
            charts.roc([charts.roc_line(ranking, name=f"network, area {area:.3f}")]),
            "Lowering the threshold finds more cases and raises more false alarms. The nearer "
            "the curve comes to the top left, the better the trade.",
            numbers(recall=true / positives, false_alarms=false / negatives),
        ),
        Figure(
            "Precision and recall",
            Chart("recall", "precision", precision_lines, UNIT, UNIT),
            "How many of the flagged rows are real cases, as more of the cases are found. Nearer "
            "the top right is better. It says more than ROC when cases are rare.",
            numbers(recall=true / positives, precision=precision),
        ),
        Figure(
            "Decision curve",
            Chart("threshold", "net benefit", benefit_lines, UNIT, (floor, 1.05 * share)),
            "Cases found per row, less false alarms at the price that the threshold implies. At "
            "your threshold the network is worth using if it lies above both dashed lines.",
            numbers(network=benefit, act_on_all=benefit_of_all),
        ),
    ]


def _calibration(happened: np.ndarray, chances: np.ndarray) -> Figure:
    bands = 10 if len(chances) >= 500 else 5
    band = np.minimum(chances * bands, bands - 1).astype(int)
    used, band, rows = np.unique(band, return_inverse=True, return_counts=True)
    said, seen = np.bincount(band, chances) / rows, np.bincount(band, happened) / rows
    series = [
        Series("perfect", UNIT, UNIT, MUTED, "dashed"),
        Series("network", said, seen),
        Series("", said, seen, style="dots"),
    ]
    numbers = [["probability", "rows", "mean given", "came true"]] + [
        [f"{b / bands:g} to {(b + 1) / bands:g}", f"{n:,}", f"{given:.3f}", f"{true:.3f}"]
        for b, n, given, true in zip(used, rows, said, seen, strict=True)
    ]
    reading = (
        "Of the rows given 70%, about 70% should come true. Below the diagonal the probabilities "
        "are too high, above it too low. A point with few rows can stray by chance."
    )
    chart = Chart("probability given", "share that came true", series, UNIT, UNIT)
    return Figure("Calibration", chart, reading, numbers)


def regression_figures(scored: Scored, part: str) -> list[Figure]:
    residuals = scored.actual - scored.outputs
    fifths = np.array_split(np.argsort(scored.outputs), min(5, len(residuals)))
    means = [["rows, by prediction", "mean predicted", "mean actual"]] + [
        [f"{len(rows):,}", number(scored.outputs[rows].mean()), number(scored.actual[rows].mean())]
        for rows in fifths
    ]
    levels = (5, 25, 50, 75, 95)
    spread = [["percentile", "residual"]] + [
        [str(level), number(value)]
        for level, value in zip(levels, np.percentile(residuals, levels), strict=True)
    ]
    actual, predicted = charts.cloud(scored)
    series = [
        Series(f"{part} rows", predicted, actual - predicted, style="cloud"),
        Series("perfect", [predicted.min(), predicted.max()], [0, 0], MUTED, "dashed"),
    ]
    return [
        Figure(
            "Predicted against actual",
            charts.predicted_against_actual(scored, part),
            "Each dot is a row. The nearer to the dashed line, the better its prediction.",
            means,
        ),
        Figure(
            "Residuals",
            Chart("predicted", "actual - predicted", series),
            "An even band around zero is good. A bend means a pattern that the network missed; "
            "a funnel, that some predictions are less sure than others.",
            spread,
        ),
    ]
