"""How well some sales were priced, overall and in slices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from hammerprice.arrays import Floats, Mask
from hammerprice.parts.evaluation import Accuracy
from hammerprice.parts.intervals import GRADES
from hammerprice.schema import Column, Target
from hammerprice.values import format_day

BOUNDS = (0.1, 0.9, 0.05, 0.95)  # the quantiles that end the 80% and the 90% interval
MISS_PENALTY = 20  # 2 / (1 - 0.9), which makes the interval score proper


@dataclass(frozen=True)
class Outcomes:
    """One entry a sale, on the score's scale. What a model does not give is NaN."""

    actual: Floats
    score: Floats
    baseline: Floats
    tree_std: Floats
    bounds: Floats  # (sales, BOUNDS)
    grade: Floats  # positions in GRADES

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def take(self, rows: Mask) -> "Outcomes":
        return Outcomes(*(getattr(self, field.name)[rows] for field in fields(self)))


def measure_of(target: Target) -> str:
    return "error rate" if target.is_yes_no else "RMSLE" if target.link == "log" else "RMSE"


def error_of(target: Target, score: Floats, actual: Floats) -> float:
    if target.is_yes_no:
        return float(np.mean((score > 0.5) != (actual > 0.5)))
    return float(np.sqrt(np.mean((score - actual) ** 2)))


def accuracy_of(target: Target, outcomes: Outcomes, label: str = "All") -> Accuracy:
    actual, score = outcomes.actual, outcomes.score
    values = target.from_score(actual)
    has_shares = not target.is_yes_no and (values > 0).all()
    low_80, high_80, low, high = outcomes.bounds.T
    has_interval = not np.isnan(outcomes.bounds).any()
    misses = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
    return Accuracy(
        label=label,
        sales=len(actual),
        error=error_of(target, score, actual),
        baseline=error_of(target, outcomes.baseline, actual),
        bias=float(np.mean(score - actual)),
        tree_std=float(outcomes.tree_std.mean()),
        median_miss=float(np.median(np.abs(target.from_score(score) / values - 1))) if has_shares else None,
        coverage_80=float(np.mean((low_80 <= actual) & (actual <= high_80))) if has_interval else None,
        coverage_90=float(np.mean(misses == 0)) if has_interval else None,
        interval_score=float(np.mean(high - low + MISS_PENALTY * misses)) if has_interval else None,
    )


def by_label(target: Target, outcomes: Outcomes, column: Column, cells: Floats) -> tuple[Accuracy, ...]:
    def label(cell: float) -> str:
        return (
            "(blank)"
            if np.isnan(cell)
            else str("(unseen)" if (shown := column.show(cell)) is None else shown)
        )

    return _sliced(target, outcomes, cells, label)


def by_month(target: Target, outcomes: Outcomes, days: Floats) -> tuple[Accuracy, ...]:
    months = np.nan_to_num(days).astype("datetime64[D]").astype("datetime64[M]").astype("datetime64[D]")
    firsts = np.where(np.isnan(days), np.nan, months.astype(np.float64))
    return _sliced(target, outcomes, firsts, lambda day: "(blank)" if np.isnan(day) else format_day(day)[:7])


def by_confidence(target: Target, outcomes: Outcomes) -> tuple[Accuracy, ...]:
    graded = outcomes.take(~np.isnan(outcomes.grade))
    return _sliced(target, graded, graded.grade, lambda grade: GRADES[int(grade)])


def _sliced(
    target: Target, outcomes: Outcomes, keys: Floats, label: Callable[[float], str]
) -> tuple[Accuracy, ...]:
    distinct, index = np.unique(keys, return_inverse=True)
    return tuple(
        accuracy_of(target, outcomes.take(index == at), label(key))
        for at, key in enumerate(distinct.tolist())
    )
