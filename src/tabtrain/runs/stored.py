"""Store a run's scored rows, and read its results back."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from tabtrain.evaluation.scores import Scored
from tabtrain.files import replacing

METRICS_FILE, HISTORY = "metrics.json", "history.csv"


def read_metrics(run: Path) -> dict[str, Any]:
    return json.loads((run / METRICS_FILE).read_bytes())


def positive_in(metrics: dict[str, Any]) -> int | None:
    return metrics["classes"].index(metrics["positive"]) if metrics["task"] == "binary" else None


def read_history(run: Path) -> dict[str, np.ndarray]:
    table = np.genfromtxt(run / HISTORY, delimiter=",", names=True, ndmin=1)
    return {name: table[name] for name in table.dtype.names or ()}


def scored_file(part: str) -> str:
    return f"{part}.npz"


def save_scored(run: Path, part: str, scored: Scored) -> None:
    """One array with a record per row: it reads several times faster than one array per field."""
    fields = {name: values for name, values in vars(scored).items() if values is not None}
    layout = [(name, values.dtype, values.shape[1:]) for name, values in fields.items()]
    records = np.empty(len(scored.rows), layout)
    for name, values in fields.items():
        records[name] = values
    with replacing(run / scored_file(part)) as scratch, scratch.open("wb") as stream:
        np.savez(stream, allow_pickle=False, scored=records)


def load_scored(run: Path, part: str) -> Scored:
    with np.load(run / scored_file(part), allow_pickle=False) as arrays:
        records = arrays["scored"]
    return Scored(**{name: records[name] for name in records.dtype.names})
