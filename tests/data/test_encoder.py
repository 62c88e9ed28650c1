import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tabtrain.config.dataset import DatasetConfig, SplitConfig
from tabtrain.data import delimited
from tabtrain.data.encoder import Encoder
from tabtrain.data.inputs import InputReader
from tabtrain.data.split import split_dataset
from tabtrain.errors import UserError


def fit(dataset):
    return Encoder.fit(dataset, np.arange(len(dataset.y)))


@pytest.fixture
def frame(people):
    frame = people(200)
    frame.loc[:9, "income"] = np.nan
    frame.insert(0, "sex", np.resize(["f", "m"], 200))
    frame.insert(0, "seen", pd.date_range("2022-01-01", periods=200, freq="3D"))
    return frame


def test_the_matrix_agrees_with_pandas(frame, load):
    dataset = load(frame)
    encoder = fit(dataset)
    matrix = encoder.encode_dataset(dataset, np.arange(200))
    assert matrix.dtype == np.float32 and matrix.flags.c_contiguous
    assert encoder.scaled.tolist() == [True] * 6 + [False] * 5
    found = pd.DataFrame(matrix, columns=encoder.names)
    expected = pd.get_dummies(frame.drop(columns=["seen", "outcome"]), prefix_sep="=")
    expected["income (missing)"] = frame["income"].isna()
    expected["seen (weekday)"] = frame["seen"].dt.day_of_week
    for name in expected.drop(columns="sex=f"):
        np.testing.assert_array_equal(found[name], expected[name].astype(np.float32), name)
    assert [encoder.names[i] for i in encoder.sources["income"]] == ["income", "income (missing)"]


def test_test_rows_change_nothing_that_is_fitted(frame, load):
    dataset = load(frame)
    split = split_dataset(dataset, SplitConfig())
    frame.loc[split.test, ["age", "town", "sex"]] = [-999, "Elsewhere", None]
    frame.loc[split.test, "income"] = 1e9 + split.test
    changed = load(frame)
    assert split_dataset(changed, SplitConfig()).sha256 == split.sha256
    before, after = Encoder.fit(dataset, split.train), Encoder.fit(changed, split.train)
    assert before.to_json() == after.to_json()
    np.testing.assert_array_equal(
        before.encode_dataset(dataset, split.train), after.encode_dataset(changed, split.train)
    )


def test_thousands_of_categories_stay_cheap_and_unnamed(load, people):
    shops = [f"shop {i}" for i in np.random.default_rng(0).zipf(1.2, 30_000) % 5000]
    encoder = fit(load(people(30_000).assign(shop=shops), target="outcome"))
    assert len(encoder.sources["shop"]) == 100
    rare = pd.Series(shops).value_counts().index[-1]
    assert f'"{rare}"' not in json.dumps(encoder.to_json())
    assert len(encoder.columns[-1].rare) == len(set(shops)) - 99


def test_every_route_gives_the_encoding_of_training(frame, load, save, monkeypatch):
    dataset = load(frame)
    encoder = Encoder.from_json(json.loads(json.dumps(fit(dataset).to_json())))
    expected = fit(dataset).encode_dataset(dataset, np.arange(200))
    reader = InputReader(encoder)

    def check(batches, rows=slice(None)):
        found = np.concatenate([encoder.encode(batch.columns) for batch in batches])
        np.testing.assert_array_equal(found, expected[rows])

    check([reader.read_frame(frame)])
    check([reader.read_frame(frame.astype(object))])
    for row in (0, 50):
        alone = frame[row : row + 1]
        typed = {name.upper(): [str(value).upper()] for name, value in alone.iloc[0].items()}
        check([reader.read_values(typed)], [row])
        for header in (True, False):
            check(reader.read_file(save(alone.to_csv(index=False, header=header))), [row])
    check(reader.read_file(save(frame.iloc[:, :-1].to_csv(index=False, header=False))))
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr("tabtrain.data.inputs.BLOCK_ROWS", 16)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS_PER_COLUMN", 0)
    other = frame.iloc[:, ::-1].to_csv(sep=";", decimal=",", date_format="%d.%m.%Y")
    batches = list(reader.read_file(save(other.encode("cp1252")), keep=["outcome"]))
    check(batches)
    assert len(batches) > 2
    assert [v for b in batches for v in b.kept["outcome"].to_pylist()] == frame["outcome"].tolist()
    assert not reader.warnings()


def test_saved_notation_breaks_ties(load, save):
    encoder = fit(load("d;x;y\n" + "25/01/2024;1,5;a\n26/01/2024;2.000,5;b\n" * 5))
    (batch,) = InputReader(encoder).read_file(save("d;x\n01/02/2024;1.234\n"))
    assert batch.columns["x"].tolist() == [1234]
    assert batch.columns["d"].tolist() == [pd.Timestamp("2024-02-01").timestamp()]
    american = save("d,x\n01/25/2024,1.234\n")
    with pytest.raises(UserError, match="is not dmy"):
        list(InputReader(encoder).read_file(american))
    (batch,) = InputReader(encoder).read_file(american, DatasetConfig(date_order="mdy"))
    assert batch.columns["x"].tolist() == [1.234]


def test_only_the_columns_own_unit_may_follow_a_number(people, load):
    reader = InputReader(
        fit(load(people().rename(columns={"age": "weight_kg"})[["weight_kg", "outcome"]]))
    )
    batch = reader.read_values({"Weight kg": ["70 kg", "154 lb"]})
    np.testing.assert_array_equal(batch.columns["weight_kg"], [70, np.nan])


def test_odd_values_are_quoted(frame, load):
    dataset = load(frame)
    reader = InputReader(fit(dataset), dataset.target)
    values = {"seen": ["soon"], "sex": [None], "age": [580], "income": [""], "town": ["Oslo"]}
    batch = reader.read_values(values | {"outcome": ["YES"]})
    assert dataset.target.encode(batch.columns["outcome"]).tolist() == [1]
    quoted = ["'soon'", "blank", "'580'", "'Oslo'"]
    assert all(word in text for word, text in zip(quoted, reader.warnings(), strict=True))
    with pytest.raises(UserError, match=r"Missing columns: outcome\. Given but not needed: x"):
        reader.read_values(values | {"x": [1]})


def test_typed_values_load_no_table_library(frame, load):
    script = (
        "import json, sys\n"
        "from tabtrain.data.inputs import Encoder, InputReader\n"
        "encoder = Encoder.from_json(json.load(sys.stdin))\n"
        "batch = InputReader(encoder).read_values({n: ['1'] for n in encoder.features})\n"
        "encoder.encode(batch.columns)\n"
        "print(sorted({'pandas', 'pyarrow', 'scipy', 'sklearn'} & set(sys.modules)))"
    )
    saved = json.dumps(fit(load(frame)).to_json())
    assert subprocess.check_output([sys.executable, "-c", script], input=saved, text=True) == "[]\n"
