"""Rows that a person types or a program sends, and how each field is described to them.

One bad cell must not stop a long file, but here the sender can mend it: so a value that cannot be
read is refused, where a file's would be taken as missing.
"""

import functools
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tabtrain.config.parsing import TRUTH_WORDS
from tabtrain.data.cells import AMBIGUOUS, as_text, clean, name_key, split_number
from tabtrain.data.columns import ColumnType
from tabtrain.data.features import Feature
from tabtrain.data.inputs import InputReader
from tabtrain.errors import UserError, listing
from tabtrain.model.predictor import Predictor
from tabtrain.serving.scoring import answers_for, warnings_of

Row = Iterable[tuple[str, object]]  # names as they were typed, with their values


def answer_rows(
    predictor: Predictor, rows: Sequence[Row], strict: bool
) -> tuple[dict[str, Any], list[str]]:
    """The answers and the warnings. A name that is no column of the model's is passed over."""
    reader = InputReader(predictor.encoder)
    features = {feature.name: feature for feature in predictor.encoder.columns}
    by_key = {name_key(name): feature for name, feature in features.items()}
    find = functools.cache(lambda name: features.get(name) or by_key.get(name_key(name)))
    columns: dict[str, list[str]] = {name: [] for name in features}
    for number, row in enumerate(rows):
        try:
            others = []
            for name, value in row:
                if not (feature := find(name)):
                    others.append(clean(name))
                elif len(columns[feature.name]) > number:
                    raise UserError(f"'{feature.name}' is given twice. Keep one.")
                else:
                    columns[feature.name].append(
                        as_cell(feature, reader.types[feature.name], value)
                    )
            if absent := [name for name, cells in columns.items() if len(cells) == number]:
                extra = f" Given but not needed: {listing(others)}." if others else ""
                raise UserError(
                    f"Missing fields: {listing(absent)}.{extra} Give an empty value if unknown."
                )
        except UserError as error:
            raise UserError(f"Row {number + 1}: {error}" if len(rows) > 1 else error) from None
    batch = reader.read_values(columns)
    return answers_for(predictor, batch), warnings_of(reader, strict)


def as_cell(feature: Feature, type_: ColumnType, value: object) -> str:
    """The value as text that `type_`, the reader's type for it, reads in one way only."""
    if isinstance(value, list | dict):
        raise UserError(f"'{feature.name}' takes one number or text, not a list or an object.")
    text = as_text(value)
    if feature.kind == "categorical":
        return text
    if feature.usual == [0, 1] and (word := clean(text).lower()) in TRUTH_WORDS:
        return str(int(TRUTH_WORDS[word]))
    quoted = f"'{feature.name}': '{clean(text)[:40]}'"
    number = type_.parse(text)
    if number is None or math.isinf(number):
        kind = "date" if feature.kind == "date" else "number"
        unit = f" in {clean(feature.unit)}" if feature.unit else ""
        example = f", such as {type_.show(feature.quantiles[0])}" if feature.quantiles else ""
        raise UserError(f"{quoted} is not a {kind}{unit}. Give one{example}, or leave it empty.")
    digits = (split_number(text) or ("", ""))[1]
    if isinstance(value, str) and re.fullmatch(AMBIGUOUS, digits) and type_.decimal not in digits:
        whole, rest = re.split("[.,]", digits)
        raise UserError(
            f"{quoted} may be a thousand or a decimal. "
            f"Write {whole}{rest} or {whole}{type_.decimal}{rest}."
        )
    return text


def hint(feature: Feature) -> str:
    """The choices, or the usual range with its unit."""
    if feature.kind == "categorical":
        return listing(feature.categories) + (", or a rarer one" if feature.rare else "")
    return f"usually {feature.usual_range()} {feature.unit or ''}".rstrip()


def schema(predictor: Predictor) -> dict[str, Any]:
    """What a row must hold, and what comes back."""
    target = predictor.target
    fields = [
        {
            "name": feature.name,
            "kind": feature.kind,
            "help": feature.help,
            "unit": feature.unit,
            "usual": [feature.type.show(end) for end in feature.usual] or None,
            "choices": feature.categories or None,
        }
        for feature in predictor.encoder.columns
    ]
    return {
        "target": target.name,
        "task": target.task,
        "classes": list(target.classes) or None,
        "positive": target.positive,
        "threshold": predictor.threshold,
        "fields": fields,
    }
