"""Read a whole table into typed columns, without holding its text in memory.

A long file is converted as it is read, under types guessed from its start. A column that the
whole file shows to be of another type is read a second time.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tabtrain.data.columns import Cells, Column, ColumnType, Tally, read_categories, read_numbers
from tabtrain.data.sampling import Sampler
from tabtrain.data.table import Table
from tabtrain.errors import UserError
from tabtrain.machine import in_threads, require_memory, usable_cores

# Up to this much text is kept until the types are known.
MOST_BYTES_KEPT = 30_000_000
FEWER_ROWS = "Use fewer rows or columns, or a machine with more memory."


class GrowingColumn:
    def __init__(self, type_: ColumnType, expected_rows: int) -> None:
        self.type, self.unreadable = type_, Tally()
        self._texts: list[Cells] = []
        self._numbers, self._rows = np.empty(0 if type_.kind == "categorical" else expected_rows), 0

    def add(self, cells: Cells) -> None:
        if self.type.kind == "categorical":
            self._texts.append(cells.combine_chunks().dictionary_encode())
            return
        start, self._rows = self._rows, self._rows + len(cells)
        if self._rows > len(self._numbers):
            self._numbers = np.concatenate([self._numbers[:start], np.empty(self._rows)])
        self._numbers[start : self._rows] = read_numbers(cells, self.type, self.unreadable)

    def finish(self) -> Column:
        if self.type.kind == "categorical":
            return read_categories(pa.chunked_array(self._texts), self.type)
        return self._numbers[: self._rows]


class Survey(NamedTuple):
    rows: int
    sample: dict[str, Cells]
    begun: dict[str, GrowingColumn]  # converted under the first guess
    chunks: Callable[[], Iterable[pa.Table]]


def survey(table: Table, guess: Callable[[dict[str, Cells]], Mapping[str, ColumnType]]) -> Survey:
    """Read the file once. `guess` gives each column's type from a sample."""
    require_memory(table.size / 2, "Reading the table", FEWER_ROWS)
    names, rows = table.layout.names, 0
    sampler = Sampler(names)

    def sampled() -> Iterator[pa.Table]:
        nonlocal rows
        for chunk in table.chunks():
            rows += len(chunk)
            # The columns, and as much again for splitting and encoding them.
            require_memory(16 * rows * len(names), f"A table of {rows:,} rows or more", FEWER_ROWS)
            sampler.add(chunk)
            yield chunk

    chunks, kept, size = sampled(), [], 0
    for chunk in chunks:
        kept.append(chunk)
        if (size := size + chunk.nbytes) > MOST_BYTES_KEPT:
            break
    else:
        return Survey(rows, sampler.cells() if rows else {}, {}, lambda: kept)
    # Generous, since room that is never filled takes no memory.
    begun, expected = {}, 2 * rows * table.size // size
    with contextlib.suppress(UserError):  # only the whole file may be refused
        begun = {n: GrowingColumn(type_, expected) for n, type_ in guess(sampler.cells()).items()}
    _convert(chain((kept.pop(0) for _ in range(len(kept))), chunks), names, begun)
    return Survey(rows, sampler.cells(), begun, table.chunks)


def read_columns(
    surveyed: Survey, types: Mapping[str, ColumnType]
) -> tuple[dict[str, Column], dict[str, Tally]]:
    """Every column, and the cells in each that were not numbers or dates."""
    right = {name for name, column in surveyed.begun.items() if column.type == types[name]}
    again = {n: GrowingColumn(type_, surveyed.rows) for n, type_ in types.items() if n not in right}
    if again:
        _convert(surveyed.chunks(), list(types), again)
    growing = [again.get(name) or surveyed.begun[name] for name in types]
    columns = dict(zip(types, in_threads(GrowingColumn.finish, growing), strict=True))
    return columns, {name: column.unreadable for name, column in zip(types, growing, strict=True)}


def _convert(
    chunks: Iterable[pa.Table], names: list[str], columns: Mapping[str, GrowingColumn]
) -> None:
    """Each chunk is converted while the next is parsed: Arrow and NumPy release the interpreter."""
    positions = [i for i, name in enumerate(names) if name in columns]
    growing = [columns[names[i]] for i in positions]
    with ThreadPoolExecutor(usable_cores()) as pool:
        underway: Iterable[None] = ()
        for chunk in chunks:
            list(underway)
            underway = pool.map(GrowingColumn.add, growing, chunk.select(positions).columns)
        list(underway)
