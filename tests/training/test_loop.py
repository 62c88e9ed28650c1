"""The compiled loop against `model.fit`, from the same weights and batches."""

import copy

import numpy as np
import pytest
from made_plans import plan_for, problem

from tabtrain.training import learner as learner_module
from tabtrain.training import loop as loop_module
from tabtrain.training.backend import devices, keras, tf
from tabtrain.training.clock import Clock
from tabtrain.training.learner import Learner, TrainingRows
from tabtrain.training.loop import PADDING, Loop

EPOCHS, BATCH, ROWS = 4, 16, 103  # the last batch has 7 rows
optimizers, losses = keras.optimizers, keras.losses
STEPS = EPOCHS * 7

CASES = {
    "adam, class weights, batch normalisation": (
        "binary",
        {"model": {"normalization": "batch"}, "training": {"class_weights": {"yes": 3}}},
        # The bias before batch normalisation has no gradient but rounding, which Adam amplifies.
        lambda: optimizers.Adam(0.01),
        losses.BinaryCrossentropy(from_logits=True),
    ),
    "adamw, layer normalisation": (
        "multiclass",
        {"model": {"normalization": "layer"}, "optimizer": {"name": "adamw", "weight_decay": 0.5}},
        lambda: optimizers.AdamW(0.01, weight_decay=0.5),
        losses.SparseCategoricalCrossentropy(from_logits=True),
    ),
    "sgd, momentum, clipped norm, batch normalisation": (
        "multiclass",
        {
            "model": {"normalization": "batch"},
            "optimizer": {"name": "sgd", "momentum": 0.9, "clip_norm": 0.2},
            "training": {"class_weights": "balanced"},
        },
        lambda: optimizers.SGD(0.01, momentum=0.9, global_clipnorm=0.2),
        losses.SparseCategoricalCrossentropy(from_logits=True),
    ),
    "rmsprop, clipped values, huber": (
        "regression",
        {"optimizer": {"name": "rmsprop", "clip_value": 0.05}, "loss": {"name": "huber"}},
        lambda: optimizers.RMSprop(0.01, clipvalue=0.05),
        losses.Huber(),
    ),
    "sgd, exponential schedule, focal": (
        "binary",
        {"optimizer": {"name": "sgd", "schedule": "exponential"}, "loss": {"name": "focal"}},
        # Ours reads the schedule in the middle of each step.
        lambda: optimizers.SGD(
            optimizers.schedules.ExponentialDecay(0.01 * 0.01 ** (0.5 / STEPS), STEPS, 0.01)
        ),
        losses.BinaryFocalCrossentropy(from_logits=True),
    ),
}


def learner_for(task, **changes):
    x, y = problem(task, ROWS)
    settings = {
        "model": {"hidden": [8, 6], "activation": "tanh"},
        "optimizer": {"learning_rate": 0.01},
        "training": {"epochs": EPOCHS, "batch_size": BATCH},
        "loss": {},
    }
    plan = plan_for(task, y, **{key: old | changes.get(key, {}) for key, old in settings.items()})
    return Learner(plan, TrainingRows.of(x, y), np.arange(ROWS), (0,), devices()[0])


def advance(learner, epochs=EPOCHS):
    list(learner.advance(epochs, Clock(1, None, None)))
    return learner.progress()


def keras_twin(learner):
    architecture, layers = learner.plan.shape.architecture, keras.layers
    model = keras.Sequential([keras.Input((5,))])
    for depth, units in enumerate(architecture.hidden, 1):
        model.add(layers.Dense(units, name=f"dense_{depth}"))
        if architecture.normalization == "batch":
            model.add(layers.BatchNormalization(momentum=0.9, name=f"normalization_{depth}"))
        elif architecture.normalization == "layer":
            model.add(layers.LayerNormalization(name=f"normalization_{depth}"))
        model.add(layers.Activation("tanh"))
    model.add(layers.Dense(architecture.outputs, name="output"))
    for name, weights in architecture.unflatten(learner.first_weights).items():
        if weights:
            model.get_layer(name).set_weights(list(weights.values()))
    return model


