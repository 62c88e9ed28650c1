"""Single runs: the folder, the rules of evaluation, and what happens when things go wrong."""

import errno
import json
import os
import signal
import sys

import numpy as np
import pandas as pd
import pytest
from processes import start, statuses, wait_until
from sklearn.metrics import log_loss

from tabtrain import pipeline
from tabtrain.data.dataset import load_dataset
from tabtrain.errors import UserError
from tabtrain.runs.folder import open_run
from tabtrain.sweeps.composing import Composer


def train(folder, *overrides):
    """A run in this process, which spares each test the import of TensorFlow."""
    composer = Composer()
    job = composer.single_job(composer.grid([*overrides, f"hydra.run.dir={folder}"], False)[0])
    table = pipeline.prepare(load_dataset(job.experiment.dataset), job.experiment.split)
    return pipeline.run(job, table, pipeline.check(job.experiment, table), table.baselines)


def on_table(path, table, target):
    table.to_csv(path, index=False)
    return "dataset=table", f"dataset.path={path}", f"dataset.target={target}"


def test_the_folder_is_complete_and_agrees_with_itself(binary_run):
    names = {path.relative_to(binary_run).as_posix() for path in binary_run.rglob("*")}
    assert names >= {
        *(".hydra/config.yaml", ".hydra/hydra.yaml", ".hydra/overrides.yaml", "config.yaml"),
        *("train.log", "metrics.json", "history.csv", "predictions.csv", "confusion_matrix.csv"),
        *("confusion_matrix.png", "learning_curves.png", "model.keras", "report.html", "run.json"),
    }
    record = open_run(binary_run)
    assert open_run(binary_run, *record.files) == record
    metrics = json.loads((binary_run / "metrics.json").read_text())
    assert metrics["rows"] == {"read": 303, "train": 242, "test": 61}
    predictions = pd.read_csv(binary_run / "predictions.csv")
    assert sorted(predictions["row"]) == list(range(303))
    for part, rows in predictions.groupby("part"):
        expected = log_loss(rows["actual"] == "disease", rows["probability_disease"])
        assert metrics[part]["log_loss"]["value"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("model", ["mlp", "auto"])
def test_test_rows_change_no_weight_threshold_or_validation_score(model, people, tmp_path):
    table = pd.read_csv(people)[["age", "weight", "city", "sick"]]
    settings = f"model={model}", "evaluation.threshold=f1", "evaluation.calibration=temperature"
    first = train(tmp_path / "a", *on_table(tmp_path / "a.csv", table, "sick"), *settings)
    test = pd.read_csv(tmp_path / "a/predictions.csv").query("part == 'test'")["row"]
    table.loc[test, "age"] = 1000 + np.arange(len(test))
    table.loc[test[::2], ["weight", "city"]] = np.nan, "Rome"
    second = train(tmp_path / "b", *on_table(tmp_path / "b.csv", table, "sick"), *settings)

    assert first["test"] != second["test"]
    for key in ("validation", "train", "threshold"):
        assert first[key] == second[key]
    for name in ("model/weights.npz", "model/model.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


@pytest.mark.parametrize("model", ["mlp", "auto"])
def test_shuffled_labels_score_at_chance(model, tmp_path):
    scores = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(400, 8)).round(3)).add_prefix("x")
        table["y"] = rng.permutation(400) % 2
        overrides = on_table(tmp_path / "noise.csv", table, "y")
        metrics = train(tmp_path / str(seed), *overrides, f"model={model}")
        names = [
            (part, name) for part in ("validation", "test") for name in ("roc_auc", "log_loss")
        ]
        scores.append([metrics[part][name]["value"] for part, name in names])
    validation_auc, validation_loss, test_auc, test_loss = np.mean(scores, axis=0)
    assert validation_auc == pytest.approx(0.5, abs=0.06)
    assert test_auc == pytest.approx(0.5, abs=0.1)
    assert min(validation_loss, test_loss) > np.log(2) - 0.01


@pytest.mark.parametrize(
    "overrides",
    [
        ["split=kfold", "split.folds=3", "split.repeats=2", "loss=categorical_crossentropy"],
        ["split=time", "split.column=age", "model=auto"],
        ["split=none", "loss=mse", "optimizer=rmsprop", "optimizer.schedule=cosine"],
    ],
)
def test_every_split_trains_a_useful_model(overrides, tmp_path):
    metrics = train(tmp_path / "run", "model=mlp_25_15", *overrides)
    assert metrics["validation"]["roc_auc"]["value"] > 0.8
    assert (metrics["test"] is None) == (overrides[0] != "split=time")


@pytest.mark.parametrize(
    ("recipe", "part", "low", "high"),
    [
        ("sonar_tutorial", "train", 0.98, 1.0),
        ("logistic_toy", "train", 1.0, 1.0),
        ("logistic_diabetes", "train", 0.755, 0.785),
        ("cardio_tutorial", "test", 0.73, 0.746),
    ],
)
def test_recipes_reach_their_known_results(recipe, part, low, high, request, tmp_path, monkeypatch):
    if recipe in ("logistic_diabetes", "cardio_tutorial"):
        monkeypatch.setenv("TABTRAIN_DATA_DIR", str(request.getfixturevalue("shared") / "data"))
    metrics = train(tmp_path / "run", f"experiment={recipe}")
    assert low <= metrics[part]["accuracy"]["value"] <= high


def test_the_heart_recipe_over_nine_seeds(cli, shared, tmp_path):
    cli("train", "-m", "experiment=heart_tutorial", "seed=range(9)", cwd=tmp_path)
    tests = [json.loads(path.read_text())["test"] for path in tmp_path.rglob("metrics.json")]
    assert len(tests) == 9
    assert np.median([test["accuracy"]["value"] for test in tests]) >= 0.88


def test_a_folder_that_holds_anything_is_refused(binary_run, tmp_path):
    with pytest.raises(UserError, match="already holds a run"):
        train(binary_run)
    (tmp_path / "predictions.csv").write_text("mine")
    with pytest.raises(UserError, match="not an empty folder"):
        train(tmp_path)
    with pytest.raises(UserError, match="Cannot create"):
        train(tmp_path / "predictions.csv" / "run")
    assert (tmp_path / "predictions.csv").read_text() == "mine"


def test_a_full_disk_leaves_no_run_that_passes_for_finished(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(pipeline, "write_results", full)
    with pytest.raises(OSError):
        train(tmp_path / "run", "model=mlp_25_15")
    with pytest.raises(UserError, match="No space left"):
        open_run(tmp_path / "run")
    assert not (tmp_path / "run/model.keras").exists()


def test_ctrl_c_marks_the_run_interrupted(environment, tmp_path):
    arguments = "model=mlp", "training=fixed", "training.epochs=1000000"
    process = start(environment, tmp_path, "train", *arguments)
    assert "left" in process.stdout.readline()  # piped progress is a plain line
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate()[0]
    wait_until(lambda: statuses(tmp_path) == ["interrupted"])
    assert process.returncode == 130
    assert "Traceback" not in output


def test_the_commands_import_keras_without_its_unused_libraries(cli):
    script = (
        "import sys, tabtrain.pipeline; from tabtrain.training import lean; lean.request(); "
        "import tabtrain.training.backend; print(set(lean.UNUSED_BY_US) & set(sys.modules))"
    )
    assert cli(sys.executable, "-c", script).stdout == "set()\n"
