"""A run folder's life: claimed, written, and sealed by its record, run.json."""

import dataclasses
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from tabtrain.config.parsing import parse
from tabtrain.errors import UserError
from tabtrain.files import file_sha256, write_text

FORMAT = 1
RECORD = "run.json"
SWEEP_RECORD = "sweep.json"

Status = Literal["running", "finished", "failed", "interrupted"]


@dataclass(frozen=True)
class Record:
    status: Status
    config: dict[str, Any]
    overrides: tuple[str, ...]
    choices: dict[str, str]  # Hydra group -> option
    versions: dict[str, str]
    source: dict[str, str]  # path, sha256
    split_sha256: str
    target_sha256: str
    started: str
    seconds: float = 0.0
    job: int | None = None  # its number in a sweep
    error: str | None = None
    files: dict[str, str] = field(default_factory=dict)  # name -> SHA-256
    format: int = FORMAT


def write_record(run: Path, record: Record) -> None:
    text = json.dumps(dataclasses.asdict(record), indent=1, ensure_ascii=False)
    write_text(run / RECORD, text + "\n")


def read_record(run: Path) -> Record:
    path = run / RECORD
    try:
        values = json.loads(path.read_bytes())
        if values["format"] <= FORMAT:
            return parse(Record, values)
    except FileNotFoundError:
        raise UserError(f"{run} is not a run folder: it has no {RECORD}.") from None
    except (OSError, ValueError, TypeError, KeyError, UserError):
        raise _damaged(f"{path} cannot be read") from None
    raise UserError(
        f"{run} has format {values['format']}, written by a newer tabtrain; this one reads up to "
        f"format {FORMAT}. Upgrade tabtrain to open it."
    )


def open_run(run: Path, *needed: str) -> Record:
    """The record of a finished run whose `needed` files are as it wrote them."""
    record = read_record(run)
    if record.status == "failed":
        raise UserError(f"The run {run} failed, so it has no model: {record.error}")
    if record.status != "finished":
        state = "was interrupted" if record.status == "interrupted" else "is running or was killed"
        raise UserError(f"The run {run} is unfinished: it {state}. Train it again.")
    for problem in damage(run, record, needed):
        raise _damaged(problem)
    return record


def damage(run: Path, record: Record, names: Iterable[str]) -> Iterator[str]:
    """What is wrong with each of these files that is not as the run wrote it."""
    for name in names:
        if not (run / name).is_file():
            yield f"{run / name} is missing"
        elif file_sha256(run / name) != record.files.get(name):
            yield f"{run / name} is cut short or was changed"


def file_hashes(run: Path) -> dict[str, str]:
    """Each result file's hash. The log and the report may change after the run is sealed."""
    names = sorted(path.relative_to(run).as_posix() for path in run.rglob("*") if path.is_file())
    unsealed = (RECORD, "train.log", "report.html")
    return {name: file_sha256(run / name) for name in names if name not in unsealed}


def _damaged(problem: str) -> UserError:
    return UserError(f"The run is damaged: {problem}. Restore the file or train again.")
