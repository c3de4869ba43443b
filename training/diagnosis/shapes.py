"""Partial dependence of the leading columns, with the single lots' curves sorted into typical shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.cluster import hierarchy

from hammerprice.answers.dependence import partial_dependence
from hammerprice.arrays import Cells, Floats, Mask
from hammerprice.model import Model
from hammerprice.parts.history import evenly
from hammerprice.questions import CurveQuestion
from hammerprice.schema import Column, Schema, Value
from training.diagnosis.baselines import MOST_LABELS

CURVES = 6
FIRST_BY_IMPORTANCE = 4  # then come the numbers and dates that people give, such as hours
POINTS = {"number": 25, "date": 40, "category": 10}
SHAPES = 3
SAME_SHAPE = 1e-9  # curves that differ by no more than rounding
SMALLEST_SHAPE = 0.03  # of the lots; fewer are strays
SINGLES_DRAWN = 12  # of each shape
TELLING = 0.35  # how much commoner a label must be in a shape than outside it, to describe it


@dataclass(frozen=True)
class Shape:
    """Its curves are scores, each less its own mean, so that cheap and dear lots can share a shape."""

    share: float
    mostly: str  # a label that marks its lots, if there is one
    curve: Floats
    singles: Floats


@dataclass(frozen=True)
class Effect:
    label: str
    kind: str
    grid: list[Value]
    average: Floats  # what GET /pdp answers
    curve: Floats  # the same, on the scale of the shapes
    shapes: list[Shape]


def effects(model: Model, leading: Sequence[Column]) -> list[Effect]:
    """One for each of the first columns that vary. A column that names lots makes no curve."""
    keys = model.schema.key_columns
    drawable = [column for column in leading if column.name not in keys and len(column.labels) <= MOST_LABELS]
    marking = [column for column in drawable[:CURVES] if column.labels]
    asked = [column for column in drawable if column.name in model.schema.ask_for and not column.labels]
    chosen = dict.fromkeys([*drawable[:FIRST_BY_IMPORTANCE], *asked, *drawable])
    return list(islice(filter(None, (_effect(model, column, marking) for column in chosen)), CURVES))


def _effect(model: Model, column: Column, marking: Sequence[Column]) -> Effect | None:
    schema, question = model.schema, CurveQuestion(feature=(column.name,), points=POINTS[column.kind])
    dependence = partial_dependence(model, None, question)
    grid, lots = dependence.survey.grids[0], model.history.cells[dependence.survey.background]
    shown = np.flatnonzero(~np.isnan(grid))
    if column.kind == "category" and not column.ordered:
        shown = shown[np.argsort(dependence.scores.mean(axis=0)[shown], kind="stable")]
    if len(shown) < 2:
        return None
    scores, others = dependence.scores[:, shown], [each for each in marking if each is not column]
    curves = scores - scores.mean(axis=1, keepdims=True)
    shapes = [
        Shape(float(own.mean()), _mark(schema, others, lots, own), curves[own].mean(0), _few(curves[own]))
        for own in cluster_curves(curves)
    ]
    values, average = list(map(column.show, grid[shown].tolist())), schema.target.from_score(scores.mean(0))
    return Effect(column.label, column.kind, values, average, curves.mean(0), shapes)


def cluster_curves(curves: Floats) -> list[Mask]:
    """The rows of each typical shape, commonest first, by Ward's clustering."""
    if np.ptp(curves, axis=0).max() <= SAME_SHAPE:
        return [np.ones(len(curves), bool)]
    clusters = hierarchy.fcluster(hierarchy.ward(curves), SHAPES, "maxclust")
    members = [clusters == each for each in np.unique(clusters)]
    return sorted((own for own in members if own.mean() >= SMALLEST_SHAPE), key=lambda own: -own.sum())


def _few(curves: Floats) -> Floats:
    return curves[evenly(len(curves), SINGLES_DRAWN)]


def _mark(schema: Schema, columns: Sequence[Column], lots: Cells, own: Mask) -> str:
    marks = [(TELLING, "")]
    for column in columns if not own.all() else ():
        codes = lots[:, schema.position(column.name)]
        for code in np.unique(codes[own & (codes >= 0)]).tolist():
            inside, outside = ((codes[rows] == code).mean() for rows in (own, ~own))
            marks.append((inside - outside, f"{column.label} is {column.show(code)} in {inside:.0%} of them"))
    return max(marks)[1]
