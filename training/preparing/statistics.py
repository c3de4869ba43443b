"""Target statistics and the market index, both read off one ridge regression on every column.

A label's statistic is its effect with age, date and all else held still. Ridge shrinks a rare model towards
its base model and class, since those carry whatever the model's own few sales cannot prove.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from hammerprice.arrays import Cells, Floats, Integers, Matrix
from hammerprice.ensemble import Member
from hammerprice.parts.features import DAYS_A_YEAR, Rule
from hammerprice.schema import Schema
from hammerprice.values import label_key
from training import additive
from training.additive import Evidence, Term
from training.preparing.plan import Planned, build_features, curve_knots
from training.recipe import Recipe

PARTS = 5
MANY_LABELS_PENALTY, LABEL_PENALTY, PREFIX_PENALTY, SEASON_PENALTY = 6.0, 25.0, 5.0, 100.0
OWN_CURVE_PENALTIES = (30.0, 4.0)  # on a step from knot to knot, and on a value
MARKET_PENALTY = 20.0
MARKET_STEP = DAYS_A_YEAR / 4
MARKET_KNOTS = (8, 200)
PREFIXES = (1, 2, 3)


@dataclass(frozen=True)
class Statistics:
    tables: dict[int, Floats]  # by place in the plan, from all sales
    tables_without: list[dict[int, Floats]]  # the same, learned without each part
    market: Member  # the level of prices by date; flat after the last sale
    misses: Floats  # (sales,): the regression's absolute error, out of fold


@dataclass(frozen=True)
class Prefix:
    """The labels of one column, pooled by group and by how they start."""

    column: int
    pool_of: Integers  # (labels,)

    def pools(self, cells: Cells) -> Floats:
        codes = cells[:, self.column]
        return np.where(codes >= 0, self.pool_of[np.nan_to_num(codes).astype(np.int64)], np.nan)


def learn_statistics(
    schema: Schema, recipe: Recipe, plan: Sequence[Planned], cells: Cells, score: Floats, parts: Integers
) -> Statistics:
    prefixes = _prefixes(schema, recipe, cells)
    pools = [each.pools(cells).astype(np.float32) for each in prefixes]
    matrix = np.column_stack([build_features(schema, plan, {}).derive(cells), *pools])
    terms = [term_for(schema, each, at, matrix) for at, each in enumerate(plan) if each.role != "statistic"]
    for at, prefix in enumerate(prefixes, len(plan)):
        terms.append(additive.label_term(at, int(prefix.pool_of.max()) + 1, PREFIX_PENALTY))
    terms += _own_curves(schema, plan, cells)
    centred, rows = score - score.mean(), [parts == part for part in range(PARTS)]
    evidence = [Evidence.of(terms, matrix[own], centred[own]) for own in rows]
    whole, penalty = reduce(add, evidence), additive.joint_penalty(terms)
    solution = whole.solve(penalty)
    without = [(whole - each).solve(penalty, solution) for each in evidence]
    misses = np.empty(len(score))
    for own, partial in zip(rows, without, strict=True):
        misses[own] = np.abs(additive.design(terms, matrix[own]) @ partial - centred[own])
    tables = [_tables(plan, prefixes, terms, each) for each in (solution, *without)]
    return Statistics(tables[0], tables[1:], _market(plan, terms, solution, matrix), misses)


def term_for(schema: Schema, planned: Planned, at: int, matrix: Matrix) -> Term:
    labels = len(schema.columns[planned.feature.columns[0]].labels)
    if planned.role == "many labels":
        return additive.label_term(at, labels, MANY_LABELS_PENALTY)
    if planned.role == "label" and not planned.monotone:
        return additive.label_term(at, labels, LABEL_PENALTY)
    if planned.role == "time":
        return additive.curve_term(at, _market_knots(matrix[:, at]), MARKET_PENALTY, 0)
    if planned.role == "statistic":  # it is an effect already, so its curve is close to a line
        effects = np.nan_to_num(matrix[:, at]).astype(np.float64)
        return additive.curve_term(at, np.unique(np.linspace(effects.min(), effects.max(), 5)))
    knots = additive.quantile_knots(matrix[:, at])
    if planned.role == "season":
        return additive.curve_term(at, knots, SEASON_PENALTY, 0)
    return additive.curve_term(at, knots, monotone=planned.monotone)


def _market_knots(days: Matrix) -> Floats:
    first, last = float(days.min()), float(days.max())
    return np.unique(np.linspace(first, last, int(np.clip((last - first) / MARKET_STEP, *MARKET_KNOTS))))


def _prefixes(schema: Schema, recipe: Recipe, cells: Cells) -> list[Prefix]:
    prefixes = []
    for at, column in enumerate(schema.columns):
        if recipe.column(column.name).alike_by_prefix and column.labels:
            groups, given = np.zeros(len(column.labels)), cells[:, at] >= 0
            if schema.group_column:
                groups[cells[given, at].astype(np.int64)] = cells[given, schema.position(schema.group_column)]
            for length in PREFIXES:
                pairs = zip(groups, column.labels, strict=True)
                starts = [f"{group} {label_key(label)[:length]}" for group, label in pairs]
                prefixes.append(Prefix(at, np.unique(starts, return_inverse=True)[1]))
    return prefixes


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


def _tables(
    plan: Sequence[Planned], prefixes: Sequence[Prefix], terms: Sequence[Term], solution: Floats
) -> dict[int, Floats]:
    """An unseen label has no effect. A blank stays blank, so that trees can tell the two apart."""
    found = zip(terms, additive.by_term(terms, solution), strict=True)
    effects, copies = {(term.feature, term.by): (term.knots, values) for term, values in found}, _copies(plan)

    def of_labels(column: int) -> Floats:
        own = effects[copies[column], None][1][1:-1].copy()
        for at, prefix in enumerate(prefixes, len(plan)):
            if prefix.column == column:
                own += effects[at, None][1][1 + prefix.pool_of]
        return np.concatenate([[np.nan, 0], own])

    def of_curves(along: int, *owners: int) -> Floats:
        curves = (effects[copies[along], copies[owner]] for owner in owners)
        return np.concatenate([[*knots, *np.zeros(2 * len(knots)), *values] for knots, values in curves])

    return {
        at: (of_curves if each.feature.rule == Rule.CURVES else of_labels)(*each.feature.columns)
        for at, each in enumerate(plan)
        if each.role == "statistic"
    }


def _market(plan: Sequence[Planned], terms: Sequence[Term], solution: Floats, matrix: Matrix) -> Member:
    times = {at for at, each in enumerate(plan) if each.role == "time"}
    pairs = zip(terms, additive.by_term(terms, solution), strict=True)
    curves = [
        additive.curve_of(term, values, matrix)
        for term, values in pairs
        if term.feature in times and term.by is None
    ]
    return Member(-sum(curve.mean for curve in curves), curves=curves)
