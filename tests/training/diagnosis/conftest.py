import numpy as np
import pandas as pd
import pytest

from hammerprice.tables.table import Table
from training.recipe import BoostedRecipe, ForestRecipe, load_recipe
from training.sales import sales_from_table
from training.simulator import simulate_sales


@pytest.fixture(scope="session")
def planted():
    """Simulated sales with a leak, a telling blank, a relabelled copy of a column and a drifting counter."""
    frame, random = simulate_sales(2_000, seed=2).iloc[:, :22], np.random.default_rng(0)
    price, order = frame["SalePrice"], pd.to_datetime(frame["saledate"], format="mixed").rank(method="first")
    above_its_model = price > price.groupby(frame["ModelID"]).transform("median")
    return frame.assign(
        commission=(0.08 * price * random.lognormal(0, 0.05, len(frame))).round(),
        photos=np.where(above_its_model, random.integers(1, 9, len(frame)), np.nan),
        region=[name[::-1] for name in frame["state"]],
        ticket=5_000 + 3 * order + random.integers(0, 30, len(frame)),
    )


@pytest.fixture(scope="session")
def auctions_of():
    """A frame as sales under the shipped recipe, with few trees."""
    quick = {"forest": ForestRecipe(trees=10), "boosted": BoostedRecipe(trees=20, learning_rate=0.25)}
    recipe = load_recipe("bulldozers").model_copy(update=quick)
    return lambda frame, **options: sales_from_table(Table.from_frame(frame), recipe, **options)
