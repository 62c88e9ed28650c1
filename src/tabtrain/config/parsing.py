"""Turn plain composed values into the frozen dataclasses, refusing what does not fit."""

import dataclasses
import functools
import math
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union

from tabtrain.errors import UserError, unknown

Settings = TypeVar("Settings")
# YAML leaves these as text, since they may be labels. Only a true-or-false setting reads them.
TRUTH_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Allowed(NamedTuple):
    """A bound on a number, attached to its type with `Annotated`."""

    wording: str
    holds: Callable[[Any], bool]


def between(low: float, high: float) -> Allowed:
    return Allowed(f"from {low:,} to {high:,}", lambda value: low <= value <= high)


Positive = Annotated[float, Allowed("above 0", lambda value: value > 0)]
NonNegative = Annotated[float, Allowed("of 0 or more", lambda value: value >= 0)]
Share = Annotated[float, Allowed("above 0 and below 1", lambda value: 0 < value < 1)]
Rate = Annotated[float, Allowed("from 0 up to, not including, 1", lambda value: 0 <= value < 1)]
Count = Annotated[int, between(1, 10**9)]
Seed = Annotated[int, between(0, 2**32 - 1)]


def parse(kind: type[Settings], values: Mapping[str, Any], prefix: str = "") -> Settings:
    """Build the dataclass `kind` from `values`. Keys that are left out keep their defaults."""
    hints = field_types(typing.cast(type, kind))
    for name in values:
        if name not in hints:
            raise unknown("setting", f"{prefix}{name}", (prefix + known for known in hints))
    return kind(**{name: _convert(hints[name], values[name], prefix + name) for name in values})


@functools.cache
def field_types(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind, include_extras=True)


def plain(settings: Any) -> Any:
    """Settings as the dicts, lists and scalars that JSON and YAML hold."""
    if dataclasses.is_dataclass(settings):
        settings = vars(settings)
    if isinstance(settings, Mapping):
        return {key: plain(value) for key, value in settings.items()}
    return [plain(item) for item in settings] if isinstance(settings, tuple | list) else settings


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting under its dotted key. Maps that the user fills in stay whole."""
    for key, value in values.items():
        if isinstance(value, Mapping) and not prefix:
            yield from flatten(value, f"{key}.")
        else:
            yield prefix + key, value


def _convert(hint: Any, value: Any, key: str) -> Any:
    options = alternatives(hint)
    for option in options:
        try:
            return _convert_to(option, value, key)
        except (TypeError, ValueError, OverflowError):
            continue
    words = [word for o in options if typing.get_origin(o) is Literal for word in o.__args__]
    if words and isinstance(value, str):
        others = [_describe(o) for o in options if typing.get_origin(o) is not Literal]
        raise unknown(key, value, words + others)
    shown = "null" if value is None else repr(value)
    raise UserError(f"{key} must be {' or '.join(map(_describe, options))}, not {shown}.")


def alternatives(hint: Any) -> tuple[Any, ...]:
    return hint.__args__ if typing.get_origin(hint) in (Union, types.UnionType) else (hint,)


def _convert_to(hint: Any, value: Any, key: str) -> Any:
    """`value` as `hint`. TypeError means that it is not of that type."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        number = _convert_to(arguments[0], value, key)
        if arguments[1].holds(number):
            return number
    elif origin is Literal:
        if value in arguments:
            return value
    elif origin is tuple and value is not None and not isinstance(value, Mapping):
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert(arguments[0], item, f"Each entry of {key}") for item in items)
    elif origin is dict and isinstance(value, Mapping):
        return {_as_text(k): _convert(arguments[1], v, f"{key}.{k}") for k, v in value.items()}
    elif isinstance(hint, type) and dataclasses.is_dataclass(hint) and isinstance(value, Mapping):
        return parse(hint, value, f"{key}.")
    elif hint is str and isinstance(value, str | int | float):
        return _as_text(value)
    elif hint in (int, float) and type(value) in (int, float, str):
        if math.isfinite(number := float(value)) and (hint is float or number.is_integer()):
            return hint(number)
    elif hint is bool and isinstance(value, str) and value.lower() in TRUTH_WORDS:
        return TRUTH_WORDS[value.lower()]
    elif hint is Any or type(value) is hint:
        return value
    raise TypeError


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _describe(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        return f"{_describe(arguments[0])} {arguments[1].wording}"
    if origin is Literal:
        return "one of " + ", ".join(map(str, arguments))
    names = {
        int: "a whole number",
        float: "a number",
        bool: "true or false",
        str: "text",
        tuple: "a list such as [a,b]",
        types.NoneType: "null",
    }
    return names.get(origin or hint, "a map such as {a: b}")
