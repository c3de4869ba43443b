"""What the model leans on: the rise in held-out error when a column is shuffled, beside its split gain."""

from collections.abc import Sequence

import numpy as np

from hammerprice.arrays import Floats, Integers
from hammerprice.ensemble import Ensemble
from hammerprice.parts.evaluation import Importance
from hammerprice.parts.features import Features
from hammerprice.parts.history import evenly
from hammerprice.schema import Schema
from training.judging.backtests import Backtest
from training.judging.metrics import error_of
from training.recipe import Recipe

SHUFFLES = 5
MOST_SALES = 2_000
MOST_SCORED = 300_000  # rows in all, so that a table of a thousand columns is no slower


def families(schema: Schema, recipe: Recipe) -> dict[str, tuple[str, ...]]:
    """The sets of columns that are shuffled together, by name. Most hold one column, and bear its name."""
    found: dict[str, tuple[str, ...]] = {}
    for name in schema.names:
        family = recipe.column(name).family or name
        found[family] = (*found.get(family, ()), name)
    return found


def importances(
    recipe: Recipe, backtests: Sequence[Backtest], weights: Floats, gains: Floats, within: str | None = None
) -> tuple[Importance, ...]:
    """`gains` has each column's share of the split gain. Only sales alike in `within` swap their values."""
    schema = backtests[0].fit.encoder.completion.schema
    sets = families(schema, recipe)
    positions = [list(map(schema.position, names)) for names in sets.values()]
    most = max(min(MOST_SALES, MOST_SCORED // (SHUFFLES * len(sets))) // len(backtests), 20)
    random = np.random.default_rng(recipe.seed)
    parts = [_shuffled_scores(each, weights, positions, most, random, within) for each in backtests]
    actual, plain, shuffled = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    found = []
    for (name, columns), own, scores in zip(sets.items(), positions, shuffled, strict=True):
        errors = [error_of(schema.target, each, actual) for each in scores]
        rise = float(np.mean(errors)) - error_of(schema.target, plain, actual)
        label = schema[name].label if columns == (name,) else name
        found.append(Importance(name, label, columns, rise, float(np.std(errors)), float(gains[own].sum())))
    return tuple(sorted(found, key=lambda each: -each.permutation))


def column_gains(schema: Schema, features: Features, ensemble: Ensemble) -> Floats:
    """A feature made from several columns shares its gain among them, but not with keys that back it up."""
    gains = np.zeros(len(schema.columns))
    for feature, gain in zip(features.definitions, ensemble.split_gains(), strict=True):
        columns = [at for at in feature.columns if at not in feature.looked_up] or list(feature.columns)
        gains[columns] += gain / len(columns)
    return gains


def _shuffled_scores(
    backtest: Backtest,
    weights: Floats,
    sets: Sequence[list[int]],
    most: int,
    random: np.random.Generator,
    within: str | None,
) -> tuple[Floats, Floats, Floats]:
    """The actual scores, the predicted ones, and those (sets, shuffles, rows) with each set shuffled."""
    ensemble, features, held_out = (
        backtest.fit.ensemble(weights),
        backtest.fit.encoder.features,
        backtest.full,
    )
    rows = evenly(len(held_out.actual), most)
    cells = held_out.completed.cells[rows]
    schema = backtest.fit.encoder.completion.schema
    kinds = cells[:, schema.position(within)] if within else np.zeros(len(rows))
    orders = np.concatenate([_permutation_within(kinds, random) for _ in range(SHUFFLES)])
    shuffled = np.empty((len(sets), SHUFFLES, len(rows)))
    for at, columns in enumerate(sets):
        changed = np.tile(cells, (SHUFFLES, 1))
        changed[:, columns] = cells[:, columns][orders]
        shuffled[at] = ensemble.score(features.derive(changed)).score.reshape(SHUFFLES, -1)
    return held_out.actual[rows], ensemble.score(features.derive(cells)).score, shuffled


def _permutation_within(kinds: Floats, random: np.random.Generator) -> Integers:
    shuffled, order = random.permutation(len(kinds)), np.empty(len(kinds), np.int64)
    order[np.argsort(kinds, kind="stable")] = shuffled[np.argsort(kinds[shuffled], kind="stable")]
    return order
