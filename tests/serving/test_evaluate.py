import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from tabtrain.data.columns import Categories, ColumnType
from tabtrain.data.features import Feature, fit_feature
from tabtrain.serving.shift import count_bins, find_shift


@pytest.fixture
def evaluate(tabtrain, saved):
    def call(run, table):
        result = tabtrain("evaluate", run, saved(table), "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    return call


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_the_test_rows_earn_the_test_scores(task, request, evaluate, heart, people):
    run = request.getfixturevalue(f"{task}_run")
    rows = pd.read_csv(run / "predictions.csv").query("part == 'test'").row
    found = evaluate(run, (heart if task == "binary" else pd.read_csv(people)).loc[rows])
    own = json.loads((run / "metrics.json").read_text())
    assert found["test"] == own["test"] and found["shifted"] == {}
    for name, figures in own["test"].items():
        assert found["outside"][name]["value"] == pytest.approx(figures["value"])


def test_rows_with_new_or_no_labels_are_reported_not_scored(
    tabtrain, evaluate, binary_run, heart, saved
):
    labels = heart.target.astype(str).mask(heart.index < 5, "2").mask(heart.index >= 300, "")
    found = evaluate(binary_run, heart.assign(target=labels))
    assert found["unknown_labels"] == {"2": 5} and found["rows"] == {"read": 303, "scored": 295}
    assert any("3 rows without 'target'" in warning for warning in found["warnings"])
    answers = tabtrain("predict", binary_run, saved(heart)).table()[5:300]
    actual = heart.target[5:300]
    expected = metrics.confusion_matrix(actual, answers.prediction == "disease")
    assert found["confusion"]["counts"] == expected.tolist()
    area = metrics.roc_auc_score(actual, answers.probability_disease)
    assert found["outside"]["roc_auc"]["value"] == pytest.approx(area)


def test_a_file_without_usable_labels_is_refused(tabtrain, binary_run, heart, saved):
    for table, said in (heart.drop(columns="target"), "target"), (heart.assign(target="x"), "x"):
        result = tabtrain("evaluate", binary_run, saved(table))
        assert result.status == 2 and said in result.err


def test_shifted_columns_are_named(tabtrain, evaluate, binary_run, heart, saved):
    moved = heart.assign(age=heart.age + 15, sex="female", chol=heart.chol.mask(heart.index < 150))
    shifted = evaluate(binary_run, moved)["shifted"]
    assert list(shifted) == ["age", "sex", "chol"]
    assert shifted["chol"].startswith("blank in 50% of the rows, against 0%")
    shown = tabtrain("evaluate", binary_run, saved(moved)).out
    assert all(text in shown for text in ("Shifted: 'age' is above", "own test", "Confusion"))


def test_the_training_file_is_recognised(tabtrain, binary_run, heart_file):
    assert "was trained on" in tabtrain("evaluate", binary_run, heart_file).err


@pytest.mark.parametrize("rows", [1, 10, 100, 3000])
def test_chance_alone_is_rarely_called_a_shift(rows):
    random, alarms = np.random.default_rng(rows), 0
    shares = 0.7 ** np.arange(15) / (0.7 ** np.arange(15)).sum()
    draws = {
        "numeric": lambda n: random.lognormal(size=n).round(1),
        "categorical": lambda n: Categories(random.choice(15, n, p=shares), [*"abcdefghijklmno"]),
    }
    for kind, draw in [*draws.items()] * 150:
        feature = fit_feature(Feature("x", ColumnType(kind)), draw(250))
        alarms += bool(find_shift(feature, count_bins(feature, draw(rows)), 250, 1))
    assert alarms <= 9  # of 300, where 1% are allowed
