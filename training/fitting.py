"""Fit a line-up of learners on some sales, and blend them into one ensemble."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import nnls

from hammerprice.arrays import Floats
from hammerprice.ensemble import Ensemble, Member, Scores
from hammerprice.errors import UnfitData
from training.additive import fit_additive
from training.guessing import with_guesses
from training.learners import LEARNERS, LINEUPS, Lineup, learner_name
from training.penalties import lightened
from training.preparing.fold import Encoder, Fold, prepare_fold, score_of
from training.preparing.statistics import term_for
from training.recipe import Recipe
from training.sales import Sales

WEIGHT_PRIOR = 5.0  # pulls the weights towards equal, by the squared error of this many sales


@dataclass(frozen=True)
class Fit:
    """`members` are the line-up's learners, in order, and then the market index."""

    lineup: Lineup
    encoder: Encoder
    members: tuple[Member, ...]
    kinds: Floats
    out_of_bag: Floats | None  # (sales,): scores; NaN for a sale that every tree drew

    def ensemble(self, weights: Floats) -> Ensemble:
        return Ensemble.blend(len(self.encoder.features), self.members, [*weights @ self._make_up, 1])

    def opinions(self, scores: Scores) -> Floats:
        """(rows, learners): the score that each would give with all the weight."""
        return np.asarray(scores.members[:, :-1] @ self._make_up.T + scores.members[:, -1:])

    @property
    def _make_up(self) -> Floats:
        """(learners, members but the market): each is its own member and its share of the linear one."""
        make_up = np.eye(len(self.lineup.names))
        make_up[: len(self.lineup.trees), -1] += self.lineup.shares
        return make_up


def fit_lineup(sales: Sales) -> Fit:
    if sales.schema.target.is_yes_no and np.ptp(sales.target) == 0:
        raise UnfitData("These sales hold only one of the two answers. Give more of the rarer one.")
    return fit_fold(prepare_fold(sales), sales.recipe, LINEUPS[learner_name(sales)])


def fit_fold(fold: Fold, recipe: Recipe, lineup: Lineup) -> Fit:
    linear = [fit_linear(fold)] if lineup.head_starts else []
    start = sum(score_of(each, fold.matrix) for each in linear)
    # A feature with no value at all has no bins, which the booster refuses.
    empty = np.isnan(fold.matrix).all(axis=0)
    matrix = np.where(empty, 0, fold.matrix) if empty.any() else fold.matrix
    estimators = [
        LEARNERS[name].build(fold, recipe).fit(matrix, fold.target - share * start)
        for name, share in zip(lineup.trees, lineup.shares, strict=True)
    ]
    trees = [LEARNERS[name].compile(each) for name, each in zip(lineup.trees, estimators, strict=True)]
    leaks = linear or any(each.role == "statistic" for each in fold.plan)
    out_of_bag = None if leaks or not estimators[0].bootstrap else _out_of_bag(estimators[0], fold)
    return Fit(lineup, fold.encoder, (*trees, *linear, fold.market), fold.kinds, out_of_bag)


def fit_linear(fold: Fold) -> Member:
    """The curves are fitted on the sales alone, and the guesses at blanks on masked ones."""
    matrix, target = fold.matrix[: fold.n_sales], fold.target[: fold.n_sales]
    has_statistic = {each.feature.columns for each in fold.plan if each.role == "statistic"}
    terms = [
        term_for(fold.schema, each, at, matrix)
        for at, each in enumerate(fold.plan)
        if each.role != "time" and not (each.role == "many labels" and each.feature.columns in has_statistic)
    ]
    return with_guesses(fit_additive(lightened(terms, matrix, target), matrix, target), fold)


def _out_of_bag(forest: Any, fold: Fold) -> Floats:
    """Each sale's mean over the trees that drew neither it nor its masked copy; NaN if there are none."""
    matrix, sale_of = fold.matrix[: fold.n_sales], np.concatenate([np.arange(fold.n_sales), fold.copied])
    total, votes = np.zeros(fold.n_sales), np.zeros(fold.n_sales)
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.bincount(sale_of[drawn], minlength=fold.n_sales) == 0
        total[unseen] += tree.tree_.predict(matrix[unseen])[:, -1]
        votes += unseen
    return np.asarray(total / np.where(votes > 0, votes, np.nan) + fold.market_level(matrix))


def blend_weights(lineup: Lineup, opinions: Floats, actual: Floats) -> Floats:
    """Non-negative, summing to one, with the least squared error on held-out sales. With no sales, equal."""
    count = len(lineup.names)
    if lineup.weights is not None:
        return np.array(lineup.weights, np.float64)
    misses = opinions - actual[:, None]
    if not misses.any():
        return np.full(count, 1 / count)
    # Both terms are quadratic forms in the weights, so the best direction is found first and scaled after.
    system = np.vstack([misses / np.sqrt(np.mean(misses**2)), np.sqrt(WEIGHT_PRIOR) * np.eye(count)])
    weights = nnls(np.vstack([system, np.ones(count)]), np.append(np.zeros(len(system)), 1))[0]
    return np.asarray(weights / weights.sum())
