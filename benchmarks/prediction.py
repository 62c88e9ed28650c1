"""Time `tabtrain predict`, whole process: one row against `import keras`, a file against pandas.

    python benchmarks/prediction.py [--rows 1000000] [--training-rows 20000] [--repeats 3]

The targets: one prediction is 6 times faster than importing Keras; a file takes at most 4 times a
process that only runs pandas.read_csv on it; and memory is the same for a file a third as long.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import IMPORT_KERAS, TABTRAIN, TRAIN, Cost, measure

COLUMNS = 20
PERSON = {
    "age": 63, "sex": "male", "cp": "typical angina", "trestbps": 145, "chol": 233, "fbs": "yes",
    "restecg": "hypertrophy", "thalach": 150, "exang": "no", "oldpeak": 2.3,
    "slope": "downsloping", "ca": 0, "thal": "fixed defect",
}  # fmt: skip


def train(run: Path, *overrides: str) -> Path:
    measure(TRAIN, *overrides, f"hydra.run.dir={run}")
    return run


def make_table(path: Path, rows: int) -> Path:
    """In a process of its own, as a child's peak memory starts at its parent's."""
    code = (
        "import sys, pathlib; sys.path.insert(0, sys.argv[1]); from reading import write_table; "
        f"write_table(pathlib.Path(sys.argv[2]), {rows}, {COLUMNS}, 'plain')"
    )
    measure(sys.executable, "-c", code, Path(__file__).parent, path)
    return path


def show(label: str, cost: Cost, remark: str = "") -> None:
    print(f"{label:<34}{cost.seconds:>8.2f}{cost.cpu:>8.2f}{cost.megabytes:>9.0f}  {remark}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--training-rows", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rows, repeats, predict = options.rows, options.repeats, (TABTRAIN, "predict")

    print(f"{f'best of {repeats}':<34}{'s':>8}{'CPU s':>8}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        keras = measure(*IMPORT_KERAS, repeats=repeats)
        show("import keras", keras)
        values = [f"{field}={value}" for field, value in PERSON.items()]
        one = measure(*predict, train(folder / "heart", "dataset=heart"), *values, repeats=repeats)
        show("one prediction, auto", one, f"{keras.seconds / one.seconds:.1f} times faster")

        source = make_table(folder / "source.csv", options.training_rows)
        short, long = (make_table(folder / f"{n}.csv", n) for n in (rows // 3, rows))
        code = "import sys, pandas; pandas.read_csv(sys.argv[1])"
        pandas = measure(sys.executable, "-c", code, long, repeats=repeats)
        show(f"pandas.read_csv, {rows:,} rows", pandas)
        for model in ("mlp", "auto"):
            table = "dataset=table", f"dataset.path={source}", "dataset.target=label"
            command = *predict, train(folder / model, *table, f"model={model}")
            whole = measure(*command, long, "-o", folder / "out.csv", repeats=repeats)
            ratio = whole.seconds / pandas.seconds
            show(f"{model}, {rows:,} rows", whole, f"{ratio:.2f} times pandas")
            third = measure(*command, short, "-o", folder / "out.csv")
            growth = whole.megabytes / third.megabytes
            show(f"{model}, {rows // 3:,} rows", third, f"3 times the rows: {growth:.2f} x memory")


if __name__ == "__main__":
    main()
