"""These commands load no TensorFlow, so the tests call them in this process."""

import io
import sys
from typing import NamedTuple

import pandas as pd
import pytest

from tabtrain.cli.main import run
from tabtrain.files import BUNDLED


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture
def tabtrain(capfd, monkeypatch):
    def call(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8"))
        return Result(run([str(argument) for argument in arguments]), *capfd.readouterr())

    return call


@pytest.fixture
def heart_file():
    return BUNDLED / "data" / "heart.csv"


@pytest.fixture
def heart(heart_file):
    return pd.read_csv(heart_file)


@pytest.fixture
def person(heart):
    return heart.drop(columns="target").head(1).to_dict("records")[0]


@pytest.fixture
def saved(tmp_path):
    def save(table, name="new.csv", **options):
        table.to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return save
