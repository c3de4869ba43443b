"""From backtests to the stored evaluation. No sale is judged by weights that it helped to choose."""

from collections.abc import Sequence

import numpy as np

from hammerprice.arrays import Floats
from hammerprice.parts.evaluation import Evaluation
from training.fitting import Fit
from training.judging import metrics
from training.judging.backtests import Backtest, choose_weights
from training.judging.calibration import calibrate
from training.judging.importance import importances
from training.judging.metrics import Outcomes
from training.sales import Sales


def held_out_outcomes(backtests: Sequence[Backtest], at: int, worth: Floats) -> Outcomes:
    """One backtest, with weights and intervals from the earlier ones, or without dates from all others."""
    backtest = backtests[at]
    others = [*backtests[:at], *([] if backtest.split.in_time else backtests[at + 1 :])]
    weights, priced = choose_weights(backtest.fit, others), backtest.full
    scores, count = priced.blended(weights), len(priced.actual)
    bounds, grade = np.full((count, len(metrics.BOUNDS)), np.nan), np.full(count, np.nan)
    if others and not backtest.fit.encoder.completion.schema.target.is_yes_no:
        calibration = calibrate(backtest.fit, others, weights, worth)
        scale = calibration.scale(priced.completed, scores)
        bounds = scores.score[:, None] + np.outer(scale, list(map(calibration.offset, metrics.BOUNDS)))
        grade = calibration.grade(scale, np.zeros(count, bool)).astype(np.float64)
    return Outcomes(
        priced.actual, scores.score, np.full(count, backtest.median), scores.tree_std, bounds, grade
    )


def summarise(
    sales: Sales, backtests: Sequence[Backtest], fit: Fit, weights: Floats, worth: Floats, gains: Floats
) -> Evaluation:
    schema, target, in_time = sales.schema, sales.schema.target, backtests[0].split.in_time
    folds = [held_out_outcomes(backtests, at, worth) for at in range(len(backtests))]
    reported = slice(-1 if in_time else 0, None)
    outcomes = Outcomes.joined(folds[reported])
    rows = np.concatenate([each.split.test for each in backtests[reported]])
    overall = metrics.accuracy_of(target, outcomes)
    group = schema.group_column
    return Evaluation(
        metrics.measure_of(target),
        overall.error,
        overall.baseline,
        importances(sales.recipe, backtests[reported], weights, gains),
        _method(backtests, overall.sales),
        overall,
        folds=tuple(
            metrics.accuracy_of(target, own, each.split.label)
            for own, each in zip(folds, backtests, strict=True)
        ),
        by_group=metrics.by_label(target, outcomes, schema[group], sales.cells[rows, schema.position(group)])
        if group
        else (),
        by_month=() if sales.days is None else metrics.by_month(target, outcomes, sales.days[rows]),
        by_confidence=metrics.by_confidence(target, outcomes),
        weights=dict(zip(fit.lineup.names, weights.tolist(), strict=True)),
        out_of_bag=out_of_bag_error(sales.recent(), fit),
    )


def _method(backtests: Sequence[Backtest], count: int) -> str:
    last = backtests[-1].split
    if last.in_time:
        return f"Judged on the last {count:,} rows ({last.label}), by a fit on earlier ones."
    return f"Judged on {count:,} rows in {len(backtests)} folds, each by a fit on the others."


def out_of_bag_error(sales: Sales, fit: Fit) -> float | None:
    if fit.out_of_bag is None or np.isnan(fit.out_of_bag).all():
        return None
    target, voted = sales.schema.target, ~np.isnan(fit.out_of_bag)
    return metrics.error_of(target, fit.out_of_bag[voted], target.to_score(sales.target[voted]))
