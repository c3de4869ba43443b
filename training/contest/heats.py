"""A heat is one split, prepared once for every learner that runs in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hammerprice.arrays import Floats, Matrix
from hammerprice.errors import InvalidOption
from training.contest.workers import Workers
from training.fitting import blend_weights, fit_fold
from training.judging.splits import Split
from training.learners import LINEUPS, Lineup
from training.preparing.fold import Fold, prepare_fold
from training.recipe import ForestRecipe, Recipe
from training.sales import Sales


class Unsuited(InvalidOption):
    """A learner cannot run on these sales."""


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[Matrix], Floats]  # the fold's target: (rows,), or (rows, learners) of a line-up
    learned: object  # what it would have to store


@dataclass(frozen=True)
class Heat:
    fold: Fold
    matrix: Matrix  # of the sales held out
    actual: Floats  # their scores

    def opinions(self, fitted: Fitted) -> Floats:
        """(sales held out, learners): scores."""
        predicted = fitted.predict(self.matrix).reshape(len(self.matrix), -1)
        return predicted + self.fold.market_level(self.matrix)[:, None]


def prepare_heats(sales: Sales, splits: Sequence[Split], workers: Workers) -> list[Heat]:
    return workers.run(partial(_heat, sales.take(each.train), sales.take(each.test)) for each in splits)


def _heat(train: Sales, test: Sales) -> Heat:
    fold = prepare_fold(train)
    return Heat(fold, fold.encoder.encode(test.cells)[1], test.schema.target.to_score(test.target))


def fit_served(learner: str, fold: Fold, recipe: Recipe) -> Fitted:
    """Just what `train --learner` fits, asked through the kernels that serve it."""
    fit = fit_fold(fold, recipe, LINEUPS[learner])
    ensemble = fit.ensemble(np.ones(len(fit.lineup.names)))

    def predict(matrix: Matrix) -> Floats:
        scores = ensemble.score(matrix)
        return fit.opinions(scores) - scores.members[:, -1:]

    return Fitted(predict, ensemble)


def served_opinions(heat: Heat, recipe: Recipe) -> Floats:
    """The recipe must name its learner. A forest that has no say in the score gets one tree, to save time."""
    learner = recipe.learner or ""
    if not LINEUPS[learner].weighs_forest:
        recipe = recipe.model_copy(update={"forest": ForestRecipe(trees=1)})
    return heat.opinions(fit_served(learner, heat.fold, recipe))


def weights_from(lineup: Lineup, opinions: Sequence[Floats], heats: Sequence[Heat]) -> Floats:
    return blend_weights(
        lineup,
        np.concatenate([np.empty((0, len(lineup.names))), *opinions]),
        np.concatenate([[], *(heat.actual for heat in heats[: len(opinions)])]),
    )


def blended(lineup: Lineup, opinions: Sequence[Floats], heats: Sequence[Heat]) -> Floats:
    """The scores of the first heats, joined. Each heat is blended by weights from those before it."""
    return np.concatenate(
        [own @ weights_from(lineup, opinions[:at], heats) for at, own in enumerate(opinions)]
    )
