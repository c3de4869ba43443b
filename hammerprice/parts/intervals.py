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

ROW_SIGNALS, KIND_SIGNALS = 8, 3
SIGNALS = ROW_SIGNALS + KIND_SIGNALS
BLANK_COST = 6  # one of the signals
FLOOR = 0.25  # of the usual error: a spread too small to matter, which keeps logarithms finite
LONGEST_DRIFT = 10  # years; past that the interval says nothing anyway


@dataclass(frozen=True)
class Gauge:
    """Reads the signs that a lot is hard to price.

    They are the trees' spread, the learners' disagreement, how far the score is from the usual (and its
    square), what the row leaves unsaid, and what is known of such machines.
    """

    head_starts: Floats  # for each member of trees, its share of the linear member that follows them
    usual_error: Floats  # (1,): the mean size of a full row's
    usual_score: Floats  # (1,)
    worth: Floats  # (columns,): each one's share of what a full row says
    blank_costs: Floats  # (columns,): the squared error that an unusual blank adds, over that of a full row
    numbers: Floats  # (columns,): 1 for a number; a listing that omits those is a careless one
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
    ceiling: Floats  # (1,): the most that a scale can be before the drift, however the signals pile up
    drift: Floats  # the date's column or -1, the last sale's day, and how far the market moves in a year
    errors: Floats  # sorted held-out (actual - score) / scale
    grade_bounds: Floats  # the scales at which confidence turns medium, then low

    @classmethod
    def from_arrays(cls, completion: Completion, arrays: Arrays) -> "Calibration":
        gauge = Gauge(*(arrays[field.name] for field in fields(Gauge)))
        calibration = cls(gauge, *(arrays[field.name] for field in fields(cls)[1:]))
        columns = len(completion.schema.columns)
        shapes = {
            "usual_error": (1,),
            "usual_score": (1,),
            "worth": (columns,),
            "blank_costs": (columns,),
            "numbers": (columns,),
            "kinds": (len(completion.seen), KIND_SIGNALS),
            "coefficients": (1 + SIGNALS,),
            "signal_range": (2, SIGNALS),
            "shifts": (len(completion.seen),),
            "ceiling": (1,),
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
        parts = (self.coefficients, self.signal_range, self.shifts, self.ceiling, self.drift)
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
    head_starts, usual_error, usual_score, worth, blank_costs, numbers, kinds = gauge
    learners = min(len(head_starts), scores.shape[1] - 3)
    signals = np.empty((len(cells), SIGNALS))
    for row in range(len(cells)):
        least, most = math.inf, -math.inf
        for learner in range(learners):
            opinion = scores[row, 2 + learner] + head_starts[learner] * scores[row, 2 + learners]
            least, most = min(least, opinion), max(most, opinion)
        unsaid = cost = omitted = 0.0
        for column in range(len(worth)):
            if math.isnan(cells[row, column]):
                unsaid += worth[column]
                cost += blank_costs[column]
                omitted += numbers[column]
            elif cells[row, column] == UNSEEN and not numbers[column]:
                unsaid += worth[column]
        signals[row, 0] = math.log(scores[row, 1] + FLOOR * usual_error[0])
        signals[row, 1] = math.log(most - least + FLOOR * usual_error[0])
        signals[row, 2] = scores[row, 0] - usual_score[0]
        signals[row, 3] = signals[row, 2] ** 2
        signals[row, 4] = unsaid
        signals[row, 5] = unsaid * unsaid
        signals[row, BLANK_COST] = math.log1p(abs(cost))
        signals[row, 7] = math.log1p(abs(omitted))
        for at in range(KIND_SIGNALS):
            signals[row, ROW_SIGNALS + at] = kinds[profile[row], at]
    return signals


@kernel
def _scale(
    gauge: tuple[Floats, ...], line: tuple[Floats, ...], cells: Cells, profile: Integers, scores: Floats
) -> Floats:
    (coefficients, signal_range, shifts, ceiling, drift), usual = line, gauge[1][0]
    signals, scale = _signals(gauge, cells, profile, scores), np.empty(len(cells))
    for row in range(len(cells)):
        log_scale = coefficients[0] + shifts[profile[row]]
        for at in range(SIGNALS):
            signal = min(max(signals[row, at], signal_range[0, at]), signal_range[1, at])
            log_scale += coefficients[1 + at] * signal
        # However the line weighs the blanks, their measured cost comes on top of an ordinary error.
        own, blanks = math.exp(log_scale), usual * math.sqrt(math.expm1(signals[row, BLANK_COST]))
        own = min(max(own, math.hypot(min(own, usual), blanks)), ceiling[0])
        years = (cells[row, int(drift[0])] - drift[1]) / DAYS_A_YEAR if drift[0] >= 0 else 0.0
        # A market wanders half of a year's way in a quarter. Over longer it may keep its direction.
        moves = min(max(years, math.sqrt(years)), LONGEST_DRIFT) if years > 0 else 0
        scale[row] = math.hypot(own, drift[2] * moves)
    return scale
