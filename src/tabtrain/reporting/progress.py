"""Progress on stderr: a bar on a terminal, an occasional plain line when piped."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

SECONDS_BETWEEN_LINES = 5.0

# Called with the share of the work done, and a few words on it.
Display = Callable[[float, str], None]


@contextmanager
def showing_progress(title: str) -> Iterator[Display]:
    if not sys.stderr.isatty():
        yield _plain_lines(title)
        return
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn(title),
        progress.BarColumn(bar_width=16),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn(
            "{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)
        ),
        console=Console(stderr=True),
        transient=True,
        expand=True,
    )
    with bar:
        task = bar.add_task("loading TensorFlow", total=None)
        yield lambda share, text: bar.update(task, total=1, completed=share, description=text)


def _plain_lines(title: str) -> Display:
    last = time.monotonic()
    first: tuple[float, float] | None = None  # time and share; start-up says nothing of the pace

    def display(share: float, text: str) -> None:
        nonlocal first, last
        now = time.monotonic()
        first = first or (now, share)
        if now - last >= SECONDS_BETWEEN_LINES and now - first[0] >= 1 and first[1] < share < 1:
            last, pace = now, (now - first[0]) / (share - first[1])
            left = timedelta(seconds=round(pace * (1 - share)))
            print(f"{title} {share:.0%}, {text}, about {left} left", file=sys.stderr, flush=True)

    return display
