"""Kernels that take rows to their leaves.

One row in one tree is a chain of loads, each waiting for the last. So many (tree, row) pairs, the **lanes**,
take a step each in turn, and the processor overlaps their loads. A large batch fills the lanes with rows of
one tree, which then stays in the cache; a single row fills them with trees.
"""

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble.layout import (
    FIRST_SLOT,
    Indices,
    Keys,
    Records,
    curve_at,
    step,
    write_keys,
)
from hammerprice.ensemble.vectors import routine
from hammerprice.jit import kernel

LANES = 1024
STRIDE = 4  # steps between two looks for lanes that have arrived
SCORE, TREE_STD, FIRST_MEMBER = range(3)  # rows of the answer


@routine
def _descend(
    nodes: Records, bits: int, roots: Indices, keys: Keys, rows: int, lanes: NDArray[np.uint32]
) -> None:
    """The leaf of each row in each tree, at `[tree * rows + row]`."""
    at, row_of, place, leaves = lanes[0], lanes[1], lanes[2], lanes[3]
    live = 0
    for root in roots:
        for row in range(rows):
            lane = np.uint64(live + row)
            at[lane], row_of[lane], place[lane] = root, row, lane
        live += rows
    while live:
        for _ in range(STRIDE - 1):
            for k in range(live):
                at[k] = step(nodes, bits, keys, at[k], row_of[k])
        kept = np.uint64(0)
        for k in range(live):
            node = step(nodes, bits, keys, at[k], row_of[k])
            moved = node != at[k]
            leaves[place[k]] = node
            at[kept], row_of[kept], place[kept] = node, row_of[k], place[k]
            kept += np.uint64(moved)
        live = np.int64(kept)


@kernel
def score_rows(
    nodes: Records,
    values: Floats,
    roots: Indices,
    members: Records,
    curves: Records,
    knots: Records,
    bits: int,
    matrix: Matrix,
    out: Floats,
) -> None:
    """Fill `out` (rows, 2 + members)."""
    width = min(len(matrix), LANES)
    keys = np.empty((FIRST_SLOT + 2 * matrix.shape[1], width | 16), np.uint32)
    lanes = np.empty((4, LANES + 16), np.uint32)
    sums = np.empty((4, width))
    total, pivot, shifted, squares = sums[0], sums[1], sums[2], sums[3]
    for first in range(0, len(matrix), LANES):
        rows = min(LANES, len(matrix) - first)
        write_keys(matrix, first, rows, keys)
        for number in range(len(members)):
            member = members[number]
            for row in range(rows):
                total[row] = shifted[row] = squares[row] = 0.0
            for start in range(member["first_tree"], member["end_tree"], LANES // rows):
                end = min(start + LANES // rows, member["end_tree"])
                _descend(nodes, bits, roots[start:end], keys, rows, lanes)
                leaves = lanes[3]
                for tree in range(start, end):
                    for row in range(rows):
                        value = values[leaves[np.uint64((tree - start) * rows + row)]]
                        total[row] += value
                        if number == 0:
                            if tree == 0:
                                pivot[row] = value
                            shifted[row] += value - pivot[row]
                            squares[row] += (value - pivot[row]) ** 2
            for row in range(rows):
                out[first + row, FIRST_MEMBER + number] = (
                    member["intercept"] + member["tree_weight"] * total[row]
                )
                if number == 0:
                    n = max(member["end_tree"], 1)
                    out[first + row, TREE_STD] = np.sqrt(max(squares[row] / n - (shifted[row] / n) ** 2, 0.0))
        for row in range(first, first + rows):
            for c in range(len(curves)):
                curve = curves[c]
                out[row, FIRST_MEMBER + curve["member"]] += curve_at(
                    curve, knots, matrix[row, curve["feature"]]
                )
            out[row, SCORE] = 0.0
            for number in range(len(members)):
                out[row, SCORE] += members[number]["weight"] * out[row, FIRST_MEMBER + number]


@kernel
def find_leaves(nodes: Records, roots: Indices, bits: int, matrix: Matrix, out: NDArray[np.int32]) -> None:
    """Fill `out` (rows, trees) with leaf numbers."""
    keys = np.empty((FIRST_SLOT + 2 * matrix.shape[1], min(len(matrix), LANES) | 16), np.uint32)
    lanes = np.empty((4, LANES + 16), np.uint32)
    for first in range(0, len(matrix), LANES):
        rows = min(LANES, len(matrix) - first)
        write_keys(matrix, first, rows, keys)
        for start in range(0, out.shape[1], LANES // rows):
            end = min(start + LANES // rows, out.shape[1])
            _descend(nodes, bits, roots[start:end], keys, rows, lanes)
            leaves = lanes[3]
            for row in range(rows):
                for tree in range(start, end):
                    out[first + row, tree] = nodes[leaves[(tree - start) * rows + row]]["threshold"]
