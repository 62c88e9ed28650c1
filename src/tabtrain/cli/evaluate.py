"""tabtrain evaluate: score a run on an outside labelled file."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from tabtrain.runs.resolve import RUN_HELP, resolve_run


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="tabtrain evaluate",
        description="Score a run on an outside labelled file, beside its own test scores.",
    )
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    parser.add_argument("file", metavar="FILE", type=Path, help="a table that holds the target")
    about = "how to read the file, such as dataset.decimal=comma"
    parser.add_argument("settings", nargs="*", default=[], metavar="dataset.KEY=VALUE", help=about)
    parser.add_argument("--json", action="store_true", help="print JSON in place of the tables")
    options = parser.parse_intermixed_args(arguments)
    run = resolve_run(options.run)

    from tabtrain.serving.batch import reading_config
    from tabtrain.serving.outside import evaluate

    result = evaluate(run, options.file.expanduser(), reading_config(options.settings))
    if options.json:
        print(json.dumps(result, indent=1), flush=True)
    else:
        _show(result)
    for warning in result["warnings"]:
        print(f"warning: {warning}", file=sys.stderr)


def _show(result: dict[str, Any]) -> None:
    from rich.console import Console

    from tabtrain.reporting.terminal import plain, score_table, show_confusion

    console, rows = Console(), result["rows"]
    positive = f"; the positive class is '{result['positive']}'" if result["positive"] else ""
    scored = f"{result['file']}: scored {rows['scored']:,} of {rows['read']:,} rows{positive}"
    console.print(plain(scored + "."), end="\n\n")
    own = "test" if result["test"] else "validation"
    console.print(score_table({"this file": result["outside"], f"own {own}": result[own]}), "")
    if result["confusion"]:
        show_confusion(console, result["confusion"], "this file")
        console.print()
    if not result["shifted"]:
        console.print("No column has clearly shifted from the training rows.")
    for name, change in result["shifted"].items():
        console.print(plain("Shifted:", "bold yellow"), plain(f"'{name}' is {change}."))
