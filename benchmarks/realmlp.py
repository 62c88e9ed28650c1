"""Rerun RealMLP on three tables, to carry the peers' CPU times over to this machine.

    python -m venv /tmp/peer && /tmp/peer/bin/pip install pytabkit
    /tmp/peer/bin/python benchmarks/realmlp.py ../shared/quality

Give the scale that it prints to quality.py as --peer-scale.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import pandas as pd
from pytabkit import RealMLP_TD_Classifier

TABLES = ("diabetes", "phoneme", "wine_white")


def main():
    folder = Path(sys.argv[1])
    targets = {it["name"]: it["target"] for it in json.loads((folder / "tables.json").read_text())}
    recorded = pd.read_csv(folder / "peers.csv").set_index(["table", "model"])["cpu_seconds"]
    scales = []
    for name in (TABLES[0], *TABLES):  # the first fit pays for lazy imports, and is dropped
        table = pd.read_csv(folder / "tables" / f"{name}.csv.gz").query("fold != 0")
        model = RealMLP_TD_Classifier(
            n_threads=1, random_state=0, use_ls=False, val_metric_name="cross_entropy"
        )
        start = time.process_time()
        model.fit(table.drop(columns=["fold", targets[name]]), table[targets[name]])
        seconds = time.process_time() - start
        scales.append(seconds / recorded[name, "realmlp"])
        print(f"{name}: {seconds:.1f} s here, {recorded[name, 'realmlp']:.1f} s recorded")
    print(f"scale: {statistics.geometric_mean(scales[1:]):.3f}")


if __name__ == "__main__":
    main()
