"""The settings that are left unset, chosen from the table's shape."""

import math
from typing import Any

from tabtrain.config.experiment import Experiment
from tabtrain.config.network import Optimizer

SMALL = 8_000  # rows


def settle(experiment: Experiment, rows: int, numbers: int) -> dict[str, Any]:
    """Each setting that a recipe may choose, as the config gives it or else by the recipe."""
    training, optimizer = experiment.training, experiment.optimizer.name
    chosen = _plain(rows, numbers, optimizer)
    if experiment.model.recipe == "auto":
        chosen |= _auto(rows, optimizer)
    given = vars(experiment.model) | vars(experiment.optimizer) | vars(training)
    chosen |= {name: given[name] for name in chosen if given.get(name) is not None}

    chosen["batch_size"] = (
        rows if training.batch_size == "full" else min(chosen["batch_size"], rows)
    )
    epochs_for_steps = math.ceil(chosen.pop("least_steps") / math.ceil(rows / chosen["batch_size"]))
    chosen["epochs"] = training.epochs or max(chosen["epochs"], epochs_for_steps)
    patience = chosen["patience"] or max(2, chosen["epochs"] // 4)
    return chosen | {"patience": patience if training.early_stopping else None}


def _plain(rows: int, numbers: int, optimizer: Optimizer) -> dict[str, Any]:
    """Keras' own optimizer settings, and enough steps for early stopping to end the run."""
    return {
        "hidden": (128, 64),
        "dropout": 0.0,
        "members": 1,
        "linear_path": False,
        "embedding": "none",
        # More rows bear finer bins, as long as there are few numbers to pay for.
        "bins": _within(min(math.isqrt(rows) // 2 + rows // 400, 768 // max(numbers, 1)), 16, 128),
        "embedding_size": 3 if numbers <= 128 else 1,
        "batch_size": _power_of_two(rows / 128, 32, 1024),
        "epochs": _within(30_000_000 // rows, 3, 200),
        "least_steps": 4000,
        "patience": _within(300_000 // rows, 3, 20),
        "learning_rate": 0.01 if optimizer == "sgd" else 0.001,
        "weight_decay": 0.004 if optimizer == "adamw" else 0.0,
        "beta_2": 0.999,
        "schedule": "constant",
        "warmup": 0.0,
        "layerwise": False,
        "averaging": 0.0,
    }


def _auto(rows: int, optimizer: Optimizer) -> dict[str, Any]:
    """docs/auto.md gives these rules in words, and what each part is worth."""
    epochs = _within(round(48 * math.sqrt(16_000 / rows)), 2, 48)
    recipe = {
        "hidden": (128, 128, 128),
        "dropout": 0.15 if rows < SMALL else 0.1,
        "linear_path": rows < SMALL,
        "embedding": "both" if rows < SMALL else "piecewise",
        "batch_size": _power_of_two(rows / 16, 32, 256 if rows < 500_000 else 1024),
        "epochs": epochs,
        "least_steps": 600,
        "patience": None,  # a quarter of the epochs
        "weight_decay": 0.015 * min(1, math.sqrt(4000 / rows)),
        "schedule": "cosine",
        "warmup": 0.05,
        "averaging": max(0.0, 1 - 10 / epochs),
    }
    if optimizer != "sgd":  # these suit only steps that are normalised by the gradient's size
        recipe |= {"learning_rate": 0.05, "beta_2": 0.95, "layerwise": True}
    return recipe


def _within(value: int, least: int, most: int) -> int:
    return min(max(value, least), most)


def _power_of_two(value: float, least: int, most: int) -> int:
    return _within(2 ** round(math.log2(value)), least, most)
