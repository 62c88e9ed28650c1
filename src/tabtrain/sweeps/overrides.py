"""Read `key=value` arguments. Paths, labels and column names are taken as typed.

Hydra's grammar refuses most punctuation and every non-Latin letter, and reads 010 as a number, so
settings that hold users' text are split here. All others go through Hydra's parser.
"""

import functools
import itertools
import re
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from tabtrain.config.experiment import Experiment
from tabtrain.config.parsing import alternatives, field_types
from tabtrain.config.search import MAX_JOBS
from tabtrain.errors import UserError

FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")
CLOSERS = {"[": "]", "{": "}", "(": ")"}
QUOTES = "'\""


class Override(NamedTuple):
    key: str
    value: Any
    text: str  # as it would be typed for a single run


def read_override(argument: str, parser: OverridesParser, multirun: bool) -> list[Override]:
    """One Override for each value that the argument sweeps over."""
    written_key, equals, text = argument.partition("=")
    key = written_key.lstrip("+")
    if not equals and not key.startswith("~"):
        raise UserError(f"'{argument}' is not a setting. Write key=value, as in dataset=heart.")
    if any("\ud800" <= letter <= "\udfff" for letter in argument):
        raise UserError(f"{key!a} holds bytes that are not text in this terminal's encoding.")
    kind = _text_kinds().get(".".join(key.split(".")[:2]) if key not in FOLDER_KEYS else key)
    if kind is dict and key.count(".") > 1:
        kind = str
    if kind is None or (multirun and text.startswith("choice(")):
        return _read_with_hydra(argument, key, parser, multirun)
    is_whole = not multirun or key in FOLDER_KEYS or not text.strip(",") or _is_file(text)
    pieces = [text] if is_whole else _split(text, ",")
    return [Override(key, _text_value(key, piece, kind), f"{key}={piece}") for piece in pieces]


def _read_with_hydra(
    argument: str, key: str, parser: OverridesParser, multirun: bool
) -> list[Override]:
    try:
        parsed = parser.parse_override(argument)
        if not parsed.is_sweep_override():
            return [Override(key, parsed.value(), argument)]
        if not multirun:
            raise UserError(
                f"'{argument}' gives several values. Add -m to train them all, or put a list in "
                "brackets, as in model.hidden=[64,32]."
            )
        choices = zip(parsed.sweep_iterator(), parsed.sweep_string_iterator(), strict=True)
        choices_read = list(itertools.islice(choices, MAX_JOBS + 1))
        if parsed.is_choice_sweep() and parsed.value().shuffle:  # type: ignore[union-attr]
            raise UserError(f"'{argument}': leave out shuffle. The launcher orders the jobs.")
    except (HydraException, ArithmeticError, ValueError, RecursionError) as error:
        raise UserError(
            f"Cannot read '{argument}': {str(error).splitlines()[0].rstrip('.')}. Write key=value, "
            "key=[a,b] for a list, or with -m key=a,b or key=range(5)."
        ) from None
    if not choices_read:
        raise UserError(f"'{argument}' gives no values. Give it at least one.")
    written_key = argument.partition("=")[0]
    return [Override(key, value, f"{written_key}={text}") for value, text in choices_read]


@functools.cache
def _text_kinds() -> dict[str, type]:
    """For each setting that holds text: str, tuple (a list of texts) or dict (keyed by text)."""
    kinds: dict[str, type] = dict.fromkeys(FOLDER_KEYS, str)
    for group, settings in field_types(Experiment).items():
        for name, hint in field_types(settings).items() if isinstance(settings, type) else ():
            for option in alternatives(hint):
                if option is str or typing.get_args(option)[:1] == (str,):
                    kinds[f"{group}.{name}"] = typing.get_origin(option) or str
    return kinds


def _text_value(key: str, text: str, kind: type) -> Any:
    if text == "null":
        return None
    if kind is tuple:
        inside = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        return [_unquoted(item.strip()) for item in _split(inside, ",")] if inside.strip() else []
    if kind is dict and text.startswith("{") and text.endswith("}"):
        return dict(_entries(key, text[1:-1]))
    return _unquoted(text)


def _entries(key: str, text: str) -> Iterator[tuple[str, Any]]:
    for entry in _split(text, ",") if text.strip() else []:
        name, *value = _split(entry, ":")
        if not value:
            raise UserError(f"{key} needs name:value pairs, as in {{0:no,1:yes}}, not '{entry}'.")
        yield _unquoted(name.strip()), _text_value(key, ":".join(value).strip(), dict)


def _split(text: str, separator: str) -> list[str]:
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
    return text if _is_file(text) else re.sub(r"\\([ ,:=()\[\]{}])", r"\1", text)


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except OSError:  # too long to be a name
        return False
