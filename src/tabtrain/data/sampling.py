"""Rows from all over a file, since many are sorted, drawn while it is read once."""

import numpy as np
import pyarrow as pa

from tabtrain.data.bulk import filled
from tabtrain.data.columns import Cells

SAMPLE_ROWS = 10_000
SPARE_CELLS = 100


class Sampler:
    def __init__(self, names: list[str]) -> None:
        self._names, self._random = names, np.random.default_rng(0)
        self._drawn: list[pa.Table] = []
        self._share = 1.0
        # A column with few values may have none in the sample, so its first ones are set aside.
        self._spare: list[list[Cells]] = [[] for _ in names]

    def add(self, chunk: pa.Table) -> None:
        if self._share < 1:
            self._set_aside(chunk)
            chunk = chunk.filter(self._random.random(len(chunk)) < self._share)
        self._drawn.append(chunk)
        if (count := sum(map(len, self._drawn))) > 2 * SAMPLE_ROWS:
            drawn = pa.concat_tables(self._drawn)
            if self._share == 1:
                self._set_aside(drawn)
            self._drawn = [drawn.filter(self._random.random(count) < SAMPLE_ROWS / count)]
            self._share *= SAMPLE_ROWS / count

    def cells(self) -> dict[str, Cells]:
        columns = pa.concat_tables(self._drawn).combine_chunks().columns
        return {
            name: pa.chunked_array(spare) if spare and not len(filled(cells)) else cells
            for name, cells, spare in zip(self._names, columns, self._spare, strict=True)
        }

    def _set_aside(self, chunk: pa.Table) -> None:
        for cells, spare in zip(chunk.columns, self._spare, strict=True):
            if cells.type == pa.string() and sum(map(len, spare)) < SPARE_CELLS:
                spare.append(pa.concat_arrays([filled(cells)[:SPARE_CELLS]]))  # a copy, not a view
