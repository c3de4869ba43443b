"""Past sales, ready to learn from. Their cells are made by the code that serving uses."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self, TypedDict, Unpack

import numpy as np

from hammerprice.arrays import Cells, Floats, Integers, Mask
from hammerprice.errors import InvalidRows, Problem, UnfitData
from hammerprice.lots import LotReader, Lots, read_cells
from hammerprice.parts.features import DAYS_A_YEAR
from hammerprice.schema import Column, Schema, Target, Value
from hammerprice.tables.lookup import Lookup
from hammerprice.tables.reading import read_table
from hammerprice.tables.table import Table
from hammerprice.values import DecimalMark, quote
from training.loading.inference import ALWAYS_BLANK, DROPPED, Inferred, infer_columns
from training.loading.rows import usable_rows
from training.loading.sources import (
    Sources,
    all_shipped,
    differing_columns,
    fit_recipe,
    names_in,
    recognised_recipe,
    require_columns,
)
from training.loading.targets import choose_link, has_target, yes_no_labels
from training.recipe import ColumnRecipe, Recipe, load_recipe

LINES_SHOWN = 5
FEWEST_RECENT = 100  # sales; a window that holds fewer is widened
AS_LABELS = 'If the column holds labels, give it kind = "category" in a recipe; --drop leaves it out.'


class Options(TypedDict, total=False):
    """What the caller may say on top of the recipe. `day_first` and `decimal` hold for every column."""

    target: str | None
    date: str | None
    id: str | None
    lookup: Path | None
    day_first: bool | None
    decimal: DecimalMark | None
    learner: str | None
    drop: Sequence[str] | None  # these two add to the recipe's lists
    keep: Sequence[str] | None


@dataclass(frozen=True)
class Sales:
    schema: Schema
    cells: Cells  # oldest first, where there is a date
    target: Floats  # as in the file, not through the link; 0 and 1 for no and yes
    ids: list[Value] | None
    digest: str
    recipe: Recipe  # the one chosen, with the options and what was inferred of id, date and link folded in
    notes: tuple[str, ...] = ()  # sentences for the user

    def __len__(self) -> int:
        return len(self.target)

    @property
    def days(self) -> Floats | None:
        date = self.schema.date_column
        return None if date is None else self.cells[:, self.schema.position(date)]

    def take(self, rows: Integers | Mask | slice) -> Self:
        ids = self.ids and [self.ids[row] for row in np.arange(len(self))[rows].tolist()]
        return replace(self, cells=self.cells[rows], target=self.target[rows], ids=ids)

    def under(self, **settings: object) -> Self:
        """The same sales, with those settings in their recipe. None of them may bear on reading."""
        return replace(self, recipe=self.recipe.model_copy(update=settings))

    def recent(self) -> Self:
        """Those that the recipe's `recent_years` lets a model learn from."""
        days, years = self.days, self.recipe.recent_years
        if days is None or years is None:
            return self
        return self.take(days >= min(days[-1] - years * DAYS_A_YEAR, days[-FEWEST_RECENT:][0]))

    def without(self, names: Collection[str]) -> "Sales":
        """As if the recipe had dropped these columns, which must not hold the sale date."""
        schema = self.schema
        kept = [at for at, name in enumerate(schema.names) if name not in names]
        schema = replace(
            schema,
            columns=tuple(schema.columns[at] for at in kept),
            group_column=None if schema.group_column in names else schema.group_column,
            key_columns=tuple(name for name in schema.key_columns if name not in names),
            ask_for=tuple(name for name in schema.ask_for if name not in names),
            ignored=(*schema.ignored, *((name, DROPPED) for name in names)),
        )
        sales = replace(self, schema=schema, cells=self.cells.take(kept, axis=1))
        return replace(sales, digest=_digest(sales)).under(drop=(*self.recipe.drop, *names))


