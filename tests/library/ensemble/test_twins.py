"""Each kernel against a slow twin that follows the definition."""

import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hammerprice.ensemble import Ensemble, Member, Tree, threads


def child(tree, node, row):
    x = float(row[tree.feature[node]])
    goes_left = tree.blank_left[node] if math.isnan(x) else x <= tree.threshold[node]
    return tree.left[node] if goes_left else tree.right[node]


def expected(tree, row, known, node=0):
    """The tree's mean value and cover, when only the `known` features steer the row."""
    if tree.left[node] < 0:
        return tree.value[node], tree.cover[node]
    (left, left_cover), (right, right_cover) = (
        expected(tree, row, known, side[node]) for side in (tree.left, tree.right)
    )
    cover = left_cover + right_cover
    if tree.feature[node] in known:
        return (left if child(tree, node, row) == tree.left[node] else right), cover
    return (left * left_cover + right * right_cover) / cover, cover


def path(tree, row):
    nodes = [0]
    while tree.left[nodes[-1]] >= 0:
        nodes.append(child(tree, nodes[-1], row))
    return nodes


def plain_curve(curve, row):
    x = row[curve.feature]
    return curve.blank if np.isnan(x) else np.interp(x, curve.knots, curve.values)


def plain_score(member, row):
    trees = sum(tree.value[path(tree, row)[-1]] for tree in member.trees)
    return member.intercept + member.tree_weight * trees + sum(plain_curve(c, row) for c in member.curves)


def plain_path_contributions(tree, row):
    credits, nodes = np.zeros(len(row)), path(tree, row)
    means = [expected(tree, row, (), node)[0] for node in nodes]
    np.add.at(credits, tree.feature[nodes[:-1]], np.diff(means))
    return credits


def plain_shapley_values(tree, row):
    credits, n = np.zeros(len(row)), len(row)
    for feature in range(n):
        for size in range(n):
            for known in combinations(set(range(n)) - {feature}, size):
                gain = expected(tree, row, (*known, feature))[0] - expected(tree, row, known)[0]
                credits[feature] += gain / (n * math.comb(n - 1, size))
    return credits


def plain_vary(ensemble, rows, features, values):
    scores = []
    for point in range(values.shape[2]):
        changed = rows.copy()
        changed[:, features] = values[:, :, point]
        scores.append(ensemble.score(changed).score)
    return np.transpose(scores)


ABOVE_ONE = float(np.nextafter(np.float32(1), np.float32(2)))
AWKWARD = [-math.inf, -3e38, -ABOVE_ONE, -1.0, -1e-45, -0.0, 0.0, 1e-45, 0.1, 1.0, ABOVE_ONE, 3e38, math.inf]
BETWEEN = [1 + 1e-9, ABOVE_ONE - 1e-9, -1 - 1e-9, 1e-60, -1e-60, 1e300, -1e300]
awkward_rows = st.lists(st.lists(st.sampled_from([*AWKWARD, math.nan]), min_size=4, max_size=4), min_size=1)


@st.composite
def awkward_trees(draw):
    left, right = [-1], [-1]
    for _ in range(draw(st.integers(0, 9))):
        node = draw(st.sampled_from([node for node, below in enumerate(left) if below < 0]))
        left[node], right[node] = draw(st.permutations([len(left), len(left) + 1]))
        left, right = [*left, -1, -1], [*right, -1, -1]

    def each(strategy):
        return np.array(draw(st.lists(strategy, min_size=len(left), max_size=len(left))))

    return Tree(
        left=np.array(left),
        right=np.array(right),
        feature=each(st.integers(0, 3)),
        threshold=each(st.sampled_from(AWKWARD + BETWEEN)),
        blank_left=each(st.booleans()),
        value=each(st.floats(-10, 10)),
        cover=each(st.integers(1, 1000)).astype(float),
    )


