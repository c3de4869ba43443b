"""Would more trees help, or more sales? And how far is the training error from the truth?"""

from dataclasses import dataclass, replace

import numpy as np

from hammerprice.arrays import Floats
from training.diagnosis.baselines import Errors
from training.fitting import Fit, fit_lineup
from training.judging.metrics import error_of
from training.judging.splits import can_learn_from
from training.judging.summary import out_of_bag_error
from training.sales import Sales

SHARES = (0.04, 0.12, 0.35)  # of the training sales; together they cost half of one full fit
TREE_COUNTS = 8


@dataclass(frozen=True)
class Step:
    size: int  # trees, or sales
    training: float
    held_out: float


def plain_forest(train: Sales, test: Sales) -> tuple[Errors, list[Step]]:
    """With no target statistics, which would carry a sale's price into the trees that never drew it."""
    train = train.under(learner="forest", target_statistics=False)
    fit = fit_lineup(train)
    forest, *others = fit.members
    steps = []
    for count in np.unique(np.geomspace(1, len(forest.trees), TREE_COUNTS).round()).astype(int).tolist():
        fewer = replace(forest, trees=forest.trees[:count], tree_weight=1 / count)
        steps.append(Step(count, *errors_of(replace(fit, members=(fewer, *others)), np.ones(1), train, test)))
    out_of_bag = out_of_bag_error(train.recent(), fit)
    return Errors("A plain forest", steps[-1].training, steps[-1].held_out, out_of_bag), steps


def smaller_fits(weights: Floats, train: Sales, test: Sales) -> list[Step]:
    """Each learns from a random share of the sales, which holds the smaller shares."""
    order = np.random.default_rng(train.recipe.seed).permutation(len(train))
    subsets = [np.sort(order[: round(share * len(train))]) for share in SHARES]
    parts = [train.take(rows) for rows in subsets if can_learn_from(train, rows)]
    return [Step(len(part), *errors_of(fit_lineup(part), weights, part, test)) for part in parts]


def errors_of(fit: Fit, weights: Floats, train: Sales, test: Sales) -> tuple[float, float]:
    target, ensemble = train.schema.target, fit.ensemble(weights)
    training, held_out = (
        error_of(
            target, ensemble.score(fit.encoder.encode(sales.cells)[1]).score, target.to_score(sales.target)
        )
        for sales in (train.recent(), test)
    )
    return training, held_out
