"""Fixtures that run the installed commands, and a few trained runs that tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
SCRIPTS = Path(sys.executable).parent


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the public tables in ../shared, which is absent")
    return SHARED


@pytest.fixture(scope="session")
def environment():
    """The commands' environment. Named data sets are found in ../shared, never downloaded."""
    return os.environ | {
        "TABTRAIN_DATA_DIR": str(SHARED / "data"),
        "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
        "COLUMNS": "80",
    }


@pytest.fixture(scope="session")
def cli(environment, tmp_path_factory):
    def run(*arguments, cwd=None, stdin=None, env=None):
        return subprocess.run(
            [str(argument) for argument in arguments],
            cwd=cwd or tmp_path_factory.mktemp("cwd"),
            env=environment | (env or {}),
            input=stdin or "",
            capture_output=True,
            text=True,
            timeout=300,
        )

    return run


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    """A made-up table with a missing number, a category, and a target for each task."""
    rng = np.random.default_rng(0)
    rows = 400
    table = pd.DataFrame(
        {
            "age": rng.integers(20, 80, rows),
            "weight": rng.normal(75, 12, rows).round(1),
            "city": rng.choice(["Oslo", "Lima", "Pune"], rows),
        }
    )
    risk = (table.age - 50) / 15 + (table.weight - 75) / 20 + (table.city == "Lima")
    table["sick"] = np.where(risk + rng.logistic(0, 0.6, rows) > 0.5, "yes", "no")
    table["grade"] = np.array(["low", "mid", "top"])[
        np.digitize(risk + rng.normal(0, 0.6, rows), [-0.4, 1.0])
    ]
    table["cost"] = (1000 + 200 * risk + rng.normal(0, 80, rows)).round(2)
    table.loc[::25, "weight"] = np.nan
    path = tmp_path_factory.mktemp("tables") / "people.csv"
    table.to_csv(path, index=False)
    return path


def _trained(cli, tmp_path_factory, *overrides):
    folder = tmp_path_factory.mktemp("runs") / "run"
    result = cli("train", *overrides, f"hydra.run.dir={folder}")
    assert result.returncode == 0, result.stderr
    return folder


def _on_people(people, target):
    features = "dataset.features=[age,weight,city]"
    return "dataset=table", f"dataset.path={people}", f"dataset.target={target}", features


@pytest.fixture(scope="session")
def binary_run(cli, tmp_path_factory):
    return _trained(cli, tmp_path_factory, "dataset=heart", "model=mlp_25_15")


@pytest.fixture(scope="session")
def multiclass_run(cli, tmp_path_factory, people):
    return _trained(cli, tmp_path_factory, *_on_people(people, "grade"))


@pytest.fixture(scope="session")
def regression_run(cli, tmp_path_factory, people):
    return _trained(cli, tmp_path_factory, *_on_people(people, "cost"), "model=mlp")
