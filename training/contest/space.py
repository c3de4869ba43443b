"""What `tune` may try: a learner, and those of the recipe's settings that it listens to."""

import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

from optuna import Trial

from hammerprice.errors import InvalidOption
from training.learners import LINEUPS, learner_name
from training.recipe import Recipe
from training.sales import Sales

Choice = Mapping[str, Any]  # "learner", and any of SETTINGS


@dataclass(frozen=True)
class Range:
    """Searched on a logarithmic scale, in whole numbers if `low` is one."""

    low: float
    high: float
    grid: tuple[float, ...]

    def suggest(self, trial: Trial, name: str) -> float:
        if isinstance(self.low, int):
            return trial.suggest_int(name, self.low, int(self.high), log=True)
        return trial.suggest_float(name, self.low, self.high, log=True)


# A forest's number of trees is not here: more are never worse, only slower.
SETTINGS = {
    "forest.features_per_split": Range(0.1, 1.0, (0.2, 0.5, 1.0)),
    "forest.leaf_size": Range(1, 30, (1, 3, 10)),
    "boosted.trees": Range(50, 800, (150, 500)),
    "boosted.learning_rate": Range(0.015, 0.2, (0.03, 0.1)),
    "boosted.leaves": Range(4, 128, (8, 31, 96)),
    "boosted.leaf_size": Range(2, 100, (5, 30)),
    "boosted.features_per_split": Range(0.05, 1.0, (0.1, 0.5)),
}


def learners_for(sales: Sales, names: Sequence[str] = ()) -> tuple[str, ...]:
    """Those named, checked; or all that suit the target and are installed."""
    if names:
        return tuple(learner_name(sales, name) for name in dict.fromkeys(names))
    found = []
    for name in LINEUPS:
        with suppress(InvalidOption):
            found.append(learner_name(sales, name))
    return tuple(found)


def settings_of(learner: str) -> list[str]:
    lineup = LINEUPS[learner]
    heard = {"forest": lineup.weighs_forest, "boosted": len(lineup.trees) > 1}
    return [name for name in SETTINGS if heard[name.partition(".")[0]]]


def suggest(trial: Trial, learners: Sequence[str]) -> None:
    for name in settings_of(trial.suggest_categorical("learner", learners)):
        SETTINGS[name].suggest(trial, name)


def grid(learners: Sequence[str]) -> list[Choice]:
    """In a fixed shuffle, so that a grid cut short has still looked everywhere."""
    points: list[Choice] = []
    for learner in learners:
        names = settings_of(learner)
        for values in product(*(SETTINGS[name].grid for name in names)):
            points.append({"learner": learner, **dict(zip(names, values, strict=True))})
    random.Random(0).shuffle(points)
    return points


def recipe_with(recipe: Recipe, choice: Choice) -> Recipe:
    told = recipe.model_dump() | {"learner": choice["learner"]}
    for name in SETTINGS.keys() & choice.keys():
        section, setting = name.split(".")
        told[section][setting] = choice[name]
    return Recipe.model_validate(told)
