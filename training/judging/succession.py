"""Should a new version replace the live one? Both are judged on sales that neither fit has seen."""

from dataclasses import dataclass

import numpy as np

from hammerprice.answers.predictions import predict
from hammerprice.arrays import Floats, Integers, Mask
from hammerprice.model import Model
from hammerprice.questions import PriceQuestion
from hammerprice.schema import Column
from hammerprice.tables.table import RawColumn, Table
from hammerprice.values import name_key
from training.fitting import fit_lineup
from training.judging.audit import trained_on
from training.judging.chance import BEYOND_CHANCE, resampled_errors
from training.judging.metrics import error_of
from training.judging.splits import can_learn_from
from training.parallel import side_by_side
from training.sales import Sales

FEWEST_JUDGED, MOST_JUDGED = 20, 10_000


@dataclass(frozen=True)
class Contest:
    sales: int
    trained_on: int  # the sales behind the new version's stand-in
    new: float  # errors, in the new version's measure
    live: float
    uncertainty: float  # the standard error of their difference

    @property
    def winner(self) -> str | None:
        """None where chance could explain the difference."""
        if abs(self.new - self.live) <= BEYOND_CHANCE * self.uncertainty:
            return None
        return "new" if self.new < self.live else "live"


def contest(sales: Sales, new: Model, live: Model) -> Contest | str:
    """The new version has seen every sale, so a fit without the judged ones stands in for it.

    Returns the reason instead, where no fair comparison can be made.
    """
    target = sales.schema.target
    if name_key(live.schema.target.column.name) != name_key(target.column.name):
        return f"it predicts {live.schema.target.column.name}"
    if missing := [name for name in live.schema.names if sales.schema.match(name) not in sales.schema.names]:
        return f"it reads columns that these sales lack, such as {missing[0]}"
    question = PriceQuestion(on_error="keep", decimal=".")
    table = _as_table(sales)
    test, train = _unseen_split(sales, trained_on(live, live.read(table, question), sales.target))
    if len(test) < FEWEST_JUDGED or not can_learn_from(sales, train):
        return f"fewer than {FEWEST_JUDGED} of the latest sales are certain to be new to it"
    (fit,) = side_by_side([lambda: fit_lineup(sales.take(train))])
    ensemble = fit.ensemble(np.array(list(new.manifest.evaluation.weights.values())))
    new_scores = ensemble.score(fit.encoder.encode(sales.cells[test])[1]).score
    live_prices = predict(live, table.take(test), question).prediction
    floor = sales.target.min() if target.link == "log" and live_prices.min() <= 0 else -np.inf
    live_scores = target.to_score(np.maximum(live_prices, floor))
    return _compared(sales.take(test), np.array([new_scores, live_scores]), len(train))


def _unseen_split(sales: Sales, seen: Mask) -> tuple[Integers, Integers]:
    """The later half of what is new to the live version is judged; the stand-in may learn from the rest."""
    days, rows = sales.days, np.arange(len(sales))
    new = rows[~seen] if days is None or not seen.any() else rows[days > days[seen].max()]
    test = new[-int(np.clip(len(new) // 2, FEWEST_JUDGED, MOST_JUDGED)) :]
    if days is None or not len(test):
        return test, np.setdiff1d(rows, test)
    return rows[days >= days[test[0]]], rows[days < days[test[0]]]


def _as_table(sales: Sales) -> Table:
    """The sales as a caller would send them, since the live version has labels and codes of its own."""

    def shown(column: Column, cells: Floats) -> RawColumn:
        distinct, index = np.unique(cells, return_inverse=True)
        return RawColumn([column.show(cell) for cell in distinct.tolist()], index.astype(np.int32))

    columns = {each.name: shown(each, sales.cells[:, at]) for at, each in enumerate(sales.schema.columns)}
    if sales.schema.id_column and sales.ids:
        columns[sales.schema.id_column] = RawColumn.of(sales.ids)
    return Table(columns)


def _compared(judged: Sales, scores: Floats, trained: int) -> Contest:
    target = judged.schema.target
    actual = target.to_score(judged.target)
    new, live = (error_of(target, each, actual) for each in scores)
    gaps = np.diff(resampled_errors(target, scores, actual, judged.days), axis=0)
    return Contest(len(judged), trained, new, live, float(gaps.std()))
