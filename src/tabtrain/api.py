"""The Python API: train a run, load one, and predict on DataFrames."""

import logging
import os
import random
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from tabtrain.config.experiment import DEFAULTS, Experiment
from tabtrain.config.parsing import flatten, plain
from tabtrain.config.text import as_typed
from tabtrain.data.inputs import InputReader
from tabtrain.errors import UserError
from tabtrain.model.outputs import PREDICTION
from tabtrain.runs.folder import open_run
from tabtrain.runs.resolve import resolve_run
from tabtrain.runs.stored import METRICS_FILE, read_metrics
from tabtrain.serving.scoring import answers_for, open_predictor, warnings_of


class Run:
    """A finished run. Its model is held in memory, and needs neither TensorFlow nor Hydra."""

    def __init__(self, path: str | Path) -> None:
        self.path = resolve_run(path).absolute()
        self._predictor = open_predictor(self.path)
        self.classes: tuple[str, ...] = self._predictor.target.classes
        self.features: dict[str, str] = self._predictor.encoder.features

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of metrics.json."""
        open_run(self.path, METRICS_FILE)
        return read_metrics(self.path)

    def predict(self, rows: pd.DataFrame, strict: bool = False) -> pd.Series:
        """Each row's class, or its value. Odd values get a warning; `strict` refuses them."""
        return self._answers(rows, strict)[PREDICTION]

    def predict_proba(self, rows: pd.DataFrame, strict: bool = False) -> pd.DataFrame:
        """Each row's probabilities, with a column for each class."""
        if not self.classes:
            raise UserError("A regression run has no probabilities. Use predict.")
        return self._answers(rows, strict).drop(columns=PREDICTION).set_axis(self.classes, axis=1)

    def _answers(self, rows: pd.DataFrame, strict: bool) -> pd.DataFrame:
        if not isinstance(rows, pd.DataFrame):
            raise UserError(
                f"Expected a DataFrame, not {type(rows).__name__}. For one row, pass "
                "pandas.DataFrame([row])."
            )
        reader = InputReader(self._predictor.encoder)
        batch = reader.read_frame(rows)
        for warning in warnings_of(reader, strict):
            warnings.warn(warning, stacklevel=3)
        with _one_blas_thread():
            return pd.DataFrame(answers_for(self._predictor, batch), rows.index)


def load(run: str | Path) -> Run:
    """A run folder, a sweep folder (its winner), or 'latest'."""
    return Run(run)


def train(*overrides: str, config: Mapping[str, Any] | Experiment | None = None) -> Run:
    """Train one run, as the `train` command does. The overrides win over `config`."""
    if not all(isinstance(override, str) for override in overrides):
        raise UserError("Overrides are text, as in train('seed=1'). Pass others as config=...")
    with _restoring_process():
        import scipy.linalg  # noqa: F401  (its own BLAS must be loaded before it can be limited)

        from tabtrain import pipeline
        from tabtrain.data.dataset import load_dataset
        from tabtrain.sweeps.composing import Composer
        from tabtrain.sweeps.sources import private_hydra

        with private_hydra():
            composer = Composer()
            (composed,) = composer.grid([*_as_overrides(config or {}), *overrides], multirun=False)
            if composed.is_sweep:
                raise UserError("This config is a sweep. Run it with the command `train -m`.")
            job = composer.single_job(composed)
        with _one_blas_thread():
            table = pipeline.prepare(load_dataset(job.experiment.dataset), job.experiment.split)
            pipeline.run(job, table, pipeline.check(job.experiment, table), table.baselines)
    return Run(job.folder)


def _as_overrides(config: Mapping[str, Any] | Experiment) -> list[str]:
    """As text, so that the run records a command that repeats it."""
    settings = dict(flatten(plain(config)))
    # The default options would show through: a file of one's own would get the labels of heart.
    groups = ["dataset=table"] if settings.keys() & {"dataset.path", "dataset.url"} else []
    if isinstance(config, Experiment):
        settings = {key: value for key, value in settings.items() if value != DEFAULTS[key]}
        groups.append("model=mlp")
    return [*groups, *(f"{key}={as_typed(value)}" for key, value in settings.items())]


def _one_blas_thread() -> Any:
    """As in the commands, so that sums round the same way."""
    return threadpool_limits(1, "blas")


@contextmanager
def _restoring_process() -> Iterator[None]:
    """Undo what importing TensorFlow and building Keras layers do to the caller's process."""
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    environment, random_state = dict(os.environ), random.getstate()
    try:
        with warnings.catch_warnings():
            yield
    finally:
        root.handlers[:] = handlers
        root.setLevel(level)
        random.setstate(random_state)
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
