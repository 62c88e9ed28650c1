"""What a network has to beat: the constant guess and a linear model, on the same rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tabtrain.data.dataset import Dataset
from tabtrain.data.split import Split
from tabtrain.data.target import Target
from tabtrain.evaluation.metrics import ranking_metric
from tabtrain.evaluation.scores import Scored, Scores, score
from tabtrain.evaluation.significance import Evidence, evidence
from tabtrain.model.outputs import decide
from tabtrain.model.scaler import Scaler

# The linear model is fitted on a sample where rows x columns x classes would pass this.
LINEAR_WORK = 20_000_000
LINEAR_ROWS = (1_000, 200_000)  # the least and the most that such a sample holds
CHUNK_CELLS = 4_000_000  # rows are scaled a chunk at a time, not copied whole

Model = Callable[[np.ndarray], np.ndarray]  # encoded columns -> outputs


@dataclass(frozen=True)
class Baseline:
    description: str
    validation: Scores
    test: Scores | None
    evidence: Evidence | None  # of the ranking metric, on the validation rows


Baselines = dict[str, Baseline]


def fit_baselines(
    dataset: Dataset, split: Split, x_train: np.ndarray, x_test: np.ndarray, scaled: np.ndarray
) -> Baselines:
    """Each baseline is fitted per fold, as the network is, then on all the training rows."""
    target, y = dataset.target, dataset.y[split.train]
    width = x_train.shape[1] * (len(target.classes) if target.task == "multiclass" else 1)
    most_rows = int(np.clip(LINEAR_WORK // width, *LINEAR_ROWS))

    def linear(rows: np.ndarray) -> Model:
        if len(rows) > most_rows:
            rows = np.random.default_rng(0).choice(rows, most_rows, replace=False)
        return _linear(x_train[rows], y[rows], scaled, target)

    def scored(rows: np.ndarray, outputs: np.ndarray) -> Scored:
        predicted = decide(outputs, target, None)
        return Scored(dataset.rows[rows], dataset.y[rows], outputs, predicted, dataset.groups[rows])

    def baseline(description: str, fit: Callable[[np.ndarray], Model]) -> Baseline:
        held = np.concatenate([fold.held for fold in split.folds])
        outputs = np.concatenate([fit(fold.fit)(x_train[fold.held]) for fold in split.folds])
        validation, test = scored(split.train[held], outputs), None
        if len(split.test):
            test = score(scored(split.test, fit(np.arange(len(y)))(x_test)), target)
        paired = evidence(validation, ranking_metric(target.task), target.positive_index)
        return Baseline(description, score(validation, target), test, paired)

    name = "ridge regression" if target.task == "regression" else "logistic regression"
    sample = f" (fitted on {most_rows:,} rows)" if len(y) > most_rows else ""
    return {
        "constant": baseline("the constant guess", lambda rows: _constant(y[rows], target)),
        "linear": baseline(name + sample, linear),
    }


def _constant(y: np.ndarray, target: Target) -> Model:
    if target.task == "regression":
        return lambda x: np.full(len(x), y.mean(dtype=float))
    # Half a row for a class that these rows lack, as a chance of 0 has no finite log loss.
    counts = np.maximum(np.bincount(y, minlength=len(target.classes)), 0.5)
    return lambda x: np.tile(counts / counts.sum(), (len(x), 1))


def _linear(x: np.ndarray, y: np.ndarray, scaled: np.ndarray, target: Target) -> Model:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge

    if y.min() == y.max():
        return _constant(y, target)
    # Stopping at the iteration limit is what bounds the cost. The filter stays in place because
    # catch_warnings is not safe in a thread.
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    warnings.filterwarnings("ignore", message="The number of unique classes")
    scaler = Scaler.fit(x, scaled, "standard")
    model = Ridge() if target.task == "regression" else LogisticRegression()
    model.fit(np.asarray(scaler(x), dtype=float), y)

    def outputs(x: np.ndarray) -> np.ndarray:
        inputs = np.asarray(scaler(x), dtype=float)
        if target.task == "regression":
            return model.predict(inputs)
        chances = np.full((len(x), len(target.classes)), 0.5 / len(y))
        chances[:, model.classes_] = model.predict_proba(inputs)
        return chances / chances.sum(axis=1, keepdims=True)

    step = max(CHUNK_CELLS // x.shape[1], 1)
    return lambda x: np.concatenate([outputs(x[i : i + step]) for i in range(0, len(x), step)])