def load_sales(
    files: Sequence[Path], *, recipe: str | Path | Recipe | None = None, **options: Unpack[Options]
) -> Sales:
    """With no recipe, a shipped one is used if it recognises the columns."""
    if not files:
        raise UnfitData("There are no sales to learn from. Give at least one file.")
    chosen = load_recipe(recipe) if isinstance(recipe, str | Path) else recipe
    expected = [name for each in ([chosen] if chosen else all_shipped().values()) for name in names_in(each)]
    expected += filter(None, _roles(options).values())
    return _sales([(str(file), read_table(Path(file), expected=expected)) for file in files], chosen, options)


def sales_from_table(table: Table, recipe: Recipe | None = None, **options: Unpack[Options]) -> Sales:
    return _sales([("the table", table)], recipe, options)


def _roles(options: Options) -> dict[str, str | None]:
    return {"target": options.get("target"), "date": options.get("date"), "id": options.get("id")}


def _amended(recipe: Recipe, options: Options, table: Table) -> Recipe:
    drop, keep = options.get("drop") or (), options.get("keep") or ()
    require_columns(table, [*drop, *keep])
    learner = options.get("learner") or recipe.learner
    return recipe.model_copy(
        update={"learner": learner, "drop": (*recipe.drop, *drop), "keep": (*recipe.keep, *keep)}
    )


def _sales(tables: Sequence[tuple[str, Table]], recipe: Recipe | None, options: Options) -> Sales:
    recipe, notes = (recipe, []) if recipe else recognised_recipe(tables[0][1])
    notes += [note for name, table in tables for note in _skipped_notes(name, table)]
    sources = Sources.merge(tables, names_in(recipe))
    if sources.table.problems:
        raise sources.refusal(sources.table.problems)
    recipe = fit_recipe(_amended(recipe, options, sources.table), _roles(options), sources.table)
    notes += differing_columns(tables, recipe)
    sources, recipe = _with_target(sources, recipe, notes)
    sources, inferred = _inferred(sources, recipe, options, notes)
    schema = _schema(inferred, recipe)
    if recipe.recent_years and not schema.date_column:
        raise UnfitData("The recipe's `recent_years` needs the date of sale. Name its column with --date.")
    lots, target = _read(sources, schema, recipe)
    rows = usable_rows(sources, schema, recipe, lots, target, notes)
    schema = replace(schema, target=_linked(schema.target, target[rows], recipe, notes))
    found = {"id": schema.id_column, "date": schema.date_column, "link": schema.target.link}
    ids = list(lots.ids) if schema.id_column else None
    sales = Sales(schema, lots.cells, target, ids, "", recipe.model_copy(update=found), tuple(notes)).take(
        rows
    )
    return replace(sales, digest=_digest(sales))


def _skipped_notes(name: str, table: Table) -> list[str]:
    notes = [f"Skipped in {name}, {skipped}." for skipped in table.skipped[:LINES_SHOWN]]
    more = len(table.skipped) - LINES_SHOWN
    return notes + [f"Skipped {more:,} more such lines in {name}."] * (more > 0)


def _with_target(sources: Sources, recipe: Recipe, notes: list[str]) -> tuple[Sources, Recipe]:
    """Keep the rows that have a target, before anything is inferred from notes and unsold lots."""
    name = recipe.target or ""
    raw, told = sources.table.columns[name], recipe.columns.get(name, ColumnRecipe())
    labels = told.order or (told.kind != "number" and yes_no_labels(raw)) or ()
    given = has_target(raw, labels)
    if not len(given):
        raise UnfitData("There are no rows below the header.")
    if not given.any() or len(labels) not in (0, 2):
        raise UnfitData(
            f"The target {name!r} must hold numbers, or yes and no; its first value is {quote(raw[0])}. "
            f'For two other labels, write in a recipe: columns."{name}".order = ["the no", "the yes"]'
        )
    notes += sources.left_out(~given, f"without a usable {name}")
    told = told.model_copy(update={"kind": "category" if labels else "number", "order": tuple(labels)})
    return sources.take(given), recipe.model_copy(update={"columns": recipe.columns | {name: told}})


