import dataclasses
import io
import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from reporting.made_runs import make_run, make_table
from rich.cells import cell_len

from tabtrain.cli.main import run as command
from tabtrain.errors import UserError
from tabtrain.reporting.comparison import write_summary
from tabtrain.runs.compare import compare
from tabtrain.runs.folder import read_record, write_record
from tabtrain.runs.resolve import resolve_run

SKILLS = {0.1: 1.5, 0.2: 1.4, 0.3: 1.3, 0.4: 0.05}  # by the learning rate that labels each


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return make_table(tmp_path_factory.mktemp("table") / "table.csv")


@pytest.fixture(scope="module")
def made_sweep(tmp_path_factory, table):
    sweep = tmp_path_factory.mktemp("sweep")
    (sweep / "sweep.json").write_text("{}")
    for rate, skill in SKILLS.items():
        for seed in (1, 0):
            # The worst setting on validation rows is the best on test rows.
            settings = {"seed": seed, "optimizer": {"learning_rate": rate}}
            make_run(
                sweep / f"{rate}_{seed}", table, skill, 1.5 if rate == 0.4 else 0.1, **settings
            )
    return sweep


@pytest.fixture
def sweep(made_sweep, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(made_sweep, tmp_path / "outputs" / "sweep")


def alter(run, **changes):
    write_record(run, dataclasses.replace(read_record(run), **changes))


def test_settings_rank_by_their_mean_validation_score(sweep):
    (ranking,) = compare([sweep]).rankings
    assert [row.settings for row in ranking.rows] == [
        {"optimizer.learning_rate": str(rate)} for rate in SKILLS
    ]
    assert [row.verdict for row in ranking.rows] == ["best", *["not distinguishable"] * 2, "worse"]
    assert ranking.rows[-1].mean("test") < ranking.rows[0].mean("test")
    assert ranking.winner == sweep / "0.1_0"
    files = (json.loads((sweep / f"0.1_{seed}/metrics.json").read_text()) for seed in (0, 1))
    losses = pd.Series([metrics["validation"]["log_loss"]["value"] for metrics in files])
    assert ranking.rows[0].mean("validation") == pytest.approx(losses.mean())
    assert ranking.rows[0].spread("validation") == pytest.approx(losses.std())
    assert "flattered" in ranking.notes[0]


def test_another_metric_ranks_in_its_own_direction(sweep):
    means = [row.mean("validation") for row in compare([sweep], "accuracy").rankings[0].rows]
    assert means == sorted(means, reverse=True) and means[0] > means[-1] > 0.5
    with pytest.raises(UserError, match="Did you mean 'accuracy'"):
        compare([sweep], "acuracy")
    with pytest.raises(UserError, match="binary run has no rmse"):
        compare([sweep], "rmse")


def test_a_run_found_twice_or_made_twice_is_one_seed(sweep):
    shutil.copytree(sweep / "0.1_0", sweep / "copy")
    (ranking,) = compare([sweep, sweep.parent, sweep / "0.1_1"]).rankings
    assert [len(row.runs) for row in ranking.rows] == [2] * 4
    assert ranking.notes[-1].endswith(": 1.")


def test_a_tie_goes_to_the_earlier_job(tmp_path, table):
    for name, job in {"a": 1, "b": 0}.items():
        make_run(tmp_path / name, table, optimizer={"learning_rate": job + 1})
        alter(tmp_path / name, job=job)
    (ranking,) = compare([tmp_path]).rankings
    assert (ranking.winner.name, ranking.rows[1].verdict) == ("b", "not distinguishable")


def test_a_group_option_stands_for_its_keys_unless_they_were_typed(tmp_path, table):
    for name, hidden in {"small": [4], "large": [64, 32]}.items():
        make_run(tmp_path / name, table, choices={"model": name}, model={"hidden": hidden})
    assert [list(row.settings) for row in compare([tmp_path]).rankings[0].rows] == [["model"]] * 2
    make_run(tmp_path / "own", table, choices={"model": "small"}, model={"hidden": [9]})
    settings = [row.settings for row in compare([tmp_path]).rankings[0].rows]
    assert {"model": "small", "model.hidden": "[9]"} in settings


def test_other_data_targets_and_splits_are_ranked_apart(tmp_path, table):
    runs = tmp_path / "runs"
    make_run(runs / "first", table)
    make_run(runs / "fewer_columns", table, dataset={"ignore": ["noise"]})
    make_run(runs / "moved", shutil.copy(table, tmp_path / "moved.csv"), seed=1)
    make_run(runs / "split", table, split={"seed": 1})
    make_run(runs / "target", table, dataset={"target": "signal"})
    make_run(runs / "data", make_table(tmp_path / "other.csv", seed=1))
    rankings = compare([runs]).rankings
    reasons = [None, "a different split", "a different target", "different data"]
    assert [ranking.apart for ranking in rankings] == reasons
    assert sorted(len(row.runs) for row in rankings[0].rows) == [1, 2]
    (runs / "sweep.json").write_text("{}")
    with pytest.raises(UserError, match=r"(?s)Name one.*split.*target.*data"):
        resolve_run(str(runs))


def test_broken_runs_are_listed_and_the_rest_ranked(sweep):
    alter(sweep / "0.1_0", status="failed", error="The loss became NaN.")
    alter(sweep / "0.1_1", status="running")
    (sweep / "0.2_0/validation.npz").write_bytes(b"PK")
    (sweep / "0.3_0/run.json").write_text("{")
    alter(sweep / "0.4_0", config={})
    (sweep / "lost/.hydra").mkdir(parents=True)
    comparison = compare([sweep])
    skipped = {path.name: (status, reason) for path, status, reason in comparison.skipped}
    assert skipped.pop("0.1_0") == ("failed", "The loss became NaN.")
    assert skipped.pop("0.1_1")[0] == "unfinished"
    assert "validation.npz" in skipped.pop("0.2_0")[1]
    assert list(skipped) == ["0.3_0", "0.4_0", "lost"]
    assert all("run.json" in reason for _, reason in skipped.values())
    assert comparison.winners == [sweep / "0.2_1"]


def test_run_means_a_folder_a_sweeps_winner_or_the_latest(sweep, table):
    assert resolve_run(str(sweep / "0.4_1")) == sweep / "0.4_1"
    assert resolve_run(str(sweep)) == resolve_run("latest").resolve() == sweep / "0.1_0"
    make_run(sweep.parent / "a_newer", table)
    assert resolve_run("latest").name == "a_newer"
    alter(sweep.parent / "a_newer", status="interrupted")
    assert resolve_run("latest").name == "0.1_0"
    for text, message in {"nowhere": "no folder", "outputs": "It holds runs"}.items():
        with pytest.raises(UserError, match=message):
            resolve_run(text)


def test_the_table_fits_80_columns_whatever_differs(sweep, table, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    make_run(sweep / "wide", table, model={"hidden": [512] * 9}, dataset={"ignore": ["noise"]})
    assert command(["compare"]) == 0
    text = capsys.readouterr().out
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "not distinguishable" in text and "ignore=[noise]" in text and "…" not in text


def test_a_search_gets_a_short_table_and_an_axis_of_numbers(tmp_path, table, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for n in range(1, 15):
        optimizer = {"learning_rate": 1 / n**3, "weight_decay": 1 / (n + 6)}
        make_run(tmp_path / str(n), table, 1 + n / 20, optimizer=optimizer)
    assert command(["compare", str(tmp_path), "--html", str(tmp_path / "page.html")]) == 0
    assert "and 2 more" in capsys.readouterr().out
    assert "log10 of optimizer.learning_rate" in (tmp_path / "page.html").read_text()


def test_json_csv_and_html_hold_the_same_ranking(sweep, capsys):
    alter(sweep / "0.3_1", status="failed", error="<script>")
    assert command(["compare", "--json", "--html", "page.html"]) == 0
    rows = json.loads(capsys.readouterr().out)["tables"][0]["rows"]
    assert command(["compare", "--csv", "outputs"]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(printed.verdict) == [*(row["verdict"] for row in rows), "failed"]
    assert list(printed.validation[:4]) == pytest.approx([row["validation"] for row in rows])

    write_summary(sweep, compare([sweep]))
    assert list(pd.read_csv(sweep / "summary.csv").verdict) == list(printed.verdict)
    for page in (sweep / "summary.html", sweep.parents[1] / "page.html"):
        text = page.read_text()
        assert all(title in text for title in ("ROC curves", "Score by optimizer.learning_rate"))
        assert "<script>" not in text and "&lt;script&gt;" in text


def test_nothing_to_compare_is_refused(tmp_path, capsys):
    assert command(["compare", str(tmp_path)]) == command(["compare", str(tmp_path / "no")]) == 2
    assert "no runs" in capsys.readouterr().err


def test_one_run_compares_without_the_heavy_libraries(sweep):
    code = (
        "import sys; from tabtrain.cli.main import run; run(sys.argv[1:]);"
        "print({'tensorflow', 'keras', 'hydra', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    arguments = [sys.executable, "-c", code, "compare", str(sweep / "0.2_0")]
    lines = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    assert "best" in lines and lines.endswith("set()\n")
