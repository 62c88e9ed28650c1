"""A predictor as the run's model/ folder: JSON and arrays, nothing that can run code."""

import json
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np

from tabtrain.config.parsing import parse
from tabtrain.data.encoder import Encoder
from tabtrain.data.target import Target
from tabtrain.model.architecture import Architecture
from tabtrain.model.predictor import Member, Predictor
from tabtrain.model.scaler import Scaler

DESCRIPTION, ARRAYS = MODEL_FILES = ("model/model.json", "model/weights.npz")
SCALER_ARRAYS = [field.name for field in fields(Scaler)]


def save_predictor(run: Path, predictor: Predictor) -> None:
    description = {
        "target": predictor.target.to_json(),
        "encoder": predictor.encoder.to_json(),
        "architecture": asdict(predictor.architecture),
        "temperature": predictor.temperature,
        "threshold": predictor.threshold,
    }
    (run / DESCRIPTION).parent.mkdir(exist_ok=True)
    (run / DESCRIPTION).write_text(json.dumps(description, ensure_ascii=False), encoding="utf-8")
    members = [
        {"weights": m.weights, "stretch": m.stretch, "shift": m.shift, **vars(m.scaler)}
        for m in predictor.members
    ]
    stacked = {name: np.stack([member[name] for member in members]) for name in members[0]}
    np.savez(run / ARRAYS, allow_pickle=False, **stacked)


def load_predictor(run: Path) -> Predictor:
    """The caller has checked MODEL_FILES against the run's record."""
    description = json.loads((run / DESCRIPTION).read_text(encoding="utf-8"))
    with np.load(run / ARRAYS, allow_pickle=False) as arrays:
        scalers = map(Scaler, *(arrays[name] for name in SCALER_ARRAYS))
        members = tuple(map(Member, scalers, arrays["weights"], arrays["stretch"], arrays["shift"]))
    return Predictor(
        Target.from_json(description["target"]),
        Encoder.from_json(description["encoder"]),
        parse(Architecture, description["architecture"]),
        members,
        description["temperature"],
        description["threshold"],
    )
