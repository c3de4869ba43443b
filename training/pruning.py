"""Shed columns and old years, one step at a time, for as long as the backtests hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from hammerprice.arrays import Floats
from hammerprice.parts.evaluation import Importance
from hammerprice.parts.features import DAYS_A_YEAR
from training.diagnosis.redundancy import Likeness
from training.diagnosis.shift import shift_within
from training.judging.backtests import Backtest, choose_weights, run_backtest
from training.judging.chance import BEYOND_CHANCE
from training.judging.importance import importances
from training.judging.leaks import column_strengths, refuse_leaks
from training.judging.metrics import error_of
from training.judging.splits import Split, can_learn_from, make_splits
from training.parallel import side_by_side
from training.sales import Sales

# As shares of the full model's error. The slack is for all steps together, so small losses cannot pile up.
SLACK, SHORT_ROW_SLACK = 0.005, 0.015
UNIMPORTANT = SLACK
ATTEMPTS = 3  # at one kind of column: all of them, then the less important half, and so on


@dataclass(frozen=True)
class Trial:
    """Some sales under their recipe, backtested."""

    sales: Sales
    backtests: Sequence[Backtest]
    weights: Floats

    @classmethod
    def run(cls, sales: Sales, splits: Sequence[Split]) -> "Trial":
        backtests = side_by_side([partial(run_backtest, sales, split) for split in splits])
        return cls(sales, backtests, choose_weights(backtests[0].fit, backtests))

    @cached_property
    def actual(self) -> Floats:
        return np.concatenate([each.full.actual for each in self.backtests])

    @cached_property
    def scores(self) -> Floats:
        return np.concatenate([each.full.opinions @ self.weights for each in self.backtests])

    @cached_property
    def short_row_scores(self) -> Floats:
        """Of rows that hold only what a person usually knows."""
        schema = self.sales.schema
        if not schema.ask_for:
            return self.scores
        given, scores = [name in (*schema.ask_for, schema.date_column) for name in schema.names], []
        for each in self.backtests:
            matrix = each.fit.encoder.encode(np.where(given, self.sales.cells[each.split.test], np.nan))[1]
            scores.append(each.fit.ensemble(self.weights).score(matrix).score)
        return np.concatenate(scores)

    @cached_property
    def error(self) -> float:
        return error_of(self.sales.schema.target, self.scores, self.actual)

    @cached_property
    def shuffled(self) -> tuple[Importance, ...]:
        """Of each column by itself, and within the group: else any that hints at the group seems vital."""
        no_families, no_gains = self.sales.under(columns={}).recipe, np.zeros(len(self.sales.schema.columns))
        return importances(
            no_families, self.backtests, self.weights, no_gains, self.sales.schema.group_column
        )

    @cached_property
    def importance(self) -> dict[str, float]:
        return {each.name: each.permutation for each in self.shuffled}


@dataclass(frozen=True)
class Step:
    change: str
    dropped: tuple[str, ...]
    error: float
    kept: bool


@dataclass(frozen=True)
class Pruned:
    sales: Sales  # under the pruned recipe
    steps: list[Step]  # the first is the full model
    judged_on: str  # the last backtest, which chose nothing unless it is the only one
    full_error: float
    pruned_error: float


def prune(sales: Sales, on_step: Callable[[Step], object] = lambda _: None) -> Pruned:
    """The earlier backtests choose, and the last one reports."""
    refuse_leaks(sales, column_strengths(sales))
    *earlier, last = make_splits(sales)
    pruner = _Pruner(Trial.run(sales, earlier or [last]), on_step)
    pruner.drop("time-shifted", _shifted)
    pruner.drop("unimportant", _unimportant)
    pruner.drop("redundant", _redundant)
    pruner.drop("unimportant", _unimportant)  # those left have changed places
    pruner.narrow_window()
    trials = (pruner.full, pruner.best)
    finals = side_by_side([partial(run_backtest, trial.sales, last) for trial in trials])
    errors = [
        Trial(trial.sales, [final], trial.weights).error for trial, final in zip(trials, finals, strict=True)
    ]
    judged_on = f"{len(last.test):,} sales ({last.label})"
    if not earlier:
        judged_on += ", which also chose the steps and so flatters them"
    return Pruned(pruner.best.sales, pruner.steps, judged_on, *errors)


class _Pruner:
    def __init__(self, full: Trial, on_step: Callable[[Step], object]) -> None:
        self.full = self.best = full
        self.splits = [each.split for each in full.backtests]
        self.steps: list[Step] = []
        self.on_step = on_step
        self._note(Step(f"All {len(full.sales.schema.columns)} columns", (), full.error, kept=True))

    def drop(self, kind: str, choose: Callable[[Trial], list[str]]) -> None:
        """Never the most important column, so that one is always left."""
        sales, importance = self.best.sales, self.best.importance
        spared = {*_needed(sales), max(importance, key=importance.__getitem__)}
        names = sorted((name for name in choose(self.best) if name not in spared), key=importance.__getitem__)
        for attempt in range(ATTEMPTS):
            dropped = tuple(names[: len(names) >> attempt])
            change = f"Without {len(dropped)} {kind} column{'s' * (len(dropped) > 1)}"
            refused = any(set(step.dropped) == set(dropped) for step in self.steps)
            if dropped and not refused and self._try(change, sales.without(dropped), dropped):
                return

    def narrow_window(self) -> None:
        """Fewer years make no simpler model, so a window gets no slack: it has to help."""
        for years in _windows(self.best.sales, self.splits):
            change = f"Only the last {years} year{'s' * (years > 1)}"
            if not self._try(
                change, self.best.sales.under(recent_years=float(years)), to_beat=self.best.error
            ):
                return

    def _try(self, change: str, sales: Sales, dropped: tuple[str, ...] = (), to_beat: float = np.inf) -> bool:
        trial = Trial.run(sales, self.splits)
        full = self.full
        holds = (
            trial.error < to_beat
            and as_good(trial.scores, full.scores, full.actual, SLACK)
            and as_good(trial.short_row_scores, full.short_row_scores, full.actual, SHORT_ROW_SLACK)
        )
        self._note(Step(change, dropped, trial.error, holds))
        if holds:
            self.best = trial
        return holds

    def _note(self, step: Step) -> None:
        self.steps.append(step)
        self.on_step(step)


def as_good(scores: Floats, before: Floats, actual: Floats, slack: float) -> bool:
    """Whether the root mean squared miss grew by no more than the slack, or than chance can explain.

    Among a few hundred sales, a mere refit moves it by more than the slack. Unlike an error rate, it sees
    chances worsen where a yes is rare.
    """
    squares = (before - actual) ** 2
    growth = (scores - actual) ** 2 - squares
    chance = BEYOND_CHANCE * growth.std() / np.sqrt(len(growth))
    return bool(growth.mean() <= max(((1 + slack) ** 2 - 1) * squares.mean(), chance))


def _needed(sales: Sales) -> set[str | None]:
    """What short rows are completed from, what comparables are matched by, and what the user wants kept."""
    schema = sales.schema
    return {schema.date_column, schema.group_column, *schema.key_columns, *schema.ask_for, *sales.recipe.keep}


def _shifted(trial: Trial) -> list[str]:
    shift = shift_within(trial.sales)
    return [each.column for each in shift.columns] if shift else []


def _unimportant(trial: Trial) -> list[str]:
    least = UNIMPORTANT * trial.error
    return [
        each.name for each in trial.shuffled if each.permutation <= max(least, BEYOND_CHANCE * each.spread)
    ]


def _redundant(trial: Trial) -> list[str]:
    """All of each group but one: a needed column, or else the most important."""
    needed = _needed(trial.sales)
    ranked = [
        sorted(group.columns, key=lambda name: (name in needed, trial.importance[name]))
        for group in Likeness.of(trial.sales).groups()
    ]
    return [name for names in ranked for name in names[:-1]]


def _windows(sales: Sales, splits: Sequence[Split]) -> Iterator[int]:
    """A half and a quarter of the years that the backtests learn from."""
    if not splits[0].in_time or (days := sales.take(splits[0].train).recent().days) is None:
        return
    span = (days[-1] - days[0]) / DAYS_A_YEAR
    for years in filter(None, (int(span / 2), int(span / 4))):
        windows = [sales.under(recent_years=years).take(each.train).recent() for each in splits]
        if all(can_learn_from(window, np.arange(len(window))) for window in windows):
            yield years
