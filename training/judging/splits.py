"""Which sales to hold out: the next period where there are dates, else each fold in turn."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hammerprice.arrays import Floats, Integers
from hammerprice.errors import UnfitData
from hammerprice.values import format_day
from training.sales import Sales

FEWEST_SALES = 10
BACKTESTS, FOLDS = 4, 5
PERIOD_SHARES = (0.05, 0.12)  # of the sales, in one backtest: as a rule, and at most
PERIOD_SALES = (300, 10_000)  # wanted at least, and enough
LEAST_PAST = 0.25  # of the sales; a fit on fewer says little about a fit on all
MOST_TRAINING_SALES = 100_000  # a backtest learns from no more, so that judging stays cheaper than fitting


@dataclass(frozen=True)
class Split:
    label: str
    train: Integers
    test: Integers
    in_time: bool  # whether every training sale is older than every test sale


def make_splits(sales: Sales) -> list[Split]:
    """Oldest first. A day's sales are never divided, so a table that is nearly all one day gets folds."""
    if len(sales) < FEWEST_SALES:
        raise UnfitData(f"{len(sales)} sales are too few to learn from. Give at least {FEWEST_SALES}.")
    splits = [] if sales.days is None else _rolling(sales.days)
    splits = [split for split in splits if can_learn_from(sales, split.train)] or _folds(sales)
    if not all(can_learn_from(sales, split.train) for split in splits):
        raise UnfitData("One of the two answers is all but absent from the sales. Give more of it.")
    return splits


def can_learn_from(sales: Sales, rows: Integers) -> bool:
    enough = len(rows) >= FEWEST_SALES // 2
    return enough and not (sales.schema.target.is_yes_no and np.ptp(sales.target[rows]) == 0)


def split_at(days: Floats, start: int, end: int) -> Split:
    shown = 7 if days[end - 1] - days[start] > 90 else 10  # months, or for a short period days
    period = " to ".join(dict.fromkeys(format_day(days[row])[:shown] for row in (start, end - 1)))
    return Split(period, np.arange(start)[-MOST_TRAINING_SALES:], np.arange(start, end), in_time=True)


def _rolling(days: Floats) -> list[Split]:
    count = len(days)
    size = min(np.clip(PERIOD_SHARES[0] * count, *PERIOD_SALES), PERIOD_SHARES[1] * count)
    new_days = np.flatnonzero(np.diff(days)) + 1
    if not len(new_days):
        return []
    backtests = BACKTESTS - (size == PERIOD_SALES[1])  # large periods calibrate well enough with one fewer
    wanted = count - size * np.arange(backtests, 0, -1)
    starts = new_days[np.maximum(np.searchsorted(new_days, wanted, side="right") - 1, 0)]
    starts = np.unique(starts[(starts >= LEAST_PAST * count) & (count - starts >= size / 2)])
    return [split_at(days, start, end) for start, end in pairwise([*starts, count])]


def _folds(sales: Sales) -> list[Split]:
    order = np.random.default_rng(sales.recipe.seed).permutation(len(sales))
    if sales.schema.target.is_yes_no:
        order = order[np.argsort(sales.target[order], kind="stable")]
    fold_of = np.empty(len(sales), np.int64)
    fold_of[order] = np.arange(len(sales)) % FOLDS
    rows = np.random.default_rng(sales.recipe.seed).permutation(len(sales))
    return [
        Split(
            f"Fold {fold + 1}",
            np.sort(rows[fold_of[rows] != fold][:MOST_TRAINING_SALES]),
            np.sort(rows[fold_of[rows] == fold][: PERIOD_SALES[1]]),
            in_time=False,
        )
        for fold in range(FOLDS)
    ]
