"""Which values of a number column are usual. Quantiles decide, since the sales hold typos of their own."""

import numpy as np

from hammerprice.arrays import Floats, Integers

ENOUGH_VALUES = 15
TRIMMED = 0.04  # the share at each end that is not trusted
MARGIN, LONG_TAIL_MARGIN = 0.7, 3.0  # beyond the trusted values, in multiples of their span
LEAST_SPAN = 0.15  # of the whole column's, for kinds whose values hardly differ


def overall_range(values: Floats) -> Floats:
    """(low, high). Each distinct value counts once, or a column of mostly zeros would allow no other."""
    distinct = np.unique(values[~np.isnan(values)])
    if np.count_nonzero(~np.isnan(values)) < ENOUGH_VALUES:
        return np.full(2, np.nan)
    low, high = np.quantile(distinct, [TRIMMED, 1 - TRIMMED], method="nearest")
    few = len(distinct) < ENOUGH_VALUES  # as with a count of rooms: one more is no typo
    below, above = np.full(2, max(high - low, abs(high), 1)) if few else _margins(distinct) * (high - low)
    return np.array([low - below, high + above])


def usual_ranges(values: Floats, kind_of: Integers, kinds: int) -> Floats:
    """(kinds, 2): low and high for each kind, NaN where it has too few values."""
    given = ~np.isnan(values) & (kind_of >= 0)
    values, kind_of = values[given], kind_of[given]
    counts = np.bincount(kind_of, minlength=kinds)
    ranges, judged = np.full((kinds, 2), np.nan), counts >= ENOUGH_VALUES
    if judged.any():
        ordered, ends = values[np.lexsort((values, kind_of))], np.cumsum(counts)[judged]
        trimmed = np.round(TRIMMED * counts[judged]).astype(np.int64)
        low, high = ordered[ends - counts[judged] + trimmed], ordered[ends - 1 - trimmed]
        span = np.maximum(high - low, LEAST_SPAN * np.ptp(np.quantile(values, [TRIMMED, 1 - TRIMMED])))
        below, above = np.outer(_margins(values), span * (1 + ENOUGH_VALUES / counts[judged]))
        ranges[judged] = np.where(span > 0, [low - below, high + above], np.nan).T
    return ranges


def _margins(values: Floats) -> Floats:
    """Hours and sizes have a long upper tail, and years do not."""
    least, middle, most = np.quantile(values, [0.01, 0.5, 0.99])
    return np.array([MARGIN, LONG_TAIL_MARGIN if most - middle > 1.5 * (middle - least) else MARGIN])
