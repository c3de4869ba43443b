"""Run every contender in every heat, and rank them by their error on all the sales held out."""

import pickle
import time
import timeit
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hammerprice.arrays import Floats
from hammerprice.errors import InvalidOption
from hammerprice.suggestions import did_you_mean
from training.contest.contenders import CONTENDERS, Contender, Team
from training.contest.heats import Heat, Unsuited, blended, prepare_heats
from training.contest.workers import Workers
from training.extras import MissingExtra, require
from training.judging.chance import BEYOND_CHANCE, resampled_errors
from training.judging.leaks import column_strengths, refuse_leaks
from training.judging.metrics import error_of, measure_of
from training.judging.splits import Split, make_splits
from training.learners import LINEUPS, Lineup
from training.recipe import Recipe
from training.sales import Sales

TIMED_CALLS = 15


@dataclass(frozen=True)
class Standing:
    name: str
    error: float
    uncertainty: float  # its standard error
    behind: float  # the leader's error taken from its own
    behind_uncertainty: float
    tied: bool  # chance could explain that gap
    fit_seconds: float  # of one core; this and the next two are medians over the heats
    size_bytes: float
    latency_seconds: float  # from one row's features to its score
    servable: bool
    note: str


@dataclass(frozen=True)
class Leaderboard:
    measure: str
    method: str
    baseline: float
    standings: tuple[Standing, ...]  # best first
    absent: dict[str, str]  # why, by name


@dataclass(frozen=True)
class Run:
    """In one heat, or in all of them."""

    scores: Floats  # in one heat, (sales, learners)
    costs: Floats  # seconds to fit, bytes, seconds for one row


def compare(
    sales: Sales,
    workers: Workers,
    names: Sequence[str] = (),
    progress: Callable[[int], object] = lambda fits: None,
) -> Leaderboard:
    """With no `names`, all run. `progress` is called after each fit, with the number of fits in all."""
    entered, splits = _entered(names), make_splits(sales)
    refuse_leaks(sales, column_strengths(sales))
    heats = prepare_heats(sales, splits, workers)
    solo = [name for name, each in entered.items() if isinstance(each, Contender)]
    jobs = [partial(_run, name, heat, sales.recipe) for name in solo for heat in heats]
    attempts = iter(workers.run(jobs, partial(progress, len(jobs))))
    results = {name: _joined(name, [next(attempts) for _ in heats], heats) for name in solo}
    results |= {
        name: _teamed(each, results, heats) for name, each in entered.items() if isinstance(each, Team)
    }
    runs = {name: each for name, each in results.items() if isinstance(each, Run)}
    absent = {name: each for name, each in results.items() if isinstance(each, str)}
    if not runs:
        raise InvalidOption(" ".join(f"{name} cannot run: {why}." for name, why in absent.items()))
    measure, standings = measure_of(sales.schema.target), _ranked(sales, splits, runs)
    return Leaderboard(measure, _method(splits), _baseline(sales, splits), standings, absent)


def _entered(names: Sequence[str]) -> dict[str, Contender | Team]:
    """A team brings its members."""
    wanted = set(names or CONTENDERS)
    for name in names:
        if name not in CONTENDERS:
            hint = did_you_mean(name, list(CONTENDERS)) or f" Choose among: {', '.join(CONTENDERS)}."
            raise InvalidOption(f"There is no learner {name!r}.{hint}")
        if isinstance(team := CONTENDERS[name], Team):
            wanted.update(team.members)
    return {name: each for name, each in CONTENDERS.items() if name in wanted}


