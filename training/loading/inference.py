"""Decide what each column of a table of sales is. Whatever the recipe says comes first."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import cast

import numpy as np

from hammerprice.arrays import Integers
from hammerprice.errors import UnfitData
from hammerprice.lots import read_cells
from hammerprice.schema import Column, Kind
from hammerprice.tables.table import RawColumn, Table
from hammerprice.units import is_unit, unit_key
from hammerprice.values import (
    DecimalMark,
    Unreadable,
    day_of_period,
    is_amount,
    is_blank,
    label_key,
    parse_day,
    parse_label,
    quote,
    unit_of,
)
from training.loading import names
from training.loading.notation import (
    DAY_ORDERS,
    is_number,
    readings,
    settle_day_order,
    settle_decimals,
    settle_unit,
)
from training.recipe import ColumnRecipe, Recipe

IDENTIFIER, ALWAYS_BLANK, DROPPED = "identifier", "always blank", "dropped"
AS_NUMBERS = 'give it kind = "number" in a recipe'

SAMPLE_ROWS = 4_000
PLACEHOLDER_SALES = 5
STRAY_SHARE = 0.05  # up to this share of other text, a column still holds numbers or dates
STRAY_WORDS = 3  # so it does with this few forms of text, such as "unknown", in under half of the rows
FEW_LEVELS = 10  # this few different numbers, with text among them, do as well as labels
MOST_UNITS = 3  # more unknown words are not units: "310 G", "12 Main St"
ROWS_TO_JUDGE = 20  # among fewer rows, every label may be unique by chance

# What people put around a number that they are unsure of: ~3200, ca. 3200, 3200+, 3200 (est.)
HEDGE = re.compile(
    r"^(?:[~≈<>]=?|(?:ca|approx|about|est|over|under)\.?) ?|(?:[+*?]| ?\([^\d()]+\))$", re.IGNORECASE
)
DIGITS = re.compile(r"\d[\d.,]*")


@dataclass(frozen=True)
class Inferred:
    columns: tuple[Column, ...]  # the target among them
    ignored: dict[str, str]  # why, by name
    id_column: str | None
    date_column: str | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Evidence:
    """What a column's filled rows look like."""

    name: str
    sample: Sequence[tuple[object, int]]  # values of evenly spread rows, with their counts
    filled: int
    uniqueness: float  # different values per filled row, within each file
    counts_rows: bool  # it runs 0, 1, 2... or 1, 2, 3...

    @property
    def is_whole(self) -> bool:
        """Every row has a value of its own."""
        return self.uniqueness >= 0.99 and self.filled >= ROWS_TO_JUDGE

    def share(self, test: Callable[[object], object]) -> float:
        passing = sum(count for value, count in self.sample if test(value))
        return passing / sum(count for _, count in self.sample)


def infer_columns(
    table: Table,
    recipe: Recipe,
    files: Integers,
    *,
    day_first: bool | None = None,
    decimal: DecimalMark | None = None,
) -> Inferred:
    """`files` numbers the file that each row came from. The table's names are spelled as the recipe's."""
    ignored = dict.fromkeys(recipe.drop, DROPPED)
    evidence = {
        name: _evidence(name, raw, files) for name, raw in table.columns.items() if name not in ignored
    }
    kinds: dict[str, Kind] = {}
    notes: list[str] = []
    named_as_ids = names.identifiers(list(table.columns))
    for name, seen in evidence.items():
        kind = _declared_kind(name, recipe) or _kind(seen, name in named_as_ids, notes)
        if kind in (IDENTIFIER, ALWAYS_BLANK):
            ignored[name] = kind
        elif seen.filled or (kind == "category" and _labels(table.columns[name], ())):  # NA is a label
            kinds[name] = cast(Kind, kind)
        else:
            ignored[name] = ALWAYS_BLANK
    ids = [
        seen for name, seen in evidence.items() if ignored.get(name) == IDENTIFIER and name in named_as_ids
    ]
    dates = [evidence[name] for name, kind in kinds.items() if kind == "date"]
    years = [name for name, kind in kinds.items() if kind == "number" and _may_be_sale_years(evidence[name])]
    periods = {seen.name for seen in dates if _holds_periods(seen)}
    columns = _columns(table, kinds, recipe, day_first, decimal)
    return Inferred(
        tuple(replace(column, takes_periods=column.name in periods) for column in columns),
        ignored,
        recipe.id or next((seen.name for seen in ids if seen.uniqueness >= 0.99), None),
        recipe.date or _sale_date(dates, periods, years, len(table), notes),
        tuple(notes),
    )


