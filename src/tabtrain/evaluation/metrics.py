"""The metrics. Each gives its value and how far every row moves it, from which intervals and
paired tests follow in closed form, with no resampling."""

from typing import Literal, NamedTuple

import numpy as np

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)  # scikit-learn's floor under the log


class Metric(NamedTuple):
    label: str
    # What kind of number it is, which decides its interval: a share in [0, 1], a correlation in
    # [-1, 1], a mean of errors, the root of such a mean, or one minus a ratio of two of them.
    kind: Literal["share", "correlation", "mean", "root", "explained"]
    lower_is_better: bool = False
    mistake: float = 0  # about what a misclassified row costs


METRICS = {
    "accuracy": Metric("accuracy", "share"),
    "balanced_accuracy": Metric("balanced accuracy", "share"),
    "precision": Metric("precision", "share"),
    "recall": Metric("recall (sensitivity)", "share"),
    "specificity": Metric("specificity", "share"),
    "f1": Metric("F1", "share"),
    "mcc": Metric("MCC", "correlation"),
    "roc_auc": Metric("ROC AUC", "share"),
    "average_precision": Metric("average precision", "share"),
    "log_loss": Metric("log loss", "mean", lower_is_better=True, mistake=2),
    "brier": Metric("Brier score", "mean", lower_is_better=True, mistake=0.7),
    "error_rate": Metric("error rate", "share", lower_is_better=True),
    "rmse": Metric("RMSE", "root", lower_is_better=True),
    "mae": Metric("MAE", "mean", lower_is_better=True),
    "r2": Metric("R²", "explained"),
}
REGRESSION = ("rmse", "mae", "r2")


class Estimate(NamedTuple):
    value: float
    influence: np.ndarray  # [rows], the derivative of the value by each row's weight; sums to 0
    trials: float  # the rows that it rests on: for recall, only the positive ones


def metric_names(task: str) -> list[str]:
    return [name for name in METRICS if (name in REGRESSION) == (task == "regression")]


def ranking_metric(task: str) -> str:
    return "rmse" if task == "regression" else "log_loss"


def mean(values: np.ndarray) -> Estimate:
    value = float(values.mean())
    return Estimate(value, (values - value) / len(values), len(values))


def rmse(errors: np.ndarray) -> Estimate:
    square = mean(errors**2)
    root = square.value**0.5
    return Estimate(root, square.influence / (2 * root or 1), square.trials)


def r2(actual: np.ndarray, errors: np.ndarray) -> Estimate | None:
    if actual.min() == actual.max():
        return None
    missed, total = mean(errors**2), mean((actual - actual.mean()) ** 2)
    ratio = missed.value / total.value
    influence = (ratio * total.influence - missed.influence) / total.value
    return Estimate(1 - ratio, influence, len(actual))


