"""A sweep from start to end: check every job, run what is missing, name the winner."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Protocol

from rich.console import Console

from tabtrain import pipeline
from tabtrain.errors import RunError
from tabtrain.reporting.progress import Display, showing_progress
from tabtrain.sweeps.composing import Composed, Composer, job_name, output_folder
from tabtrain.sweeps.folder import SweepFolder
from tabtrain.sweeps.pool import Pool, Task
from tabtrain.sweeps.tables import Tables
from tabtrain.sweeps.worker import Outcome, finished_outcome

DEFAULT_LAUNCHER = "hydra._internal.core_plugins.basic_launcher.BasicLauncher"


class Launcher(Protocol):
    def launch(self, tasks: Sequence[Task]) -> Iterator[Outcome]: ...
    def close(self) -> None: ...


def run_sweep(
    composer: Composer, grid: Sequence[Composed], arguments: Sequence[str], console: Console
) -> None:
    """`arguments` is the command line, kept to say how to resume."""
    tables = Tables()
    searches = []
    if grid[0].search.space:
        from tabtrain.sweeps.search import Search

        searches = [Search(composer, composed) for composed in grid]
    for composed in [*grid, *(corner for search in searches for corner in search.corners())]:
        pipeline.check(composed.experiment, tables[composed.experiment])

    path = output_folder(grid[0], "hydra.sweep.dir")
    kept = [argument for argument in arguments if not argument.startswith("hydra.sweep.dir=")]
    command = shlex.join(["train", *kept, f"hydra.sweep.dir={path}"])
    folder = SweepFolder(path, command)
    total = sum(search.trials for search in searches) or len(grid)
    try:
        with (
            showing_progress("Sweep") as display,
            closing(_launcher(composer, grid[0], tables, folder)) as launcher,
        ):
            sweep = _Sweep(composer, tables, folder, launcher, display, total)
            varying = [
                a.key
                for a, *others in zip(*(c.overrides for c in grid), strict=True)
                if any(b != a for b in others)
            ]
            for search in searches:
                search.run(lambda trials: sweep.run(trials, varying))
            if not searches:
                sweep.run(grid, varying)
    except KeyboardInterrupt:
        console.print(
            f"To run only what is missing:\n  {command}",
            markup=False,
            highlight=False,
            soft_wrap=True,
        )
        raise
    _conclude(sweep, console)


def _launcher(composer: Composer, first: Composed, tables: Tables, folder: SweepFolder) -> Launcher:
    if first.hydra["launcher"]["_target_"] == DEFAULT_LAUNCHER:
        return Pool(tables)
    from tabtrain.sweeps.cluster import Cluster

    return Cluster(composer, first, tables, folder.path)


class _Sweep:
    """Numbers the jobs, reuses those that are done, and keeps the display current."""

    def __init__(
        self,
        composer: Composer,
        tables: Tables,
        folder: SweepFolder,
        launcher: Launcher,
        display: Display,
        total: int,
    ) -> None:
        self.composer, self.tables, self.folder = composer, tables, folder
        self.launcher, self.display, self.total = launcher, display, total
        self.outcomes: list[Outcome] = []
        self.reused = 0
        self._best: Outcome | None = None
        self._tables_seen: set[tuple[str, str]] = set()

    def run(self, batch: Sequence[Composed], varying: Sequence[str]) -> list[Outcome]:
        folders, tasks, first = [], [], len(self.outcomes)
        for number, composed in enumerate(batch, first):
            table = self.tables[composed.experiment]
            self._tables_seen.add((table.split.sha256, table.target_sha256))
            job = self.composer.job(composed, self.folder.path, number)
            if run := self.folder.reuse(table.record(job)):
                self.reused += 1
                self._count(finished_outcome(run))
            else:
                run = self.folder.place(job_name(composed, number, varying))
                job = self.composer.job(composed, run, number)
                tasks.append((job, pipeline.check(composed.experiment, table)))
            folders.append(run)
        for outcome in self.launcher.launch(tasks):
            self._count(outcome)
        by_folder = {outcome.folder: outcome for outcome in self.outcomes[first:]}
        return [by_folder[run] for run in folders]

    def _count(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        scored = [o for o in (self._best, outcome) if o and o.score is not None]
        self._best = min(scored, key=lambda o: o.score or 0.0, default=None)
        text = f"{len(self.outcomes)}/{self.total} jobs"
        if self._best and len(self._tables_seen) == 1:
            text += f", best validation loss {self._best.score:.4g} ({self._best.folder.name})"
        self.display(len(self.outcomes) / self.total, text)


def _conclude(sweep: _Sweep, console: Console) -> None:
    from tabtrain.reporting.comparison import show_comparison, write_summary
    from tabtrain.reporting.report import write_report
    from tabtrain.runs.compare import compare
    from tabtrain.runs.folder import read_record

    path = sweep.folder.path
    failed = [outcome for outcome in sweep.outcomes if outcome.error]
    if len(failed) < len(sweep.outcomes):
        comparison = compare([path])
        write_summary(path, comparison)
        for winner in comparison.winners:
            write_report(winner, read_record(winner))
        show_comparison(console, comparison)
    reused = f", {sweep.reused} of them reused" if sweep.reused else ""
    done = f"{len(sweep.outcomes) - len(failed)} jobs finished{reused}. Sweep folder: {path}"
    console.print(done, markup=False, highlight=False, soft_wrap=True)
    if failed:
        raise RunError(
            f"{len(failed)} of {len(sweep.outcomes)} jobs failed. The first, "
            f"{failed[0].folder.name}: {failed[0].error}"
        )
