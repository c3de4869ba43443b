"""The ensemble as Python sees it: each method checks its input and hands the rows to a kernel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Arrays, Floats, Integers, Matrix
from hammerprice.ensemble import paths, scoring, shapley, varying
from hammerprice.ensemble.compilation import entry_point
from hammerprice.ensemble.layout import FIRST_SLOT, Packed
from hammerprice.ensemble.members import Member
from hammerprice.ensemble.packing import pack
from hammerprice.ensemble.storage import stored, unpack
from hammerprice.ensemble.threads import split_rows
from hammerprice.ensemble.vectors import BITS

STEPS_PER_TREE = 10  # roughly; it only decides when threads are worth it
# Rows in one call of a kernel. Scoring streams its rows, while the other kernels need theirs in the cache.
STREAMED_ROWS, CACHED_ROWS = 10_240, 1_024
MOST_CELLS = 2_000_000  # in one call, which bounds its memory


@dataclass(slots=True)
class Scores:
    """What an ensemble says of some rows, before the target's link."""

    table: Floats  # (rows, 2 + members)

    @property
    def score(self) -> Floats:
        return self.table[:, scoring.SCORE]

    @property
    def tree_std(self) -> Floats:
        """The standard deviation over the forest's trees."""
        return self.table[:, scoring.TREE_STD]

    @property
    def members(self) -> Floats:
        """(rows, members): each member's own score, unweighted."""
        return self.table[:, scoring.FIRST_MEMBER :]


