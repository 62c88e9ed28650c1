"""Members that train alike and stop together: some on each fold, some on all the rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tabtrain.data.split import Split
from tabtrain.errors import RunError
from tabtrain.model.predictor import Member
from tabtrain.training.curves import Watched, figures, joined, losses_by_part, row_errors
from tabtrain.training.learner import Learner, TrainingRows
from tabtrain.training.plan import Plan, spread_sample
from tabtrain.training.stopping import Stopping

DIVERGED = 100  # times the starting loss
ROWS_WATCHED = 256  # of each fold's own rows, for the training curve


class Stretch(NamedTuple):
    """What one learner did in some epochs. Each array starts with an axis of epochs."""

    losses: np.ndarray
    weights: np.ndarray
    held_raw: np.ndarray
    watched_raw: np.ndarray


@dataclass
class Team:
    """The members that share one set of rows, and their weights at the epochs still in play."""

    learners: list[Learner]
    held: np.ndarray
    watched: np.ndarray
    kept: dict[int, list[np.ndarray]] = field(default_factory=dict)

    def stretch_of(self, learner: Learner) -> Stretch:
        losses, weights = learner.progress()
        held, watched = self.held, self.watched[: len(self.held)]
        return Stretch(losses, weights, learner.raw(weights, held), learner.raw(weights, watched))


class Cohort:
    """The fit on all rows runs in step with the folds, and is kept at the epoch they choose."""

    def __init__(
        self, plan: Plan, rows: TrainingRows, split: Split, number: int, lanes: Iterator[str]
    ) -> None:
        self.plan, self._y, self._parts = plan, rows.y, split.parts

        def team(fit: np.ndarray, held: np.ndarray, fold: int) -> Team:
            seeds = [(number, fold, member) for member in range(plan.members)]
            learners = [Learner(plan, rows, fit, seed, next(lanes)) for seed in seeds]
            return Team(learners, held, spread_sample(fit, ROWS_WATCHED))

        self._folds = [team(fold.fit, fold.held, k) for k, fold in enumerate(split.folds, 1)]
        whole = [team(np.arange(len(rows.y)), np.arange(0), 0)] if plan.refit else []
        self.teams, self.final = self._folds + whole, whole or self._folds
        self.held = np.concatenate([fold.held for fold in split.folds])
        self.stopping = Stopping(int(split.parts.max()) + 1, plan.patience)
        self._curves: list[dict[str, np.ndarray]] = []

    @property
    def is_over(self) -> bool:
        return self.stopping.is_over or self.stopping.epochs_seen == self.plan.epochs

    @property
    def epoch(self) -> int:
        return int(self.stopping.epochs[-1])

    def record(self, stretches: Mapping[Learner, Stretch]) -> None:
        """Take in every learner's next epochs."""
        plan, y, done = self.plan, self._y, self.stopping.epochs_seen
        held, watched, losses = [], [], []
        for team in self._folds:
            loss, _, held_raw, watched_raw = zip(*map(stretches.get, team.learners), strict=True)
            losses += loss
            held.append(Watched(np.mean(held_raw, axis=0), y[team.held]))
            watched.append(Watched(np.mean(watched_raw, axis=0), y[team.watched[: len(team.held)]]))
        validation = joined(held)
        by_part = losses_by_part(validation, self._parts[self.held], plan.target, plan.calibrates)
        self._refuse_nan(by_part, *losses)
        self.stopping.update(by_part)
        self._curves.append(
            {"loss": np.mean(losses, axis=0)}
            | figures("train", joined(watched), plan.target)
            | figures("val", validation, plan.target)
        )
        for team in self.teams:
            team.kept = {
                epoch: team.kept.get(epoch)
                or [stretches[one].weights[epoch - done - 1].copy() for one in team.learners]
                for epoch in {*self.stopping.epochs.tolist(), self.stopping.epochs_seen}
            }

    def members(self) -> list[Member]:
        return [
            learner.member(weights)
            for team in self.final
            for learner, weights in zip(team.learners, team.kept[self.epoch], strict=True)
        ]

    def validation_raw(self) -> np.ndarray:
        """Each held row's raw output, at the epoch that the other parts chose."""
        raws = []
        for team in self._folds:
            raw = np.zeros((len(team.held), self.plan.shape.architecture.outputs))
            row_epochs = self.stopping.epochs[self._parts[team.held]]
            for epoch in np.unique(row_epochs):
                chosen = row_epochs == epoch
                for learner, weights in zip(team.learners, team.kept[epoch], strict=True):
                    raw[chosen] += learner.raw(weights[None], team.held[chosen])[0]
            raws.append(raw / len(team.learners))
        return np.concatenate(raws)

    def history(self) -> dict[str, np.ndarray]:
        epochs = np.arange(1, self.stopping.epochs_seen + 1)
        curves = {
            name: np.concatenate([curve[name] for curve in self._curves])[: len(epochs)]
            for name in self._curves[0]
        }
        rates = self.plan.rates((epochs - 0.5) / self.plan.epochs)
        return {"epoch": epochs, **curves, "learning_rate": rates}

    def refuse_divergence(self) -> None:
        """Judged at the last epoch: that an earlier one was fine does not make the settings so."""
        for team in self.teams:
            last = team.kept[self.stopping.epochs_seen]
            for learner, weights in zip(team.learners, last, strict=True):
                raw = learner.raw(np.stack([learner.first_weights, weights]), team.watched)
                start, end = row_errors(raw, self._y[team.watched], self.plan.target)[0].mean(
                    axis=1
                )
                self._refuse_nan(end, weights)
                if end > DIVERGED * start:
                    raise self._diverged(f"grew from {start:.3g} to {end:.3g}")

    def _refuse_nan(self, *values: np.ndarray) -> None:
        if not all(np.isfinite(some).all() for some in values):
            raise self._diverged("turned NaN or infinite")

    def _diverged(self, symptom: str) -> RunError:
        unscaled = ", or unscaled inputs (dataset.scaling=robust)" * (self.plan.scaling == "none")
        return RunError(
            f"Training diverged: the loss {symptom}. The likely cause is too high a learning rate "
            f"({self.plan.learning_rate:g}; lower optimizer.learning_rate){unscaled}."
        )
