import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

RISK = "probability_disease"
ROUNDING = 1e-6  # BLAS rounds a row differently by its place in a block


def words(row, **changes):
    return [f"{name}={value}" for name, value in (row | changes).items()]


def lines(row):
    return "".join(f"{value}\n" for value in row.values())


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_file_gets_the_answers_that_training_recorded(
    task, request, tabtrain, heart_file, people
):
    run = request.getfixturevalue(f"{task}_run")
    found = tabtrain("predict", run, heart_file if task == "binary" else people).table()
    recorded = pd.read_csv(run / "predictions.csv").query("part == 'test'").set_index("row")
    expected = recorded.drop(columns=["part", "actual"])
    pd.testing.assert_frame_equal(found.loc[expected.index], expected, check_names=False)


def test_order_extras_separator_and_encoding_change_nothing(tabtrain, binary_run, heart, saved):
    expected = tabtrain("predict", binary_run, saved(heart)).table()
    other = heart.drop(columns="target").assign(note="é").iloc[:, ::-1].rename(columns=str.upper)
    path = saved(other, sep=";", decimal=",", encoding="utf-16")
    pd.testing.assert_frame_equal(tabtrain("predict", binary_run, path).table(), expected)


def test_the_form_of_a_file_changes_no_digit(tabtrain, binary_run, heart, saved, tmp_path):
    rows = heart.sample(1500, replace=True, random_state=0)
    clean = saved(rows)
    expected = tabtrain("predict", binary_run, clean).out
    lines = clean.read_text().splitlines()
    rows.to_parquet(tmp_path / "rows.parquet")
    (tmp_path / "unended.csv").write_text("\n".join(lines))
    (tmp_path / "gaps.csv").write_text("\n".join([*lines[:700], "", *lines[700:], "", "", ""]))
    for name in ("rows.parquet", "unended.csv", "gaps.csv"):
        assert tabtrain("predict", binary_run, tmp_path / name).out == expected, name


def test_a_row_gets_one_answer_by_every_route(tabtrain, binary_run, heart, saved, tmp_path):
    whole = tabtrain("predict", binary_run, saved(heart)).table()
    for row in np.random.default_rng(0).choice(heart.dropna().index, 8):
        values = heart.drop(columns="target").loc[row].to_dict()
        alone = tabtrain("predict", binary_run, saved(heart.loc[[row]])).table()
        typed = tabtrain("predict", binary_run, *words(values), "-o", tmp_path / "one.csv")
        written = pd.read_csv(tmp_path / "one.csv")
        assert alone[RISK][0] == written[RISK][0] == pytest.approx(whole[RISK][row], abs=ROUNDING)
        assert f"target: {whole.prediction[row]}, with" in typed.out
        assert f"'disease' is {whole[RISK][row]:.1%}" in typed.out
        assert tabtrain("predict", binary_run, stdin=lines(values)).out == typed.out


def test_a_file_of_many_chunks_keeps_its_order(tabtrain, binary_run, heart, saved, monkeypatch):
    monkeypatch.setattr("tabtrain.data.delimited.BLOCK_CHARACTERS", 5000)
    monkeypatch.setattr("tabtrain.data.delimited.BLOCK_CHARACTERS_PER_COLUMN", 1)
    long = pd.concat([heart] * 4).assign(id=range(4 * len(heart)), age=580)
    result = tabtrain("predict", binary_run, saved(long), "--keep", "id")
    assert result.table().id.tolist() == long.id.tolist()
    assert np.ptp(result.table()[RISK].to_numpy().reshape(4, -1), axis=0).max() < ROUNDING
    assert result.err.count("'age'") == 1 and "1,212 cells ('580')" in result.err


def test_kept_cells_stay_as_they_were_and_never_run(tabtrain, binary_run, heart, saved):
    ids = ["007", "=1+1", "-5", "+", "'@x"]
    result = tabtrain("predict", binary_run, saved(heart.head().assign(id=ids)), "--keep", "id")
    kept = [line.split(",")[0] for line in result.out.splitlines()]
    assert kept == ["id", "007", "'=1+1", "-5", "+", "'@x"]


def test_a_missing_column_shows_the_difference(tabtrain, binary_run, heart, saved):
    result = tabtrain("predict", binary_run, saved(heart.rename(columns={"chol": "fat"})))
    assert (result.status, result.out) == (2, "")
    assert "chol" in result.err and "fat" in result.err


def test_values_forgive_case_units_and_decimal_commas(tabtrain, binary_run, person):
    typed = [word.upper() for word in words(person, chol="233 mg/dl", oldpeak="2,3")]
    expected = tabtrain("predict", binary_run, *words(person))
    assert tabtrain("predict", binary_run, *typed) == expected
    assert (expected.status, expected.err) == (0, "")


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [("age", 580, "'580'"), ("sex", "cat", "'cat'"), ("age", "", "blank")],
)
def test_odd_values_warn_and_strict_refuses(name, value, said, tabtrain, binary_run, person, saved):
    odd = person | {name: value}
    for given in (words(odd), [saved(pd.DataFrame([person, odd]))]):
        result = tabtrain("predict", binary_run, *given)
        assert result.status == 0 and "disease" in result.out
        assert f"'{name}'" in result.err and said in result.err
        refused = tabtrain("predict", binary_run, *given, "--strict")
        assert (refused.status, refused.out) == (2, "") and said in refused.err


