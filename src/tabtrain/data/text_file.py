"""A file, packed or not, as lines of text."""

import bz2
import contextlib
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from tabtrain.data.table import check_unpacked_size
from tabtrain.errors import UserError, listing

MAX_LINE_LENGTH = 5_000_000
EXCERPT_BYTES = 1 << 16
# Without cp1250, which a table's few words cannot tell from the far more common cp1252.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "big5", "cp932", "cp949"),
)


def scan(path: Path) -> tuple[int, bytes]:
    """The unpacked size, and some distinct cells outside ASCII: only they tell the encoding."""
    size, lines = 0, b""
    with _bytes(path) as stream:
        while block := stream.read(1 << 20) + stream.readline(MAX_LINE_LENGTH):
            size += len(block)
            check_unpacked_size(size)
            if len(lines) < EXCERPT_BYTES and not _is_plain(block):
                lines += b"".join(line for line in block.splitlines(True) if not _is_plain(line))
    cells = dict.fromkeys(re.findall(rb"[^,;\t\r\n]*.", lines, re.DOTALL))
    return size, b"".join(cell for cell in cells if not _is_plain(cell))


def _is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


def find_encoding(excerpt: bytes, saved: str | None) -> str:
    """Among regional encodings the `saved` one wins, as a few new rows are little to go on."""
    if not excerpt:
        return "utf-8"
    import chardet

    match = chardet.detect(excerpt, include_encodings=ENCODINGS, compat_names=False)
    found = match["encoding"] or "utf-8"
    return saved if saved and "utf" not in (saved + found).lower() else found


@contextlib.contextmanager
def decoded(path: Path, encoding: str) -> Iterator[IO[str]]:
    try:
        with io.TextIOWrapper(_bytes(path), encoding) as stream:
            yield stream
    except UnicodeError:
        raise UserError(
            f"The file is not all {encoding} text. Save it as UTF-8, or set dataset.encoding."
        ) from None


def lines_of(stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(MAX_LINE_LENGTH):
        if len(line) == MAX_LINE_LENGTH:
            raise UserError(f"A line is longer than the limit, {MAX_LINE_LENGTH:,} characters.")
        yield line.removeprefix("\ufeff")


def _bytes(path: Path) -> Any:
    with path.open("rb") as stream:
        start = stream.read(10)
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            files = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX|(^|/)\.", n)]
            if len(files) != 1:
                raise UserError(f"The archive holds {listing(files)}. Unpack the table first.")
            return archive.open(files[0])
    for magic, module in ((rb"\x1f\x8b", gzip), (rb"BZh\d1AY", bz2), (rb"\xfd7zXZ", lzma)):
        if re.match(magic, start):
            return module.open(path)
    return path.open("rb")
