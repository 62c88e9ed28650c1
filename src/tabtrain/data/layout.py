"""Find the table among the rows of a text file or a sheet: its header, names, width and footer."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from tabtrain.config.dataset import DatasetConfig
from tabtrain.data import cells as cell
from tabtrain.errors import UserError

MAX_COLUMNS = 20_000
HEAD_ROWS = 100
FOOTER_ROWS = 12
# The header is judged on this many columns at each side, however wide the table is.
JUDGED_COLUMNS = 40
# Saving with one separator what was read with another leaves cells of bare separators.
EMPTY = " \t\n,;\xa0\x1a\0"
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|合计|总计|合計|합계|итого)\b", re.I)
_STATISTIC = re.compile(r"(average|avg|mean|median|sd|std|stdev|min|max|count)\W*", re.I)
_NOTE = re.compile(r"(notes?|sources?)\s*:", re.I)


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    """How a file was laid out."""

    format: str = "text"
    names: list[str] = field(default_factory=list)
    has_header: bool = True
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None


class Header(NamedTuple):
    names: list[str]
    row: Row | None  # None if the file has no header
    data_line: int  # where the data starts


def is_empty(text: str) -> bool:
    return not text.strip(EMPTY)


def count_filled(cells: Iterable[str]) -> int:
    return sum(not is_empty(text) for text in cells)


def find_header(head: list[Row], config: DatasetConfig, known: Sequence[str]) -> Header:
    """`head` is the top of the file. `known` are names that its header is expected to hold."""
    rows = [row for row in head if count_filled(row.cells)]
    if not rows:
        raise UserError("The file is empty.")
    # However long the comments above it are, the table is judged by its own rows.
    preamble = next((i for i, row in enumerate(rows) if not row.cells[0].startswith("#")), 0)
    if preamble > 1 and isinstance(config.header, bool | None) and rows[0].cells[0][1:2] in " #-=":
        rows = rows[preamble - 1 :]
    length = Counter(len(row.cells) for row in reversed(rows[len(rows) // 2 :])).most_common(1)[0][
        0
    ]
    check_width(length)
    judge = _Judge(rows, length, known)
    if isinstance(config.header, bool) or config.header is None:
        header, start = judge.locate(config.header)
    else:
        header = next((i for i, row in enumerate(rows) if row.line == config.header), None)
        if header is None:
            raise UserError(f"dataset.header={config.header}: that line is empty or past the end.")
        start = header + 1

    data = [row.cells for row in rows[start:] if len(row.cells) <= length]
    names = [""] * length if header is None else list(rows[header].cells)
    if len(names) == length - 1 and data and all(count_filled(cells[-1:]) for cells in data):
        firsts = [cells[0] for cells in data]
        if len(set(firsts)) == len(firsts):
            names.insert(0, "")  # R leaves the column of row names out of the header
    if header and rows[header - 1].line == rows[header].line - 1:
        # A name that spans both rows of a two-row header stands in the upper one.
        above = rows[header - 1].cells
        if count_filled(above) > 1 and len(above) == len(names):
            names = [name if name.strip() else up for name, up in zip(names, above, strict=True)]
    while names and not any(count_filled(c[len(names) - 1 : len(names)]) for c in (names, *data)):
        names.pop()
    if names:
        names[0] = names[0].removeprefix("# ")
    data_line = rows[start].line if start < len(rows) else rows[-1].line + 1
    return Header(unique_names(names), None if header is None else rows[header], data_line)


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")


def unique_names(names: Iterable[str]) -> list[str]:
    """Cleaned names: column_3 for a third column that has none, and AC_2 for a second AC."""
    given = ["" if is_empty(name) else cell.clean(name) for name in names]
    check_width(len(given))
    taken, seen, unique = set(given), Counter[str](), []
    for position, name in enumerate(given, 1):
        base = candidate = name or f"column_{position}"
        seen[base] += 1
        if seen[base] > 1 or not name:
            while candidate in taken:
                seen[base] = max(seen[base], 2) + (candidate != base)
                candidate = f"{base}_{seen[base]}"
        taken.add(candidate)
        unique.append(candidate)
    return unique


def _is_value(text: str) -> bool:
    """Whether a cell is a number, a time or a date."""
    number = cell.split_number(text)
    return (
        bool(number and not number[3]) or cell.parse_clock(text) is not None or cell.is_date(text)
    )


class _Judge:
    """Tells names from data, by how each cell compares with the rest of its column."""

    def __init__(self, rows: list[Row], length: int, known: Sequence[str]) -> None:
        self.rows, self.length = rows, length
        self.known = set(map(cell.name_key, known))
        judged = [c for c in range(length) if min(c, length - 1 - c) < JUDGED_COLUMNS]
        self.texts = [
            {c: row.cells[c].strip() for c in judged if c < len(row.cells)} for row in rows
        ]
        self.texts = [{c: t for c, t in row.items() if not is_empty(t)} for row in self.texts]
        self.counts = Counter(item for row in self.texts for item in row.items())
        body = [self.texts[i] for i in range(len(rows) // 2, len(rows))][-20:]
        self.usual_fill = median(map(len, body))
        self.last_filled = max(max(row, default=0) for row in body)
        self.numeric = set()
        for c in judged:
            texts = [row[c] for row in body if not cell.is_blank(row.get(c, ""))]
            if sum(map(_is_value, texts)) > len(texts) / 2:
                self.numeric.add(c)

    def locate(self, has_header: bool | None) -> tuple[int | None, int]:
        """The positions of the header, if there is one, and of the first row of data."""
        wide = [i for i in range(len(self.rows)) if self._spans_table(i)] or [0]
        named: list[int] = []
        data_rows = 0
        for i in wide if has_header is not False else ():
            if self._holds_names(i):
                named.append(i)
            # One row of numbers may stand above a header, to number its columns.
            elif named or (data_rows := data_rows + 1) > 1:
                break
        below_data = named and named[0] > wide[0]
        if below_data and len(self.texts[wide[0]]) >= len(self.texts[named[0]]):
            named = named if self._numbers_in_step(wide[0]) else []
        if has_header is not False and not any(map(self._known, named)):
            named += [i for i in wide[:20] if self._known(i) and not self._votes(i)[1]][:1]
        if not named and not has_header:
            start = wide[0]
            while start and len(self.rows[start - 1].cells) == self.length > 1:
                if self._votes(start - 1)[0] or not self._votes(start - 1)[1]:
                    break
                start -= 1  # a first row with many gaps is still data
            return None, start
        header = max(named or wide[:1], key=self._merit)
        start = header + 1
        while start < min(header + 3, len(self.rows) - 1) and self._describes_columns(start):
            start += 1
        return header, start

    def _spans_table(self, i: int) -> bool:
        """Titles and comments have few words, or another number of cells than the table."""
        line, cells = self.rows[i]
        if len(self.texts[i]) <= self.usual_fill / 2:
            return False
        if cells[0].startswith("#"):
            return len(cells) == self.length
        below = self.rows[min(i + 1, len(self.rows) - 1)]
        lacks_row_names = (
            below.line == line + 1 and len(below.cells) == self.length == len(cells) + 1
        )
        return len(cells) > self.last_filled or lacks_row_names

    def _votes(self, i: int) -> tuple[int, int]:
        """How many cells of a row speak for names, and how many for data."""
        names = data = 0
        for c, text in self.texts[i].items():
            if cell.is_blank(text):
                continue
            if c in self.numeric:
                value = _is_value(text)
                names, data = names + (not value), data + value
            else:
                data += self.counts[c, text] > (1 if len(self.rows) < 20 else 2)
        return names, data

    def _known(self, i: int) -> int:
        once = (text for c, text in self.texts[i].items() if self.counts[c, text] <= 2)
        return sum(cell.name_key(text) in self.known for text in once)

    def _holds_names(self, i: int) -> bool:
        names, data = self._votes(i)
        if self._known(i) or names > data or not data:
            return True
        # Names may be numbers: 0, 1, 2 from pandas, or years or wavelengths beside a word.
        words = [item for item in self.texts[i].items() if not _is_value(item[1])]
        if any(self.counts[item] > 1 or cell.is_blank(item[1]) for item in words):
            return False
        in_step = self._numbers_in_step(i)
        if words:
            numbers = self._numbers(i)
            years = len(numbers) > 1 and all(1900 < n < 2100 and not n % 1 for n in numbers)
            rising = len(numbers) > 1 and numbers == sorted(set(numbers))
            return in_step or (rising and bool(names or years))
        return in_step and self._numbers(i)[0] == 0 and self._numbers(i)[1] == 1

    def _numbers(self, i: int) -> list[float]:
        parsed = map(cell.parse_number, self.rows[i].cells[: 2 * JUDGED_COLUMNS])
        return [number for number in parsed if number is not None]

    def _numbers_in_step(self, i: int) -> bool:
        numbers = self._numbers(i)
        steps = {round(b - a, 6) for a, b in zip(numbers, numbers[1:], strict=False)}  # noqa: RUF007
        return len(numbers) > 2 and len(steps) == 1 and steps.pop() > 0

    def _merit(self, i: int) -> tuple[int, int, bool, int]:
        """Group names and units repeat or leave gaps, so the header has most distinct words."""
        words = {text for text in self.texts[i].values() if not _is_value(text)}
        apart = i + 1 < len(self.rows) and self.rows[i + 1].line > self.rows[i].line + 1
        gaps = (
            len(self.texts[i]) < self.usual_fill
        )  # of two rows with gaps, the lower holds the names
        return self._known(i), len(words), not apart, i if gaps else -i

    def _describes_columns(self, i: int) -> bool:
        """Whether a row below the header holds units or descriptions."""
        if set(self.texts[i].values()) == {"-"}:  # "no unit" in every column
            return True
        names, data = self._votes(i)
        others = [t for c, t in self.texts[i].items() if c not in self.numeric]
        return not data and names > 0 and (names > 1 or all(map(cell.is_blank, others)))


def count_footer(rows: list[Row], width: int) -> int:
    """How many of a table's last rows are totals or notes. `rows` has no empty ones."""
    body = rows[-5 * FOOTER_ROWS :]
    usual_fill = median([count_filled(row.cells) for row in body] or [0])
    footer = 0
    for count in range(1, min(FOOTER_ROWS, len(body) - 1) + 1):
        above, row = body[:-count], body[-count]
        filled = [(c, text.strip()) for c, text in enumerate(row.cells) if not is_empty(text)]
        c, first = filled[0]
        column = [other.cells[c].strip() for other in above if c < len(other.cells)]
        new_word = first not in column and not _is_value(first)
        sparse = len(filled) <= usual_fill / 2
        gaps = len(filled) < usual_fill
        note = _NOTE.match(first) or (
            len(filled) == 1 and sparse and re.search(r"[\s:]|^\W", first)
        )
        # 'Total Recall' among films and 'Average' among ratings are data, so these need more signs.
        total = (word := _TOTAL.match(first)) and (len(first) <= word.end() + 1 or gaps)
        among_values = all(map(_is_value, column[-2 * FOOTER_ROWS :][:1]))
        statistic = _STATISTIC.fullmatch(first) and (among_values or (gaps and len(above) >= 20))
        if new_word and (total or statistic or note or len(row.cells) <= width / 2):
            footer = count
        elif not sparse:
            break
        elif row.line > above[-1].line + 1 == above[-min(2, len(above))].line + 2:
            footer = count  # set off by an empty row from rows that are not
    return footer