@pytest.mark.parametrize("case", CASES)
def test_reaches_the_weights_of_model_fit(case):
    task, settings, optimizer, loss = CASES[case]
    learner = learner_for(task, **settings)
    shuffling = copy.deepcopy(learner._shuffling)
    orders = learner._batches(EPOCHS).reshape(EPOCHS, -1)
    learner._shuffling = shuffling
    our_losses, snapshots = advance(learner)

    model = keras_twin(learner)
    model.compile(optimizer(), loss)
    class_weight = dict(enumerate(learner.plan.class_weights or ())) or None
    x, y = learner.scaler(learner.given.x.numpy()), learner.given.y.numpy()
    for epoch, padded in enumerate(orders):
        order = padded[padded != PADDING]
        assert sorted(order) == list(range(ROWS))
        fitted = model.fit(
            x[order], y[order], BATCH, shuffle=False, class_weight=class_weight, verbose=0
        )
        assert our_losses[epoch] == pytest.approx(fitted.history["loss"][0], rel=1e-4)

    architecture = learner.plan.shape.architecture
    assert np.abs(snapshots[-1] - learner.first_weights).max() > 1e-3
    for name, weights in architecture.unflatten(snapshots[-1]).items():
        theirs = model.get_layer(name).get_weights() if weights else []
        for (weight, ours), expected in zip(weights.items(), theirs, strict=True):
            is_noise = case.startswith("adam,") and name != "output"
            if not (is_noise and weight in ("bias", "moving_mean")):
                np.testing.assert_allclose(ours, expected, atol=2e-5, err_msg=f"{name}/{weight}")


def test_packing_epochs_into_calls_changes_nothing(monkeypatch):
    settings = {"model": {"dropout": 0.3}}
    whole = advance(learner_for("binary", **settings))[1][-1]
    monkeypatch.setattr(loop_module, "MAX_STEPS", 3)  # an epoch now takes three calls
    monkeypatch.setattr(learner_module, "loop_for", Loop)
    learner = learner_for("binary", **settings)
    pieces = [advance(learner, 1) for _ in range(EPOCHS)][-1][1][-1]
    np.testing.assert_allclose(whole, pieces, atol=1e-6)


def test_a_reused_loop_carries_nothing_over():
    first = learner_for("binary", model={"dropout": 0.3})
    expected = advance(first)[1]
    other = learner_for("binary", model={"dropout": 0.6}, optimizer={"learning_rate": 0.3})
    assert other.loop is first.loop
    assert not np.array_equal(advance(other)[1], expected)
    assert np.array_equal(advance(learner_for("binary", model={"dropout": 0.3}))[1], expected)


def test_runs_uncompiled_where_xla_is_missing(monkeypatch):
    expected = advance(learner_for("binary", model={"dropout": 0.3}))[1]
    stock = tf.function

    def without_xla(function, jit_compile=False, **options):
        if jit_compile:
            raise tf.errors.UnimplementedError(None, None, "no XLA")
        return stock(function, **options)

    monkeypatch.setattr(tf, "function", without_xla)
    monkeypatch.setattr(learner_module, "loop_for", Loop)
    uncompiled = advance(learner_for("binary", model={"dropout": 0.3}))[1]
    np.testing.assert_allclose(uncompiled, expected, atol=1e-5)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_is_unbiased_and_independent(rate):
    ones = tf.ones((200, 128))
    masks = np.array(
        [
            loop_module._dropout(ones, tf.constant(rate), tf.constant(key, tf.uint32))
            for key in range(8)
        ]
    )
    assert masks.mean() == pytest.approx(1, abs=0.01)
    assert (masks == 0).mean() == pytest.approx(rate, abs=0.01)
    for axis in range(3):  # between keys, rows and units
        assert abs(np.corrcoef(masks.ravel(), np.roll(masks, 1, axis).ravel())[0, 1]) < 0.01
