"""Which settings tell runs apart, in the words that the user would type."""

from collections import Counter
from collections.abc import Sequence

from tabtrain.config.parsing import flatten
from tabtrain.config.text import as_typed
from tabtrain.runs.folder import Record

# These say where a table came from or how to describe it. What it holds is compared by hash.
DESCRIPTIVE = {f"dataset.{key}" for key in ("name", "path", "url", "sha256", "columns")}


def setting_of(record: Record) -> dict[str, str]:
    """All that shaped a run, its seed aside, by dotted key."""
    return {
        key: as_typed(value)
        for key, value in flatten(record.config)
        if key != "seed" and key not in DESCRIPTIVE
    }


def differences(records: Sequence[Record]) -> list[dict[str, str]]:
    """For each record, the settings in which the records differ.

    A group's option (model=mlp_25_15) stands in for the keys that follow from it.
    """
    choices = _varying([record.choices for record in records])
    settings = _varying([setting_of(record) for record in records])
    typed = {text.partition("=")[0].lstrip("+~") for r in records for text in r.overrides}
    if typed & set(choices):  # the other groups came with one of these, as under an experiment
        choices = {group: options for group, options in choices.items() if group in typed}
    chosen = [tuple(options[i] for options in choices.values()) for i in range(len(records))]
    shown = choices | {
        key: values
        for key, values in settings.items()
        if key in typed or len(set(zip(chosen, values, strict=True))) > len(set(chosen))
    }
    return [{key: values[i] for key, values in shown.items()} for i in range(len(records))]


def abridged(settings: dict[str, str]) -> dict[str, str]:
    """The settings, each under the last part of its key where that is enough."""
    short = {key: key.removesuffix(".name").rpartition(".")[2] for key in settings}
    uses = Counter(short.values())
    return {short[key] if uses[short[key]] == 1 else key: text for key, text in settings.items()}


def _varying(maps: Sequence[dict[str, str]]) -> dict[str, list[str]]:
    keys = dict.fromkeys(key for one in maps for key in one)
    columns = {key: [one.get(key, "null") for one in maps] for key in keys}
    return {key: values for key, values in columns.items() if len(set(values)) > 1}
