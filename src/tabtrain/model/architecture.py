"""The network's shape and wiring, written once for Keras and for NumPy."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from tabtrain.config.network import Activation, Embedding, Normalization

NORMALIZATION_EPSILON = 1e-3
WAVES = 8  # per number, in a periodic embedding

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Layer:
    """A stock Keras layer. `shapes` lists its weights by Keras' names, in Keras' order."""

    kind: Literal["dense", "basis", "embedding", "scale", "batch", "layer", "activation", "dropout"]
    shapes: dict[str, Shape] = field(default_factory=dict)
    trainable: bool = True


@dataclass(frozen=True)
class Architecture:
    inputs: int
    numbers: int  # the first inputs are numbers; the rest are 0/1 columns
    outputs: int
    hidden: tuple[int, ...]
    activation: Activation
    normalization: Normalization
    dropout: bool
    embedding: Embedding
    bins: int
    embedding_size: int
    feature_scale: bool
    linear_path: bool

    @cached_property
    def bases(self) -> tuple[str, ...]:
        """The ways in which each number is expanded."""
        return tuple(
            b for b in ("periodic", "piecewise") if self.numbers and self.embedding in (b, "both")
        )

    @cached_property
    def layers(self) -> dict[str, Layer]:
        layers = {}
        for basis in self.bases:
            expanded = (self.numbers, self.bins if basis == "piecewise" else WAVES)
            shapes: dict[str, Shape] = {"kernel": expanded, "bias": expanded}
            layers[basis] = Layer("basis", shapes, trainable=basis == "periodic")
            kernel = (*expanded, self.embedding_size)
            layers[f"{basis}_embedding"] = Layer("embedding", {"kernel": kernel})
        features = width = self.inputs + len(self.bases) * self.numbers * self.embedding_size
        if self.feature_scale:
            layers["feature_scale"] = Layer("scale", {"kernel": (features,)})
        for depth, units in enumerate(self.hidden, 1):
            layers[f"dense_{depth}"] = Layer("dense", {"kernel": (width, units), "bias": (units,)})
            if self.normalization != "none":
                moving = ("moving_mean", "moving_variance") if self.normalization == "batch" else ()
                shapes = dict.fromkeys(("gamma", "beta", *moving), (units,))
                layers[f"normalization_{depth}"] = Layer(self.normalization, shapes)
            layers[f"activation_{depth}"] = Layer("activation")
            if self.dropout:
                layers[f"dropout_{depth}"] = Layer("dropout")
            width = units
        bias = (self.outputs,)
        layers["output"] = Layer("dense", {"kernel": (width, self.outputs), "bias": bias})
        if self.linear_path:
            layers["linear_path"] = Layer("dense", {"kernel": (features, self.outputs)})
        return layers

    @cached_property
    def slices(self) -> dict[tuple[str, str], slice]:
        """Where each (layer, weight) lies in a network's one flat vector: trained ones first."""
        weights = [
            (not layer.trainable or weight.startswith("moving"), name, weight, math.prod(shape))
            for name, layer in self.layers.items()
            for weight, shape in layer.shapes.items()
        ]
        slices, start = {}, 0
        for _, name, weight, size in sorted(weights, key=lambda entry: entry[0]):
            slices[name, weight] = slice(start, start + size)
            start += size
        return slices

    @cached_property
    def size(self) -> int:
        return max(place.stop for place in self.slices.values())

    @cached_property
    def trained_size(self) -> int:
        return max(
            place.stop
            for (name, weight), place in self.slices.items()
            if self.layers[name].trainable and not weight.startswith("moving")
        )

    def unflatten(self, flat: Any) -> dict[str, dict[str, Any]]:
        """Weights by layer and name, from [..., size]. Leading axes are kept."""
        return {
            name: {
                weight: flat[..., self.slices[name, weight]].reshape(*flat.shape[:-1], *shape)
                for weight, shape in layer.shapes.items()
            }
            for name, layer in self.layers.items()
        }

    def forward(self, x: Any, apply: Callable[[str, Any], Any], xp: Any) -> Any:
        """Scaled inputs [..., inputs] to raw outputs [..., outputs].

        `apply(name, x)` runs one of `layers`; `xp` is `numpy` or `keras.ops`.
        """
        parts = [x]
        for basis in self.bases:
            expanded = apply(basis, x[..., : self.numbers])
            expanded = _wave(expanded, xp) if basis == "periodic" else xp.clip(expanded, -1.0, 1.0)
            parts.append(apply(f"{basis}_embedding", expanded))
        features = xp.concatenate(parts, axis=-1) if self.bases else x
        if self.feature_scale:
            features = apply("feature_scale", features)
        hidden = features
        for depth in range(1, len(self.hidden) + 1):
            for step in ("dense", "normalization", "activation", "dropout"):
                if f"{step}_{depth}" in self.layers:
                    hidden = apply(f"{step}_{depth}", hidden)
        raw = apply("output", hidden)
        return raw + apply("linear_path", features) if self.linear_path else raw

    def describe(self) -> str:
        extras = {
            self.activation: self.hidden,
            f"{self.normalization} normalisation": self.hidden and self.normalization != "none",
            "dropout": self.dropout,
            f"{' and '.join(self.bases)} embeddings": self.bases,
            "linear path": self.linear_path,
        }
        widths = "-".join(map(str, (self.inputs, *self.hidden, self.outputs)))
        return ", ".join([widths, *(text for text, present in extras.items() if present)])


def _wave(turns: Any, xp: Any) -> Any:
    """Within 0.02 of cos(2 pi turns). XLA's own cosine would double the training time."""
    distance = xp.abs(turns - xp.floor(turns) - 0.5)
    return distance * distance * (24.0 - 32.0 * distance) - 1.0


def embedding_step(x: Any, kernel: Any, xp: Any) -> Any:
    """[..., numbers, bins, rows] to [..., rows, numbers * embedding_size].

    The basis layer before it puts the rows last, which halves their time in XLA and in NumPy.
    """
    embedded = xp.matmul(xp.swapaxes(kernel, -1, -2), x)
    return xp.swapaxes(xp.reshape(embedded, (*x.shape[:-3], -1, x.shape[-1])), -1, -2)
