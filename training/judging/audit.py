"""Judge a published model on priced rows, the way that it would have served them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hammerprice.answers.predictions import Predictions, predict
from hammerprice.arrays import Floats, Integers, Mask
from hammerprice.errors import InvalidOption, InvalidRows, UnfitData
from hammerprice.lots import Lots, read_cells
from hammerprice.model import Model
from hammerprice.parts.evaluation import Accuracy
from hammerprice.questions import PriceQuestion
from hammerprice.schema import Column
from hammerprice.suggestions import did_you_mean
from hammerprice.tables.table import Table
from hammerprice.values import DecimalMark, is_blank, label_key, name_key, parse_label
from training.judging import metrics
from training.judging.metrics import Outcomes
from training.loading.targets import has_target

MOST_SLICES = 5_000


@dataclass(frozen=True)
class Audit:
    measure: str
    overall: Accuracy
    by: dict[str, tuple[Accuracy, ...]]
    unpriced: int  # rows left out for want of a usable target
    trained_on: int  # rows that were among the model's training sales, which flatters every figure


def audit(
    model: Model,
    table: Table,
    by: Sequence[str] = (),
    *,
    day_first: bool | None = None,
    decimal: DecimalMark | None = None,
) -> Audit:
    """`by` names columns to slice by, or "month" or "confidence"."""
    target = model.schema.target
    priced, actual = _priced_rows(model, table, decimal)
    quantiles = metrics.BOUNDS if model.calibration else ()
    answers = predict(model, priced, PriceQuestion(day_first=day_first, decimal=decimal, quantile=quantiles))
    typical = np.median(model.history.targets if model.history.has_sales else actual)
    outcomes = Outcomes(
        target.to_score(actual),
        target.to_score(answers.prediction),
        target.to_score(np.full(len(actual), typical)),
        answers.tree_std,
        target.to_score(answers.prices[:, 3:]) if quantiles else np.full((len(actual), 4), np.nan),
        answers.grade.astype(np.float64),
    )
    return Audit(
        metrics.measure_of(target),
        metrics.accuracy_of(target, outcomes),
        {name: _slices(name, priced, answers, outcomes) for name in by},
        len(table) - len(priced),
        int(trained_on(model, answers.prepared.lots, actual).sum()),
    )


def trained_on(model: Model, lots: Lots, actual: Floats) -> Mask:
    """Which rows equal a training sale in target and in id, or in target and every column.

    A row with an id of its own is taken for a twin if such rows are no commoner than twins were in training.
    A model that keeps no sales cannot tell, so every row that is not past its last sale counts.
    """
    history, schema = model.history, model.schema
    if not history.has_sales:
        if schema.date_column is None or model.manifest.sale_days is None:
            return np.ones(len(lots), bool)
        return lots.cells[:, schema.position(schema.date_column)] <= model.manifest.sale_days[1]
    sold = set(zip(history.ids.tolist(), history.targets.tolist(), strict=True))
    pairs = zip(lots.ids, actual.tolist(), strict=True)
    same_id = np.array([id_ is not None and (str(id_).encode(), price) in sold for id_, price in pairs])
    known, counts = np.unique(_digests(history.cells, history.targets), return_counts=True)
    alike, twins = np.isin(_digests(lots.cells, actual), known), counts[counts > 1].sum() / counts.sum()
    if any(history.ids) and alike.mean() <= twins + 3 * np.sqrt(twins / len(lots)):
        alike &= [id_ is None for id_ in lots.ids]
    return np.asarray(same_id | alike)


def _digests(cells: NDArray[Any], targets: Floats) -> Integers:
    """One number a row, equal for equal rows."""
    digests = np.zeros(len(cells), np.uint64)
    for values in (*cells.T, targets):
        bits = np.nan_to_num(values.astype(np.float64) + 0.0, nan=np.inf).view(np.uint64)
        digests = (digests ^ (digests >> 29) ^ bits ^ (bits >> 32)) * np.uint64(0x9E3779B97F4A7C15)
    return digests


def _priced_rows(model: Model, table: Table, decimal: DecimalMark | None) -> tuple[Table, Floats]:
    target = model.schema.target
    name = table.find(target.column.name)
    if name is None:
        raise UnfitData(
            f"The file has no column {target.column.name!r} to judge by. To price its lots, use `score`."
        )
    table = table.take(has_target(table.columns[name], target.column.labels))
    actual, problems = read_cells(target.column.read_as(None, decimal), table, name)
    if problems:
        raise InvalidRows(problems)
    usable = actual > 0 if target.link == "log" else actual >= 0 if target.is_yes_no else ~np.isnan(actual)
    if not usable.any():
        raise UnfitData(f"No row has a usable {name}. To price unsold lots, use `score`.")
    return table.take(usable), actual[usable]


def _slices(name: str, table: Table, answers: Predictions, outcomes: Outcomes) -> tuple[Accuracy, ...]:
    schema, cells = answers.model.schema, answers.prepared.completed.cells
    spelling, known = table.find(name), schema.match(name)
    if name_key(name) == "month" and not spelling and schema.date_column:
        known = schema.date_column
    if known in schema.names and schema[known].kind == "date":
        return metrics.by_month(
            schema.target, outcomes, answers.prepared.lots.cells[:, schema.position(known)]
        )
    if spelling:
        column = _as_category(table, spelling)
        return metrics.by_label(schema.target, outcomes, column, read_cells(column, table, spelling)[0])
    if known in schema.names:
        return metrics.by_label(schema.target, outcomes, schema[known], cells[:, schema.position(known)])
    if name_key(name) == "confidence":
        return metrics.by_confidence(schema.target, outcomes)
    choices = "a column, confidence or month" if schema.date_column else "a column or confidence"
    raise InvalidOption(f"Cannot slice by {name!r}.{did_you_mean(name, list(table.columns))} Give {choices}.")


def _as_category(table: Table, name: str) -> Column:
    """With the file's own labels, so that those the model never saw keep their names."""
    labels = [parse_label(value) or "" for value in table.columns[name].values if not is_blank(value)]
    distinct = {label_key(label): label for label in labels}
    if len(distinct) > MOST_SLICES:
        raise InvalidOption(f"{name!r} has over {MOST_SLICES:,} values. Slice by a column with fewer.")
    return Column(name, "category", labels=tuple(sorted(distinct.values())))
