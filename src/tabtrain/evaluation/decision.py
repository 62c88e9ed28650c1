"""Choose the temperature and the threshold, on validation rows."""

from dataclasses import dataclass

import numpy as np

from tabtrain.config.evaluation import EvaluationConfig
from tabtrain.data.target import Target
from tabtrain.errors import UserError
from tabtrain.evaluation.metrics import Ranking
from tabtrain.model.outputs import decide, to_outputs

DEFAULTS = EvaluationConfig()
# The price, in summed log loss, of a temperature away from 1. Without it the best temperature for
# a few well-separated rows is 0. It weighs as much as a handful of rows.
TEMPERATURE_PENALTY = 2.0
LOG_TEMPERATURE_LIMIT = 4.0
TEMPERATURE_CELLS = 200_000  # rows x classes; more add time, and nothing to one number's accuracy


@dataclass(frozen=True)
class Decision:
    temperature: float
    threshold: float | None
    # For the validation rows, each under the choice that the other parts made.
    outputs: np.ndarray
    predicted: np.ndarray


def check_evaluation(config: EvaluationConfig, target: Target) -> None:
    if config.threshold != DEFAULTS.threshold and target.task != "binary":
        raise UserError(
            f"evaluation.threshold needs a target with two classes, and '{target.name}' is a "
            f"{target.task} target. Leave it out."
        )
    if config.calibration == "temperature" and target.task == "regression":
        raise UserError(
            f"evaluation.calibration adjusts probabilities, and '{target.name}' is a regression "
            "target. Leave it out."
        )


def choose_decision(
    raw: np.ndarray, actual: np.ndarray, parts: np.ndarray, target: Target, config: EvaluationConfig
) -> Decision:
    def choose(rows: np.ndarray) -> tuple[float, float | None]:
        temperature = 1.0
        if config.calibration == "temperature" and len(rows):
            temperature = _temperature(raw[rows], actual[rows], target)
        if target.task != "binary":
            return temperature, None
        if not isinstance(config.threshold, str):
            return temperature, config.threshold
        chances = to_outputs(raw[rows], target, temperature)[:, target.positive_index]
        return temperature, _threshold(actual[rows] == target.positive_index, chances, config)

    positions, outputs, predicted = [], [], []
    for part in np.unique(parts):
        temperature, threshold = choose(np.flatnonzero(parts != part))
        positions.append(np.flatnonzero(parts == part))
        outputs.append(to_outputs(raw[positions[-1]], target, temperature))
        predicted.append(decide(outputs[-1], target, threshold))
    order = np.argsort(np.concatenate(positions))
    temperature, threshold = choose(np.arange(len(raw)))
    return Decision(
        temperature, threshold, np.concatenate(outputs)[order], np.concatenate(predicted)[order]
    )


def _temperature(raw: np.ndarray, actual: np.ndarray, target: Target) -> float:
    from scipy.optimize import minimize_scalar

    if raw.size > TEMPERATURE_CELLS:
        kept = np.random.default_rng(0).permutation(len(raw))[: TEMPERATURE_CELLS // raw.shape[1]]
        raw, actual = raw[kept], actual[kept]
    own_class = np.arange(len(raw)), actual.astype(int)

    def cost(log_temperature: float) -> float:
        given = to_outputs(raw, target, np.exp(log_temperature))[own_class]
        # The floor is far below the metric's, which would hide what overconfidence costs.
        return TEMPERATURE_PENALTY * log_temperature**2 - np.log(np.maximum(given, 1e-300)).sum()

    bounds = (-LOG_TEMPERATURE_LIMIT, LOG_TEMPERATURE_LIMIT)
    return float(np.exp(minimize_scalar(cost, bounds=bounds, options={"xatol": 1e-3}).x))


def _threshold(is_positive: np.ndarray, chances: np.ndarray, config: EvaluationConfig) -> float:
    if is_positive.all() or not is_positive.any():
        return float(DEFAULTS.threshold)
    ranking = Ranking(is_positive, chances)
    if config.threshold == "f1":
        merit = ranking.true / (ranking.true + ranking.false + ranking.true[-1])
    elif config.threshold == "youden":
        merit = ranking.recall - ranking.false_alarms
    else:
        merit = ranking.recall >= config.sensitivity
    # Halfway to the next score down, so that rounding cannot move a row across.
    step = int(np.argmax(merit))
    return float(np.append(ranking.scores, 0.0)[step : step + 2].mean())
