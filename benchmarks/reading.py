"""Time reading and typing a table against pandas.read_csv, each in a process of its own.

    python benchmarks/reading.py [--rows 1000000] [--columns 20] [--styles plain european]

"load" is load_dataset: reading, typing, finding repeated rows and the leak check. "all" adds the
split and the encoding. Imports are not timed. The target for "load" is 3 times pandas.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

STYLES = {"plain": (",", "."), "european": (";", ",")}


def write_table(path: Path, rows: int, columns: int, style: str) -> None:
    """An id, a date, categories, whole numbers, decimals with gaps, and a label."""
    separator, decimal = STYLES[style]
    random, step = np.random.default_rng(0), max(1, 4_000_000 // columns)
    with path.open("wb") as stream:
        for start in range(0, rows, step):
            count = min(step, rows - start)
            table = {"id": pa.array(np.arange(start, start + count))}
            table["day"] = pa.array(random.integers(18_000, 20_000, count).astype("datetime64[D]"))
            for i in range(columns - 3):
                if i % 6 == 0:
                    values = pa.array(random.choice(["north", "south", "east", "west"], count))
                elif i % 6 == 1:
                    values = pa.array(random.integers(0, 500, count))
                else:
                    gaps = random.random(count) < 0.02 * (i % 6 == 2)
                    text = pa.array(random.normal(0, 10, count).round(4), mask=gaps).cast("string")
                    values = pc.replace_substring(text, ".", decimal)
                table[f"x{i}"] = values
            table["label"] = pa.array(random.choice(["no", "yes"], count))
            options = pyarrow.csv.WriteOptions(
                include_header=not start, delimiter=separator, quoting_style="none"
            )
            pyarrow.csv.write_csv(pa.table(table), stream, options)


def measure(reader: str, path: str, style: str) -> dict[str, float]:
    import pandas as pd

    from tabtrain.config.dataset import DatasetConfig, SplitConfig
    from tabtrain.data.dataset import load_dataset
    from tabtrain.data.encoder import Encoder
    from tabtrain.data.split import split_dataset

    start, cpu_start = time.perf_counter(), time.process_time()
    if reader == "pandas":
        pd.read_csv(path, sep=STYLES[style][0], decimal=STYLES[style][1])
    else:
        dataset = load_dataset(DatasetConfig(path=path, target="label"))
    figures = {"load": time.perf_counter() - start, "cpu": time.process_time() - cpu_start}
    if reader == "tabtrain":
        split = split_dataset(dataset, SplitConfig())
        encoder = Encoder.fit(dataset, split.train)
        encoded = [encoder.encode_dataset(dataset, rows) for rows in (split.train, split.test)]
        assert sum(map(len, encoded)) == dataset.rows_read
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e6)
    return figures | {"all": time.perf_counter() - start, "peak": gigabytes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=20)
    parser.add_argument("--styles", nargs="+", choices=STYLES, default=list(STYLES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(*options.measure)))
        return

    print(f"{options.rows:,} rows by {options.columns:,} columns, best of {options.repeats}")
    print(f"{'':<20}{'load s':>8}{'CPU s':>8}{'all s':>8}{'peak GB':>9}{'load / pandas':>15}")
    for style in options.styles:
        runs: dict[str, list[dict[str, float]]] = {"pandas": [], "tabtrain": []}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            write_table(path, options.rows, options.columns, style)
            for reader in list(runs) * options.repeats:
                command = [sys.executable, __file__, "--measure", reader, str(path), style]
                runs[reader].append(json.loads(subprocess.check_output(command)))
        best = {reader: min(found, key=lambda run: run["load"]) for reader, found in runs.items()}
        for reader, run in best.items():
            seconds = "".join(f"{run[key]:>8.2f}" for key in ("load", "cpu", "all"))
            ratio = run["load"] / best["pandas"]["load"]
            print(f"{style:<10}{reader:<10}{seconds}{run['peak']:>9.2f}{ratio:>15.2f}")


if __name__ == "__main__":
    main()
