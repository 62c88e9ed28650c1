"""Time each recipe as `train` and as a plain script: whole processes, taking turns.

python benchmarks/recipes.py [--recipes heart sonar cardio toy diabetes] [--repeats 3]
"""

import argparse
import sys

from timing import HERE, IMPORT_KERAS, TRAIN, alternating, family_megabytes

from tabtrain.data.source import locate
from tabtrain.sweeps.composing import Composer

EXPERIMENTS = {
    "heart": "heart_tutorial",
    "sonar": "sonar_tutorial",
    "cardio": "cardio_tutorial",
    "toy": "logistic_toy",
    "diabetes": "logistic_diabetes",
}


def plain_script(recipe, *options):
    (composed,) = Composer().grid([f"experiment={EXPERIMENTS[recipe]}"], multirun=False)
    return sys.executable, HERE / "plain.py", recipe, locate(composed.experiment.dataset), *options


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipes", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS)[:3])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for recipe in options.recipes:
        commands = {
            "plain Keras": plain_script(recipe),
            "train": (TRAIN, f"experiment={EXPERIMENTS[recipe]}"),
            "Keras at its best": plain_script(recipe, "--engine", "keras-best"),
            "MLPClassifier": plain_script(recipe, "--engine", "sklearn"),
            "import keras": IMPORT_KERAS,
        }
        if recipe == "heart":
            commands["train dataset=heart"] = (TRAIN, "dataset=heart")
        seconds = alternating(commands, options.repeats)
        print(f"{EXPERIMENTS[recipe]}, median of {options.repeats}")
        for name, taken in seconds.items():
            print(f"  {name:<22}{taken:>7.2f} s{seconds['plain Keras'] / taken:>7.2f}x")
        theirs, ours = (family_megabytes(*commands[name]) for name in ("plain Keras", "train"))
        print(f"  peak memory {ours:.0f} MB, {ours / theirs:.2f} times the script's", flush=True)


if __name__ == "__main__":
    main()
