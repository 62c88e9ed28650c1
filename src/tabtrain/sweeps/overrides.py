"""Read `key=value` arguments. Paths, labels and column names are taken as typed.

Hydra's grammar refuses most punctuation and every non-Latin letter, and reads 010 as a number, so
settings that hold users' text are read by config.text. All others go through Hydra's parser.
"""

import itertools
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from tabtrain.config.search import MAX_JOBS
from tabtrain.config.text import is_file, split_outside, text_kind, text_value
from tabtrain.errors import UserError

FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")


class Override(NamedTuple):
    key: str
    value: Any
    text: str  # as it would be typed for a single run


def read_override(argument: str, parser: OverridesParser, multirun: bool) -> list[Override]:
    """One Override for each value that the argument sweeps over."""
    written_key, equals, text = argument.partition("=")
    key = written_key.lstrip("+")
    given = text if key == "dataset" else "" if equals else argument
    if Path(given).suffix and is_file(given):
        path = shlex.quote(given)
        raise UserError(f"To train on that file, write dataset=table dataset.path={path}")
    if not equals and not key.startswith("~"):
        raise UserError(
            f"'{argument}' is not a setting. Write key=value with no spaces, as in dataset=heart."
        )
    if any("\ud800" <= letter <= "\udfff" for letter in argument):
        raise UserError(f"{key!a} holds bytes that are not text in this terminal's encoding.")
    kind = str if key in FOLDER_KEYS else text_kind(key)
    if kind is None or (multirun and text.startswith("choice(")):
        return _read_with_hydra(argument, key, parser, multirun)
    is_whole = not multirun or key in FOLDER_KEYS or not text.strip(",") or is_file(text)
    pieces = [text] if is_whole else split_outside(text, ",")
    return [Override(key, text_value(key, piece, kind), f"{key}={piece}") for piece in pieces]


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
