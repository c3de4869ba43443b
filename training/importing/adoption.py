"""Make a model of a forest, and refuse it unless it predicts the sample as the forest does."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from hammerprice.answers.predictions import predict
from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble import Ensemble
from hammerprice.errors import UnfitData
from hammerprice.model import Model
from hammerprice.parts.evaluation import Evaluation, Importance
from hammerprice.parts.history import evenly
from hammerprice.questions import PriceQuestion
from hammerprice.schema import Schema, Target
from hammerprice.tables.table import Table
from hammerprice.wording import money
from training.importing.forest import Forest
from training.importing.sample import Roles, read_sample
from training.judging.importance import MOST_SALES, MOST_SCORED, SHUFFLES
from training.judging.metrics import error_of, measure_of
from training.pipeline import provenance_of
from training.preparing.plan import build_features, plan_features
from training.preparing.profiles import learn_profiles
from training.sales import Sales

TOLERANCE = 1e-9  # of the largest score: the same leaves are only added up in another way
LARGEST_LOG = 80  # a forest that predicts more did not learn logarithms
FAR_OFF, MOST_ROWS = 2, 0.8  # times, and a share: a forest so far to one side learned another scale


@dataclass(frozen=True)
class Adopted:
    model: Model
    largest_gap: float  # between its scores and the forest's, over the sample


def adopt(forest: Forest, table: Table, roles: Roles) -> Adopted:
    sample = read_sample(table, forest, roles)
    theirs, target = forest.predict(sample.cells), sample.schema.target
    _check_link(sample, theirs)
    model = _assembled(forest, sample)
    gaps = np.abs(target.to_score(predict(model, table, PriceQuestion()).prediction) - theirs)
    if not gaps.max() <= TOLERANCE * np.abs(theirs).max():
        raise UnfitData(
            f"The imported forest would differ from yours by {gaps.max():.3g}, on row {gaps.argmax()} of the "
            "sample, so nothing was published. Its class must predict as scikit-learn's own forests do."
        )
    return Adopted(model, float(gaps.max()))


def _check_link(sample: Sales, theirs: Floats) -> None:
    target, priced = sample.schema.target, ~np.isnan(sample.target)
    if target.link == "log" and np.abs(theirs).max() > LARGEST_LOG:
        raise UnfitData(f"The forest predicts {theirs.max():,.0f}, which is no logarithm. Leave out --link.")
    name, prices, theirs = target.column.name, sample.target[priced], theirs[priced]
    if target.is_yes_no or not prices.any() or prices.min() < 0 or not _is_far_off(target, theirs, prices):
        return
    if theirs.max() < LARGEST_LOG and not _is_far_off(replace(target, link="log"), theirs, prices):
        raise UnfitData(f"The forest predicts the logarithm of {name}. Add --link log.")
    raise UnfitData(
        f"The forest would answer about {money(target, target.from_score(theirs).mean())} where the sample's "
        f"{name} is about {money(target, prices.mean())}. Fit it on {name} itself, "
        "or on its natural logarithm for --link log."
    )


def _is_far_off(target: Target, scores: Floats, prices: Floats) -> bool:
    """In the mean, which one huge price can move, and in most rows, which a target of mostly zeros can be."""
    sold = prices > 0
    misses = scores[sold] - target.to_score(prices[sold])
    ratio = np.exp(misses.mean()) if target.link == "log" else scores.mean() / prices.mean()
    above = np.mean(misses > 0)
    return bool(not 1 / FAR_OFF < ratio < FAR_OFF and max(above, 1 - above) > MOST_ROWS)


def _assembled(forest: Forest, sample: Sales) -> Model:
    """Rows with a target become the comparables. No error is stored: the forest may have seen them."""
    schema, priced = sample.schema, ~np.isnan(sample.target)
    kept = sample.take(priced) if priced.any() else sample
    features = build_features(schema, plan_features(schema, sample.recipe, sample.cells), {})
    ensemble = Ensemble.blend(forest.width, [forest.member], [1])
    importance = _importance(schema, ensemble, features.derive(sample.cells))
    digest = hashlib.sha256(sample.cells.tobytes()).hexdigest()
    return Model.assemble(
        provenance=replace(provenance_of(sample), learner="imported", data_digest=digest),
        evaluation=Evaluation(measure_of(schema.target), None, None, importance),
        completion=learn_profiles(sample).completion,
        features=features,
        ensemble=ensemble,
        calibration=None,
        cells=kept.cells,
        targets=kept.target if priced.any() else None,
        ids=kept.ids,
    )


def _importance(schema: Schema, ensemble: Ensemble, matrix: Matrix) -> tuple[Importance, ...]:
    """How far the forest's own answers move when a column is shuffled, which needs no held-out sale."""
    most = np.clip(MOST_SCORED // (SHUFFLES * len(schema.names)), 20, MOST_SALES)
    matrix, random = matrix[evenly(len(matrix), most)], np.random.default_rng(0)
    plain, found = ensemble.score(matrix).score, []
    for at, (name, gain) in enumerate(zip(schema.names, ensemble.split_gains().tolist(), strict=True)):
        shuffled = np.tile(matrix, (SHUFFLES, 1, 1))
        shuffled[:, :, at] = random.permuted(shuffled[:, :, at], axis=1)
        moves = [error_of(schema.target, ensemble.score(each).score, plain) for each in shuffled]
        found.append(Importance(name, name, (name,), float(np.mean(moves)), float(np.std(moves)), gain))
    return tuple(sorted(found, key=lambda each: -each.permutation))
