"""What a model accepts: its columns, and what a value in each of them means."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from hammerprice.arrays import Cells, Floats
from hammerprice.errors import InvalidOption
from hammerprice.suggestions import LEAST_SIMILARITY, did_you_mean, nearest
from hammerprice.units import PERCENT, is_harmless, unit_key
from hammerprice.values import (
    FLOAT32_MAX,
    YES_NO,
    DecimalMark,
    Unreadable,
    day_of_period,
    format_day,
    label_key,
    name_key,
    parse_day,
    parse_label,
    parse_quantity,
    quote,
)

Kind = Literal["number", "date", "category"]
Link = Literal["log", "identity"]
Value = str | int | float | None  # a cell as the caller would write it

UNSEEN = -1.0  # the cell of a label that no training sale had; unlike a blank, it is never filled in
MAX_LABEL_LENGTH = 1_000
DAY_RANGE = (-719_162, 2_932_896)  # the years 1 to 9999


@dataclass(frozen=True)
class Column:
    """One source column. `read` is the only place where a raw value becomes a cell."""

    name: str
    kind: Kind
    title: str = ""  # the readable name, where the recipe gives one
    labels: tuple[str, ...] = ()  # a category's code is its label's position here
    ordered: bool = False
    decimal: DecimalMark = "."
    day_first: bool | None = None
    takes_periods: bool = False  # training's dates were months or years, so those are read too
    blank_below: float | None = None
    blank_values: tuple[float, ...] = ()
    unit: str = ""  # the unit or currency that training's numbers were written with, if any
    takes_percent: bool = True  # not where training had numbers such as 40, which 40% would not be

    @property
    def label(self) -> str:
        return self.title or self.name

    @cached_property
    def codes(self) -> dict[str, float]:
        return {key: float(code) for code, key in enumerate(self._keys)}

    @cached_property
    def _keys(self) -> list[str]:
        return [label_key(label) for label in self.labels]

    @cached_property
    def _answers(self) -> dict[str, float]:
        """Where the labels are a yes and a no, the codes of the other ways to say them."""
        for pair in YES_NO:
            has_both = pair != ("0", "1") and self.codes.keys() >= set(pair)  # 0 and 1 may go on to 2
            if has_both or self.codes.keys() <= set(pair):
                return {each[at]: self.codes.get(pair[at], UNSEEN) for each in YES_NO for at in (0, 1)}
        return {}

    def suggest(self, label: str) -> str:
        """A sentence to append, with its leading space, that names the nearest known label."""
        at, similarity = nearest(label_key(label), self._keys)
        if similarity >= LEAST_SIMILARITY:
            return f" Did you mean {self.labels[at]!r}?"
        return f" The nearest is {self.labels[at]!r}." if similarity else ""

    def read(self, value: object) -> float:
        if self.kind == "date":
            return parse_day((self.takes_periods and day_of_period(value)) or value, self.day_first)
        if self.kind == "number":
            number, unit = parse_quantity(value, self.decimal)
            if unit:
                self._check_unit(unit, value)
            too_low = self.blank_below is not None and number < self.blank_below
            return math.nan if too_low or number in self.blank_values else number
        label = parse_label(value)
        if label is None:
            return math.nan
        if len(label) > MAX_LABEL_LENGTH:
            raise Unreadable(f"The text is longer than {MAX_LABEL_LENGTH:,} characters. Shorten it.")
        key = label_key(label)
        return self.codes[key] if key in self.codes else self._answers.get(key, UNSEEN)

    def _check_unit(self, unit: str, value: object) -> None:
        if not self.takes_percent and unit_key(unit) == PERCENT:
            raise Unreadable(
                f"{quote(value)} is a fraction (40% is 0.4), but the column has numbers such as 40. "
                "Write all of its numbers one way."
            )
        if self.unit and unit != self.unit and unit_key(unit) != unit_key(self.unit):
            raise Unreadable(
                f"Expected a number in {quote(self.unit)}, as the column has them, not {quote(value)}. "
                "Convert it or leave it blank."
            )
        if not self.unit and not is_harmless(unit):
            raise Unreadable(
                f"Expected a number alone, not {quote(value)}: {quote(unit)} may change what it means. "
                "Write just the number, in full, or leave it blank."
            )

    def show(self, cell: float) -> Value:
        """The way back from `read`. An unseen label's text is not in its cell, so it shows as blank."""
        if math.isnan(cell):
            return None
        if self.kind == "category":
            return None if cell == UNSEEN else self.labels[int(cell)]
        return format_day(cell) if self.kind == "date" else plain_number(cell)

    def read_as(self, day_first: bool | None, decimal: DecimalMark | None) -> "Column":
        """The same column under the caller's explicit options."""
        return replace(
            self,
            day_first=self.day_first if day_first is None else day_first,
            decimal=decimal or self.decimal,
        )


def plain_number(number: float) -> int | float:
    """2004 rather than 2004.0."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


@dataclass(frozen=True)
class Target:
    """What is predicted. A yes/no target is a category whose labels are (no, yes)."""

    column: Column
    link: Link = "identity"
    currency: str = ""
    never_negative: bool = False  # no sale's was, so without a link an answer stops at zero

    @property
    def is_yes_no(self) -> bool:
        return self.column.kind == "category"

    def to_score(self, target: Floats) -> Floats:
        return np.log(target) if self.link == "log" else target

    def from_score(self, score: Floats) -> Floats:
        if self.link == "log":
            return np.exp(score)
        return np.maximum(score, 0) if self.never_negative else score


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]  # one cell each, in this order
    target: Target
    id_column: str | None = None
    date_column: str | None = None
    group_column: str | None = None  # the broadest kind of lot, such as the product group
    key_columns: tuple[str, ...] = ()  # what names the kind of lot, narrowest first
    ask_for: tuple[str, ...] = ()  # what a person usually knows; a form shows these first
    ignored: tuple[tuple[str, str], ...] = ()  # (name, why): known to the model but not read

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def known_names(self) -> tuple[str, ...]:
        """Every column that a row may hold without a warning."""
        others = [self.target.column.name, self.id_column, *(name for name, _ in self.ignored)]
        return tuple(dict.fromkeys([*self.names, *(name for name in others if name is not None)]))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        loose = {name_key(name): name for name in reversed(self.known_names)}
        return loose | {name: name for name in self.known_names}

    def match(self, spelling: str) -> str | None:
        """The known column that the caller means by this spelling."""
        return self._spellings.get(spelling) or self._spellings.get(name_key(spelling))

    def position(self, spelling: str) -> int:
        """Where a column's cell stands in a row."""
        name = self.match(spelling)
        if name in self.names:
            return self.names.index(name)
        if name is not None:
            raise InvalidOption(f"The model does not read {name!r}. Choose one of its input columns.")
        raise InvalidOption(f"The model has no column {spelling[:80]!r}.{did_you_mean(spelling, self.names)}")

    def __getitem__(self, spelling: str) -> Column:
        return self.columns[self.position(spelling)]

    def holds(self, cells: Cells) -> bool:
        """Whether stored cells are safe for kernels, which use a label's code as an index unchecked."""
        if cells.ndim != 2 or cells.shape[1] != len(self.columns):
            return False
        bounds = {"number": (-FLOAT32_MAX, FLOAT32_MAX), "date": DAY_RANGE}
        least, most = np.array([bounds.get(c.kind, (UNSEEN, len(c.labels) - 1)) for c in self.columns]).T
        return not ((cells < least).any() or (cells > most).any())
