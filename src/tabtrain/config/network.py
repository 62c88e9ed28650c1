"""Settings for the network and its training. What is None is chosen from the table's size."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tabtrain.config.parsing import Count, NonNegative, Positive, Rate, between

Activation = Literal[
    "relu", "leaky_relu", "elu", "selu", "gelu", "silu", "tanh", "sigmoid", "softplus", "linear"
]
Initializer = Literal[
    "glorot_uniform",
    "glorot_normal",
    "he_uniform",
    "he_normal",
    "lecun_uniform",
    "lecun_normal",
    "uniform",
    "normal",
    "standard_normal",
]
Normalization = Literal["none", "batch", "layer"]
Embedding = Literal["none", "periodic", "piecewise", "both"]
Loss = Literal["binary_crossentropy", "categorical_crossentropy", "focal", "mse", "mae", "huber"]
Optimizer = Literal["adam", "adamw", "sgd", "rmsprop"]
Schedule = Literal["constant", "cosine", "exponential"]


@dataclass(frozen=True)
class ModelConfig:
    # Which rules fill in the settings left at None.
    recipe: Literal["plain", "auto"] = "plain"
    hidden: tuple[Annotated[int, between(1, 16_384)], ...] | None = None
    activation: Activation = "relu"
    initializer: Initializer = "glorot_uniform"
    dropout: Rate | None = None
    normalization: Normalization = "none"
    embedding: Embedding | None = None
    bins: Annotated[int, between(1, 256)] | None = None
    embedding_size: Annotated[int, between(1, 64)] | None = None
    feature_scale: bool = False
    linear_path: bool | None = None
    # Networks trained on each set of rows, from different seeds, and averaged.
    members: Annotated[int, between(1, 64)] | None = None
    # Keep the folds' networks as the model, instead of one more fit on all training rows.
    bagging: bool = False
    # Train every member again with this many times the weight decay, and blend the two sets.
    cautious_decay: Positive | None = None


@dataclass(frozen=True)
class LossConfig:
    name: Literal["auto"] | Loss = "auto"
    gamma: NonNegative = 2.0  # focal
    delta: Positive = 1.0  # huber, in standard deviations of the target


@dataclass(frozen=True)
class OptimizerConfig:
    name: Optimizer = "adam"
    learning_rate: Positive | None = None
    weight_decay: NonNegative | None = None
    momentum: Rate = 0.0  # sgd, rmsprop
    beta_1: Rate = 0.9  # adam, adamw
    beta_2: Rate | None = None
    clip_norm: Positive | None = None
    clip_value: Positive | None = None
    schedule: Schedule | None = None
    # The share of the steps over which the rate first rises from zero.
    warmup: Rate | None = None
    # Scale each layer's rate to its role and fan-in.
    layerwise: bool | None = None


@dataclass(frozen=True)
class TrainingConfig:
    epochs: Annotated[int, between(1, 1_000_000)] | None = None
    batch_size: Count | Literal["full"] | None = None
    early_stopping: bool = True
    patience: Count | None = None
    class_weights: Literal["none", "balanced"] | dict[str, Positive] = "none"
    # How much of the running average of the weights each epoch keeps; 0 keeps none.
    averaging: Rate | None = None
    time_limit: Positive | None = None  # seconds
