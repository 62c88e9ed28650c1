"""Train a job's members side by side: one or more per fold, and those fitted on all rows."""

import itertools
from collections import ChainMap
from dataclasses import dataclass, field

import numpy as np

from tabtrain.data.split import Split
from tabtrain.data.target import Target
from tabtrain.errors import RunError
from tabtrain.machine import in_threads
from tabtrain.model.outputs import class_logits, log_softmax
from tabtrain.model.predictor import Member
from tabtrain.training.backend import devices
from tabtrain.training.clock import Clock, OnProgress
from tabtrain.training.learner import Learner
from tabtrain.training.loop import loop_for
from tabtrain.training.plan import Plan, spread_sample
from tabtrain.training.stopping import Stopping

DIVERGED = 100  # times the starting loss
ROWS_WATCHED = 256  # of each fold's own rows, for the training curve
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


@dataclass
class _Team:
    """The members that share one set of rows, and their weights at the epochs still in play."""

    learners: list[Learner]
    held: np.ndarray
    watched: np.ndarray
    kept: dict[int, list[np.ndarray]] = field(default_factory=dict)


def fit(
    plan: Plan,
    x: np.ndarray,
    y: np.ndarray,
    split: Split,
    deadline: float | None = None,
    on_progress: OnProgress | None = None,
) -> Fit:
    """`x` and `y` are the training rows.

    The fit on all rows runs in step with the folds, and is kept as it was at the epoch they choose.
    """
    loop, target, refit = loop_for(plan.shape), plan.target, plan.refit
    row_sets = [(fold.fit, fold.held) for fold in split.folds]
    if refit:
        row_sets.insert(0, (np.arange(len(y)), np.arange(0)))
    lanes = devices()[: _lanes_worth_using(plan, len(row_sets) * plan.members)]
    next_lane = itertools.cycle(lanes)
    teams = [
        _Team(
            [
                Learner(loop, plan, x, y, rows, (number, m), next(next_lane))
                for m in range(plan.members)
            ],
            held,
            spread_sample(rows, ROWS_WATCHED),
        )
        for number, (rows, held) in enumerate(row_sets, start=not refit)
    ]
    folds, learners = teams[refit:], [(team, one) for team in teams for one in team.learners]
    parts = int(split.parts.max()) + 1
    stopping = Stopping(parts, plan.patience)
    steps = [learner.steps_per_epoch for _, learner in learners]
    clock = Clock(sum(steps) * plan.epochs, deadline, on_progress)
    stride = max(
        1, min(loop.max_steps // max(steps), loop.max_rounds, plan.patience or plan.epochs)
    )
    curves: list[dict[str, np.ndarray]] = []

    def advance(lane: str) -> dict[Learner, tuple[np.ndarray, ...]]:
        results = {}
        for team, learner in learners:
            if learner.device == lane:
                losses, snapshots = learner.advance(epochs, clock)
                rows = np.concatenate([team.held, team.watched[: len(team.held)]])
                results[learner] = losses, snapshots, learner.raw(snapshots, rows)
        return results

    try:
        while (done := stopping.epochs_seen) < plan.epochs and not stopping.is_over:
            epochs = min(stride, plan.epochs - done)
            results = ChainMap(*in_threads(advance, lanes))
            outcomes = [
                list(zip(*(results[one] for one in t.learners), strict=True)) for t in teams
            ]
            by_part, curve = _figures(folds, outcomes[refit:], y, split.parts, target)
            _refuse_nan(plan, by_part, *(array for outcome in outcomes for array in outcome[0]))
            stopping.update(by_part)
            curves.append(curve)
            for team, (_, snapshots, _) in zip(teams, outcomes, strict=True):
                team.kept = {
                    epoch: team.kept.get(epoch) or [s[epoch - done - 1].copy() for s in snapshots]
                    for epoch in {*stopping.epochs.tolist(), stopping.epochs_seen}
                }
            if clock.is_up():
                break
    finally:
        clock.abandon()

    for team in teams:
        _refuse_growth(plan, team, team.kept[stopping.epochs_seen], y)
    epoch, numbers = int(stopping.epochs[-1]), np.arange(1, stopping.epochs_seen + 1)
    history = {
        name: np.concatenate([c[name] for c in curves])[: len(numbers)] for name in curves[0]
    }
    is_cut_short = len(numbers) < plan.epochs and not stopping.is_over
    final = teams[:1] if refit else folds
    learnt = np.zeros(len(y), bool)
    for team in final:
        learnt[team.learners[0].fit] = True
    return Fit(
        members=tuple(
            learner.member(weights)
            for team in final
            for learner, weights in zip(team.learners, team.kept[epoch], strict=True)
        ),
        epoch=epoch,
        training_rows=np.flatnonzero(learnt),
        validation_rows=np.concatenate([team.held for team in folds]),
        validation_raw=np.concatenate([_held_raw(t, split.parts, stopping.epochs) for t in folds]),
        history={
            "epoch": numbers,
            **history,
            "learning_rate": plan.rates((numbers - 0.5) / plan.epochs),
        },
        warnings=(HURRIED,) if clock.was_hurried or is_cut_short else (),
    )


def _lanes_worth_using(plan: Plan, learners: int) -> int:
    """Each core compiles the loop again, which pays only if it has a second's work to take on."""
    shape, epochs = plan.shape, min(plan.epochs, 3 * (plan.patience or plan.epochs))
    seconds_per_row = 1e-5 / shape.batch_size + 5e-11 * shape.architecture.size
    return max(1, min(learners, int(learners * epochs * shape.rows * seconds_per_row)))


def _row_errors(raw: np.ndarray, y: np.ndarray, target: Target) -> tuple[np.ndarray, np.ndarray]:
    """Log loss or squared error, and whether the class is right: each [..., rows]."""
    with np.errstate(all="ignore"):
        if target.task == "regression":
            return np.square(raw[..., 0] - y), np.zeros(raw.shape[:-1])
        logs = log_softmax(class_logits(raw, target))
        return -logs[..., np.arange(len(y)), y], logs.argmax(axis=-1) == y


def _figures(
    folds: list[_Team], outcomes: list, y: np.ndarray, parts: np.ndarray, target: Target
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Summed validation losses [epochs, parts], and the learning curves pooled over the folds."""
    raw = np.concatenate([np.mean(raws, axis=0) for _, _, raws in outcomes], axis=1)
    row_sets = [rows for team in folds for rows in (team.held, team.watched[: len(team.held)])]
    rows = np.concatenate(row_sets)
    is_held = np.repeat(np.arange(len(row_sets)) % 2 == 0, [len(some) for some in row_sets])
    errors, hits = _row_errors(raw, y[rows], target)
    held_parts = parts[rows[is_held]]
    by_part = np.array([np.bincount(held_parts, e, parts.max() + 1) for e in errors[:, is_held]])

    curve = {"loss": np.mean([losses for losses, _, _ in outcomes], axis=(0, 1))}
    for name, chosen in (("train", ~is_held), ("val", is_held)):
        if target.task == "regression":
            curve[f"{name}_rmse"] = np.sqrt(errors[:, chosen].mean(axis=1))
        else:
            curve[f"{name}_log_loss"] = errors[:, chosen].mean(axis=1)
            curve[f"{name}_accuracy"] = hits[:, chosen].mean(axis=1)
    return by_part, curve


def _held_raw(team: _Team, parts: np.ndarray, epochs: np.ndarray) -> np.ndarray:
    """Each held row's raw output, at the epoch that the other parts chose."""
    raw = np.zeros((len(team.held), len(team.learners[0].shift)))
    row_epochs = epochs[parts[team.held]]
    for epoch in np.unique(row_epochs):
        chosen = row_epochs == epoch
        for learner, weights in zip(team.learners, team.kept[epoch], strict=True):
            raw[chosen] += learner.raw(weights[None], team.held[chosen])[0]
    return raw / len(team.learners)


def _refuse_nan(plan: Plan, *losses: np.ndarray) -> None:
    if not all(np.isfinite(some).all() for some in losses):
        raise _diverged(plan, "turned NaN or infinite")


def _refuse_growth(plan: Plan, team: _Team, last: list[np.ndarray], y: np.ndarray) -> None:
    for learner, weights in zip(team.learners, last, strict=True):
        raw = learner.raw(np.stack([learner.first_weights, weights]), team.watched)
        start, end = _row_errors(raw, y[team.watched], plan.target)[0].mean(axis=1)
        _refuse_nan(plan, end, weights)
        if end > DIVERGED * start:
            raise _diverged(plan, f"grew from {start:.3g} to {end:.3g}")


def _diverged(plan: Plan, symptom: str) -> RunError:
    unscaled = ", or the unscaled inputs (dataset.scaling=robust)" * (plan.scaling == "none")
    return RunError(
        f"Training diverged: the loss {symptom}. The likely cause is too high a learning rate "
        f"({plan.learning_rate:g}; lower optimizer.learning_rate or set optimizer.clip_norm=1)"
        f"{unscaled}."
    )
