"""tabtrain predict: score a file, or one person."""

import argparse
import os
import sys
from pathlib import Path

from tabtrain.errors import UserError
from tabtrain.model.predictor import Predictor
from tabtrain.runs.resolve import RUN_HELP, resolve_run
from tabtrain.serving.asking import ask
from tabtrain.serving.fields import answer_rows
from tabtrain.serving.scoring import as_rows, in_words, open_predictor


def main(arguments: list[str]) -> None:
    options = _parse(arguments)
    run = resolve_run(options.run)
    predictor = open_predictor(run)
    # Unlike pathlib, os.path takes a word that is too long to be a file's name.
    files = [word for word in options.inputs if "=" not in word or os.path.isfile(word)]  # noqa: PTH113
    settings = [word for word in options.inputs if word not in files]
    if len(files) > 1 or (files and not all(word.startswith("dataset.") for word in settings)):
        raise UserError(
            f"Cannot place '{files[-1]}'. Give one FILE, or NAME=VALUE words with no space around "
            "the =. Quote a name or value that holds a space, as in cp='typical angina'."
        )
    if files:
        warnings = _predict_file(predictor, run, Path(files[0]).expanduser(), settings, options)
    else:
        warnings = _predict_one(predictor, run, settings, options)
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def _predict_file(
    predictor: Predictor, run: Path, path: Path, settings: list[str], options: argparse.Namespace
) -> list[str]:
    from tabtrain.data.columns import counted
    from tabtrain.serving.batch import predict_file, reading_config, writing

    config = reading_config(settings)
    with writing(options.output, run, path) as stream:
        rows, warnings = predict_file(predictor, path, config, options.keep, options.strict, stream)
    if options.output:
        print(f"Wrote {counted(rows, 'prediction')} to {options.output}", file=sys.stderr)
    return warnings


def _predict_one(
    predictor: Predictor, run: Path, words: list[str], options: argparse.Namespace
) -> list[str]:
    if options.keep:
        raise UserError("--keep copies columns from a FILE. Give one, or leave it out.")
    row = [_split(word, predictor) for word in words] or ask(predictor.encoder, options.strict)
    answers, warnings = answer_rows(predictor, [row], options.strict)
    if options.output:
        from tabtrain.data.csv_output import write_csv
        from tabtrain.serving.batch import writing

        with writing(options.output, run) as stream:
            write_csv(answers, stream)
    print(*in_words(predictor, as_rows(answers)[0]), sep="\n", flush=True)
    return warnings


def _split(word: str, predictor: Predictor) -> tuple[str, str]:
    """At the first =, unless the column's name holds one itself, as 'age>=65' does."""
    names = (f.name for f in predictor.encoder.columns if "=" in f.name)
    held = (name for name in names if word.lower().startswith(f"{name.lower()}="))
    name = max(held, key=len, default=word.partition("=")[0])
    return name, word[len(name) + 1 :]


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tabtrain predict",
        description="Score a file, or one row of values. With neither, ask field by field.",
    )
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    inputs = "a table, perhaps with settings such as dataset.decimal=comma; or one row's values"
    parser.add_argument("inputs", metavar="FILE | NAME=VALUE", nargs="*", default=[], help=inputs)
    parser.add_argument("-o", "--output", metavar="CSV", help="write here (default: stdout)")
    keep = "copy this column of FILE, such as an identifier, to the output; may be repeated"
    parser.add_argument("--keep", metavar="COLUMN", action="append", default=[], help=keep)
    parser.add_argument("--strict", action="store_true", help="refuse what would get a warning")
    options = parser.parse_intermixed_args(arguments)
    options.output = None if options.output in (None, "-") else Path(options.output).expanduser()
    return options
