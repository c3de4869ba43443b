"""Scores of rows in which a few features run through up to 64 points.

A row walks each tree once, with a bit mask of the points that travel together. It forks only at splits on a
varied feature, where one vector comparison parts the mask. Each leaf adds its value to the points that reach
it. That is one leaf per point and tree, in the trees' order, so the digits are those of a plain prediction.
"""

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble.layout import (
    FIRST_SLOT,
    GREATEST_KEY,
    Indices,
    Keys,
    Records,
    curve_at,
    feature_of,
    key_of,
    slot_of,
    step,
    write_keys,
)
from hammerprice.ensemble.vectors import BITS, add_where, exceeding, routine
from hammerprice.jit import kernel

ROWS = 240
WALKER = np.dtype([("node", "u4"), ("row", "u4"), ("points", "i8")])


@routine
def _put(walkers: Records, count: np.uint64, node: int, row: int, points: int) -> np.uint64:
    """Append a walker unless it has no points, without a branch."""
    walker = walkers[count]
    walker["node"], walker["row"], walker["points"] = node, row, points
    return count + np.uint64(points != 0)


@routine
def _walk(
    nodes: Records,
    values: Floats,
    bits: int,
    keys: Keys,
    grid: Keys,
    place: Indices,
    walkers: Records,
    halted: Records,
    live: np.uint64,
    totals: Floats,
) -> None:
    """Take the walkers to their leaves. `place` is a slot's place in `grid`: -1 if not varied, 0 for a leaf's."""
    while live:
        n_halted = np.uint64(0)
        while live:
            kept = np.uint64(0)
            for k in range(live):
                node, row, points = walkers[k]["node"], walkers[k]["row"], walkers[k]["points"]
                halts = place[np.uint64(slot_of(nodes[node]["link"], bits))] >= 0
                _put(halted, n_halted, node, row, points)
                _put(walkers, kept, step(nodes, bits, keys, node, row), row, points)
                n_halted += np.uint64(halts)
                kept += np.uint64(not halts)
            live = kept
        for k in range(n_halted):
            node, row, points = halted[k]["node"], halted[k]["row"], halted[k]["points"]
            link = nodes[node]["link"]
            if link == 0:
                add_where(totals, row * BITS, points, values[node])
            else:
                at = (row * grid.shape[1] + place[np.uint64(slot_of(link, bits))]) * BITS
                right = exceeding(grid, at, nodes[node]["threshold"])
                live = _put(walkers, live, node + (link >> bits), row, points & ~right)
                live = _put(walkers, live, node + (link >> bits) + 1, row, points & right)


@kernel
def vary_rows(
    nodes: Records,
    values: Floats,
    roots: Indices,
    members: Records,
    curves: Records,
    knots: Records,
    bits: int,
    matrix: Matrix,
    features: Indices,
    settings: NDArray[np.float32],
    out: Floats,
) -> None:
    """Add to `out` (rows, points) the scores with `features` set to `settings` (rows, features, points)."""
    width, n_slots = min(len(matrix), ROWS), FIRST_SLOT + 2 * matrix.shape[1]
    keys = np.empty((n_slots, width), np.uint32)
    grid = np.empty((width, 2 * len(features), BITS), np.uint32)
    totals = np.empty((width, BITS))
    walkers, halted = np.empty(width * BITS + 1, WALKER), np.empty(width * BITS + 1, WALKER)
    place = np.empty(n_slots, np.int64)
    for slot in range(n_slots):
        place[slot] = -1 if slot else 0
    for v in range(len(features)):
        place[FIRST_SLOT + 2 * features[v]], place[FIRST_SLOT + 2 * features[v] + 1] = 2 * v, 2 * v + 1
    for first in range(0, len(matrix), ROWS):
        rows = min(ROWS, len(matrix) - first)
        write_keys(matrix, first, rows, keys)
        for start in range(0, out.shape[1], BITS):
            n_points = min(BITS, out.shape[1] - start)
            for row in range(rows):
                for v in range(len(features)):
                    for point in range(n_points):
                        x = settings[first + row, v, start + point]
                        grid[row, 2 * v, point] = key_of(x, 0)
                        grid[row, 2 * v + 1, point] = key_of(x, GREATEST_KEY)
            for number in range(len(members)):
                member = members[number]
                if member["weight"] == 0:
                    continue
                for row in range(rows):
                    for point in range(BITS):
                        totals[row, point] = 0.0
                for tree in range(member["first_tree"], member["end_tree"]):
                    live = np.uint64(0)
                    for row in range(rows):
                        live = _put(walkers, live, roots[tree], row, ~(-2 << (n_points - 1)))
                    _walk(nodes, values, bits, keys, grid, place, walkers, halted, live, totals)
                for row in range(rows):
                    for point in range(n_points):
                        totals[row, point] = member["intercept"] + member["tree_weight"] * totals[row, point]
                    for curve in curves:
                        if curve["member"] == number:
                            v = place[FIRST_SLOT + 2 * curve["feature"]] >> 1
                            if v < 0:
                                y = curve_at(curve, knots, matrix[first + row, curve["feature"]])
                                add_where(totals, row * BITS, -1, y)
                            else:
                                for point in range(n_points):
                                    x = settings[first + row, v, start + point]
                                    totals[row, point] += curve_at(curve, knots, x)
                    for point in range(n_points):
                        out[first + row, start + point] += member["weight"] * totals[row, point]
