"""The market index: the level of prices by date, with all else held still, and where it is heading."""

from dataclasses import replace

import numpy as np

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble import Curve, Member
from hammerprice.parts.features import DAYS_A_YEAR
from training.additive import Term, curve_of, curve_term

PENALTY = 20.0
STEP = DAYS_A_YEAR / 4
KNOTS = (8, 200)  # at least and at most
TREND_YEARS = (3, 5)
STEADY = 2.0  # standard errors


def market_term(at: int, matrix: Matrix) -> Term:
    first, last = float(matrix[:, at].min()), float(matrix[:, at].max())
    knots = np.linspace(first, last, int(np.clip((last - first) / STEP, *KNOTS)))
    return curve_term(at, np.unique(knots), PENALTY, 0)


def market_index(term: Term, unknowns: Floats, matrix: Matrix) -> Member:
    """Its last knot is a year past the last sale."""
    index = curve_of(term, unknowns, matrix)
    knots = np.append(index.knots, index.knots[-1] + DAYS_A_YEAR)
    values = np.append(index.values, index.values[-1] + _trend(index))
    return Member(-index.mean, curves=[replace(index, knots=knots, values=values)])


def _trend(index: Curve) -> float:
    """As much of the last years' mean move as chance cannot explain. In a restless market that is none."""
    first, last = index.knots[[0, -1]]
    years = min(int((last - first) / DAYS_A_YEAR), TREND_YEARS[1])
    if years < TREND_YEARS[0]:
        return 0.0
    moves = np.diff(np.interp(last - DAYS_A_YEAR * np.arange(years, -1, -1), index.knots, index.values))
    mean, chance = float(moves.mean()), STEADY * float(moves.std(ddof=1)) / years**0.5
    return mean - chance**2 / mean if abs(mean) > chance else 0.0
