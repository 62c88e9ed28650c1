"""Hand a sweep's jobs to another Hydra launcher, such as submitit's for Slurm."""

import functools
import importlib
import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from tabtrain import pipeline
from tabtrain.errors import UserError
from tabtrain.runs.folder import read_record
from tabtrain.runs.job import abandon, cause_of
from tabtrain.sweeps.composing import Composed, Composer
from tabtrain.sweeps.pool import Task
from tabtrain.sweeps.tables import Tables
from tabtrain.sweeps.worker import PRELOAD, Outcome, attempt, finished_outcome


class Cluster:
    def __init__(self, composer: Composer, first: Composed, tables: Tables, sweep: Path) -> None:
        self._tables, self._inbox = tables, sweep.absolute() / ".jobs"
        # Our jobs write their own folders; Hydra's go to a hidden one.
        lines = [o.text for o in first.overrides if composer.is_for_hydra(o) and "hydra" in o.key]
        quoted = str(sweep.absolute()).replace("'", "\\'")
        config = composer.load(
            [
                *lines,
                f"hydra.sweep.dir='{quoted}'",
                "hydra.sweep.subdir=.jobs",
                "hydra.output_subdir=null",
                "hydra/job_logging=disabled",
            ]
        )
        HydraConfig.instance().set_config(config)
        self._launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(composer.loader, Callbacks(config)),
            task_function=functools.partial(_run_on_node, self._inbox),
            config=config,
        )

    def launch(self, tasks: Sequence[Task]) -> Iterator[Outcome]:
        if not tasks:
            return
        self._inbox.mkdir(exist_ok=True)
        for index, (job, _) in enumerate(tasks):
            (self._inbox / f"{index}.job").write_bytes(pickle.dumps(job))
        cause = "The cluster ended the job before it finished."
        try:
            self._launcher.launch([[] for _ in tasks], initial_job_idx=0)
        except Exception as error:  # the launcher raises for the first job that it lost
            cause = cause_of(error).strip().splitlines()[0]
        for job, _ in tasks:
            try:
                record = read_record(job.folder)
            except UserError:
                record = self._tables[job.experiment].record(job)
            if record.status == "finished":
                yield finished_outcome(job.folder)
            else:
                abandon(job.folder, record, record.error or cause)
                yield Outcome(job.folder, error=record.error or cause)

    def close(self) -> None:
        for path in self._inbox.glob("*.job"):
            path.unlink()


def _run_on_node(inbox: Path, _: DictConfig) -> None:
    job = pickle.loads((inbox / f"{HydraConfig.get().job.num}.job").read_bytes())
    table = Tables()[job.experiment]
    importlib.import_module(PRELOAD)
    attempt(job, table, pipeline.check(job.experiment, table), table.baselines)