class Ensemble:
    """A weighted sum of members, the first of which is the forest. Threads may share it."""

    def __init__(self, arrays: Arrays) -> None:
        self.n_features, self._packed = unpack(arrays)
        self.n_trees, self.n_nodes = len(self._packed.roots) - 1, len(self._packed.nodes)
        self._steps = self.n_trees * STEPS_PER_TREE
        self._table_width = scoring.FIRST_MEMBER + len(self._packed.members)

    @classmethod
    def blend(cls, n_features: int, members: Sequence[Member], weights: Sequence[float]) -> Self:
        if not members or min(weights) < 0:
            raise ValueError("A blend needs at least one member, and no negative weight.")
        return cls(stored(n_features, pack(n_features, members, weights)))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Use stored arrays where they lie. Raises DamagedBundle unless they are a sound ensemble."""
        return cls(arrays)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return stored(self.n_features, self._packed)

    def __reduce__(self) -> tuple[type[Self], tuple[Arrays]]:
        return type(self), (self.to_arrays(),)

    @cached_property
    def base(self) -> float:
        """The average score of the training rows, from which contributions are measured."""
        _, values, _, roots, members, curves, _, _ = self._packed
        counts = members["end_tree"] - members["first_tree"]
        return float(
            (members["weight"] * members["intercept"]).sum()
            + (np.repeat(members["weight"] * members["tree_weight"], counts) * values[roots[:-1]]).sum()
            + (members["weight"][curves["member"]] * curves["mean"]).sum()
        )

    def score(self, matrix: Matrix) -> Scores:
        matrix = self._checked(matrix)
        table = np.empty((len(matrix), self._table_width))
        if len(matrix) == 1:
            self._score_rows(self._packed, matrix, table)
        else:
            self._split(partial(self._score_rows, self._packed), self._steps, STREAMED_ROWS, matrix, table)
        return Scores(table)

    def leaves(self, matrix: Matrix) -> NDArray[np.int32]:
        """(rows, the forest's trees): the leaf that each row falls in, numbered from 0 within its tree."""
        matrix = self._checked(matrix)
        out = np.empty((len(matrix), self._packed.members["end_tree"][0]), np.int32)
        self._split(partial(scoring.number_leaves, self._packed), self._steps, STREAMED_ROWS, matrix, out)
        return out

    def path_contributions(self, matrix: Matrix) -> Floats:
        """(rows, features), as treeinterpreter defines them. With `base`, a row sums to its score."""
        matrix = self._checked(matrix)
        out = np.zeros(matrix.shape)
        self._split(partial(paths.credit_paths, self._packed), self._steps, CACHED_ROWS, matrix, out)
        return out

    def shapley_values(self, matrix: Matrix) -> Floats:
        """(rows, features), as path-dependent TreeSHAP defines them. With `base`, a row sums to its score."""
        matrix = self._checked(matrix)
        out = np.zeros(matrix.shape)
        work = partial(shapley.credit_shapley, self._packed, self._plan)
        self._split(work, self.n_nodes, CACHED_ROWS, matrix, out)
        return out

    def vary(self, matrix: Matrix, features: Integers, values: NDArray[np.float32]) -> Floats:
        """(rows, points): the scores with `features` replaced by `values` (rows, features, points)."""
        matrix, varied = self._checked(matrix), np.array(features, np.int64)
        if ((varied < 0) | (varied >= self.n_features)).any():
            raise ValueError(f"The varied features must be among the {self.n_features}, not {features}.")
        if values.ndim != 3 or values.shape[:2] != (len(matrix), len(varied)):
            raise ValueError(f"Expected values of shape ({len(matrix)}, {len(varied)}, points).")
        work = partial(varying.vary_rows, self._packed, varied)
        scores = np.empty((len(matrix), values.shape[2]))
        for first in range(0, values.shape[2], BITS):
            points = _plain(values[:, :, first : first + BITS])
            out = np.zeros((len(matrix), points.shape[2]))
            self._split(work, 4 * self._steps, CACHED_ROWS, matrix, points, out)
            scores[:, first : first + BITS] = out
        return scores

    def split_gains(self) -> Floats:
        """(features,): shares of the squared error that splits remove, members counting by weight.

        A member with curves has trees only to guess at blanks, and does not count.
        """
        shares = np.zeros(self.n_features)
        for member in np.delete(self._packed.members, self._packed.curves["member"]):
            trees = range(member["first_tree"], member["end_tree"])
            gains = sum((self._tree_gains(tree) for tree in trees), np.zeros(self.n_features))
            shares += member["weight"] * gains / (gains.sum() or 1)
        return shares / (float(shares.sum()) or 1)

    def _tree_gains(self, tree: int) -> Floats:
        nodes, values, covers, roots = self._packed[:4]
        splits = roots[tree] + np.flatnonzero(nodes["link"][roots[tree] : roots[tree + 1]])
        offsets, slots = np.divmod(nodes["link"][splits], 1 << self._packed.bits)
        children = splits + offsets + np.array([[0], [1]])
        gains = (covers[children] * (values[children] - values[splits]) ** 2).sum(axis=0)
        return np.bincount((slots - FIRST_SLOT) >> 1, gains, self.n_features).astype(np.float64)

    @cached_property
    def _score_rows(self) -> Callable[[Packed, Matrix, Floats], None]:
        return entry_point(scoring.score_rows, self._packed, np.empty((1, 1), np.float32), np.empty((1, 1)))

    @cached_property
    def _plan(self) -> shapley.Plan:
        return shapley.make_plan(self._packed, self.n_features)

    def _split(self, work: Callable[..., None], steps: int, block: int, *by_row: NDArray[Any]) -> None:
        """Call `work` on the arrays' rows, a block at a time and on as many threads as are worth it."""
        if len(by_row[0]) == 1:
            work(*by_row)
            return
        block = min(block, MOST_CELLS // (self.n_features + 1))
        split_rows(lambda rows: work(*(array[rows] for array in by_row)), len(by_row[0]), steps, block)

    def _checked(self, matrix: Matrix) -> Matrix:
        matrix = _plain(matrix)
        if matrix.ndim != 2 or matrix.shape[1] != self.n_features:
            raise ValueError(f"Expected a matrix of shape (rows, {self.n_features}), not {matrix.shape}.")
        return matrix


def _plain(array: NDArray[np.float32]) -> NDArray[np.float32]:
    """The one kind of array that kernels are compiled for: any other would compile them again."""
    array = np.ascontiguousarray(array, np.float32)
    return array if array.flags.behaved else array.copy()
