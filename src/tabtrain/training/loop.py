"""Many training steps as one compiled, pure function.

`model.fit` spends nearly all its time between steps. Here Keras' layers, loss and optimizer are
traced once under a StatelessScope, so weights, optimizer state and hyperparameters go in and come
out as values. One compiled loop then serves every member, thread and job of its shape, and can
carry nothing from one to the next.
"""

import functools
import threading
from typing import Any, NamedTuple

import numpy as np

from tabtrain.model.architecture import embedding_step
from tabtrain.model.scaler import Scaler
from tabtrain.training.backend import keras, tf
from tabtrain.training.losses import row_losses
from tabtrain.training.network import Network
from tabtrain.training.plan import Shape

# A call should take about a fifth of a second at most, so that progress and Ctrl-C get through.
MULTIPLICATIONS_PER_CALL = 2e9
MAX_STEPS, MAX_ROUNDS, MAX_SNAPSHOT_FLOATS, MAX_ORDER = 4096, 256, 2**20, 2**19
PADDING = -1


class Given(NamedTuple):
    """What stays the same while one member trains."""

    x: Any  # [rows, inputs], unscaled
    y: Any  # [rows] class indices or scaled values
    scaler: tuple[Any, ...]  # a Scaler's fields
    class_weights: Any  # [classes]
    rate_scale: Any  # [trained]
    decay: Any  # [trained]
    clip_norm: Any
    clip_value: Any
    dropout: Any


class State(NamedTuple):
    trained: Any  # [trained]
    untrained: Any  # [size - trained]: batch statistics and fixed bins
    optimizer: tuple[Any, ...]


class Steps(NamedTuple):
    """Batches to run, in rounds. The weights are recorded after each round."""

    order: Any  # [max_steps, batch] row numbers, PADDING past the end of a short batch
    rates: Any  # [max_steps]
    keys: Any  # [max_steps] dropout's random state
    ends: Any  # [max_rounds] the step at which each round ends
    rounds: Any


class _InScope:
    """Keras' TensorFlow optimizers write to tf.Variables directly, past a StatelessScope."""

    def _var_key(self, variable: Any) -> int:
        return id(variable)

    def assign(self, variable: Any, value: Any) -> None:
        variable.assign(value)

    def assign_add(self, variable: Any, value: Any) -> None:
        variable.assign(variable + value)

    def assign_sub(self, variable: Any, value: Any) -> None:
        variable.assign(variable - value)


