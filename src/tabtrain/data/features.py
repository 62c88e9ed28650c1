"""One source column as the network sees it: what training found in it, and its encoded columns."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tabtrain.data.cells import DAY, category_key
from tabtrain.data.columns import Categories, Column, ColumnType, Kind

MOST_CATEGORIES = 100
MOST_RARE_REMEMBERED = 10_000
ROWS_FOR_QUANTILES = 200_000
LARGEST = float(np.finfo(np.float32).max)
YEAR = 365.2425
DECILES = np.arange(1, 10) / 10

# Each takes days since 1970. Cycles are points on a circle, so December lies next to January.
DATE_PARTS = {
    "days": lambda days: days,
    "year sin": lambda days: np.sin(2 * np.pi * np.floor(days) / YEAR),
    "year cos": lambda days: np.cos(2 * np.pi * np.floor(days) / YEAR),
    "weekday": lambda days: (np.floor(days) + 3) % 7,
    "hour": lambda days: np.round(days % 1 * 24, 4),
}


@dataclass(frozen=True)
class Feature:
    """Summaries of the training rows. Dates are in seconds since 1970."""

    name: str
    type: ColumnType
    help: str | None = None
    unit: str | None = None
    blank_share: float = 0.0
    # The share of the filled cells in each category (and then, if any, in the pooled rare ones),
    # or in each of the bins that `np.searchsorted(quantiles, value)` gives.
    shares: list[float] = field(default_factory=list)

    parts: list[str] = field(default_factory=list)  # those that vary: "value", or DATE_PARTS
    quantiles: list[float] = field(default_factory=list)
    usual: list[float] = field(default_factory=list)  # low and high of the bulk
    plausible: list[float] = field(default_factory=list)  # past these, a value is far out

    categories: list[str] = field(default_factory=list)
    # Checksums of the pooled categories: they tell rare from unseen without keeping the values.
    rare: list[int] = field(default_factory=list)

    @property
    def kind(self) -> Kind:
        return self.type.kind

    @property
    def had_blanks(self) -> bool:
        return self.blank_share > 0

    @property
    def scaled_names(self) -> list[str]:
        return [self.name if part == "value" else f"{self.name} ({part})" for part in self.parts]

    @property
    def flag_names(self) -> list[str]:
        levels = [*self.categories, "(other)"]
        names = [f"{self.name}={levels[level]}" for level in self._flagged_levels]
        return names + [f"{self.name} (missing)"] * (0 < self.blank_share < 1)

    @property
    def _flagged_levels(self) -> range:
        levels = len(self.shares) if self.kind == "categorical" else 0
        return range(levels) if levels > 2 else range(1, levels)

    def encode(self, column: Column, scaled: np.ndarray, flags: np.ndarray) -> None:
        """Fill `scaled` [len(scaled_names), rows] and `flags` [len(flag_names), rows]."""
        if isinstance(column, Categories):
            blank = column.codes < 0
            # A row for each level, then one for unseen categories and one for blanks. Where
            # training had no such row, it gets the average, so that it favours no category.
            table = np.vstack([np.eye(len(self.shares)), self.shares, self.shares])
            table[-1] *= not self.had_blanks
            table = table[:, self._flagged_levels].T.astype(np.float32)
            flags[: len(table)] = table[:, self.levels(column)]
        else:
            column = self.type.without_codes(column)
            blank = np.isnan(column)
            for row, part in zip(scaled, self.parts, strict=True):
                row[:] = _part(column, part)
        if 0 < self.blank_share < 1:
            flags[-1] = blank

    def levels(self, column: Categories) -> np.ndarray:
        """Each row's position in `categories`: one past them if it is another, -1 if blank."""
        known = {self._key(name): level for level, name in enumerate(self.categories)}
        used = np.flatnonzero(column.counts())
        levels = np.full(len(column.values) + 1, -1)
        levels[used] = [known.get(self._key(column.values[i]), len(known)) for i in used]
        return levels[column.codes]

    def unseen(self, column: Categories) -> np.ndarray:
        """Which rows hold a category that training never saw."""
        seen = {*self.rare, *map(self._checksum, self.categories)}
        knows_all = len(self.rare) < MOST_RARE_REMEMBERED
        new = [knows_all and self._checksum(value) not in seen for value in column.values]
        return np.array([*new, False])[column.codes]

    def far_out(self, column: np.ndarray) -> np.ndarray:
        """Which rows hold a value far outside the bulk of the training values."""
        return (column < self.plausible[0]) | (column > self.plausible[1])

    def usual_range(self) -> str:
        return " to ".join(map(self.type.show, self.usual))

    def _key(self, category: str) -> str:
        return category_key(category, self.type.match_case)

    def _checksum(self, category: str) -> int:
        return zlib.crc32(self._key(category).encode(errors="replace"))

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Feature":
        return replace(cls(**saved), type=ColumnType.from_json(saved["type"]))


