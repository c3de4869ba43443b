"""Train a model as `train` would, and put it and its sales through every check."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hammerprice.model import Model
from hammerprice.parts.history import evenly
from hammerprice.schema import Column
from training.diagnosis import baselines, learning, misses
from training.diagnosis.baselines import Branch, Errors
from training.diagnosis.learning import Step
from training.diagnosis.misses import Slices, Worst
from training.diagnosis.redundancy import Cost, Dendrogram, Group, Likeness, drop_costs
from training.diagnosis.shapes import Effect, effects
from training.diagnosis.shift import Shift, shift_within
from training.diagnosis.suspects import Blank, Strength, strongest_columns, telling_blanks
from training.judging.backtests import Backtest, choose_weights
from training.judging.calibration import column_worth
from training.judging.leaks import column_strengths, named_leaks
from training.judging.metrics import Outcomes
from training.judging.summary import held_out_outcomes
from training.parallel import side_by_side
from training.pipeline import train_and_backtest
from training.sales import Sales

MOST_SALES = 40_000


@dataclass(frozen=True)
class ColumnChecks:
    strengths: list[Strength]
    blanks: list[Blank]
    shift: Shift | None
    dendrogram: Dendrogram | None
    groups: list[Group]
    costs: dict[str, Cost]


@dataclass(frozen=True)
class Ladder:
    """From no model to the whole one, all on the last backtest."""

    held_out: str
    errors: list[Errors]
    split: Branch
    tree: Branch
    by_trees: list[Step]
    by_sales: list[Step]


@dataclass(frozen=True)
class Misses:
    by_category: list[Slices]
    by_month: Slices | None
    worst: Worst


@dataclass(frozen=True)
class Examination:
    given: Sales
    studied: Sales  # at most MOST_SALES of those given, without the leaks
    model: Model
    columns: ColumnChecks
    ladder: Ladder
    misses: Misses
    effects: list[Effect]


def examine(given: Sales, progress: Callable[[str], object] = lambda _: None) -> Examination:
    """A leak is named and then left out, as it would hide everything else."""
    sample = given.take(evenly(len(given), MOST_SALES))
    strengths = column_strengths(sample)
    sales = _without_leaks(sample, list(named_leaks(sample, strengths)))
    progress("Training and backtesting")
    model, backtests = train_and_backtest(sales)

    progress("Fitting the baselines")
    ladder = _ladder(sales, backtests)

    progress("Comparing the columns")
    likeness, last = Likeness.of(sales), backtests[-1].split
    groups = likeness.groups()
    alike = [name for group in groups for name in group.columns if name != sales.schema.date_column]
    columns = ColumnChecks(
        strongest_columns(sample, strengths),
        telling_blanks(sales),
        shift_within(sales),
        likeness.dendrogram(),
        groups,
        drop_costs(alike, sales.take(last.train), sales.take(last.test)),
    )
    leading = _leading_columns(model)
    return Examination(
        given, sales, model, columns, ladder, _misses(sales, backtests, leading), effects(model, leading)
    )


def _without_leaks(sales: Sales, leaks: list[str]) -> Sales:
    if len(leaks) == len(sales.schema.columns):  # nothing else is there to study
        return sales.under(keep=tuple(leaks))
    return sales.without(leaks)


def _leading_columns(model: Model) -> list[Column]:
    """By importance. A family is stood for by the member that people give, or else the plainest."""
    schema = model.schema

    def obscurity(column: Column) -> tuple[bool, int]:
        return column.name not in schema.ask_for, len(column.labels)

    families = [each.columns for each in model.manifest.evaluation.importance]
    return [min((schema[name] for name in family), key=obscurity) for family in families]


def _ladder(sales: Sales, backtests: list[Backtest]) -> Ladder:
    *earlier, last = backtests
    train, test = sales.take(last.split.train), sales.take(last.split.test)
    weights = choose_weights(last.fit, earlier)
    jobs: list[Callable[[], Any]] = [
        partial(learning.plain_forest, train, test),
        partial(learning.smaller_fits, weights, train, test),
    ]
    (forest, by_trees), by_sales = side_by_side(jobs)
    stump, split = baselines.small_tree("The best single split", 1, train, test)
    small, tree = baselines.small_tree("A small tree", baselines.DRAWN_DEPTH, train, test)
    whole = learning.errors_of(last.fit, weights, train, test)
    return Ladder(
        f"{len(test):,} sales ({last.split.label})",
        [baselines.median_errors(train, test), stump, small, forest, Errors("The model", *whole)],
        split,
        tree,
        by_trees,
        [*by_sales, Step(len(train), *whole)],
    )


def _misses(sales: Sales, backtests: list[Backtest], leading: list[Column]) -> Misses:
    """Over every backtest that has intervals: in time, the first has no earlier one to calibrate it."""
    worth = column_worth(sales, column_strengths(sales))
    judged = range(int(backtests[0].split.in_time and len(backtests) > 1), len(backtests))
    outcomes = Outcomes.joined([held_out_outcomes(backtests, at, worth) for at in judged])
    held_out = sales.take(np.concatenate([backtests[at].split.test for at in judged]))
    return Misses(
        misses.by_category(held_out, outcomes, leading),
        misses.by_month(held_out, outcomes),
        misses.worst_misses(held_out, outcomes, leading),
    )
