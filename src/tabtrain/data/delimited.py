"""Delimited text and ARFF. Arrow parses the regular stretches, and `csv` every other line."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tabtrain.config.dataset import SEPARATORS, DatasetConfig
from tabtrain.data import arff
from tabtrain.data import cells as cell
from tabtrain.data.layout import (
    EMPTY,
    FOOTER_ROWS,
    HEAD_ROWS,
    Header,
    Layout,
    Row,
    find_header,
    is_empty,
)
from tabtrain.data.table import MAX_CELL_LENGTH, Table, gather, header_notes
from tabtrain.data.text_file import decoded, find_encoding, lines_of, scan
from tabtrain.errors import UserError

BLOCK_CHARACTERS = 8_000_000
BLOCK_CHARACTERS_PER_COLUMN = 32_000


def open_text(path: Path, config: DatasetConfig, known: Sequence[str], saved: Layout) -> Table:
    size, excerpt = scan(path)
    encoding = config.encoding or find_encoding(excerpt, saved.encoding)
    with decoded(path, encoding) as stream:
        wanted = HEAD_ROWS + (config.header or 0)
        top = list(itertools.islice(lines_of(stream), wanted))
        while len(top) < 100_000 and sum(line[:1] not in "#%@\n" for line in top) < HEAD_ROWS / 2:
            more = list(itertools.islice(lines_of(stream), len(top)))  # past a long preamble
            if not more:
                break
            top += more
    skipped: dict[int, str] = {}

    if header := arff.find_header(top):

        def arff_chunks() -> Iterator[pa.Table]:
            with decoded(path, encoding) as stream:
                yield from gather(arff.rows(lines_of(stream), header), header, skipped)

        return Table(Layout("ARFF", header.names, encoding=encoding), arff_chunks, size)

    if re.match(r'\s*(\[\s*)?\{\s*"|\s*<(\?xml|!doctype|html|table)', "".join(top[:3]), re.I):
        raise UserError("This is JSON, HTML or XML. Save the table as CSV, Excel or Parquet.")
    separator = config.delimiter or _find_separator(top, saved.separator)
    head = _head(top, separator)
    found = find_header(head, config, known)

    def chunks() -> Iterator[pa.Table]:
        with decoded(path, encoding) as stream:
            yield from gather(_pieces(stream, separator, found), found, skipped)

    layout = Layout("text", found.names, found.row is not None, separator, encoding)
    return Table(layout, chunks, size, header_notes(found, head), skipped)


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _head(top: list[str], separator: str) -> list[Row]:
    # A comment may hold a lone quote, which must not swallow the header.
    reader = _reader((_unquote_comment(line) for line in top), separator)
    rows, line = [], 1
    with contextlib.suppress(csv.Error):  # reading the data names the line
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    for row, below in itertools.pairwise(rows):
        if row.cells[:1] == ["#"] and separator == " " and len(row.cells) == len(below.cells) + 1:
            del row.cells[0]  # NumPy writes its header as a comment
    if not rows and top:
        raise _unreadable(1)
    return rows


def _unquote_comment(line: str) -> str:
    return line.replace('"', "") if line.startswith("# ") and line.count('"') % 2 else line


def _find_separator(top: list[str], saved: str | None) -> str:
    """The one that gives most rows one length, and leaves fewest other separators in the cells."""
    if top and (declared := re.fullmatch(r'"?sep=(.)"?\s*', top[0])):
        return declared[1]
    top = [line for line in top if not line.startswith("#")] or top

    def merit(separator: str) -> float:
        try:
            rows = [row.cells for row in _head(top, separator) if any(row.cells)]
        except UserError:
            return 0
        lengths = Counter(len(cells) for cells in reversed(rows) if len(cells) > 1)
        if not lengths or lengths.total() < len(rows) / 3:
            return 0
        length, count = lengths.most_common(1)[0]
        texts = [t for cells in rows if len(cells) == length for t in cells[:30] if not is_empty(t)]
        whole = sum(map(_is_one_cell, texts[-300:])) / len(texts[-300:] or [0])
        # Any prose splits at spaces, so they must do clearly better than the others.
        return (count / len(rows) + whole) * (0.8 if separator == " " else 1)

    return max(dict.fromkeys([saved or ",", *SEPARATORS.values()]), key=merit)


def _is_one_cell(text: str) -> bool:
    if not re.search(r'[,;\t|"]|^-?[\d.]+( +-?[\d.]+)+$', text):
        return True
    number = cell.split_number(text)
    return bool(number and cell.decimal_marks(number[1]))


def _pieces(stream: IO[str], separator: str, header: Header) -> Iterator[Row | pa.Table]:
    line, width = header.data_line, len(header.names)
    for _ in itertools.islice(lines_of(stream), line - 1):
        pass
    while block := stream.read(
        max(BLOCK_CHARACTERS, BLOCK_CHARACTERS_PER_COLUMN * min(width, 2000))
    ):
        # A block's last lines go one by one: they may be the footer, or end inside a quote.
        bulk, *last = block.rsplit("\n", 2 * FOOTER_ROWS)
        if len(last) == 2 * FOOTER_ROWS and (table := _parse_bulk(bulk, separator, header)):
            yield from (pa.Table.from_batches([batch]) for batch in table.to_batches())
            line += len(table)
            block = block[len(bulk) + 1 :]
        lines = io.StringIO(block + next(lines_of(stream), ""), newline="\n").readlines()
        line += yield from _rows(lines, lines_of(stream), line, separator, width)


def _parse_bulk(text: str, separator: str, header: Header) -> pa.Table | None:
    """Lines that are each one full row, or None if any of them needs a closer look."""
    quoted, width = '"' in text, len(header.names)
    if not separator.isascii() or text[text.rfind("\n") + 1 :].count('"') % 2:
        return None
    # Arrow skips no spaces: neither before a quote, nor where they separate.
    spaces = ("  ", "\t", " \n", "\n ") if separator == " " else (f'{separator} "', '\n "', '  "')
    if (quoted or separator == " ") and any(map(f"\n{text}\n".__contains__, spaces)):
        return None
    try:
        first_row = next(_reader([text[: max(0, text.find("\n"))]], separator))
        names = [str(i) for i in range(max(width, len(first_row)))]
        data = text.encode()
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) // 2 + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except (pa.ArrowInvalid, csv.Error, ValueError):
        return None
    if text.endswith("\n") or (quoted and len(table) != text.count("\n") + 1):
        return None
    if not all(is_empty(v.as_py()) for column in table.columns[width:] for v in column.unique()):
        return None
    # Rows that are empty or repeat the header are told by their first cell, then by the rest.
    for unwanted in ([""] * width, header.row.cells[:width] if header.row else []):
        alike = table
        for i, wanted in enumerate(unwanted):
            if len(alike):
                alike = alike.filter(pc.equal(pc.utf8_trim(alike[i], EMPTY), wanted.strip(EMPTY)))
        if unwanted and len(alike):
            return None
    return pa.table(table.columns[:width], header.names)


def _rows(lines: list[str], more: Iterator[str], start: int, separator: str, width: int) -> Any:
    """Yield the rows of `lines`, reading on if the last is unfinished. Return the lines used."""

    def source() -> Iterator[str]:
        yield from map(_unquote_comment, lines[:])
        for line in more:
            lines.append(line)
            yield line

    reader, used = _reader(source(), separator), 0
    while used < len(lines):
        try:
            cells = next(reader)
            if reader.line_num > used + 1 or (reader.line_num == len(lines) and '"' in lines[-1]):
                _check_quotes(lines[used : reader.line_num], separator, width)
        except csv.Error:
            raise _unreadable(start + used) from None
        yield Row(start + used, cells)
        used = reader.line_num
    return used


def _check_quotes(lines: list[str], separator: str, width: int) -> None:
    """Raise csv.Error unless the quotes of a row that spans these lines are really its own."""
    if len(lines) > 1 or lines[0].count('"') % 2:
        list(_reader((re.sub(r'" +(?=[,;\t|\n])', '"', line) for line in lines), separator, True))
    # Two stray quotes close each other, and what lies between them then looks like whole rows.
    whole_rows = all(line.count(separator) == width - 1 for line in lines)
    if whole_rows and len(lines) > (1 if width > 3 else 2):
        raise csv.Error


def _unreadable(line: int) -> UserError:
    return UserError(
        f"Line {line:,} has a double quote that never closes, or a cell of over "
        f'{MAX_CELL_LENGTH:,} characters. Close or remove the quote; inside quotes, write "" for ".'
    )
