"""A run on one screen. Users' text goes in as `Text`, so that rich never reads it as markup."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tabtrain.errors import listing
from tabtrain.evaluation.metrics import METRICS, ranking_metric
from tabtrain.evaluation.scores import Scores
from tabtrain.evaluation.verdict import figure, number, span
from tabtrain.reporting.drawing import literal, shorten

MISTAKES_SHOWN = 3
RATES_WIDTH = 26  # of the three columns beside a confusion matrix


def show_run(console: Console, metrics: dict[str, Any], folder: Path) -> None:
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="bold cyan", no_wrap=True)
    facts.add_column(overflow="fold")
    for label, fact in run_facts(metrics):
        facts.add_row(label, plain(fact))
    console.print(facts, "")
    parts = {part: metrics[part] for part in ("validation", "test") if metrics[part]}
    console.print(score_table(parts, metrics["train"]), "")
    console.print(_baseline_table(metrics), "")
    if confusion := metrics["confusion"]:
        show_confusion(console, confusion, f"{confusion['part']} rows")
        console.print()
    if listed := metrics.get("train_rows"):
        table = new_table("Training row", *map(literal, list(listed)[1:]))
        for row in zip(*listed.values(), strict=True):
            table.add_row(*(plain(f"{v:.4g}" if isinstance(v, float) else v) for v in row))
        console.print(table, "")
    for sentence in metrics["verdict"]:
        console.print(plain(sentence))
    for warning in metrics["warnings"]:
        console.print(Text.assemble(("Warning: ", "bold yellow"), literal(warning)))
    console.print(Text.assemble("\n", ("Saved in ", "bold cyan"), literal(folder)), soft_wrap=True)


def run_facts(metrics: dict[str, Any]) -> list[tuple[str, str]]:
    """What was trained on what, as labelled lines."""
    data, rows, training = metrics["data"], metrics["rows"], metrics["training"]
    kinds = Counter(metrics["features"].values())
    columns = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    target = f"{metrics['target']}: {metrics['task']}"
    if metrics["task"] == "binary":
        (other,) = set(metrics["classes"]) - {metrics["positive"]}
        target += (
            f"; the positive class is '{metrics['positive']}' (against '{other}'), "
            f"from a probability of {metrics['threshold']:.3g}"
        )
    elif metrics["classes"]:
        target += f", {len(metrics['classes'])} classes"
    network = f"{training['network']}; {training['parameters']:,} parameters"
    network += f"; {training['members']} members" if training["members"] > 1 else ""
    network += f"; {training['epochs']:,} epoch{'s' * (training['epochs'] != 1)}"
    network += f"; temperature {metrics['temperature']:.2f}" if metrics["temperature"] != 1 else ""
    tested = f"{rows['test']:,} test rows" if rows["test"] else "no test rows"
    left_out = listing(f"{column} ({why})" for column, why in data["left_out"].items())
    return [
        ("Data", f"{data['name']}: {rows['read']:,} rows; columns used: {columns}"),
        *(("Note", note) for note in data["notes"]),
        *([("Left out", left_out)] if left_out else []),
        ("Target", target),
        ("Split", f"{rows['train']:,} training rows, validated by {data['split']}; {tested}"),
        ("Network", network),
    ]


def score_table(parts: Mapping[str, Scores], train: Scores | None = None) -> Table:
    """Each part's scores with their intervals. Those of `train` would mislead, and are left off."""
    table = new_table("", *(["train"] if train else []))
    for part in parts:
        table.add_column(part, justify="right", style="bold", overflow="fold")
        table.add_column("95% interval", style="dim", overflow="fold")
    for name in next(iter(parts.values())):
        cells = [figure(train, name)] if train else []
        for scores in parts.values():
            cells += [figure(scores, name), span(scores, name)]
        table.add_row(METRICS[name].label, *cells)
    return table


def show_confusion(console: Console, report: dict[str, Any], rows: str) -> None:
    """`report` is from `class_report`. A matrix too wide for the screen becomes a list."""
    names, counts = [shorten(name, 24) for name in report["per_class"]], np.array(report["counts"])
    console.print(Text.assemble(("Confusion matrix", "bold"), f", {literal(rows)}"))
    corner = "actual ↓ predicted →"
    widths = [max(cell_len(name), len(f"{counts.max():,}")) + 2 for name in names]
    spare = console.width - max(map(cell_len, [corner, *names])) - sum(widths)
    rates = [] if 0 <= spare < RATES_WIDTH else ["precision", "recall", "f1"]
    headings = [METRICS[name].label.split()[0] for name in rates]
    if spare >= 0:
        table = new_table(corner, *names, *headings)
    else:
        table = new_table("actual", "rows", "right", *headings)
        table.add_column("wrongly predicted as", overflow="fold")
    for i, own in enumerate(report["per_class"].values()):
        figures = [Text(number(own[name], name), "dim") for name in rates]
        cells = [Text(f"{n:,}", "bold green" if j == i else "") for j, n in enumerate(counts[i])]
        if spare >= 0:
            table.add_row(Text(names[i]), *cells, *figures)
            continue
        wrong = [j for j in np.argsort(-counts[i], kind="stable") if j != i and counts[i, j]]
        mistakes = [f"{names[j]} ({counts[i, j]:,})" for j in wrong[:MISTAKES_SHOWN]]
        taken_for = Text(", ".join(mistakes + ["…"] * (len(wrong) > MISTAKES_SHOWN)))
        table.add_row(Text(names[i]), f"{own['support']:,}", cells[i], *figures, taken_for)
    console.print(table)


def _baseline_table(metrics: dict[str, Any]) -> Table:
    ranked_by = ranking_metric(metrics["task"])
    others = ["mae", "r2"] if metrics["task"] == "regression" else ["accuracy", "roc_auc"]
    last = "test" if metrics["test"] else "validation"
    shown = dict.fromkeys([("validation", ranked_by), *((last, n) for n in [ranked_by, *others])])
    table = new_table("Baselines", *(f"{part}\n{METRICS[name].label}" for part, name in shown))
    rivals = {rival["description"]: rival for rival in metrics["baselines"].values()}
    for label, model in {**rivals, "this network": metrics}.items():
        values = (figure(model[part], name) for part, name in shown)
        table.add_row(label, *values, style="bold" if model is metrics else None)
    return table


def new_table(first: str, *numeric: str) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        border_style="dim",
    )
    table.add_column(Text(first), overflow="fold")
    for heading in numeric:
        table.add_column(Text(heading), justify="right", overflow="fold")
    return table


def plain(text: object, style: str = "") -> Text:
    return Text(literal(text), style)
