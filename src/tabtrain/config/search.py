"""Settings for a hyperparameter search."""

from dataclasses import dataclass
from typing import Annotated, Any

from tabtrain.config.parsing import Positive, Seed, between
from tabtrain.errors import UserError

MAX_JOBS = 10_000


@dataclass(frozen=True)
class Dimension:
    """Either `choices`, or a range from `low` to `high`."""

    choices: tuple[Any, ...] | None = None
    low: float | None = None
    high: float | None = None
    log: bool = False


@dataclass(frozen=True)
class SearchConfig:
    space: dict[str, Dimension] | None = None
    trials: Annotated[int, between(1, MAX_JOBS)] = 30
    time_limit: Positive | None = None  # seconds
    seed: Seed = 0
    # Trials proposed together. A setting, not the number of cores, so that a search repeats.
    batch: Annotated[int, between(1, 1000)] = 4

    def __post_init__(self) -> None:
        for key, it in (self.space or {}).items():
            is_range = it.low is not None and it.high is not None and it.low < it.high
            if bool(it.choices) == is_range or (it.log and (it.low or 0) <= 0):
                raise UserError(
                    f"search.space: {key} needs either choices, or low below high (and above 0 "
                    "with log: true)."
                )
            # Scores on different rows cannot be compared, and a lucky seed is not a setting.
            if key.split(".")[0] not in (
                "model",
                "loss",
                "optimizer",
                "training",
                "evaluation",
            ) and (key not in ("dataset.scaling", "dataset.features", "dataset.categorical")):
                raise UserError(
                    f"search.space cannot hold {key}: trials must share their rows and seed. "
                    f"Sweep it instead, as {key}=a,b."
                )
