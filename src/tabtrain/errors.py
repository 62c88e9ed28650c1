"""The errors that are shown without a traceback."""

import difflib
from collections.abc import Iterable

NAMES_SHOWN = 12


class UserError(Exception):
    """The user's input was refused. The message gives the cause and the fix. Exit status 2."""


class RunError(Exception):
    """The input was accepted but the work failed, for a known cause. Exit status 1."""


def listing(names: Iterable[object]) -> str:
    """Names joined by commas, cut short where there are many."""
    texts = [str(name) for name in names]
    more = len(texts) - NAMES_SHOWN
    return ", ".join(texts[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def unknown(what: str, given: object, valid: Iterable[str]) -> UserError:
    """The error for a name that is not among the valid ones, with the nearest of them."""
    by_folded = {name.casefold(): name for name in valid}
    nearest = difflib.get_close_matches(str(given).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
    return UserError(f"Unknown {what} '{given}'.{hint} Choose from: {listing(by_folded.values())}.")
