"""A comparison of runs, as a terminal table, JSON, CSV and a page."""

from pathlib import Path
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tabtrain.evaluation.metrics import METRICS
from tabtrain.evaluation.significance import TIED, WORSE
from tabtrain.evaluation.verdict import figure, number, span
from tabtrain.files import write_text
from tabtrain.reporting.drawing import literal
from tabtrain.reporting.terminal import new_table, plain
from tabtrain.runs.compare import BEST, Comparison, Ranking, Row
from tabtrain.runs.settings import abridged

ROWS_SHOWN = 64
TALL_ROWS_SHOWN = 12  # where a row's settings take several lines
VERDICT_STYLES = {BEST: "bold green", TIED: "", WORSE: "red"}


def show_comparison(console: Console, comparison: Comparison) -> None:
    for ranking in comparison.rankings:
        if ranking.apart:
            console.print(f"Ranked apart, as these runs have {ranking.apart}:", style="yellow")
        console.print(plain(ranking.title, "bold"))
        _show_ranking(console, ranking)
        console.print()
    if comparison.skipped:
        console.print("Not ranked:", style="bold")
    for path, status, reason in comparison.skipped[:ROWS_SHOWN]:
        line = Text.assemble((f"  {status} ", "yellow"), literal(f"{path}: {reason}"))
        console.print(line, soft_wrap=True)
    _show_rest(console, len(comparison.skipped) - ROWS_SHOWN)


def _show_ranking(console: Console, ranking: Ranking) -> None:
    metric, has_test = METRICS[ranking.best.metric], bool(ranking.best.metrics["test"])
    direction = "lower" if metric.lower_is_better else "higher"
    spread = "; ± is the spread over seeds" * any(len(row.runs) > 1 for row in ranking.rows)
    console.print(plain(f"By validation {metric.label}, {direction} is better{spread}", "dim"))
    table = _ranking_table(ranking.rows[:ROWS_SHOWN], console.width)
    console.print(table)
    _show_rest(console, len(ranking.rows) - table.row_count)
    for note in ranking.notes:
        console.print(plain(note))
    console.print(Text.assemble(("Winner: ", "bold cyan"), literal(ranking.winner)), soft_wrap=True)
    if has_test:
        name = "mae" if ranking.best.metrics["task"] == "regression" else "accuracy"
        scores = ranking.best.metrics["test"]
        doubt = f" ({ends})" if (ends := span(scores, name)) else ""
        text = f"Its test {METRICS[name].label} is {figure(scores, name)}{doubt}."
        console.print(plain(f"{text} Test rows took no part in the choice."))


def _ranking_table(rows: list[Row], width: int) -> Table:
    best = rows[0].runs[0]
    figures = {
        "seeds": [str(len(row.runs)) for row in rows],
        "validation": [with_spread(row, "validation") for row in rows],
        "test": [number(row.mean("test"), best.metric) for row in rows],
        "verdict": [row.verdict for row in rows],
    }
    if not best.metrics["test"]:
        del figures["test"]
    if set(figures["seeds"]) == {"1"}:
        del figures["seeds"]
    ranks = {"#": [str(rank + 1) for rank in range(len(rows))]}
    # A column for each setting where they fit, if need be with their headings on two lines.
    keys = abridged(rows[0].settings)
    values = [list(column) for column in zip(*(row.settings.values() for row in rows), strict=True)]
    layouts = (
        dict(zip(keys, values, strict=True)),
        dict(zip((key.replace("_", "_\n") for key in keys), values, strict=True)),
    )
    fitting = (layout for layout in layouts if _width(ranks | layout | figures) <= width)
    settings = next(fitting, {"settings": [row_label(row) for row in rows]})

    table = new_table("#")
    for heading in settings:
        table.add_column(Text(heading), overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="left" if heading == "verdict" else "right", no_wrap=True)
    lines = list(zip(*(ranks | settings | figures).values(), strict=True))
    for *cells, verdict in lines if settings in layouts else lines[:TALL_ROWS_SHOWN]:
        table.add_row(*map(plain, cells), Text(verdict, VERDICT_STYLES[verdict]))
    return table


def _width(columns: dict[str, list[str]]) -> int:
    widths = (max(map(cell_len, [*heading.split(), *cells])) for heading, cells in columns.items())
    return sum(widths) + 2 * (len(columns) - 1)


def _show_rest(console: Console, count: int) -> None:
    if count > 0:
        console.print(plain(f"and {count:,} more: `tabtrain compare --json` has all."))


def row_label(row: Row) -> str:
    return " ".join(f"{key}={text}" for key, text in abridged(row.settings).items())


def with_spread(row: Row, part: str) -> str:
    mean, spread = number(row.mean(part), row.runs[0].metric), row.spread(part)
    form = ".0e" if "e" in mean else f",.{len(mean.partition('.')[2])}f"  # as fine as the mean
    return mean if spread is None else f"{mean} ±{spread:{form}}"


def as_json(comparison: Comparison) -> dict[str, Any]:
    tables = [
        {
            "title": ranking.title,
            "apart": ranking.apart,
            "metric": ranking.best.metric,
            "winner": str(ranking.winner),
            "notes": ranking.notes,
            "rows": [
                {
                    "rank": rank,
                    "settings": row.settings,
                    "seeds": [run.seed for run in row.runs],
                    **_figures(row),
                    "runs": [str(run.path) for run in row.runs],
                }
                for rank, row in enumerate(ranking.rows, 1)
            ],
        }
        for ranking in comparison.rankings
    ]
    skipped = [
        {"run": str(path), "status": status, "reason": reason}
        for path, status, reason in comparison.skipped
    ]
    return {"tables": tables, "skipped": skipped}


def as_columns(comparison: Comparison) -> dict[str, list[Any]]:
    """A line per setting of every ranking, then one per run that is not ranked."""
    lines = [
        {"table": table, "data": ranking.best.metrics["data"]["name"], "rank": rank}
        | row.settings
        | {"seeds": len(row.runs), "metric": ranking.best.metric, **_figures(row)}
        | {"run": str(row.runs[0].path)}
        | {
            f"{part}_{name}": row.mean(part, name)
            for part in ("validation", "test")
            for name in ranking.best.metrics[part] or ()
        }
        for table, ranking in enumerate(comparison.rankings, 1)
        for rank, row in enumerate(ranking.rows, 1)
    ]
    lines += [
        {"verdict": s.status, "run": str(s.path), "why": s.reason} for s in comparison.skipped
    ]
    keys = dict.fromkeys(key for line in lines for key in line)
    return {key: [line.get(key) for line in lines] for key in keys}


def _figures(row: Row) -> dict[str, Any]:
    return {
        "validation": row.mean("validation"),
        "validation_spread": row.spread("validation"),
        "test": row.mean("test"),
        "test_spread": row.spread("test"),
        "verdict": row.verdict,
        "p_value": row.p_value,
    }


def write_summary(folder: Path, comparison: Comparison) -> None:
    # Late, so that the terminal table waits for neither pandas nor Jinja.
    from tabtrain.reporting.summary import summary_page
    from tabtrain.runs.results import write_table

    write_table(folder / "summary.csv", as_columns(comparison))
    write_text(folder / "summary.html", summary_page(comparison))
