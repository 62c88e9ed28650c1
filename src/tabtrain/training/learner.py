"""One member while it trains: its rows, its batches, and its weights after each epoch."""

import math

import numpy as np

from tabtrain.model.inference import run_networks
from tabtrain.model.predictor import Member
from tabtrain.model.scaler import Scaler
from tabtrain.training.backend import tf
from tabtrain.training.clock import Clock
from tabtrain.training.loop import PADDING, Loop, Rows, Settings, Steps
from tabtrain.training.network import first_weights, step_scales
from tabtrain.training.plan import Plan, spread_sample

ROWS_FOR_SCALER = 200_000  # quantiles of these are as good as those of millions
ROWS_FOR_BINS = 20_000
ROWS_AT_ONCE = 1024  # rows times snapshots scored together; more would leave the cache
SCALING_BLOCK = 16_384


class Learner:
    def __init__(
        self,
        loop: Loop,
        plan: Plan,
        x: np.ndarray,
        y: np.ndarray,
        fit: np.ndarray,
        number: tuple[int, int],
        device: str,
    ) -> None:
        """`x` and `y` are all the training rows; this member learns from those in `fit`."""
        self.loop, self.plan, self.fit, self.y = loop, plan, fit.astype(np.int32), y
        self.device = device
        architecture, target = plan.shape.architecture, plan.target
        # One stream each, so that results do not depend on how epochs are packed into calls.
        start, self._shuffling, self._dropping = np.random.default_rng([plan.seed, *number]).spawn(
            3
        )

        scaled = np.arange(architecture.inputs) < architecture.numbers
        self.scaler = Scaler.fit(x[spread_sample(fit, ROWS_FOR_SCALER)], scaled, plan.scaling)
        blocks = range(0, len(x), SCALING_BLOCK)
        inputs = np.empty_like(x)
        for at in blocks:
            inputs[at : at + SCALING_BLOCK] = self.scaler(x[at : at + SCALING_BLOCK])

        self.stretch, self.shift = np.ones(architecture.outputs), np.zeros(architecture.outputs)
        weight, goal = np.ones(len(y)), y
        if target.task == "regression":
            self.stretch[:], self.shift[:] = y[fit].std() or 1.0, y[fit].mean()
            goal = (y - self.shift) / self.stretch
        elif plan.class_weights:
            weight = np.array(plan.class_weights)[y]
            # Weighting a class multiplies its odds; taking the logarithm off undoes that.
            bias = np.log(plan.class_weights)
            positive = target.positive_index
            self.shift -= bias if positive is None else bias[positive] - bias[1 - positive]
        with tf.device(device):
            self.rows = Rows(*(tf.constant(v, tf.float32) for v in (inputs, goal, weight)))
        self.x = np.asarray(self.rows.x)

        rate_scale, decay = step_scales(architecture, plan.layerwise)
        values = (decay * plan.weight_decay, plan.clip_norm, plan.clip_value, plan.dropout)
        self.settings = Settings(*(tf.constant(v, tf.float32) for v in (rate_scale, *values)))

        sample = self.x[spread_sample(fit, ROWS_FOR_BINS)]
        self.first_weights = first_weights(architecture, plan.initializer, sample, start)
        self.state = loop.first_state(self.first_weights)
        self.steps_per_epoch = math.ceil(len(fit) / plan.shape.batch_size)
        self.steps_done = 0
        self._average, self._average_mass = 0.0, 0.0

    def advance(self, epochs: int, clock: Clock) -> tuple[np.ndarray, np.ndarray]:
        """Train on. Returns each epoch's mean loss, and its weights [epochs, size].

        Several epochs must fit in one call of the loop; a single one may take many calls.
        """
        batches = self._batches(epochs)
        losses, seen = np.zeros(epochs), 0
        for at in range(0, len(batches), self.loop.max_steps):
            order = batches[at : at + self.loop.max_steps]
            sums, snapshots = self._run(order, epochs, clock)
            losses += sums
            seen += np.count_nonzero(order != PADDING)
            if clock.tick(len(order), float(losses[-1]) * epochs / seen):
                break
        return losses * epochs / seen, self._averaged(snapshots)

    def _batches(self, epochs: int) -> np.ndarray:
        size = self.plan.shape.batch_size
        order = np.full((epochs, self.steps_per_epoch * size), PADDING, np.int32)
        rows = order[:, : len(self.fit)]
        rows[:] = self.fit
        self._shuffling.permuted(rows, axis=1, out=rows)
        return order.reshape(-1, size)

    def _run(self, order: np.ndarray, rounds: int, clock: Clock) -> tuple[np.ndarray, np.ndarray]:
        count, loop = len(order), self.loop
        steps = self.steps_done + np.arange(count) + 0.5
        self.steps_done += count
        progress = clock.hurried(steps / (self.steps_per_epoch * self.plan.epochs))
        with np.errstate(over="ignore"):
            rates = self.plan.rates(progress).astype(np.float32)
        keys = (self._dropping.random(count) * 2**32).astype(np.uint32)
        ends = np.arange(1, loop.max_rounds + 1, dtype=np.int32) * (count // rounds)
        padded = (_padded(values, loop.max_steps) for values in (order, rates, keys))
        with tf.device(self.device):
            self.state, sums, snapshots = loop(
                self.state, self.rows, self.settings, Steps._make((*padded, ends, rounds))
            )
        return sums, snapshots

    def _averaged(self, snapshots: np.ndarray) -> np.ndarray:
        keep = self.plan.averaging
        if not keep:
            return snapshots
        averaged = np.empty_like(snapshots)
        for epoch, weights in enumerate(snapshots):
            self._average = keep * self._average + weights
            self._average_mass = keep * self._average_mass + 1
            averaged[epoch] = self._average / self._average_mass
        return averaged

    def raw(self, snapshots: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Raw outputs [snapshots, rows, outputs] on some of the training rows."""
        architecture = self.plan.shape.architecture
        raw = np.empty((len(snapshots), len(rows), architecture.outputs))
        together = max(1, ROWS_AT_ONCE // max(1, len(rows)))
        with np.errstate(all="ignore"):  # a diverged network is reported by the caller
            for at in range(0, len(rows), ROWS_AT_ONCE):
                block = slice(at, at + ROWS_AT_ONCE)
                x = self.x[rows[block]]
                for first in range(0, len(snapshots), together):
                    some = slice(first, first + together)
                    raw[some, block] = run_networks(architecture, snapshots[some], x)
            return raw * self.stretch + self.shift

    def member(self, weights: np.ndarray) -> Member:
        return Member(self.scaler, weights, self.stretch, self.shift)


def _padded(values: np.ndarray, length: int) -> np.ndarray:
    padded = np.zeros((length, *values.shape[1:]), values.dtype)
    padded[: len(values)] = values
    return padded
