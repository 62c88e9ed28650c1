"""Keras' losses, per row and from raw outputs."""

from typing import Any

from tabtrain.training.backend import keras, tf
from tabtrain.training.plan import Shape


def row_losses(shape: Shape, y: Any, raw: Any) -> Any:
    """`y` [rows] holds class indices or scaled values, as floats; `raw` is [rows, outputs]."""
    losses, loss = keras.losses, shape.loss
    if shape.task == "regression":
        if loss.name == "huber":
            return losses.huber(y[:, None], raw, delta=loss.delta)
        return losses.get(loss.name)(y[:, None], raw)

    is_binary = shape.task == "binary"
    if is_binary:
        truth = tf.cast(tf.equal(y, shape.positive), tf.float32)[:, None]
    else:
        truth = tf.one_hot(tf.cast(y, tf.int32), shape.architecture.outputs)
    if loss.name == "mse":
        return losses.mean_squared_error(
            truth, tf.sigmoid(raw) if is_binary else tf.nn.softmax(raw)
        )
    # Over two classes, categorical cross-entropy is the binary one.
    crossentropy = losses.binary_crossentropy if is_binary else losses.categorical_crossentropy
    entropy = crossentropy(truth, raw, from_logits=True)
    if loss.name != "focal":
        return entropy
    # Keras' categorical focal loss clips probabilities instead of using the logits.
    # The floor keeps the gradient finite for gamma below 1.
    return entropy * tf.maximum(-tf.math.expm1(-entropy), 1e-7) ** loss.gamma
