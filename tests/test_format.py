"""Run folders of format 1 must open, compare and predict the same in every release.

tests/format_1 holds real runs on a made-up table, and the answers that they gave. Never remake it.
"""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tabtrain.cli.main import run
from tabtrain.runs.folder import open_run

KEPT = Path(__file__).parent / "format_1"
NAMES = ["binary", "multiclass", "regression", "auto"]
FILES = sorted(json.loads((KEPT / "binary/run.json").read_text())["files"])


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(KEPT, tmp_path / "kept"))


@pytest.mark.parametrize("name", NAMES)
def test_opens_whole_and_predicts_the_same(name, kept, capsys):
    assert open_run(Path(name), *open_run(Path(name)).files).format == 1
    assert run(["predict", name, "table.csv"]) == 0
    predicted = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(predicted, pd.read_csv(f"{name}.csv"), rtol=1e-5, atol=1e-5)
    assert run(["evaluate", name, "table.csv"]) == 0
    assert run(["report", name]) == 0
    assert "<svg" in Path(name, "report.html").read_text("utf-8")


def test_compares_the_same(kept, capsys):
    assert run(["compare", *NAMES, "--csv"]) == 0
    now, then = pd.read_csv(io.StringIO(capsys.readouterr().out)), pd.read_csv("compare.csv")
    pd.testing.assert_frame_equal(now[then.columns], then)


def test_a_newer_format_asks_for_an_upgrade(kept, capsys):
    Path("binary/run.json").write_text('{"format": 2, "layout": "unknown"}')
    assert run(["predict", "binary", "table.csv"]) == 2
    assert "Upgrade tabtrain" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["run.json", *FILES])
@pytest.mark.parametrize("damage", ["cut", "missing"])
def test_report_names_any_damaged_file(name, damage, kept, capsys):
    path = Path("binary", name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    if damage == "missing":
        path.unlink()
    status = run(["report", "binary"])
    assert status in (0, 2)
    assert name in capsys.readouterr().err
