"""Where a curve is drawn: its grid of real values, the sales behind each point, and its background rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Cells, Floats, Integers, Mask
from hammerprice.errors import InvalidOption, TooLarge
from hammerprice.parts.census import RECENT_SALES
from hammerprice.parts.history import History, evenly
from hammerprice.questions import CurveQuestion
from hammerprice.schema import UNSEEN, Column, Schema
from hammerprice.values import Unreadable, quote

CURVE_POINTS, SURFACE_POINTS = 50, 20
MAX_SURFACE = 2_601  # 50 values and a blank, both ways
BACKGROUND_ROWS = 1_000
TAIL = 0.005  # a chosen grid leaves out this share at each end, where the typos are
DISCRETE_SPAN = 300  # whole numbers within such a span, such as years, are counted exactly

Conditions = dict[int, list[float]]  # column -> the cells that it may hold


@dataclass(frozen=True)
class Survey:
    columns: list[int]
    grids: list[Floats]  # in cells
    support: Integers  # one axis for each grid
    conditions: Conditions
    background: Integers  # positions in the history

    @property
    def points(self) -> Floats:
        """(points, columns): every combination, the last column running fastest."""
        return np.stack(np.meshgrid(*self.grids, indexing="ij"), axis=-1).reshape(-1, len(self.grids))


class Surveyor:
    """Remembers its last surveys: each reads a whole column of the history."""

    def __init__(self, schema: Schema, history: History) -> None:
        self.survey = lru_cache(64)(partial(_survey, schema, history.cells))


def matching(cells: NDArray[Any], conditions: Conditions) -> Mask:
    chosen = np.ones(len(cells), np.bool_)
    for column, allowed in conditions.items():
        chosen &= np.isin(cells[:, column], allowed) | (np.isnan(cells[:, column]) & np.isnan(allowed).any())
    return chosen


def _survey(schema: Schema, cells: Cells, question: CurveQuestion) -> Survey:
    columns = [schema.position(name) for name in question.feature]
    if len(set(columns)) < len(columns):
        raise InvalidOption("A surface needs two different columns.")
    if question.grid2 and len(columns) == 1:
        raise InvalidOption("grid2 belongs to a second feature. Name one, or leave grid2 out.")
    conditions = _read_conditions(schema, question)
    sales = np.flatnonzero(matching(cells, conditions))
    if not len(sales):
        raise InvalidOption(f"No past sale has {' and '.join(question.where)}. Widen `where`.")
    points = question.points or (CURVE_POINTS if len(columns) == 1 else SURFACE_POINTS)
    grids, places = [], []
    for at, own in zip(columns, (question.grid, question.grid2), strict=False):
        column, values = schema.columns[at], cells[sales, at].astype(np.float64)
        grid = _read(column, own, question) if own else _choose_grid(column, values, points)
        grids.append(np.array(grid, np.float64))
        places.append(_place(column, values, grids[-1]))
    shape = tuple(map(len, grids))
    if math.prod(shape) > MAX_SURFACE:
        raise TooLarge(
            f"The surface has {math.prod(shape):,} points; the limit is {MAX_SURFACE:,}. Ask for fewer."
        )
    support = np.zeros(
        [size + 1 for size in shape], np.int64
    )  # the last of each axis takes those off the grid
    np.add.at(support, tuple(places), 1)
    recent = sales[-RECENT_SALES:] if schema.date_column else sales
    background = recent[evenly(len(recent), BACKGROUND_ROWS)]
    return Survey(columns, grids, support[tuple(map(slice, shape))], conditions, background)


def _read_conditions(schema: Schema, question: CurveQuestion) -> Conditions:
    conditions: Conditions = {}
    for condition in question.where:
        name, colon, value = condition.partition(":")
        if not colon:
            raise InvalidOption(f"Write `where` as COLUMN:VALUE, not {quote(condition)}.")
        conditions.setdefault(schema.position(name), []).extend(_read(schema[name], [value], question))
    return conditions


def _read(column: Column, texts: Sequence[str], question: CurveQuestion) -> list[float]:
    # Programs write queries, so the decimal mark is a point unless the caller says otherwise.
    column = column.read_as(question.day_first, question.decimal or ".")
    cells = []
    for text in texts:
        try:
            cell = column.read(text)
        except Unreadable as error:
            raise InvalidOption(f"{column.name}: {error}") from None
        unseen = column.kind == "category" and cell == UNSEEN
        if unseen and text != "null":
            raise InvalidOption(f"{column.name} has no label {quote(text)}.{column.suggest(text)}")
        cells.append(math.nan if unseen else cell)
    return cells


def _choose_grid(column: Column, cells: Floats, points: int) -> list[float]:
    values = cells[~np.isnan(cells)]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > points and column.kind == "category":
        distinct = np.sort(distinct[np.argsort(-counts, kind="stable")[:points]])
    elif len(distinct) > points:
        quantiles = np.quantile(values, np.linspace(TAIL, 1 - TAIL, points), method="nearest")
        inner = distinct[(distinct >= quantiles[0]) & (distinct <= quantiles[-1])]
        distinct = inner if 1 < len(inner) <= points else np.unique(quantiles)
        if len(distinct) == 1:  # nearly all sales hold one value
            distinct = np.unique(values)[evenly(len(counts), points)]
    return [*distinct.tolist(), *([math.nan] if len(values) < len(cells) else [])]


def _place(column: Column, cells: Floats, grid: Floats) -> Integers:
    """Each sale's point of the grid, or -1. A measure counts at the nearest point, within half a step."""
    place = np.full(len(cells), -1)
    blank = np.isnan(cells)
    if np.isnan(grid).any():
        place[blank] = np.isnan(grid).argmax()
    steps, positions = np.unique(grid, return_index=True)
    steps, positions, values = steps[~np.isnan(steps)], positions[~np.isnan(steps)], cells[~blank]
    if len(steps) and len(values):
        nearest = np.searchsorted((steps[1:] + steps[:-1]) / 2, values)
        discrete = (values % 1 == 0).all() and np.ptp(values) <= DISCRETE_SPAN and column.kind == "number"
        if column.kind == "category" or discrete or len(steps) == 1:
            counted = values == steps[nearest]
        else:
            counted = (values >= 1.5 * steps[0] - steps[1] / 2) & (values <= 1.5 * steps[-1] - steps[-2] / 2)
        place[~blank] = np.where(counted, positions[nearest], -1)
    return place
