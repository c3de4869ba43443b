"""Ridge regression as a sum of piecewise linear curves, one for each feature.

A curve's unknowns are its values at its knots and, last, its value for a blank. A category is the special
case with a knot at each label's code.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.sparse.linalg import cg
from scipy.special import ndtr

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble import Curve, Member

# Penalties count in sales: each weighs as much as that many rows that show no effect.
KNOT_SHARES = ndtr(np.linspace(-2.4, 2.4, 10))
STEP_PENALTY = 5.0
BEND_PENALTY = 100.0
BLANK_PENALTY = 2.0
ANCHOR = 0.05  # only keeps a curve's level from trading places with the intercept
ROWS_AT_ONCE = 50_000
SWAYED_BELOW = 5_000  # rows; among fewer, one wild sale can bend a curve
WILD = 2.0  # mean errors


@dataclass(frozen=True)
class Term:
    feature: int
    knots: Floats
    penalty: Any  # sparse, (unknowns, unknowns)
    learns_blank: bool = True  # otherwise a blank counts as zero, which keeps mostly blank columns sparse
    monotone: int = 0
    by: int | None = None  # a feature of codes: each label then has a curve of its own, and no blank

    @property
    def unknowns(self) -> int:
        return int(self.penalty.shape[0])


def label_term(feature: int, labels: int, penalty: float) -> Term:
    """The first knot, at -1, is for labels never seen."""
    return Term(feature, np.arange(-1.0, labels), penalty * sparse.eye_array(labels + 2), learns_blank=False)


def curve_term(
    feature: int, knots: Floats, step: float = STEP_PENALTY, bend: float = BEND_PENALTY, monotone: int = 0
) -> Term:
    values = sparse.eye_array(len(knots), len(knots) + 1, format="csr")
    steps = values[1:] - values[:-1]
    bends = steps[1:] - steps[:-1]
    own = sparse.diags_array([*[ANCHOR] * len(knots), BLANK_PENALTY])
    return Term(feature, knots, step * steps.T @ steps + bend * bends.T @ bends + own, monotone=monotone)


def own_curves_term(feature: int, knots: Floats, by: int, labels: int, step: float, level: float) -> Term:
    steps = np.diff(np.eye(len(knots)), axis=0)
    one = step * steps.T @ steps + level * np.eye(len(knots))
    return Term(feature, knots, sparse.kron(sparse.eye_array(labels), one, format="csr"), by=by)


def quantile_knots(values: Matrix) -> Floats:
    """Evenly spaced for a normal variable. They stop short of the extremes, where values are often wild."""
    given = values[np.isfinite(values)].astype(np.float64)
    return np.unique(np.quantile(given, KNOT_SHARES)) if len(given) else np.zeros(1)


def design(terms: Sequence[Term], matrix: Matrix) -> Any:
    """Sparse (rows, unknowns): a row's weight on each unknown, the intercept first."""
    rows = len(matrix)
    places: list[NDArray[Any]] = [np.zeros(rows, np.int32)]
    weights: list[NDArray[Any]] = [np.ones(rows)]
    start = 1
    for term in terms:
        values, count = matrix[:, term.feature].astype(np.float64), len(term.knots)
        blank = np.isnan(values)
        position = np.where(blank, count, np.interp(values, term.knots, np.arange(count)))
        below = position.astype(np.int32)
        if term.by is not None:
            counts = ~blank & (matrix[:, term.by] >= 0)
            first = start + count * np.where(counts, matrix[:, term.by], 0).astype(np.int32)
            below = np.minimum(below, count - 2)
            places += [first + below, first + below + 1]
            weights += [counts * (1 - (position - below)), counts * (position - below)]
        elif term.learns_blank:
            places += [start + below, start + np.minimum(below + 1, count)]
            weights += [1 - (position - below), position - below]
        else:
            places.append(start + below)
            weights.append(1.0 - blank)
        start += term.unknowns
    parts = (np.array(weights).T.ravel(), np.array(places).T.ravel(), np.arange(rows + 1) * len(places))
    spread = sparse.csr_array(parts, shape=(rows, start))
    spread.eliminate_zeros()
    return spread


@dataclass(frozen=True)
class Evidence:
    """The normal equations of some rows. They add up, so leaving a part out costs no second pass."""

    gram: Any
    moments: Floats

    @classmethod
    def of(cls, terms: Sequence[Term], matrix: Matrix, target: Floats) -> "Evidence":
        if len(matrix) > ROWS_AT_ONCE:
            half = len(matrix) // 2
            return cls.of(terms, matrix[:half], target[:half]) + cls.of(terms, matrix[half:], target[half:])
        spread = design(terms, matrix)
        return cls(spread.T.tocsr() @ spread, spread.T @ target)

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(self.gram + other.gram, self.moments + other.moments)

    def __sub__(self, other: "Evidence") -> "Evidence":
        return Evidence(self.gram - other.gram, self.moments - other.moments)

    def excess(self, solution: Floats) -> float:
        """The solution's squared error on these rows, less that of answering zero."""
        return float(solution @ (self.gram @ solution - 2 * self.moments))

    def solve(self, penalty: Any, start: Floats | None = None) -> Floats:
        """The target should be centred, since the tolerance is relative to it."""
        system = (self.gram + penalty).tocsr()
        scaling = sparse.diags_array(1 / system.diagonal())
        return np.asarray(cg(system, self.moments, start, rtol=2e-5, maxiter=500, M=scaling)[0])


def joint_penalty(terms: Sequence[Term]) -> Any:
    return sparse.block_diag([sparse.eye_array(1) * ANCHOR, *(term.penalty for term in terms)], format="csr")


def by_term(terms: Sequence[Term], solution: Floats) -> list[Floats]:
    return np.split(solution, np.cumsum([1, *(term.unknowns for term in terms)]))[1:-1]


def curve_of(term: Term, unknowns: Floats, matrix: Matrix) -> Curve:
    values = unknowns[:-1]
    if term.monotone:
        values = isotonic_regression(values, increasing=term.monotone > 0).x
    curve = Curve(term.feature, term.knots, values, float(unknowns[-1]), mean=0.0)
    return replace(curve, mean=float(curve.at(matrix[:, term.feature]).mean()))


def fit_additive(terms: Sequence[Term], matrix: Matrix, target: Floats) -> Member:
    centred, penalty = target - target.mean(), joint_penalty(terms)
    solution = Evidence.of(terms, matrix, centred).solve(penalty)
    if len(matrix) < SWAYED_BELOW:
        solution = _robust(design(terms, matrix), centred, penalty, solution)
    curves = [curve_of(*each, matrix) for each in zip(terms, by_term(terms, solution), strict=True)]
    return Member(float(target.mean()) - sum(curve.mean for curve in curves), curves=curves)


def _robust(spread: Any, target: Floats, penalty: Any, solution: Floats) -> Floats:
    """Towards Huber's loss, by weighing a row down in proportion as its error is wild."""
    for _ in range(2):
        misses = np.abs(spread @ solution - target)
        wild = WILD * misses.mean() or 1.0
        weighted = spread.T.multiply(wild / np.maximum(misses, wild)).tocsr()
        solution = Evidence(weighted @ spread, weighted @ target).solve(penalty, solution)
    return solution
