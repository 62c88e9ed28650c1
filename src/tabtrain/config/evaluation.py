"""Settings for how a network's outputs become probabilities and decisions."""

from dataclasses import dataclass
from typing import Literal

from tabtrain.config.parsing import Share


@dataclass(frozen=True)
class EvaluationConfig:
    threshold: Share | Literal["f1", "youden", "sensitivity"] = 0.5
    # What threshold=sensitivity must reach.
    sensitivity: Share = 0.9
    # Left unset, model=auto calibrates and the plain models do not.
    calibration: Literal["none", "temperature"] | None = None
