"""Match a sample's columns to a forest's features, and read its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hammerprice.arrays import Floats
from hammerprice.errors import InvalidOption, InvalidRows, UnfitData
from hammerprice.lots import LotReader, read_cells
from hammerprice.schema import Column, Link, Schema, Target
from hammerprice.tables.table import Table
from hammerprice.values import DecimalMark, is_blank, name_key
from training.importing.forest import Forest
from training.loading.sources import require_columns
from training.recipe import Recipe
from training.sales import Sales

TRUTHS = ("false", "true")  # as pandas writes the columns of `get_dummies`
UNREAD = "not read by the forest"


@dataclass(frozen=True)
class Roles:
    """What the caller says of the sample's columns."""

    target: str | None = None
    id: str | None = None
    drop: Sequence[str] = ()
    link: Link = "identity"
    decimal: DecimalMark = "."


def read_sample(table: Table, forest: Forest, roles: Roles) -> Sales:
    """In the table's order. The target is NaN wherever the sample does not give it."""
    if not len(table):
        raise UnfitData("The sample has no rows. Give some like those that the forest learned from.")
    schema = _schema(table, forest, roles)
    lots = LotReader(schema).read(table).checked()
    ids = list(lots.ids) if schema.id_column else None
    return Sales(schema, lots.cells, _targets(table, schema.target), ids, "", Recipe())


def _schema(table: Table, forest: Forest, roles: Roles) -> Schema:
    require_columns(table, filter(None, [roles.id, *roles.drop]))
    if forest.labels and roles.link != "identity":
        raise InvalidOption("A classifier gives a chance, which takes no link. Leave out --link.")
    name, id_column = roles.target or "target", roles.id and table.find(roles.id)
    spoken_for = {name_key(each) for each in (roles.target, roles.id, *roles.drop) if each}
    names = forest.names or [each for each in table.columns if name_key(each) not in spoken_for]
    _check_features(table, forest, names, name)
    known = set(map(name_key, filter(None, [*names, name, id_column])))
    column = Column(name, "category" if forest.labels else "number", "", forest.labels, decimal=roles.decimal)
    return Schema(
        tuple(_column(each, table, roles.decimal) for each in names),
        Target(column, roles.link),
        id_column,
        ignored=tuple((each, UNREAD) for each in table.columns if name_key(each) not in known),
    )


def _check_features(table: Table, forest: Forest, names: Sequence[str], target: str) -> None:
    if len(names) != forest.width:
        raise InvalidOption(
            f"The forest has {forest.width} features without names, so the sample must hold just those, in "
            f"their order. It has {len(names)}. Set any others apart with --target, --id or --drop."
        )
    require_columns(table, names)
    seen = {name_key(target): target}
    for name in names:
        if name_key(name) in seen:
            raise InvalidOption(
                f"The feature {name!r} cannot be told from {seen[name_key(name)]!r}, as names match whatever "
                "their case and punctuation. Rename one; --target names what is predicted."
            )
        seen[name_key(name)] = name


def _column(name: str, table: Table, decimal: DecimalMark) -> Column:
    values = table.columns[table.find(name) or name].values
    words = {str(value).strip().lower() for value in values if not is_blank(value)}
    if words and words.issubset(TRUTHS):
        return Column(name, "category", labels=TRUTHS, ordered=True)
    return Column(name, "number", decimal=decimal)


def _targets(table: Table, target: Target) -> Floats:
    spelling = table.find(target.column.name)
    if spelling is None:
        return np.full(len(table), np.nan)
    values, problems = read_cells(target.column, table, spelling)
    if problems:
        raise InvalidRows(problems)
    return np.where(values < 0, np.nan, values) if target.is_yes_no else values
