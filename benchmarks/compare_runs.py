"""Time `tabtrain compare` on many runs, beside `import keras`; and time the intervals alone.

    python benchmarks/compare_runs.py [--runs 1000]

Eight runs are trained. The rest are copies of them, each under a setting and seed of its own.
"""

import argparse
import dataclasses
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from coverage_simulation import WORLDS, as_scored
from timing import IMPORT_KERAS, TABTRAIN, alternating, measure

from tabtrain.evaluation.scores import score
from tabtrain.runs.finding import find_runs
from tabtrain.runs.folder import read_record, write_record

SEEDS = 4
TEST_ROWS = 200_000


def make_runs(folder: Path, count: int) -> Path:
    trained, copies = folder / "trained", folder / "copies"
    sweep = ["dataset=heart", "model=mlp_25_15", "seed=range(8)", f"hydra.sweep.dir={trained}"]
    measure(TABTRAIN, "train", "-m", *sweep)
    originals = find_runs([trained])
    for number in range(count):
        run = shutil.copytree(originals[number % len(originals)], copies / str(number))
        record = read_record(run)
        optimizer = record.config["optimizer"] | {"learning_rate": (1 + number // SEEDS) / 1e5}
        config = record.config | {"seed": number % SEEDS, "optimizer": optimizer}
        write_record(run, dataclasses.replace(record, config=config, job=number))
    return copies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000)
    count = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        runs = make_runs(Path(folder), count)
        commands = {"compare": (TABTRAIN, "compare", runs), "keras": IMPORT_KERAS}
        ours, keras = alternating(commands, repeats=3).values()
    print(f"compare, {count:,} runs: {ours:.2f} s; import keras: {keras:.2f} s")

    target, draw = WORLDS["good classifier"]
    scored = as_scored(target, *draw(np.random.default_rng(0), TEST_ROWS))
    started = time.perf_counter()
    score(scored, target)
    print(f"every score and interval, {TEST_ROWS:,} rows: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
