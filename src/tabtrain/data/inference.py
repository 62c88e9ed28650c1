"""Decide from a sample of a file how each of its columns is to be read."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabtrain.config.dataset import DatasetConfig
from tabtrain.data import cells as cell
from tabtrain.data.bulk import filled
from tabtrain.data.cells import DATE_ORDERS
from tabtrain.data.columns import Cells, ColumnType
from tabtrain.data.layout import Layout

MOST_TEXTS_JUDGED = 2_000
FEW_LEVELS = 10


class Guess(NamedTuple):
    type: ColumnType
    # Why the column cannot be read with certainty. It stops a run only if the column is used.
    doubt: str | None = None


def infer_type(name: str, cells: Cells, config: DatasetConfig, numeric: bool = False) -> ColumnType:
    """A column's kind and marks. `settle_notation` then finds decimal marks and date orders."""
    own = tuple(config.missing or ())
    text = filled(cells)
    text = text.filter(pc.invert(pc.is_in(text, pa.array(cell.MISSING + own))))
    numbers = ColumnType("numeric", own)
    numbered_dates = f"^({cell.SERIAL_DATE}|{cell.COMPACT_DATE})$"
    if (
        not numeric
        and "date" in cell.name_words(name).split()
        and _count(text, numbered_dates) > 0.8 * len(text)
    ):
        return ColumnType("date", own)
    if not numeric and _is_code(text):
        return categorical_type(cells, config)
    if _count(text, r"^-?\d+([.,]\d+)?([eE][-+]?\d+)?$") == len(text):
        return numbers

    categories = categorical_type(cells, config)
    counts = Counter({value: n for value, n in _counts(text).items() if not cell.is_blank(value)})
    digits = sum(n for value, n in counts.items() if re.search(r"\d", value))
    if not numeric and digits <= counts.total() / 10:
        return categories

    def share(holds: Callable[[str], object]) -> float:
        return sum(n for value, n in counts.items() if holds(value)) / max(1, counts.total())

    if not numeric and share(_is_date) >= 0.8:
        return ColumnType("date", own)
    if share(lambda value: cell.parse_clock(value) is not None) >= 0.8:
        return replace(numbers, clock=True)
    units = Counter(parts[3] for value in counts if (parts := cell.split_number(value)))
    unit = units.most_common(1)[0][0] if units else ""
    if unit and units[unit] > (0.5 if numeric else 0.9) * len(counts) and unit != "th":
        numbers = replace(numbers, suffix=unit)

    words = Counter({value: n for value, n in counts.items() if numbers.parse(value) is None})
    levels, stray = len(counts) - len(words), words.total() / max(1, counts.total())
    if levels <= FEW_LEVELS:  # in 0, 1, 2, 3+ the last is a level like the others
        is_numeric = stray <= 0.02 or (words.total() <= 2 and stray <= 0.25)
    else:  # a few words, such as 'refused' or '<0.5', may be frequent
        is_numeric = stray <= 0.2 or len(words) <= min(FEW_LEVELS, levels / 5)
    return numbers if numeric or is_numeric else categories


def categorical_type(cells: Cells, config: DatasetConfig) -> ColumnType:
    text, real = filled(cells), set(config.not_missing)
    # Among two-letter codes, NA is Namibia or North America.
    if _count(text, "^[A-Z]{2}$") > _count(text, "^(NA|NO|OK)$"):
        real.add("NA")
    marks = (*(mark for mark in cell.MISSING if mark not in real), *(config.missing or ()))
    return ColumnType("categorical", marks, match_case=config.match_case)


def _count(text: Cells, pattern: str) -> int:
    return pc.sum(pc.match_substring_regex(text, pattern)).as_py() or 0


