"""A run's report.html: one file that opens offline."""

import dataclasses
import shlex
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tabtrain.config.experiment import Experiment
from tabtrain.config.parsing import parse
from tabtrain.data.dataset import Dataset, load_dataset
from tabtrain.data.split import Split, split_dataset
from tabtrain.errors import UserError
from tabtrain.evaluation.importance import permutation_importance, rows_to_score
from tabtrain.evaluation.metrics import ranking_metric
from tabtrain.files import write_text
from tabtrain.model.predictor import Predictor
from tabtrain.model.storage import MODEL_FILES, load_predictor
from tabtrain.reporting import figures
from tabtrain.reporting.pages import render
from tabtrain.reporting.terminal import run_facts
from tabtrain.runs import stored
from tabtrain.runs.folder import Record, open_run

REPORT = "report.html"
MOST_CLASSES = 60  # in the page's confusion matrix
SCALING_COLUMNS, SCALING_ROWS, BARS = 16, 5_000, 24


class Shape(NamedTuple):
    """A column's histogram. Its ends are rounded, so that they are no row's own values."""

    heights: list[float]
    low: str
    high: str
    mean: float
    deviation: float


def report_run(folder: Path) -> Path:
    """Write the report of a finished run, after checking the files that it is made from."""
    parts = map(stored.scored_file, ("validation", "test"))
    sealed = open_run(folder).files
    needed = [stored.METRICS_FILE, stored.HISTORY, *MODEL_FILES, *(p for p in parts if p in sealed)]
    return write_report(folder, open_run(folder, *needed))


def write_report(folder: Path, record: Record, source: tuple[Dataset, Split] | None = None) -> Path:
    """Without `source` the table is read again, and what needs it is left out if it changed."""
    metrics = stored.read_metrics(folder)
    part = "test" if metrics["test"] else "validation"
    scored = stored.load_scored(folder, part)
    if metrics["task"] == "regression":
        predictions = figures.regression_figures(scored, part)
    else:
        predictions = figures.class_figures(metrics, scored)
    columns: dict[str, Any] | str
    try:
        columns = _columns(load_predictor(folder), *(source or _read_source(record)))
    except UserError as error:
        columns = str(error)
    typed = [text for text in record.overrides if not text.lstrip("+~").startswith("hydra")]
    page = render(
        REPORT,
        metrics=metrics,
        record=record,
        part=part,
        facts=run_facts(metrics),
        predictions=predictions,
        learning=figures.learning_figures(metrics, stored.read_history(folder)),
        columns=columns,
        most_classes=MOST_CLASSES,
        command=shlex.join(["train", *typed]),
    )
    write_text(folder / REPORT, page)
    return folder / REPORT


def _read_source(record: Record) -> tuple[Dataset, Split]:
    experiment, path = parse(Experiment, record.config), Path(record.source["path"])
    if not path.is_file():
        raise UserError(f"{path} is gone.")
    # With no address, so that opening a run folder never starts a download.
    dataset = load_dataset(dataclasses.replace(experiment.dataset, path=str(path), url=None))
    if dataset.sha256 != record.source["sha256"]:
        raise UserError(f"{path} has changed since the run.")
    split = split_dataset(dataset, experiment.split)
    if split.sha256 != record.split_sha256:
        raise UserError(f"This version of tabtrain splits {path} differently.")
    return dataset, split


def _columns(predictor: Predictor, dataset: Dataset, split: Split) -> dict[str, Any]:
    encoder, generator = predictor.encoder, np.random.default_rng(0)

    def sample(rows: np.ndarray, most: int) -> np.ndarray:
        return np.sort(generator.choice(rows, min(most, len(rows)), replace=False))

    rows = sample(split.test if len(split.test) else split.train, rows_to_score(predictor))
    x = encoder.encode_dataset(dataset, rows)
    before = encoder.encode_dataset(dataset, sample(split.train, SCALING_ROWS))
    after, numbers = predictor.members[0].scaler(before), np.flatnonzero(encoder.scaled)
    return {
        "metric": ranking_metric(dataset.target.task),
        "rows": len(rows),
        "importance": permutation_importance(predictor, x, dataset.y[rows], dataset.groups[rows]),
        "numbers": len(numbers),
        "scaling": [
            (
                encoder.names[i],
                np.isnan(before[:, i]).mean(),
                map(_shape, (before[:, i], after[:, i])),
            )
            for i in numbers[:SCALING_COLUMNS]
        ],
    }


def _shape(column: np.ndarray) -> Shape:
    values = np.zeros(1) if np.isnan(column).all() else column[~np.isnan(column)].astype(float)
    width = np.ptp(values) or abs(values[0]) or 1
    step = 10 ** np.floor(np.log10(width / 3))
    low, high = np.floor(values.min() / step) * step, (np.floor(values.max() / step) + 1) * step
    counts = np.histogram(values, BARS, (low, high))[0]
    # A bar with any row in it stays visible: outliers are what scaling is about.
    heights = np.where(counts > 0, np.maximum(counts / counts.max(), 0.05), 0)
    return Shape(heights.tolist(), f"{low:,.8g}", f"{high:,.8g}", values.mean(), values.std())
