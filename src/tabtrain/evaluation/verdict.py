"""The scores in plain sentences."""

import math
from collections import defaultdict
from typing import Any

from tabtrain.evaluation.metrics import METRICS, ranking_metric
from tabtrain.evaluation.scores import Scores
from tabtrain.evaluation.significance import BETTER, TIED, WORSE

# Validation counts as far behind training when the gap is this share of the constant guess's loss.
OVERFITTING_GAP = 0.3
RELATIONS = {BETTER: "beats", WORSE: "is worse than", TIED: "cannot be told apart from"}


def number(value: float | None, metric: str | None = None) -> str:
    """Three decimals for a score, and as many digits as matter for a figure in a column's units."""
    if value is None:
        return "n/a"
    size = abs(value)
    if size < 10 and (size >= 0.1 or not size or metric not in (None, "rmse", "mae")):
        return f"{value:z.3f}"
    if not 1e-4 <= size < 1e9:
        return f"{value:.2e}"
    return f"{value:,.{max((3 if size >= 10 else 2) - math.floor(math.log10(size)), 0)}f}"


def span(scores: Scores, metric: str) -> str:
    low, high = scores[metric]["low"], scores[metric]["high"]
    return "" if low is None else f"{number(low, metric)} to {number(high, metric)}"


def figure(scores: Scores, metric: str) -> str:
    return number(scores[metric]["value"], metric)


def headline(metrics: dict[str, Any]) -> str:
    """How good the network is, on the rows that say it best."""
    part = "test" if metrics["test"] else "validation"
    rows = metrics["rows"]["test"] or metrics["data"]["validation_rows"]
    scores, opening = metrics[part], f"On {rows:,} {part} rows the network"
    if metrics["task"] == "regression":
        doubt = f" (95% interval {ends})" if (ends := span(scores, "mae")) else ""
        return f"{opening} misses by {figure(scores, 'mae')} on average{doubt}."
    value, low, high = (scores["accuracy"][key] for key in ("value", "low", "high"))
    doubt = "" if low is None else f" (95% interval {low:.1%} to {high:.1%})"
    text = f"{opening} is right {value:.1%} of the time{doubt}."
    found, cleared = scores["recall"]["value"], scores["specificity"]["value"]
    if metrics["task"] == "binary" and None not in (found, cleared):
        text += (
            f" It finds {found:.0%} of the rows that are '{metrics['positive']}', and wrongly "
            f"flags {1 - cleared:.0%} of the others."
        )
    return text


def against_baselines(metrics: dict[str, Any]) -> str:
    name = ranking_metric(metrics["task"])
    rivals = defaultdict(list)
    for rival in metrics["baselines"].values():
        named = f"{rival['description']} ({figure(rival['validation'], name)})"
        rivals[RELATIONS[rival["verdict"]]].append(named)
    findings = " and ".join(f"{relation} {' and '.join(who)}" for relation, who in rivals.items())
    own = figure(metrics["validation"], name)
    return f"By validation {METRICS[name].label} the network ({own}) {findings}."


def overfitting(metrics: dict[str, Any]) -> str | None:
    name = ranking_metric(metrics["task"])
    train, validation = metrics["train"][name]["value"], metrics["validation"][name]
    guess = metrics["baselines"]["constant"]["validation"][name]["value"]
    beyond_chance = validation["low"] is not None and train < validation["low"]
    if not beyond_chance or validation["value"] - train <= OVERFITTING_GAP * guess:
        return None
    return (
        f"The network is overfitting: its {METRICS[name].label} is {number(train, name)} on the "
        f"rows it trained on and {figure(metrics['validation'], name)} on validation rows. Trust "
        "the second. Early stopping, fewer epochs, dropout or a smaller network may help."
    )
