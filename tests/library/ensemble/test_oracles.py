"""The kernels against the libraries that define their answers."""

import os
import pickle
import subprocess

import numpy as np
import pytest
import shap
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import partial_dependence
from sklearn.tree import DecisionTreeRegressor

from hammerprice.ensemble import Ensemble
from training.compiling import compile_boosted, compile_forest

INTERPRET = """
import pickle, sys
from treeinterpreter import treeinterpreter
_, bias, contributions = treeinterpreter.predict(*pickle.load(sys.stdin.buffer))
pickle.dump((bias.tolist(), contributions.tolist()), sys.stdout.buffer)
"""


def alone(estimator, compile_learner=compile_forest):
    return Ensemble.blend(estimator.n_features_in_, [compile_learner(estimator)], [1])


def test_predictions_and_spread_equal_scikit_learns(blend, forest, boosted, rows):
    scores = blend.score(rows)
    assert_allclose(scores.members[:, 0], forest.predict(rows), rtol=0, atol=1e-9)
    assert_allclose(scores.members[:, 1], boosted.predict(rows), rtol=0, atol=1e-9)
    assert_allclose(
        scores.tree_std, np.std([tree.predict(rows) for tree in forest], axis=0), rtol=0, atol=1e-9
    )


def test_the_spread_of_large_values_keeps_its_digits(table, rows):
    forest = ExtraTreesRegressor(5, random_state=0).fit(table[0][:300], 1e6 + table[1][:300])
    spread = np.std([tree.predict(rows) for tree in forest], axis=0)
    assert_allclose(alone(forest).score(rows).tree_std, spread, rtol=0, atol=1e-9)


def test_a_classifier_scores_the_probability_of_its_second_class(table, rows):
    forest = RandomForestClassifier(5, min_samples_leaf=9, random_state=0).fit(table[0], table[1] > 0)
    assert_allclose(alone(forest).score(rows).score, forest.predict_proba(rows)[:, 1], rtol=0, atol=1e-9)


def test_rows_share_a_leaf_number_exactly_when_they_share_a_leaf(blend, forest, table):
    for tree, ours, theirs in zip(forest, blend.leaves(table[0]).T, forest.apply(table[0]).T, strict=True):
        assert set(ours) == set(range(tree.get_n_leaves()))
        assert len(set(zip(ours, theirs, strict=True))) == len(set(theirs)) == tree.get_n_leaves()


def test_split_gains_are_the_shares_of_removed_impurity(forest):
    removed = sum(tree.tree_.compute_feature_importances(normalize=False) for tree in forest)
    assert_allclose(alone(forest).split_gains(), removed / removed.sum(), rtol=0, atol=1e-9)


def test_path_contributions_equal_treeinterpreters(forest, rows):
    python = os.environ.get("TREEINTERPRETER_PYTHON")
    if not python:
        pytest.skip("Set TREEINTERPRETER_PYTHON to a Python that has tests/treeinterpreter.txt installed.")
    asked = pickle.dumps((forest, rows[:50]))
    answer = subprocess.run([python, "-c", INTERPRET], input=asked, stdout=subprocess.PIPE, check=True)
    bias, contributions = pickle.loads(answer.stdout)
    assert_allclose(np.ravel(bias), alone(forest).base, rtol=0, atol=1e-9)
    assert_allclose(alone(forest).path_contributions(rows[:50]), contributions, rtol=0, atol=1e-9)


def test_shapley_values_equal_shaps(forest, boosted, rows):
    for estimator, ensemble in ((forest, alone(forest)), (boosted, alone(boosted, compile_boosted))):
        explainer = shap.TreeExplainer(estimator)
        assert_allclose(
            ensemble.shapley_values(rows[:35]), explainer.shap_values(rows[:35]), rtol=0, atol=1e-6
        )
        assert_allclose(ensemble.base, explainer.expected_value, rtol=0, atol=1e-6)


def test_curves_equal_scikit_learns_brute_method(forest, rows):
    grid = np.linspace(-2, 2, 9, dtype=np.float32)
    brute = partial_dependence(forest, rows, [2], custom_values={2: grid}, method="brute", kind="individual")
    curves = alone(forest).vary(rows, np.array([2]), np.tile(grid, (len(rows), 1, 1)))
    assert_allclose(curves, brute["individual"][0], rtol=0, atol=1e-9)


def test_rows_beside_each_threshold_go_where_scikit_learn_sends_them(table):
    tree = DecisionTreeRegressor(random_state=0).fit(table[0][:, :1] * 1e4, table[1])
    cuts = tree.tree_.threshold[np.isfinite(tree.tree_.threshold)].astype(np.float32)
    rows = np.concatenate([cuts, np.nextafter(cuts, -np.inf), np.nextafter(cuts, np.inf)])[:, None]
    assert_array_equal(alone(tree).score(rows).score, tree.predict(rows))


@pytest.mark.parametrize("method", [Ensemble.path_contributions, Ensemble.shapley_values])
def test_contributions_sum_to_the_prediction_past_a_hundred_levels(method):
    random = np.random.default_rng(0)
    matrix = (random.random((1000, 100)) * (random.random((1000, 100)) > 0.95)).astype(np.float32)
    forest = RandomForestRegressor(4, bootstrap=False, max_features=0.5, random_state=0)
    forest.fit(matrix, random.normal(size=1000))
    assert max(tree.get_depth() for tree in forest) > 100
    rows = np.vstack([matrix[:40], np.zeros((1, 100), np.float32)])
    ensemble = alone(forest)
    assert_allclose(
        ensemble.base + method(ensemble, rows).sum(axis=1), forest.predict(rows), rtol=0, atol=1e-9
    )


def test_a_constant_target_makes_one_node_trees_that_explain_nothing(table, rows):
    ensemble = alone(RandomForestRegressor(4).fit(table[0], np.full(len(table[0]), 7.0)))
    assert (ensemble.n_nodes, ensemble.base) == (4, 7)
    assert_array_equal(ensemble.score(rows).table, [[7, 0, 7]] * len(rows))
    assert_array_equal(ensemble.vary(rows, np.array([0]), rows[:, None]), 7)
    for zeros in (ensemble.path_contributions(rows), ensemble.shapley_values(rows), ensemble.split_gains()):
        assert_array_equal(zeros, 0)
