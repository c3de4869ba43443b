import numpy as np
import pandas as pd
import pytest

from hammerprice.tables.table import Table
from training.recipe import Recipe
from training.sales import load_sales, sales_from_table

QUICK = {"forest": {"trees": 8}, "boosted": {"trees": 15, "learning_rate": 0.3}}


@pytest.fixture(scope="session")
def auctions(sales_file):
    """The simulated sales that the shared model was trained on."""
    return load_sales([sales_file])


@pytest.fixture(scope="session")
def sales_of():
    """A frame as sales of `price`, under a recipe with few trees."""

    def read(frame, **recipe):
        return sales_from_table(Table.from_frame(frame), Recipe(**{"target": "price", **QUICK, **recipe}))

    return read


@pytest.fixture
def flats():
    """400 simulated flats, whose log price has a noise of 0.15."""
    random = np.random.default_rng(0)
    area, rooms, town = random.uniform(30, 150, 400), random.integers(1, 6, 400), random.integers(3, size=400)
    score = 10 + 0.008 * area + 0.1 * rooms + 0.3 * town + random.normal(0, 0.15, 400)
    towns = np.array(["Ash", "Birch", "Cedar"])[town]
    return pd.DataFrame(
        {"area": area.round(1), "rooms": rooms, "town": towns, "price": np.exp(score).round()}
    )
