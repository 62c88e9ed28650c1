import numpy as np
import pandas as pd
import pytest

from tabtrain.data.encoder import Encoder
from tabtrain.data.target import UNKNOWN_LABEL, Target
from tabtrain.errors import UserError


def texts(column):
    return [column.values[code] if code >= 0 else None for code in column.codes]


def with_column(frame, values, name="x"):
    frame.insert(0, name, np.resize(np.array(values, dtype=object), len(frame)))
    return frame


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["NA", "DE", "FR", ""], ["NA", "DE", "FR", None]),
        (["NA", "M", "F", "?"], [None, "M", "F", None]),
        (["None", "Mild", "+", "-"], ["None", "Mild", "+", "-"]),
        (["01234", "90210"], ["01234", "90210"]),
        (
            ["1234567890123456789", "1234567890123456788"],
            ["1234567890123456789", "1234567890123456788"],
        ),
        (["0", "1", "2", "3+"], ["0", "1", "2", "3+"]),
        (["yes", "yes", " Yes", "no"], ["yes", "yes", "yes", "no"]),
    ],
)
def test_categories_survive(cells, expected, load, people):
    assert texts(load(with_column(people(), cells)).columns["x"])[: len(cells)] == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "12", "999,000"], [1234, 12, 999000]),
        (["70 kg", "82.5kg", "-"], [70, 82.5, np.nan]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["00:04:47", "01:00:00"], [287, 3600]),
        (["1", "inf", "2", "-Infinity"], [1, np.nan, 2, np.nan]),
    ],
)
def test_numbers_as_people_write_them(cells, expected, load, people):
    column = load(with_column(people(), cells)).columns["x"]
    np.testing.assert_array_equal(column[: len(cells)], expected)


def test_another_column_or_a_setting_decides_the_decimal_mark(load):
    unclear = "a;b;y\n" + "1,234;5;p\n2,500;6;q\n" * 5
    with pytest.raises(UserError, match=r"'a', '1,234'.*dataset\.decimal"):
        load(unclear)
    assert load(unclear, ignore=("a",)).features == {"b": "numeric"}
    assert load(unclear, decimal="point").columns["a"][0] == 1234
    assert load(unclear.replace(";5;", ";5,5;")).columns["a"][0] == 1.234
    assert load("a,b,y\n" + '"1,234","5,5",p\n2,6,q\n' * 5).columns["a"][0] == 1.234


def test_day_and_month_are_never_guessed(load, people):
    frame = with_column(people(), ["01/02/2024", "03/04/2024"])
    with pytest.raises(UserError, match=r"'x'.*dataset\.date_order"):
        load(frame)
    february = pd.Timestamp("2024-02-01").timestamp()
    assert load(frame, date_order="dmy").columns["x"][0] == february
    assert load(with_column(frame, ["25/12/2020", "01/01/2021"], "z")).columns["x"][0] == february
    both = [f"{day}/01/2024" for day in range(13, 25)] + [f"01/{day}/2024" for day in range(13, 20)]
    with pytest.raises(UserError, match="date_order"):
        load(with_column(people(), both))


def test_a_stray_word_far_down_is_missing_and_reported(load, people):
    frame = people(30_000).astype({"age": object})
    frame.loc[29_000, "age"] = "refused"
    frame.insert(0, "sparse", [None] * 29_999 + ["word"])
    dataset = load(frame)
    assert dataset.features["age"] == "numeric"
    assert dataset.features["sparse"] == "categorical"
    assert np.flatnonzero(np.isnan(dataset.columns["age"])).tolist() == [29_000]
    assert any("'age'" in warning and "'refused'" in warning for warning in dataset.warnings)


def test_negative_codes_are_missing_unless_kept(load, people):
    frame = people(100)
    frame.loc[:9, "age"] = -999
    frame["change"] = np.resize([-20, -10, 0, 10, 20], 100)
    for kept, missing in (((), 10), (("-999",), 0)):
        dataset = load(frame, target="outcome", not_missing=kept)
        encoder = Encoder.fit(dataset, np.arange(100))
        assert np.isnan(encoder.encode_dataset(dataset, np.arange(100))).sum() == missing
        assert any("not_missing=[-999]" in warning for warning in encoder.warnings) == bool(missing)
        assert len(load(frame, target="age", not_missing=kept).y) == 100 - missing
    marked = load(frame, target="outcome", missing=("20", "köln"))
    assert np.isnan(marked.columns["change"]).sum() == 20
    assert texts(marked.columns["town"]).count(None) == (frame["town"] == "Köln").sum()


