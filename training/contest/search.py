"""The search itself. Trials advance a heat at a time, side by side, and a poor one is pruned early.

Only this process talks to Optuna, so workers need no shared storage.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np
from optuna import Study, Trial
from optuna.trial import TrialState

from hammerprice.arrays import Floats
from training.contest import space
from training.contest.heats import Heat, blended, served_opinions, weights_from
from training.contest.workers import Workers
from training.judging.metrics import error_of
from training.learners import LINEUPS
from training.recipe import Recipe

ENDED = (TrialState.COMPLETE, TrialState.PRUNED)
TRIALS_A_WORKER = 2  # under way at once; with one, a quick fit's worker would wait for a slow one


@dataclass(frozen=True)
class Entry:
    """A trial under way."""

    trial: Trial
    recipe: Recipe
    opinions: list[Floats] = field(default_factory=list)  # for each heat so far


def proposals(study: Study, recipe: Recipe, learners: Sequence[str], *, on_grid: bool) -> Iterator[Entry]:
    """What was cut short last time, then each learner as the recipe has it, then the sampler's ideas."""

    def ask() -> Entry:
        trial = study.ask()
        if trial.user_attrs.get("untuned"):
            trial.suggest_categorical("learner", learners)
        else:
            space.suggest(trial, learners)
        return Entry(trial, space.recipe_with(recipe, trial.params))

    while study.get_trials(deepcopy=False, states=[TrialState.WAITING]):
        yield ask()
    tried = [trial.params for trial in study.trials]
    for choice in [*({"learner": name} for name in learners), *(space.grid(learners) if on_grid else ())]:
        if choice not in tried:
            study.enqueue_trial(dict(choice), {"untuned": len(choice) == 1})
            yield ask()
    while not on_grid:
        yield ask()


def search(
    study: Study,
    entries: Iterator[Entry],
    heats: Sequence[Heat],
    workers: Workers,
    seconds: float,
    progress: Callable[[Study], object],
) -> None:
    """Once its time is up, it goes on only until some trial has run every heat."""
    deadline, under_way = time.monotonic() + seconds, list[Entry]()
    while (is_early := time.monotonic() < deadline) or not study.get_trials(states=[TrialState.COMPLETE]):
        at_once = TRIALS_A_WORKER * workers.count if is_early else 1
        under_way = under_way[:at_once]
        under_way += islice(entries, at_once - len(under_way))
        if not under_way:
            return
        jobs = [partial(served_opinions, heats[len(each.opinions)], each.recipe) for each in under_way]
        for entry, opinions in zip(under_way, workers.run(jobs), strict=True):
            entry.opinions.append(opinions)
        under_way = [entry for entry in under_way if _goes_on(study, entry, heats)]
        progress(study)


def _goes_on(study: Study, entry: Entry, heats: Sequence[Heat]) -> bool:
    """Tells the study the trial's error over its heats so far."""
    trial, done, lineup = entry.trial, len(entry.opinions), LINEUPS[entry.trial.params["learner"]]
    actual = np.concatenate([heat.actual for heat in heats[:done]])
    error = error_of(heats[0].fold.schema.target, blended(lineup, entry.opinions, heats), actual)
    trial.report(error, done)
    if done == len(heats):
        trial.set_user_attr("weights", weights_from(lineup, entry.opinions, heats).tolist())
        study.tell(trial, error)
    elif trial.should_prune() and study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
        study.tell(trial, state=TrialState.PRUNED)
    else:
        return True
    return False
