"""Find run folders."""

import os
from collections.abc import Iterable
from pathlib import Path

from tabtrain.errors import UserError
from tabtrain.runs.folder import RECORD, SWEEP_RECORD

OUTPUTS = Path("outputs")


def find_runs(folders: Iterable[Path]) -> list[Path]:
    """The run folders at or below `folders`, each once. One that lost its record counts too."""
    found: dict[str, Path] = {}
    for folder in folders:
        if not folder.is_dir():
            raise UserError(
                f"There is no folder {folder}. Name a run, a sweep or a folder of them."
            )
        for place, below, files in os.walk(folder):
            is_run = RECORD in files or (".hydra" in below and SWEEP_RECORD not in files)
            if is_run:
                found.setdefault(os.path.realpath(place), Path(place))
            below[:] = sorted(b for b in below if b[0] != "." and not (is_run and b == "model"))
    return list(found.values())
