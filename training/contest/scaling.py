"""The matrix as learners other than trees need it: no blank, no wild value, and no label taken for a size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hammerprice.arrays import Floats, Integers, Matrix
from training.preparing.fold import Fold

TRUSTED = (0.005, 0.995)  # quantiles; a value beyond them is drawn in
MOST_FLAGS = (30, 1_500)  # for one column, whose rarer labels are left to its target statistic, and for all
FIRST_LABEL = 2  # the codes before it are for a blank and an unseen label


@dataclass(frozen=True)
class Scaling:
    """The sale date is left out: the market index has taken it, and no slope should run on past the sales."""

    numbers: Integers  # positions in the matrix
    bounds: Floats  # (2, numbers)
    mean: Floats
    std: Floats
    labelled: Integers  # positions in the matrix
    sizes: tuple[int, ...]  # how many codes each of those has
    flags: Integers  # (2, flags): a position in `labelled`, and one of its codes

    @classmethod
    def of(cls, fold: Fold) -> Self:
        matrix, roles = fold.matrix[: fold.n_sales], np.array([each.role for each in fold.plan])
        is_label = np.isin(roles, ["label", "many labels"])
        numbers = np.flatnonzero(~is_label & (roles != "time") & ~np.isnan(matrix).all(axis=0))
        values, labelled = matrix[:, numbers].astype(np.float64), np.flatnonzero(is_label)
        bounds = np.array([np.nanquantile(values, share, axis=0) for share in TRUSTED])
        values = values.clip(*bounds)
        std = np.where(bounds[0] < bounds[1], np.nanstd(values, axis=0), 1)
        columns = [fold.schema.columns[fold.plan[at].feature.columns[0]] for at in labelled]
        sizes = tuple(FIRST_LABEL + len(column.labels) for column in columns)
        flags = _commonest(_codes(matrix[:, labelled]))
        return cls(numbers, bounds, np.nanmean(values, axis=0), std, labelled, sizes, flags)

    def standardised(self, matrix: Matrix) -> Matrix:
        """Each number in standard deviations, then whether it is blank."""
        values = (matrix[:, self.numbers].clip(*self.bounds) - self.mean) / self.std
        return np.hstack([np.nan_to_num(values), np.isnan(values)], dtype=np.float32)

    def codes(self, matrix: Matrix) -> Integers:
        return _codes(matrix[:, self.labelled])

    def dense(self, matrix: Matrix) -> Floats:
        """The standardised numbers, then a flag for each common label."""
        flags = self.codes(matrix)[:, self.flags[0]] == self.flags[1]
        return np.hstack([self.standardised(matrix), flags], dtype=np.float64)


def _codes(labels: Matrix) -> Integers:
    return np.nan_to_num(labels + FIRST_LABEL).astype(np.int64)


def _commonest(codes: Integers) -> Integers:
    flags, most = [], max(2, min(MOST_FLAGS[0], MOST_FLAGS[1] // max(codes.shape[1], 1)))
    for at, own in enumerate(codes.T):
        found, counts = np.unique(own, return_counts=True)
        flags += [(at, code) for code in found[np.argsort(-counts, kind="stable")[:most]]]
    return np.array(flags, np.int64).reshape(-1, 2).T
