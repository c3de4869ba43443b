"""Which features a table's columns give, and what each is to a linear model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hammerprice.arrays import Cells, Floats
from hammerprice.errors import InvalidOption
from hammerprice.parts.features import CURVE_KNOTS, DAYS_A_YEAR, Feature, Features, Rule, table_size
from hammerprice.schema import Column, Schema
from training.recipe import ColumnRecipe, Recipe

FEW_LABELS = 12  # more than this, and a column gets a target statistic
MOST_PAIRS = 5_000_000
YEARS_FOR_SEASONS = 2  # with fewer, a season cannot be told from a trend
DIRECTIONS = {None: 0, "rising": 1, "falling": -1}

Role = Literal["number", "label", "many labels", "statistic", "time", "season"]


@dataclass(frozen=True)
class Planned:
    feature: Feature
    role: Role
    monotone: int = 0
    tables: tuple[Floats, ...] = ()  # those that owe nothing to the target
    is_level: bool = False  # a statistic that is its label's plain mean, and not its effect

    @property
    def is_effect(self) -> bool:
        return self.role == "statistic" and not self.is_level


def plan_features(schema: Schema, recipe: Recipe, cells: Cells) -> tuple[Planned, ...]:
    plan: list[Planned] = []
    for at, column in enumerate(schema.columns):
        told = recipe.column(column.name)
        _check(column, told)
        if column.kind == "category":
            plan += _of_category(column, at, told, statistic=recipe.target_statistics)
        elif column.kind == "date":
            plan += _of_date(column, at, cells[:, at], is_sale_date=column.name == schema.date_column)
        else:
            plan.append(Planned(_own(column, at), "number", DIRECTIONS[told.monotone]))
        if told.year_made:
            plan += _of_year_made(schema, at, cells, DIRECTIONS[told.monotone])
        if recipe.target_statistics and not told.monotone:
            plan += _by_kind(schema, recipe, at, cells[:, at])
    return tuple(plan)


def build_features(schema: Schema, plan: Sequence[Planned], statistics: Mapping[int, Floats]) -> Features:
    """`statistics` holds tables by place in the plan. Where it has none, the statistic is blank."""
    tables = [np.empty(0)]
    for place, each in enumerate(plan):
        size = sum(table_size(schema, each.feature, at) for at in each.feature.looked_up)
        tables += [statistics.get(place, np.full(size, np.nan))] if each.role == "statistic" else each.tables
    return Features.build(schema, [each.feature for each in plan], np.concatenate(tables))


def _check(column: Column, told: ColumnRecipe) -> None:
    needs = {
        "monotone": (column.kind == "number" or column.ordered, "a number or an ordered category"),
        "year_made": (column.kind == "number", "a number"),
        "number_in_label": (column.kind == "category", "a category"),
        "own_curves": (column.kind == "category", "a category"),
        "differs_by_kind": (column.kind == "category", "a category"),
        "alike_by_prefix": (column.kind == "category", "a category"),
    }
    for setting, (fits, kind) in needs.items():
        if getattr(told, setting) and not fits:
            raise InvalidOption(f"`{setting}` needs {kind}, and {column.name!r} is not one. Mend the recipe.")


def _own(column: Column, at: int, part: str = "", rule: Rule = Rule.COPY) -> Feature:
    return Feature(f"{column.name}: {part}" if part else column.name, rule, (at,), column.name)


def _of_category(column: Column, at: int, told: ColumnRecipe, *, statistic: bool) -> Iterator[Planned]:
    many = len(column.labels) > FEW_LABELS and not column.ordered
    yield Planned(_own(column, at), "many labels" if many else "label", DIRECTIONS[told.monotone])
    if many and statistic:
        yield Planned(_own(column, at, "statistic", Rule.LOOK_UP), "statistic")
        yield Planned(_own(column, at, "level", Rule.LOOK_UP), "statistic", is_level=True)
    if told.number_in_label and not told.monotone:
        found = [re.search(r"\d{1,9}(\.\d+)?", label) for label in column.labels]
        table = np.array([np.nan, np.nan, *(float(each[0]) if each else np.nan for each in found)])
        yield Planned(_own(column, at, "number", Rule.LOOK_UP), "number", tables=(table,))


def _of_date(column: Column, at: int, days: Floats, *, is_sale_date: bool) -> Iterator[Planned]:
    """The year is no part: a model that saw only a year's spring would take that for the year's level."""
    yield Planned(_own(column, at), "time" if is_sale_date else "number")
    given = days[~np.isnan(days)].astype("datetime64[D]")
    months = given.astype("datetime64[M]")
    if (given != months).any():  # the first of a month, standing for all of it, has no weekday to speak of
        yield Planned(_own(column, at, "day of week", Rule.DAY_OF_WEEK), "season")
    has_seasons = len(np.unique(months.astype(np.int64) % 12)) > 1
    if has_seasons and np.fmax.reduce(days) - np.fmin.reduce(days) >= YEARS_FOR_SEASONS * DAYS_A_YEAR:
        yield Planned(_own(column, at, "day of year", Rule.DAY_OF_YEAR), "season")


def _of_year_made(schema: Schema, at: int, cells: Cells, monotone: int) -> Iterator[Planned]:
    keys = tuple(map(schema.position, schema.key_columns))
    tables = tuple(_typical(cells[:, at], cells[:, key], len(schema.columns[key].labels)) for key in keys)

    def named(name: str, title: str, rule: Rule, *columns: int) -> Feature:
        while schema.match(name):
            name += "_"
        return Feature(name, rule, (*columns, *keys), name, title)

    if schema.date_column:
        age = named("age", "Age in years", Rule.AGE, schema.position(schema.date_column), at)
        yield Planned(age, "number", -monotone, tables)
    if keys:
        yield Planned(named("generation", "Model generation", Rule.LOOK_UP), "number", 0, tables)


def curve_knots(values: Floats) -> Floats:
    """Closer together at the high end: the newest sales and machines matter most."""
    given = values[~np.isnan(values)]
    shares = 1 - np.linspace(1, 0, CURVE_KNOTS) ** 1.3
    return np.unique(np.quantile(given, 0.01 + 0.99 * shares)) if len(given) else given


def _by_kind(schema: Schema, recipe: Recipe, at: int, values: Floats) -> Iterator[Planned]:
    """What the column does to each kind of lot, beyond what it does to all."""
    name, told = schema.names[at], recipe.column(schema.names[at])
    kinds = [place for place, each in enumerate(schema.names) if recipe.column(each).own_curves]
    curved = (told.year_made or name == schema.date_column) and len(curve_knots(values)) == CURVE_KNOTS
    if kinds and (curved or told.differs_by_kind):
        feature = Feature(f"{name}: for such lots", Rule.CURVES if curved else Rule.PAIRS, (at, *kinds), name)
        if sum(table_size(schema, feature, kind) for kind in kinds) > MOST_PAIRS and not curved:
            raise InvalidOption(f"{name!r} has too many labels for `differs_by_kind`. Mend the recipe.")
        yield Planned(feature, "statistic")


def _typical(values: Floats, codes: Floats, labels: int) -> Floats:
    """A table of each label's median value."""
    given = ~np.isnan(values) & (codes >= 0)
    values, places = values[given], codes[given].astype(np.int64) + 2
    counts = np.bincount(places, minlength=2 + labels)
    table, known = np.full(2 + labels, np.nan), counts > 0
    table[known] = values[np.lexsort((values, places))][(np.cumsum(counts) - (counts + 1) // 2)[known]]
    return table
