"""What would change a price: set a column in every row, score each again, and average."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hammerprice.answers.results import Record
from hammerprice.arrays import Cells, Floats, Integers, Mask
from hammerprice.errors import InvalidOption, TooLarge
from hammerprice.model import Model, Rows
from hammerprice.parts.grids import Survey, matching
from hammerprice.parts.history import evenly
from hammerprice.questions import CurveQuestion

BAND = 0.8
POINTS_AT_ONCE = 100_000  # rows x points; bounds the memory of one step


@dataclass(frozen=True)
class Background:
    """The rows to average over, as given: blanks are filled only after a column has been set."""

    cells: Cells
    bases: Floats | None  # see Completion.recognise

    def take(self, rows: slice | Integers | Mask) -> "Background":
        return Background(self.cells[rows], None if self.bases is None else self.bases[rows])


@dataclass(frozen=True)
class Dependence:
    model: Model
    question: CurveQuestion
    survey: Survey
    scores: Floats  # (rows, points)

    def document(self) -> Record:
        columns = [self.model.schema.columns[at] for at in self.survey.columns]
        grids = zip(columns, self.survey.grids, strict=True)
        rows = len(self.scores)
        cut = int((1 - BAND) / 2 * rows + 1e-9)
        ranked = np.sort(self.scores.T)
        ice = self._priced(self.scores[evenly(rows, self.question.ice)])
        if self.question.centre:
            ice = ice - ice[(slice(None), *[slice(1)] * len(columns))]
        return {
            "model": self.model.identity,
            "features": [column.name for column in columns],
            "labels": [column.label for column in columns],
            "grid": [[column.show(cell) for cell in grid.tolist()] for column, grid in grids],
            "average": self._priced(self.scores.mean(axis=0)).tolist(),
            "band": {
                "level": BAND,
                "low": self._priced(ranked[:, cut]).tolist(),
                "high": self._priced(ranked[:, -1 - cut]).tolist(),
            },
            "support": self.survey.support.tolist(),
            "rows": rows,
            "ice": ice.tolist(),
        }

    def _priced(self, scores: Floats) -> Floats:
        """Through the link, with one axis for each grid."""
        prices = self.model.schema.target.from_score(np.ascontiguousarray(scores))
        return prices.reshape(*scores.shape[:-1], *self.survey.support.shape)


def partial_dependence(
    model: Model,
    rows: Rows | None,
    question: CurveQuestion,
    *,
    max_points: int | None = None,
    before_step: Callable[[], None] = lambda: None,
) -> Dependence:
    """Over `rows`, or with None over recent training sales. `max_points` limits rows x grid points.

    `before_step` may raise to give the work up.
    """
    survey = model.surveyor.survey(question)
    background = _background(model, rows, question, survey)
    points = survey.points
    count = len(background.cells)
    if max_points is not None and count * len(points) > max_points:
        raise TooLarge(
            f"{count:,} rows at {len(points):,} points are past the limit of {max_points:,} in all. "
            "Send fewer rows or ask for fewer points."
        )
    step = max(POINTS_AT_ONCE // len(points), 1)
    parts = []
    for at in range(0, count, step):
        before_step()
        parts.append(_score_at(model, background.take(slice(at, at + step)), survey.columns, points))
    return Dependence(model, question, survey, np.concatenate(parts))


def _background(model: Model, rows: Rows | None, question: CurveQuestion, survey: Survey) -> Background:
    if rows is None:
        return Background(model.history.cells[survey.background].astype(np.float64), None)
    lots = model.read(rows, question)
    background = Background(lots.cells, model.completion.recognise(lots))
    if survey.conditions:
        completed = model.completion.complete(background.cells, background.bases)
        background = background.take(matching(completed.cells, survey.conditions))
    if not len(background.cells):
        raise InvalidOption("There is no row to average over. Send at least one that `where` lets through.")
    return background


def _score_at(model: Model, background: Background, columns: list[int], points: Floats) -> Floats:
    """(rows, points). One walk of each tree serves all points that leave the filled-in blanks alone."""
    completion, features, ensemble = model.completion, model.features, model.ensemble
    refills = np.zeros(len(points), np.bool_)
    for column, values in zip(columns, points.T, strict=True):
        refills |= completion.reacts_to(column, values)
    cells = background.cells
    scores = np.empty((len(cells), len(points)))
    if not refills.all():
        completed = completion.complete(cells, background.bases).cells
        moved, moved_values = features.vary(completed, columns, points[~refills])
        scores[:, ~refills] = ensemble.vary(features.derive(completed), moved, moved_values)
    if refills.any():
        changed = background.take(np.arange(len(cells)).repeat(refills.sum()))
        changed.cells[:, columns] = np.tile(points[refills], (len(cells), 1))
        completed = completion.complete(changed.cells, changed.bases).cells
        scores[:, refills] = ensemble.score(features.derive(completed)).score.reshape(len(cells), -1)
    return scores
