"""A run's results: what metrics.json says, and the files that hold the rows behind it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tabtrain.data.csv_output import write_csv
from tabtrain.data.dataset import Dataset
from tabtrain.data.split import Split
from tabtrain.data.target import Target
from tabtrain.evaluation import verdict
from tabtrain.evaluation.baselines import Baselines
from tabtrain.evaluation.metrics import ranking_metric
from tabtrain.evaluation.scores import Scored, class_report, score
from tabtrain.evaluation.significance import TIED, evidence, judge, late_gain
from tabtrain.files import replacing, write_text
from tabtrain.model.outputs import answer_columns, as_labels
from tabtrain.model.predictor import Predictor
from tabtrain.runs.stored import HISTORY, METRICS_FILE, save_scored

ROWS_LISTED = 12  # a table this small shows the answer for each of its training rows


def assess(
    dataset: Dataset,
    split: Split,
    predictor: Predictor,
    train: Scored,
    validation: Scored,
    test: Scored | None,
    baselines: Baselines,
    warnings: Sequence[str],
) -> dict[str, Any]:
    """The content of metrics.json. `warnings` add to those of the data, split and encoder."""
    target, encoder = dataset.target, predictor.encoder
    own = evidence(validation, ranking_metric(target.task), target.positive_index)
    metrics: dict[str, Any] = {
        "task": target.task,
        "target": target.name,
        "classes": list(target.classes) or None,
        "positive": target.positive,
        "threshold": predictor.threshold,
        "temperature": predictor.temperature,
        "features": encoder.features,
        "rows": {
            "read": dataset.rows_read,
            "train": len(split.train),
            "test": len(split.test),
        },
        "data": {
            "name": dataset.name,
            "split": split.description,
            "validation_rows": len(np.unique(validation.rows)),
            "notes": [*dataset.notes, *split.notes],
            "left_out": dataset.left_out | encoder.left_out,
        },
        "train": score(train, target),
        "validation": score(validation, target),
        "test": score(test, target) if test else None,
        "baselines": {
            name: {
                "description": rival.description,
                "verdict": judge(own, rival.evidence) if own and rival.evidence else TIED,
                "validation": rival.validation,
                "test": rival.test,
            }
            for name, rival in baselines.items()
        },
        "confusion": None,
    }
    if target.classes:
        part = "test" if test else "validation"
        metrics["confusion"] = {"part": part, **class_report(test or validation, target.classes)}
    if len(train.rows) <= ROWS_LISTED:
        columns = _predictions({"train": train}, target)
        metrics["train_rows"] = {name: columns[name].tolist() for name in columns if name != "part"}
    metrics["verdict"] = [verdict.headline(metrics), verdict.against_baselines(metrics)]
    found = (*dataset.warnings, *split.warnings, *encoder.warnings, *warnings)
    metrics["warnings"] = list(filter(None, dict.fromkeys([*found, verdict.overfitting(metrics)])))
    return metrics


def write_results(
    folder: Path,
    metrics: dict[str, Any],
    target: Target,
    validation: Scored,
    test: Scored | None,
    history: Mapping[str, np.ndarray],
) -> None:
    """Adds to `metrics` what only the history can tell."""
    ranked_by = ranking_metric(target.task)
    metrics["late_gain"] = late_gain(history[f"val_{ranked_by}"], metrics["validation"][ranked_by])
    parts = {"validation": validation} | ({"test": test} if test else {})
    write_text(folder / METRICS_FILE, json.dumps(metrics, indent=1, ensure_ascii=False) + "\n")
    write_table(folder / HISTORY, history)
    write_table(folder / "predictions.csv", _predictions(parts, target))
    for part, scored in parts.items():
        save_scored(folder, part, scored)
    if confusion := metrics["confusion"]:
        corner = f"actual (down) / predicted (across), {confusion['part']} rows"
        counts = dict(zip(target.classes, np.transpose(confusion["counts"]), strict=True))
        write_table(folder / "confusion_matrix.csv", {corner: list(target.classes), **counts})


def write_table(path: Path, columns: Mapping[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as stream:
        write_csv(columns, stream)


def _predictions(parts: dict[str, Scored], target: Target) -> dict[str, np.ndarray]:
    rows, actual, predicted, outputs = (
        np.concatenate([getattr(scored, name) for scored in parts.values()])
        for name in ("rows", "actual", "predicted", "outputs")
    )
    sizes = [len(scored.rows) for scored in parts.values()]
    columns = {"row": rows, "part": np.repeat(np.array(list(parts), object), sizes)}
    return (
        columns | {"actual": as_labels(actual, target)} | answer_columns(outputs, predicted, target)
    )
