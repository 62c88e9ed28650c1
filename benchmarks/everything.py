"""Time every command, and the Python API, on made-up tables of many shapes.

    python benchmarks/everything.py [--tables NAME ...] [--huge]

Pairs of tables differ tenfold in rows or columns, to show how time and memory grow. --huge adds
10,000,000 rows by 20 columns.
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

from timing import IMPORT_KERAS, TABTRAIN, TRAIN, alternating, family_megabytes, measure

# rows, columns, classes, levels of each category, file type
TABLES = {
    "small": (500, 12, 2, 4, "csv"),
    "100,000 rows": (100_000, 20, 2, 4, "csv"),
    "1,000,000 rows": (1_000_000, 20, 2, 4, "csv"),
    "200 columns": (2_000, 200, 2, 4, "csv"),
    "2,000 columns": (2_000, 2_000, 2, 4, "csv"),
    "300 classes": (15_000, 20, 300, 4, "csv"),
    "5,000 categories": (20_000, 20, 2, 5_000, "csv"),
    "xlsx": (10_000, 20, 3, 4, "xlsx"),
    "Parquet": (10_000, 20, 0, 4, "parquet"),
}
HUGE = (10_000_000, 20, 2, 4, "csv")
API = """
import sys, pandas, tabtrain
run = tabtrain.train("dataset=table", f"dataset.path={sys.argv[1]}", "model=mlp")
read = {"csv": pandas.read_csv, "parquet": pandas.read_parquet, "xlsx": pandas.read_excel}
run.predict(read[sys.argv[1].split(".")[-1]](sys.argv[1]))
"""


def write_table(path, rows, columns, classes, levels):
    """Every sixth column is a category. The target depends on three columns, with noise."""
    import numpy as np
    import pandas as pd
    import pyarrow.csv

    random = np.random.default_rng(0)
    table = {f"x{i}": random.normal(size=rows).round(3) for i in range(columns - 1)}
    signal = table["x0"] + table["x1"] * table["x2"] + random.normal(0, 0.5, rows)
    for name in list(table)[5::6]:
        names = [f"kind {level}" for level in range(levels)]
        table[name] = pd.Categorical.from_codes(random.zipf(1.2, rows) % levels, names)
    table["y"] = signal.round(3)
    if classes:
        table["y"] = pd.qcut(signal, classes, [f"class {k}" for k in range(classes)])
    frame = pd.DataFrame(table)
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(pyarrow.table(frame), path)
    else:
        (frame.to_excel if path.suffix == ".xlsx" else frame.to_parquet)(path, index=False)


def made(folder, *shape):
    """In a process of its own, as a child's peak memory starts at its parent's."""
    path = Path(folder, f"table.{shape[-1]}")
    writer = multiprocessing.Process(target=write_table, args=(path, *shape[:-1]))
    writer.start()
    writer.join()
    return path


def commands_on(path):
    table = "dataset=table", f"dataset.path={path}"
    return {
        "init": (TABTRAIN, "init", path, "--target", "y"),
        "train mlp": (TRAIN, *table, "model=mlp"),
        "train auto": (TRAIN, *table, "hydra.run.dir=outputs/auto"),
        "predict": (TABTRAIN, "predict", "outputs/auto", path, "-o", "out.csv"),
        "evaluate": (TABTRAIN, "evaluate", "outputs/auto", path),
        "report": (TABTRAIN, "report", "outputs/auto"),
        "compare": (TABTRAIN, "compare"),
        "API": (sys.executable, "-c", API, path),
    }


def start_up():
    quick = {"--help": (TRAIN, "--help"), "--cfg job": (TRAIN, "--cfg", "job")}
    seconds = alternating({"import keras": IMPORT_KERAS, **quick}, repeats=3)
    for mistake in ("model.hiden=[3]", "dataset.target=taget"):
        seconds[mistake] = measure(TRAIN, mistake, status=2, repeats=3).seconds
    for name, taken in seconds.items():
        print(f"{name:<22}{taken:>6.2f} s{taken / seconds['import keras']:>7.2f} of import keras")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="*", choices=TABLES, default=list(TABLES))
    parser.add_argument("--huge", action="store_true")
    options = parser.parse_args()
    start_up()
    print(f"\n{'seconds (peak MB)':<18}" + "".join(f"{name:>14}" for name in commands_on("")))
    for name in options.tables:
        with tempfile.TemporaryDirectory() as folder:
            commands = commands_on(made(folder, *TABLES[name])).values()
            costs = [measure(*command, cwd=folder) for command in commands]
        cells = (f"{cost.seconds:.1f} ({cost.megabytes:.0f})" for cost in costs)
        print(f"{name:<18}" + "".join(f"{cell:>14}" for cell in cells), flush=True)
    if options.huge:
        with tempfile.TemporaryDirectory() as folder:
            command = commands_on(made(folder, *HUGE))["train auto"]
            start, peak = time.perf_counter(), family_megabytes(*command)
            seconds = time.perf_counter() - start
            print(f"10,000,000 rows, train auto: {seconds:.0f} s, {peak:.0f} MB in all")


if __name__ == "__main__":
    main()
