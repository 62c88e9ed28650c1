"""Settings for the table and for how its rows are split."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tabtrain.config.parsing import Count, Seed, Share, between
from tabtrain.errors import UserError, listing

Task = Literal["binary", "multiclass", "regression"]
Scaling = Literal["robust", "standard", "none"]
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}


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
    numeric: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    group: str | None = None
    scaling: Scaling = "robust"
    columns: dict[str, ColumnHelp] | None = None

    # How to read the file. What is left unset is found from the file.
    separator: str | None = None
    # Whether there is a header, or its line number, from 1.
    header: bool | Count | None = None
    names: tuple[str, ...] | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    # Marks for a missing value besides the usual ones, and values that never are one (NA, -200).
    missing: tuple[str, ...] | None = None
    not_missing: tuple[str, ...] = ()
    # Keep the categories 'Aa' and 'AA' apart.
    match_case: bool = False

    def __post_init__(self) -> None:
        for one, other in (("features", "ignore"), ("categorical", "numeric")):
            if both := set(getattr(self, one) or ()) & set(getattr(self, other)):
                raise UserError(
                    f"{listing(sorted(both))}: in both dataset.{one} and dataset.{other}. Keep one."
                )
        if self.features == ():
            raise UserError("dataset.features is empty. List columns, or leave it out to use all.")
        if self.url and not self.sha256:
            raise UserError("dataset.url needs dataset.sha256, the checksum of the file.")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise UserError(
                f"dataset.separator must be one character or one of {listing(SEPARATORS)}, "
                f"not '{self.separator}'."
            )
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise UserError(
                f"Unknown dataset.encoding '{self.encoding}'. Try utf-8, utf-16, cp1252 or gbk."
            ) from None

    @property
    def delimiter(self) -> str | None:
        """The separator as a character."""
        return self.separator and SEPARATORS.get(
            self.separator, self.separator.replace("\\t", "\t")
        )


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

    def __post_init__(self) -> None:
        if self.column is not None and self.kind != "time":
            raise UserError("split.column orders the rows under split=time. Add split=time.")
        if self.kind == "time" and (self.plain or self.repeats > 1):
            raise UserError("split=time does not shuffle: leave out split.plain and split.repeats.")
        if self.validation_size and (self.kind == "kfold" or self.folds or self.repeats > 1):
            raise UserError(
                "split.validation_size holds out one part, so it does not go with split=kfold, "
                "split.folds or split.repeats."
            )
