import time

import numpy as np
import pytest
from made_plans import TARGETS, folds_of, plan_for, problem

from tabtrain.errors import RunError
from tabtrain.model.outputs import to_outputs
from tabtrain.model.predictor import Member, average_raw
from tabtrain.training import loop
from tabtrain.training.backend import keras
from tabtrain.training.blending import second_shares
from tabtrain.training.clock import Clock
from tabtrain.training.fitting import fit
from tabtrain.training.learner import Learner
from tabtrain.training.stopping import Stopping

ROWS = 400


def fitted(task="binary", y=None, deadline=None, **settings):
    x, own_y = problem(task, ROWS)
    y = own_y if y is None else y
    settings["model"] = {"hidden": [32]} | settings.get("model", {})
    settings.setdefault("optimizer", {"learning_rate": 0.02})
    plan = plan_for(task, y, **settings)
    return plan, fit(plan, x, y, folds_of(ROWS), deadline)


def keras_choice(curve, patience):
    callback = keras.callbacks.EarlyStopping(patience=patience)
    callback.set_model(keras.Sequential())
    callback.model.stop_training = False
    callback.on_train_begin()
    for epoch, loss in enumerate(curve):
        callback.on_epoch_end(epoch, {"val_loss": loss})
        if callback.model.stop_training:
            break
    return callback.best_epoch + 1


@pytest.mark.parametrize("seed", range(10))
def test_each_part_gets_keras_early_stopping_on_the_other_parts(seed):
    losses = np.random.default_rng(seed).normal(-0.1, 1, (60, 3)).cumsum(axis=0)
    stopping = Stopping(3, patience=4)
    for chunk in np.array_split(losses, 7):
        if not stopping.is_over:
            stopping.update(chunk[..., None])
    curves = [np.delete(losses, part, axis=1).sum(axis=1) for part in range(3)]
    assert list(stopping.epochs) == [keras_choice(c, 4) for c in [*curves, losses.sum(axis=1)]]


def test_the_model_is_the_fit_on_all_rows_at_the_epoch_that_the_folds_chose():
    plan, stopped = fitted()
    assert 1 < stopped.epoch < len(stopped.history["epoch"]) < plan.epochs
    assert stopped.epoch == keras_choice(stopped.history["val_log_loss"], plan.patience)
    _, fixed = fitted(training={"epochs": stopped.epoch, "early_stopping": False})
    assert np.array_equal(stopped.members[0].weights, fixed.members[0].weights)
    assert len(stopped.training_rows) == ROWS


def test_each_member_scales_with_its_own_rows():
    x, _ = problem("binary", ROWS)
    _, bagged = fitted(model={"bagging": True, "members": 2})
    assert len(bagged.members) == 8
    for member, fold in zip(bagged.members[::2], folds_of(ROWS).folds, strict=True):
        np.testing.assert_allclose(member.scaler.center[:4], np.median(x[fold.fit, :4], axis=0))


def test_class_weights_do_not_inflate_probabilities():
    x, y = problem("binary", ROWS)
    plan, result = fitted(model={"hidden": []}, training={"class_weights": {"yes": 8}})
    raw = average_raw(plan.shape.architecture, result.members, x)
    assert to_outputs(raw, TARGETS["binary"])[:, 1].mean() == pytest.approx(y.mean(), abs=0.04)


def test_regression_comes_back_in_the_targets_units():
    _, y = problem("regression", ROWS)
    _, result = fitted("regression")
    error = result.validation_raw[:, 0] - y[result.validation_rows]
    assert 9 < np.sqrt(np.mean(error**2)) < 12  # the noise is 10


@pytest.mark.parametrize(("rate", "symptom"), [(1e30, "NaN or infinite"), (30, "grew from")])
def test_divergence_fails_even_with_early_stopping(rate, symptom):
    settings = {"model": {"activation": "linear"}, "training": {"patience": 2}}
    with pytest.raises(RunError, match=f"{symptom}.*learning rate"):
        fitted("regression", optimizer={"learning_rate": rate}, **settings)


def test_a_passed_deadline_ends_with_the_best_so_far_and_says_so():
    settings = {"training": {"epochs": 100_000, "early_stopping": False}}
    _, result = fitted(deadline=time.monotonic(), **settings)
    assert result.epoch < 1000
    assert "time_limit" in result.warnings[0]


def test_a_distant_deadline_changes_nothing():
    free, limited = fitted()[1], fitted(deadline=time.monotonic() + 1000)[1]
    assert np.array_equal(free.members[0].weights, limited.members[0].weights)
    assert not limited.warnings


def test_members_have_learnt_as_much_when_time_runs_out_within_an_epoch(monkeypatch):
    monkeypatch.setattr(loop, "MAX_STEPS", 2)
    ticks = []
    monkeypatch.setattr(Clock, "tick", lambda *_: ticks.append(1))
    monkeypatch.setattr(Clock, "is_up", lambda _: len(ticks) > 7)
    monkeypatch.setattr(
        Learner, "member", lambda learner, _: Member(None, learner.steps_done, 1, 1)
    )
    _, result = fitted(model={"hidden": [3], "bagging": True}, training={"epochs": 2})
    assert [member.weights for member in result.members] == [4, 4, 4, 4]


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_blend_drops_a_cohort_that_learns_nothing(task):
    x, _ = problem(task, ROWS)
    optimizer = {"learning_rate": 0.02, "weight_decay": 0.001}
    _, alone = fitted(task, optimizer=optimizer)
    plan, blend = fitted(task, optimizer=optimizer, model={"cautious_decay": 40_000})
    raws = [average_raw(plan.shape.architecture, it.members, x) for it in (alone, blend)]
    assert np.abs(raws[0] - raws[1]).mean() < 0.25 * raws[0].std()


def test_a_parts_share_of_the_blend_is_chosen_without_its_labels():
    rng, parts = np.random.default_rng(0), np.arange(ROWS) % 4
    y = rng.integers(2, size=ROWS)
    raws = (2 * y - 1 + rng.normal(0, 1.5, (2, ROWS)))[..., None]
    plan = plan_for("binary", y)
    before = second_shares(plan, raws, y, parts)
    after = second_shares(plan, raws, np.where(parts == 0, raws[1, :, 0] > 0, y), parts)
    assert before[0] == after[0]
    assert before[-1] < after[-1]