def fit_feature(feature: Feature, column: Column) -> Feature:
    """`feature` with the summaries of these training values."""
    if isinstance(column, Categories):
        return _fit_categories(feature, column)
    filled = column[~np.isnan(column)]
    feature = replace(feature, blank_share=1 - len(filled) / len(column))
    if not len(filled):
        return feature
    ends = np.array([filled.min(), filled.max()])
    sample = np.sort(filled[:: len(filled) // ROWS_FOR_QUANTILES + 1]).clip(-LARGEST, LARGEST)
    if feature.kind == "date":
        moments = np.append(sample, ends)
        parts = [part for part in DATE_PARTS if np.ptp(_part(moments, part).astype(np.float32))]
    else:
        parts = ["value"] if np.ptp(_part(ends, "value").astype(np.float32).astype(float)) else []
    deciles = np.quantile(sample, DECILES).tolist()
    low, high = np.quantile(sample, [0.02, 0.98], method="nearest").tolist()
    if low == high:  # nearly all rows hold one value, so the others are what the column is for
        low, high = ends.tolist()
    quantiles = sorted(set(deciles))
    counts = np.diff(np.searchsorted(sample, quantiles, "right"), prepend=0, append=len(sample))
    return replace(
        feature,
        parts=parts,
        quantiles=quantiles,
        shares=(counts / len(sample)).tolist(),
        usual=[low, high],
        plausible=_plausible(low, high, sample, feature.kind),
    )


def _plausible(low: float, high: float, ordered: np.ndarray, kind: Kind) -> list[float]:
    """Well past the bulk, from `low` to `high`; or past what the column evidently cannot be."""
    width = high - low
    least, most = max(low - 1.5 * width, -LARGEST), min(high + 1.5 * width, LARGEST)
    if np.isin(ordered, (0, 1)).all():
        return [0.0, 1.0]
    if kind == "numeric" and low > width / 2:  # a size, such as a weight or a blood pressure
        return [max(least, low / 3), most]
    return [max(least, 0.0) if ordered[0] >= 0 else least, most]


def _part(values: np.ndarray, part: str) -> np.ndarray:
    return values.clip(-LARGEST, LARGEST) if part == "value" else DATE_PARTS[part](values / DAY)


def _fit_categories(feature: Feature, column: Categories) -> Feature:
    # Ordered by key and count, never by position in the file, which test rows could change.
    counts: dict[str, int] = {}
    spelt: dict[str, str] = {}
    for value, count in zip(column.values, column.counts().tolist(), strict=True):
        if count:
            key = feature._key(value)
            counts[key] = counts.get(key, 0) + count
            spelt.setdefault(key, value)
    ranked = sorted(counts, key=lambda key: (-counts[key], key))
    enough = np.clip(len(column) // 200, 2, 10)
    kept = [key for key in ranked[: MOST_CATEGORIES - 1] if counts[key] >= enough]
    if len(ranked) <= max(3, len(kept) + 1):  # nothing is gained by pooling
        kept = ranked
    rare, filled = ranked[len(kept) :], sum(counts.values())
    sizes = [counts[key] for key in sorted(kept)] + [sum(map(counts.__getitem__, rare))] * bool(
        rare
    )
    return replace(
        feature,
        blank_share=1 - filled / len(column),
        categories=[spelt[key] for key in sorted(kept)],
        shares=[size / filled for size in sizes],
        rare=sorted(feature._checksum(spelt[key]) for key in rare[:MOST_RARE_REMEMBERED]),
    )