def row_log_loss(actual: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    given = probabilities[np.arange(len(actual)), actual]
    return -np.log(np.maximum(given, SMALLEST_PROBABILITY))


def brier(actual: np.ndarray, probabilities: np.ndarray) -> Estimate:
    given = probabilities[np.arange(len(actual)), actual]
    squares = np.einsum("ij,ij->i", probabilities, probabilities) - 2 * given + 1
    # With two classes the custom is to count one of the two equal errors.
    return mean(np.maximum(squares, 0) / (2 if probabilities.shape[1] == 2 else 1))


# Each rate of one class against the rest is a ratio of sums of four counts: its hits, its actual
# rows, its predicted rows and all rows. These are their weights above and below the line.
RATES = {
    "precision": ((1, 0, 0, 0), (0, 0, 1, 0)),
    "recall": ((1, 0, 0, 0), (0, 1, 0, 0)),
    "specificity": ((1, -1, -1, 1), (0, -1, 0, 1)),
    "f1": ((2, 0, 0, 0), (0, 1, 1, 0)),
}


class Confusion:
    """Actual against predicted classes, and the metrics that need nothing more."""

    def __init__(self, actual: np.ndarray, predicted: np.ndarray, classes: int) -> None:
        self.actual, self.predicted, self.hit = actual, predicted, actual == predicted
        tallies = [
            np.bincount(of, minlength=classes) for of in (actual[self.hit], actual, predicted)
        ]
        self.counts = np.array([*tallies, np.full(classes, len(actual))], float)  # [4, classes]

    def matrix(self) -> np.ndarray:
        """[actual, predicted]"""
        classes = self.counts.shape[1]
        cells = np.bincount(self.actual * classes + self.predicted, minlength=classes**2)
        return cells.reshape(classes, classes)

    def rates(self, name: str) -> np.ndarray:
        """[classes], NaN where the rate has no rows below the line."""
        above, below = np.array(RATES[name]) @ self.counts
        return np.divide(above, below, out=np.full(len(below), np.nan), where=below > 0)

    def mean_rate(self, name: str, only: int | None = None) -> Estimate | None:
        """The rate of class `only`, or its plain mean over the classes where it is defined."""
        rates = self.rates(name)
        used = np.flatnonzero(~np.isnan(rates))
        used = used if only is None else used[used == only]
        if not len(used):
            return None
        above, below = np.array(RATES[name])[:, :, None]
        sizes = (below * self.counts[:, used]).sum(axis=0)
        slopes = np.zeros_like(self.counts)
        slopes[:, used] = (above - rates[used] * below) / sizes / len(used)
        trials = min(len(used) ** 2 / (1 / sizes).sum(), len(self.actual))
        return Estimate(float(rates[used].mean()), self._influence(slopes), trials)

    def balanced_accuracy(self) -> Estimate | None:
        return self.mean_rate("recall") if np.count_nonzero(self.counts[1]) > 1 else None

    def mcc(self) -> Estimate | None:
        hits, actual, predicted, _ = self.counts
        rows = len(self.actual)
        spread_a, spread_p = rows**2 - actual @ actual, rows**2 - predicted @ predicted
        if not spread_a or not spread_p:
            return None
        scale = np.sqrt(spread_a * spread_p)
        value = float((hits.sum() * rows - actual @ predicted) / scale)
        slopes = np.zeros_like(self.counts)
        slopes[0] = rows / scale
        slopes[1] = value * actual / spread_a - predicted / scale
        slopes[2] = value * predicted / spread_p - actual / scale
        slopes[3, 0] = hits.sum() / scale - value * rows * (1 / spread_a + 1 / spread_p)
        return Estimate(value, self._influence(slopes), rows - actual.max())

    def _influence(self, slopes: np.ndarray) -> np.ndarray:
        """[rows], from a metric's derivatives by the four counts of each class."""
        own = slopes[0, self.actual] * self.hit + slopes[1, self.actual]
        return own + slopes[2, self.predicted] + slopes[3].sum()


class Ranking:
    """Rows by falling score, with tied scores as one step: the basis of ROC and PR curves."""

    def __init__(self, is_positive: np.ndarray, scores: np.ndarray) -> None:
        negated, self.step = np.unique(-scores, return_inverse=True)
        self.scores, self.is_positive = -negated, is_positive
        self.positives = np.bincount(self.step, is_positive)  # [steps]
        self.negatives = np.bincount(self.step) - self.positives
        # What a threshold at each step's score would flag.
        self.true, self.false = self.positives.cumsum(), self.negatives.cumsum()
        self.has_both = bool(self.true[-1] and self.false[-1])

    @property
    def recall(self) -> np.ndarray:
        return self.true / self.true[-1]

    @property
    def false_alarms(self) -> np.ndarray:
        return self.false / self.false[-1]

    @property
    def precision(self) -> np.ndarray:
        return self.true / (self.true + self.false)

    def roc_auc(self) -> Estimate:
        """With DeLong's influence: the share of the other class that each row is ranked beyond."""
        positives, negatives = self.true[-1], self.false[-1]
        beats = 1 - (self.false - self.negatives / 2) / negatives
        beaten = (self.true - self.positives / 2) / positives
        value = float(self.positives @ beats / positives)
        influence = self._by_row((beats - value) / positives, (beaten - value) / negatives)
        return Estimate(value, influence, 4 / (1 / positives + 1 / negatives))

    def average_precision(self) -> Estimate:
        positives, precision = self.true[-1], self.precision
        value = float(self.positives @ precision / positives)
        # A row also moves the precision at every step at or below its own.
        pull = self.positives / (self.true + self.false)
        raised, lowered = (np.cumsum(part[::-1])[::-1] for part in (pull, pull * precision))
        influence = self._by_row(precision - value + raised - lowered, -lowered) / positives
        return Estimate(value, influence, positives)

    def _by_row(self, if_positive: np.ndarray, if_negative: np.ndarray) -> np.ndarray:
        return np.where(self.is_positive, if_positive[self.step], if_negative[self.step])
