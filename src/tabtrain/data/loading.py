"""Read a whole table into typed columns, in two passes so that its text need not fit in memory."""

import itertools
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tabtrain.data.bulk import filled
from tabtrain.data.columns import (
    Cells,
    Column,
    ColumnType,
    Tally,
    read_categories,
    read_numbers,
)
from tabtrain.data.table import Table
from tabtrain.machine import require_memory, usable_cores

SAMPLE_ROWS = 10_000
# Up to this size the text is kept from the first pass; a larger file is parsed again.
MOST_BYTES_KEPT = 500_000_000
FEWER_ROWS = "Use fewer rows or columns, or a machine with more memory."


class Survey(NamedTuple):
    rows: int
    sample: dict[str, Cells]  # rows from all over the file, since many are sorted
    chunks: Iterable[pa.Table]  # for the second pass


def survey(table: Table) -> Survey:
    require_memory(table.size / 2, "Reading the table", FEWER_ROWS)
    names, random = table.layout.names, np.random.default_rng(0)
    kept: list[pa.Table] = []
    drawn: list[pa.Table] = []
    rows, share = 0, 1.0
    for chunk in table.chunks():
        rows += len(chunk)
        if table.size <= MOST_BYTES_KEPT:
            kept.append(chunk)
        drawn.append(chunk if share == 1 else chunk.filter(random.random(len(chunk)) < share))
        if (count := sum(map(len, drawn))) > 2 * SAMPLE_ROWS:
            drawn = [pa.concat_tables(drawn).filter(random.random(count) < SAMPLE_ROWS / count)]
            share *= SAMPLE_ROWS / count
    if not rows:
        return Survey(0, {}, ())
    sample = dict(zip(names, pa.concat_tables(drawn).combine_chunks().columns, strict=True))

    # A column with few values may have none in the sample.
    sparse: dict[int, list[Cells]] = {
        i: []
        for i, name in enumerate(names)
        if share < 1 and sample[name].type == pa.string() and not len(filled(sample[name]))
    }
    for chunk in (kept or table.chunks()) if sparse else ():
        for i, found in sparse.items():
            found.append(filled(chunk.column(i))[:100])
    sample |= {names[i]: pa.chunked_array(found) for i, found in sparse.items()}
    return Survey(rows, sample, kept or table.chunks())


def read_columns(
    surveyed: Survey, types: Mapping[str, ColumnType]
) -> tuple[dict[str, Column], dict[str, Tally]]:
    """Every column, and the cells in each that were not numbers or dates."""
    # The columns, and as much again for splitting and encoding them.
    require_memory(
        16 * surveyed.rows * len(types), f"A table of {surveyed.rows:,} rows", FEWER_ROWS
    )
    unreadable = {name: Tally() for name in types}
    texts: dict[str, list[Cells]] = {n: [] for n, t in types.items() if t.kind == "categorical"}
    numbers = {name: np.empty(surveyed.rows) for name in types if name not in texts}

    def convert(name: str, cells: Cells, start: int) -> None:
        if name in texts:
            texts[name].append(cells.combine_chunks().dictionary_encode())
        else:
            values = read_numbers(cells, types[name], unreadable[name])
            numbers[name][start : start + len(cells)] = values

    def finish(name: str) -> Column:
        if name in numbers:
            return numbers[name]
        return read_categories(pa.chunked_array(texts.pop(name)), types[name])

    with ThreadPoolExecutor(usable_cores()) as pool:  # Arrow and NumPy release the interpreter
        start = 0
        for chunk in surveyed.chunks:
            list(pool.map(convert, types, chunk.columns, itertools.repeat(start)))
            start += len(chunk)
        return dict(zip(types, pool.map(finish, types), strict=True)), unreadable