def _evidence(name: str, raw: RawColumn, files: Integers) -> Evidence:
    filled = ~np.array([is_blank(value) for value in raw.values], bool)[raw.index]
    codes, files = raw.index[filled], files[filled]
    spread = codes[:: len(codes) // SAMPLE_ROWS + 1]
    sample = [(raw.values[code], count) for code, count in Counter(spread.tolist()).items()]
    different = sum(
        np.count_nonzero(np.bincount(codes[files == file])) for file in range(files.max(initial=0) + 1)
    )
    start = [str(raw[row]).removesuffix(".0") for row in range(min(len(raw.index), ROWS_TO_JUDGE))]
    counts_rows = any(start == [str(first + n) for n in range(ROWS_TO_JUDGE)] for first in (0, 1))
    return Evidence(name, sample, len(codes), int(different) / max(len(codes), 1), counts_rows)


def _declared_kind(name: str, recipe: Recipe) -> str | None:
    told = recipe.columns.get(name, ColumnRecipe())
    if name == recipe.id:
        return IDENTIFIER
    if name == recipe.date:
        return "date"
    if told.kind:
        return told.kind
    if told.order or name in recipe.keys or name == recipe.group:
        return "category"
    if name == recipe.target or told.blank_values or told.blank_below is not None:
        return "number"
    return None


def _kind(seen: Evidence, named_as_id: bool, notes: list[str]) -> str:
    if not seen.filled:
        return ALWAYS_BLANK
    if (seen.counts_rows and seen.is_whole) or (named_as_id and seen.uniqueness > 0.5):
        if names.words(seen.name) == ["lot"] and seen.uniqueness < 0.99:
            notes.append(f"{seen.name} is taken for the lot's number. If it is a size, {AS_NUMBERS}.")
        return IDENTIFIER
    if _holds_dates(seen):
        return "date"
    if not names.is_code(seen.name) and _holds_numbers(seen, notes):
        return "number"
    return IDENTIFIER if seen.uniqueness > 0.95 and seen.filled >= ROWS_TO_JUDGE else "category"


def _holds_dates(seen: Evidence) -> bool:
    numbers_count = any(word.endswith("date") or word == "datum" for word in names.words(seen.name))

    def is_date(value: object) -> bool:
        return (numbers_count or isinstance(value, date) or not is_number(value)) and _is_day(value)

    def is_month(value: object) -> bool:
        return bool(day_of_period(value)) and not is_number(value)

    if seen.share(is_date) > 0.5:
        return True
    # 2011-12 may be a season or an auction's number, so months need a fitting name and no exception.
    return (
        names.may_date_the_sale(seen.name) and seen.share(lambda each: is_month(each) or is_date(each)) == 1
    )


def _is_day(value: object) -> bool:
    return bool(readings(parse_day, value, DAY_ORDERS))


def _may_be_sale_years(seen: Evidence) -> bool:
    return names.may_date_the_sale(seen.name) and seen.share(day_of_period) > 0.5


def _holds_periods(seen: Evidence) -> bool:
    """Of a date column: whether it has months or years. One with no days either is refused as a whole."""

    def is_odd(value: object) -> bool:
        return is_number(value) and not _is_day(value) and not day_of_period(value)

    if seen.share(is_odd) > 0.5:
        odd = next(value for value, _ in seen.sample if is_odd(value))
        raise UnfitData(
            f"The date column {seen.name!r} holds numbers such as {quote(odd)}, which are no "
            "days, months or years. Write them as in 2012-03-26, 2012-03 or 2012, or leave out --date."
        )
    return seen.share(day_of_period) > STRAY_SHARE


def _holds_numbers(seen: Evidence, notes: list[str]) -> bool:
    """Odd cells do not make labels of a column of numbers: they are refused when it is read."""
    numbers, hedged, strays = Counter[object](), Counter[str](), Counter[str]()
    for value, count in seen.sample:
        if is_number(value):
            numbers[value] += count
        else:
            text = str(value).strip()
            (hedged if is_amount(HEDGE.sub("", text)) else strays)[text] += count
    figures = numbers.total() + hedged.total()
    texts = (value for value in numbers if isinstance(value, str) and not value.isdigit())
    units = {unit_key(unit_of(text)) for text in texts} - {""}
    if strays.total() >= figures or sum(not is_unit(unit) for unit in units) > MOST_UNITS:
        return False
    few_rows = strays.total() + hedged.total() <= max(2, STRAY_SHARE * numbers.total())
    odd = quote(min(strays or hedged, default=""))
    forms = {DIGITS.sub("0", text.lower()) for text in strays}
    if len(forms) > STRAY_WORDS and strays.total() > max(2, STRAY_SHARE * figures):
        notes.append(
            f"{seen.name} is not read as numbers, since {strays.total() / (strays.total() + figures):.0%} "
            f"of its values are text such as {odd}. If it should be, correct those and {AS_NUMBERS}."
        )
        return False
    levels = len(numbers) + len(hedged)
    if (strays or hedged) and levels <= (FEW_LEVELS if few_rows else 3 * FEW_LEVELS):
        notes.append(f"{seen.name} is read as labels, since it holds {odd} among its numbers.")
        return False
    if len(units) > 1 and levels <= FEW_LEVELS:
        notes.append(f"{seen.name} is read as labels, since its few numbers differ in their units.")
        return False
    return True


def _sale_date(
    dates: Sequence[Evidence], periods: Set[str], years: Sequence[str], rows: int, notes: list[str]
) -> str | None:
    named = [seen.name for seen in dates if seen.filled >= 0.9 * rows and names.may_date_the_sale(seen.name)]
    named = [name for name in named if name not in periods] or named
    if len(named) == 1:
        return named[0]
    if likely := [*(seen.name for seen in dates), *years]:
        which = likely[0] if len(likely) == 1 else f"one of {', '.join(likely)}"
        notes.append(f"No column is clearly the date of the sale. If {which} is, name it with --date.")
    return None


def _columns(
    table: Table,
    kinds: Mapping[str, Kind],
    recipe: Recipe,
    day_first: bool | None,
    decimal: DecimalMark | None,
) -> tuple[Column, ...]:
    told = {name: recipe.columns.get(name, ColumnRecipe()) for name in kinds}
    unsettled = [
        name for name, kind in kinds.items() if kind == "number" and not (told[name].decimal or decimal)
    ]
    marks = settle_decimals(table, unsettled)
    columns = []
    for name, kind in kinds.items():
        own = told[name]
        column = Column(name, kind, own.label, blank_below=own.blank_below, blank_values=own.blank_values)
        if kind == "number":
            column = replace(column, decimal=own.decimal or decimal or marks[name])
            column = _with_placeholders(settle_unit(column, table.columns[name]), table)
        elif kind == "date":
            order = day_first if own.day_first is None else own.day_first
            column = replace(column, day_first=settle_day_order(table, name) if order is None else order)
        else:
            column = replace(column, labels=_labels(table.columns[name], own.order), ordered=bool(own.order))
        columns.append(column)
    return tuple(columns)


def _with_placeholders(column: Column, table: Table) -> Column:
    """A number under `blank_below` that several sales had stands for "unknown". Any other is a slip."""
    if column.blank_below is None:
        return column
    numbers = read_cells(replace(column, blank_below=None), table, column.name)[0]
    low, counts = np.unique(numbers[numbers < column.blank_below], return_counts=True)
    return replace(column, blank_values=(*column.blank_values, *low[counts >= PLACEHOLDER_SALES].tolist()))


def _labels(raw: RawColumn, order: Sequence[str]) -> tuple[str, ...]:
    """The recipe's order, then the other labels alphabetically, each in its most frequent spelling."""
    spellings: Counter[str] = Counter()
    for value, count in zip(raw.values, raw.counts().tolist(), strict=True):
        with suppress(Unreadable):  # reported with its line when the cells are made
            if label := parse_label(value):
                spellings[label] += count
    by_key = {
        label_key(label): label for label in sorted(spellings, key=lambda label: (spellings[label], label))
    }
    listed = {label_key(label): label for label in map(parse_label, order) if label}
    return (*listed.values(), *(by_key[key] for key in sorted(by_key.keys() - listed.keys())))
