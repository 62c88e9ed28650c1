"""What the user means by RUN: a run folder, a sweep's winner, or `latest`."""

import contextlib
from pathlib import Path

from tabtrain.errors import UserError
from tabtrain.runs.finding import OUTPUTS, find_runs
from tabtrain.runs.folder import RECORD, SWEEP_RECORD, read_record

RUN_HELP = "a run folder, a sweep folder (its winner), or 'latest'"


def resolve_run(text: str | Path) -> Path:
    path = Path(text).expanduser()
    if str(text) == "latest" and not path.is_dir():
        path = _latest()
    if not path.is_dir():
        raise UserError(f"There is no folder {path}. RUN is {RUN_HELP}.")
    if (path / SWEEP_RECORD).exists():
        return _winner(path)
    if not (path / RECORD).exists():
        inside = [run for run in find_runs([path]) if run != path]
        hint = f" It holds runs: name one, such as {inside[-1]}, or 'latest'." if inside else ""
        raise UserError(f"{path} is not a run folder: it has no {RECORD}.{hint}")
    return path


def _latest() -> Path:
    finished = []
    for run in find_runs([OUTPUTS] if OUTPUTS.is_dir() else []):
        with contextlib.suppress(UserError):
            if (record := read_record(run)).status == "finished":
                finished.append((record.started, (run / RECORD).stat().st_mtime_ns, run))
    if not finished:
        raise UserError(f"There is no finished run under {OUTPUTS}/. Train one, or name a folder.")
    run = max(finished)[-1]
    return next((above for above in run.parents if (above / SWEEP_RECORD).exists()), run)


def _winner(sweep: Path) -> Path:
    from tabtrain.runs.compare import compare  # late: a plain run folder needs no statistics

    rankings = compare([sweep]).rankings
    if not rankings:
        raise UserError(f"The sweep {sweep} has no finished run. See `tabtrain compare {sweep}`.")
    if len(rankings) > 1:
        winners = "".join(f"\n  {ranking.winner}  ({ranking.title})" for ranking in rankings)
        raise UserError(
            f"The sweep {sweep} has a winner for each table, target or split. Name one:{winners}"
        )
    return rankings[0].winner
