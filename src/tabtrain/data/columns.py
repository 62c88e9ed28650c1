"""Turn a column of cells into numbers or categories.

Cells are a list of strings or an Arrow array. `bulk.py` converts an array's plainly written cells;
all others go through `cells.py`, once per distinct text. A list never loads Arrow.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from tabtrain.data import cells as cell
from tabtrain.errors import listing

Kind = Literal["numeric", "categorical", "date"]
Cells = Any  # list[str], pyarrow.Array or pyarrow.ChunkedArray

# Past this many distinct values a column is an identifier, and its spellings are not compared.
MOST_SPELLINGS = 100_000
EXAMPLES = 3


@dataclass(frozen=True)
class ColumnType:
    """How a column's cells are read."""

    kind: Kind
    missing: tuple[str, ...] = ()
    decimal: str = "."
    suffix: str | None = None  # the unit that stands in the cells, as in '70 kg'
    clock: bool = False  # times such as 12:30, read as seconds
    date_order: str | None = None
    match_case: bool = False

    def parse(self, text: str) -> float | None:
        """The number in a numeric or date cell: NaN if it is missing, None if it is unreadable."""
        if cell.is_blank(text) or cell.clean(text) in self.missing:
            return math.nan
        if self.kind == "date":
            return cell.parse_date(text, self.date_order)
        if self.clock and (seconds := cell.parse_clock(text)) is not None:
            return seconds
        return cell.parse_number(text, self.decimal, self.suffix)

    def without_codes(self, numbers: np.ndarray) -> np.ndarray:
        """NaN in place of the numbers that mark a missing value, however they were spelt."""
        marks = (cell.parse_number(mark) for mark in self.missing if mark not in cell.MISSING)
        codes = [code for code in marks if code is not None]
        return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers

    def also_missing(self, marks: Iterable[object]) -> "ColumnType":
        return replace(self, missing=(*self.missing, *map(cell.as_text, marks)))

    def show(self, value: float) -> str:
        """A number, date or time as a person would type it."""
        if self.kind == "date":
            return str(np.datetime64(int(value), "s")).removesuffix("T00:00:00").replace("T", " ")
        if self.clock:
            return f"{value // 3600:02.0f}:{value // 60 % 60:02.0f}:{value % 60:02.0f}"
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"

    @property
    def unreadable(self) -> str:
        return f"not a {'date' if self.kind == 'date' else 'finite number'}, so read as missing"

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "ColumnType":
        return replace(cls(**saved), missing=tuple(saved["missing"]))


@dataclass(frozen=True)
class Categories:
    codes: np.ndarray  # int32 [rows]: a position in `values`, or -1 where missing
    values: list[str]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Categories":
        return Categories(self.codes[rows], self.values)

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]


# Numbers and dates (seconds since 1970) are float64, with NaN where missing.
Column = np.ndarray | Categories


def as_numbers(column: Column) -> np.ndarray:
    """Any column as floats that are equal where its values are, and NaN where it is missing."""
    if isinstance(column, Categories):
        return np.where(column.codes < 0, np.nan, column.codes)
    return column


