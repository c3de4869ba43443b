"""How sure an answer is: held-out errors, each divided by a scale that says how hard its lot was to price."""

import math
from dataclasses import dataclass

import numpy as np

from hammerprice.arrays import Arrays, Floats, Integers, Mask, frozen
from hammerprice.completion import Completed, Completion
from hammerprice.ensemble import Scores
from hammerprice.errors import DamagedBundle
from hammerprice.jit import kernel

GRADES = ("high", "medium", "low")
LOW = GRADES.index("low")


@dataclass(frozen=True)
class Calibration:
    """A first draft: log(scale) is linear in the signals, and a quantile is score + scale * offset."""

    coefficients: Floats
    errors: Floats  # sorted held-out (actual - score) / scale
    grade_bounds: Floats  # the scales at which confidence turns medium, then low

    @classmethod
    def from_arrays(cls, completion: Completion, arrays: Arrays) -> "Calibration":
        calibration = cls(
            *(frozen(arrays[name], np.float64) for name in ("coefficients", "errors", "grade_bounds"))
        )
        if calibration.coefficients.shape != (3,) or not len(calibration.errors):
            raise DamagedBundle("The calibration is incomplete.")
        return calibration

    def to_arrays(self) -> Arrays:
        return {"coefficients": self.coefficients, "errors": self.errors, "grade_bounds": self.grade_bounds}

    def scale(self, completion: Completion, completed: Completed, scores: Scores) -> Floats:
        """How large each lot's error is likely to be, on the score's scale."""
        return _scale(self.coefficients, scores.tree_std, completion.seen, completed.profile)

    def offset(self, quantile: float) -> float:
        """How many scales above its score the given share of lots sell under."""
        return float(self.errors[min(int(quantile * len(self.errors)), len(self.errors) - 1)])

    def mean_factor(self, scale: Floats) -> Floats:
        """Mean price over median price, under the log link."""
        return np.exp(scale**2 * self.errors.var() / 2)

    def grade(self, scale: Floats, doubted: Mask) -> Integers:
        """Positions in GRADES. A doubted lot is low whatever its scale."""
        return np.where(doubted, LOW, self.grade_bounds.searchsorted(scale))


@kernel
def _scale(coefficients: Floats, tree_std: Floats, seen: Floats, profile: Integers) -> Floats:
    scale = np.empty(len(tree_std))
    for row in range(len(scale)):
        signal = coefficients[1] * tree_std[row] + coefficients[2] * math.log1p(seen[profile[row]])
        scale[row] = math.exp(coefficients[0] + signal)
    return scale
