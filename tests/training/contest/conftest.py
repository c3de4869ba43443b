import numpy as np
import pandas as pd
import pytest

from training.contest.workers import Workers


@pytest.fixture(scope="session")
def frame():
    """Simulated. Size raises one kind's price and lowers the other's, which no additive model can fit."""
    random, rows = np.random.default_rng(0), 500
    size, kind, maker = random.uniform(-1, 1, rows), random.integers(0, 2, rows), random.integers(0, 15, rows)
    price = 10 + 3 * size * (2 * kind - 1) + 2 * size + np.sin(maker) + random.normal(0, 0.3, rows)
    return pd.DataFrame(
        {
            "sold": (np.datetime64("2020-01-01") + np.arange(rows) // 2).astype(str),
            "size": np.where(random.random(rows) < 0.02, np.nan, size),
            "kind": np.take(["crane", "digger"], kind),
            "maker": [f"maker {chr(97 + each)}" for each in maker],
            "price": price,
        }
    )


@pytest.fixture(scope="session")
def sales(frame, sales_of):
    return sales_of(frame)


@pytest.fixture(scope="session")
def here():
    """Runs jobs in the test's own process."""
    return Workers(1, {"backend": "sequential"})
