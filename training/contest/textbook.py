"""The learners of a first course, each given the preparation that it deserves."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble import Ensemble
from hammerprice.parts.history import evenly
from training.contest.heats import Fitted, Unsuited
from training.contest.scaling import Scaling
from training.learners import LEARNERS
from training.preparing.fold import Fold
from training.recipe import Recipe

# What each may learn from. Past these, time or memory grows much faster than the error falls.
LINEAR_SALES, NEIGHBOUR_SALES, SUPPORT_SALES = 50_000, 50_000, 6_000
PENALTIES = np.logspace(-1, 4, 11)
DISTANCE_FEATURES = 60
NEIGHBOURS = 10
SEGMENT_SALES = 30  # a segment with fewer is left to the forest of all sales


def fit_tree(fold: Fold, recipe: Recipe) -> Fitted:
    tree = DecisionTreeRegressor(min_samples_leaf=round(fold.n_sales**0.3), random_state=recipe.seed)
    tree.fit(fold.matrix[: fold.n_sales], fold.target[: fold.n_sales])
    return Fitted(tree.predict, tree)


def fit_ridge(fold: Fold, recipe: Recipe) -> Fitted:
    return _fit_linear(RidgeCV(PENALTIES), fold)


def fit_lasso(fold: Fold, recipe: Recipe) -> Fitted:
    return _fit_linear(LassoCV(alphas=20, cv=3, max_iter=5_000, tol=1e-3), fold)


def fit_neighbours(fold: Fold, recipe: Recipe) -> Fitted:
    neighbours = KNeighborsRegressor(min(NEIGHBOURS, fold.n_sales), weights="distance", algorithm="brute")
    return _fit_by_distance(neighbours, fold, NEIGHBOUR_SALES)


def fit_support_vectors(fold: Fold, recipe: Recipe) -> Fitted:
    machine = TransformedTargetRegressor(SVR(gamma=0.3, epsilon=0.2), transformer=StandardScaler())
    return _fit_by_distance(machine, fold, SUPPORT_SALES)


def _fit_linear(estimator: Any, fold: Fold) -> Fitted:
    scaling, rows = Scaling.of(fold), evenly(fold.n_sales, LINEAR_SALES)
    estimator.fit(scaling.dense(fold.matrix[rows]), fold.target[rows])
    return Fitted(lambda matrix: estimator.predict(scaling.dense(matrix)), (scaling, estimator))


def _fit_by_distance(estimator: Any, fold: Fold, most: int) -> Fitted:
    """Each feature is stretched by its ridge coefficient, or the many that say little would set distances."""
    scaling, rows = Scaling.of(fold), evenly(fold.n_sales, most)
    dense, target = scaling.dense(fold.matrix[rows]), fold.target[rows]
    slopes = RidgeCV(PENALTIES).fit(dense, target).coef_
    effects = np.abs(slopes) * dense.std(axis=0)
    kept = np.argsort(-effects, kind="stable")[:DISTANCE_FEATURES]
    stretch = slopes[kept] / (np.linalg.norm(effects[kept]) or 1)
    estimator.fit(dense[:, kept] * stretch, target)
    return Fitted(
        lambda matrix: estimator.predict(scaling.dense(matrix)[:, kept] * stretch), (scaling, estimator)
    )


def fit_forest(fold: Fold, recipe: Recipe) -> Fitted:
    """The random forest of `train`, for a fold whose rows or features have been changed."""
    learner = LEARNERS["forest"]
    member = learner.compile(learner.build(fold, recipe).fit(fold.matrix, fold.target))
    ensemble = Ensemble.blend(fold.matrix.shape[1], [member], [1])
    return Fitted(lambda matrix: ensemble.score(matrix).score, ensemble)


def fit_segments(fold: Fold, recipe: Recipe) -> Fitted:
    """A forest for each label of one column, and one of all sales for the labels that have none."""
    at = _segment_feature(fold)
    labels, whole = fold.matrix[:, at], fit_forest(fold, recipe)
    forests = {}
    for label in np.unique(labels[labels >= 0]):
        own = labels == label
        if own[: fold.n_sales].sum() >= SEGMENT_SALES and np.ptp(fold.target[own]) > 0:
            copied = fold.copied[own[fold.n_sales :]]
            part = replace(fold, matrix=fold.matrix[own], target=fold.target[own], copied=copied)
            forests[label] = fit_forest(part, recipe)

    def predict(matrix: Matrix) -> Floats:
        scores = np.empty(len(matrix))
        codes = np.nan_to_num(matrix[:, at], nan=-1)
        for label in np.unique(codes):
            scores[codes == label] = forests.get(label, whole).predict(matrix[codes == label])
        return scores

    return Fitted(predict, [each.learned for each in (whole, *forests.values())])


def _segment_feature(fold: Fold) -> int:
    """The recipe's group, or else the column of few labels whose means differ most."""

    def explained(at: int) -> float:
        codes = np.unique(fold.matrix[: fold.n_sales, at], return_inverse=True)[1]
        return float(np.sum(np.bincount(codes, fold.target[: fold.n_sales]) ** 2 / np.bincount(codes)))

    names = [each.feature.name for each in fold.plan]
    if fold.schema.group_column:
        return names.index(fold.schema.group_column)
    if labelled := [at for at, each in enumerate(fold.plan) if each.role == "label"]:
        return max(labelled, key=explained)
    raise Unsuited("no column has a few labels to divide the sales by")
