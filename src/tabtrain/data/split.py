"""Which rows train, validate and test. It depends on the table, its target and the split's seed."""

import hashlib
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabtrain.config.dataset import SplitConfig
from tabtrain.data.columns import counted
from tabtrain.data.dataset import Dataset
from tabtrain.errors import UserError, listing

FOLDS = 5
MOST_ROWS_TO_CROSS_VALIDATE = 100_000
MOST_ROWS_HELD = 100_000
FEWEST_TRAINING_ROWS = 4


class Fold(NamedTuple):
    """Positions in `Split.train`."""

    fit: np.ndarray
    held: np.ndarray


@dataclass(frozen=True)
class Split:
    train: np.ndarray  # positions in the dataset's rows
    test: np.ndarray
    folds: tuple[Fold, ...]
    # For each training row the part in which it is held, or -1. The epoch, threshold and
    # temperature that score a part are chosen on the other parts.
    parts: np.ndarray
    sha256: str
    description: str
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def split_dataset(dataset: Dataset, config: SplitConfig) -> Split:
    dealer = _Dealer(dataset, config)
    warnings: list[str] = []
    time = dataset.time(config.column) if config.kind == "time" else None
    train, test = _hold_out_test(dealer, config, time, warnings)
    units = dealer.count_groups(train)
    if len(train) < FEWEST_TRAINING_ROWS or units < 2:
        raise _too_few(dataset, len(train), units)

    large = len(train) > MOST_ROWS_TO_CROSS_VALIDATE
    wants_folds = config.kind == "kfold" or config.folds or config.repeats > 1
    if config.validation_size or (large and not wants_folds):
        share = config.validation_size or min(0.1, MOST_ROWS_HELD / len(train))
        train, fitted = _put_held_rows_last(dealer, train, share, time, config)
        folds = [Fold(np.arange(fitted), np.arange(fitted, len(train)))]
        slices = min(FOLDS, dealer.count_groups(train[fitted:]))
        if slices < 2 or not fitted:
            raise _too_few(dataset, len(train), units)
        parts = np.concatenate([np.full(fitted, -1), dealer.deal(train[fitted:], [1] * slices)])
        description = f"{len(train) - fitted:,} held-out rows"
    else:
        count = config.folds or max(2, min(FOLDS, units, len(train) // 2))
        if count > units:
            raise UserError(f"split.folds={count} is too many for {units} independent rows.")
        if time is None:
            deals = [dealer.deal(train, [1] * count) for _ in range(config.repeats)]
            parts = deals[0]
            folds = [_fold(deal != p, deal == p) for deal in deals for p in range(count)]
            repeated = f", repeated {config.repeats} times" * (config.repeats > 1)
            description = f"{count}-fold cross-validation{repeated}"
        else:
            parts = _blocks_in_time(time[train], count + 1) - 1
            folds = [_fold(parts < p, parts == p) for p in range(parts.max() + 1)]
            description = f"{len(folds)} folds forward in time"

    warnings += _absent_classes(dataset, train, test)
    digest = hashlib.sha256()
    for rows in (train, test, *(fold.held for fold in folds)):
        digest.update(np.append(rows, -1).astype("<i8").data)
    parts = parts.astype(np.int32)
    notes = () if config.plain or time is not None else dataset.group_notes
    return Split(
        train, test, tuple(folds), parts, digest.hexdigest(), description, notes, tuple(warnings)
    )


def _fold(fit: np.ndarray, held: np.ndarray) -> Fold:
    return Fold(np.flatnonzero(fit), np.flatnonzero(held))


def _hold_out_test(
    dealer: "_Dealer", config: SplitConfig, time: np.ndarray | None, warnings: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    rows = np.arange(len(dealer.groups))
    if time is not None:
        if undated := int(np.isnan(time).sum()):
            warnings.append(f"split=time leaves out {counted(undated, 'row')} without a time.")
        rows = np.argsort(time, kind="stable")[: len(rows) - undated]
        cut = _cut_in_time(time[rows], config.test_size)
        return rows[:cut], rows[cut:]
    if config.kind != "holdout":
        return rows, rows[:0]
    if config.plain:
        shuffled = np.random.RandomState(config.seed).permutation(len(rows))
        tested = math.ceil(config.test_size * len(rows))
        return shuffled[tested:], shuffled[:tested]
    side = dealer.deal(rows, [1 - config.test_size, config.test_size])
    return rows[side == 0], rows[side == 1]


def _put_held_rows_last(
    dealer: "_Dealer", train: np.ndarray, share: float, time: np.ndarray | None, config: SplitConfig
) -> tuple[np.ndarray, int]:
    """The training rows in their new order, and how many of them are fitted on."""
    if time is not None:
        return train, _cut_in_time(time[train], share)
    if config.plain and config.validation_size:
        return train, math.floor(len(train) * (1 - share))
    held = dealer.deal(train, [1 - share, share]) == 1
    return np.concatenate([train[~held], train[held]]), int((~held).sum())


def _moments(time: np.ndarray, fewest: int) -> np.ndarray:
    """Where sorted times change. Rows of one moment are never parted."""
    changes = np.flatnonzero(np.diff(time)) + 1
    if len(changes) < fewest:
        raise UserError(
            "split=time has too few different times to train, validate and test on. "
            "Choose a finer split.column, or use split=holdout."
        )
    return changes


def _cut_in_time(time: np.ndarray, last_share: float) -> int:
    changes = _moments(time, 1)
    return int(changes[np.abs(changes - len(time) * (1 - last_share)).argmin()])


def _blocks_in_time(time: np.ndarray, count: int) -> np.ndarray:
    changes = _moments(time, 2)
    cuts = sorted({_cut_in_time(time, i / count) for i in range(1, count)})
    return np.searchsorted(cuts if len(cuts) > 1 else changes[-2:], np.arange(len(time)), "right")


class _Dealer:
    """Deals rows into parts: whole groups, with each class or range of values spread evenly."""

    def __init__(self, dataset: Dataset, config: SplitConfig) -> None:
        ungrouped = config.plain or config.kind == "time"
        self.groups = np.arange(len(dataset.y)) if ungrouped else dataset.groups
        self.random = np.random.RandomState(config.seed)  # its stream never changes
        y = dataset.y
        if dataset.target.task == "regression":
            means = np.bincount(self.groups, y) / np.bincount(self.groups)
            bins = np.clip(len(means) // 25, 1, 10)
            strata = np.searchsorted(np.quantile(means, np.arange(1, bins) / bins), means)
        else:
            # A group counts as its rarest class, which is the one that most needs spreading.
            rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))
            strata = np.full(self.groups.max() + 1, len(rarity))
            np.minimum.at(strata, self.groups, rarity[y])
        self.strata = strata.astype(np.int16)

    def count_groups(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.groups[rows])))

    def deal(self, rows: np.ndarray, weights: list[float]) -> np.ndarray:
        """The part of each row. Parts get rows in proportion to `weights`."""
        shares = np.array(weights) / sum(weights)
        sizes = np.bincount(self.groups[rows], minlength=len(self.strata))
        order = self.random.permutation(len(sizes))
        order = order[sizes[order] > 0]
        order = order[np.argsort(self.strata[order], kind="stable")]
        part = np.zeros(len(sizes), dtype=np.int16)
        owed = np.zeros(len(shares))  # what rounding has left over from the strata so far
        for stratum in np.split(order, np.flatnonzero(np.diff(self.strata[order])) + 1):
            total = sizes[stratum].sum()
            room = shares * total
            # Large groups and rare classes are placed one by one, where there is most room.
            coarse = sizes[stratum] > total / 40
            by_size = np.argsort(-np.log2(sizes[stratum[coarse]]).astype(int), kind="stable")
            for group in stratum[coarse][by_size]:
                part[group] = np.argmax(room + np.clip(owed, -1, 1) * shares.min() / 2)
                room[part[group]] -= sizes[group]
            if len(fine := stratum[~coarse]):
                ends = np.cumsum(np.maximum(room + np.clip(owed, -1, 1), 1e-9))
                filled = np.cumsum(sizes[fine])
                middles = (filled - sizes[fine] / 2) / filled[-1]
                part[fine] = np.searchsorted(ends / ends[-1], middles)
                room -= np.bincount(part[fine], sizes[fine], len(shares))
            owed += room
        for empty in np.flatnonzero(np.bincount(part[order], minlength=len(shares)) == 0):
            fullest = order[part[order] == np.bincount(part[order]).argmax()]
            part[fullest[-1]] = empty  # the last belongs to the most common class
        return part[self.groups[rows]]


def _too_few(dataset: Dataset, rows: int, groups: int) -> UserError:
    together = f", in {counted(groups, 'group')} that must stay together" * (groups < rows)
    return UserError(
        f"Too few rows to train and validate: {rows} of {len(dataset.y)} are left for "
        f"training{together}. Add rows, or hold out fewer (split=none holds out no test rows)."
    )


def _absent_classes(dataset: Dataset, train: np.ndarray, test: np.ndarray) -> list[str]:
    classes = np.array(dataset.target.classes, dtype=object)
    warnings = []
    for side, rows in (("training", train), ("test", test)):
        if len(classes) and len(rows):
            absent = classes[np.bincount(dataset.y[rows], minlength=len(classes)) == 0]
            if side == "training" and len(classes) - len(absent) < 2:
                raise UserError(
                    f"The training rows hold a single class: none is {listing(absent)}. "
                    "Add such rows, or choose another split."
                )
            if len(absent):
                warnings.append(f"No {side} row has the class {listing(absent)}.")
    return warnings
