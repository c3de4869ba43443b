"""A table with blanks, learners fitted on it, and a blend of them."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from hammerprice.ensemble import Curve, Ensemble, Member
from training.compiling import compile_boosted, compile_forest


@pytest.fixture(scope="session")
def table():
    """Features 0 to 3 matter, and 0 to 5 have blanks."""
    random = np.random.default_rng(0)
    matrix = random.normal(size=(2500, 24)).astype(np.float32)
    matrix[:, 3] = random.integers(-2, 3, len(matrix))
    target = (
        matrix[:, 0] * matrix[:, 1] + np.sin(matrix[:, 2]) + matrix[:, 3] + random.normal(size=len(matrix))
    )
    matrix[:, :6][random.random((len(matrix), 6)) < 0.15] = np.nan
    return matrix, target


@pytest.fixture(scope="session")
def rows(table):
    """More than two tiles of rows, with blanks even where training had none."""
    random = np.random.default_rng(1)
    rows = random.permuted(table[0], axis=0)[:600]
    rows[random.random(rows.shape) < 0.03] = np.nan
    return rows


@pytest.fixture(scope="session")
def forest(table):
    return RandomForestRegressor(20, max_features=0.3, random_state=0).fit(*table)


@pytest.fixture(scope="session")
def boosted(table):
    """More trees than a single row has lanes."""
    return HistGradientBoostingRegressor(max_iter=270, max_leaf_nodes=12, max_bins=63).fit(*table)


@pytest.fixture(scope="session")
def members(forest, boosted):
    curves = [
        Curve(0, np.array([-1.0, 0.0, 0.5, 1.0, 2.0]), np.array([0.3, 0.1, 0.2, -0.4, 1.0]), 0.7, 0.05),
        Curve(7, np.array([0.0]), np.array([0.2]), -0.1, 0.1),
        Curve(0, np.array([-0.5, 0.5]), np.array([-1.0, 1.0]), 0.0, -0.2),
    ]
    return [compile_forest(forest), compile_boosted(boosted), Member(intercept=2.0, curves=curves)]


@pytest.fixture(scope="session")
def weights():
    return [0.3, 0.6, 1.5]


@pytest.fixture(scope="session")
def blend(table, members, weights):
    return Ensemble.blend(table[0].shape[1], members, weights)