@pytest.mark.parametrize(
    ("changes", "more", "said"),
    [
        ({"age": "old"}, [], "'age': 'old' is not a number"),
        ({"age": "inf"}, [], "'age': 'inf' is not a number"),
        ({"chol": "6 mmol/l"}, [], "not a number in mg/dl"),
        ({"chol": "1,233"}, [], "Write 1233 or 1.233"),
        ({}, ["AGE=5"], "given twice"),
        ({}, ["angina"], "Cannot place 'angina'"),
        ({}, ["--keep", "age"], "--keep"),
    ],
)
def test_bad_values_are_refused(changes, more, said, tabtrain, binary_run, person):
    result = tabtrain("predict", binary_run, *words(person, **changes), *more)
    assert (result.status, result.out) == (2, "") and said in result.err


def test_questions_show_help_and_come_again_after_a_bad_answer(tabtrain, binary_run, person):
    answers = lines(person | {"age": "old\n63", "sex": "mael\nMALE", "ca": ""})
    result = tabtrain("predict", binary_run, stdin=answers)
    assert result.out == tabtrain("predict", binary_run, *words(person, ca="")).out != ""
    for shown in ("Resting blood pressure", "mmHg", "usually", "female, male", "Did you mean"):
        assert shown in result.err
    short = tabtrain("predict", binary_run, stdin="63\nmale\n")
    assert short.status == 2 and "ran out at 'cp'" in short.err


def test_other_tasks_are_put_in_words(tabtrain, multiclass_run, regression_run):
    old = "age=78", "weight=95", "city=lima"
    assert "grade: top, with probability" in tabtrain("predict", multiclass_run, *old).out
    cost = float(tabtrain("predict", regression_run, *old).out.split()[-1])
    assert cost == pytest.approx(1000 + 200 * (28 / 15 + 1 + 1), rel=0.15)


def test_output_never_costs_a_file(tabtrain, binary_run, heart, saved, tmp_path):
    run = shutil.copytree(binary_run, tmp_path / "run")
    source, earlier = saved(heart), saved(heart.head(), "earlier.csv")
    broken = saved(heart.drop(columns="age"), "broken.csv")
    (tmp_path / "link.csv").symlink_to(source)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for given, output, said in [
        (source, source, "is the input file"),
        (source, tmp_path / "link.csv", "is the input file"),
        (source, run / "predictions.csv", "run's own files"),
        (source, tmp_path, "not a plain file"),
        (source, tmp_path / "no" / "out.csv", "no folder"),
        (source, tmp_path / "out.xlsx", "written as CSV"),
        (broken, earlier, "Missing columns"),
    ]:
        result = tabtrain("predict", run, given, "-o", output)
        assert result.status == 2 and said in result.err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on file size")
def test_a_full_disk_keeps_the_earlier_output(cli, binary_run, heart_file, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    script = 'ulimit -f 1; tabtrain predict "$0" "$1" -o out.csv'
    result = cli("bash", "-c", script, binary_run, heart_file, cwd=tmp_path)
    assert result.returncode == 1 and result.stderr.startswith("error: Cannot write out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_closed_pipe_ends_it_quietly(environment, binary_run, heart_file):
    reading, writing = os.pipe()
    os.close(reading)
    command = ["tabtrain", "predict", binary_run, heart_file]
    result = subprocess.run(command, env=environment, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (1, b"")


def test_a_moved_run_needs_only_its_record_and_model(tabtrain, binary_run, person, tmp_path):
    shutil.copytree(binary_run / "model", tmp_path / "model")
    record = json.loads((binary_run / "run.json").read_text())
    record["source"]["path"] = record["config"]["dataset"]["path"] = "gone.csv"
    (tmp_path / "run.json").write_text(json.dumps(record))
    expected = tabtrain("predict", binary_run, *words(person))
    assert tabtrain("predict", tmp_path, *words(person)) == expected
    for status, said in {"running": "unfinished", "failed": "no memory"}.items():
        changed = record | {"status": status, "error": "no memory"}
        (tmp_path / "run.json").write_text(json.dumps(changed))
        result = tabtrain("predict", tmp_path, *words(person))
        assert result.status == 2 and said in result.err


@pytest.mark.parametrize("is_cut", [True, False])
@pytest.mark.parametrize(
    "name", ["run.json", "model/model.json", "model/weights.npz", "metrics.json"]
)
def test_a_damaged_file_is_named(name, is_cut, tabtrain, binary_run, heart_file, tmp_path):
    run = shutil.copytree(binary_run, tmp_path / "run")
    if is_cut:
        os.truncate(run / name, 100)
    else:
        (run / name).unlink()
    for command in ["evaluate"] if name == "metrics.json" else ["evaluate", "predict"]:
        result = tabtrain(command, run, heart_file)
        assert result.status == 2 and name in result.err


def test_one_prediction_loads_no_large_library(cli, binary_run, person):
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    result = cli("tabtrain", "predict", binary_run, *words(person), env=env)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "numpy" in loaded
    large = {"tensorflow", "keras", "hydra", "pandas", "pyarrow", "scipy", "sklearn", "matplotlib"}
    assert not loaded & large
