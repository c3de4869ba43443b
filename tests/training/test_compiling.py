"""Boosted trees against their own libraries."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier

from hammerprice.ensemble import Ensemble
from hammerprice.errors import InvalidOption
from training.compiling import compile_boosted, compile_forest, compile_lightgbm, compile_xgboost

lightgbm = pytest.importorskip("lightgbm")
xgboost = pytest.importorskip("xgboost")

FLOAT32_SUMS = 2e-5  # XGBoost adds its trees in float32


@pytest.fixture(scope="module")
def table():
    """Only the first three features have blanks, and the last is whole numbers around zero."""
    random = np.random.default_rng(0)
    matrix = random.normal(size=(1500, 6)).astype(np.float32)
    matrix[:, 5] = random.integers(-2, 3, len(matrix))
    target = 5 + matrix[:, 0] * matrix[:, 3] + np.abs(matrix[:, 5]) + random.normal(size=len(matrix))
    matrix[:, :3][random.random((len(matrix), 3)) < 0.2] = np.nan
    return matrix, target + 2 * np.isnan(matrix[:, 1])


def awkward_rows(matrix, member):
    """Rows whose every value is on a threshold, next to one, zero or blank."""
    random, rows = np.random.default_rng(1), np.empty((2000, matrix.shape[1]), np.float32)
    for feature in range(matrix.shape[1]):
        cuts = np.concatenate([t.threshold[(t.left >= 0) & (t.feature == feature)] for t in member.trees])
        cuts = cuts[np.abs(cuts) < 1e30].astype(np.float32)
        near = [
            cuts,
            np.nextafter(cuts, -np.inf),
            np.nextafter(cuts, np.inf),
            [0, np.nan] * (1 + len(cuts) // 4),
        ]
        rows[:, feature] = random.choice(np.concatenate(near), len(rows))
    return rows


def alone(member):
    return Ensemble.blend(6, [member], [1])


def with_base(ensemble, contributions):
    return np.column_stack([contributions, np.full(len(contributions), ensemble.base)])


def test_histogram_boosting_predicts_as_scikit_learn_does(table):
    estimator = HistGradientBoostingRegressor(max_iter=25).fit(*table)
    member = compile_boosted(estimator)
    rows = awkward_rows(table[0], member)
    assert_allclose(alone(member).score(rows).score, estimator.predict(rows), rtol=0, atol=1e-9)


@pytest.mark.parametrize("settings", [{}, {"objective": "l1"}, {"min_child_samples": 1000}])
def test_lightgbm_predicts_and_explains_as_it_does_itself(table, settings):
    booster = lightgbm.LGBMRegressor(n_estimators=25, n_jobs=1, verbose=-1, **settings).fit(*table).booster_
    member = compile_lightgbm(booster)
    ensemble, rows = alone(member), awkward_rows(table[0], member)
    assert_allclose(ensemble.score(rows).score, booster.predict(rows), rtol=0, atol=1e-9)
    theirs = booster.predict(rows[:100], pred_contrib=True)
    assert_allclose(with_base(ensemble, ensemble.shapley_values(rows[:100])), theirs, rtol=0, atol=1e-9)


@pytest.mark.parametrize("settings", [{}, {"tree_method": "exact", "gamma": 8}, {"num_parallel_tree": 2}])
def test_xgboost_predicts_and_explains_as_it_does_itself(table, settings):
    estimator = xgboost.XGBRegressor(n_estimators=25, n_jobs=1, **settings).fit(*table)
    member = compile_xgboost(estimator)
    ensemble, rows = alone(member), awkward_rows(table[0], member)
    assert_allclose(ensemble.score(rows).score, estimator.predict(rows), rtol=0, atol=FLOAT32_SUMS)
    for method, by_path in ((ensemble.shapley_values, False), (ensemble.path_contributions, True)):
        asked = xgboost.DMatrix(rows[:100])
        theirs = estimator.get_booster().predict(asked, pred_contribs=True, approx_contribs=by_path)
        assert_allclose(with_base(ensemble, method(rows[:100])), theirs, rtol=0, atol=FLOAT32_SUMS)


def test_xgboost_is_cut_at_its_best_round(table):
    matrix, target = table
    estimator = xgboost.XGBRegressor(n_jobs=1, early_stopping_rounds=3)
    estimator.fit(matrix[:1000], target[:1000], eval_set=[(matrix[1000:], target[1000:])], verbose=False)
    scores = alone(compile_xgboost(estimator)).score(matrix).score
    assert_allclose(scores, estimator.predict(matrix), rtol=0, atol=FLOAT32_SUMS)


@pytest.mark.parametrize(
    ("compile_learner", "estimator"),
    [
        (compile_forest, RandomForestClassifier(2)),
        (compile_boosted, HistGradientBoostingRegressor(max_iter=2, loss="poisson")),
        (compile_boosted, HistGradientBoostingRegressor(max_iter=2, categorical_features=[5])),
        (compile_lightgbm, lightgbm.LGBMRegressor(n_estimators=2, verbose=-1, objective="poisson")),
        (compile_lightgbm, lightgbm.LGBMRegressor(n_estimators=2, verbose=-1, linear_tree=True)),
        (compile_lightgbm, lightgbm.LGBMRegressor(n_estimators=2, verbose=-1, zero_as_missing=True)),
        (compile_xgboost, xgboost.XGBRegressor(n_estimators=2, objective="count:poisson")),
        (compile_xgboost, xgboost.XGBRegressor(n_estimators=2, booster="dart", one_drop=True)),
    ],
)
@pytest.mark.filterwarnings("ignore:.*booster=dart.*is deprecated")
def test_a_learner_that_is_no_plain_sum_of_trees_is_refused(table, compile_learner, estimator):
    estimator.fit(np.abs(table[0]), np.digitize(table[1], [5, 7]))
    with pytest.raises(InvalidOption, match="be served"):
        compile_learner(estimator)
