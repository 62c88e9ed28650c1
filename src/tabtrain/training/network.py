"""An architecture as stock Keras layers, and its first weights."""

import math
from typing import Any

import numpy as np

from tabtrain.config.network import Initializer
from tabtrain.model.architecture import (
    NORMALIZATION_EPSILON,
    Architecture,
)
from tabtrain.training.backend import keras

# Keras' 0.99 needs hundreds of steps to forget its start, more than a small table trains for.
BATCH_NORMALIZATION_MOMENTUM = 0.9

# With optimizer.layerwise: the factors on the learning rate and the weight decay, by the layer's
# kind. A dense kernel's rate falls with the root of its fan-in. Other weights are like biases.
LAYERWISE = {"scale": (6.0, 1.0), "embedding": (0.15, 1.0), "basis": (0.03, 0.0)}
BIAS_FACTORS = (0.1, 0.0)


class Network:
    """The layers of one member. Their weights are zeros until mapped or assigned."""

    def __init__(self, architecture: Architecture, prefix: str = "") -> None:
        self.architecture = architecture
        self.layers = {
            name: _keras_layer(architecture, name, prefix + name)
            for name, layer in architecture.layers.items()
            if layer.kind != "dropout"
        }

    def apply(self, name: str, x: Any, **options: Any) -> Any:
        if name not in self.layers:
            return x
        x = self.layers[name](x, **options)
        if self.architecture.layers[name].kind == "embedding":
            return keras.ops.reshape(
                x, (-1, self.architecture.numbers * self.architecture.embedding_size)
            )
        return x

    def variables(self) -> list[tuple[Any, slice]]:
        """Each Keras variable, with its place in the flat vector."""
        return [
            (variable, self.architecture.slices[name, variable.name])
            for name, layer in self.layers.items()
            for variable in layer.weights
        ]

    def assign(self, flat: np.ndarray) -> None:
        for variable, place in self.variables():
            variable.assign(flat[place].reshape(variable.shape))


def _keras_layer(architecture: Architecture, name: str, label: str) -> Any:
    layers, spec = keras.layers, architecture.layers[name]
    if spec.kind == "activation":
        return layers.Activation(architecture.activation, name=label)
    first = next(iter(spec.shapes.values()))
    blank = {"name": label, "kernel_initializer": "zeros"}
    normalizing = {"name": label, "epsilon": NORMALIZATION_EPSILON}
    match spec.kind:
        case "dense":
            layer = layers.Dense(first[1], use_bias="bias" in spec.shapes, **blank)
        case "basis":
            layer = layers.EinsumDense("bf,fk->bfk", first, bias_axes="fk", **blank)
        case "embedding":
            layer = layers.EinsumDense("bfk,fkd->bfd", first[::2], **blank)
        case "scale":
            layer = layers.EinsumDense("bf,f->bf", first, **blank)
        case "batch":
            layer = layers.BatchNormalization(momentum=BATCH_NORMALIZATION_MOMENTUM, **normalizing)
        case _:
            layer = layers.LayerNormalization(**normalizing)
    layer.build((None, *first[: 2 if spec.kind == "embedding" else 1]))
    return layer


def first_weights(
    architecture: Architecture, initializer: Initializer, x: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A flat vector. `x` is a sample of the member's own scaled rows, which places the bins."""
    flat = np.zeros(architecture.size, np.float32)
    for name, weights in architecture.unflatten(flat).items():
        kind = architecture.layers[name].kind
        for unit in {"gamma", "moving_variance"} & weights.keys():
            weights[unit][:] = 1
        if name == "periodic":
            weights["kernel"][:] = rng.normal(0, 0.2, weights["kernel"].shape)
            weights["bias"][:] = rng.uniform(0, 1, weights["bias"].shape)
        elif name == "piecewise":
            for column in range(architecture.numbers):
                edges = _bin_edges(x[:, column], architecture.bins, rng)
                widths, middles = np.diff(edges), (edges[1:] + edges[:-1]) / 2
                weights["kernel"][column, : len(widths)] = 2 / widths
                weights["bias"][column, : len(widths)] = -2 * middles / widths
        elif kind == "embedding":
            shape = weights["kernel"].shape
            weights["kernel"][:] = rng.normal(0, 0.5 / math.sqrt(shape[1]), shape)
        elif kind == "scale":
            weights["kernel"][:] = 1
        elif kind == "dense" and name != "linear_path":
            seed = int(rng.integers(2**31 - 1))
            weights["kernel"][:] = _initializer(initializer, seed)(weights["kernel"].shape)
            if name == "output" and architecture.linear_path:
                weights["kernel"] *= 0.1  # so that the linear path learns first
    return flat


def _initializer(name: Initializer, seed: int) -> Any:
    if name == "standard_normal":
        return keras.initializers.RandomNormal(stddev=1.0, seed=seed)
    return type(keras.initializers.get(name))(seed=seed)


def _bin_edges(values: np.ndarray, bins: int, rng: np.random.Generator) -> np.ndarray:
    """Quantiles in which a much-repeated value counts for less, so that it takes few bins."""
    distinct, counts = np.unique(values.round(5), return_counts=True)
    if len(distinct) <= bins + 1:
        return distinct
    mass = np.cumsum(counts**0.25)
    # Members get different edges, which their average smooths over.
    levels = (np.arange(1, bins) + rng.uniform(-0.5, 0.5, bins - 1)) / bins
    return np.unique(distinct[[0, *np.searchsorted(mass, levels * mass[-1]), -1]])


def step_scales(architecture: Architecture, layerwise: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each trained weight, the factors on the learning rate and on the weight decay."""
    rate, decay = np.ones((2, architecture.size), np.float32)
    for (name, weight), place in architecture.slices.items() if layerwise else ():
        layer = architecture.layers[name]
        if (layer.kind, weight) == ("dense", "kernel"):
            rate[place] = 1 / math.sqrt(layer.shapes[weight][0])
        else:
            rate[place], decay[place] = LAYERWISE.get(layer.kind, BIAS_FACTORS)
    return rate[: architecture.trained_size], decay[: architecture.trained_size]
