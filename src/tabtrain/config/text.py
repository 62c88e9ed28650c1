"""Settings as they are typed on a command line, where paths, labels and names stay text."""

import functools
import json
import re
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tabtrain.config.experiment import Experiment
from tabtrain.config.parsing import alternatives, field_types
from tabtrain.errors import UserError

CLOSERS = {"[": "]", "{": "}", "(": ")"}
QUOTES = "'\""


def dataset_values(words: list[str]) -> dict[str, Any]:
    """`dataset.KEY=VALUE` words as values for `parse`, in the commands that do not use Hydra."""
    values = {}
    for word in words:
        name, equals, text = word.removeprefix("dataset.").partition("=")
        if not equals:
            raise UserError(f"'{word}' is not a setting. Write it as dataset.KEY=VALUE.")
        key = f"dataset.{name}"
        values[name] = text_value(key, text, text_kind(key) or str)
    return values


def as_typed(value: Any) -> str:
    """A value as one would type it after `key=`."""
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    if isinstance(value, dict):
        return (
            "{" + ",".join(f"{as_typed(k)}:{as_typed(v)}" for k, v in sorted(value.items())) + "}"
        )
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return re.sub(r"[,:()\[\]{}]", r"\\\g<0>", str(value))


def text_kind(key: str) -> type | None:
    """str, tuple (a list of texts) or dict (keyed by text); None if the setting holds no text."""
    kind = _kinds().get(".".join(key.split(".")[:2]))
    return str if kind is dict and key.count(".") > 1 else kind


@functools.cache
def _kinds() -> dict[str, type]:
    kinds: dict[str, type] = {}
    for group, settings in field_types(Experiment).items():
        for name, hint in field_types(settings).items() if isinstance(settings, type) else ():
            for option in alternatives(hint):
                if option is str or typing.get_args(option)[:1] == (str,):
                    kinds[f"{group}.{name}"] = typing.get_origin(option) or str
    return kinds


def text_value(key: str, text: str, kind: type) -> Any:
    if text == "null":
        return None
    if kind is tuple:
        inside = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        return (
            [_unquoted(item.strip()) for item in split_outside(inside, ",")]
            if inside.strip()
            else []
        )
    if kind is dict and text.startswith("{") and text.endswith("}"):
        return dict(_entries(key, text[1:-1]))
    return _unquoted(text)


def _entries(key: str, text: str) -> Iterator[tuple[str, Any]]:
    for entry in split_outside(text, ",") if text.strip() else []:
        name, *value = split_outside(entry, ":")
        if not value:
            raise UserError(f"{key} needs name:value pairs, as in {{0:no,1:yes}}, not '{entry}'.")
        yield _unquoted(name.strip()), text_value(key, ":".join(value).strip(), dict)


def split_outside(text: str, separator: str) -> list[str]:
    """Split outside quotes and brackets. One that never closes, as in it's or [0-5), is text."""
    pieces, start, at = [], 0, 0
    while at < len(text):
        if text[at] == "\\":
            at += 1
        elif text[at] == separator:
            pieces.append(text[start:at])
            start = at + 1
        elif text[at] in QUOTES and not text[start:at].strip():
            at = max(at, text.find(text[at], at + 1))
        elif text[at] in CLOSERS:
            at = _closing(text, at)
        at += 1
    return [*pieces, text[start:]]


def _closing(text: str, opening: int) -> int:
    depth = 0
    for at in range(opening, len(text)):
        depth += (text[at] == text[opening]) - (text[at] == CLOSERS[text[opening]])
        if depth == 0:
            return at
    return opening


def _unquoted(text: str) -> str:
    """Hydra's own quoting and escaping still work."""
    if len(text) > 1 and text[0] in QUOTES and text[-1] == text[0]:
        return text[1:-1].replace(f"\\{text[0]}", text[0])
    return text if is_file(text) else re.sub(r"\\([ ,:=()\[\]{}])", r"\1", text)


def is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except OSError:  # too long to be a name
        return False
