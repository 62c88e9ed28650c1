"""tabtrain compare: rank runs and say which differences are real."""

import argparse
import json
import sys
from pathlib import Path

from tabtrain.errors import UserError
from tabtrain.files import write_text
from tabtrain.runs.finding import OUTPUTS

STDOUT = "-"
UNNAMED = {"csv": STDOUT, "html": "compare.html"}  # where each goes if no FILE is given


def main(arguments: list[str]) -> None:
    options = _parse(arguments)

    from rich.console import Console

    from tabtrain.reporting.comparison import as_columns, as_json, show_comparison
    from tabtrain.runs.compare import compare

    comparison = compare(options.folders, options.metric)
    places = ", ".join(map(str, options.folders))
    if not comparison.rankings and not comparison.skipped:
        raise UserError(f"There are no runs in {places}. Train one first, or name another folder.")
    # Files come first, so that a closed pipe does not cost them.
    if options.csv and options.csv != STDOUT:
        from tabtrain.runs.results import write_table

        write_table(Path(options.csv), as_columns(comparison))
        print(f"Wrote {options.csv}", file=sys.stderr)
    if options.html:
        from tabtrain.reporting.summary import summary_page

        write_text(Path(options.html), summary_page(comparison))
        print(f"Wrote {options.html}", file=sys.stderr)
    if options.json:
        print(json.dumps(as_json(comparison), indent=1))
    elif options.csv == STDOUT:
        from tabtrain.data.csv_output import write_csv

        write_csv(as_columns(comparison), sys.stdout.buffer)
    else:
        show_comparison(Console(highlight=False), comparison)
    if not comparison.rankings:
        raise UserError(f"None of the runs in {places} can be ranked.")


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tabtrain compare",
        description="Rank runs on their validation rows, and say which differences are real.",
    )
    folders = f"runs, sweeps or folders of them (default: {OUTPUTS})"
    parser.add_argument("folders", metavar="FOLDER", nargs="*", type=Path, help=folders)
    parser.add_argument("--metric", help="the validation metric (default: log_loss, or rmse)")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    for kind, what in {"csv": "every score as CSV", "html": "a page with charts"}.items():
        default = "stdout" if UNNAMED[kind] == STDOUT else UNNAMED[kind]
        about = f"write {what} (default: {default})"
        parser.add_argument(f"--{kind}", metavar="FILE", nargs="?", const=UNNAMED[kind], help=about)
    options = parser.parse_intermixed_args(arguments)
    for kind, default in UNNAMED.items():
        given = getattr(options, kind)
        if given and Path(given).is_dir():  # as in `compare --csv outputs`
            options.folders.append(Path(given))
            setattr(options, kind, default)
        elif given and not Path(given).parent.is_dir():
            raise UserError(f"Cannot write {given}: there is no folder {Path(given).parent}.")
    if options.json and options.csv == STDOUT:
        raise UserError("--json and --csv would both print. Give --csv a file name.")
    options.folders = options.folders or [OUTPUTS]
    return options
