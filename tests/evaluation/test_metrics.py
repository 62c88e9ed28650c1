import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics as sk

from tabtrain.data.target import Target
from tabtrain.evaluation.scores import Scored, class_report, estimates, score

BINARY = Target("y", "binary", ("a", "b"), "a")
MULTICLASS = Target("y", "multiclass", ("a", "b", "c", "d"))
REGRESSION = Target("y", "regression")
TARGETS = pytest.mark.parametrize("target", [BINARY, MULTICLASS, REGRESSION], ids=lambda t: t.task)


def sample(target, rows=120, seed=0):
    random, every = np.random.default_rng(seed), np.arange(rows)
    if not target.classes:
        actual = random.normal(50, 10, rows)
        outputs = actual + random.normal(1, 5, rows)
        return Scored(every, actual, outputs, outputs, every)
    classes = len(target.classes)
    actual = random.integers(classes, size=rows)
    logits = (np.eye(classes)[actual] + random.normal(size=(rows, classes))).round()  # with ties
    outputs = special.softmax(logits, axis=1).round(12)
    return Scored(every, actual, outputs, outputs.argmax(axis=1), every)


def by_scikit_learn(scored, target, weights=None):
    actual, outputs, predicted = scored.actual, scored.outputs, scored.predicted
    w = {"sample_weight": weights}
    if target is REGRESSION:
        return {
            "rmse": sk.root_mean_squared_error(actual, outputs, **w),
            "mae": sk.mean_absolute_error(actual, outputs, **w),
            "r2": sk.r2_score(actual, outputs, **w),
        }
    classes = [0] if target is BINARY else range(4)
    rates = sk.precision_recall_fscore_support(actual, predicted, labels=classes, **w)

    def averaged(of_class):
        return np.mean([of_class(k) for k in classes])

    return {
        "accuracy": sk.accuracy_score(actual, predicted, **w),
        "balanced_accuracy": sk.balanced_accuracy_score(actual, predicted, **w),
        "precision": rates[0].mean(),
        "recall": rates[1].mean(),
        "specificity": averaged(lambda k: sk.recall_score(actual != k, predicted != k, **w)),
        "f1": rates[2].mean(),
        "mcc": sk.matthews_corrcoef(actual, predicted, **w),
        "roc_auc": averaged(lambda k: sk.roc_auc_score(actual == k, outputs[:, k], **w)),
        "average_precision": averaged(
            lambda k: sk.average_precision_score(actual == k, outputs[:, k], **w)
        ),
        "log_loss": sk.log_loss(actual, outputs, **w),
        "brier": sk.brier_score_loss(actual, outputs, **w),
        "error_rate": sk.zero_one_loss(actual, predicted, **w),
    }


@TARGETS
@pytest.mark.parametrize("seed", range(3))
def test_values_match_scikit_learn_and_lie_in_their_intervals(target, seed):
    scored = sample(target, seed=seed)
    scores = score(scored, target)
    values = {name: own["value"] for name, own in scores.items()}
    assert values == pytest.approx(by_scikit_learn(scored, target))
    assert all(own["low"] < own["value"] < own["high"] for own in scores.values())


@TARGETS
def test_influence_is_the_derivative_by_the_rows_weights(target):
    scored, step = sample(target), 1e-5
    direction = np.random.default_rng(1).normal(size=len(scored.rows))
    up, down = (by_scikit_learn(scored, target, 1 + s * direction) for s in (step, -step))
    for name, found in zip(up, estimates(scored, list(up), target.positive_index), strict=True):
        slope = (up[name] - down[name]) / (2 * step)
        assert found.influence @ direction == pytest.approx(slope, abs=1e-6), name


def counted(hits, misses):
    actual = np.zeros(hits + misses, int)
    predicted = np.repeat([0, 1], [hits, misses])
    rows = np.arange(len(actual))
    return Scored(rows, actual, np.eye(2)[predicted] * 0.8 + 0.1, predicted, rows)


@pytest.mark.parametrize(("hits", "misses"), [(55, 6), (20, 0), (0, 7), (1, 1), (900, 100)])
def test_proportions_get_wilsons_interval(hits, misses):
    expected = stats.binomtest(hits, hits + misses).proportion_ci(method="wilson")
    scores = score(counted(hits, misses), BINARY)
    for name in ("accuracy", "recall"):
        assert (scores[name]["low"], scores[name]["high"]) == pytest.approx(tuple(expected))


def test_undefined_metrics_are_null():
    scores = score(counted(0, 7), BINARY)  # one class, and it is never predicted
    undefined = {name for name, own in scores.items() if set(own.values()) == {None}}
    assert undefined == {
        *("precision", "specificity", "balanced_accuracy", "mcc", "roc_auc", "average_precision")
    }
    rows = np.arange(3)
    flat = score(Scored(rows, np.full(3, 0.1), np.ones(3), np.ones(3), rows), REGRESSION)
    assert flat["r2"]["value"] is None


def test_one_row_has_a_value_and_no_interval():
    assert score(counted(1, 0), BINARY)["accuracy"] == {"value": 1.0, "low": None, "high": None}


@TARGETS
def test_copies_of_rows_do_not_narrow_the_intervals(target):
    scored = sample(target, rows=400)
    copies = Scored(*(np.repeat(a, 5, axis=0) for a in vars(scored).values() if a is not None))
    once = score(scored, target)
    for name, own in score(copies, target).items():
        width = once[name]["high"] - once[name]["low"]
        assert own["high"] - own["low"] == pytest.approx(width, rel=0.02), name


def test_class_report_has_every_class_even_one_without_rows():
    scored = sample(MULTICLASS)
    kept = (scored.actual != 3) & (scored.predicted != 3)
    scored = Scored(*(a[kept] for a in vars(scored).values() if a is not None))
    report = class_report(scored, MULTICLASS.classes)
    expected = sk.confusion_matrix(scored.actual, scored.predicted, labels=range(4))
    assert report["counts"] == expected.tolist()
    assert report["per_class"]["b"]["recall"] == expected[1, 1] / expected[1].sum()
    assert report["per_class"]["d"]["recall"] is None
