"""Train all of a job's members side by side, over the cores that are worth using."""

import itertools
from collections import ChainMap
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.data.split import Split
from tabtrain.machine import in_threads
from tabtrain.model.predictor import Member
from tabtrain.training.backend import devices
from tabtrain.training.blending import second_shares
from tabtrain.training.clock import Clock, OnProgress
from tabtrain.training.cohort import Cohort, Stretch
from tabtrain.training.learner import Learner, TrainingRows
from tabtrain.training.loop import loop_for
from tabtrain.training.plan import Plan

HURRIED = "training.time_limit cut the training short, so a rerun may give other numbers."


@dataclass(frozen=True)
class Fit:
    members: tuple[Member, ...]
    epoch: int
    training_rows: np.ndarray  # those that the model learnt from
    validation_rows: np.ndarray  # positions among the training rows
    validation_raw: np.ndarray  # [validation rows, outputs]
    history: dict[str, np.ndarray]
    warnings: tuple[str, ...]


def fit(
    plan: Plan,
    x: np.ndarray,
    y: np.ndarray,
    split: Split,
    deadline: float | None = None,
    on_progress: OnProgress | None = None,
) -> Fit:
    """`x` and `y` are the training rows, encoded and unscaled."""
    lanes = devices()[: _lanes_worth_using(plan)]
    rows, next_lane = TrainingRows.of(x, y), itertools.cycle(lanes)
    cohorts = [Cohort(own, rows, split, n, next_lane) for n, own in enumerate(plan.cohorts())]
    is_hurried = _train(plan, cohorts, lanes, deadline, on_progress)
    for cohort in cohorts:
        cohort.refuse_divergence()

    held = cohorts[0].held
    raws = np.stack([cohort.validation_raw() for cohort in cohorts])
    raw, shares = raws[0], [1.0]
    if len(cohorts) == 2:
        second = second_shares(plan, raws, y[held], split.parts[held])
        raw = raws[0] + (raws[1] - raws[0]) * second[split.parts[held], None]
        shares = [1 - second[-1], second[-1]]
    # The predictor takes a plain mean, so each member's share goes into its own output.
    weights = np.array(shares) * np.count_nonzero(shares)
    members = tuple(
        replace(member, stretch=member.stretch * weight, shift=member.shift * weight)
        for cohort, weight in zip(cohorts, weights, strict=True)
        for member in (cohort.members() if weight else ())
    )
    leading, learnt = cohorts[weights.argmax()], np.zeros(len(y), bool)
    for team in leading.final:
        learnt[team.learners[0].fit] = True
    warnings = (HURRIED,) if is_hurried else ()
    return Fit(
        members, leading.epoch, np.flatnonzero(learnt), held, raw, leading.history(), warnings
    )


def _train(
    plan: Plan,
    cohorts: list[Cohort],
    lanes: list[str],
    deadline: float | None,
    on_progress: OnProgress | None,
) -> bool:
    """Run until every cohort has stopped. Returns whether the time limit had a say."""
    loop = loop_for(plan.shape)
    learners = [one for cohort in cohorts for team in cohort.teams for one in team.learners]
    steps = max(one.steps_per_epoch for one in learners)
    clock = Clock(
        sum(one.steps_per_epoch * one.plan.epochs for one in learners), deadline, on_progress
    )
    # As many epochs as one call holds, but few enough that little is trained past the stop.
    stride = min(loop.max_steps // steps, loop.max_rounds, (plan.patience or 10**9) // 2) or 1

    def advance(lane: str) -> dict[Learner, Stretch]:
        teams = {one: team for cohort in running for team in cohort.teams for one in team.learners}
        own = [one for one in teams if one.device == lane]
        # They take turns, so that all have learnt as much if time runs out within an epoch.
        turns = (one.advance(min(stride, one.plan.epochs - done), clock) for one in own)
        for _ in itertools.zip_longest(*turns):
            if clock.is_up():
                break
        return {one: teams[one].stretch_of(one) for one in own}

    try:
        for done in range(0, plan.epochs, stride):  # noqa: B007
            running = [cohort for cohort in cohorts if not cohort.is_over]
            if not running or clock.is_up():
                break
            stretches = ChainMap(*in_threads(advance, lanes))
            for cohort in running:
                cohort.record(stretches)
    finally:
        clock.abandon()  # after Ctrl-C, this stops the other threads
    return clock.was_hurried or not all(cohort.is_over for cohort in cohorts)


def _lanes_worth_using(plan: Plan) -> int:
    """Each core compiles the loop again, which pays only if it has a second's work to take on."""
    shape, learners = plan.shape, plan.learners
    epochs = min(plan.epochs, 2 * (plan.patience or plan.epochs))
    seconds_per_row = 1e-5 / shape.batch_size + 5e-11 * shape.architecture.size
    return max(1, min(learners, int(learners * epochs * shape.rows * seconds_per_row)))
