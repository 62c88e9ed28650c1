"""Settings for the table and for how its rows are split."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tabtrain.config.parsing import Seed, Share, between

Task = Literal["binary", "multiclass", "regression"]
Scaling = Literal["robust", "standard", "none"]


@dataclass(frozen=True)
class ColumnHelp:
    help: str | None = None
    unit: str | None = None


@dataclass(frozen=True)
class DatasetConfig:
    name: str | None = None
    path: str | None = None
    url: str | None = None
    sha256: str | None = None

    target: str | None = None
    task: Literal["auto"] | Task = "auto"
    positive: str | None = None
    labels: dict[str, str] | None = None

    features: tuple[str, ...] | None = None
    categorical: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    group: str | None = None
    scaling: Scaling = "robust"
    columns: dict[str, ColumnHelp] | None = None

    # How to read the file. What is left unset is found from the file.
    separator: str | None = None
    header: bool | int | None = None
    sheet: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] | None = None


@dataclass(frozen=True)
class SplitConfig:
    kind: Literal["holdout", "time", "kfold", "none"] = "holdout"
    seed: Seed = 0
    test_size: Share = 0.2
    folds: Annotated[int, between(2, 100)] | None = None
    repeats: Annotated[int, between(1, 100)] = 1
    # The column that orders the rows under split=time.
    column: str | None = None
    # The recipes' rule: scikit-learn's train_test_split, neither stratified nor grouped.
    plain: bool = False
    # Validate on this last share of the training rows, and keep the network that did not see it.
    validation_size: Share | None = None
