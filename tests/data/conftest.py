from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tabtrain.config.dataset import DatasetConfig
from tabtrain.data.dataset import load_dataset


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or a DataFrame to a new file."""

    def save(content, name="table.csv"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}_{name}"
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def load(save):
    def load(content, **settings):
        path = content if isinstance(content, Path) else save(content)
        return load_dataset(DatasetConfig(path=str(path), **settings))

    return load


@pytest.fixture
def people():
    """A clean table of random people, whose label is noise."""

    def people(rows=60, seed=0):
        random = np.random.default_rng(seed)
        return pd.DataFrame(
            {
                "age": random.integers(20, 80, rows),
                "income": random.normal(40_000, 9_000, rows).round(2),
                "town": random.choice(["Köln", "São Paulo", "New York"], rows),
                "outcome": random.choice(["no", "yes"], rows),
            }
        )

    return people


@pytest.fixture
def shared_folder():
    folder = Path(__file__).resolve().parents[3] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the public files in ../shared")
    return folder
