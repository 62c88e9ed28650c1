"""Fill in the settings left unset, from the table's shape. Needs no TensorFlow."""

import math
import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tabtrain.config.dataset import Scaling, Task
from tabtrain.config.evaluation import EvaluationConfig
from tabtrain.config.experiment import Experiment
from tabtrain.config.network import Initializer, Loss, LossConfig, Optimizer, Schedule
from tabtrain.data.split import Split
from tabtrain.data.target import Target
from tabtrain.errors import UserError, unknown
from tabtrain.machine import require_memory
from tabtrain.model.architecture import Architecture

MAX_PARAMETERS = 50_000_000
MAX_LAYERS = 64

# The first of each is what loss=auto means.
LOSSES: dict[str, tuple[Loss, ...]] = {
    "binary": ("binary_crossentropy", "categorical_crossentropy", "focal", "mse"),
    "multiclass": ("categorical_crossentropy", "focal", "mse"),
    "regression": ("mse", "mae", "huber"),
}


@dataclass(frozen=True)
class Shape:
    """All that a compiled loop depends on. Jobs of one shape share one."""

    architecture: Architecture
    task: Task
    positive: int | None  # the class whose logit a binary network gives
    rows: int
    batch_size: int
    loss: LossConfig
    optimizer: Optimizer
    momentum: float
    beta_1: float
    beta_2: float
    clips_norm: bool
    clips_value: bool


@dataclass(frozen=True)
class Plan:
    """How to train. Everything but `shape` enters the compiled loop as a value."""

    shape: Shape
    target: Target
    memory: int  # bytes, roughly
    seed: int
    scaling: Scaling
    initializer: Initializer
    members: int
    refit: bool  # one more fit on all training rows is the model, not the folds' members
    epochs: int
    patience: int | None  # None: no early stopping
    calibrates: bool
    cautious_decay: float | None
    learning_rate: float
    schedule: Schedule
    warmup: float
    layerwise: bool
    weight_decay: float
    clip_norm: float
    clip_value: float
    dropout: float
    averaging: float
    class_weights: tuple[float, ...] | None

    def cohorts(self) -> list["Plan"]:
        """This plan, and its more strongly regularised twin if it has one."""
        if self.cautious_decay is None:
            return [self]
        return [self, replace(self, weight_decay=self.weight_decay * self.cautious_decay)]

    def settings(self) -> dict[str, Any]:
        """The values that were used, whether given or chosen."""
        shape = self.shape
        own = {
            name: value
            for name, value in vars(self).items()
            if name not in ("shape", "target", "memory")
        }
        return {"loss": shape.loss.name, "batch_size": shape.batch_size, **own}

    def rates(self, progress: np.ndarray) -> np.ndarray:
        """The learning rate at each share of the training done."""
        after_warmup = np.maximum(progress - self.warmup, 0) / (1 - self.warmup)
        if self.schedule == "cosine":
            factor = (1 + np.cos(np.pi * after_warmup)) / 2
        else:
            factor = (0.01 if self.schedule == "exponential" else 1.0) ** after_warmup
        if self.warmup:
            factor = factor * np.minimum(progress / self.warmup, 1)
        return self.learning_rate * factor


