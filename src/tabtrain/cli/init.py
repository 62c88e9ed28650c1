"""tabtrain init: show what a table holds, and write its config."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from tabtrain.config.dataset import DatasetConfig
from tabtrain.config.parsing import parse
from tabtrain.config.text import dataset_values
from tabtrain.errors import UserError
from tabtrain.files import BUNDLED

if TYPE_CHECKING:
    from tabtrain.data.dataset import Dataset

MOST_SHOWN = 60


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="tabtrain init", description=__doc__)
    parser.add_argument("file", help="a delimited text, Excel, Parquet or ARFF file")
    parser.add_argument(
        "settings", nargs="*", metavar="dataset.KEY=VALUE", help="such as dataset.date_order=dmy"
    )
    parser.add_argument("--target", help="the column to predict (default: the last)")
    parser.add_argument("--name", help="the data set's name (default: from the file's)")
    parser.add_argument("--sheet", help="the workbook's sheet")
    options = parser.parse_intermixed_args(arguments)

    name = _choose_name(options.name, options.file)
    destination = Path("conf", "dataset", f"{name}.yaml")
    if destination.exists():
        raise UserError(f"{destination} exists. Edit it, or choose another --name.")
    given = {"target": options.target, "sheet": options.sheet}
    settings = {key: value for key, value in given.items() if value is not None}
    settings |= dataset_values(options.settings) | {"name": name, "path": options.file}

    from tabtrain.data.dataset import load_dataset

    dataset = load_dataset(parse(DatasetConfig, settings, "dataset."), stop_at_leak=False)
    _show(dataset)
    destination.parent.mkdir(parents=True, exist_ok=True)
    file = destination.open("x", encoding="utf-8")
    try:
        with file:
            file.write(_config_text(dataset, settings))
    except BaseException:
        destination.unlink()
        raise
    print(f"\nWrote {destination}. Next: train dataset={name}")


def _choose_name(wanted: str | None, file: str) -> str:
    stem = Path(file).name.lstrip(".").split(".")[0]
    name = wanted or re.sub(r"\W+", "_", stem).strip("_").lower()
    # Hydra would read these as numbers or keywords, or find the bundled data set first.
    unusable = not re.fullmatch(r"(?!(true|false|null|inf|nan)$)[^\W\d][\w-]*", name, re.I)
    if not unusable and not (BUNDLED / "conf" / "dataset" / f"{name}.yaml").exists():
        return name
    if wanted:
        rule = "must start with a letter and hold only letters, digits, _ and -"
        raise UserError(f"--name '{wanted}' {rule if unusable else 'is a bundled data set'}.")
    return f"my_{name}"


def _show(dataset: "Dataset") -> None:
    import numpy as np
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from tabtrain.data.columns import Categories, as_numbers
    from tabtrain.data.encoder import Encoder

    encoder = Encoder.fit(dataset, np.arange(len(dataset.y)))
    console = Console(markup=False, emoji=False, highlight=False)
    size = f"{dataset.rows_read:,} rows, {len(dataset.layout.names):,} columns"
    console.print(
        f"{dataset.path.name}: {size}",
        *dataset.notes,
        *dataset.group_notes,
        sep="\n",
        soft_wrap=True,
    )

    table = Table(box=box.SIMPLE_HEAD)
    for heading in ("column", "type", "missing", "examples", "left out"):
        table.add_column(heading, overflow="fold")
    types = dataset.types | {feature.name: feature.type for feature in encoder.columns}
    reasons = dataset.left_out | encoder.left_out
    for position, (name, column) in enumerate(dataset.columns.items()):
        if position >= MOST_SHOWN and (name not in reasons or table.row_count >= 2 * MOST_SHOWN):
            continue
        values = as_numbers(column)
        if not isinstance(column, Categories):
            values = types[name].without_codes(values)
        first = list(dict.fromkeys(values[~np.isnan(values)][:1000].tolist()))[:3]
        examples = [
            column.values[int(value)][:24]
            if isinstance(column, Categories)
            else types[name].show(value)
            for value in first
        ]
        missing = f"{np.isnan(values).mean():.1%}"
        table.add_row(name, types[name].kind, missing, ", ".join(examples), reasons.get(name, ""))
    console.print(table)
    if hidden := len(dataset.columns) - table.row_count:
        console.print(f"... and {hidden:,} more columns.\n")

    target, y = dataset.target, dataset.y
    lines = [f"Target '{target.name}': {target.task}"]
    if target.task == "regression":
        lines.append(f"  from {y.min():,.6g} to {y.max():,.6g}, median {np.median(y):,.6g}")
    else:
        for label, count in list(zip(target.classes, np.bincount(y), strict=True))[:MOST_SHOWN]:
            positive = " (positive)" * (label == target.positive)
            lines.append(f"  {count:>9,} {count / len(y):>6.1%}  {label}{positive}")
    lines += [f"warning: {warning}" for warning in dataset.warnings + encoder.warnings]
    console.print(*lines, sep="\n", soft_wrap=True)


def _config_text(dataset: "Dataset", given: dict[str, Any]) -> str:
    from tabtrain.data.checks import LEAK

    target, here = dataset.target, Path.cwd().resolve()
    path = dataset.path.relative_to(here) if dataset.path.is_relative_to(here) else dataset.path
    settings = {"name": dataset.name, "path": path.as_posix(), "target": target.name}
    found: dict[str, Any] = {"sheet": dataset.layout.sheet}
    lines = [f"# train dataset={dataset.name}"]
    lines += [_entry(key, value) for key, value in (settings | found).items() if value is not None]
    rest = {key: value for key, value in given.items() if key not in settings | found}
    if leaks := [name for name, reason in dataset.left_out.items() if reason == LEAK]:
        ignored = rest.pop("ignore", [])
        lines.append("# These include columns that give the target away.")
        lines.append(
            _entry("ignore", [*([ignored] if isinstance(ignored, str) else ignored), *leaks])
        )
    lines += [_entry(key, value) for key, value in rest.items()]

    first = next(iter(dataset.features))
    number = next((name for name, kind in dataset.features.items() if kind == "numeric"), None)
    hints = {
        "task": (target.task, "binary, multiclass or regression"),
        "positive": (target.positive, "the class that precision and recall are about"),
        "labels": ({label: label for label in target.classes[:2]}, "rename or merge classes"),
        "ignore": (None if leaks else [first], "columns to leave out"),
        "categorical": (number and [number], "numbers that are codes"),
        "group": (first, "rows that share it stay on one side of a split"),
        "columns": ({first: {"help": "What it is", "unit": "kg"}}, "shown when predicting"),
    }
    lines.append("\n# Examples of what else can be set:")
    lines += [f"# {_entry(k, v)}  # {why}" for k, (v, why) in hints.items() if v and k not in given]
    return "\n".join(lines) + "\n"


def _entry(key: str, value: Any) -> str:
    return f"{key}: {_yaml(value)}"


def _yaml(value: Any, is_key: bool = False) -> str:
    """One line of YAML in which all text is quoted: unquoted, `no` is false and `010` is 8."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(k, True)}: {_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    if not isinstance(value, str):
        return str(value).lower()
    # In a value, Hydra would evaluate ${...}.
    text = value if is_key else re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=10**9).strip()
