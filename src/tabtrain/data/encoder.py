"""Source columns to the network's input. All of it is fitted on training rows, without labels."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.config.dataset import ColumnHelp
from tabtrain.data.columns import Column, code_warning, counted, negative_codes
from tabtrain.data.features import LARGEST, Feature, fit_feature
from tabtrain.data.layout import Layout
from tabtrain.errors import UserError, listing
from tabtrain.machine import require_memory

if TYPE_CHECKING:
    from tabtrain.data.dataset import Dataset

CELLS_AT_ONCE = 4_000_000
# A value is wild when it lies this many times the bulk's width outside the bulk.
WILD = 20


@dataclass(frozen=True)
class Encoder:
    columns: tuple[Feature, ...]
    layout: Layout  # of the training file: it breaks ties when another file is read
    target_name: str  # tells which column a file without header or labels lacks
    # What only the training rows could tell. Show these beside the Dataset's own.
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @classmethod
    def fit(cls, dataset: "Dataset", rows: np.ndarray) -> "Encoder":
        features, left_out, wild = [], {}, []
        coded: dict[tuple[float, ...], list[str]] = {}
        for name in dataset.features:
            column, type_ = dataset.columns[name][rows], dataset.types[name]
            numeric = isinstance(column, np.ndarray) and type_.kind == "numeric"
            if numeric and (codes := negative_codes(np.asarray(column), dataset.not_missing)):
                coded.setdefault(tuple(codes), []).append(name)
                type_ = type_.also_missing(codes)
                column = type_.without_codes(np.asarray(column))
            about = dataset.help.get(name, ColumnHelp())
            blank = Feature(name, type_, about.help, about.unit or type_.suffix)
            feature = fit_feature(blank, column)
            if not (feature.scaled_names or feature.flag_names):
                left_out[name] = "constant in the training rows"
                continue
            features.append(feature)
            if numeric and (count := _wild_rows(feature, np.asarray(column))):
                wild.append(
                    f"'{name}' in {counted(count, 'row')} (usually {feature.usual_range()})"
                )
        warnings = [code_warning(names, codes) for codes, names in coded.items()]
        if wild:
            warnings.append(f"Values far out of range, used as they are: {_first_few(wild)}.")
        if not features:
            raise UserError(f"No column varies in the training rows: {listing(left_out)}.")
        return cls(tuple(features), dataset.layout, dataset.target.name, left_out, tuple(warnings))

    @property
    def features(self) -> dict[str, str]:
        return {feature.name: feature.kind for feature in self.columns}

    @cached_property
    def names(self) -> list[str]:
        scaled = [name for feature in self.columns for name in feature.scaled_names]
        return scaled + [name for feature in self.columns for name in feature.flag_names]

    @property
    def scaled(self) -> np.ndarray:
        """bool [width]: True for numbers and date parts, which come first; False for flags."""
        return np.arange(len(self.names)) < sum(len(feature.parts) for feature in self.columns)

    @cached_property
    def sources(self) -> dict[str, list[int]]:
        """The encoded positions of each source column."""
        return {
            feature.name: [*range(scaled.start, scaled.stop), *range(flags.start, flags.stop)]
            for feature, scaled, flags in self._places
        }

    @cached_property
    def _places(self) -> list[tuple[Feature, slice, slice]]:
        places, scaled, flags = [], slice(0, 0), slice(0, int(self.scaled.sum()))
        for feature in self.columns:
            scaled = slice(scaled.stop, scaled.stop + len(feature.parts))
            flags = slice(flags.stop, flags.stop + len(feature.flag_names))
            places.append((feature, scaled, flags))
        return places

    def encode_dataset(self, dataset: "Dataset", rows: np.ndarray) -> np.ndarray:
        require_memory(
            4 * len(rows) * len(self.names),
            f"Encoding {len(rows):,} rows as {len(self.names):,} columns",
            "Use fewer rows, or leave out columns with many categories (dataset.ignore).",
        )
        return self.encode(dataset.columns, rows)

    def encode(self, columns: Mapping[str, Column], rows: np.ndarray | None = None) -> np.ndarray:
        """float32 [rows, width]: unscaled numbers with NaN where missing, then the flags."""
        if rows is None:
            rows = np.arange(len(columns[self.columns[0].name]))
        encoded = np.empty((len(rows), len(self.names)), dtype=np.float32)
        step = max(4096, CELLS_AT_ONCE // len(self.names))
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            # Filled column by column, so built transposed, a cache-sized block at a time.
            block = np.empty((len(self.names), len(some)), dtype=np.float32)
            for feature, scaled, flags in self._places:
                feature.encode(columns[feature.name][some], block[scaled], block[flags])
            encoded[start : start + step] = block.T
        return encoded

    def to_json(self) -> dict[str, Any]:
        return {
            "columns": list(map(asdict, self.columns)),
            "layout": asdict(self.layout),
            "target_name": self.target_name,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Encoder":
        columns = tuple(map(Feature.from_json, saved["columns"]))
        return cls(columns, Layout(**saved["layout"]), saved["target_name"])


def _first_few(texts: list[str]) -> str:
    return ", ".join(texts[:3]) + (f" and {len(texts) - 3} more columns" if texts[3:] else "")


def _wild_rows(feature: Feature, column: np.ndarray) -> int:
    """Counted, not quoted: warnings go into the run folder, which holds no row's values."""
    low, high = feature.usual
    reach = min(WILD * (high - low), LARGEST)
    return int(np.count_nonzero((column < low - reach) | (column > high + reach)))
