"""Let a linear model guess a blank from the rest of the row.

Columns say much about one another: a large house has a large cellar. One value for a blank would lose that,
and price every short row too near the average. So a feature that the sales all but always have gets a small
tree. It adds nothing where the feature is given, and otherwise what its curve would probably have added.
Where blanks are common, the sales themselves show what one means.
"""

from dataclasses import replace

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from hammerprice.arrays import Floats, Integers, Matrix
from hammerprice.ensemble import Curve, Member, Tree
from hammerprice.parts.doubts import RARELY_BLANK
from training.compiling import compile_forest
from training.preparing.fold import Fold

MOST_TREES, MOST_CLUES = 24, 20  # each goes to the features whose curves move the score most
LEAVES, LEAF_SIZE = 64, 20


def with_guesses(linear: Member, fold: Fold) -> Member:
    whole, masked = fold.practice
    ranked = sorted(linear.curves, key=lambda curve: -_added(curve, whole).std())
    names = [at for at, each in enumerate(fold.plan) if each.role == "many labels"]
    clues = np.unique([*(curve.feature for curve in ranked[:MOST_CLUES]), *names])
    guessed = {curve.feature: curve for curve in ranked if _is_guessed(curve.feature, whole, masked)}
    curves = [curve for curve in ranked if curve.feature not in guessed]
    # A row that lacks the leading feature says little, and its other blanks no longer mean "has none".
    unsaid = sum((_added(curve, whole) - _added(curve, masked) for curve in curves), np.zeros(len(whole)))
    trees: list[Tree] = []
    for place, curve in enumerate(guessed.values()):
        hidden = np.isnan(masked[:, curve.feature])
        missed = (_added(curve, whole) + (place == 0) * unsaid)[hidden]
        curves.append(replace(curve, blank=float(missed.mean())))
        if place < MOST_TREES:
            guess = _grow(masked[hidden], clues, missed - missed.mean(), np.array(fold.monotone))
            trees.append(_only_where_blank(curve.feature, guess))
    return replace(linear, curves=curves, trees=trees)


def _is_guessed(feature: int, whole: Matrix, masked: Matrix) -> bool:
    return bool(np.isnan(whole[:, feature]).mean() <= RARELY_BLANK and np.isnan(masked[:, feature]).any())


def _added(curve: Curve, matrix: Matrix) -> Floats:
    return curve.at(matrix[:, curve.feature])


def _grow(matrix: Matrix, clues: Integers, target: Floats, monotone: Integers) -> Tree:
    grown = DecisionTreeRegressor(
        max_leaf_nodes=LEAVES,
        min_samples_leaf=LEAF_SIZE,
        monotonic_cst=monotone[clues] if monotone[clues].any() else None,
        random_state=0,
    )
    (tree,) = compile_forest(grown.fit(matrix[:, clues], target)).trees
    return replace(tree, feature=clues[np.maximum(tree.feature, 0)])


def _only_where_blank(feature: int, tree: Tree) -> Tree:
    """A new root sends every value to a leaf of 0, which gets nearly all the cover, and a blank to `tree`."""
    left, right = (np.where(tree.left < 0, -1, children + 2) for children in (tree.left, tree.right))
    return Tree(
        left=np.append([1, -1], left),
        right=np.append([2, -1], right),
        feature=np.append([feature, 0], tree.feature),
        threshold=np.append([np.inf, 0], tree.threshold),
        blank_left=np.append([False, False], tree.blank_left),
        value=np.append([0, 0], tree.value),
        cover=np.append([0, tree.cover[0] / RARELY_BLANK], tree.cover),
    )
