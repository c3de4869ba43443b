"""Settle a column's decimal mark, day order and unit from all of its values, or say that they cannot be."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import median
from typing import TypeVar

import numpy as np

from hammerprice.errors import InvalidRows, Problem
from hammerprice.schema import Column
from hammerprice.tables.table import RawColumn, Table
from hammerprice.units import is_harmless, unit_key
from hammerprice.values import DecimalMark, Unreadable, parse_day, parse_number, parse_quantity, quote

Way = TypeVar("Way")

MARKS: tuple[DecimalMark, DecimalMark] = (".", ",")
DAY_ORDERS = (True, False)
NUMBERS_TO_JUDGE = 50
LARGEST_FRACTION = 2  # a column whose usual number is above this does not hold fractions

_SHAPE = str.maketrans("23456789", "11111111")
_MONEY = re.compile(r"[$€£¥₹]")


def readings(parse: Callable[[object, Way], float], value: object, ways: Iterable[Way]) -> dict[Way, float]:
    """What the value means under each way of reading that fits it."""
    found = {}
    for way in ways:
        try:
            found[way] = parse(value, way)
        except Unreadable:
            continue
    return found


def is_number(value: object) -> bool:
    """Under either decimal mark."""
    return bool(readings(parse_number, value, MARKS[:1]) or readings(parse_number, value, MARKS[1:]))


def settle_day_order(table: Table, name: str) -> bool | None:
    """Whether the day comes first. None where no date in the column depends on it."""
    texts = [value for value in table.columns[name].values if isinstance(value, str)]
    order, unclear = _vote(parse_day, texts, DAY_ORDERS)
    if order is None and unclear:
        cause = "may be day/month or month/day, and no other date in the column settles it"
        raise _ambiguous(table, name, unclear[0], f"{cause}. Give --day-first or --month-first (day_first).")
    return order


def settle_decimals(table: Table, names: Iterable[str]) -> dict[str, DecimalMark]:
    """Each column's decimal mark: by its own values, else by those of the other columns or the separator."""
    votes = {name: _decimal_vote(table.columns[name].values) for name in names}
    shown = {mark for mark, _ in votes.values() if mark}
    usual = next(iter(shown)) if len(shown) == 1 else "." if table.separator == "," and not shown else None
    for name, (mark, unclear) in votes.items():
        if unclear and not mark and not usual:
            cause = "may hold a decimal mark or a thousands separator, and nothing in the file settles it"
            raise _ambiguous(table, name, unclear[0], f"{cause}. Give --decimal . or --decimal , (decimal).")
    return {name: mark or usual or "." for name, (mark, _) in votes.items()}


def settle_unit(column: Column, raw: RawColumn) -> Column:
    """With the unit that most of its numbers have. Those with another are then refused when they are read."""
    shapes: dict[str, str] = {}  # the unit of each, so that few values are parsed
    rows: Counter[str] = Counter()
    bare: list[float] = []
    for value, count in zip(raw.values, raw.counts().tolist(), strict=True):
        shape = value.translate(_SHAPE) if isinstance(value, str) and not value.isdigit() else ""
        if shape not in shapes or (not shapes[shape] and len(bare) < NUMBERS_TO_JUDGE):
            number, shapes[shape] = _quantity(value, column.decimal)
            if abs(number) > 0 and not shapes[shape]:
                bare.append(abs(number))
        if shapes[shape]:
            rows[shapes[shape]] += count
    # An unknown word is a unit only if no number goes without: "5 seats", but not "500 not sold".
    units = [unit for unit, _ in rows.most_common() if is_harmless(unit) or not bare]
    by_key: Counter[str] = Counter()
    for unit in units:
        by_key[unit_key(unit)] += rows[unit]
    return replace(
        column,
        unit=max(units, key=lambda unit: by_key[unit_key(unit)], default=""),
        takes_percent=not bare or median(bare) <= LARGEST_FRACTION,
    )


def _quantity(value: object, decimal: DecimalMark) -> tuple[float, str]:
    try:
        return parse_quantity(value, decimal)
    except Unreadable:  # reported with its line when the cells are made
        return 0, ""


def _decimal_vote(values: Iterable[object]) -> tuple[DecimalMark | None, list[str]]:
    shapes = {value.translate(_SHAPE): value for value in values if isinstance(value, str)}
    mark, unclear = _vote(parse_number, shapes.values(), MARKS)
    if mark is None and unclear and _are_thousands(unclear, shapes):
        mark = "." if "," in unclear[0] else ","
    return mark, unclear


def _are_thousands(unclear: list[str], shapes: Iterable[str]) -> bool:
    """Money has no third decimal. And whoever pads 9.5 to 9.500 would not leave 950 bare."""
    if len({"," in text for text in unclear}) > 1:
        return False
    padded = any(re.search(r"[.,]\d\d0", text) for text in unclear)
    bare = any(re.fullmatch(r"[^\d.,]*1\d\d?[^\d.,]*", shape) for shape in shapes)
    return (padded and bare) or any(map(_MONEY.search, unclear))


def _vote(
    parse: Callable[[object, Way], float], texts: Iterable[str], ways: Iterable[Way]
) -> tuple[Way | None, list[str]]:
    """The way that most texts insist on, if any does; and the texts whose meaning depends on it."""
    votes: Counter[Way] = Counter()
    unclear = []
    for text in texts:
        found = readings(parse, text, ways)
        if len(found) == 1:
            votes.update(found.keys())
        elif found and min(found.values()) < max(found.values()):
            unclear.append(text)
    return next((way for way, _ in votes.most_common(1)), None), unclear


def _ambiguous(table: Table, name: str, text: str, why: str) -> InvalidRows:
    raw = table.columns[name]
    row = int(np.argmax(raw.index == raw.values.index(text)))
    return InvalidRows([Problem(row, name, f"{quote(text)} {why}", table.line(row))])
