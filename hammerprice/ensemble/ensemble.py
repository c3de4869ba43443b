"""The ensemble as Python sees it: each method checks its input and hands the rows to a kernel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Arrays, Floats, Integers, Matrix
from hammerprice.ensemble import paths, scoring, shapley, varying
from hammerprice.ensemble.checking import unpack
from hammerprice.ensemble.layout import FIRST_SLOT, Indices, slot_bits
from hammerprice.ensemble.members import Member
from hammerprice.ensemble.packing import pack
from hammerprice.ensemble.threads import split_rows
from hammerprice.ensemble.vectors import WIDTH

STEPS_PER_TREE = 10  # roughly; it only decides when threads are worth it


@dataclass(frozen=True, slots=True)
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
    """A weighted sum of members, the first of which is the forest. Immutable, and safe to share among threads."""

    def __init__(self, arrays: Arrays) -> None:
        self.n_features, self._packed = unpack(arrays)
        nodes, values, _, roots, members, curves, knots = self._packed
        self.n_trees, self.n_nodes = len(roots) - 1, len(nodes)
        self._bits = slot_bits(self.n_features)
        self._model = (nodes, values, roots, members, curves, knots, self._bits)
        self._steps = self.n_trees * STEPS_PER_TREE

    @classmethod
    def blend(cls, n_features: int, members: Sequence[Member], weights: Sequence[float]) -> Self:
        if not members or min(weights) < 0:
            raise ValueError("A blend needs at least one member, and no negative weight.")
        return cls(_as_arrays(n_features, pack(n_features, members, weights)._asdict()))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Use stored arrays where they lie. Raises DamagedBundle unless they are a sound ensemble."""
        return cls(arrays)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return _as_arrays(self.n_features, self._packed._asdict())

    def __reduce__(self) -> tuple[type[Self], tuple[Arrays]]:
        return type(self), (self.to_arrays(),)

    @cached_property
    def base(self) -> float:
        """The average score of the training rows, from which contributions are measured."""
        _, values, _, roots, members, curves, _ = self._packed
        return float(
            (members["weight"] * members["intercept"]).sum()
            + (self._tree_weights * values[roots[:-1]]).sum()
            + (members["weight"][curves["member"]] * curves["mean"]).sum()
        )

    def score(self, matrix: Matrix) -> Scores:
        matrix = self._checked(matrix)
        table = np.empty((len(matrix), scoring.FIRST_MEMBER + len(self._packed.members)))
        _run(scoring.score_rows, self._model, self._steps, matrix, table)
        return Scores(table)

    def leaves(self, matrix: Matrix) -> NDArray[np.int32]:
        """(rows, forest trees): the leaf that each row falls in, numbered from 0 within its tree."""
        matrix, packed = self._checked(matrix), self._packed
        out = np.empty((len(matrix), packed.members["end_tree"][0]), np.int32)
        _run(scoring.find_leaves, (packed.nodes, packed.roots, self._bits), self._steps, matrix, out)
        return out

    def path_contributions(self, matrix: Matrix) -> Floats:
        """(rows, features), as treeinterpreter defines them. With `base`, a row sums to its score."""
        nodes, values, _, roots, members, _, _ = self._packed
        model = (nodes, values, roots, members, self._bits)
        return self._contributions(paths.credit_paths, model, self._steps, matrix)

    def shapley_values(self, matrix: Matrix) -> Floats:
        """(rows, features), as path-dependent TreeSHAP defines them. With `base`, a row sums to its score."""
        depth, vectors = self._shapes
        rules = shapley.quadrature(int(vectors.max(initial=1)))
        model = (*self._packed[:4], self._tree_weights, vectors, depth, rules, self._bits)
        return self._contributions(shapley.credit_shapley, model, self.n_nodes, matrix)

    def vary(self, matrix: Matrix, features: Integers, values: NDArray[np.float32]) -> Floats:
        """(rows, points): the scores with `features` replaced by `values` (rows, features, points)."""
        matrix, varied, values = self._checked(matrix), np.array(features, np.int64), _plain(values)
        if ((varied < 0) | (varied >= self.n_features)).any():
            raise ValueError(f"The varied features must be among the {self.n_features}, not {features}.")
        if values.ndim != 3 or values.shape[:2] != (len(matrix), len(varied)):
            raise ValueError(f"Expected values of shape ({len(matrix)}, {len(varied)}, points).")
        out = np.zeros((len(matrix), values.shape[2]))
        split_rows(
            lambda rows: varying.vary_rows(*self._model, matrix[rows], varied, values[rows], out[rows]),
            len(matrix),
            self._steps * max(1, values.shape[2] // 8),
        )
        return out

    def split_gains(self) -> Floats:
        """(features,): each one's share of the squared error that splits remove, members counting by weight."""
        shares = np.zeros(self.n_features)
        for member in self._packed.members:
            trees = range(member["first_tree"], member["end_tree"])
            gains = sum((self._tree_gains(tree) for tree in trees), np.zeros(self.n_features))
            shares += member["weight"] * gains / (gains.sum() or 1)
        return shares / (float(shares.sum()) or 1)

    def _tree_gains(self, tree: int) -> Floats:
        nodes, values, covers, roots = self._packed[:4]
        splits = roots[tree] + np.flatnonzero(nodes["link"][roots[tree] : roots[tree + 1]])
        offsets, slots = np.divmod(nodes["link"][splits], 1 << self._bits)
        children = splits + offsets + np.array([[0], [1]])
        gains = (covers[children] * (values[children] - values[splits]) ** 2).sum(axis=0)
        return np.bincount((slots - FIRST_SLOT) >> 1, gains, self.n_features).astype(np.float64)

    @cached_property
    def _tree_weights(self) -> Floats:
        members = self._packed.members
        return np.repeat(
            members["weight"] * members["tree_weight"], members["end_tree"] - members["first_tree"]
        )

    @cached_property
    def _shapes(self) -> tuple[int, Indices]:
        """The greatest depth, and how many vectors of points each tree's Shapley integral needs."""
        shapes = np.zeros((self.n_trees, 2), np.int64)
        shapley.measure_trees(self._packed.nodes, self._packed.roots, self._bits, self.n_features, shapes)
        return int(shapes[:, 0].max(initial=0)), -(-shapes[:, 1] // (2 * WIDTH))

    def _contributions(
        self, credit_trees: Callable[..., None], model: tuple[object, ...], steps: int, matrix: Matrix
    ) -> Floats:
        matrix = self._checked(matrix)
        out = np.zeros(matrix.shape)
        _run(credit_trees, model, steps, matrix, out)
        _run(paths.credit_curves, self._packed[4:], len(self._packed.curves), matrix, out)
        return out

    def _checked(self, matrix: Matrix) -> Matrix:
        matrix = _plain(matrix)
        if matrix.ndim != 2 or matrix.shape[1] != self.n_features:
            raise ValueError(f"Expected a matrix of shape (rows, {self.n_features}), not {matrix.shape}.")
        return matrix


def _as_arrays(n_features: int, packed: Arrays) -> dict[str, NDArray[Any]]:
    return {**packed, "n_features": np.array([n_features], np.int64)}


def _plain(array: NDArray[np.float32]) -> NDArray[np.float32]:
    """The one kind of array that kernels are compiled for: any other would compile them again."""
    array = np.ascontiguousarray(array, np.float32)
    return array if array.flags.behaved else array.copy()


def _run(
    kernel: Callable[..., None], model: tuple[object, ...], steps: int, matrix: Matrix, out: NDArray[Any]
) -> None:
    if len(matrix) == 1:
        kernel(*model, matrix, out)
    else:
        split_rows(lambda rows: kernel(*model, matrix[rows], out[rows]), len(matrix), steps)
