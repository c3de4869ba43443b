"""From the files and options given to one table and the recipe that fits it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from hammerprice.arrays import Integers, Mask
from hammerprice.errors import InvalidOption, InvalidRows, Problem, UnfitData
from hammerprice.suggestions import did_you_mean
from hammerprice.tables.layout import UNNAMED
from hammerprice.tables.table import RawColumn, Table
from hammerprice.values import name_key
from training.recipe import Recipe, load_recipe, shipped_recipes


@dataclass(frozen=True)
class Sources:
    """The rows of all files as one table, each knowing its file."""

    table: Table
    files: Integers  # each row's position in `names`
    names: tuple[str, ...]
    shared: frozenset[str]  # the columns that every file has

    @classmethod
    def merge(cls, tables: Sequence[tuple[str, Table]], spellings: Iterable[str]) -> Self:
        """Columns are matched by name, and spelled as in `spellings` or else as in the first file."""
        found = [name for _, table in tables for name in table.columns]
        spelled = {name_key(name): name for name in [*reversed(found), *spellings]}
        names = list(dict.fromkeys(spelled[name_key(name)] for name in found))
        return cls(
            Table.joined([_with_columns(table, names) for _, table in tables]),
            np.repeat(np.arange(len(tables)), [len(table) for _, table in tables]),
            tuple(name for name, _ in tables),
            frozenset(name for name in names if all(table.find(name) for _, table in tables)),
        )

    def take(self, rows: Mask) -> Self:
        return self if rows.all() else replace(self, table=self.table.take(rows), files=self.files[rows])

    def refusal(self, problems: Iterable[Problem]) -> InvalidRows:
        """The problems in the files' order, each naming its file where there are several."""
        ordered = sorted(problems, key=lambda problem: problem.row or 0)
        if len(self.names) > 1:
            ordered = [
                replace(p, message=f"{p.message} (in {self.names[self.files[p.row or 0]]})") for p in ordered
            ]
        return InvalidRows(ordered)

    def left_out(self, rows: Mask, why: str) -> list[str]:
        """A note on these rows, if there are any."""
        count = int(rows.sum())
        if not count:
            return []
        first = int(rows.argmax())
        line = self.table.line(first)
        place = f"line {line}" if line else f"row {first}"
        if len(self.names) > 1:
            place += f" of {self.names[self.files[first]]}"
        if count == 1:
            return [f"Left out 1 row {why}, at {place}."]
        return [f"Left out {count:,} rows {why}, the first at {place}."]


def _with_columns(table: Table, names: Sequence[str]) -> Table:
    own = {name_key(name): raw for name, raw in table.columns.items()}
    blank = RawColumn([None], np.zeros(len(table), np.int32))
    return replace(table, columns={name: own.get(name_key(name), blank) for name in names})


def differing_columns(tables: Sequence[tuple[str, Table]], recipe: Recipe) -> list[str]:
    """Notes on the columns that a file lacks. Two files that each lack one may have two names for it."""
    dropped = set(map(name_key, recipe.drop))
    own = [
        (file, {name_key(name): name for name in table.columns if not name.startswith(UNNAMED)})
        for file, table in tables
    ]

    def beyond(names: Mapping[str, str], others: Mapping[str, str]) -> str:
        return ", ".join(name for key, name in names.items() if key not in others and key not in dropped)

    for (one, ones), (other, others) in combinations(own, 2):
        if beyond(ones, others) and beyond(others, ones):
            raise UnfitData(
                f"The headers differ: {one} has {beyond(ones, others)}, and {other} has "
                f"{beyond(others, ones)}. Give a column the same name in both. If they are different "
                "columns, add one file's to the other, empty, or leave them out with --drop."
            )
    every = {key: name for _, names in own for key, name in names.items()}
    return [
        f"{file} has no {lacking}. Its sales are blank there, and repeats are told by the other columns."
        for file, names in own
        if (lacking := beyond(every, names))
    ]


def all_shipped() -> dict[str, Recipe]:
    return {name: load_recipe(name) for name in shipped_recipes()}


def recognised_recipe(table: Table) -> tuple[Recipe, list[str]]:
    """The shipped recipe whose columns the table has, with a note that says so; or an empty one."""
    for name, recipe in all_shipped().items():
        if recipe.recognise and all(map(table.find, recipe.recognise)):
            return recipe, [f"The columns are those of the shipped recipe {name!r}, so it is used."]
    return Recipe(), []


def names_in(recipe: Recipe) -> list[str]:
    """Every column that the recipe speaks of."""
    roles = [recipe.target, recipe.id, recipe.date, recipe.group]
    lists = [*recipe.recognise, *recipe.drop, *recipe.keep, *recipe.keys, *recipe.ask_for, *recipe.columns]
    return [name for name in [*lists, *roles] if name]


def fit_recipe(recipe: Recipe, options: Mapping[str, str | None], table: Table) -> Recipe:
    """Fold in the options (target, date, id), and spell every name as the table does.

    A recipe that recognises a family of files may speak of columns that this one lacks. In any other,
    such a name is a slip.
    """
    given = {role: name for role, name in options.items() if name}
    target = given.get("target", recipe.target)
    if target is None:
        raise InvalidOption(f"Say which column to predict, with --target. There are: {_listing(table)}.")
    require_columns(table, [target, *given.values(), *([] if recipe.recognise else names_in(recipe))])
    if recipe.target and name_key(target) != name_key(recipe.target):
        recipe = recipe.model_copy(update={"link": None, "currency": ""})
    recipe = _respelled(recipe.model_copy(update=given), table)
    roles = [name for name in (recipe.target, recipe.date, recipe.id) if name]
    if clash := next((name for name in roles if roles.count(name) > 1), None):
        raise InvalidOption(f"{clash!r} can be only one of the target, the date and the id.")
    return recipe.model_copy(update={"drop": tuple(name for name in recipe.drop if name not in roles)})


def require_columns(table: Table, names: Iterable[str]) -> None:
    for name in names:
        if not table.find(name):
            hint = did_you_mean(name, list(table.columns)) or f" There are: {_listing(table)}."
            raise InvalidOption(f"The sales have no column {name!r}.{hint}")


def _respelled(recipe: Recipe, table: Table) -> Recipe:
    spelled = {name: table.find(name) for name in names_in(recipe)}
    update: dict[str, object] = {
        "columns": {spelled[name]: told for name, told in recipe.columns.items() if spelled[name]}
    }
    for role in ("target", "id", "date", "group"):
        update[role] = spelled.get(getattr(recipe, role))
    for role in ("drop", "keep", "keys", "ask_for"):
        update[role] = tuple(filter(None, map(spelled.get, getattr(recipe, role))))
    return recipe.model_copy(update=update)


def _listing(table: Table, most: int = 100) -> str:
    return ", ".join([name[:40] for name in table.columns][:most] + ["..."] * (len(table.columns) > most))
