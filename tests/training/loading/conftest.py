import numpy as np
import pandas as pd
import pytest

from tests.training.loading.frames import ROWS
from training.sales import load_sales


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "LotID": np.arange(500, 500 + ROWS),
            "sold": pd.date_range("2010-01-01", periods=ROWS, freq="3D"),
            "make": random.choice(["Deere", "Case", "NA"], ROWS),
            "hours": random.integers(100, 9000, ROWS),
            "width": random.integers(20, 90, ROWS) / 4,
            "price": np.exp(random.normal(10, 0.8, ROWS)).round(-2),
        }
    )


@pytest.fixture
def load(tmp_path):
    def save_and_load(*frames, sep=",", **options):
        paths = [tmp_path / f"{at}.csv" for at in range(len(frames))]
        for each, path in zip(frames, paths, strict=True):
            each.to_csv(path, index=False, sep=sep)
        return load_sales(paths, **{"target": "price", **options})

    return save_and_load
