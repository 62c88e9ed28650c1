import json
import sys

import pandas as pd
import pytest

import tabtrain
from tabtrain.api import _as_overrides
from tabtrain.config.dataset import ColumnHelp, DatasetConfig
from tabtrain.config.experiment import Experiment
from tabtrain.config.network import ModelConfig, OptimizerConfig
from tabtrain.sweeps.composing import Composer

# A Hydra app of the caller's own that trains twice, and looks at its state before and after.
CALLER = """
import gc, logging, os, random, sys, warnings
import hydra, matplotlib, numpy, pandas, threadpoolctl
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf
import tabtrain

def state():
    root = logging.getLogger()
    return {
        "logging": (root.handlers[:], root.level, logging.getLoggerClass()),
        "process": (os.getcwd(), dict(os.environ), sys.excepthook, warnings.filters[:]),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "random": (random.getstate(), numpy.random.get_state()[1].tolist()),
        "matplotlib": repr(dict.items(matplotlib.rcParams)),
        "blas": threadpoolctl.threadpool_info()[0]["num_threads"],
        "hydra": (GlobalHydra.instance(), HydraConfig.get().job.name, hydra.version.getbase()),
        "store": (ConfigStore.instance(), ConfigStore.instance().list("")),
        "resolvers": OmegaConf.has_resolver("run_name"),
    }

@hydra.main(version_base="1.2")
def app(_):
    logging.getLogger().handlers.clear()
    train = tabtrain.train
    before = state()
    train("dataset=heart", "model=mlp_25_15", "hydra.run.dir=first")
    config = {"dataset": "heart", "model": "mlp_25_15", "seed": 5}
    train("seed=0", "hydra.run.dir=second", config=config)
    changed = [key for key, now in state().items() if now != before[key]]
    assert not changed, changed

app()
"""


def test_training_gives_the_numbers_of_the_command_and_leaves_no_trace(cli, binary_run, tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    result = cli(sys.executable, "caller.py", cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    for run in ("first", "second"):
        found = (tmp_path / run / "predictions.csv").read_text()
        assert found == (binary_run / "predictions.csv").read_text()


def test_an_experiment_survives_as_overrides():
    awkward = ("a,b", "mass (kg)", "[0-5)", "010", "it's", "年龄", "x=y", "12:30", "no")
    dataset = DatasetConfig(
        path="my data, v2 (new).csv",
        target="no",
        features=awkward,
        labels=dict(zip(awkward, reversed(awkward), strict=True)),
        columns={"mass (kg)": ColumnHelp("Mass: dry, in total")},
        header=False,
    )
    optimizer = OptimizerConfig(name="sgd", learning_rate=1e-5)
    experiment = Experiment(dataset, ModelConfig(hidden=(3, 2)), optimizer=optimizer, seed=4)
    (composed,) = Composer().grid(_as_overrides(experiment), multirun=False)
    assert composed.experiment == experiment


def test_bad_config_is_a_user_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for overrides, config, said in [
        (["modle=mlp"], None, "Did you mean 'model'"),
        ([], {"training": {"epochs": 0}}, "training.epochs"),
        (["search=mlp"], None, "sweep"),
        ([{"seed": 1}], None, "config="),
    ]:
        with pytest.raises(tabtrain.UserError, match=said):
            tabtrain.train(*overrides, config=config)
    assert not list(tmp_path.iterdir())


def test_a_frame_gets_the_recorded_answers_under_its_own_index(multiclass_run, people):
    run = tabtrain.load(multiclass_run)
    recorded = pd.read_csv(multiclass_run / "predictions.csv").query("part == 'test'")
    recorded = recorded.set_index("row").rename_axis(None)[::-1]
    rows = pd.read_csv(people).loc[recorded.index]
    for typed in (rows, rows.convert_dtypes(), rows.astype({"city": "category", "age": str})):
        pd.testing.assert_series_equal(run.predict(typed), recorded.prediction)
        chances = run.predict_proba(typed).add_prefix("probability_")
        pd.testing.assert_frame_equal(chances, recorded.filter(like="probability_"))
    assert run.predict_proba(rows[:0]).shape == (0, 3)
    assert run.metrics == json.loads((multiclass_run / "metrics.json").read_text())


def test_odd_rows_warn_and_wrong_calls_are_refused(regression_run):
    run = tabtrain.load(regression_run)
    rows = pd.DataFrame([{"age": 580, "weight": None, "city": "Oslo"}])
    with pytest.warns(UserWarning, match="580") as caught:
        assert run.predict(rows).notna().all()
    assert caught[0].filename == __file__
    for call, said in [
        (lambda: run.predict(rows, strict=True), "580"),
        (lambda: run.predict(rows.drop(columns="city")), "city"),
        (lambda: run.predict(rows.to_numpy()), "DataFrame"),
        (lambda: run.predict_proba(rows), "regression"),
    ]:
        with pytest.raises(tabtrain.UserError, match=said):
            call()


def test_imports_are_paid_for_only_when_needed(cli, regression_run, people):
    code = """
import sys, tabtrain
assert tabtrain.UserError and "numpy" not in sys.modules
import pandas
tabtrain.load(sys.argv[1]).predict(pandas.read_csv(sys.argv[2]))
print([name for name in ("tensorflow", "keras", "hydra", "omegaconf") if name in sys.modules])
"""
    result = cli(sys.executable, "-c", code, regression_run, people)
    assert result.stdout == "[]\n", result.stderr
