"""Path contributions: each step from a node to its child credits the change in value to the split's feature."""

import numpy as np

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble.layout import (
    FIRST_SLOT,
    Indices,
    Records,
    curve_at,
    feature_of,
    slot_of,
    step,
    write_keys,
)
from hammerprice.jit import kernel

ROWS = 48
TREES = 20  # stepped together whatever the batch, so that a row's sums always run in one order


@kernel
def credit_paths(
    nodes: Records, values: Floats, roots: Indices, members: Records, bits: int, matrix: Matrix, out: Floats
) -> None:
    """Add the trees' contributions to `out` (rows, features)."""
    keys = np.empty((FIRST_SLOT + 2 * matrix.shape[1], min(len(matrix), ROWS)), np.uint32)
    at, row_of = np.empty(ROWS * TREES, np.uint32), np.empty(ROWS * TREES, np.uint32)
    for first in range(0, len(matrix), ROWS):
        rows = min(ROWS, len(matrix) - first)
        write_keys(matrix, first, rows, keys)
        credits = out[first : first + rows]
        for member in members:
            weight = member["weight"] * member["tree_weight"]
            for start in range(member["first_tree"], member["end_tree"] if weight else 0, TREES):
                live = np.uint64(0)
                for tree in range(start, min(start + TREES, member["end_tree"])):
                    for row in range(rows):
                        at[live], row_of[live] = roots[tree], row
                        live += np.uint64(nodes[roots[tree]]["link"] != 0)
                while live:
                    kept = np.uint64(0)
                    for k in range(live):
                        node, r = at[k], row_of[k]
                        child = step(nodes, bits, keys, node, r)
                        feature = np.uint64(feature_of(slot_of(nodes[node]["link"], bits)))
                        credits[r, feature] += weight * (values[child] - values[node])
                        at[kept], row_of[kept] = child, r
                        kept += np.uint64(nodes[child]["link"] != 0)
                    live = kept


@kernel
def credit_curves(members: Records, curves: Records, knots: Records, matrix: Matrix, out: Floats) -> None:
    """Add the curves' contributions, which are the same by every method."""
    for curve in curves:
        feature, weight = curve["feature"], members[curve["member"]]["weight"]
        for row in range(len(matrix)):
            out[row, feature] += weight * (curve_at(curve, knots, matrix[row, feature]) - curve["mean"])
