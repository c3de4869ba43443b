"""From cells to the matrix that every learner sees. Each feature knows the columns it came from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from hammerprice.arrays import Arrays, Cells, Floats, Integers, Matrix, frozen
from hammerprice.errors import DamagedBundle
from hammerprice.jit import kernel, routine
from hammerprice.schema import Schema

DAYS_A_YEAR = 365.2425
CURVE_KNOTS = 6


class Rule(IntEnum):
    """Bundles store these numbers: add to the end."""

    COPY = 0  # the cell itself; for a date, elapsed days
    LOOK_UP = 1  # by label, in the first of the columns whose table has an entry for the row
    DAY_OF_YEAR = 2
    DAY_OF_WEEK = 3
    AGE = 4  # (date, year made, keys...): years between them, from zero; the keys look up a blank year
    CURVES = 5  # (number or date, categories...): the sum of each label's own curve of it
    PAIRS = 6  # (category, categories...): the sum of each label's own value for the first's label


# A feature's first column is read as it is, or this many. Each further column is looked up in a table.
PLAIN_COLUMNS = {Rule.LOOK_UP: 0, Rule.AGE: 2}


@dataclass(frozen=True)
class Feature:
    name: str
    rule: Rule
    columns: tuple[int, ...]  # positions in the schema
    stands_under: str  # its entry in an explanation: a column's name, or a name of its own such as "age"
    title: str = ""  # the readable form of a name of its own

    @property
    def looked_up(self) -> tuple[int, ...]:
        return self.columns[PLAIN_COLUMNS.get(self.rule, 1) :]


@dataclass(frozen=True)
class Features:
    """`tables` joins, in the features' order, one table for each column that a feature looks up.

    A table holds the value for a blank, for an unseen label, and then for each of the column's labels.
    For CURVES it starts with the knots, and each of its values is a row of one for each knot. For PAIRS each
    is a row like a table of the first column.
    """

    definitions: tuple[Feature, ...]
    tables: Floats
    steps: Integers  # (features, 3): rule, first source, end of sources
    sources: Integers  # (sources, 2): a column, and the start of its table or else its number of labels

    @classmethod
    def build(cls, schema: Schema, definitions: Sequence[Feature], tables: Floats) -> "Features":
        steps, sources, start = [], list[tuple[int, int]](), 0
        for feature in definitions:
            _check(schema, feature)
            steps.append((feature.rule, len(sources), len(sources) + len(feature.columns)))
            plain = feature.columns[: PLAIN_COLUMNS.get(feature.rule, 1)]
            sources += [(column, len(schema.columns[column].labels)) for column in plain]
            for column in feature.looked_up:
                sources.append((column, start))
                start += table_size(schema, feature, column)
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


def table_size(schema: Schema, feature: Feature, column: int) -> int:
    entries = 2 + len(schema.columns[column].labels)
    if feature.rule == Rule.PAIRS:
        return entries * (2 + len(schema.columns[feature.columns[0]].labels))
    return (1 + entries) * CURVE_KNOTS if feature.rule == Rule.CURVES else entries


def _check(schema: Schema, feature: Feature) -> None:
    """Kernels check no index, so a bundle's features must fit its schema."""
    kinds = [schema.columns[at].kind if 0 <= at < len(schema.columns) else None for at in feature.columns]
    plain = PLAIN_COLUMNS.get(feature.rule, 1)
    codes = kinds if feature.rule == Rule.PAIRS else kinds[plain:]
    if None in kinds or len(kinds) < max(plain, 1) or set(codes) - {"category"}:
        raise DamagedBundle(f"The feature {feature.name!r} does not fit the model's columns.")


@routine
def _new_year(year: int) -> int:
    past = year - 1
    return 365 * past + past // 4 - past // 100 + past // 400 - 719_162


@routine
def _year_of(day: float) -> int:
    year = math.floor(1970 + day / DAYS_A_YEAR) + 1
    while _new_year(year) > day:
        year -= 1
    return year


@routine
def _entry(code: float) -> int:
    return 0 if math.isnan(code) else int(code) + 2


@routine
def _look_up(row: Floats, first: int, end: int, sources: Integers, tables: Floats) -> float:
    for source in range(first, end):
        entry: float = tables[sources[source, 1] + _entry(row[sources[source, 0]])]
        if not math.isnan(entry):
            return entry
    return math.nan


@routine
def _on_curves(x: float, row: Floats, first: int, end: int, sources: Integers, tables: Floats) -> float:
    total = 0.0
    for source in range(first, end):
        knot = sources[source, 1]
        along = (1 + _entry(row[sources[source, 0]])) * CURVE_KNOTS  # from a knot to the label's value there
        for _ in range(CURVE_KNOTS - 2):
            knot += tables[knot + 1] < x
        share = min(max((x - tables[knot]) / (tables[knot + 1] - tables[knot]), 0.0), 1.0)
        total += (1 - share) * tables[knot + along] + share * tables[knot + along + 1]
    return total


@routine
def _of_pairs(row: Floats, first: int, end: int, sources: Integers, tables: Floats) -> float:
    own, width, total = _entry(row[sources[first, 0]]), 2 + sources[first, 1], 0.0
    for source in range(first + 1, end):
        total += tables[sources[source, 1] + _entry(row[sources[source, 0]]) * width + own]
    return total


@routine
def _value(row: Floats, rule: int, first: int, end: int, sources: Integers, tables: Floats) -> float:
    if rule == Rule.LOOK_UP:
        return _look_up(row, first, end, sources, tables)
    if rule == Rule.PAIRS:
        return _of_pairs(row, first, end, sources, tables)
    cell: float = row[sources[first, 0]]
    if rule == Rule.COPY or math.isnan(cell):
        return cell
    if rule == Rule.CURVES:
        return _on_curves(cell, row, first + 1, end, sources, tables)
    if rule == Rule.DAY_OF_WEEK:
        return (cell + 3) % 7
    if rule == Rule.DAY_OF_YEAR:
        return cell - _new_year(_year_of(cell)) + 1
    made: float = row[sources[first + 1, 0]]
    age = _year_of(cell) - (_look_up(row, first + 2, end, sources, tables) if math.isnan(made) else made)
    return 0.0 if age < 0 else age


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
