"""tabtrain report: write a run's report.html."""

import argparse
import sys

from tabtrain.runs.folder import damage, read_record
from tabtrain.runs.resolve import RUN_HELP, resolve_run


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="tabtrain report", description="Write a run's report.html, and print its path."
    )
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    run = resolve_run(parser.parse_args(arguments).run)

    from tabtrain.reporting.report import report_run

    print(report_run(run))
    record = read_record(run)
    for problem in damage(run, record, record.files):
        print(f"warning: {problem}. The report does not need it.", file=sys.stderr)