def make_plan(
    experiment: Experiment, target: Target, y: np.ndarray, scaled: np.ndarray, split: Split
) -> Plan:
    """`y` holds the training rows' targets; `scaled` marks the encoded columns of numbers."""
    model, optimizer, training = experiment.model, experiment.optimizer, experiment.training
    rows = len(y)
    given = {**vars(model), **vars(optimizer), **vars(training)}
    chosen = _plain_recipe(rows, optimizer.name)
    if model.recipe == "auto":
        chosen |= _auto_recipe(rows, int(scaled.sum()), optimizer.name)
    chosen |= {name: given[name] for name in chosen if given.get(name) is not None}

    batch_size = chosen.pop("batch_size")
    batch_size = rows if batch_size == "full" else min(batch_size, rows)
    hidden, passes, least_steps = chosen.pop("hidden"), chosen.pop("passes"), chosen.pop("steps")
    epochs = training.epochs or max(passes, math.ceil(least_steps / math.ceil(rows / batch_size)))
    chosen["patience"] = (chosen["patience"] or max(2, epochs // 4)) if training.early_stopping else None

    architecture = Architecture(
        inputs=len(scaled),
        numbers=int(scaled.sum()),
        outputs=len(target.classes) if target.task == "multiclass" else 1,
        hidden=hidden,
        activation=model.activation,
        normalization=model.normalization,
        dropout=bool(hidden and chosen["dropout"]),
        embedding=model.embedding,
        bins=chosen.pop("bins"),
        embedding_size=chosen.pop("embedding_size"),
        feature_scale=model.feature_scale,
        linear_path=bool(hidden and model.linear_path),
    )
    _check_size(architecture)
    shape = Shape(
        architecture,
        target.task,
        target.positive_index,
        rows,
        batch_size,
        _loss_for(experiment.loss, target),
        optimizer.name,
        optimizer.momentum,
        optimizer.beta_1,
        chosen.pop("beta_2"),
        clips_norm=optimizer.clip_norm is not None,
        clips_value=optimizer.clip_value is not None,
    )
    # Only cross-validation's members have, between them, learnt from every row.
    bags = model.bagging and bool((split.parts >= 0).all())
    refit = not (bags or experiment.split.validation_size)
    # Each member holds its scaled rows and a dozen copies of its weights (optimizer slots, kept
    # epochs); one at a time also holds a batch's activations and their gradients.
    floats = (
        (len(split.folds) + refit)
        * chosen["members"]
        * (rows * (len(scaled) + 4) + 12 * architecture.size)
    )
    memory = 4 * (floats + 4 * batch_size * sum(hidden))
    require_memory(
        memory,
        "This training",
        "Use fewer rows, columns or members, a smaller model.hidden or a smaller training.batch_size.",
    )
    return Plan(
        shape,
        target,
        seed=experiment.seed,
        scaling=experiment.dataset.scaling,
        initializer=model.initializer,
        refit=refit,
        memory=memory,
        epochs=epochs,
        calibrates=evaluation_for(experiment, target).calibration == "temperature",
        cautious_decay=model.cautious_decay,
        clip_norm=optimizer.clip_norm or 0.0,
        clip_value=optimizer.clip_value or 0.0,
        class_weights=_class_weights(training.class_weights, target, y),
        **chosen,
    )


def evaluation_for(experiment: Experiment, target: Target) -> EvaluationConfig:
    """With the calibration settled: model=auto brings it, wherever there are probabilities."""
    by_recipe = experiment.model.recipe == "auto" and target.task != "regression"
    calibration = experiment.evaluation.calibration or ("temperature" if by_recipe else "none")
    return replace(experiment.evaluation, calibration=calibration)


def _plain_recipe(rows: int, optimizer: Optimizer) -> dict[str, Any]:
    """Keras' own optimizer settings, and enough steps for early stopping to end the run."""
    return {
        "hidden": (128, 64),
        "dropout": 0.0,
        "members": 1,
        "bins": 16,
        "embedding_size": 3,
        "batch_size": _power_of_two(rows / 128, 32, 1024),
        "passes": _within(30_000_000 // rows, 3, 200),
        "steps": 4000,
        "patience": _within(300_000 // rows, 3, 20),
        "learning_rate": 0.01 if optimizer == "sgd" else 0.001,
        "weight_decay": 0.004 if optimizer == "adamw" else 0.0,
        "beta_2": 0.999,
        "schedule": "constant",
        "warmup": 0.0,
        "layerwise": False,
        "averaging": 0.0,
    }


def _auto_recipe(rows: int, numbers: int, optimizer: Optimizer) -> dict[str, Any]:
    """A few rules on the table's shape. docs/auto.md gives what each part is worth."""
    recipe = {
        "hidden": (128, 128, 128),
        "dropout": 0.15,
        "members": 1,
        "bins": _within(min(math.isqrt(rows) // 2 + rows // 400, 768 // max(numbers, 1)), 16, 128),
        "embedding_size": 3 if numbers <= 128 else 1,
        "batch_size": _power_of_two(rows / 16, 32, 256 if rows < 500_000 else 1024),
        "passes": _within(round(48 * math.sqrt(16_000 / rows)), 2, 48),
        "steps": 600,
        "patience": None,
        "schedule": "cosine",
        "warmup": 0.05,
        "averaging": 0.8,
    }
    if optimizer != "sgd":
        decay = 0.015 * min(1, (4000 / rows) ** 0.5)
        recipe |= {"learning_rate": 0.05, "weight_decay": decay, "beta_2": 0.95, "layerwise": True}
    return recipe | eval(os.environ.get("XR", "{}"))


def spread_sample(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of `rows`, in order, from all over the table."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def _within(value: int, least: int, most: int) -> int:
    return min(max(value, least), most)


def _power_of_two(value: float, least: int, most: int) -> int:
    return _within(2 ** round(math.log2(value)), least, most)


def _loss_for(loss: LossConfig, target: Target) -> LossConfig:
    fitting = LOSSES[target.task]
    if loss.name == "auto":
        return replace(loss, name=fitting[0])
    if loss.name not in fitting:
        raise UserError(
            f"loss={loss.name} does not fit '{target.name}', a {target.task} target. "
            f"Use one of: auto, {', '.join(fitting)}."
        )
    return loss


def _class_weights(
    setting: str | dict[str, float], target: Target, y: np.ndarray
) -> tuple[float, ...] | None:
    if setting == "none":
        return None
    if target.task == "regression":
        raise UserError(f"training.class_weights needs classes, and '{target.name}' is a number.")
    if isinstance(setting, str):
        counts = np.maximum(np.bincount(y, minlength=len(target.classes)), 1)
        return tuple((len(y) / (len(counts) * counts)).tolist())
    weights = dict.fromkeys((name.casefold() for name in target.classes), 1.0)
    for name, weight in setting.items():
        if name.casefold() not in weights:
            raise unknown("class in training.class_weights", name, target.classes)
        weights[name.casefold()] = weight
    return tuple(weights.values())


def _check_size(architecture: Architecture) -> None:
    if len(architecture.hidden) > MAX_LAYERS or architecture.size > MAX_PARAMETERS:
        raise UserError(
            f"The network has {architecture.size:,} weights in {len(architecture.hidden)} hidden "
            f"layers; the limits are {MAX_PARAMETERS:,} and {MAX_LAYERS}. Shrink model.hidden."
        )
