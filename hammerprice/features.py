"""From cells to the matrix that every learner sees. Each feature knows the columns it came from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from hammerprice.arrays import Arrays, Cells, Floats, Integers, Matrix, frozen
from hammerprice.errors import DamagedBundle
from hammerprice.jit import kernel
from hammerprice.schema import Schema

DAYS_A_YEAR = 365.2425


class Rule(IntEnum):
    """Bundles store these numbers: add to the end."""

    COPY = 0  # the cell itself; for a date, elapsed days
    LOOK_UP = 1  # by label, in the first of the columns whose table has an entry for the row
    YEAR = 2
    MONTH = 3
    DAY_OF_YEAR = 4
    DAY_OF_WEEK = 5
    AGE = 6  # (date, year made): years between them, stopping at zero


@dataclass(frozen=True)
class Feature:
    name: str
    rule: Rule
    columns: tuple[int, ...]  # positions in the schema
    stands_under: str  # its entry in an explanation: a column's name, or a name of its own such as "age"
    title: str = ""  # the readable form of a name of its own


@dataclass(frozen=True)
class Features:
    """`tables` joins, in the features' order, one table for each column of each LOOK_UP feature.

    A table holds the value for a blank, for an unseen label, and then for each of the column's labels.
    """

    definitions: tuple[Feature, ...]
    tables: Floats
    steps: Integers  # (features, 3): rule, first source, end of sources
    sources: Integers  # (sources, 2): column, start of its table

    @classmethod
    def build(cls, schema: Schema, definitions: Sequence[Feature], tables: Floats) -> "Features":
        steps, sources, start = [], list[tuple[int, int]](), 0
        for feature in definitions:
            _check(schema, feature)
            steps.append((feature.rule, len(sources), len(sources) + len(feature.columns)))
            for column in feature.columns:
                sources.append((column, start))
                if feature.rule == Rule.LOOK_UP:
                    start += 2 + len(schema.columns[column].labels)
        if tables.shape != (start,):
            raise DamagedBundle("The features' tables do not fit the columns' labels.")
        return cls(
            tuple(definitions),
            frozen(tables, np.float64),
            frozen(steps, np.int64).reshape(-1, 3),
            frozen(sources, np.int64).reshape(-1, 2),
        )

    def __len__(self) -> int:
        return len(self.definitions)

    def to_arrays(self) -> Arrays:
        return {"tables": self.tables}

    def derive(self, cells: Cells) -> Matrix:
        matrix = np.empty((len(cells), len(self.definitions)), np.float32)
        _derive(cells, self.steps, self.sources, self.tables, matrix)
        return matrix

    def vary(self, cells: Cells, columns: Sequence[int], points: Floats) -> tuple[Integers, Matrix]:
        """Set `columns` to each of `points` (points, columns) in every row.

        Returns the features that depend on those columns, and their values (rows, those features, points).
        """
        moved = [at for at, feature in enumerate(self.definitions) if set(feature.columns) & set(columns)]
        values = np.empty((len(cells), len(moved), len(points)), np.float32)
        steps = frozen(self.steps[moved], np.int64)
        _vary(cells, np.array(columns, np.int64), points, steps, self.sources, self.tables, values)
        return np.array(moved, np.int32), values


def _check(schema: Schema, feature: Feature) -> None:
    """Kernels check no index, so a bundle's features must fit its schema."""
    kinds = [schema.columns[at].kind if 0 <= at < len(schema.columns) else None for at in feature.columns]
    fits = {Rule.LOOK_UP: set(kinds) == {"category"}, Rule.AGE: len(kinds) == 2}.get(
        feature.rule, len(kinds) == 1
    )
    if None in kinds or not fits:
        raise DamagedBundle(f"The feature {feature.name!r} does not fit the model's columns.")


@kernel
def _calendar(day: float) -> tuple[int, int, int]:
    """The year, month and day of the year (from 1) of a day counted from 1970-01-01."""
    year = math.floor(1970 + day / DAYS_A_YEAR) + 1
    while _new_year(year) > day:
        year -= 1
    day_of_year = int(day) - _new_year(year)
    leap = _new_year(year + 1) - _new_year(year) - 365
    since_march = day_of_year - 59 - leap  # from March on, five months always hold 153 days
    month = (5 * since_march + 2) // 153 + 3 if since_march >= 0 else 1 + (day_of_year >= 31)
    return year, month, day_of_year + 1


@kernel
def _new_year(year: int) -> int:
    past = year - 1
    return 365 * past + past // 4 - past // 100 + past // 400 - 719_162


@kernel
def _value(row: Floats, rule: int, first: int, end: int, sources: Integers, tables: Floats) -> float:
    if rule == Rule.LOOK_UP:
        for source in range(first, end):
            code = row[sources[source, 0]]
            entry: float = tables[sources[source, 1] + (0 if math.isnan(code) else int(code) + 2)]
            if not math.isnan(entry):
                return entry
        return math.nan
    cell: float = row[sources[first, 0]]
    if rule == Rule.COPY or math.isnan(cell):
        return cell
    if rule == Rule.DAY_OF_WEEK:
        return (cell + 3) % 7
    year, month, day_of_year = _calendar(cell)
    if rule == Rule.AGE:
        age: float = year - row[sources[first + 1, 0]]
        return 0.0 if age < 0 else age
    return year if rule == Rule.YEAR else month if rule == Rule.MONTH else day_of_year


@kernel
def _derive(cells: Cells, steps: Integers, sources: Integers, tables: Floats, matrix: Matrix) -> None:
    for row in range(len(cells)):
        own = cells[row]
        for at in range(len(steps)):
            matrix[row, at] = _value(own, steps[at, 0], steps[at, 1], steps[at, 2], sources, tables)


@kernel
def _vary(
    cells: Cells,
    columns: Integers,
    points: Floats,
    steps: Integers,
    sources: Integers,
    tables: Floats,
    values: Matrix,
) -> None:
    for row in range(len(cells)):
        changed = cells[row].copy()
        for point in range(len(points)):
            for at in range(len(columns)):
                changed[columns[at]] = points[point, at]
            for at in range(len(steps)):
                values[row, at, point] = _value(
                    changed, steps[at, 0], steps[at, 1], steps[at, 2], sources, tables
                )
