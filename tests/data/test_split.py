import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from tabtrain.config.dataset import SplitConfig
from tabtrain.data import split as splitting
from tabtrain.data.split import split_dataset
from tabtrain.errors import UserError


def assert_apart(split, keys):
    keys = np.asarray(keys)
    assert not set(keys[split.train]) & set(keys[split.test])
    for fold in split.folds:
        assert not set(keys[split.train[fold.fit]]) & set(keys[split.train[fold.held]])
    parts = pd.Series(split.parts).groupby(keys[split.train]).nunique()
    assert (parts == 1).all()


@pytest.mark.parametrize(("rows", "seed", "size"), [(303, 0, 0.2), (101, 42, 0.33)])
def test_plain_is_scikit_learns(rows, seed, size, load, people):
    config = SplitConfig(plain=True, seed=seed, test_size=size, validation_size=0.2)
    split = split_dataset(load(people(rows)), config)
    train, test = train_test_split(np.arange(rows), test_size=size, random_state=seed)
    assert (split.train.tolist(), split.test.tolist()) == (train.tolist(), test.tolist())
    assert split.folds[0].held.tolist() == list(range(int(len(train) * 0.8), len(train)))


@pytest.mark.parametrize("seed", range(12))
def test_parts_are_whole_stratified_and_of_the_right_size(seed, load, people):
    random = np.random.default_rng(seed)
    frame = people(int(random.integers(100, 600)), seed)
    frame["outcome"] = random.choice(list("abc"), len(frame), p=[0.6, 0.3, 0.1])
    dataset = load(frame)
    split = split_dataset(dataset, SplitConfig(seed=seed))
    assert sorted([*split.train, *split.test]) == list(range(len(frame)))
    assert np.abs(np.bincount(dataset.y[split.test]) - 0.2 * np.bincount(dataset.y)).max() <= 1.5
    for part, fold in enumerate(split.folds):
        assert fold.held.tolist() == np.flatnonzero(split.parts == part).tolist()
        held = np.bincount(dataset.y[split.train[fold.held]], minlength=3)
        assert np.abs(held - np.bincount(dataset.y[split.train]) / 5).max() <= 2
    assert split.sha256 != split_dataset(dataset, SplitConfig(seed=seed + 1)).sha256


@pytest.mark.parametrize(
    "config",
    [SplitConfig(), SplitConfig("kfold", folds=4, repeats=2), SplitConfig(validation_size=0.3)],
)
def test_copies_and_shared_identifiers_stay_together(config, load, people):
    random = np.random.default_rng(0)
    source = random.integers(0, 100, 400)
    copies = people(100).iloc[source].assign(id=np.arange(400))
    assert_apart(split_dataset(load(copies, target="outcome"), config), source)
    with_index = load(people(100).iloc[source].to_csv())
    assert with_index.left_out == {"column_1": "row counter"}
    for name, settings in (("patient_id", {}), ("ward", {"group": "ward"})):
        dataset = load(people(400).assign(**{name: source}), target="outcome", **settings)
        assert name not in dataset.features
        assert_apart(split_dataset(dataset, config), source)


def test_the_choice_of_features_moves_no_row(load, people):
    frame = pd.concat([people(80), people(80)[:20]]).assign(patient=np.arange(100) // 2)
    choices = [
        {},
        {"features": ("town",)},
        {"ignore": ("income", "patient")},
        {"categorical": ("age",)},
    ]
    datasets = [load(frame, target="outcome", **choice) for choice in choices]
    assert len({split_dataset(dataset, SplitConfig()).sha256 for dataset in datasets}) == 1


def test_natural_repeats_are_split_as_single_rows(load):
    frame = pd.DataFrame(
        np.random.default_rng(0).choice(["y", "n"], (500, 4)), columns=list("abcd")
    )
    split = split_dataset(load(frame), SplitConfig())
    assert len(split.test) == 100
    assert len(frame.iloc[split.train, :3].drop_duplicates()) == 8


def test_few_large_groups_fill_every_part(load, people):
    wards = np.repeat(list("abcd"), [120, 40, 30, 10])
    split = split_dataset(
        load(people(200).assign(w=wards), target="outcome", group="w"), SplitConfig()
    )
    assert_apart(split, wards)
    assert len(split.test) and all(len(fold.held) and len(fold.fit) for fold in split.folds)


def test_a_class_of_two_or_three_rows_is_in_every_fit(load, people):
    frame = people(100)
    frame.loc[:4, "outcome"] = ["two", "two", "three", "three", "three"]
    dataset = load(frame)
    for seed in range(30):
        split = split_dataset(dataset, SplitConfig(seed=seed))
        assert all(len(set(dataset.y[split.train[fold.fit]])) == 4 for fold in split.folds)


def test_a_large_table_holds_out_one_part(load, people, monkeypatch):
    monkeypatch.setattr(splitting, "MOST_ROWS_TO_CROSS_VALIDATE", 500)
    dataset = load(people(1000), target="income")
    split = split_dataset(dataset, SplitConfig())
    (fold,) = split.folds
    assert np.bincount(split.parts + 1).tolist() == pytest.approx([720] + [16] * 5, abs=1)
    assert (split.parts[fold.held] >= 0).all()
    deciles = np.searchsorted(np.quantile(dataset.y, np.arange(1, 10) / 10), dataset.y[split.test])
    assert np.bincount(deciles).tolist() == pytest.approx([20] * 10, abs=3)
    assert len(split_dataset(dataset, SplitConfig("kfold")).folds) == 5


def test_time_only_looks_forward(load, people):
    days = np.random.default_rng(0).integers(19_000, 19_060, 300)
    dataset = load(people(300).assign(seen=days.astype("datetime64[D]")), target="outcome")
    split = split_dataset(dataset, SplitConfig("time"))
    assert days[split.train].max() < days[split.test].min()
    assert len(split.test) == pytest.approx(60, abs=8)
    assert len(split.folds) == 5
    for fold in split.folds:
        assert days[split.train[fold.fit]].max() < days[split.train[fold.held]].min()
    with pytest.raises(UserError, match=r"split\.column"):
        split_dataset(load(people()), SplitConfig("time"))


def test_too_few_rows(load):
    with pytest.raises(UserError, match="Too few rows"):
        split_dataset(load("x,y\n1,a\n2,b\n3,a\n"), SplitConfig())
