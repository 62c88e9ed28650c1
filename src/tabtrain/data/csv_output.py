"""The one CSV writer. Text that a spreadsheet would run as a formula stays text."""

from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabtrain.data.cells import FORMULA

ROWS_AT_ONCE = 65_536
HARMLESS = r"^[-+]([\d.,]+([eE][-+]?\d+)?)?$"  # a signed number, or a lone sign


def write_csv(columns: Mapping[str, Any], stream: BinaryIO, header: bool = True) -> None:
    """Write columns (lists, NumPy or Arrow arrays) as UTF-8. NaN and None become empty cells."""
    if header:
        _write_rows([pa.array([str(name)]) for name in columns], stream)
    arrays = [_as_arrow(values) for values in columns.values()]
    for start in range(0, len(arrays[0]), ROWS_AT_ONCE):
        _write_rows([array.slice(start, ROWS_AT_ONCE) for array in arrays], stream)


def _as_arrow(values: Any) -> pa.Array:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # text and numbers in one column
            values = pa.array([None if v is None or v != v else str(v) for v in values])
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def _write_rows(arrays: list[pa.Array], stream: BinaryIO) -> None:
    # Arrow's own writer quotes every string, so the lines are joined here.
    *fields, last = map(_fields, arrays)
    if not fields:
        last = pc.if_else(pc.equal(last, ""), '""', last)  # an empty line would be no row
    lines = pc.binary_join_element_wise(*fields, pc.binary_join_element_wise(last, "\n", ""), ",")
    offsets = np.frombuffer(lines.buffers()[1], dtype=np.int32)
    stream.write(memoryview(lines.buffers()[2])[: offsets[len(lines)]])


def _fields(array: pa.Array) -> pa.Array:
    if pa.types.is_floating(array.type):
        return pc.if_else(pc.is_nan(array), None, array).cast(pa.string()).fill_null("")
    if pa.types.is_integer(array.type):
        return array.cast(pa.string()).fill_null("")
    encoded = array.cast(pa.string()).fill_null("").dictionary_encode()
    text = encoded.dictionary
    formula = pc.and_not(
        pc.match_substring_regex(text, f"^{FORMULA}"), pc.match_substring_regex(text, HARMLESS)
    )
    text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    needs_quotes = pc.match_substring_regex(text, r'[",;\t\r\n]')
    return pc.if_else(needs_quotes, quoted, text).take(encoded.indices)