@dataclass
class Tally:
    """How many cells had some fault, with the first few of them."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, count: int, examples: list[str]) -> None:
        self.count += count
        self.examples = list(dict.fromkeys(self.examples + examples[:EXAMPLES]))[:EXAMPLES]

    def __str__(self) -> str:
        quoted = listing(f"'{cell.clean(text)[:40]}'" for text in self.examples)
        return counted(self.count, "cell") + (f" ({quoted})" if quoted else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def read_numbers(cells: Cells, type_: ColumnType, unreadable: Tally) -> np.ndarray:
    """A numeric or date column. Words and infinities become NaN, and are added to `unreadable`."""
    if isinstance(cells, list):
        numbers, rest = np.full(len(cells), np.nan), np.arange(len(cells))
    else:
        from tabtrain.data import bulk

        numbers = (
            bulk.dates(cells, type_.parse)
            if type_.kind == "date"
            else bulk.numbers(cells, type_.decimal)
        )
        rest = np.flatnonzero(~np.isfinite(numbers))
    if len(rest):
        numbers = np.require(numbers, requirements="W")  # Arrow's own may be read-only
        codes, texts = _distinct(cells if isinstance(cells, list) else cells.take(rest))
        parsed = [type_.parse(text) for text in texts]
        faulty = np.array([value is None or math.isinf(value) for value in parsed])
        numbers[rest] = np.where(faulty, np.nan, np.array(parsed, dtype=float))[codes]
        unreadable.add(int(faulty[codes].sum()), [texts[i] for i in np.flatnonzero(faulty)])
    return type_.without_codes(numbers)


def read_categories(cells: Cells, type_: ColumnType) -> Categories:
    """Spellings of one category are merged, under the most frequent of them."""
    codes, texts = _distinct(cells)
    if len(texts) > MOST_SPELLINGS:
        blank = [i for i, text in enumerate(texts) if not text or text in type_.missing]
        return Categories(np.where(np.isin(codes, blank), np.int32(-1), codes), texts)
    # The usual marks count only as they are spelt: 'Na' is sodium. The user's own forgive case.
    marks = {cell.category_key(mark) for mark in type_.missing if mark not in cell.MISSING}
    spellings: dict[str, Counter[str]] = {}
    keys: list[str | None] = []
    for text, count in zip(
        map(cell.clean, texts), np.bincount(codes, minlength=len(texts)).tolist(), strict=True
    ):
        key = cell.category_key(text, type_.match_case)
        missing = not text or text in type_.missing or key.casefold() in marks
        keys.append(None if missing else key)
        if not missing:
            spellings.setdefault(key, Counter())[text] += count
    position: dict[str | None, int] = {key: i for i, key in enumerate(spellings)}
    merged = np.array([position.get(key, -1) for key in keys], dtype=np.int32)
    return Categories(merged[codes], [seen.most_common(1)[0][0] for seen in spellings.values()])


def read_column(cells: Cells, type_: ColumnType, unreadable: Tally) -> Column:
    if type_.kind == "categorical":
        return read_categories(cells, type_)
    return read_numbers(cells, type_, unreadable)


def _distinct(cells: Cells) -> tuple[np.ndarray, list[str]]:
    """The distinct texts, and for each cell its position among them."""
    if not isinstance(cells, list):
        from tabtrain.data import bulk

        return bulk.distinct(cells)
    position: dict[str, int] = {}
    codes = [position.setdefault(text, len(position)) for text in cells]
    return np.array(codes, dtype=np.int32), list(position)


def negative_codes(numbers: np.ndarray, kept: tuple[str, ...]) -> list[float]:
    """Much-repeated negative numbers far below all others, such as -999: marks for 'missing'."""
    if not (numbers <= -9).any() or np.count_nonzero(numbers == np.nanmin(numbers)) < 3:
        return []
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    repeated = (counts >= max(3, len(numbers) / 1000)) & (values <= -9) & (values % 1 == 0)
    for many in (3, 2, 1):
        rest = values[many:]
        if len(rest) < 2 or not repeated[:many].all():
            continue
        gap = rest[0] - values[many - 1]
        spread = np.subtract(*np.quantile(rest, [0.75, 0.25]))
        if gap > 5 * np.median(np.diff(rest)) and (rest[0] >= 0 or gap > 2 * spread):
            real = [cell.parse_number(text) for text in kept]
            return [code for code in values[:many].tolist() if code not in real]
    return []


def code_warning(names: list[str], codes: Iterable[float]) -> str:
    where, shown = listing(f"'{name}'" for name in names), ",".join(map(cell.as_text, codes))
    return f"{shown} is read as missing in {where}. If it is real: dataset.not_missing=[{shown}]."
