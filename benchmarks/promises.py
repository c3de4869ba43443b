"""The figures that docs/accuracy.md promises, each measured beside its target."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hammerprice.answers.comparables import find_comparables
from hammerprice.answers.predictions import Predictions, predict
from hammerprice.model import Model
from hammerprice.parts.evaluation import Accuracy
from hammerprice.questions import ComparablesQuestion, PriceQuestion
from hammerprice.tables.table import Table
from training.judging.audit import audit
from training.pipeline import train
from training.sales import sales_from_table

HOURS = "MachineHoursCurrentMeter"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    least: float = -math.inf
    most: float = math.inf

    @property
    def met(self) -> bool:
        return self.least <= self.value <= self.most

    @property
    def target(self) -> str:
        ends = {"at least": self.least, "at most": self.most}
        return ", ".join(f"{word} {end:g}" for word, end in ends.items() if math.isfinite(end))


def read_text(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def auction_figures(model: Model, later: pd.DataFrame) -> Iterator[Figure]:
    yield from _full_rows(model, later)
    yield from _few_fields(model, later)
    yield from _doubts(model, later)
    yield from _comparables(model, later)


def house_error(houses: pd.DataFrame) -> Figure:
    folds = houses["Id"].astype(int) % 3
    errors = [_held_out_error(houses, folds == fold, "SalePrice") for fold in range(3)]
    return Figure("Houses: RMSLE, mean of three folds", float(np.mean(errors)), most=0.122)


def titanic_error(passengers: pd.DataFrame) -> Figure:
    judged = passengers["PassengerId"].astype(int) % 4 == 0
    return Figure("Titanic: error rate", _held_out_error(passengers, judged, "Survived"), most=0.195)


def _held_out_error(frame: pd.DataFrame, judged: "pd.Series[bool]", target: str) -> float:
    model = train(sales_from_table(Table.from_frame(frame[~judged]), target=target))
    return _accuracy(model, frame[judged]).error


def _accuracy(model: Model, frame: pd.DataFrame) -> Accuracy:
    return audit(model, Table.from_frame(frame)).overall


def _priced(model: Model, frame: pd.DataFrame, *quantiles: float) -> Predictions:
    return predict(model, Table.from_frame(frame), PriceQuestion(quantile=quantiles))


def _full_rows(model: Model, later: pd.DataFrame) -> Iterator[Figure]:
    found = audit(model, Table.from_frame(later), ["ProductGroup", "confidence"])
    yield Figure("RMSLE", found.overall.error, most=0.242)
    yield Figure("Bias", found.overall.bias)
    for each, slack in [(found.overall, 0.02), *((group, 0.05) for group in found.by["ProductGroup"])]:
        for level, covered in ((0.8, each.coverage_80), (0.9, each.coverage_90)):
            yield Figure(
                f"In the {level:.0%} interval: {each.label}", covered or 0, level - slack, level + slack
            )
    yield Figure("90% interval score", found.overall.interval_score or math.inf, most=1.0)
    grades = {each.label: each for each in found.by["confidence"]}
    yield Figure("Error of low confidence over high", grades["low"].error / grades["high"].error, least=1.7)
    for label, each in grades.items():
        yield Figure(f"Share graded {label}", each.sales / len(later), least=0.1)
    under = later["SalePrice"].astype(float) < _priced(model, later, 0.25).prices[:, 3]
    yield Figure("Share sold under quantile 0.25", float(under.mean()))


def _few_fields(model: Model, later: pd.DataFrame) -> Iterator[Figure]:
    known = later["fiModelDesc"].map(model.schema["fiModelDesc"].read) >= 0
    five = _accuracy(model, later.loc[known, [*model.schema.ask_for, "SalePrice"]])
    yield Figure("Known models, all columns: RMSLE", _accuracy(model, later[known]).error)
    yield Figure("Known models, five fields: RMSLE", five.error, most=0.258)
    yield Figure("Known models, five fields: in the 90% interval", five.coverage_90 or 0, least=0.87)
    names = _priced(model, later.loc[~known, ["fiModelDesc"]]).prepared.doubts.assumed.values()
    yield Figure(
        "Unseen names given a base model", sum("fiBaseModel" in each for each in names) / (~known).sum()
    )
    for column in ("state", "YearMade", "ProductGroup"):
        rows = later[[column, "SalePrice"]]
        sparse = _accuracy(model, rows)
        yield Figure(f"Only {column}: bias", sparse.bias)
        yield Figure(f"Only {column}: in the 90% interval", sparse.coverage_90 or 0)


def _doubts(model: Model, later: pd.DataFrame) -> Iterator[Figure]:
    def share_flagged(frame: pd.DataFrame) -> float:
        warnings = _priced(model, frame).prepared.doubts.warnings.values()
        return sum(any(doubt["code"] == "unusual_value" for doubt in row) for row in warnings) / len(frame)

    hours = pd.to_numeric(later[HOURS], errors="coerce")
    yield Figure("Real rows with an unusual value", share_flagged(later))
    yield Figure(
        "The same, with hours 100 times too high",
        share_flagged(later.assign(**{HOURS: hours * 100})[hours > 0]),
    )
    curves = np.array(
        [_priced(model, later.assign(**{HOURS: each})).prediction for each in np.geomspace(1, 1e5, 40)]
    )
    yield Figure(
        "Curves on which more hours raise the price",
        float((curves[1:] > curves[:-1] * (1 + 1e-12)).any(axis=0).mean()),
        most=0,
    )


def _comparables(model: Model, later: pd.DataFrame) -> Iterator[Figure]:
    found = find_comparables(model, Table.from_frame(later), ComparablesQuestion(k=5))
    lots, sales = found.prepared.lots.cells, model.history.cells
    name, base, group = map(model.schema.position, ("fiModelDesc", "fiBaseModel", "ProductGroup"))
    same = sales[found.neighbours.sales] == lots[:, None]
    yield Figure("Top five comparables of another group", float((~same[:, :, group]).mean()), most=0)
    codes, counts = np.unique(sales[:, name], return_counts=True)
    common = np.isin(lots[:, name], codes[counts >= 5])
    yield Figure("The same base model, for a common model", float(same[common, :, base].mean()), least=0.98)
