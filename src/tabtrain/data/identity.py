"""Which columns only name a row, and which rows are the same case and must stay together."""

import re
from collections.abc import Mapping

import numpy as np

from tabtrain.data.cells import name_words
from tabtrain.data.columns import Categories, Column, ColumnType, as_numbers, counted

IDENTIFIER, COUNTER, FREE_TEXT = "identifier", "row counter", "free text"
EMPTY, CONSTANT = "empty", "constant"

_WHO = "patient|subject|participant|person|user|customer|cust|client|member|employee|student"
_NUMBER = r"no|nr|nbr|num|number|code|key|name|#"
# Names of a person or case, of any identifier, and those that count only if values hardly repeat.
_PERSON = re.compile(rf"id|pid|mrn|(.* )?({_WHO}|account|case|record) ?(id|{_NUMBER})")
_ID = re.compile(r"(.* )?(id|uuid|guid|identifier)|id .*")
_MAYBE_ID = re.compile(
    rf"(.* )?({_NUMBER}|idx|serial|phone|email)|{_WHO}|sno|.*(编号|序号|番号|번호)"
)
_INDEX = re.compile(r"index|row|(unnamed|level|index level) \d+")
ROWS_JUDGED = 100_000


def is_named_as_id(name: str) -> bool:
    return bool(_ID.fullmatch(name_words(name)))


def find_roles(
    columns: Mapping[str, Column], types: Mapping[str, ColumnType], has_header: bool
) -> dict[str, str | None]:
    # In a file with a header, a first column without a name is a saved row index.
    aliases = {"column_1": "index"} if has_header else {}
    return {n: _role(aliases.get(n, n), c, types[n].kind == "date") for n, c in columns.items()}


def _role(name: str, column: Column, is_date: bool) -> str | None:
    """Why a column is no measurement, or None if it is one."""
    if isinstance(column, np.ndarray) and len(set(column[:100][column[:100] % 1 > 0])) > 1:
        return None  # most columns of a long table end here
    numbers = as_numbers(column)
    values = numbers[~np.isnan(numbers)]
    if not len(values):
        return EMPTY
    if values.min() == values.max():
        return CONSTANT if len(values) == len(numbers) else None
    if is_date or (values != np.floor(values)).any():
        return None
    words = name_words(name)
    named = any(pattern.fullmatch(words) for pattern in (_PERSON, _ID, _MAYBE_ID, _INDEX))
    is_text = isinstance(column, Categories)
    if not named and not is_text and np.ptp(values) < len(values) / 4:
        return None
    counts = column.counts() if isinstance(column, Categories) else np.unique_counts(values).counts
    rows, distinct = len(values), int(np.count_nonzero(counts))
    hardly_repeats = distinct >= 0.9 * rows

    if _INDEX.fullmatch(words) and not is_text and distinct >= max(8, rows / 20):
        return COUNTER  # even with repeats, which resampling leaves
    if (_PERSON.fullmatch(words) and distinct >= 3) or (
        re.fullmatch(_WHO, words) and distinct >= 10
    ):
        return IDENTIFIER
    # With few or dominant values, such as store_id, it is a category.
    if _ID.fullmatch(words) and (hardly_repeats or (distinct >= 30 and counts.max() < rows / 10)):
        return IDENTIFIER
    if isinstance(column, Categories):
        texts = column.values[:200]
        if np.mean([text.count(" ") + len(text) / 30 for text in texts]) >= 4:
            return FREE_TEXT if distinct > min(100, max(10, rows / 2)) else None
        opaque = distinct >= 30 and all(re.fullmatch(r"[\da-fA-F-]{16,}|\S+@\S+", t) for t in texts)
        unique = rows >= 8 and (hardly_repeats or (named and distinct >= max(30, rows / 2)))
        return IDENTIFIER if opaque or unique else None
    if rows >= 20 and not re.search(r"\b(year|age)\b", words) and _counts_rows(values, distinct):
        return COUNTER
    return IDENTIFIER if named and hardly_repeats and rows >= 8 else None


