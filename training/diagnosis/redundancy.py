"""Columns that say the same thing, by rank correlation, and what dropping each one costs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.cluster import hierarchy
from scipy.stats import rankdata
from sklearn.ensemble import HistGradientBoostingRegressor

from hammerprice.arrays import Floats, Mask, Matrix
from hammerprice.parts.history import evenly
from training.diagnosis.ranks import LabelMeans
from training.judging.chance import resampled_errors
from training.judging.metrics import error_of
from training.parallel import side_by_side
from training.preparing.fold import Fold, prepare_fold
from training.sales import Sales

REDUNDANT = 0.95  # the rank correlation, of either sign, that every pair in a group reaches
FEWEST_SALES, MOST_SALES = 30, 20_000  # among fewer, columns agree by chance
MOST_DRAWN = 60
MOST_REFITS = 40
REFIT_CELLS = 400_000  # sales x columns


@dataclass(frozen=True)
class Group:
    columns: tuple[str, ...]
    correlation: float  # of its least alike pair


@dataclass(frozen=True)
class Dendrogram:
    columns: list[str]  # in drawing order, at the positions 0, 1, 2...
    positions: Floats  # (links, 4): the corners of each link
    correlations: Floats


@dataclass(frozen=True)
class Cost:
    rise: float  # in held-out error
    uncertainty: float  # its standard error


@dataclass(frozen=True)
class Likeness:
    names: list[str]  # the columns that vary
    distances: Floats  # (names, names): one less the absolute rank correlation

    @classmethod
    def of(cls, sales: Sales) -> "Likeness":
        """A blank number ranks lowest, but two numbers are not alike just for being blank together."""
        sample = sales.take(evenly(len(sales), MOST_SALES))
        numbers = LabelMeans.of(sample).apply(sample.cells)
        ranks = rankdata(np.where(np.isnan(numbers), -np.inf, numbers), axis=0)
        varying = np.flatnonzero(np.ptp(ranks, axis=0))
        if len(varying) < 2 or len(sample) < FEWEST_SALES:
            return cls([], np.zeros((0, 0)))
        ranks, blank = ranks[:, varying], np.isnan(numbers[:, varying])
        likeness = np.fmin(np.abs(np.corrcoef(ranks.T)), np.abs(_where_either_is_given(ranks, blank)))
        return cls([sales.schema.names[at] for at in varying], 1 - likeness)

    def groups(self) -> list[Group]:
        """The most alike first."""
        if not self.names:
            return []
        clusters = hierarchy.fcluster(_linkage(self.distances), 1 - REDUNDANT, "distance")
        members = [np.flatnonzero(clusters == each) for each in np.flatnonzero(np.bincount(clusters) > 1)]
        groups = [
            Group(tuple(self.names[at] for at in own), 1 - float(self.distances[np.ix_(own, own)].max()))
            for own in members
        ]
        return sorted(groups, key=lambda group: -group.correlation)

    def dendrogram(self) -> Dendrogram | None:
        """Of a wide table, the columns with the closest partners."""
        if not self.names:
            return None
        drawn = np.sort(np.argsort(np.sort(self.distances)[:, 1], kind="stable")[:MOST_DRAWN])
        tree = hierarchy.dendrogram(_linkage(self.distances[np.ix_(drawn, drawn)]), no_plot=True)
        positions = (np.array(tree["icoord"]) - 5) / 10  # scipy puts the leaves at 5, 15, 25...
        return Dendrogram(
            [self.names[at] for at in drawn[tree["leaves"]]], positions, 1 - np.array(tree["dcoord"])
        )


def drop_costs(names: list[str], train: Sales, test: Sales) -> dict[str, Cost]:
    """By refitting a small booster that draws no random numbers, so an exact copy costs exactly nothing."""
    if not (names := names[:MOST_REFITS]):
        return {}
    schema, target = train.schema, train.schema.target
    latest = train.take(slice(-max(REFIT_CELLS // len(schema.columns), 1_000), None))
    fold = prepare_fold(latest.under(target_statistics=False))
    matrix, actual = fold.encoder.encode(test.cells)[1], target.to_score(test.target)
    dropped = [None, *map(schema.position, names)]
    scores = np.array(side_by_side([partial(_scores_without, at, fold, matrix) for at in dropped]))
    scores += fold.market_level(matrix)
    whole, *errors = (error_of(target, each, actual) for each in scores)
    resampled = resampled_errors(target, scores, actual, test.days)
    found = zip(names, errors, (resampled[1:] - resampled[0]).std(axis=1).tolist(), strict=True)
    return {name: Cost(error - whole, uncertainty) for name, error, uncertainty in found}


def _scores_without(column: int | None, fold: Fold, matrix: Matrix) -> Floats:
    seen, target = fold.matrix[: fold.n_sales], fold.target[: fold.n_sales]
    others = [column not in set(each.feature.columns) - set(each.feature.looked_up[1:]) for each in fold.plan]
    used = ~np.isnan(seen).all(axis=0) & np.array(others)
    booster = HistGradientBoostingRegressor(
        max_iter=40,
        learning_rate=0.25,
        max_leaf_nodes=16,
        min_samples_leaf=min(20, 1 + len(seen) // 100),
        max_bins=63,
        early_stopping=False,
    )
    return np.asarray(booster.fit(np.where(used, seen, 0), target).predict(np.where(used, matrix, 0)))


def _where_either_is_given(ranks: Floats, blank: Mask) -> Floats:
    """Each pair's correlation without the rows that are blank in both. NaN where the rest do not vary."""
    heights = ranks - ranks.min(axis=0)  # a blank is now zero, so those rows add to no sum
    rows, sums = len(ranks) - blank.T.astype(np.float64) @ blank, heights.sum(axis=0)
    covariances = rows * (heights.T @ heights) - np.outer(sums, sums)
    variances = rows * (heights**2).sum(axis=0) - sums**2
    scales = variances * variances.T
    return np.asarray(covariances / np.sqrt(np.where(scales > 0, scales, np.nan)))


def _linkage(distances: Floats) -> Floats:
    return np.asarray(hierarchy.linkage(distances[np.triu_indices(len(distances), 1)].clip(0), "complete"))
