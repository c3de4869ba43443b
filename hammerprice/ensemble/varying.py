"""Scores of rows in which a few features run through up to BITS points.

A row walks each tree once, with a bit mask of the points that travel together. It forks only at splits on a
varied feature, where one vector comparison parts the mask. Each leaf adds its value to the points that reach
it. That is one leaf per point and tree, in the trees' order, so the digits are those of a plain prediction.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble.compilation import allocating, kernel
from hammerprice.ensemble.layout import FIRST_SLOT, Indices, Keys, Packed, curve_at, key_of, slot_of
from hammerprice.ensemble.stepping import (
    STEPS_PER_ROUND,
    Lanes,
    Tile,
    advance,
    fetch_tile,
    open_stretch,
    tile_keys,
    tile_shift,
)
from hammerprice.ensemble.vectors import BITS, add_where, aligned, exceeding
from hammerprice.jit import routine

MOST_SHIFT = 6
FIXED = -1

Points = NDArray[np.float32]  # (rows, varied features, points)


class Grids(NamedTuple):
    """The points of each row and varied feature. Rows that follow one another share them when they can."""

    varied: Indices  # per slot: which of the varied features it belongs to, or FIXED
    grid_of: Indices  # (rows, varied features)
    keys: Keys  # (grids, BITS), blanks least
    blanks: Indices  # per grid: the mask of its blank points


class Walkers(NamedTuple):
    """Each walker is at a node, for a row, with some of its points."""

    at: Lanes
    row_of: Lanes
    points: Indices
    forking: Lanes  # walkers at a split on a varied feature
    arrived: Lanes  # walkers at a leaf


@kernel
def vary_rows(model: Packed, features: Indices, matrix: Matrix, points: Points, out: Floats) -> None:
    """Add to `out` (rows, points) the scores with `features` set to `points`."""
    rows, shift = len(matrix), tile_shift(len(matrix), MOST_SHIFT)
    keys, grids = tile_keys(matrix, shift), _make_grids(matrix.shape[1], features, points)
    room = (2 * BITS << shift) + 16  # a walker for each point, and the empty halves of their forks
    lanes, totals = np.empty((4, room), np.uint32), aligned(rows, BITS, np.float64)
    walkers = Walkers(lanes[0], lanes[1], np.empty(room, np.int64), lanes[2], lanes[3])
    everything = ~(-2 << (out.shape[1] - 1))
    for number, member in enumerate(model.members):
        if member["weight"] == 0:
            continue
        for row in range(rows):
            for point in range(BITS):
                totals[row, point] = 0.0
        start = member["first_tree"]
        while start < member["end_tree"]:
            stop = open_stretch(model, start, member["end_tree"], rows, True)
            for tile in range(len(keys)):
                fetch_tile(keys, tile)
                first, live = tile << shift, min(1 << shift, rows - (tile << shift))
                for root in model.roots[start:stop]:
                    for row in range(live):
                        walkers.at[row], walkers.row_of[row], walkers.points[row] = root, row, everything
                    _walk(model, Tile(keys[tile], shift), first, grids, walkers, live, totals[first:])
            start = stop
        _add_member(model, number, matrix, grids.varied, points, totals, out)


@allocating
def _make_grids(n_features: int, features: Indices, points: Points) -> Grids:
    rows, n_varied, n_points = points.shape
    varied, grid_of = np.empty(FIRST_SLOT + 2 * n_features, np.int64), np.empty((rows, n_varied), np.int64)
    keys, blanks = aligned(rows * n_varied, BITS, np.uint32), np.empty(rows * n_varied, np.int64)
    for slot in range(len(varied)):
        varied[slot] = FIXED
    count = 0
    for v in range(n_varied):
        varied[FIRST_SLOT + 2 * features[v]] = varied[FIRST_SLOT + 2 * features[v] + 1] = v
        for row in range(rows):
            mask, is_new = 0, row == 0
            for point in range(n_points):
                keys[count, point] = key_of(points[row, v, point], 0)
                mask |= int(keys[count, point] == 0) << point
                is_new |= keys[count, point] != keys[max(count - 1, 0), point]
            blanks[count] = mask
            count += is_new
            grid_of[row, v] = count - 1
    return Grids(varied, grid_of, keys, blanks)


@routine
def _walk(
    model: Packed, tile: Tile, first_row: int, grids: Grids, walkers: Walkers, live: int, totals: Floats
) -> None:
    """Sort the walkers by what they must do next, so that no loop has a branch to mispredict."""
    nodes, bits = model.nodes, model.bits
    at, row_of, points, forking, arrived = walkers
    while live:
        for _ in range(STEPS_PER_ROUND):
            for k in range(live):
                node = nodes[at[k]]
                free = grids.varied[np.uint64(slot_of(node["link"], bits))] >> 63  # all ones if FIXED
                at[k] += advance(node, bits, tile, row_of[k]) & free
        n_forking = n_arrived = np.uint64(0)
        for k in range(live):
            link = nodes[at[k]]["link"]
            forking[n_forking] = arrived[n_arrived] = k
            n_forking += np.uint64(grids.varied[np.uint64(slot_of(link, bits))] != FIXED)
            n_arrived += np.uint64(link == 0)
        for k in arrived[:n_arrived]:
            add_where(totals, row_of[k] * BITS, points[k], model.values[at[k]])
            points[k] = 0
        for k in forking[:n_forking]:
            _fork(model, first_row, grids, walkers, k, np.uint64(live))
            live += 1
        kept = np.uint64(0)
        for k in range(live):
            mask = points[k]
            at[kept], row_of[kept], points[kept] = at[k], row_of[k], mask
            kept += np.uint64(mask != 0)
        live = int(np.int64(kept))


@routine
def _fork(model: Packed, first_row: int, grids: Grids, walkers: Walkers, k: int, new: np.uint64) -> None:
    """Walker `k` takes its left-going points left, and walker `new` takes the others right."""
    at, row_of, points, _, _ = walkers
    link, threshold = model.nodes[at[k]]["link"], model.nodes[at[k]]["threshold"]
    varied = grids.varied[np.uint64(slot_of(link, model.bits))]
    grid = grids.grid_of[np.uint64(first_row + row_of[k]), np.uint64(varied)]
    right = exceeding(grids.keys, grid * BITS, threshold) | grids.blanks[np.uint64(grid)] * (link & 1)
    left, mask = at[k] + (link >> model.bits), points[k]
    at[new], row_of[new], points[new] = left + 1, row_of[k], mask & right
    at[k], points[k] = left, mask & ~right


@routine
def _add_member(
    model: Packed, number: int, matrix: Matrix, varied: Indices, points: Points, totals: Floats, out: Floats
) -> None:
    """Finish a member's score from its trees' totals, in the order of operations that scoring has."""
    member = model.members[number]
    for row in range(len(out)):
        for point in range(BITS):
            totals[row, point] = member["intercept"] + member["tree_weight"] * totals[row, point]
        for curve in model.curves:
            if curve["member"] != number:
                continue
            v = varied[FIRST_SLOT + 2 * curve["feature"]]
            if v == FIXED:
                add_where(totals, row * BITS, -1, curve_at(curve, model.knots, matrix[row, curve["feature"]]))
            else:
                for point in range(out.shape[1]):
                    totals[row, point] += curve_at(curve, model.knots, points[row, v, point])
        for point in range(out.shape[1]):
            out[row, point] += member["weight"] * totals[row, point]