def _counts_rows(values: np.ndarray, distinct: int) -> bool:
    steps, span = np.diff(values), np.ptp(values) + 1
    if distinct == len(values):  # shuffled, or in order with rows filtered out
        return bool(span <= distinct * (10 if (steps > 0).all() else 1.5))
    # It may start again where files were joined, but not as often as an hour or a day does.
    return bool(distinct > max(31, len(values) / 4) and np.mean(steps == 1) > 0.9)


def find_groups(
    columns: Mapping[str, Column],
    roles: Mapping[str, str | None],
    group: str | None,
    notes: list[str],
    warnings: list[str],
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, numbered from 0, and the rows that are no copy of an earlier one."""
    rows = len(next(iter(columns.values())))
    measured = [column for name, column in columns.items() if not roles[name] and name != group]
    identifiers = {name: column for name, column in columns.items() if roles[name] == IDENTIFIER}
    twin = _first_with_same(_row_hashes(measured, rows)) if measured else np.arange(rows)
    if natural := _release_natural_repeats(twin, measured):
        notes.append(f"{natural:,} rows repeat because the columns have few values; they may part.")
    originals = np.flatnonzero(twin == np.arange(rows))
    if copies := rows - len(originals):
        notes.append(f"{counted(copies, 'repeated row')}: copies stay on one side of every split.")
    leader = twin if group is None else _join(twin, _first_with_same(as_numbers(columns[group])))

    firsts = {name: _first_with_same(as_numbers(column)) for name, column in identifiers.items()}
    shared = {name: int((first != np.arange(rows)).sum()) for name, first in firsts.items()}
    for name in sorted(filter(shared.get, shared), key=shared.__getitem__):
        joined = _join(leader, firsts[name])
        if np.bincount(joined).max() > max(rows / 2, np.bincount(leader).max()):
            warnings.append(
                f"Rows that share '{name}' link up most of the table, so they cannot stay "
                "together. Name the column that must not be parted with dataset.group."
            )
        else:
            leader = joined
            notes.append(f"Rows that share '{name}' stay on one side of every split.")
    dense = np.cumsum(leader == np.arange(rows), dtype=np.int32) - 1
    return dense[leader], originals


def _row_hashes(columns: list[Column], rows: int) -> np.ndarray:
    hashes = np.zeros(rows, dtype=np.uint64)
    for start in range(0, rows, 1 << 16):  # a stretch that stays in the processor's cache
        some = hashes[start : start + (1 << 16)]
        for column in columns:
            values = as_numbers(column[start : start + len(some)])
            # Adding 0 makes -0.0 into 0.0, and one value stands for every kind of NaN.
            some ^= np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
            for _ in range(2):
                some ^= some >> np.uint64(32)
                some *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


def _first_with_same(values: np.ndarray) -> np.ndarray:
    """For each row the first row with its value. NaN equals nothing."""
    ordered = np.sort(values)
    if not (ordered[1:] == ordered[:-1]).any():
        return np.arange(len(values))
    order = np.argsort(values)
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    first = np.empty_like(order)
    first[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
    return first


def _release_natural_repeats(twin: np.ndarray, columns: list[Column]) -> int:
    """Let equal rows part where chance alone makes them common, as among yes/no columns.

    Holding such a pattern out would test on a kind of row that training never saw.
    """
    rows, sizes = len(twin), np.bincount(twin)
    common = np.flatnonzero(sizes > max(1, rows / 100))
    expected = np.full(len(common), float(rows))
    for column in columns if len(common) else ():
        sample = np.sort(as_numbers(column[:: rows // ROWS_JUDGED + 1]))
        values = as_numbers(column[common])
        same = np.searchsorted(sample, values, "right") - np.searchsorted(sample, values)
        expected *= same / len(sample)
    released = np.flatnonzero(np.isin(twin, common[expected >= 1]))
    twin[released] = released
    return len(released)


def _join(leader: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Merge two groupings, each given as every row's first fellow row."""
    leader = leader.copy()
    while (apart := leader != leader[other]).any():
        ends = leader[apart], leader[other[apart]]
        np.minimum.at(leader, np.maximum(*ends), np.minimum(*ends))
        while (leader != (above := leader[leader])).any():
            leader = above
    return leader
