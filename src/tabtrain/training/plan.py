"""All that training needs to know of a job, checked against its table. Needs no TensorFlow."""

import math
import sys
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
from tabtrain.model.architecture import WAVES, Architecture
from tabtrain.training.recipes import settle

MAX_PARAMETERS = 50_000_000
MAX_LAYERS = 64
# TensorFlow fills this much memory, and maps far more for its libraries and threads.
TENSORFLOW_BYTES, TENSORFLOW_MAPPED = 600_000_000, 2_100_000_000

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
    folds: int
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

    @property
    def learners(self) -> int:
        return len(self.cohorts()) * (self.folds + self.refit) * self.members

    @property
    def memory(self) -> int:
        """Roughly the bytes that training takes, beyond the table."""
        shape, network = self.shape, self.shape.architecture
        # Optimizer slots and kept epochs make a dozen copies of a member's weights.
        members = self.learners * (12 * network.size + 4 * shape.rows)
        expanded = len(network.bases) * network.numbers * max(network.bins, WAVES)
        batch = 4 * shape.batch_size * (network.inputs + expanded + sum(network.hidden))
        # The table's copy in TensorFlow, and several of each row's outputs while they are scored.
        rows = shape.rows * network.inputs + 16 * min(shape.rows, 200_000) * network.outputs
        return TENSORFLOW_BYTES + 4 * (members + batch + rows)

    def cohorts(self) -> list["Plan"]:
        """This plan, and its more strongly regularised twin if it has one."""
        if self.cautious_decay is None:
            return [self]
        # Under strong decay a network soon forgets its past, so a long run gains it nothing.
        cautious = replace(
            self,
            weight_decay=self.weight_decay * self.cautious_decay,
            epochs=math.ceil(self.epochs / 2),
            averaging=self.averaging**2,
        )
        return [self, cautious]

    def settings(self) -> dict[str, Any]:
        """The values that were used, whether given or chosen."""
        shape = self.shape
        own = {name: value for name, value in vars(self).items() if name not in ("shape", "target")}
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
    rows, numbers = len(y), int(scaled.sum())
    chosen = settle(experiment, rows, numbers)
    architecture = Architecture(
        inputs=len(scaled),
        numbers=numbers,
        outputs=len(target.classes) if target.task == "multiclass" else 1,
        hidden=(hidden := chosen.pop("hidden")),
        activation=model.activation,
        normalization=model.normalization,
        dropout=bool(hidden and chosen["dropout"]),
        embedding=chosen.pop("embedding"),
        bins=chosen.pop("bins"),
        embedding_size=chosen.pop("embedding_size"),
        feature_scale=model.feature_scale,
        linear_path=chosen.pop("linear_path") and bool(hidden),
    )
    shape = Shape(
        architecture,
        target.task,
        target.positive_index,
        rows,
        chosen.pop("batch_size"),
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
    plan = Plan(
        shape,
        target,
        folds=len(split.folds),
        refit=not (bags or experiment.split.validation_size),
        seed=experiment.seed,
        scaling=experiment.dataset.scaling,
        initializer=model.initializer,
        calibrates=evaluation_for(experiment, target).calibration == "temperature",
        cautious_decay=model.cautious_decay if chosen["weight_decay"] else None,
        clip_norm=optimizer.clip_norm or 0.0,
        clip_value=optimizer.clip_value or 0.0,
        class_weights=_class_weights(training.class_weights, target, y),
        **chosen,
    )
    _check_size(plan)
    return plan


def evaluation_for(experiment: Experiment, target: Target) -> EvaluationConfig:
    """With the calibration settled: model=auto brings it, wherever there are probabilities."""
    by_recipe = experiment.model.recipe == "auto" and target.task != "regression"
    calibration = experiment.evaluation.calibration or ("temperature" if by_recipe else "none")
    return replace(experiment.evaluation, calibration=calibration)


def spread_sample(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of `rows`, in order, from all over the table."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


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


def _check_size(plan: Plan) -> None:
    architecture = plan.shape.architecture
    if len(architecture.hidden) > MAX_LAYERS or architecture.size > MAX_PARAMETERS:
        raise UserError(
            f"The network has {architecture.size:,} weights in {len(architecture.hidden)} hidden "
            f"layers; the limits are {MAX_PARAMETERS:,} and {MAX_LAYERS}. Shrink model.hidden."
        )
    require_memory(
        plan.memory,
        "Training",
        "Free or allow more, or use fewer rows, columns or members, or a smaller model.hidden.",
        mapped=0 if "tensorflow" in sys.modules else TENSORFLOW_MAPPED,
    )
