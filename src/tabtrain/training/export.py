"""A predictor as one plain Keras model, which loads without this package."""

from pathlib import Path

import numpy as np

from tabtrain.model.predictor import Predictor
from tabtrain.training.backend import keras
from tabtrain.training.network import Network


def save_keras(path: Path, predictor: Predictor) -> None:
    """The model takes encoded, unscaled columns with NaN for missing.

    It gives the positive class's probability, one probability per class, or the value.
    """
    architecture, members = predictor.architecture, predictor.members
    encoded = keras.Input((architecture.inputs,), name="encoded_columns")
    raws = []
    for number, member in enumerate(members, 1):
        network = Network(architecture, f"member_{number}_" if len(members) > 1 else "")
        network.assign(member.weights)
        raw = architecture.forward(member.scaler(encoded, keras.ops), network.apply, keras.ops)
        stretch, shift = (
            (values / predictor.temperature).astype(np.float32)
            for values in (member.stretch, member.shift)
        )
        raws.append(raw * stretch + shift)
    raw = keras.layers.Average(name="mean")(raws) if len(raws) > 1 else raws[0]
    link = {"binary": "sigmoid", "multiclass": "softmax", "regression": "linear"}
    output = keras.layers.Activation(link[predictor.target.task], name="prediction")(raw)
    keras.Model(encoded, output, name="tabtrain").save(path)
