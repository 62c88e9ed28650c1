"""One member while it trains: its rows, its batches, and its weights after each epoch."""

import math
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np

from tabtrain.model.inference import run_networks
from tabtrain.model.predictor import Member
from tabtrain.model.scaler import Scaler
from tabtrain.training.backend import tf
from tabtrain.training.clock import Clock
from tabtrain.training.loop import PADDING, Given, Steps, loop_for
from tabtrain.training.network import first_weights, step_scales
from tabtrain.training.plan import Plan, spread_sample

ROWS_FOR_SCALER = 200_000  # quantiles of these are as good as those of millions
ROWS_FOR_BINS = 20_000
ROWS_AT_ONCE = 1024  # rows times snapshots scored together; more would leave the cache


class TrainingRows(NamedTuple):
    """Encoded and unscaled, so that all the members share one copy."""

    x: np.ndarray
    y: np.ndarray
    x_tensor: Any

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray) -> "TrainingRows":
        return cls(x, y, tf.constant(x))


class Learner:
    def __init__(
        self, plan: Plan, rows: TrainingRows, fit: np.ndarray, number: tuple[int, ...], device: str
    ) -> None:
        """This member learns from the rows in `fit`. `number` sets its seed apart."""
        self.plan, self.fit, self.device = plan, fit.astype(np.int32), device
        self.loop, self._x = loop_for(plan.shape), rows.x
        architecture, target, y = plan.shape.architecture, plan.target, rows.y
        # One stream each, so that results do not depend on how epochs are packed into calls.
        start, self._shuffling, self._dropping = np.random.default_rng([plan.seed, *number]).spawn(
            3
        )

        scaled = np.arange(architecture.inputs) < architecture.numbers
        self.scaler = Scaler.fit(rows.x[spread_sample(fit, ROWS_FOR_SCALER)], scaled, plan.scaling)
        self.stretch, self.shift = np.ones(architecture.outputs), np.zeros(architecture.outputs)
        class_weights = np.array(plan.class_weights or [1.0] * max(1, len(target.classes)))
        if target.task == "regression":
            self.stretch[:], self.shift[:] = y[fit].std() or 1.0, y[fit].mean()
            y = (y - self.shift) / self.stretch
        else:
            # Weighting a class multiplies its odds; taking the logarithm off undoes that.
            bias, positive = np.log(class_weights), target.positive_index
            self.shift -= bias if positive is None else bias[positive] - bias[1 - positive]

        rate_scale, decay = step_scales(architecture, plan.layerwise)
        given = Given(
            x=rows.x_tensor,
            y=y,
            scaler=astuple(self.scaler),
            class_weights=class_weights,
            rate_scale=rate_scale,
            decay=decay * plan.weight_decay,
            clip_norm=plan.clip_norm,
            clip_value=plan.clip_value,
            dropout=plan.dropout,
        )
        self.given = tf.nest.map_structure(lambda v: tf.convert_to_tensor(v, tf.float32), given)

        sample = self.scaler(rows.x[spread_sample(fit, ROWS_FOR_BINS if architecture.bases else 1)])
        self.first_weights = first_weights(architecture, plan.initializer, sample, start)
        self.state = self.loop.first_state(self.first_weights)
        self.steps_per_epoch = math.ceil(len(fit) / plan.shape.batch_size)
        self.steps_done = 0
        self._average, self._average_mass = 0.0, 0.0

    def advance(self, epochs: int, clock: Clock) -> Iterator[None]:
        """Train on, pausing after each call of the loop. `progress` then tells how it went.

        Several epochs must fit in one call; a single one may take many.
        """
        batches = self._batches(epochs)
        sums, seen = np.zeros(epochs), 0
        for at in range(0, len(batches), self.loop.max_steps):
            order = batches[at : at + self.loop.max_steps]
            losses, self._snapshots = self._run(order, epochs, clock)
            sums, seen = sums + losses, seen + int(np.count_nonzero(order != PADDING))
            self._losses = sums * epochs / seen
            clock.tick(len(order), float(self._losses[-1]))
            yield

    def progress(self) -> tuple[np.ndarray, np.ndarray]:
        """Each epoch's mean loss and its weights [epochs, size]. Call it once after `advance`."""
        return self._losses, self._averaged(self._snapshots)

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
                self.state, self.given, Steps._make((*padded, ends, rounds))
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
                x = self.scaler(self._x[rows[block]])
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
