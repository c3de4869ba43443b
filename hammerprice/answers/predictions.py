"""What a lot will fetch, and how sure that is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hammerprice.answers.results import Answers, Record
from hammerprice.arrays import Floats, Integers, Mask
from hammerprice.errors import InvalidOption
from hammerprice.model import Model, Rows
from hammerprice.parts.intervals import GRADES
from hammerprice.questions import PriceQuestion


@dataclass(frozen=True)
class Predictions(Answers):
    question: PriceQuestion
    prices: Floats  # (rows, 3 + quantiles): prediction, low, high, each quantile; (rows, 1) with no interval
    mean: Floats  # what to add up over a catalogue: a skewed price's mean is above its median
    tree_std: Floats
    grade: Integers  # positions in GRADES

    @property
    def prediction(self) -> Floats:
        return self.prices[:, 0]

    def _records(self) -> list[Record]:
        level, shares = self.question.level, self.question.quantile
        prediction, *bounds = self.prices.T.tolist()
        intervals: Iterable[Record | None] = [None] * len(prediction)
        if bounds:
            intervals = [
                {"level": level, "low": low, "high": high} for low, high in zip(*bounds[:2], strict=True)
            ]
        parts = (self.mean.tolist(), self.tree_std.tolist(), self.grade.tolist())
        records = [
            {
                "id": None,
                "prediction": price,
                "interval": interval,
                "mean": mean,
                "tree_std": tree_std,
                "confidence": GRADES[grade],
            }
            for price, interval, mean, tree_std, grade in zip(prediction, intervals, *parts, strict=True)
        ]
        if shares:
            for record, *prices in zip(records, *bounds[2:], strict=True):
                record["quantiles"] = [
                    {"quantile": q, "price": p} for q, p in zip(shares, prices, strict=True)
                ]
        return records

    def _columns(self) -> tuple[Integers, Mapping[str, Any]]:
        import pyarrow as pa

        prices = list(np.ascontiguousarray(self.prices.T))
        return np.arange(len(self.prices)), {
            **dict(zip(("prediction", "low", "high"), prices, strict=False)),
            "tree_std": self.tree_std,
            "confidence": pa.array(GRADES).take(self.grade),
            "mean": self.mean,
            **{f"quantile_{q}": price for q, price in zip(self.question.quantile, prices[3:], strict=True)},
        }


def predict(model: Model, rows: Rows, question: PriceQuestion) -> Predictions:
    prepared = model.prepare(rows, question)
    scores = model.ensemble.score(prepared.matrix)
    target, calibration = model.schema.target, model.calibration
    if calibration is None:
        if question.quantile:
            raise InvalidOption(
                "This model has no calibrated interval, so it gives no quantile. Leave it out."
            )
        prediction = target.from_score(scores.score)
        grade = _grade_without_interval(prediction, prepared.doubts.grave, target.is_yes_no)
        return Predictions(model, prepared, question, prediction[:, None], prediction, scores.tree_std, grade)
    scale = calibration.scale(prepared.completed, scores)
    tail = (1 - question.level) / 2
    offsets = np.array([0.0, *map(calibration.offset, (tail, 1 - tail, *question.quantile))])
    offsets[1:3] = min(offsets[1], 0), max(offsets[2], 0)  # a narrow interval still holds the prediction
    prices = target.from_score(scores.score[:, None] + scale[:, None] * offsets)
    mean = prices[:, 0] * calibration.mean_factor(scale) if target.link == "log" else prices[:, 0]
    grade = calibration.grade(scale, prepared.doubts.grave)
    return Predictions(model, prepared, question, prices, mean, scores.tree_std, grade)


def _grade_without_interval(prediction: Floats, grave: Mask, is_chance: bool) -> Integers:
    """A chance is as sure as it is far from even. An uncalibrated price is never `high`."""
    grade = np.digitize(np.abs(prediction - 0.5), (0.35, 0.15)) if is_chance else GRADES.index("medium")
    return np.where(grave, GRADES.index("low"), grade)
