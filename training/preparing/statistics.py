"""Target statistics and the market index, read off one ridge regression on every column.

A label's **effect** is what it does with age, date and all else held still. Ridge shrinks a rare model
towards its base model and class, since those carry whatever the model's own few sales cannot prove. Its
**level** is the plain mean of its sales, which still tells what the lot is when other columns are blank.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from hammerprice.arrays import Cells, Floats, Integers, Mask, Matrix
from hammerprice.ensemble import Member
from hammerprice.parts.features import Feature, Rule, table_size
from hammerprice.schema import Schema
from training import additive
from training.additive import Evidence, Term
from training.preparing.market import market_index, market_term
from training.preparing.plan import Planned, build_features, curve_knots
from training.preparing.pools import Pooling, poolings
from training.recipe import Recipe

PARTS = 5
MANY_LABELS_PENALTY, LABEL_PENALTY, SEASON_PENALTY = 6.0, 25.0, 100.0
OWN_CURVE_PENALTIES = (30.0, 4.0)  # on a step from knot to knot, and on a value
LEVEL_PENALTY = 1.0


@dataclass(frozen=True)
class Statistics:
    tables: dict[int, Floats]  # by place in the plan, from all sales
    tables_without: list[dict[int, Floats]]  # the same, learned without each part
    market: Member
    misses: Floats  # (sales,): the regression's absolute error, out of fold


def learn_statistics(
    schema: Schema, recipe: Recipe, plan: Sequence[Planned], cells: Cells, score: Floats, parts: Integers
) -> Statistics:
    pooled = list(poolings(schema, recipe, plan, cells))
    pools = [each.pool_of.astype(np.float32) for each in pooled]
    matrix = np.column_stack([build_features(schema, plan, {}).derive(cells), *pools])
    terms = [term_for(schema, each, at, matrix) for at, each in enumerate(plan) if each.role != "statistic"]
    for at, each in enumerate(pooled, len(plan)):
        terms.append(additive.label_term(at, int(each.pools.max(initial=0)) + 1, each.penalty))
    terms += _own_curves(schema, plan, cells)

    centred, rows = score - score.mean(), [parts == part for part in range(PARTS)]
    evidence = [Evidence.of(terms, matrix[own], centred[own]) for own in rows]
    whole, penalty = reduce(add, evidence), additive.joint_penalty(terms)
    solution = whole.solve(penalty)
    without = [(whole - each).solve(penalty, solution) for each in evidence]
    misses = np.empty(len(score))
    for own, partial in zip(rows, without, strict=True):
        misses[own] = np.abs(additive.design(terms, matrix[own]) @ partial - centred[own])

    market = _market(plan, terms, solution, matrix)
    level = centred - sum(curve.at(matrix[:, curve.feature]) - curve.mean for curve in market.curves)
    tables = [
        _effects(schema, plan, pooled, terms, each) | _levels(schema, plan, cells, level, parts != left_out)
        for left_out, each in enumerate((solution, *without), -1)
    ]
    return Statistics(tables[0], tables[1:], market, misses)


def term_for(schema: Schema, planned: Planned, at: int, matrix: Matrix) -> Term:
    labels = len(schema.columns[planned.feature.columns[0]].labels)
    if planned.role == "many labels":
        return additive.label_term(at, labels, MANY_LABELS_PENALTY)
    if planned.role == "label" and not planned.monotone:
        return additive.label_term(at, labels, LABEL_PENALTY)
    if planned.role == "time":
        return market_term(at, matrix)
    if planned.role == "statistic":  # it is an effect already, so its curve is close to a line
        effects = np.nan_to_num(matrix[:, at]).astype(np.float64)
        return additive.curve_term(at, np.unique(np.linspace(effects.min(), effects.max(), 5)))
    knots = additive.quantile_knots(matrix[:, at])
    if planned.role == "season":
        return additive.curve_term(at, knots, SEASON_PENALTY, 0)
    return additive.curve_term(at, knots, monotone=planned.monotone)


def _own_curves(schema: Schema, plan: Sequence[Planned], cells: Cells) -> list[Term]:
    copies, terms = _copies(plan), []
    for feature in (each.feature for each in plan if each.feature.rule == Rule.CURVES):
        along = feature.columns[0]
        for owner in feature.looked_up:
            knots, labels = curve_knots(cells[:, along]), len(schema.columns[owner].labels)
            terms.append(
                additive.own_curves_term(copies[along], knots, copies[owner], labels, *OWN_CURVE_PENALTIES)
            )
    return terms


def _copies(plan: Sequence[Planned]) -> dict[int, int]:
    """For each column, the place of the feature that is its cell."""
    return {each.feature.columns[0]: at for at, each in enumerate(plan) if each.feature.rule == Rule.COPY}


def _effects(
    schema: Schema,
    plan: Sequence[Planned],
    pooled: Sequence[Pooling],
    terms: Sequence[Term],
    solution: Floats,
) -> dict[int, Floats]:
    """An unseen label has no effect. A blank stays blank, so that trees can tell the two apart."""
    found = zip(terms, additive.by_term(terms, solution), strict=True)
    effects, copies = {(term.feature, term.by): (term.knots, values) for term, values in found}, _copies(plan)

    def of_labels(at: int) -> Floats:
        return effects[at, None][1][1:-1]

    def before_pooling(feature: Feature) -> Floats:
        own = copies[feature.columns[0]]
        if feature.rule == Rule.LOOK_UP:
            return np.concatenate([[np.nan, 0], of_labels(own)])
        if feature.rule == Rule.PAIRS:
            return np.zeros(sum(table_size(schema, feature, kind) for kind in feature.looked_up))
        curves = (effects[own, copies[kind]] for kind in feature.looked_up)
        return np.concatenate([[*knots, *np.zeros(2 * len(knots)), *values] for knots, values in curves])

    tables = {at: before_pooling(each.feature) for at, each in enumerate(plan) if each.is_effect}
    for at, pooling in enumerate(pooled, len(plan)):
        tables[pooling.statistic][pooling.entries] += of_labels(at)[pooling.pools]
    return tables


def _levels(
    schema: Schema, plan: Sequence[Planned], cells: Cells, score: Floats, counted: Mask
) -> dict[int, Floats]:
    """An unseen label's is blank, and so is guessed: such a lot need not be an average one."""

    def of_labels(column: int) -> Floats:
        given, labels = counted & (cells[:, column] >= 0), len(schema.columns[column].labels)
        codes = cells[given, column].astype(np.int64)
        means = np.bincount(codes, score[given], labels) / (
            np.bincount(codes, minlength=labels) + LEVEL_PENALTY
        )
        return np.concatenate([[np.nan, np.nan], means])

    return {at: of_labels(*each.feature.columns) for at, each in enumerate(plan) if each.is_level}


def _market(plan: Sequence[Planned], terms: Sequence[Term], solution: Floats, matrix: Matrix) -> Member:
    times = {at for at, each in enumerate(plan) if each.role == "time"}
    for term, unknowns in zip(terms, additive.by_term(terms, solution), strict=True):
        if term.feature in times and term.by is None:
            return market_index(term, unknowns, matrix)
    return Member()
