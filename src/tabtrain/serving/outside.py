"""Score a run on an outside labelled file."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from tabtrain.config.dataset import DatasetConfig
from tabtrain.data.columns import Categories, counted
from tabtrain.data.inputs import InputReader
from tabtrain.data.target import UNKNOWN_LABEL
from tabtrain.errors import UserError, listing
from tabtrain.evaluation.scores import Scored, class_report, score
from tabtrain.files import file_sha256
from tabtrain.runs.folder import open_run
from tabtrain.runs.stored import METRICS_FILE, read_metrics
from tabtrain.serving.scoring import open_predictor, outputs_for
from tabtrain.serving.shift import count_bins, find_shift


def evaluate(run: Path, path: Path, config: DatasetConfig) -> dict[str, Any]:
    """What `tabtrain evaluate --json` prints."""
    record, predictor = open_run(run, METRICS_FILE), open_predictor(run)
    own, target, features = read_metrics(run), predictor.target, predictor.encoder.columns
    reader = InputReader(predictor.encoder, target)
    unknown: Counter[str] = Counter()
    bins: dict[str, Any] = dict.fromkeys(predictor.encoder.features, 0)
    chunks = []
    for batch in reader.read_file(path, config):
        labels = batch.columns[target.name]
        chunks.append((target.encode(labels), outputs_for(predictor, batch)))
        if isinstance(labels, Categories):
            strays = labels.codes[chunks[-1][0] == UNKNOWN_LABEL]
            unknown.update(labels.values[code] for code in strays)
        for feature in features:
            bins[feature.name] += count_bins(feature, batch.columns[feature.name])
    actual, outputs = map(np.concatenate, zip(*chunks, strict=True))

    rows = np.flatnonzero(actual >= 0 if target.classes else ~np.isnan(actual))
    if not len(rows):
        known = f" It has {listing(unknown)}, and the model knows {listing(target.labels)}."
        raise UserError(
            f"No row of {path.name} has a usable '{target.name}'.{known * bool(unknown)}"
        )
    scored = Scored(rows, actual[rows], outputs[rows], predictor.decide(outputs[rows]), rows)

    warnings = reader.warnings()
    if unknown:
        names = listing(f"'{label}' ({count:,})" for label, count in unknown.most_common())
        warnings.append(f"Not scored, as the model never saw their labels: {names}.")
    if unlabelled := len(actual) - len(rows) - unknown.total():
        warnings.append(f"Not scored: {counted(unlabelled, 'row')} without '{target.name}'.")
    if file_sha256(path) == record.source["sha256"]:
        warnings.append("This is the file that the run was trained on, so its scores flatter it.")
    trained_rows = own["rows"]["train"]
    shifts = {f.name: find_shift(f, bins[f.name], trained_rows, len(features)) for f in features}
    return {
        "run": str(run),
        "file": str(path),
        **{key: own[key] for key in ("task", "target", "classes", "positive", "threshold")},
        "rows": {"read": len(actual), "scored": len(rows)},
        "outside": score(scored, target),
        "test": own["test"],
        "validation": own["validation"],
        "confusion": class_report(scored, target.classes) if target.classes else None,
        "shifted": {name: change for name, change in shifts.items() if change},
        "unknown_labels": dict(unknown.most_common()),
        "warnings": warnings,
    }
