"""Set sales aside, search the rest for a better learner and settings, and judge the winner."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from optuna import Study, create_study, create_trial
from optuna.importance import get_param_importances
from optuna.trial import TrialState

from training.contest import space
from training.contest.heats import prepare_heats
from training.contest.search import ENDED, proposals, search
from training.contest.studies import open_study
from training.contest.verdict import Verdict, judge, set_aside
from training.contest.workers import Workers
from training.judging.leaks import column_strengths, refuse_leaks
from training.judging.splits import make_splits
from training.learners import learner_name
from training.page import standalone_page
from training.recipe import Recipe
from training.sales import Sales

FEWEST_FOR_IMPORTANCE = 5  # trials that chose settings


@dataclass(frozen=True)
class Plan:
    study: Path
    seconds: float
    trials: int | None = None  # at most, in this run
    learners: Sequence[str] = ()  # none means all that can run
    sampler: str = "tpe"
    pruner: str = "median"


@dataclass(frozen=True)
class Attempt:
    number: int
    choice: space.Choice
    error: float  # a pruned trial's is over fewer heats, and compares with no other
    heats: int
    pruned: bool


@dataclass(frozen=True)
class Tuning:
    recipe: Recipe
    winner: Attempt
    verdict: Verdict
    attempts: tuple[Attempt, ...]
    resumed: int  # how many of those came from earlier runs
    importance: dict[str, float]  # shares, largest first

    def page(self) -> str:
        shown = ("winner", "verdict", "attempts", "importance")
        data = {name: getattr(self, name) for name in shown} | {"sentence": self.verdict.sentence}
        title = f"Tuning for {self.recipe.target}"
        return standalone_page(title, data, [Path(__file__).with_name("tuning.js")])


def tune(
    sales: Sales,
    plan: Plan,
    workers: Workers,
    progress: Callable[[Sequence[Attempt]], object] = lambda attempts: None,
) -> Tuning:
    aside, default = set_aside(sales), learner_name(sales)
    learners = sorted(space.learners_for(sales, plan.learners), key=lambda name: (name != default, name))
    searched = sales.take(aside.train)
    refuse_leaks(searched, column_strengths(searched))
    with open_study(plan.study, sales, learners, plan.sampler, plan.pruner) as study:
        resumed, heats = len(_attempts(study)), prepare_heats(searched, make_splits(searched), workers)
        entries = islice(
            proposals(study, sales.recipe, learners, on_grid=plan.sampler == "grid"), plan.trials
        )
        search(study, entries, heats, workers, plan.seconds, lambda study: progress(_attempts(study)))
        attempts = _attempts(study)
        winner = min((each for each in attempts if not each.pruned), key=lambda each: each.error)
        judged = sorted({*study.user_attrs.get("judged", ()), winner.number})
        study.set_user_attr("judged", judged)
        recipe = space.recipe_with(sales.recipe, winner.choice)
        verdict = judge(sales, aside, recipe, heats, workers, len(judged))
        return Tuning(recipe, winner, verdict, attempts, resumed, _importance(study))


def _attempts(study: Study) -> tuple[Attempt, ...]:
    attempts = []
    for trial in study.get_trials(deepcopy=False, states=ENDED):
        heats, error = max(trial.intermediate_values.items())
        attempts.append(Attempt(trial.number, trial.params, error, heats, trial.state == TrialState.PRUNED))
    return tuple(attempts)


def _importance(study: Study) -> dict[str, float]:
    """By the first heat's error, which pruned trials have too. The survivors alone are few, and alike."""
    first_heat = create_study()
    first_heat.add_trials(
        create_trial(params=each.params, distributions=each.distributions, value=each.intermediate_values[1])
        for each in study.get_trials(deepcopy=False, states=ENDED)
    )
    if sum(len(each.params) > 1 for each in first_heat.trials) < FEWEST_FOR_IMPORTANCE:
        return {}
    # Optuna warns of a setting that one trial alone has or lacks, as an untuned learner's trial does.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return {name: float(share) for name, share in get_param_importances(first_heat).items()}
