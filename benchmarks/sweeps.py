"""Time sweeps against a script that imports Keras once and calls model.fit for each job.

    python benchmarks/sweeps.py [--sample 3] [--memory]

The script fits only a sample of the jobs. Its time for the rest is their count times the mean of
the sample's, leaving out the first, which pays for the import.
"""

import argparse
import json
import re
import statistics

from recipes import EXPERIMENTS, plain_script
from timing import TRAIN, family_megabytes, measure

RATES = [0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02]
LAYERS = [[first, second] for first in (16, 25, 48, 64) for second in (8, 15, 24, 32)]


def values(items):
    return ",".join(json.dumps(item, separators=(",", ":")) for item in items)


SWEEPS = {
    "heart, 8 rates by 8 seeds": (
        "heart",
        [f"optimizer.learning_rate={values(RATES)}", "seed=range(8)"],
        [{"rate": rate, "seed": seed} for rate in RATES for seed in range(8)],
    ),
    "heart, 16 architectures": (
        "heart",
        [f"model.hidden={values(LAYERS)}"],
        [{"hidden": hidden} for hidden in LAYERS],
    ),
    "cardio, 8 rates": (
        "cardio",
        [f"optimizer.learning_rate={values(RATES)}"],
        [{"rate": rate} for rate in RATES],
    ),
}
MIXED = (
    "dataset=heart,sonar,diabetes model=mlp optimizer=adam,sgd,rmsprop training.batch_size=16,64"
)


def script_seconds(recipe, jobs, sample):
    some = jobs[:: len(jobs) // sample][:sample]
    cost = measure(*plain_script(recipe, "--jobs", json.dumps(some)))
    each = [float(found) for found in re.findall(r"job seconds: (\S+)", cost.output)]
    return cost.seconds + (len(jobs) - sample) * statistics.mean(each[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=3)
    parser.add_argument("--memory", action="store_true", help="also 1,000 jobs against 100")
    options = parser.parse_args()
    for name, (recipe, overrides, jobs) in SWEEPS.items():
        ours = measure(TRAIN, "-m", f"experiment={EXPERIMENTS[recipe]}", *overrides).seconds
        rivals = {"model.fit": script_seconds(recipe, jobs, options.sample)}
        if len(jobs) == 64:
            folds = plain_script(recipe, "--engine", "sklearn-folds", "--jobs", json.dumps(jobs))
            rivals["MLPClassifier"] = measure(*folds).seconds
        ratios = (
            f"{rival} {theirs:.0f} s ({theirs / ours:.1f}x)" for rival, theirs in rivals.items()
        )
        print(f"{name}: {ours:.1f} s; {'; '.join(ratios)}", flush=True)
    print(f"{MIXED} (18 jobs): {measure(TRAIN, '-m', *MIXED.split()).seconds:.1f} s", flush=True)
    if options.memory:
        few, many = (
            family_megabytes(TRAIN, "-m", "experiment=heart_tutorial", f"seed=range({count})")
            for count in (100, 1000)
        )
        print(f"peak memory: 100 jobs {few:.0f} MB, 1,000 jobs {many:.0f} MB ({many / few:.2f}x)")


if __name__ == "__main__":
    main()
