"""Open a table of any format. The format is told from the file's first bytes, not its name."""

import contextlib
import itertools
import lzma
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import pyarrow as pa

from tabtrain.config.dataset import DatasetConfig
from tabtrain.data import cells as cell
from tabtrain.data.delimited import open_text
from tabtrain.data.layout import HEAD_ROWS, Layout, Row, count_filled, find_header, unique_names
from tabtrain.data.source import not_a_file
from tabtrain.data.table import CELLS_PER_CHUNK, Table, check_unpacked_size, gather, header_notes
from tabtrain.errors import UserError, listing, unknown
from tabtrain.machine import require_memory

BYTES_PER_SHEET_CELL = 100
SAVE_AS_CSV = "Save the table as CSV or Parquet."


def open_table(
    path: Path, config: DatasetConfig, known: Sequence[str] = (), saved: Layout | None = None
) -> Table:
    """`known` are column names to expect, and `saved` is a layout that breaks ties."""
    if not path.is_file():
        raise not_a_file(path)
    with _naming(path):
        with path.open("rb") as stream:
            start = stream.read(4)
        if start == b"PAR1":
            table = _open_parquet(path)
        elif start == b"\xd0\xcf\x11\xe0" or (start == b"PK\x03\x04" and _is_workbook(path)):
            table = _open_workbook(path, config, known)
        else:
            table = open_text(path, config, known, saved or Layout())
        if config.sheet is not None and table.layout.sheet is None:
            raise UserError("dataset.sheet is set, and this is not a workbook.")
        names = table.layout.names
        if config.names is not None:
            if len(config.names) != len(names):
                raise UserError(f"It has {len(names)} columns, dataset.names {len(config.names)}.")
            names = unique_names(config.names)

    def chunks() -> Iterator[pa.Table]:
        with _naming(path):
            yield from filter(len, table.chunks())

    return replace(table, layout=replace(table.layout, names=names), chunks=chunks)


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Put the file's name to what goes wrong while it is read."""
    damage = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)
    try:
        yield
    except UserError as error:
        raise UserError(f"{path.name}: {error}") from None
    except MemoryError:
        raise
    except PermissionError:
        raise UserError(f"{path}: no permission to read it.") from None
    # zipfile raises RuntimeError for a password and for a compression that it lacks.
    except (*damage, RuntimeError, UnicodeError) as error:
        cause = cell.clean(str(error))[:120]
        raise UserError(f"{path.name} is damaged or cut short ({cause}). Save it again.") from None


def _open_parquet(path: Path) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        names, about = unique_names(file.schema_arrow.names), file.metadata
    size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    size = max(size, 4 * about.num_rows * len(names))
    check_unpacked_size(size)

    def chunks() -> Iterator[pa.Table]:
        with pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(max(10_000, CELLS_PER_CHUNK // max(1, len(names)))):
                yield pa.table(list(map(numbers_or_text, batch.columns)), names)

    return Table(Layout("Parquet", names), chunks, size)


def numbers_or_text(array: Any) -> Any:
    """A typed Arrow column as one of the two kinds that a Table holds."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
        return array
    if pa.types.is_decimal(array.type):
        return array.cast(pa.string()).cast(pa.float64())
    if not pa.types.is_duration(array.type) and not pa.types.is_boolean(array.type):
        with contextlib.suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return array.cast(pa.string())
    return pa.array(map(cell.as_text, array.to_pylist()), pa.string())


def from_series(series: Any) -> Any:
    """A pandas column as one that a Table holds."""
    try:
        return numbers_or_text(pa.array(series, from_pandas=True))
    except (pa.ArrowException, OverflowError):  # text and numbers in one column
        values = series.astype(object).where(series.notna(), None)
        return pa.array(map(cell.as_text, values), pa.string())


def _is_workbook(path: Path) -> bool:
    """Whether a zip archive is a workbook. One that could not be held in memory is refused."""
    with zipfile.ZipFile(path) as archive:
        if not any(name.startswith("xl/") or name == "content.xml" for name in archive.namelist()):
            return False
        size = sum(member.file_size for member in archive.infolist())
        check_unpacked_size(size)
        needed = 4 * size
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                # A sheet is held as a full grid, so one far-off cell can cost gigabytes.
                with archive.open(name) as sheet:
                    span = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(2000))
                if span:
                    columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(span[1])))
                    needed = max(needed, BYTES_PER_SHEET_CELL * columns * int(span[2]))
    require_memory(needed, "The workbook", SAVE_AS_CSV)
    return True


def _open_workbook(path: Path, config: DatasetConfig, known: Sequence[str]) -> Table:
    sheets = _read_sheets(path, config.sheet)
    heads = {name: _head(values, config) for name, values in sheets.items()}
    tables = [name for name in sheets if _is_table(heads[name])] or list(sheets)
    tables = [name for name in tables if heads[name]]
    expected = set(map(cell.name_key, known))
    fitting = [
        name
        for name in tables
        if any(cell.name_key(text) in expected for row in heads[name][:10] for text in row.cells)
    ]
    if not tables:
        raise UserError("The workbook is empty." if config.sheet is None else "The sheet is empty.")
    if len(tables) > 1 and len(fitting) != 1:
        raise UserError(
            f"The workbook has several tables: {listing(tables)}. Choose one: dataset.sheet=NAME."
        )
    name = (fitting or tables)[0]
    values, header = sheets[name], find_header(heads[name], config, known)
    # Anything further right than the header is a column too, even if it starts far down.
    width = max(len(header.names), len(values[0]))
    header = header._replace(names=unique_names(header.names + [""] * (width - len(header.names))))
    skipped: dict[int, str] = {}

    def chunks() -> Iterator[pa.Table]:
        return gather(_rows(values, header.data_line), header, skipped)

    layout = Layout("workbook", header.names, header.row is not None, sheet=name)
    size = 10 * len(values) * width
    return Table(layout, chunks, size, header_notes(header, heads[name]), skipped)


def _read_sheets(path: Path, wanted: str | None) -> dict[str, list[list[Any]]]:
    import python_calamine as calamine

    try:
        with path.open("rb") as stream, calamine.load_workbook(stream) as workbook:
            sheets = [
                s for s in workbook.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet
            ]
            if wanted is None:
                names = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
            else:
                names = [s.name for s in sheets if cell.name_key(s.name) == cell.name_key(wanted)]
                if not names:
                    raise unknown("sheet", wanted, (sheet.name for sheet in sheets))
            values = {}
            for name in [wanted] if wanted in names else names:
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    sheet = workbook.get_sheet_by_name(name)
                # Empty rows above stay, so that rows keep their numbers; empty columns go.
                above = [[""] * sheet.width] * (sheet.start[0] if sheet.start else 0)
                values[name] = above + sheet.to_python()
            return values
    except (UserError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        raise UserError(f"The workbook cannot be read ({error}). {SAVE_AS_CSV}") from None


def _rows(values: list[list[Any]], first_line: int = 1) -> Iterator[Row]:
    for line in range(first_line, len(values) + 1):
        yield Row(line, list(map(cell.as_text, values[line - 1])))


def _head(values: list[list[Any]], config: DatasetConfig) -> list[Row]:
    filled = (row for row in _rows(values) if count_filled(row.cells))
    return list(itertools.islice(filled, HEAD_ROWS + (config.header or 0)))


def _is_table(head: list[Row]) -> bool:
    """Notes fill few of the cells that they span."""
    fills = [count_filled(row.cells) for row in head]
    return len(head) > 1 and median(fills) >= max(2, max(fills) / 3)
