"""Real run folders, made in milliseconds: least squares stands in for TensorFlow."""

import datetime
import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from tabtrain.config.experiment import Experiment
from tabtrain.config.parsing import parse, plain
from tabtrain.data.dataset import load_dataset
from tabtrain.data.encoder import Encoder
from tabtrain.data.split import split_dataset
from tabtrain.evaluation.baselines import fit_baselines
from tabtrain.evaluation.decision import choose_decision
from tabtrain.evaluation.scores import Scored
from tabtrain.model.architecture import Architecture
from tabtrain.model.predictor import Member, Predictor, average_raw
from tabtrain.model.scaler import Scaler
from tabtrain.model.storage import save_predictor
from tabtrain.runs.folder import Record, file_hashes, write_record
from tabtrain.runs.results import assess, write_results


def make_table(path: Path, classes=("no", "yes"), rows=400, columns=("signal", "noise"), seed=0):
    """The first column decides the target 'y', up to noise. No classes means regression."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, len(columns))).round(4), columns=list(columns))
    y = table[columns[0]] + 0.5 * random.normal(size=rows)
    table["y"] = pd.qcut(y, len(classes), labels=list(classes)) if classes else y.round(4)
    table.to_csv(path, index=False)
    return path


def make_run(
    folder: Path, table: Path, skill=1.0, test_skill=None, overrides=(), choices=None, **settings
):
    """`skill` scales the model's outputs, so that 0 knows nothing. Returns metrics and history."""
    settings["dataset"] = {"path": str(table), "target": "y"} | settings.get("dataset", {})
    experiment = parse(Experiment, settings)
    dataset = load_dataset(experiment.dataset)
    split, target = split_dataset(dataset, experiment.split), dataset.target
    encoder = Encoder.fit(dataset, split.train)
    x, x_test = (encoder.encode_dataset(dataset, rows) for rows in (split.train, split.test))
    y = dataset.y[split.train]
    wanted = y[:, None] if not target.classes else 6 * np.eye(len(target.classes))[y] - 3
    wanted = wanted[:, [target.positive_index]] if target.task == "binary" else wanted
    width, outputs = x.shape[1], wanted.shape[1]
    architecture = Architecture(
        width, width, outputs, (), "relu", "none", False, "none", 1, 1, False, False
    )
    random = np.random.default_rng(experiment.seed)

    def fit(rows, skill):
        scaler = Scaler.fit(x[rows], encoder.scaled, "standard")
        inputs = np.column_stack([scaler(x[rows]), np.ones(len(rows))])
        weights = np.linalg.lstsq(inputs, wanted[rows])[0].ravel() * skill
        weights += random.normal(0, 0.02, weights.shape)
        return (Member(scaler, weights.astype("f4"), np.ones(outputs), np.zeros(outputs)),)

    held = np.concatenate([fold.held for fold in split.folds])
    raws = [average_raw(architecture, fit(f.fit, skill), x[f.held]) for f in split.folds]
    parts = split.parts[held]
    decision = choose_decision(np.concatenate(raws), y[held], parts, target, experiment.evaluation)
    members = fit(np.arange(len(y)), skill if test_skill is None else test_skill)
    predictor = Predictor(
        target, encoder, architecture, members, decision.temperature, decision.threshold
    )

    def scored(rows, outputs, predicted=None):
        predicted = predictor.decide(outputs) if predicted is None else predicted
        return Scored(dataset.rows[rows], dataset.y[rows], outputs, predicted, dataset.groups[rows])

    train = scored(split.train, predictor.outputs(x))
    validation = scored(split.train[held], decision.outputs, decision.predicted)
    test = scored(split.test, predictor.outputs(x_test)) if len(split.test) else None
    baselines = fit_baselines(dataset, split, x, x_test, encoder.scaled)
    metrics = assess(dataset, split, predictor, train, validation, test, baselines, ["Take care."])
    metrics["training"] = {"epochs": 7, "members": 1, "parameters": width, "network": "linear"}
    epochs = np.arange(1, 11)
    history = {"epoch": epochs, "loss": 1 / epochs, "learning_rate": np.full(10, 0.01)}
    for name in ("log_loss", "accuracy") if target.classes else ("rmse",):
        history |= {f"train_{name}": 1 / epochs, f"val_{name}": 1 / epochs + epochs / 50}

    folder.mkdir(parents=True)
    write_results(folder, metrics, target, validation, test, history)
    save_predictor(folder, predictor)
    record = Record(
        status="finished",
        config=plain(experiment),
        overrides=tuple(overrides),
        choices=choices or {},
        versions={"tabtrain": "0"},
        source={"path": str(table), "sha256": dataset.sha256},
        split_sha256=split.sha256,
        target_sha256=hashlib.sha256(dataset.y.tobytes()).hexdigest(),
        started=datetime.datetime.now(datetime.UTC).isoformat(),
        files=file_hashes(folder),
    )
    write_record(folder, record)
    return metrics, history