@settings(max_examples=60)
@given(awkward_trees(), awkward_rows)
def test_values_on_and_around_thresholds_take_the_defined_branch_in_every_kernel(tree, cells):
    ensemble, rows = Ensemble.blend(4, [Member(trees=[tree])], [1]), np.array(cells[:4], np.float32)
    leaves = [path(tree, row)[-1] for row in rows]
    assert_array_equal(ensemble.score(rows).score, tree.value[leaves])
    assert_array_equal(ensemble.score(np.tile(rows, (256, 1))).score, np.tile(tree.value[leaves], 256))
    assert ensemble.base == pytest.approx(expected(tree, rows[0], ())[0], abs=1e-12)
    assert_allclose(
        ensemble.path_contributions(rows), [plain_path_contributions(tree, r) for r in rows], atol=1e-12
    )
    assert_allclose(ensemble.shapley_values(rows), [plain_shapley_values(tree, r) for r in rows], atol=1e-12)
    values = np.tile(np.array([*AWKWARD, math.nan], np.float32), (len(rows), 1, 1))
    assert_array_equal(ensemble.vary(rows, np.array([1]), values), plain_vary(ensemble, rows, [1], values))


def test_a_blend_scores_the_weighted_sum_of_its_members(blend, members, weights, rows):
    plain = np.array([[plain_score(member, row) for member in members] for row in rows[:40]])
    scores = blend.score(rows[:40])
    assert_allclose(scores.members, plain, rtol=0, atol=1e-12)
    assert_allclose(scores.score, plain @ weights, rtol=0, atol=1e-12)


@pytest.mark.parametrize("method", [Ensemble.path_contributions, Ensemble.shapley_values])
def test_contributions_sum_to_the_score(blend, rows, method):
    total = blend.base + method(blend, rows[:70]).sum(axis=1)
    assert_allclose(total, blend.score(rows[:70]).score, rtol=0, atol=1e-11)


@pytest.mark.parametrize("method", [Ensemble.path_contributions, Ensemble.shapley_values])
def test_a_curve_contributes_its_distance_from_its_mean(members, rows, method):
    plain = np.zeros(rows.shape)
    for curve in members[2].curves:
        plain[:, curve.feature] += [2 * (plain_curve(curve, row) - curve.mean) for row in rows]
    assert_allclose(method(Ensemble.blend(24, members, [0, 0, 2]), rows), plain, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("features", "points"), [([0], 50), ([3, 0, 7], 64), ([1, 2], 130), ([], 2), ([5], 1)]
)
def test_varying_gives_the_very_digits_of_a_plain_loop(blend, rows, features, points):
    random = np.random.default_rng(2)
    values = random.normal(size=(150, len(features), points)).astype(np.float32)
    values[random.random(values.shape) < 0.1] = np.nan
    values[10:90] = values[10]
    varied = blend.vary(rows[:150], np.array(features), values)
    assert_array_equal(varied, plain_vary(blend, rows[:150], features, values))


ANSWERS = {
    "scores": lambda ensemble, rows: ensemble.score(rows).table,
    "leaves": Ensemble.leaves,
    "path": Ensemble.path_contributions,
    "shapley": Ensemble.shapley_values,
    "vary": lambda ensemble, rows: ensemble.vary(rows, np.array([0]), rows[:, None, 6:]),
}


@pytest.mark.parametrize("answer", ANSWERS.values(), ids=ANSWERS)
def test_no_digit_depends_on_the_batch_or_the_threads(blend, rows, answer):
    try:
        threads.set_threads(1)
        whole = answer(blend, rows)
        for size in (0, 1, 2, 5, 33, 129, 257):
            assert_array_equal(answer(blend, rows[7 : 7 + size]), whole[7 : 7 + size])
        threads.set_threads(3)
        assert_array_equal(answer(blend, rows[::-1]), whole[::-1])
    finally:
        threads.set_threads(None)


def test_a_batch_of_several_blocks_keeps_its_rows_in_order(blend, rows):
    assert_array_equal(blend.score(np.tile(rows, (45, 1))).table, np.tile(blend.score(rows).table, (45, 1)))


def test_a_leaf_that_no_training_row_reached_is_explained_like_any_other():
    left, right, cover = (
        np.array([1, 3, -1, -1, -1]),
        np.array([2, 4, -1, -1, -1]),
        np.array([0, 0, 5, 0, 3.0]),
    )
    tree = Tree(left, right, np.array([0, 1, 0, 0, 0]), np.zeros(5), np.ones(5, bool), np.arange(5.0), cover)
    rows = np.array([[-1, -1], [-1, 1], [1, -1]], np.float32)
    values = Ensemble.blend(2, [Member(trees=[tree])], [1]).shapley_values(rows)
    assert_allclose(values, [plain_shapley_values(tree, row) for row in rows], atol=1e-12)
