"""Keras' layers at prediction time, in NumPy."""

from collections.abc import Callable

import numpy as np

from tabtrain.model.architecture import NORMALIZATION_EPSILON, Architecture, embedding_step

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def sigmoid(x: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))


def _elu(x: np.ndarray, alpha: float = 1.0) -> np.ndarray:
    return np.where(x > 0, x, alpha * np.expm1(np.minimum(x, 0)))


def _gelu(x: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr

    return x * ndtr(x)


def _silu(x: np.ndarray) -> np.ndarray:
    # x * sigmoid(x) in the fewest passes: this is most of the default model's prediction time.
    half = x * np.float32(0.5)
    result = np.tanh(half)
    result *= half
    result += half
    return result


ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x: np.maximum(x, 0.2 * x),
    "elu": _elu,
    "selu": lambda x: SELU_SCALE * _elu(x, SELU_ALPHA),
    "gelu": _gelu,
    "silu": _silu,
    "tanh": np.tanh,
    "sigmoid": sigmoid,
    "softplus": lambda x: np.logaddexp(x, 0),
    "linear": lambda x: x,
}


def run_networks(architecture: Architecture, flat: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Weights [networks, size] and scaled inputs [rows, inputs] to [networks, rows, outputs]."""
    weights = architecture.unflatten(flat)

    def apply(name: str, x: np.ndarray) -> np.ndarray:
        own = weights[name]
        per_row = {weight: value[:, None] for weight, value in own.items()}
        match architecture.layers[name].kind:
            case "dense":
                x = x @ own["kernel"]
                if "bias" in own:
                    x += per_row["bias"]
                return x
            case "basis":
                # As a product with (x, 1), which BLAS does in one pass where NumPy takes two.
                columns = np.ones((len(x), x.shape[2], 2, x.shape[1]), x.dtype)
                columns[:, :, 0] = x.swapaxes(1, 2)
                return np.stack([own["kernel"], own["bias"]], axis=-1) @ columns
            case "embedding":
                return embedding_step(x, own["kernel"], np)
            case "scale":
                return x * per_row["kernel"]
            case "batch":
                return _normalize(x, per_row["moving_mean"], per_row["moving_variance"], per_row)
            case "layer":
                return _normalize(x, x.mean(-1, keepdims=True), x.var(-1, keepdims=True), per_row)
            case "activation":
                return ACTIVATIONS[architecture.activation](x)
            case "dropout":
                return x

    return architecture.forward(np.broadcast_to(x, (len(flat), *x.shape)), apply, np)


def _normalize(
    x: np.ndarray, mean: np.ndarray, variance: np.ndarray, weights: dict[str, np.ndarray]
) -> np.ndarray:
    scale = weights["gamma"] / np.sqrt(variance + NORMALIZATION_EPSILON)
    return (x - mean) * scale + weights["beta"]
