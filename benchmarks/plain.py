"""The recipes as a tutorial would write them, to time tabtrain against.

    python benchmarks/plain.py RECIPE FILE [--engine keras|keras-best|sklearn] [--jobs JSON]

With --jobs, one process fits each job in turn and prints the seconds that each took.
"""

import argparse
import json
import time

import pandas as pd
from sklearn.metrics import classification_report, confusion_matrix
from sklearn.model_selection import KFold, train_test_split
from sklearn.preprocessing import StandardScaler

RECIPES = {
    "heart": {"hidden": [25, 15], "batch": 40, "epochs": 200, "initializer": "uniform"},
    "sonar": {"hidden": [24, 10], "batch": 5, "epochs": 200, "loss": "mse", "seed": 3},
    "cardio": {"hidden": [64, 32], "batch": 32, "epochs": 10, "validation": 0.2},
    "toy": {"hidden": [], "batch": 6, "epochs": 10_001, "sgd": True, "rate": 0.01},
    "diabetes": {"hidden": [], "batch": 759, "epochs": 10_001, "sgd": True, "rate": 0.01},
}
DEFAULTS = {
    "initializer": "glorot_uniform",
    "loss": "binary_crossentropy",
    "sgd": False,
    "rate": 0.001,
    "validation": 0.0,
    "seed": 0,
}


def load(recipe, path):
    if recipe == "cardio":
        table = pd.read_csv(path, sep=";").drop(columns=["id", "gender"])
    else:
        table = pd.read_csv(path, header=None if recipe in ("sonar", "diabetes") else 0)
    x, y = table.iloc[:, :-1].to_numpy(), pd.factorize(table.iloc[:, -1], sort=True)[0]
    if recipe not in ("heart", "cardio"):
        return x, x, y, y
    seed = 42 if recipe == "cardio" else 0
    x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.2, random_state=seed)
    scaler = StandardScaler().fit(x_train)
    return scaler.transform(x_train), scaler.transform(x_test), y_train, y_test


def with_keras(job, x, y, x_test, best):
    import keras

    keras.utils.set_random_seed(job["seed"])
    model = keras.Sequential([keras.Input((x.shape[1],))])
    for units, activation in [*((units, "relu") for units in job["hidden"]), (1, "sigmoid")]:
        model.add(keras.layers.Dense(units, activation, kernel_initializer=job["initializer"]))
    optimizer = (keras.optimizers.SGD if job["sgd"] else keras.optimizers.Adam)(job["rate"])
    tuning = {"jit_compile": True, "steps_per_execution": -(-len(x) // job["batch"])}
    model.compile(optimizer, job["loss"], metrics=["accuracy"], **(tuning if best else {}))
    model.fit(x, y, job["batch"], job["epochs"], validation_split=job["validation"], verbose=0)
    return model.predict(x_test, verbose=0)[:, 0] > 0.5


def with_sklearn(job, x, y, x_test):
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier(
        job["hidden"],
        solver="sgd" if job["sgd"] else "adam",
        batch_size=min(job["batch"], len(x)),
        learning_rate_init=job["rate"],
        max_iter=job["epochs"],
        n_iter_no_change=job["epochs"],
        random_state=job["seed"],
    )
    return model.fit(x, y).predict(x_test)


def sklearn_folds(jobs, x, y):
    """What a sweep fits: five folds and all the rows for each job, on every core."""
    from joblib import Parallel, delayed

    folds = [*KFold(5, shuffle=True, random_state=0).split(x), (slice(None), slice(None))]
    fits = (delayed(with_sklearn)(job, x[a], y[a], x[b]) for job in jobs for a, b in folds)
    Parallel(n_jobs=-1)(fits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("file")
    parser.add_argument("--engine", default="keras")
    parser.add_argument("--jobs", type=json.loads, default=[{}])
    options = parser.parse_args()
    x_train, x_test, y_train, y_test = load(options.recipe, options.file)
    jobs = [DEFAULTS | RECIPES[options.recipe] | changes for changes in options.jobs]
    if options.engine == "sklearn-folds":
        sklearn_folds(jobs, x_train, y_train)
        return
    for job in jobs:
        start = time.perf_counter()
        if options.engine == "sklearn":
            predicted = with_sklearn(job, x_train, y_train, x_test)
        else:
            predicted = with_keras(job, x_train, y_train, x_test, options.engine == "keras-best")
        print(confusion_matrix(y_test, predicted), classification_report(y_test, predicted))
        print(f"job seconds: {time.perf_counter() - start}")


if __name__ == "__main__":
    main()
