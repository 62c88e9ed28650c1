"""A sweep's folder: who is using it, and which of its finished runs can be reused."""

import json
import shutil
import socket
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from tabtrain.errors import UserError
from tabtrain.files import write_text
from tabtrain.runs.folder import FORMAT, RECORD, SWEEP_RECORD, Record, damage, read_record
from tabtrain.runs.job import require_free


class SweepFolder:
    def __init__(self, path: Path, command: str) -> None:
        self.path = path
        self._refuse_if_taken()
        try:
            path.mkdir(parents=True, exist_ok=True)
            owner = {"format": FORMAT, "command": command, "owner": _identity(psutil.Process())}
            write_text(path / SWEEP_RECORD, json.dumps(owner, indent=1, ensure_ascii=False) + "\n")
        except OSError as error:
            raise UserError(
                f"Cannot write a sweep in {path}: {error.strerror}. Choose another folder with "
                "hydra.sweep.dir."
            ) from None
        self._given: set[Path] = set()
        self._found: dict[str, list[Path]] = defaultdict(list)
        for run in sorted(record.parent for record in path.rglob(RECORD)):
            with suppress(UserError):
                self._found[_fingerprint(read_record(run))].append(run)

    def _refuse_if_taken(self) -> None:
        if not (self.path / SWEEP_RECORD).exists():
            return require_free(self.path, "hydra.sweep.dir")
        with suppress(OSError, ValueError, LookupError, TypeError, psutil.Error):
            owner = json.loads((self.path / SWEEP_RECORD).read_bytes())["owner"]
            process = psutil.Process(owner[1])
            if _identity(process) == owner and process.status() != psutil.STATUS_ZOMBIE:
                raise UserError(f"A sweep is still running in {self.path}. Wait, or stop it.")
        return None

    def reuse(self, wanted: Record) -> Path | None:
        """A whole, finished run with the same config and data. Unfinished tries are cleared."""
        found = self._found[_fingerprint(wanted)]
        while found:
            run = found.pop(0)
            record = read_record(run)
            if record.status != "finished":
                shutil.rmtree(run)
            elif not any(damage(run, record, record.files)):
                return run
        return None

    def place(self, name: str) -> Path:
        """A free folder. One that holds another run keeps it."""
        folder, copy = self.path / name, 1
        while folder in self._given or any(folder.glob("[!.]*")):
            copy += 1
            folder = self.path / f"{name}_{copy}"
        with suppress(OSError):
            (folder / ".hydra").rmdir()  # the claim of a job that was killed as it began
        self._given.add(folder)
        return folder


def _fingerprint(record: Record) -> str:
    return json.dumps([record.config, record.source["sha256"], record.split_sha256], sort_keys=True)


def _identity(process: psutil.Process) -> list[object]:
    return [socket.gethostname(), process.pid, round(process.create_time())]
