"""Scores and leaves. Each row sums its trees in their order, however the lanes were filled."""

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble.compilation import kernel
from hammerprice.ensemble.layout import Keys, Packed, curve_at
from hammerprice.ensemble.stepping import (
    FULL_SHIFT,
    LANES,
    Lanes,
    Tile,
    fetch_tile,
    find_leaves,
    open_stretch,
    tile_keys,
    tile_shift,
)
from hammerprice.ensemble.vectors import aligned
from hammerprice.jit import routine

SCORE, TREE_STD, FIRST_MEMBER = range(3)  # columns of the answer
TOTAL, PIVOT, SHIFTED, SQUARES = range(4)  # a row's sums; its spread is measured from its first tree's value
CURVE_ROWS = 64  # they stay in the cache while each curve in turn takes them all


@kernel
def score_rows(model: Packed, matrix: Matrix, out: Floats) -> None:
    """Fill `out` (rows, 2 + members)."""
    shift = tile_shift(len(matrix), FULL_SHIFT)
    keys, lanes = tile_keys(matrix, shift), aligned(3, LANES, np.uint32)
    sums = np.empty((4, len(keys) << shift))
    for number, member in enumerate(model.members):
        for row in range(sums.shape[1]):
            sums[TOTAL, row] = sums[SHIFTED, row] = sums[SQUARES, row] = 0.0
        _sum_trees(model, member["first_tree"], member["end_tree"], keys, shift, lanes, sums)
        for row in range(len(out)):
            out[row, FIRST_MEMBER + number] = member["intercept"] + member["tree_weight"] * sums[TOTAL, row]
            if number == 0:
                trees = max(member["end_tree"], 1)
                variance = sums[SQUARES, row] / trees - (sums[SHIFTED, row] / trees) ** 2
                out[row, TREE_STD] = np.sqrt(max(variance, 0.0))
    for first in range(0, len(out), CURVE_ROWS):
        for curve in model.curves:
            feature, column = np.uint64(curve["feature"]), np.uint64(FIRST_MEMBER + curve["member"])
            for row in range(first, min(first + CURVE_ROWS, len(out))):
                out[np.uint64(row), column] += curve_at(curve, model.knots, matrix[np.uint64(row), feature])
    for row in range(len(out)):
        out[row, SCORE] = 0.0
        for number, member in enumerate(model.members):
            out[row, SCORE] += member["weight"] * out[row, FIRST_MEMBER + number]


@routine
def _sum_trees(
    model: Packed, start: int, end: int, keys: Keys, shift: int, lanes: Lanes, sums: Floats
) -> None:
    together, with_spread = LANES >> shift, start == 0
    while start < end:
        stop = max(open_stretch(model, start, end, sums.shape[1], False), min(start + together, end))
        for tile in range(len(keys)):
            fetch_tile(keys, tile)
            for first in range(start, stop, together):
                trees = min(together, stop - first)
                # The same work thrice: with constants in place, the compiler writes tighter loops.
                if shift == FULL_SHIFT:
                    _add(
                        model, first, 1, Tile(keys[tile], FULL_SHIFT), lanes, with_spread, tile << shift, sums
                    )
                elif shift == 0:
                    _add(model, first, trees, Tile(keys[tile], 0), lanes, with_spread, 0, sums)
                else:
                    _add(model, first, trees, Tile(keys[tile], shift), lanes, with_spread, 0, sums)
        start = stop


@routine
def _add(
    model: Packed,
    first: int,
    trees: int,
    tile: Tile,
    lanes: Lanes,
    with_spread: bool,
    first_row: int,
    sums: Floats,
) -> None:
    find_leaves(model, first, trees, tile, lanes)
    for row in range(1 << tile.shift):
        at = np.uint64(first_row + row)
        total = sums[TOTAL, at]
        for tree in range(trees):
            total += model.values[lanes[0, np.uint64((tree << tile.shift) + row)]]
        sums[TOTAL, at] = total
    for row in range(1 << tile.shift if with_spread else 0):
        at = np.uint64(first_row + row)
        if first == 0:
            sums[PIVOT, at] = model.values[lanes[0, row]]
        shifted, squares = sums[SHIFTED, at], sums[SQUARES, at]
        for tree in range(trees):
            gap = model.values[lanes[0, np.uint64((tree << tile.shift) + row)]] - sums[PIVOT, at]
            shifted, squares = shifted + gap, squares + gap * gap
        sums[SHIFTED, at], sums[SQUARES, at] = shifted, squares


@kernel
def number_leaves(model: Packed, matrix: Matrix, out: NDArray[np.int32]) -> None:
    """Fill `out` (rows, the forest's trees) with leaf numbers."""
    shift = tile_shift(len(matrix), FULL_SHIFT)
    keys, lanes = tile_keys(matrix, shift), aligned(3, LANES, np.uint32)
    for first in range(0, out.shape[1], LANES >> shift):
        trees = min(LANES >> shift, out.shape[1] - first)
        open_stretch(model, first, first + 1, len(matrix), False)
        for tile in range(len(keys)):
            fetch_tile(keys, tile)
            find_leaves(model, first, trees, Tile(keys[tile], shift), lanes)
            for row in range(min(1 << shift, len(out) - (tile << shift))):
                for tree in range(trees):
                    leaf = lanes[0, (tree << shift) + row]
                    out[(tile << shift) + row, first + tree] = model.nodes[leaf]["threshold"]
