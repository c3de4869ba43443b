"""How sure an answer is: held-out errors, each divided by a scale that says how hard its lot was to price."""

import math
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from hammerprice.arrays import Arrays, Cells, Floats, Integers, Mask, frozen
from hammerprice.ensemble import Scores
from hammerprice.errors import DamagedBundle
from hammerprice.jit import kernel
from hammerprice.parts.completion import Completed, Completion
from hammerprice.parts.features import DAYS_A_YEAR
from hammerprice.schema import UNSEEN

GRADES = ("high", "medium", "low")
LOW = GRADES.index("low")

KIND_SIGNALS = 3
SIGNALS = 5 + KIND_SIGNALS
LONGEST_DRIFT = 10  # years; past that the interval says nothing anyway


@dataclass(frozen=True)
class Gauge:
    """Reads the signs that a lot is hard to price.

    They are the trees' spread, the learners' disagreement, the score itself, how much of what matters the
    row leaves unsaid (and its square), and what is known of such machines.
    """

    head_starts: Floats  # for each member of trees, its share of the linear member that follows them
    floor: Floats  # (1,): a spread too small to matter, which keeps logarithms finite
    worth: Floats  # (columns,): each one's share of what a full row says
    kinds: Floats  # (profiles, KIND_SIGNALS)

    @cached_property
    def tables(self) -> tuple[Floats, ...]:
        return tuple(frozen(getattr(self, field.name), np.float64) for field in fields(self))

    def read(self, completed: Completed, scores: Scores) -> Floats:
        """(rows, SIGNALS)."""
        return _signals(self.tables, completed.cells, completed.profile, scores.table)


@dataclass(frozen=True)
class Calibration:
    """log(scale) is linear in the gauge's signals, and a quantile is score + scale * offset."""

    gauge: Gauge
    coefficients: Floats  # (1 + SIGNALS,): the intercept first
    signal_range: Floats  # (2, SIGNALS): what the backtests saw; the line is not followed beyond it
    shifts: Floats  # (profiles,): added to log(scale), for what the line misses about each group
    drift: Floats  # the date's column or -1, the last sale's day, and how far the market moves in a year
    errors: Floats  # sorted held-out (actual - score) / scale
    grade_bounds: Floats  # the scales at which confidence turns medium, then low

    @classmethod
    def from_arrays(cls, completion: Completion, arrays: Arrays) -> "Calibration":
        gauge = Gauge(*(arrays[field.name] for field in fields(Gauge)))
        calibration = cls(gauge, *(arrays[field.name] for field in fields(cls)[1:]))
        columns = len(completion.schema.columns)
        shapes = {
            "floor": (1,),
            "worth": (columns,),
            "kinds": (len(completion.seen), KIND_SIGNALS),
            "coefficients": (1 + SIGNALS,),
            "signal_range": (2, SIGNALS),
            "shifts": (len(completion.seen),),
            "drift": (3,),
            "grade_bounds": (2,),
        }
        if not (
            all(array.size and np.isfinite(array).all() for array in arrays.values())
            and all(array.shape == shapes.get(name, (array.size,)) for name, array in arrays.items())
            and -1 <= calibration.drift[0] < columns
        ):
            raise DamagedBundle("The calibration does not fit the model.")
        return calibration

    def to_arrays(self) -> Arrays:
        gauge = {field.name: getattr(self.gauge, field.name) for field in fields(Gauge)}
        return gauge | {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    @cached_property
    def _line(self) -> tuple[Floats, ...]:
        parts = (self.coefficients, self.signal_range, self.shifts, self.drift)
        return tuple(frozen(each, np.float64) for each in parts)

    @cached_property
    def _variance(self) -> float:
        return float(self.errors.var())

    def scale(self, completed: Completed, scores: Scores) -> Floats:
        """How large each lot's error is likely to be, on the score's scale."""
        return _scale(self.gauge.tables, self._line, completed.cells, completed.profile, scores.table)

    def offset(self, quantile: float) -> float:
        """How many scales above its score the given share of lots sell under. Ranks round outwards."""
        rank = quantile * (len(self.errors) + 1)
        rank = math.ceil(rank) if quantile > 0.5 else math.floor(rank)
        return float(self.errors[min(max(rank, 1), len(self.errors)) - 1])

    def mean_factor(self, scale: Floats) -> Floats:
        """Mean price over median price, under the log link."""
        return np.exp(scale * scale * (self._variance / 2))

    def grade(self, scale: Floats, doubted: Mask) -> Integers:
        """Positions in GRADES. A doubted lot is low whatever its scale."""
        return np.where(doubted, LOW, self.grade_bounds.searchsorted(scale))


@kernel
def _signals(gauge: tuple[Floats, ...], cells: Cells, profile: Integers, scores: Floats) -> Floats:
    """A row of `scores` holds the score, the trees' spread, and then each member's own score."""
    head_starts, floor, worth, kinds = gauge
    learners = min(len(head_starts), scores.shape[1] - 3)
    signals = np.empty((len(cells), SIGNALS))
    for row in range(len(cells)):
        least, most, unsaid = math.inf, -math.inf, 0.0
        for learner in range(learners):
            opinion = scores[row, 2 + learner] + head_starts[learner] * scores[row, 2 + learners]
            least, most = min(least, opinion), max(most, opinion)
        for column in range(len(worth)):
            if math.isnan(cells[row, column]) or cells[row, column] == UNSEEN:
                unsaid += worth[column]
        signals[row, 0] = math.log(scores[row, 1] + floor[0])
        signals[row, 1] = math.log(most - least + floor[0])
        signals[row, 2] = scores[row, 0]
        signals[row, 3] = unsaid
        signals[row, 4] = unsaid * unsaid
        for at in range(KIND_SIGNALS):
            signals[row, 5 + at] = kinds[profile[row], at]
    return signals


@kernel
def _scale(
    gauge: tuple[Floats, ...], line: tuple[Floats, ...], cells: Cells, profile: Integers, scores: Floats
) -> Floats:
    coefficients, signal_range, shifts, drift = line
    signals, scale = _signals(gauge, cells, profile, scores), np.empty(len(cells))
    for row in range(len(cells)):
        log_scale = coefficients[0] + shifts[profile[row]]
        for at in range(SIGNALS):
            signal = min(max(signals[row, at], signal_range[0, at]), signal_range[1, at])
            log_scale += coefficients[1 + at] * signal
        years = (cells[row, int(drift[0])] - drift[1]) / DAYS_A_YEAR if drift[0] >= 0 else 0.0
        scale[row] = math.hypot(math.exp(log_scale), drift[2] * min(years, LONGEST_DRIFT) if years > 0 else 0)
    return scale
