"""A job, and the start and end of its run folder."""

import functools
import importlib.metadata
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml

from tabtrain import __version__
from tabtrain.config.experiment import Experiment
from tabtrain.config.parsing import plain
from tabtrain.errors import RunError, UserError
from tabtrain.runs.folder import RECORD, Record, Status, file_hashes, write_record

LIBRARIES = ("tensorflow", "keras", "numpy", "pandas", "scikit-learn", "hydra-core")
HYDRA_FOLDER = ".hydra"
LOG = "train.log"


@dataclass(frozen=True)
class Job:
    experiment: Experiment
    folder: Path
    overrides: tuple[str, ...]
    choices: dict[str, str]
    hydra: dict[str, Any]  # Hydra's own config, for .hydra/hydra.yaml
    number: int | None = None  # within a sweep


def first_record(job: Job, source: Path, source_hash: str, split_hash: str, y_hash: str) -> Record:
    return Record(
        status="running",
        config=plain(job.experiment),
        overrides=job.overrides,
        choices=job.choices,
        versions=_versions(),
        source={"path": str(source), "sha256": source_hash},
        split_sha256=split_hash,
        target_sha256=y_hash,
        started=datetime.now().astimezone().isoformat(timespec="milliseconds"),
        job=job.number,
    )


def require_free(folder: Path, setting: str) -> None:
    """Refuse a folder that holds anything: a run there, or a user's files, would be overwritten."""
    if (folder / RECORD).exists() or (folder / HYDRA_FOLDER).exists():
        raise UserError(f"{folder} already holds a run. Choose another {setting}, or delete it.")
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise UserError(f"{folder} is not an empty folder. Choose another {setting}.")


@contextmanager
def recording(job: Job, record: Record) -> Iterator[None]:
    """Claim the job's folder, and mark it failed or interrupted if the block raises."""
    folder = job.folder
    require_free(folder, "hydra.run.dir")
    try:
        # Only one of several processes can create this, so it is the claim.
        (folder / HYDRA_FOLDER).mkdir(parents=True)
    except OSError as error:
        raise UserError(
            f"Cannot create a run in {folder}: {error.strerror}. Choose another folder with "
            "hydra.run.dir."
        ) from None
    try:
        write_record(folder, record)
        config = _yaml(record.config)
        (folder / "config.yaml").write_bytes(config)
        (folder / HYDRA_FOLDER / "config.yaml").write_bytes(config)
        (folder / HYDRA_FOLDER / "overrides.yaml").write_bytes(_yaml(list(job.overrides)))
        (folder / HYDRA_FOLDER / "hydra.yaml").write_bytes(_yaml({"hydra": job.hydra}))
        log(folder, f"started: {' '.join(job.overrides)}")
        yield
    except BaseException as error:
        abandon(folder, record, None if isinstance(error, KeyboardInterrupt) else cause_of(error))
        raise


def finished_record(folder: Path, record: Record) -> Record:
    seconds = round(time.time() - datetime.fromisoformat(record.started).timestamp(), 3)
    return replace(record, status="finished", seconds=seconds, files=file_hashes(folder))


def abandon(folder: Path, record: Record, cause: str | None) -> None:
    """Mark a run failed, or without a cause interrupted. A full disk may not allow even that."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        for model_file in [*folder.glob("model/*"), *folder.glob("model.keras")]:
            model_file.unlink()
        status: Status = "failed" if cause else "interrupted"
        write_record(folder, replace(record, status=status, error=cause))
        log(folder, f"failed: {cause}" if cause else status)


def cause_of(error: BaseException) -> str:
    is_explained = isinstance(error, UserError | RunError)
    return str(error) if is_explained else f"{type(error).__name__}: {error}"


def log(folder: Path, *lines: str) -> None:
    """Append to train.log. `logging` is left alone, as it belongs to the calling program."""
    with (folder / LOG).open("a", encoding="utf-8") as stream:
        stream.writelines(f"[{datetime.now():%Y-%m-%d %H:%M:%S}] {line}\n" for line in lines)


def _yaml(values: Any) -> bytes:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(values, Dumper=dumper, sort_keys=False, allow_unicode=True, encoding="utf-8")


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"tabtrain": __version__, "python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):  # as under tensorflow-cpu
            versions[name] = importlib.metadata.version(name)
    return versions
