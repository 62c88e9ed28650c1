"""NumPy's prediction against the saved Keras model's."""

import json
import sys
import typing

import numpy as np
import pandas as pd
import pytest
from made_plans import TARGETS, problem
from sklearn.preprocessing import RobustScaler, StandardScaler

from tabtrain.config.network import Activation, Embedding, Normalization
from tabtrain.data.target import Target
from tabtrain.model.architecture import Architecture
from tabtrain.model.predictor import Member, Predictor
from tabtrain.model.scaler import Scaler
from tabtrain.training.backend import keras
from tabtrain.training.export import save_keras

FIRST_CLASS_POSITIVE = Target("y", "binary", ("sick", "well"), "sick")
SCALED = np.arange(5) < 4


def cycled(options, number):
    return options[number % len(options)]


@pytest.mark.parametrize("number", range(40))
def test_numpy_and_keras_agree(number, tmp_path):
    """Every activation meets every task; the other choices cycle and are drawn."""
    rng = np.random.default_rng(number)
    target = [*TARGETS.values(), FIRST_CLASS_POSITIVE][number // 10]
    hidden = cycled([(7,), (6, 5), (4, 4, 4)], number) if number % 10 != 9 or number < 20 else ()
    architecture = Architecture(
        inputs=5,
        numbers=4,
        outputs=3 if target.task == "multiclass" else 1,
        hidden=hidden,
        activation=cycled(typing.get_args(Activation), number),
        normalization=str(rng.choice(typing.get_args(Normalization))),
        dropout=bool(rng.integers(2)),
        embedding=cycled(typing.get_args(Embedding), number),
        bins=4,
        embedding_size=2,
        feature_scale=bool(rng.integers(2)),
        linear_path=bool(rng.integers(2)),
    )
    x = problem("binary", 50, number)[0] * np.float32([1, 1, 3, 0.1, 1])
    x[::7, 1] = np.nan
    members = []
    for _ in range(rng.integers(1, 4)):
        weights = rng.normal(0, 0.3, architecture.size).astype(np.float32)
        for layer in architecture.unflatten(weights).values():
            layer.get("moving_variance", np.zeros(1))[:] = 0.7
        scaler = Scaler.fit(
            x[rng.permutation(50)[:30]], SCALED, cycled(["robust", "standard", "none"], number)
        )
        members.append(Member(scaler, weights, *rng.uniform(0.5, 1, (2, architecture.outputs))))
    temperature = 1.0 if target.task == "regression" else 1.3
    predictor = Predictor(target, None, architecture, tuple(members), temperature, 0.5)

    save_keras(tmp_path / "model.keras", predictor)
    theirs = np.asarray(keras.saving.load_model(tmp_path / "model.keras")(x))
    ours = predictor.outputs(x)
    ours = ours[:, target.positive_index] if target.task == "binary" else ours
    assert ours.std() > 1e-5
    np.testing.assert_allclose(ours, theirs.reshape(ours.shape), atol=1e-5)
    np.testing.assert_allclose(predictor.outputs(x[17:18]), predictor.outputs(x)[17:18], atol=1e-6)


def test_scaling_matches_scikit_learn():
    x = np.random.default_rng(0).lognormal(size=(200, 5)).astype(np.float32)
    x[::9, 0] = np.nan
    x[:, 3] = np.arange(200) // 190 * 8  # its interquartile range is 0
    filled = pd.DataFrame(x).fillna(np.nanmedian(x[:, 0])).to_numpy()
    standard = Scaler.fit(x, SCALED, "standard")(x)
    np.testing.assert_allclose(
        standard[:, :4], StandardScaler().fit_transform(filled)[:, :4], atol=1e-5
    )
    linear = np.nan_to_num(RobustScaler().fit_transform(x))[:, :4] / [1, 1, 1, 4]
    robust = Scaler.fit(x, SCALED, "robust")(x)
    np.testing.assert_allclose(robust[:, :4], linear / np.sqrt(1 + (linear / 3) ** 2), atol=1e-5)
    assert np.array_equal(robust[:, 4], x[:, 4])


PLAIN_KERAS = """
import sys
sys.modules["tabtrain"] = None
import keras, numpy
numpy.save("out.npy", keras.saving.load_model(sys.argv[1])(numpy.load("in.npy")))
"""


def test_a_runs_model_gives_the_recorded_probabilities_in_plain_keras(
    cli, multiclass_run, tmp_path
):
    from tabtrain.config.experiment import Experiment
    from tabtrain.config.parsing import parse
    from tabtrain.data.dataset import load_dataset
    from tabtrain.model.storage import load_predictor

    config = parse(Experiment, json.loads((multiclass_run / "run.json").read_text())["config"])
    recorded = pd.read_csv(multiclass_run / "predictions.csv").query("part == 'test'")
    encoder = load_predictor(multiclass_run).encoder
    rows = recorded["row"].to_numpy()
    np.save(tmp_path / "in.npy", encoder.encode_dataset(load_dataset(config.dataset), rows))
    result = cli(sys.executable, "-c", PLAIN_KERAS, multiclass_run / "model.keras", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    expected = recorded.filter(like="probability_")
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-5)