def _counts(text: Cells) -> Counter[str]:
    if len(text.unique()) > MOST_TEXTS_JUDGED:
        text = text[:: len(text) // MOST_TEXTS_JUDGED + 1]
    return Counter(text.to_pylist())


def _is_code(text: Cells) -> bool:
    """Digits that are no quantity: padded with zeros to one width, or too long for a float."""
    if not _count(text[:20], r"^\d{3,}$") or not _count(text, r"^(0\d{2,}|\d{16,})$"):
        return False
    padded = text.filter(pc.match_substring_regex(text, r"^0\d{2,}$"))
    width = min(len(padded[0].as_py()), 100) if len(padded) else 16
    return _count(text, rf"^\d{{{width},}}$") > 0.8 * len(text)


def _is_date(text: str) -> bool:
    return cell.is_date(text) and cell.parse_number(text) is None


def settle_notation(
    sample: Mapping[str, Cells],
    types: Mapping[str, ColumnType],
    layout: Layout,
    config: DatasetConfig,
    saved: Layout | None = None,
) -> dict[str, Guess]:
    """Each column's decimal mark or date order: by its own cells, else by the other columns'.

    With `saved`, `types` are those of training, and they break the ties.
    """
    guesses = {name: Guess(type_) for name, type_ in types.items()}
    texts = {n: filled(c) for n, c in sample.items() if c.type == pa.string() and n in types}
    marks = {n: _decimal_evidence(t) for n, t in texts.items() if types[n].kind == "numeric"}
    shown = {mark for mark, _ in marks.values() if mark}
    for name, (mark, unclear) in marks.items():
        if config.decimal:
            mark = "," if config.decimal == "comma" else "."
        elif not mark and len(shown) == 1:
            (mark,) = shown
        elif not mark and not shown:
            mark = _usual_decimal(unclear, types[name], layout, saved)
        doubt = unclear and (
            f"In '{name}', '{unclear}' may be a decimal or a thousand. "
            "Name the decimal mark: dataset.decimal=comma or dataset.decimal=point."
        )
        guesses[name] = Guess(replace(types[name], decimal=mark or "."), None if mark else doubt)

    orders = {n: _date_evidence(t) for n, t in texts.items() if types[n].kind == "date"}
    shown = {fitting[0] for fitting, _ in orders.values() if len(fitting) == 1}
    for name, (fitting, unclear) in orders.items():
        trained = types[name].date_order
        if config.date_order or trained:
            order = config.date_order or trained
            settled = order in fitting or bool(config.date_order and len(fitting) > 1)
        else:
            candidates = [order for order in fitting if order in shown] or fitting
            order, settled = candidates[0] if unclear else None, len(candidates) == 1
        reading = f"is not {order}" if config.date_order or trained else "may be day or month first"
        doubt = unclear and (
            f"In '{name}', the date '{unclear}' {reading}. "
            "Name the order: dataset.date_order=dmy, mdy or ymd."
        )
        guesses[name] = Guess(replace(types[name], date_order=order), None if settled else doubt)
    return guesses


def _usual_decimal(
    unclear: str | None, trained: ColumnType, layout: Layout, saved: Layout | None
) -> str | None:
    """The decimal mark of a file in which no cell shows it."""
    if layout.separator == "," and not (saved and saved.separator == ","):
        return "."
    if saved and (trained.decimal == "," or layout.separator == saved.separator):
        return trained.decimal
    # Semicolons are the sign of a country with decimal commas, where 1.234 is a thousand.
    if unclear and ("," in unclear or (layout.separator == ";" and not saved)):
        return None
    return "."


def _decimal_evidence(text: Cells) -> tuple[str | None, str | None]:
    """The decimal mark that a column's cells show, and a cell that could be read both ways."""
    for some in (text[:20], text):  # the first few cells usually tell
        marked = some.filter(pc.match_substring_regex(some, "[.,]"))
        both_ways = pc.match_substring_regex(marked, rf"^\D*{cell.AMBIGUOUS}([^\d.,eE]\D*)?$")
        unclear = marked.filter(both_ways)[:1].to_pylist()
        clear = map(cell.split_number, marked.filter(pc.invert(both_ways))[:20].to_pylist())
        votes = Counter(cell.decimal_marks(parts[1]) for parts in clear if parts)
        mark = max(".,", key=votes.__getitem__)
        if votes[mark] > 5:
            break
    return mark if votes[mark] else None, unclear[0] if unclear else None


def _date_evidence(text: Cells) -> tuple[list[str], str | None]:
    """The orders that read most of a column's dates, and a date whose meaning depends on it."""
    numeric = text.filter(pc.match_substring_regex(text, r"^\D*\d\d?[-/. ]+\d\d?[-/. ]+\d"))
    dates = pc.replace_substring_regex(numeric, r"[T, ]+\d+:.*", "").unique().to_pylist()
    # [dates, orders], NaN where the order does not fit
    seconds = np.array([[cell.parse_date(d, order) for order in DATE_ORDERS] for d in dates], float)
    seconds = seconds.reshape(-1, len(DATE_ORDERS))
    fits = ~np.isnan(seconds)
    unclear = [
        date
        for date, row in zip(dates, seconds.tolist(), strict=True)
        if np.ptp(np.nan_to_num(row))
    ]
    if not unclear:
        return list(DATE_ORDERS), None
    best = int(fits.sum(axis=0).argmax())
    # An order stays in the running if it reads as many dates, or several that the best cannot.
    running = (fits.sum(axis=0) == fits[:, best].sum()) | (fits[~fits[:, best]].sum(axis=0) > 2)
    # A short year seldom comes first; where it does, the other orders scatter the dates.
    if running[2] and best != 2:
        running[2] = np.nanstd(seconds[:, 2]) < np.nanstd(seconds[:, best]) / 2
    # Nobody writes the month first with dots, and 01/01 is the same either way.
    if running[0] and ("." in unclear[0] or (seconds[:, 0] == seconds[:, 1]).all()):
        running[1] = False
    return [order for order, runs in zip(DATE_ORDERS, running, strict=True) if runs], unclear[0]
