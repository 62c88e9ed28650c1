"""What is predicted: the task, the classes, and which of them is positive."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from tabtrain.config.dataset import DatasetConfig, Task
from tabtrain.data.cells import category_key, parse_number
from tabtrain.data.columns import (
    Categories,
    Column,
    ColumnType,
    code_warning,
    counted,
    negative_codes,
)
from tabtrain.errors import UserError, listing, unknown

MAX_CLASSES = 1_000
MISSING_LABEL, UNKNOWN_LABEL = -1, -2
_YES = ("1", "+1", "+", "yes", "true", "y", "positive", "pos")
_NEGATIVE = re.compile(
    r"(not|non|no\b|no_).*|normal|healthy|benign|negative|neg|false|absent|absence|control|0|-1?"
)


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    classes: tuple[str, ...] = ()
    positive: str | None = None
    # Each label of the file, as it is spelt there, with its class.
    labels: dict[str, str] = field(default_factory=dict)
    # How the column is read. Its `missing` includes the negative codes that were found.
    type: ColumnType = field(default_factory=lambda: ColumnType("categorical"))

    @property
    def positive_index(self) -> int | None:
        return None if self.positive is None else self.classes.index(self.positive)

    def class_indices(self, labels: Iterable[str]) -> np.ndarray:
        """The class of each label, given as the file spells it or by its name; or UNKNOWN_LABEL."""
        position = {name: i for i, name in enumerate(self.classes)}
        known = {category_key(name): i for name, i in position.items()}
        known |= {category_key(label): position[name] for label, name in self.labels.items()}
        return np.array([known.get(category_key(text), UNKNOWN_LABEL) for text in labels], np.int32)

    def encode(self, column: Column) -> np.ndarray:
        """Class indices, MISSING_LABEL or UNKNOWN_LABEL; for regression, values or NaN."""
        if isinstance(column, Categories):
            indices = np.append(self.class_indices(column.values), np.int32(MISSING_LABEL))
            return indices[column.codes]
        return column

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Target":
        type_ = ColumnType.from_json(saved["type"])
        return replace(cls(**saved), classes=tuple(saved["classes"]), type=type_)


def define_target(
    name: str, column: Column, type_: ColumnType, config: DatasetConfig, warnings: list[str]
) -> tuple[Target, np.ndarray, np.ndarray]:
    """The target, the rows that have a label, and their labels."""
    if isinstance(column, Categories):
        parsed = [parse_number(label, type_.decimal) for label in column.values]
        label_numbers = np.array([*parsed, None], dtype=float)
        numbers, present = label_numbers[column.codes], column.codes >= 0
    else:
        numbers, present = column, ~np.isnan(column)
    if codes := negative_codes(numbers, config.not_missing):
        warnings.append(code_warning([name], codes))
        present &= ~np.isin(numbers, codes)
        type_ = type_.also_missing(codes)
    rows = np.flatnonzero(present)
    if not len(rows):
        raise UserError(f"The target '{name}' has no values. Choose another with dataset.target.")
    if len(rows) < len(column):
        warnings.append(f"Set aside {counted(len(column) - len(rows), 'row')} without '{name}'.")
    column = column[rows]
    if isinstance(column, Categories):
        target = _define_classes(name, column, label_numbers, type_, config)
    elif column.min() == column.max():
        raise UserError(f"The target '{name}' is {column[0]:g} in every row: nothing to learn.")
    elif config.labels or config.positive:
        raise UserError("dataset.labels and dataset.positive need classes, and this is regression.")
    else:
        target = Target(name, "regression", type=type_)
    return target, rows, target.encode(column)


def _define_classes(
    name: str, column: Categories, numbers: np.ndarray, type_: ColumnType, config: DatasetConfig
) -> Target:
    counts = column.counts()
    used = np.flatnonzero(counts).tolist()
    if len(used) > MAX_CLASSES or (len(used) > 20 and len(used) > len(column) / 2):
        raise UserError(
            f"The target '{name}' has {len(used):,} different labels in {len(column):,} rows; "
            f"classes need several rows each, and the limit is {MAX_CLASSES:,}. Choose another "
            "dataset.target, or for numbers set dataset.task=regression."
        )
    used.sort(key=lambda i: (np.nan_to_num(numbers[i], nan=np.inf), column.values[i].casefold()))
    spelt = {category_key(column.values[i]): column.values[i] for i in used}
    labels = {label: label for label in spelt.values()}
    for label, new_name in (config.labels or {}).items():
        if category_key(label) not in spelt:
            raise unknown("label in dataset.labels", label, labels)
        labels[spelt[category_key(label)]] = new_name
    names: dict[str, str] = {}
    labels = {label: names.setdefault(category_key(new), new) for label, new in labels.items()}
    sizes = dict.fromkeys(labels.values(), 0)
    for i in used:
        sizes[labels[column.values[i]]] += counts[i]
    classes = tuple(sizes)

    if len(classes) < 2:
        raise UserError(
            f"The target '{name}' has a single class, '{classes[0]}'. Training needs at least two."
        )
    if len(classes) > 2 and (config.task == "binary" or config.positive is not None):
        setting = "dataset.task=binary" if config.task == "binary" else "dataset.positive"
        raise UserError(
            f"{setting} needs two classes, and '{name}' has {len(classes)}: {listing(classes)}. "
            "Merge them with dataset.labels."
        )
    if len(classes) > 2 or config.task == "multiclass":
        return Target(name, "multiclass", classes, None, labels, type_)
    return Target(name, "binary", classes, _positive(labels, sizes, config.positive), labels, type_)


def _positive(labels: dict[str, str], sizes: dict[str, int], wanted: str | None) -> str:
    # A class's new name says more than its label in the file, so names are tried first.
    by_name = {name: name for name in sizes}
    if wanted is not None:
        for spelling, name in (*by_name.items(), *labels.items()):
            if category_key(spelling) == category_key(wanted):
                return name
        raise unknown("dataset.positive", wanted, by_name | labels)
    for spellings in (by_name, labels):
        yes = {name for text, name in spellings.items() if category_key(text) in _YES}
        no = {name for text, name in spellings.items() if _NEGATIVE.fullmatch(text.casefold())}
        for candidates in (yes, set(sizes) - no):
            if len(candidates) == 1:
                return candidates.pop()
    return min(reversed(sizes), key=sizes.__getitem__)
