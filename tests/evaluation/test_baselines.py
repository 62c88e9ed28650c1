import dataclasses
import pickle

import numpy as np
import pytest
from reporting.made_runs import make_table
from sklearn import metrics as sk
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tabtrain.config.dataset import DatasetConfig, SplitConfig
from tabtrain.data.dataset import load_dataset
from tabtrain.data.encoder import Encoder
from tabtrain.data.split import split_dataset
from tabtrain.evaluation import baselines


def prepared(path):
    dataset = load_dataset(DatasetConfig(path=str(path), target="y"))
    split = split_dataset(dataset, SplitConfig())
    encoder = Encoder.fit(dataset, split.train)
    x_train, x_test = (encoder.encode_dataset(dataset, rows) for rows in (split.train, split.test))
    return dataset, split, x_train, x_test, encoder.scaled


@pytest.mark.parametrize("classes", [("no", "yes"), ("a", "b", "c"), ()])
def test_baselines_are_scikit_learns_on_the_same_folds(tmp_path, classes):
    dataset, split, x_train, x_test, _ = arguments = prepared(
        make_table(tmp_path / "t.csv", classes)
    )
    found = pickle.loads(pickle.dumps(baselines.fit_baselines(*arguments)))
    y_train, y_test = dataset.y[split.train], dataset.y[split.test]
    models = (DummyClassifier(), LogisticRegression()) if classes else (DummyRegressor(), Ridge())
    name, metric = ("log_loss", sk.log_loss) if classes else ("rmse", sk.root_mean_squared_error)
    method = "predict_proba" if classes else "predict"
    for own, last_step in zip(found.values(), models, strict=True):
        model = make_pipeline(StandardScaler(), last_step)
        held = cross_val_predict(model, x_train, y_train, cv=list(split.folds), method=method)
        tested = getattr(model.fit(x_train, y_train), method)(x_test)
        assert own.validation[name]["value"] == pytest.approx(metric(y_train, held), rel=1e-3)
        assert own.test[name]["value"] == pytest.approx(metric(y_test, tested), rel=1e-3)


def test_a_class_that_a_fold_lacks_costs_a_finite_loss(tmp_path):
    dataset, split, *rest = prepared(make_table(tmp_path / "t.csv", ("a", "b", "c")))
    y = np.minimum(dataset.y, 1)
    y[split.train[0]] = 2
    found = baselines.fit_baselines(dataclasses.replace(dataset, y=y), split, *rest)
    assert all(own.validation["log_loss"]["value"] < 0.7 for own in found.values())


def test_a_large_table_is_sampled_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(baselines, "LINEAR_ROWS", (100, 100))
    linear = baselines.fit_baselines(*prepared(make_table(tmp_path / "t.csv")))["linear"]
    assert "100 rows" in linear.description
    assert linear.test["roc_auc"]["value"] > 0.85