class Loop:
    def __init__(self, shape: Shape) -> None:
        architecture = shape.architecture
        self.shape = shape
        affordable = int(MULTIPLICATIONS_PER_CALL / (architecture.size * shape.batch_size))
        self.max_steps = max(1, min(MAX_STEPS, affordable, MAX_ORDER // shape.batch_size))
        self.max_rounds = max(1, min(MAX_ROUNDS, MAX_SNAPSHOT_FLOATS // architecture.size))

        self._network = Network(architecture)
        # One variable for all weights: one update to trace and compile, instead of one per layer.
        self._weights = keras.Variable(np.zeros(architecture.trained_size, np.float32))
        self._optimizer = _stock_optimizer(shape)
        self._optimizer.build([self._weights])
        self._first_optimizer_state = tuple(v.numpy() for v in self._optimizer.variables)
        self._function: Any = None
        self._is_compiled = True
        self._tracing = threading.Lock()

    def first_state(self, flat: np.ndarray) -> State:
        trained = self.shape.architecture.trained_size
        return State(flat[:trained], flat[trained:], self._first_optimizer_state)

    def __call__(self, state: State, given: Given, steps: Steps) -> Any:
        """The new state, each round's summed loss, and each round's weights [rounds, size]."""
        arguments = tf.nest.map_structure(tf.convert_to_tensor, (state, given, steps))
        try:
            state, losses, snapshots = self._traced(arguments)(*arguments)
        except (tf.errors.UnimplementedError, tf.errors.NotFoundError):  # a build without XLA
            state, losses, snapshots = self._traced(arguments, compiled=False)(*arguments)
        return state, losses.numpy()[: steps.rounds], np.asarray(snapshots)[: steps.rounds]

    def _traced(self, arguments: Any, compiled: bool = True) -> Any:
        with self._tracing, tf.device(None):
            if self._function is None or (self._is_compiled and not compiled):
                function = tf.function(self._run, jit_compile=compiled, autograph=False)
                self._function = function.get_concrete_function(*arguments)
                self._is_compiled = compiled
            return self._function

    def _run(self, state: State, given: Given, steps: Steps) -> Any:
        def step(at: Any, state: State, total: Any) -> Any:
            batch, rate, key = (tf.gather(values, at) for values in steps[:3])
            state, loss = self._step(state, given, batch, rate, key)
            return at + 1, state, total + loss

        def one_round(done: Any, at: Any, state: State, losses: Any, snapshots: Any) -> Any:
            end = tf.gather(steps.ends, done)
            at, state, total = tf.while_loop(lambda at, *_: at < end, step, (at, state, 0.0))
            flat = tf.concat([state.trained, state.untrained], 0)
            return done + 1, at, state, losses.write(done, total), snapshots.write(done, flat)

        losses, snapshots = (
            tf.TensorArray(tf.float32, self.max_rounds, element_shape=shape)
            for shape in ((), (self.shape.architecture.size,))
        )
        *_, state, losses, snapshots = tf.while_loop(
            lambda done, *_: done < steps.rounds, one_round, (0, 0, state, losses, snapshots)
        )
        return state, losses.stack(), snapshots.stack()

    def _step(
        self, state: State, given: Given, batch: Any, rate: Any, key: Any
    ) -> tuple[State, Any]:
        architecture, network = self.shape.architecture, self._network
        is_row = batch != PADDING
        mask = tf.cast(is_row, tf.float32)
        x, y = (tf.gather(values, tf.maximum(batch, 0)) for values in (given.x, given.y))
        x, weight = Scaler(*given.scaler)(x, keras.ops), mask
        if self.shape.task != "regression":
            weight = mask * tf.gather(given.class_weights, tf.cast(y, tf.int32))

        def apply(name: str, x: Any) -> Any:
            kind = architecture.layers[name].kind
            if kind == "dropout":
                return _dropout(x, given.dropout, key + list(architecture.layers).index(name))
            if kind in ("basis", "embedding"):
                own = {v.name: v.value for v in network.layers[name].weights}
                if kind == "basis":
                    return _basis(x, own["kernel"], own["bias"])
                return embedding_step(x, own["kernel"], keras.ops)
            options = {"training": True, "mask": is_row} if kind == "batch" else {}
            return network.apply(name, x, **options)

        placed = sorted(network.variables(), key=lambda entry: entry[1].start)
        trained = [v for v, place in placed if place.start < architecture.trained_size]
        untrained = [v for v, _ in placed[len(trained) :]]
        values = _split(state.trained, trained)
        mapping = zip(trained + untrained, values + _split(state.untrained, untrained), strict=True)
        with tf.GradientTape() as tape, keras.StatelessScope(list(mapping)) as scope:
            tape.watch(values)
            raw = architecture.forward(x, apply, keras.ops)
            total = tf.reduce_sum(row_losses(self.shape, y, raw) * weight)
            loss = total / tf.reduce_sum(mask)
        gradient = _join(tape.gradient(loss, values))
        new_untrained = _join([scope.get_current_value(v) for v in untrained])
        new_trained, optimizer = self._update(state, gradient, given, rate)
        return State(new_trained, new_untrained, optimizer), total

    def _update(self, state: State, gradient: Any, given: Given, rate: Any) -> Any:
        """What `optimizer.apply` does, in its order, with the settings as tensors."""
        optimizer, weights = self._optimizer, self._weights
        if self.shape.clips_norm:
            gradient = tf.clip_by_norm(gradient, given.clip_norm)
        if self.shape.clips_value:
            gradient = tf.clip_by_value(gradient, -given.clip_value, given.clip_value)
        decayed = state.trained - state.trained * given.decay * rate
        mapping = [(weights, decayed), *zip(optimizer.variables, state.optimizer, strict=True)]
        with keras.StatelessScope(mapping) as scope:
            optimizer.update_step(gradient, weights, rate * given.rate_scale)
            optimizer.iterations.assign(optimizer.iterations + 1)
        slots = tuple(scope.get_current_value(v) for v in optimizer.variables)
        return scope.get_current_value(weights), slots


loop_for = functools.cache(Loop)


def _stock_optimizer(shape: Shape) -> Any:
    # AdamW is Adam with decay, which `_update` applies for every optimizer, as Keras does.
    stock, options = {
        "sgd": (keras.optimizers.SGD, {"momentum": shape.momentum}),
        "rmsprop": (keras.optimizers.RMSprop, {"momentum": shape.momentum}),
    }.get(
        shape.optimizer, (keras.optimizers.Adam, {"beta_1": shape.beta_1, "beta_2": shape.beta_2})
    )
    return type(stock.__name__, (_InScope, stock), {})(**options)


def _split(flat: Any, variables: list[Any]) -> list[Any]:
    if not variables:
        return []
    pieces = tf.split(flat, [int(np.prod(v.shape)) for v in variables])
    return [tf.reshape(piece, v.shape) for piece, v in zip(pieces, variables, strict=True)]


def _join(tensors: list[Any]) -> Any:
    return tf.concat([tf.reshape(t, [-1]) for t in tensors], 0) if tensors else tf.zeros([0])


def _basis(x: Any, kernel: Any, bias: Any) -> Any:
    """[rows, numbers] to [numbers, bins, rows]."""
    columns = tf.expand_dims(keras.ops.swapaxes(x, -1, -2), -2)
    return columns * tf.expand_dims(kernel, -1) + tf.expand_dims(bias, -1)


def _dropout(x: Any, rate: Any, key: Any) -> Any:
    """Dropout with its rate as a value. A hash of position and key, far cheaper than XLA's RNG."""
    bits = tf.cast(tf.reshape(tf.range(x.shape.num_elements()), x.shape), tf.uint32)
    bits = bits * np.uint32(0x9E3779B1) + key * np.uint32(0x7FEB352D)
    for multiplier in (0x85EBCA6B, 0xC2B2AE35):  # MurmurHash3's finaliser
        bits = (bits ^ tf.bitwise.right_shift(bits, 15)) * np.uint32(multiplier)
    kept = bits >= tf.cast(rate * 2.0**32, tf.uint32)
    return x * tf.where(kept, 1 / (1 - rate), 0.0)
