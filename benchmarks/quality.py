"""Accuracy and CPU time on public tables, through the installed commands, beside the peers'.

    python benchmarks/quality.py FOLDER [--tables NAME ...] [--peer-scale X] [--with OVERRIDES ...]

FOLDER holds tables.json, tables/NAME.csv.gz with a `fold` column, and peers.csv. Each test fold is
predicted by `train split=none` on the other rows. Each --with is one more configuration, such as
"model.embedding=none" or "-m model=mlp search=mlp", and is shown as a ratio to the first.
"""

import argparse
import json
import shlex
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from timing import TABTRAIN, TRAIN, measure

PEERS = ["autogluon", "catboost", "realmlp", "linear"]
IMPORTS = "import tabtrain.cli.train, tabtrain.pipeline, tabtrain.sweeps.preload, os; os._exit(0)"


def error_of(predicted, actual):
    if "probability_" not in predicted.columns[-1]:
        return np.sqrt(np.mean((predicted["prediction"] - actual.astype(float).to_numpy()) ** 2))
    given = [predicted.at[row, f"probability_{label}"] for row, label in enumerate(actual)]
    return -np.log(np.clip(given, 1e-7, 1)).mean()


def one_fold(about, table, fold, overrides):
    with tempfile.TemporaryDirectory() as folder:
        is_test, table = table["fold"] == str(fold), table.drop(columns="fold")
        table[~is_test].to_csv(f"{folder}/train.csv", index=False)
        table[is_test].to_csv(f"{folder}/test.csv", index=False)
        dataset = [f"dataset.{key}={about[key]}" for key in ("target", "task")]
        dataset += ["dataset=table", "dataset.path=train.csv", "split=none"]
        cost = measure(TRAIN, *dataset, *shlex.split(overrides), cwd=folder)
        measure(TABTRAIN, "predict", "latest", "test.csv", "-o", "out.csv", cwd=folder)
        error = error_of(pd.read_csv(f"{folder}/out.csv"), table[is_test][about["target"]])
        (report,) = Path(folder).rglob("report.html")
        scores = json.loads(report.with_name("metrics.json").read_text())["validation"]
    validation = (scores.get("log_loss") or scores["rmse"])["value"]
    return {"table": about["name"], "error": error, "validation": validation, "cpu": cost.cpu}


def results(folder, tables, overrides, workers):
    folds = []
    for about in tables:
        path = folder / "tables" / f"{about['name']}.csv.gz"
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        folds += [(about, table, fold, overrides) for fold in about["test_folds"]]
    with ThreadPoolExecutor(workers) as pool:
        rows = pd.DataFrame(pool.map(lambda fold: one_fold(*fold), folds))
    return rows.groupby("table", sort=False).mean()


def summary(ratios):
    return (
        f"lower on {(ratios < 1).sum()} of {len(ratios)}, median {ratios.median():.3f}, "
        f"geometric mean {np.exp(np.log(ratios).mean()):.3f}, worst {ratios.max():.3f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--base", default="", help="overrides for the first configuration")
    parser.add_argument("--with", dest="others", action="append", default=[])
    parser.add_argument("--peer-scale", type=float, default=1.0, help="from realmlp.py")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    tables = json.loads((options.folder / "tables.json").read_text())
    tables = [about for about in tables if about["name"] in (options.tables or [about["name"]])]

    ours = results(options.folder, tables, options.base, options.workers)
    # A run imports scikit-learn in a second process, and the rest in its own.
    imports = (
        IMPORTS,
        "import sklearn.linear_model, os; os._exit(0)",
        "import pandas, os; os._exit(0)",
    )
    first, second, shared = (measure(sys.executable, "-c", code, repeats=3).cpu for code in imports)
    ours["cpu"] -= first + second - shared
    peers = pd.read_csv(options.folder / "peers.csv").pivot(index="table", columns="model")
    errors = peers["error"].reindex(index=ours.index, columns=PEERS).dropna(axis=1)
    print(ours.join(errors).to_string(float_format="{:.5g}".format))
    for peer in errors:
        print(f"error against {peer}: {summary(ours['error'] / errors[peer])}")
        seconds = peers["cpu_seconds"][peer][ours.index] * options.peer_scale
        print(f"  CPU time: {summary(ours['cpu'] / seconds)}")
    print(f"validation against test: {summary(ours['validation'] / ours['error'])}", flush=True)
    for overrides in options.others:
        ratios = (
            results(options.folder, tables, overrides, options.workers)["error"] / ours["error"]
        )
        print(f"{overrides}: {summary(ratios)}\n  {ratios.round(3).to_dict()}", flush=True)


if __name__ == "__main__":
    main()
