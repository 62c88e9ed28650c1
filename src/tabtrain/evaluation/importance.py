"""Permutation importance: how much worse the model does when one source column is shuffled."""

import dataclasses
from typing import NamedTuple

import numpy as np

from tabtrain.evaluation.intervals import Groups, Z
from tabtrain.evaluation.metrics import ranking_metric
from tabtrain.evaluation.scores import Scored
from tabtrain.evaluation.significance import evidence
from tabtrain.model.predictor import Predictor

MOST_COLUMNS = 60
ROWS = (100, 1_000)  # the least and the most that are scored for each column
WORK = 1e9  # rows x columns x parameters
SHUFFLES = 5  # as many as fit in ROWS; more than one steadies the figure for a small table


class Importance(NamedTuple):
    column: str
    rise: float  # in the ranking metric
    margin: float  # half of its 95% interval


def rows_to_score(predictor: Predictor) -> int:
    columns = min(len(predictor.encoder.features), MOST_COLUMNS)
    parameters = predictor.architecture.size * len(predictor.members)
    return int(np.clip(WORK / columns / parameters, *ROWS))


def permutation_importance(
    predictor: Predictor, x: np.ndarray, actual: np.ndarray, groups: np.ndarray
) -> list[Importance]:
    """Largest first, for encoded rows `x`. A source's encoded columns are shuffled together."""
    copies = int(np.clip(rows_to_score(predictor) // len(x), 1, SHUFFLES))
    generator = np.random.default_rng(0)
    shuffled = np.concatenate([generator.permutation(len(x)) for _ in range(copies)])
    rows = np.tile(np.arange(len(x)), copies)
    outputs = predictor.outputs(x)[rows]
    intact = Scored(rows, actual[rows], outputs, predictor.decide(outputs), groups[rows])
    metric, widening = ranking_metric(predictor.target.task), Groups(groups).widening
    before = evidence(intact, metric, None)

    found, sources = [], predictor.encoder.sources
    for column in _candidates(sources, predictor.members[0].scaler(x), outputs[: len(x)]):
        changed = x[rows]
        changed[:, sources[column]] = x[:, sources[column]][shuffled]
        scored = dataclasses.replace(intact, outputs=predictor.outputs(changed))
        after = evidence(scored, metric, None)
        assert before and after  # log loss and RMSE are always defined
        margin = Z * np.sqrt(widening) * np.linalg.norm(after.totals - before.totals)
        found.append(Importance(column, after.cost - before.cost, float(margin)))
    return sorted(found, key=lambda one: -one.rise)


def _candidates(
    sources: dict[str, list[int]], scaled: np.ndarray, outputs: np.ndarray
) -> list[str]:
    """The source columns, or of a wide table those that move most with the model's outputs."""
    centered = scaled - scaled.mean(axis=0)
    together = np.abs(centered.T @ outputs.reshape(len(outputs), -1)).max(axis=1)
    strength = together / np.maximum(np.linalg.norm(centered, axis=0), 1e-12)
    return sorted(sources, key=lambda column: -strength[sources[column]].max())[:MOST_COLUMNS]
