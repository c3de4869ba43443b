"""Fit on one side of a split and price the other, in full and with most columns blanked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hammerprice.arrays import Cells, Floats, Mask
from hammerprice.ensemble import Scores
from hammerprice.parts.completion import Completed
from hammerprice.parts.history import evenly
from training.fitting import Fit, blend_weights, fit_lineup
from training.judging.splits import Split
from training.preparing.masking import masked
from training.sales import Sales

BLANKED_ROWS = 10_000  # over all columns


@dataclass(frozen=True)
class Priced:
    """Held-out rows, with each member's score. Any weights can be tried on them afterwards."""

    completed: Completed
    scores: Scores
    opinions: Floats  # (rows, learners)
    actual: Floats  # on the score's scale

    def blended(self, weights: Floats) -> Scores:
        return Scores(np.column_stack([self.opinions @ weights, self.scores.table[:, 1:]]))


@dataclass(frozen=True)
class Backtest:
    split: Split
    fit: Fit
    full: Priced
    sparse: Priced
    median: float  # of the training scores: the baseline's answer
    blank_costs: Floats  # (columns,): the mean square of how far its blank alone moves a score


def run_backtest(sales: Sales, split: Split) -> Backtest:
    fit, target = fit_lineup(sales.take(split.train)), sales.schema.target
    ensemble = fit.ensemble(np.ones(len(fit.lineup.names)))
    cells, actual = sales.cells[split.test], target.to_score(sales.target[split.test])
    random = np.random.default_rng([sales.recipe.seed, int(split.test[0])])
    priced = []
    for rows in (cells, masked(sales.schema, cells, random)):
        completed, matrix = fit.encoder.encode(rows)
        scores = ensemble.score(matrix)
        priced.append(Priced(completed, scores, fit.opinions(scores), actual))
    median = float(np.median(target.to_score(sales.target[split.train])))
    return Backtest(split, fit, priced[0], priced[1], median, _blank_costs(fit, priced[0].completed.cells))


def _blank_costs(fit: Fit, cells: Cells) -> Floats:
    columns, ensemble = cells.shape[1], fit.ensemble(choose_weights(fit, ()))
    cells = cells[evenly(len(cells), BLANKED_ROWS // columns + 20)]

    def scores(blank: Mask) -> Floats:
        return ensemble.score(fit.encoder.features.derive(np.where(blank, np.nan, cells))).score

    whole = scores(np.zeros(columns, bool))
    return np.array([np.mean((scores(blank) - whole) ** 2) for blank in np.eye(columns, dtype=bool)])


def choose_weights(fit: Fit, backtests: Sequence[Backtest]) -> Floats:
    opinions = np.concatenate(
        [np.empty((0, len(fit.lineup.names))), *(each.full.opinions for each in backtests)]
    )
    return blend_weights(
        fit.lineup, opinions, np.concatenate([[], *(each.full.actual for each in backtests)])
    )
