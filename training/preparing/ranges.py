"""Which values of a number column are usual. Quantiles decide, since the sales hold typos of their own."""

import numpy as np

from hammerprice.arrays import Floats, Integers

ENOUGH_VALUES = 15
TRIMMED = 0.04  # the share at each end that is not trusted
MARGIN, LONG_TAIL_MARGIN = 0.7, 3.0  # beyond the trusted values, in multiples of their span
LEAST_SPAN = 0.15  # of the whole column's, for kinds whose values hardly differ
FREQUENT_SHARE, FREQUENT_SALES = 0.01, 5  # a value that reaches both is no typo


def overall_range(values: Floats) -> Floats:
    """(low, high). Each distinct value counts once, or a column of mostly zeros would allow no other."""
    values = values[~np.isnan(values)]
    if len(values) < ENOUGH_VALUES:
        return np.full(2, np.nan)
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < ENOUGH_VALUES:  # too few for quantiles: only an end that one sale had is not trusted
        low, high = distinct[int(counts[0] == 1)], distinct[-1 - int(counts[-1] == 1)]
        below = above = (high - low) or 1  # as with a count of rooms: one more is no typo
    else:
        low, high = np.quantile(distinct, [TRIMMED, 1 - TRIMMED], method="nearest")
        below, above = _margins(distinct) * (high - low)
    ranges = np.array([[low - below, high + above]])
    _admit_frequent(ranges, values, np.zeros(len(values), np.int64))
    return ranges.ravel()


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
        _admit_frequent(ranges, values, kind_of)
    return ranges


def _admit_frequent(ranges: Floats, values: Floats, kind_of: Integers) -> None:
    """Stretch each kind's range just to its frequent values, such as the 0 among years of renovation."""
    outside = (values < ranges[kind_of, 0]) | (values > ranges[kind_of, 1])
    pairs, counts = np.unique(np.column_stack([kind_of, values])[outside], axis=0, return_counts=True)
    kinds = pairs[:, 0].astype(np.int64)
    frequent = counts >= np.maximum(FREQUENT_SHARE * np.bincount(kind_of)[kinds], FREQUENT_SALES)
    np.minimum.at(ranges[:, 0], kinds[frequent], pairs[frequent, 1])
    np.maximum.at(ranges[:, 1], kinds[frequent], pairs[frequent, 1])


def _margins(values: Floats) -> Floats:
    """Hours and sizes have a long upper tail, and years do not."""
    least, middle, most = np.quantile(values, [0.01, 0.5, 0.99])
    return np.array([MARGIN, LONG_TAIL_MARGIN if most - middle > 1.5 * (middle - least) else MARGIN])
