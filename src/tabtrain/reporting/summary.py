"""The page that compares runs: the ranking, overlaid curves, and the score by each setting."""

import contextlib
import math
from collections import defaultdict

import numpy as np

from tabtrain.errors import UserError
from tabtrain.evaluation.metrics import METRICS, ranking_metric
from tabtrain.evaluation.verdict import number
from tabtrain.reporting import charts
from tabtrain.reporting.comparison import row_label, with_spread
from tabtrain.reporting.drawing import COLORS, Chart, Series
from tabtrain.reporting.pages import Figure, render
from tabtrain.runs import stored
from tabtrain.runs.compare import Comparison, Ranking
from tabtrain.runs.folder import open_run
from tabtrain.runs.settings import abridged

MOST_NAMED_VALUES = 8  # beyond these a setting that is a number gets an axis of numbers


def summary_page(comparison: Comparison) -> str:
    sections = [
        (ranking, _overlays(ranking), [_by_setting(ranking, k) for k in ranking.rows[0].settings])
        for ranking in comparison.rankings
    ]
    helpers = {"row_label": row_label, "with_spread": with_spread, "abridged": abridged}
    skipped = comparison.skipped
    return render("summary.html", sections=sections, skipped=skipped, colors=COLORS, **helpers)


def _overlays(ranking: Ranking) -> list[Figure]:
    """The first seed of each leading setting, in the colour of its row."""
    followed = ranking_metric(ranking.best.metrics["task"])
    positive = stored.positive_in(ranking.best.metrics)
    label = METRICS[followed].label
    learning, roc = [], []
    lowest, areas = [["rank", f"lowest {label}", "at epoch"]], [["rank", "ROC AUC"]]
    for rank, (row, color) in enumerate(zip(ranking.rows, COLORS, strict=False), 1):
        run = row.runs[0]
        with contextlib.suppress(UserError):  # a damaged history costs only its own line
            open_run(run.path, stored.HISTORY)
            history = stored.read_history(run.path)
            epochs, curve = history["epoch"], history[f"val_{followed}"]
            learning.append(Series("", epochs, curve, color))
            low = np.nanargmin(curve)
            lowest.append([str(rank), number(curve[low]), f"{epochs[low]:,.0f}"])
        if positive is not None and (area := run.metrics["validation"]["roc_auc"]["value"]):
            ranked = stored.load_scored(run.path, "validation").ranking(positive)
            roc.append(charts.roc_line(ranked, color))
            areas.append([str(rank), number(area)])
    reading = "The leading settings, each in the colour of its row, on the validation rows. "
    figures = []
    if learning:
        chart = Chart("epoch", f"validation {label}", learning[::-1])
        text = "A curve that still falls wants more epochs; one that rises again overfits."
        figures.append(Figure("Learning curves", chart, reading + text, lowest))
    if roc:
        text = "Nearer the top left is better. Curves that overlap rank the rows equally well."
        figures.append(Figure("ROC curves", charts.roc(roc[::-1]), reading + text, areas))
    return figures


def _by_setting(ranking: Ranking, key: str) -> Figure:
    scores: dict[str, list[float]] = defaultdict(list)
    for row in ranking.rows:
        scores[row.settings[key]] += row.values("validation")
    label = METRICS[ranking.best.metric].label
    values, x_label = sorted(scores), key
    with contextlib.suppress(ValueError):
        values.sort(key=float)
    places, names = np.arange(len(values), dtype=float), values
    if len(values) > MOST_NAMED_VALUES:
        names = []
        try:
            places = np.array(values, float)
            if places[0] > 0 and math.log10(places[-1] / places[0]) > 1.5:
                places, x_label = np.log10(places), f"log10 of {key}"
        except ValueError:
            places, x_label = places + 1, f"{key}, by its number in the table"

    means = [float(np.mean(scores[value])) for value in values]
    each = np.repeat(places, [len(scores[value]) for value in values])
    series = [
        Series("each run", each, [s for value in values for s in scores[value]], style="cloud"),
        Series("mean", places, means, COLORS[1], "dots"),
    ]
    x_range = (-0.5, len(names) - 0.5) if names else None
    numbers = [["", key, "runs", f"mean {label}"]] + [
        [str(i), value, str(len(scores[value])), number(mean)]
        for i, (value, mean) in enumerate(zip(values, means, strict=True), 1)
    ]
    chart = Chart(x_label, f"validation {label}", series, x_range, None, names)
    reading = "The setting matters when the means lie further apart than the runs at each value."
    return Figure(f"Score by {key}", chart, reading, numbers)