def _inferred(
    sources: Sources, recipe: Recipe, options: Options, notes: list[str]
) -> tuple[Sources, Inferred]:
    infer = partial(
        infer_columns,
        recipe=recipe,
        files=sources.files,
        day_first=options.get("day_first"),
        decimal=options.get("decimal"),
    )
    try:
        inferred = infer(sources.table)
        if path := options.get("lookup"):  # inferred before, to know what is blank; and after, for new labels
            sources = _looked_up(sources, inferred, recipe, Path(path), notes)
            inferred = infer(sources.table)
    except InvalidRows as error:
        raise sources.refusal(error.problems) if len(sources.names) > 1 else error from None
    notes += inferred.notes
    return sources, inferred


def _looked_up(sources: Sources, inferred: Inferred, recipe: Recipe, path: Path, notes: list[str]) -> Sources:
    lookup = Lookup.read(path, sources.table)
    empty = [Column(name, "category") for name, why in inferred.ignored.items() if why == ALWAYS_BLANK]
    inputs = [column for column in inferred.columns if column.name != recipe.target]
    table, counts = lookup.fill(sources.table, inputs + empty)
    filled = ", ".join(f"{count:,} in {name}" for name, count in counts.items() if count)
    notes.append(f"Blanks filled from {path}, joined on {lookup.key}: {filled or 'none'}.")
    if unused := [name for name in lookup.side.columns if not table.find(name)]:
        notes.append(f"Not used from {path}, as the sales have no such columns: {', '.join(unused)}.")
    return replace(sources, table=table)


def _schema(inferred: Inferred, recipe: Recipe) -> Schema:
    columns = {column.name: column for column in inferred.columns}
    target = columns.pop(recipe.target or "")
    if not columns:
        ignored = "".join(f" {name}: {why}." for name, why in inferred.ignored.items())
        raise UnfitData(f"No column is left to predict {target.name!r} from.{ignored}")
    if inferred.date_column and inferred.date_column not in columns:
        raise UnfitData(f"The date column {inferred.date_column!r} is always blank. Fill it, or remove it.")
    return Schema(
        tuple(columns.values()),
        Target(replace(target, ordered=False), recipe.link or "identity", recipe.currency),
        inferred.id_column,
        inferred.date_column,
        recipe.group if recipe.group in columns else None,
        tuple(name for name in recipe.keys if name in columns),
        tuple(name for name in recipe.ask_for if name in columns),
        tuple(inferred.ignored.items()),
    )


def _read(sources: Sources, schema: Schema, recipe: Recipe) -> tuple[Lots, Floats]:
    def with_cure(problem: Problem) -> Problem:
        guessed = problem.column in schema.names and problem.column != schema.date_column
        told = recipe.columns.get(problem.column or "", ColumnRecipe())
        if guessed and not told.kind and problem.message.startswith("Expected a"):
            return replace(problem, message=f"{problem.message} {AS_LABELS}")
        return problem

    lots = LotReader(schema).read(sources.table)
    target, problems = read_cells(schema.target.column, sources.table, schema.target.column.name)
    if lots.problems or problems:
        raise sources.refusal([*map(with_cure, lots.problems), *problems])
    return lots, target


def _linked(target: Target, values: Floats, recipe: Recipe, notes: list[str]) -> Target:
    target = replace(target, never_negative=bool(values.min() >= 0))
    if recipe.link or target.is_yes_no:
        return target
    positive = values[values > 0]
    is_signed = np.mean(values < 0) > 0.05
    if len(positive) < len(values) and not is_signed and choose_link(positive) == "log":
        notes.append(
            f"{target.column.name} is learned as it is, since {len(values) - len(positive):,} of its values "
            'are not above zero. If those are unsold lots, blank them or set link = "log" in a recipe.'
        )
    return replace(target, link=choose_link(values))


def _digest(sales: Sales) -> str:
    digest = hashlib.sha256(repr((sales.schema.columns, sales.schema.target)).encode())
    digest.update(np.ascontiguousarray(sales.cells).data)
    digest.update(sales.target.data)
    return digest.hexdigest()
