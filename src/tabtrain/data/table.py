"""A file as named columns of raw cells, read a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from tabtrain.data import cells as cell
from tabtrain.data.layout import FOOTER_ROWS, Header, Layout, Row, count_filled, count_footer
from tabtrain.errors import UserError, listing

MAX_CELL_LENGTH = 100_000
MAX_UNPACKED_BYTES = 20 * 10**9
CELLS_PER_CHUNK = 1_000_000


@dataclass(frozen=True)
class Table:
    layout: Layout
    # Each call reads the file again. Columns are in the order of `layout.names`: text, or numbers
    # where the format has them.
    chunks: Callable[[], Iterator[pa.Table]]
    size: int = 0  # bytes, unpacked
    notes: list[str] = field(default_factory=list)
    # The lines below the header that were not data, by line number. Complete after one reading.
    skipped: dict[int, str] = field(default_factory=dict)

    def warnings(self) -> list[str]:
        lines = listing(f"{line:,} ('{text}')" for line, text in sorted(self.skipped.items()))
        return [f"Not read as data: line {lines}."] if self.skipped else []


def header_notes(header: Header, head: list[Row]) -> list[str]:
    others = [
        row.line
        for row in head
        if row.line < header.data_line and row != header.row and count_filled(row.cells)
    ]
    notes = [f"Skipped above the data: line {listing(others)}."] if others else []
    return notes if header.row else [*notes, "The file has no header."]


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UserError(f"The file unpacks to over {MAX_UNPACKED_BYTES / 1e9:.0f} GB, the limit.")


def gather(
    pieces: Iterable[Row | pa.Table], header: Header, skipped: dict[int, str]
) -> Iterator[pa.Table]:
    """Chunks from single rows and ready-made blocks, less empty rows, comments and the footer."""
    width = len(header.names)
    names = header.row and [text.strip() for text in header.row.cells[:width]]

    def skip(row: Row) -> None:
        skipped[row.line] = cell.clean(" ".join(row.cells))[:30]

    def build(rows: list[Row]) -> pa.Table:
        data = []
        for row in rows:
            cells = row.cells
            if (
                names
                and cells[0].strip() == names[0]
                and list(map(str.strip, cells[:width])) == names
            ):
                skip(row)  # files that were joined, each with its header
            elif len(cells) == width or (len(cells) > width and not count_filled(cells[width:])):
                data.append(cells[:width])
            elif cells[0].lstrip().startswith(("#", "//")) or _is_heading(cells, width):
                skip(row)
            else:
                raise UserError(
                    f"Line {row.line:,} has {len(cells)} cells where the table has {width}. Mend "
                    "it: a cell that holds the separator needs double quotes, and an empty cell "
                    "its separator. If the line is right, set dataset.separator or dataset.header."
                )
        columns = zip(*data, strict=True) if data else [()] * width
        return pa.table([pa.array(column, pa.string()) for column in columns], header.names)

    waiting: list[Row] = []
    kept_back = 5 * FOOTER_ROWS
    for piece in pieces:
        if not isinstance(piece, Row):
            yield _checked(pa.concat_tables([build(waiting), piece]))
            waiting = []
        elif count_filled(piece.cells[:1]) or count_filled(piece.cells):
            waiting.append(piece)
            if len(waiting) > kept_back + max(1000, CELLS_PER_CHUNK // width):
                yield _checked(build(waiting[:-kept_back]))
                waiting = waiting[-kept_back:]
    for _ in range(count_footer(waiting, width)):
        skip(waiting.pop())
    yield _checked(build(waiting))


def in_multiples(chunks: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """The same rows, cut only at multiples of `rows`."""
    rest: list[pa.Table] = []
    for chunk in chunks:
        joined = pa.concat_tables([*rest, chunk])
        if whole := len(joined) // rows * rows:
            yield joined.slice(0, whole)
        rest = [joined.slice(whole)] if whole < len(joined) else []
    yield from rest


def _is_heading(cells: list[str], width: int) -> bool:
    return len(cells) == 1 and width > 2 and not any(mark in cells[0] for mark in ",;\t|")


def _checked(chunk: pa.Table) -> pa.Table:
    for name, column in zip(chunk.column_names, chunk.columns, strict=True):
        if column.nbytes > MAX_CELL_LENGTH < pc.max(pc.binary_length(column)).as_py():
            raise UserError(f"A cell of '{name}' is over the limit of {MAX_CELL_LENGTH:,} bytes.")
    return chunk
