"""Running one job of a sweep, and the process that does so for job after job."""

import importlib
import json
import os
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from tabtrain import pipeline
from tabtrain.errors import RunError, UserError
from tabtrain.evaluation.baselines import Baselines
from tabtrain.evaluation.metrics import ranking_metric
from tabtrain.machine import CORES_VARIABLE, exit_with_parent
from tabtrain.runs.job import Job, cause_of, log
from tabtrain.training.plan import Plan

PRELOAD = "tabtrain.sweeps.preload"


class Outcome(NamedTuple):
    folder: Path
    score: float | None = None  # validation log loss, or RMSE
    error: str | None = None


def finished_outcome(run: Path) -> Outcome:
    metrics = json.loads((run / "metrics.json").read_bytes())
    return Outcome(run, metrics["validation"][ranking_metric(metrics["task"])]["value"])


def attempt(
    job: Job, table: pipeline.Table, plan: Plan, baselines: Callable[[], Baselines]
) -> Outcome:
    try:
        pipeline.run(job, table, plan, baselines)
        return finished_outcome(job.folder)
    except Exception as error:  # one job's failure must not end the sweep
        if not isinstance(error, RunError | UserError):
            with suppress(OSError):
                log(job.folder, traceback.format_exc())
        return Outcome(job.folder, error=cause_of(error))


def serve(connection: Connection, cores: int) -> None:
    """Run the jobs that arrive. A table comes only when it differs from the last job's."""
    exit_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the launcher decides what Ctrl-C means
    os.environ[CORES_VARIABLE] = str(cores)
    importlib.import_module(PRELOAD)
    with suppress(EOFError, ConnectionError):
        while True:
            job, plan, new_table = connection.recv()
            if new_table:
                table, baselines = new_table
            connection.send(attempt(job, table, plan, baselines.copy))