def _run(name: str, heat: Heat, recipe: Recipe) -> Run | str:
    """Or why not. Times are by the thread's own clock, which other work on the machine does not advance."""
    contender = CONTENDERS[name]
    assert isinstance(contender, Contender)
    if name in LINEUPS and not LINEUPS[name].suits(heat.fold.schema.target):
        return "it is not for a yes/no target"
    heat.fold.market_level(heat.matrix[:1])  # kernels and libraries load before the clock starts
    try:
        if contender.needs:
            require(contender.needs)
        start = time.thread_time()
        fitted = contender.fit(heat.fold, recipe)
    except (MissingExtra, Unsuited) as why:
        return str(why)
    seconds = time.thread_time() - start
    calls = timeit.repeat(
        partial(fitted.predict, heat.matrix[:1]), timer=time.thread_time, repeat=TIMED_CALLS, number=1
    )
    return Run(
        heat.opinions(fitted), np.array([seconds, len(pickle.dumps(fitted.learned)), np.median(calls)])
    )


def _joined(name: str, attempts: Sequence[Run | str], heats: Sequence[Heat]) -> Run | str:
    runs = [each for each in attempts if isinstance(each, Run)]
    if len(runs) < len(attempts):
        return next(each for each in attempts if isinstance(each, str))
    scores = blended(LINEUPS.get(name, Lineup((name,))), [run.scores for run in runs], heats)
    return Run(scores, np.median([run.costs for run in runs], axis=0))


def _teamed(team: Team, results: Mapping[str, Run | str], heats: Sequence[Heat]) -> Run | str:
    """Where weights are learned, a team can do without a member."""
    runs = {name: run for name in team.members if isinstance(run := results[name], Run)}
    if team.weights and len(runs) < len(team.members):
        return next(why for name in team.members if isinstance(why := results[name], str))
    ends = np.cumsum([len(heat.actual) for heat in heats])
    opinions = np.split(np.column_stack([run.scores for run in runs.values()]), ends[:-1])
    scores = blended(Lineup(tuple(runs), weights=team.weights), opinions, heats)
    return Run(scores, np.sum([run.costs for run in runs.values()], axis=0))


def _ranked(sales: Sales, splits: Sequence[Split], runs: Mapping[str, Run]) -> tuple[Standing, ...]:
    target, rows = sales.schema.target, np.concatenate([split.test for split in splits])
    actual, days = target.to_score(sales.target[rows]), None if sales.days is None else sales.days[rows]
    ranking = sorted((error_of(target, run.scores, actual), name) for name, run in runs.items())
    resampled = resampled_errors(target, np.array([runs[name].scores for _, name in ranking]), actual, days)
    standings = []
    for (error, name), own in zip(ranking, resampled, strict=True):
        behind, doubt = error - ranking[0][0], float(np.std(own - resampled[0]))
        fit_seconds, size_bytes, latency_seconds = runs[name].costs.tolist()
        standings.append(
            Standing(
                name=name,
                error=error,
                uncertainty=float(own.std()),
                behind=behind,
                behind_uncertainty=doubt,
                tied=behind <= BEYOND_CHANCE * doubt,
                fit_seconds=fit_seconds,
                size_bytes=size_bytes,
                latency_seconds=latency_seconds,
                servable=name in LINEUPS,
                note=_note(CONTENDERS[name], splits),
            )
        )
    return tuple(standings)


def _note(entry: Contender | Team, splits: Sequence[Split]) -> str:
    most = entry.most_sales if isinstance(entry, Contender) else None
    is_capped = most and any(len(split.train) > most for split in splits)
    return f"it learned from at most {most:,} sales" if is_capped else ""


def _baseline(sales: Sales, splits: Sequence[Split]) -> float:
    score = sales.schema.target.to_score(sales.target)
    medians = np.concatenate([np.full(len(each.test), np.median(score[each.train])) for each in splits])
    return error_of(sales.schema.target, medians, np.concatenate([score[each.test] for each in splits]))


def _method(splits: Sequence[Split]) -> str:
    count = sum(len(split.test) for split in splits)
    if splits[0].in_time:
        return (
            f"The last {count:,} sales in {len(splits)} periods, each predicted by a fit on those before it."
        )
    return f"{count:,} sales in {len(splits)} folds, each predicted by a fit on the others."
