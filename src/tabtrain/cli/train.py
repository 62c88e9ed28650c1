"""train: one run, or with -m a sweep."""

import time

from tabtrain.runs.job import Job
from tabtrain.sweeps.command import read_flags, show_config, show_help
from tabtrain.sweeps.composing import Composer
from tabtrain.training import lean


def main(arguments: list[str]) -> None:
    started = time.monotonic()
    flags = read_flags(arguments)
    composer = Composer([flags.config_dir] if flags.config_dir else [])
    if show_help(composer, flags):
        return
    grid = composer.grid(flags.overrides, flags.multirun)
    if flags.cfg:
        show_config(grid[0], flags)
    elif flags.multirun or grid[0].is_sweep:
        from rich.console import Console

        from tabtrain.sweeps.sweep import run_sweep

        grid = grid if flags.multirun else composer.grid(flags.overrides, multirun=True)
        run_sweep(composer, grid, arguments, Console())
    else:
        _train_one(composer.single_job(grid[0]), started)


def _train_one(job: Job, started: float) -> None:
    from tabtrain import pipeline
    from tabtrain.data.dataset import load_dataset
    from tabtrain.machine import in_second_process
    from tabtrain.reporting.progress import showing_progress

    table = pipeline.prepare(load_dataset(job.experiment.dataset), job.experiment.split)
    plan = pipeline.check(job.experiment, table)
    lean.request()
    baselines = in_second_process(table.baselines)
    with showing_progress("Training") as display:
        metrics = pipeline.run(
            job,
            table,
            plan,
            baselines,
            lambda done, loss: display(done, f"loss {loss:.4g}"),
            started,
        )

    from rich.console import Console

    from tabtrain.reporting.terminal import show_run

    show_run(Console(), metrics, job.folder)
