"""Small problems and plans for tests that train in this process."""

from types import SimpleNamespace

import numpy as np

from tabtrain.config.experiment import Experiment
from tabtrain.config.parsing import parse
from tabtrain.data.split import Fold
from tabtrain.data.target import Target
from tabtrain.training.plan import make_plan

TARGETS = {
    "binary": Target("y", "binary", ("no", "yes"), "yes"),
    "multiclass": Target("y", "multiclass", ("a", "b", "c")),
    "regression": Target("y", "regression"),
}


def problem(task, rows=103, seed=0):
    """Four numbers and one 0/1 column, with a noisy target."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 5)).astype(np.float32)
    x[:, 4] = x[:, 4] > 0
    signal = x[:, 0] - x[:, 1] + x[:, 4] + rng.normal(size=rows)
    classes = np.digitize(signal, [0.0] if task == "binary" else [-0.5, 1.0]).astype(np.int32)
    return x, (100 + 10 * signal if task == "regression" else classes)


def folds_of(rows, count=4):
    parts = np.arange(rows) % count
    folds = [Fold(np.flatnonzero(parts != k), np.flatnonzero(parts == k)) for k in range(count)]
    return SimpleNamespace(folds=folds, parts=parts)


def plan_for(task, y, **settings):
    experiment = parse(Experiment, settings)
    return make_plan(experiment, TARGETS[task], y, np.arange(5) < 4, folds_of(len(y)))
