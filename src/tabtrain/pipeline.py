"""One run, from a table to a sealed folder."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabtrain.config.dataset import SplitConfig
from tabtrain.config.experiment import Experiment
from tabtrain.data.dataset import Dataset
from tabtrain.data.encoder import Encoder
from tabtrain.data.split import Split, split_dataset
from tabtrain.evaluation.baselines import Baselines, fit_baselines
from tabtrain.evaluation.decision import check_evaluation, choose_decision
from tabtrain.evaluation.scores import Scored
from tabtrain.machine import importing_meanwhile
from tabtrain.model.predictor import Predictor
from tabtrain.model.storage import save_predictor
from tabtrain.runs.folder import Record, write_record
from tabtrain.runs.job import Job, finished_record, first_record, log, recording
from tabtrain.runs.results import assess, write_results
from tabtrain.training.clock import OnProgress
from tabtrain.training.plan import Plan, evaluation_for, make_plan, spread_sample

# Not needed until training is over.
REPORTING = ("tabtrain.reporting.pictures", "tabtrain.reporting.report", "scipy.special")
CALIBRATING = ("scipy.optimize",)
TRAIN_ROWS_SCORED = 50_000


@dataclass(frozen=True)
class Table:
    """A dataset, split and encoded: all that the jobs on it have in common."""

    dataset: Dataset
    split: Split
    encoder: Encoder
    x_train: np.ndarray
    x_test: np.ndarray
    target_sha256: str

    def baselines(self) -> Baselines:
        scaled = self.encoder.scaled
        return fit_baselines(self.dataset, self.split, self.x_train, self.x_test, scaled)

    def predicted(self, predictor: Predictor, rows: np.ndarray, x: np.ndarray) -> Scored:
        outputs = predictor.outputs(x)
        return self.scored(rows, outputs, predictor.decide(outputs))

    def scored(
        self,
        rows: np.ndarray,
        outputs: np.ndarray,
        predicted: np.ndarray,
        parts: np.ndarray | None = None,
    ) -> Scored:
        data = self.dataset
        return Scored(data.rows[rows], data.y[rows], outputs, predicted, data.groups[rows], parts)

    def record(self, job: Job) -> Record:
        hashes = self.dataset.sha256, self.split.sha256, self.target_sha256
        return first_record(job, self.dataset.path, *hashes)


def prepare(dataset: Dataset, config: SplitConfig) -> Table:
    split = split_dataset(dataset, config)
    encoder = Encoder.fit(dataset, split.train)
    x_train, x_test = (encoder.encode_dataset(dataset, rows) for rows in (split.train, split.test))
    labels = hashlib.sha256(np.ascontiguousarray(dataset.y).data)
    labels.update(repr(dataset.target.classes).encode())
    return Table(dataset, split, encoder, x_train, x_test, labels.hexdigest())


def check(experiment: Experiment, table: Table) -> Plan:
    """Refuse what cannot work on this table. Nothing is imported or written before this passes."""
    check_evaluation(experiment.evaluation, table.dataset.target)
    y = table.dataset.y[table.split.train]
    return make_plan(experiment, table.dataset.target, y, table.encoder.scaled, table.split)


def run(
    job: Job,
    table: Table,
    plan: Plan,
    baselines: Callable[[], Baselines],
    on_progress: OnProgress | None = None,
    started: float | None = None,
) -> dict[str, Any]:
    """Train, score and write one job. Returns the content of its metrics.json."""
    dataset, split, target = table.dataset, table.split, table.dataset.target
    started, limit = started or time.monotonic(), job.experiment.training.time_limit
    record = table.record(job)
    with recording(job, record):
        # Imported here, so that bad input is refused without waiting for TensorFlow.
        from tabtrain.training.export import save_keras
        from tabtrain.training.fitting import fit

        y = dataset.y[split.train]
        # Scoring and writing need some of the time limit.
        deadline = started + limit - min(limit / 4, 30) if limit else None
        # XLA compiles without the interpreter lock, which leaves time for imports.
        with importing_meanwhile(REPORTING + CALIBRATING * plan.calibrates):
            fitted = fit(plan, table.x_train, y, split, deadline, on_progress)
        from tabtrain.reporting.pictures import write_pictures
        from tabtrain.reporting.report import write_report

        held, parts = fitted.validation_rows, split.parts[fitted.validation_rows]
        evaluation = evaluation_for(job.experiment, target)
        decision = choose_decision(fitted.validation_raw, y[held], parts, target, evaluation)
        predictor = Predictor(
            target,
            table.encoder,
            plan.shape.architecture,
            fitted.members,
            decision.temperature,
            decision.threshold,
        )

        seen = spread_sample(fitted.training_rows, TRAIN_ROWS_SCORED)
        train = table.predicted(predictor, split.train[seen], table.x_train[seen])
        validation = table.scored(split.train[held], decision.outputs, decision.predicted, parts)
        test = table.predicted(predictor, split.test, table.x_test) if len(split.test) else None

        metrics = assess(
            dataset, split, predictor, train, validation, test, baselines(), fitted.warnings
        )
        metrics["training"] = {
            "epochs": fitted.epoch,
            "members": len(fitted.members),
            "parameters": plan.shape.architecture.trained_size,
            "network": plan.shape.architecture.describe(),
            "settings": plan.settings(),
        }
        save_predictor(job.folder, predictor)
        save_keras(job.folder / "model.keras", predictor)
        write_results(job.folder, metrics, target, validation, test, fitted.history)
        write_pictures(job.folder, metrics, fitted.history)
        log(
            job.folder,
            *metrics["data"]["notes"],
            *metrics["warnings"],
            f"trained: {metrics['training']}",
        )

        record = finished_record(job.folder, record)
        if job.number is None:  # in a sweep only the winner gets a report
            write_report(job.folder, record, (dataset, split))
        write_record(job.folder, record)
    return metrics
