"""Arrow's quick routes through a column. What they leave as NaN is read cell by cell."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabtrain.data.cells import DAY, parse_clock

_SWAP_MARKS = bytes.maketrans(b".,", b",.")


def trimmed(cells: Any) -> pa.Array:
    """A column of any type as one array of text, without padding or nulls."""
    text = pc.utf8_trim_whitespace(_whole(cells).cast(pa.string()))
    return text.fill_null("") if text.null_count else text


def filled(cells: Any) -> pa.Array:
    text = trimmed(cells)
    return text.filter(pc.binary_length(text).cast(pa.bool_()))


def distinct(cells: Any) -> tuple[np.ndarray, list[str]]:
    """The distinct texts, and for each cell its position among them."""
    encoded = _whole(cells.dictionary_encode())
    texts = trimmed(encoded.dictionary).to_pylist()
    if encoded.null_count:
        return encoded.indices.fill_null(len(texts)).to_numpy(), [*texts, ""]
    return encoded.indices.to_numpy(), texts


def numbers(cells: Any, decimal: str) -> np.ndarray:
    if cells.type != pa.string():
        return _floats(cells)
    text = _whole(cells)
    if text[0].as_py() != trimmed(text[:1])[0].as_py():  # padded, as after ", "
        text = trimmed(text)
    with contextlib.suppress(pa.ArrowInvalid):
        candidates = _ending_in_digit(text, decimal)
        _floats(candidates[:100])  # a cast that fails is slow, so try a little first
        return _floats(candidates)
    group = "," if decimal == "." else "."
    digits = rf"(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{decimal}]\d+)?"
    text = pc.utf8_trim(trimmed(text), "$€£% \xa0")
    text = pc.if_else(pc.match_substring_regex(text, f"^-?{digits}$"), text, None)
    return _floats(pc.replace_substring(pc.replace_substring(text, group, ""), ",", "."))


def dates(cells: Any, parse: Callable[[str], float | None]) -> np.ndarray:
    """Seconds since 1970. `parse` reads the day of a date that is not written the ISO way."""
    text = trimmed(cells)
    if not len(text) or pc.max(pc.binary_length(text)).as_py() <= 10:
        with contextlib.suppress(pa.ArrowInvalid):
            candidates = _ending_in_digit(text, ".")
            candidates[:100].cast(pa.date32())
            days = _floats(candidates.cast(pa.date32()).cast(pa.int32()))
            return np.where(days > -100_000, days * DAY, np.nan)  # year 1 is a placeholder
        return np.full(len(text), np.nan)  # days repeat, so they are quick one by one
    for offset, zone in (("", None), (r"(Z|[-+]\d\d:?\d\d)", "UTC")):
        iso = pc.match_substring_regex(text, rf"^(19|20)\d\d-\d\d-\d\d[T ]\d\d:[\d:.]+{offset}$")
        if pc.any(iso).as_py():
            with contextlib.suppress(pa.ArrowInvalid):
                stamps = pc.if_else(iso, text, None).cast(pa.timestamp("us", zone))
                return _floats(stamps.cast(pa.int64())) / 1e6
    both = pc.match_substring_regex(text, r"^\d+[-/.]\w+[-/.]\d+ \d\d?:\d\d(:\d\d)?( [AP]M)?$")
    halves = pc.split_pattern(pc.if_else(both, text, "? ?"), " ", max_splits=1)
    seconds = np.zeros(len(text))
    readers: list[Callable[[str], float | None]] = [parse, parse_clock]
    for half, read in enumerate(readers):
        codes, texts = distinct(pc.list_element(halves, half))
        seconds += np.array(list(map(read, texts)), dtype=float)[codes]
    return seconds


def _whole(cells: Any) -> pa.Array:
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _floats(cells: Any) -> np.ndarray:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _ending_in_digit(text: pa.Array, decimal: str) -> pa.Array:
    """The cells with decimal points, and null for blanks and words. A pattern is far slower."""
    text = text.fill_null("") if text.null_count else text
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    if not data:
        return pa.nulls(len(text), pa.string())
    last = np.frombuffer(data, np.uint8).take(ends[1:] - 1)
    valid = (ends[1:] > ends[:-1]) & (last >= ord("0")) & (last <= ord("9"))
    if decimal == ",":
        data = pa.py_buffer(data.to_pybytes().translate(_SWAP_MARKS))
    mask = pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(pa.string(), len(text), [mask, pa.py_buffer(ends), data])
