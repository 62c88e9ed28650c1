"""From a data set's config to its typed, checked columns."""

import hashlib
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from tabtrain.config.dataset import SEPARATORS, ColumnHelp, DatasetConfig
from tabtrain.data import identity
from tabtrain.data.bulk import filled
from tabtrain.data.cells import name_key
from tabtrain.data.checks import LEAK, check_balance, find_leaks, leak_error, leak_warnings
from tabtrain.data.columns import Categories, Cells, Column, ColumnType, Tally, read_numbers
from tabtrain.data.formats import open_table
from tabtrain.data.inference import Guess, categorical_type, infer_type, settle_notation
from tabtrain.data.layout import Layout
from tabtrain.data.loading import read_columns, survey
from tabtrain.data.source import locate
from tabtrain.data.target import Target, define_target
from tabtrain.errors import UserError, listing, unknown
from tabtrain.files import file_sha256

__all__ = ["Dataset", "load_dataset", "locate"]

# A target of whole numbers is taken for classes up to this many, or if it is named so.
MOST_NUMBERED_CLASSES = 12


@dataclass(frozen=True)
class Dataset:
    """The rows that have a label. Nothing here has been fitted: that is the Encoder's job."""

    name: str
    path: Path
    sha256: str
    layout: Layout
    rows_read: int
    rows: np.ndarray  # for each row, its data row in the file, from 0
    target: Target
    y: np.ndarray  # int32 class indices, or float64 values
    groups: np.ndarray  # rows with one id stay on one side of every split
    features: dict[str, str]
    left_out: dict[str, str]
    columns: dict[str, Column]  # every column but the target
    types: dict[str, ColumnType]
    doubts: dict[str, str]  # why a column that is not in use could not be read with certainty
    help: dict[str, ColumnHelp]
    not_missing: tuple[str, ...]
    notes: tuple[str, ...]
    group_notes: tuple[str, ...]  # which rows a grouped split keeps together
    warnings: tuple[str, ...]

    def time(self, name: str | None) -> np.ndarray:
        """The values that order the rows in time: the named column's, or the only date's."""
        dates = [column for column, type_ in self.types.items() if type_.kind == "date"]
        if name is None and len(dates) != 1:
            found = f"The dates are: {listing(dates)}." if dates else "No column holds dates."
            raise UserError(f"split=time needs split.column, which orders the rows. {found}")
        name = dates[0] if name is None else _Names(self.columns).find(name, "split.column")
        column = self.columns[name]
        if isinstance(column, Categories):
            raise UserError(f"split.column must hold dates or numbers, and '{name}' holds text.")
        if name in self.doubts:
            raise UserError(self.doubts[name])
        return column


def load_dataset(config: DatasetConfig, stop_at_leak: bool = True) -> Dataset:
    """Without `stop_at_leak`, a column that gives the target away is left out instead."""
    path = locate(config)
    expected = [config.target or "", *(config.features or ()), *config.categorical, *config.ignore]
    table = open_table(path, config, [] if config.names else list(filter(None, expected)))

    def first_guess(sample: dict[str, Cells]) -> dict[str, ColumnType]:
        guesses = _guess_types(sample, table.layout, _resolve_names(config, sample, []))
        return {name: guess.type for name, guess in guesses.items()}

    with ThreadPoolExecutor(1) as pool:
        hashing = pool.submit(file_sha256, path)
        surveyed = survey(table, first_guess)
    if not surveyed.rows:
        raise UserError(f"{path.name} has column names and no rows of data.")
    notes, warnings = [_describe(table.layout), *table.notes], table.warnings()
    config = _resolve_names(config, surveyed.sample, notes)
    target_name = str(config.target)

    guesses = _guess_types(surveyed.sample, table.layout, config)
    types = {name: guess.type for name, guess in guesses.items()}
    columns, unreadable = read_columns(surveyed, types)
    rows_read = surveyed.rows
    del surveyed
    pa.default_memory_pool().release_unused()

    target, rows, y = define_target(
        target_name, columns.pop(target_name), types.pop(target_name), config, warnings
    )
    if len(rows) < rows_read:
        for name in columns:
            columns[name] = columns[name][rows]

    # Roles and groups come from the table alone, so that the choice of features moves no row.
    group_notes: list[str] = []
    roles = identity.find_roles(columns, types, table.layout.has_header)
    groups, originals = identity.find_groups(columns, roles, config.group, group_notes, warnings)
    left_out = {n: reason for n in columns if (reason := _why_left_out(n, roles[n], config))}
    used = [name for name in config.features or columns if name not in left_out]
    doubts = {name: guess.doubt for name, guess in guesses.items() if guess.doubt}
    for name in (target_name, *used):
        if name in doubts:
            raise UserError(doubts[name])
        if unreadable[name].count:
            warnings.append(f"'{name}': {guesses[name].type.unreadable}: {unreadable[name]}.")

    exact, near = find_leaks({n: columns[n] for n in used}, target, y, originals, groups)
    leaks = [] if config.features else exact
    if leaks and stop_at_leak:
        raise leak_error(target, leaks)
    left_out |= dict.fromkeys(leaks, LEAK)
    warnings += leak_warnings([name for name in exact + near if name not in leaks])
    warnings += check_balance(target, y)
    features: dict[str, str] = {name: types[name].kind for name in used if name not in leaks}
    if not features:
        reasons = listing(f"{name} ({reason})" for name, reason in left_out.items())
        raise UserError(
            f"No column is left to learn from: {reasons}. List some in dataset.features."
        )

    sha256 = hashing.result()
    if table.layout.sheet is not None:
        sha256 = hashlib.sha256(f"{sha256} {table.layout.sheet}".encode()).hexdigest()
    return Dataset(
        name=config.name or path.name.split(".")[0] or path.name,
        path=path,
        sha256=sha256,
        layout=table.layout,
        rows_read=rows_read,
        rows=rows,
        target=target,
        y=y,
        groups=groups,
        features=features,
        left_out=left_out,
        columns=columns,
        types=types,
        doubts=doubts,
        help=config.columns or {},
        not_missing=config.not_missing,
        notes=tuple(notes),
        group_notes=tuple(group_notes),
        warnings=tuple(warnings),
    )


