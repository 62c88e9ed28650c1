"""The one path from rows to answers, whether they come from a file, a person or a program."""

from pathlib import Path
from typing import Any

import numpy as np

from tabtrain.data.cells import clean
from tabtrain.data.inputs import Batch, InputReader
from tabtrain.errors import UserError
from tabtrain.model.outputs import PREDICTION, PROBABILITY, answer_columns
from tabtrain.model.predictor import Predictor
from tabtrain.model.storage import MODEL_FILES, load_predictor
from tabtrain.runs.folder import open_run

RUNNERS_UP = 3


def open_predictor(run: Path) -> Predictor:
    open_run(run, *MODEL_FILES)
    return load_predictor(run)


def outputs_for(predictor: Predictor, batch: Batch) -> np.ndarray:
    """Probabilities [rows, classes], or values [rows]."""
    return predictor.outputs(predictor.encoder.encode(batch.columns))


def answers_for(predictor: Predictor, batch: Batch) -> dict[str, np.ndarray]:
    outputs = outputs_for(predictor, batch)
    return answer_columns(outputs, predictor.decide(outputs), predictor.target)


def as_rows(answers: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    columns = (column.tolist() for column in answers.values())
    return [dict(zip(answers, row, strict=True)) for row in zip(*columns, strict=True)]


def warnings_of(reader: InputReader, strict: bool) -> list[str]:
    """What was odd in the rows read so far. Under `strict` any of it is refused."""
    warnings = reader.warnings()
    if strict and warnings:
        found = "".join(f"\n  {warning}" for warning in warnings)
        raise UserError(f"Refused as strict. Mend these values, or leave out strict:{found}")
    return warnings


def in_words(predictor: Predictor, answer: dict[str, Any]) -> list[str]:
    """One row's answer as a headline and what else is worth knowing."""
    target, predicted = predictor.target, answer[PREDICTION]
    opening = f"Predicted {clean(target.name)}:"
    if not target.classes:
        return [f"{opening} {target.type.show(predicted)} {target.type.suffix or ''}".rstrip()]
    chances = {name: answer[PROBABILITY + name] for name in target.classes}
    headline = f"{opening} {clean(predicted)}, with probability {percent(chances[predicted])}"
    if target.positive is not None and predictor.threshold is not None:
        risk, threshold = percent(chances[target.positive]), percent(predictor.threshold)
        positive = clean(target.positive)
        return [headline, f"The probability of '{positive}' is {risk} (threshold {threshold})."]
    others = sorted(chances.keys() - {predicted}, key=lambda name: (-chances[name], name))
    shown = (f"{clean(name)} {percent(chances[name])}" for name in others[:RUNNERS_UP])
    return [headline, f"Then: {', '.join(shown)}."]


def percent(share: float) -> str:
    """Never 0% or 100%, which would claim a certainty that no model has."""
    return "under 0.1%" if share < 0.001 else "over 99.9%" if share > 0.999 else f"{share:.1%}"