def test_what_is_left_out(load, people):
    frame, random = people(300), np.random.default_rng(1)
    frame["income"] = random.choice(np.arange(20_000, 90_000), 300, replace=False)
    frame["n"] = random.permutation(300)
    frame["PatientID"] = random.integers(10**5, 10**6, 300)
    frame["ref"] = [f"R{i}" for i in range(300)]
    frame["store_id"] = random.integers(1, 5, 300)
    frame["note"] = [f"the patient was seen on day {i}" for i in range(300)]
    frame["same"], frame["nothing"] = 1, None
    dataset = load(frame, target="outcome")
    assert dataset.left_out == {
        "n": "row counter",
        "PatientID": "identifier",
        "ref": "identifier",
        "note": "free text",
        "same": "constant",
        "nothing": "empty",
    }
    assert (dataset.features["income"], dataset.features["store_id"]) == ("numeric", "categorical")
    chosen = load(frame, target="Outcome", features=("n", "AGE"), categorical=("age",))
    assert chosen.features == {"n": "numeric", "age": "categorical"}
    with pytest.raises(UserError, match="Did you mean 'income'"):
        load(frame, ignore=("incme",))


@pytest.mark.parametrize(
    ("labels", "classes", "positive"),
    [
        (["1", "0", ""], ("0", "1"), "1"),
        (["True", "False", "true ", "True"], ("False", "True"), "True"),
        (["notckd", "ckd", "ckd\t"], ("ckd", "notckd"), "ckd"),
        (["benign", "malignant", "malignant"], ("benign", "malignant"), "malignant"),
        (["cat", "dog", "dog"], ("cat", "dog"), "cat"),
        (["10", "9", "-1"], ("-1", "9", "10"), None),
    ],
)
def test_classes(labels, classes, positive, load, people):
    dataset = load(with_column(people(), labels), target="x")
    assert (dataset.target.classes, dataset.target.positive) == (classes, positive)
    assert (dataset.rows_read, len(dataset.y)) == (60, 40 if "" in labels else 60)
    assert Target.from_json(dataset.target.to_json()) == dataset.target


def test_labels_are_merged_and_renamed(load, people):
    labels = {"0": "well", "1": "ill", "2": "ill"}
    dataset = load(with_column(people(), [0, 1, 2]), target="x", labels=labels, positive="2")
    assert (dataset.target.classes, dataset.target.positive_index) == (("well", "ill"), 1)
    assert dataset.y[:3].tolist() == [0, 1, 1]
    assert dataset.target.class_indices(["2.0", "WELL", "7"]).tolist() == [1, 0, UNKNOWN_LABEL]


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        (["a", "A "], {}, "single class"),
        (["a", "b", "c"], {"task": "binary"}, "two classes"),
        (["a", "b"], {"task": "regression"}, "needs numbers"),
        (["a", "b"], {"positive": "c"}, "dataset.positive"),
        (["a", "b"], {"labels": {"c": "d"}}, "dataset.labels"),
        ([""], {}, "no values"),
    ],
)
def test_unusable_targets(labels, settings, cause, load, people):
    with pytest.raises(UserError, match=cause):
        load(with_column(people(), labels), target="x", **settings)


def test_a_column_that_gives_the_target_away_stops_the_run(load, people):
    frame, noise = people(300), np.random.default_rng(0).random(300)
    sick = frame["outcome"] == "yes"
    leaks = {
        "outcome": [
            sick.map({True: "x", False: "y"}),
            sick + noise / 2,
            np.where(sick, noise, np.nan),
        ],
        "income": [frame["income"] * 2 + 1, np.log(frame["income"])],
    }
    for target, columns in leaks.items():
        for column in columns:
            leaky = frame.assign(x=column)
            with pytest.raises(UserError, match=r"'x'.*dataset\.ignore=\[x\].*dataset\.features"):
                load(leaky, target=target)
            assert "x" in load(leaky, target=target, features=("x", "age")).features
            assert not load(leaky, target=target, ignore=("x",)).warnings
    assert "'x'" in load(frame.assign(x=sick ^ (noise < 0.02)), target="outcome").warnings[0]
    assert not load(pd.concat([people(50)] * 8)).warnings  # copies make any column look telling
