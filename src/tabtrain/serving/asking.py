"""Ask for one row, field by field. Questions go to stderr, so that stdout holds only the answer."""

import sys
from dataclasses import replace

from tabtrain.data.cells import clean
from tabtrain.data.columns import Categories
from tabtrain.data.encoder import Encoder
from tabtrain.data.features import Feature
from tabtrain.data.inputs import InputReader
from tabtrain.errors import UserError, unknown
from tabtrain.serving.fields import as_cell, hint


def ask(encoder: Encoder, strict: bool) -> list[tuple[str, str]]:
    print("Type each value, or just Enter if it is unknown.", file=sys.stderr)
    return [(feature.name, _ask_for(feature, encoder, strict)) for feature in encoder.columns]


def _ask_for(feature: Feature, encoder: Encoder, strict: bool) -> str:
    about = f": {feature.help}" if feature.help else ""
    question = clean(f"{feature.name}{about} ({hint(feature)})")
    while True:
        print(f"{question}\n> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.readline().decode(sys.stdin.encoding, "replace")
        if not (line and sys.stdin.isatty()):
            print(clean(line), file=sys.stderr)  # what a terminal would have echoed
        if not line:
            raise UserError(
                f"The answers ran out at '{feature.name}'. Give a line for each of the "
                f"{len(encoder.columns)} fields, or NAME=VALUE arguments, or a file."
            )
        try:
            return _checked(clean(line), feature, encoder, strict)
        except UserError as error:
            print(error, file=sys.stderr)


def _checked(answer: str, feature: Feature, encoder: Encoder, strict: bool) -> str:
    reader = InputReader(replace(encoder, columns=(feature,)))
    cell = as_cell(feature, reader.types[feature.name], answer)
    column = reader.read_values({feature.name: [cell]}).columns[feature.name]
    # With the choices on the screen, any other word is more likely a slip than a new category.
    if isinstance(column, Categories) and not feature.rare and feature.unseen(column).any():
        raise unknown(feature.name, answer, feature.categories)
    if strict and (warnings := reader.warnings()):
        raise UserError(warnings[0])
    return cell
