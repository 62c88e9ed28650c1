"""Weka's ARFF, as people edit it by hand. Columns are typed by their values, as in any file."""

import itertools
import re
from collections.abc import Iterable, Iterator

from tabtrain.data.layout import Header, Row, unique_names
from tabtrain.errors import UserError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.I)
_VALUE = re.compile(rf"\s*({_QUOTED}|[^,]*)\s*(?:,|$)")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=\S)%)*")


def find_header(top: list[str]) -> Header | None:
    """None if these first lines are not ARFF."""
    names = []
    for number, line in enumerate(top, 1):
        if attribute := _ATTRIBUTE.match(line):
            names.append(_unquote(attribute[1]))
        elif names and line.strip().lower().startswith("@data"):
            return Header(unique_names(names), None, number + 1)
    if names:
        raise UserError("The ARFF file has no @data line below its attributes.")
    return None


def rows(lines: Iterable[str], header: Header) -> Iterator[Row]:
    numbered = enumerate(lines, 1)
    declared = (
        _ATTRIBUTE.match(line) for _, line in itertools.islice(numbered, header.data_line - 1)
    )
    # What a sparse row leaves out is 0, or the first of the declared categories.
    defaults = [_values(d[2].strip("{} \t"))[0] if d[2][:1] == "{" else "0" for d in declared if d]
    for number, line in numbered:
        if "%" in line:
            line = _BEFORE_COMMENT.findall(line)[0]
        line = line.strip()
        if line.startswith("{"):
            cells = list(defaults)
            for index, value in re.findall(rf"(\d{{1,9}})\s+({_QUOTED}|[^,}}]+)", line):
                if int(index) >= len(cells):
                    raise UserError(f"Line {number:,} sets attribute {index}, which is undeclared.")
                cells[int(index)] = _unquote(value)
        elif "," in line:
            cells = _values(line)
        else:
            cells = list(map(_unquote, re.findall(rf"{_QUOTED}|\S+", line)))
        if len(cells) > len(defaults):  # ARFF has no empty values, so ',,' is a slip
            cells = [text for text in cells if text]
        yield Row(number, cells)


def _values(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return [text.strip() for text in line.split(",")]
    return [_unquote(text) for text in _VALUE.findall(line + ",")[:-1]]


def _unquote(text: str) -> str:
    text = text.strip()
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text
