"""Partial dependence of the leading columns, with the single lots' curves sorted into typical shapes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy

from hammerprice.arrays import Cells, Floats, Mask
from hammerprice.dependence import partial_dependence
from hammerprice.history import evenly
from hammerprice.model import Model
from hammerprice.questions import CurveQuestion
from hammerprice.schema import Column, Schema, Value

CURVES = 6
POINTS = {"number": 25, "date": 40, "category": 10}
SHAPES = 3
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
    """One for each of the first columns that vary. A key names a lot, so it makes no curve."""
    schema, found = model.schema, list[Effect]()
    for column in leading:
        if len(found) == CURVES:
            break
        if column.name in schema.key_columns:
            continue
        question = CurveQuestion(feature=(column.name,), points=POINTS[column.kind])
        dependence = partial_dependence(model, None, question)
        grid, lots = dependence.survey.grids[0], model.history.cells[dependence.survey.background]
        shown = ~np.isnan(grid) | (column.kind == "category")
        if shown.sum() > 1:
            scores = dependence.scores[:, shown]
            curves = scores - scores.mean(axis=1, keepdims=True)
            others = [each for each in leading[:CURVES] if each.labels and each is not column]
            shapes = [
                Shape(
                    float(own.mean()),
                    _mark(schema, others, lots, own),
                    curves[own].mean(0),
                    _few(curves[own]),
                )
                for own in cluster_curves(curves)
            ]
            values = list(map(column.show, grid[shown].tolist()))
            average = schema.target.from_score(scores.mean(axis=0))
            found.append(Effect(column.label, column.kind, values, average, curves.mean(axis=0), shapes))
    return found


def cluster_curves(curves: Floats) -> list[Mask]:
    """The rows of each typical shape, commonest first, by Ward's clustering."""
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
            marks.append((inside - outside, f"{inside:.0%} have {column.label} {column.show(code)}"))
    return max(marks)[1]