class _Names:
    """Finds columns by name: as it is spelt, else forgiving case and spaces."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = dict.fromkeys(names)
        self.alike = {name_key(name): name for name in reversed(self.exact)}

    def find(self, name: str, setting: str) -> str:
        if name in self.exact:
            return name
        if name_key(name) not in self.alike:
            raise unknown(f"column in {setting}:", name, self.exact)
        return self.alike[name_key(name)]


def _resolve_names(
    config: DatasetConfig, sample: dict[str, Cells], notes: list[str]
) -> DatasetConfig:
    """The config with a target, and with every column named as the file names it."""
    if len(sample) < 2:
        raise UserError(
            f"Only one column was found ('{next(iter(sample))[:60]}'), and training needs a target "
            "and a feature. If the file has more, set dataset.separator."
        )
    names = _Names(sample)
    if config.target is None:
        last = (
            name
            for name in reversed(sample)
            if "__index_level" not in name and len(filled(sample[name]))
        )
        target = next(last, list(sample)[-1])
        notes.append(f"No dataset.target was given, so the last column, '{target}', is the target.")
    else:
        target = names.find(config.target, "dataset.target")

    def resolve(setting: str) -> tuple[str, ...]:
        found = [names.find(name, f"dataset.{setting}") for name in getattr(config, setting) or ()]
        if target in found and setting in ("features", "ignore"):
            raise UserError(f"'{target}' is the target. Take it out of dataset.{setting}.")
        return tuple(dict.fromkeys(found))

    group = config.group and names.find(config.group, "dataset.group")
    if group == target:
        raise UserError(f"'{target}' is the target, so it cannot be dataset.group.")
    return replace(
        config,
        target=target,
        group=group,
        features=resolve("features") or None,
        categorical=resolve("categorical"),
        numeric=resolve("numeric"),
        ignore=resolve("ignore"),
        columns={names.find(n, "dataset.columns"): h for n, h in (config.columns or {}).items()},
    )


def _guess_types(
    sample: dict[str, Cells], layout: Layout, config: DatasetConfig
) -> dict[str, Guess]:
    target = str(config.target)
    numeric = {*config.numeric, *([target] if config.task == "regression" else [])}
    types = {
        name: infer_type(name, cells, config, name in numeric) for name, cells in sample.items()
    }
    guesses = settle_notation(sample, types, layout, config)
    for name, cells in sample.items():
        type_ = guesses[name].type
        if name == target:
            categorical = _holds_classes(name, cells, type_, config)
        else:
            codes = type_.kind == "numeric" and name not in numeric
            categorical = name in config.categorical or (codes and _holds_codes(name, cells))
        if categorical:
            chosen = replace(categorical_type(cells, config), decimal=type_.decimal)
            if type_.kind == "numeric":
                chosen = chosen.also_missing(["-", "--", "."])  # among numbers these are no label
            guesses[name] = Guess(replace(chosen, match_case=False) if name == target else chosen)
    return guesses


def _holds_codes(name: str, cells: Cells) -> bool:
    """Whether numbers stand for categories, as in store_id."""
    return identity.is_named_as_id(name) and len(cells.unique()) < min(1000, len(cells) / 10)


def _holds_classes(name: str, cells: Cells, type_: ColumnType, config: DatasetConfig) -> bool:
    if config.task in ("binary", "multiclass") or name in config.categorical:
        return True
    if type_.kind == "date":
        raise UserError(f"The target '{name}' holds dates. Choose another with dataset.target.")
    if type_.kind == "categorical":
        return True
    words = Tally()
    values = read_numbers(cells, type_, words)
    values = values[~np.isnan(values)]
    if config.task == "regression" or name in config.numeric:
        if words.count > len(values):
            raise UserError(f"Regression needs numbers, and '{name}' has other text in {words}.")
        return False
    distinct = len(np.unique(values))
    named = re.search(r"class|categor|label|species|digit", name, re.I)
    few = distinct <= len(values) / 2 and (distinct <= MOST_NUMBERED_CLASSES or bool(named))
    configured = bool(config.labels or config.positive)
    return configured or distinct <= 2 or (few and not (values % 1).any())


def _why_left_out(name: str, role: str | None, config: DatasetConfig) -> str | None:
    if config.features is not None:
        return None if name in config.features else "not in dataset.features"
    if name in config.ignore:
        return "in dataset.ignore"
    if name == config.group:
        return "groups the rows"
    return None if name in config.categorical or name in config.numeric else role


def _describe(layout: Layout) -> str:
    if layout.format != "text":
        return f"Read as {layout.format}" + (f", sheet '{layout.sheet}'." if layout.sheet else ".")
    words = {character: word for word, character in SEPARATORS.items()}
    separator = words.get(str(layout.separator), repr(layout.separator))
    return f"Read as {separator}-separated text, {layout.encoding}."
