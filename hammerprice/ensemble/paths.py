"""Path contributions: each step down a tree credits the change in value to the split's feature."""

import numpy as np

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble.compilation import kernel
from hammerprice.ensemble.layout import Indices, Packed, credit_curves, feature_of, is_split, slot_of
from hammerprice.ensemble.stepping import Lanes, Tile, advance, open_stretch, tile_keys, tile_shift
from hammerprice.jit import routine

MOST_SHIFT = 6
TOGETHER = 16  # trees of a stretch that step together, whatever the batch: so a row's sums run in one order


@kernel
def credit_paths(model: Packed, matrix: Matrix, out: Floats) -> None:
    """Add the contributions to `out` (rows, features)."""
    shift = tile_shift(len(matrix), MOST_SHIFT)
    keys, lanes = tile_keys(matrix, shift), np.empty((2, (TOGETHER + 1) << shift), np.uint32)
    for member in model.members:
        start, weight = member["first_tree"], member["weight"] * member["tree_weight"]
        while weight and start < member["end_tree"]:
            stop = open_stretch(model, start, member["end_tree"], len(matrix), True)
            for tile in range(len(keys)):
                credits = out[tile << shift : (tile + 1) << shift]
                for first in range(start, stop, TOGETHER):
                    roots = model.roots[first : min(first + TOGETHER, stop)]
                    _follow(model, roots, weight, Tile(keys[tile], shift), lanes[0], lanes[1], credits)
            start = stop
    credit_curves(model, matrix, out)


@routine
def _follow(
    model: Packed, roots: Indices, weight: float, tile: Tile, at: Lanes, row_of: Lanes, credits: Floats
) -> None:
    live = np.uint64(0)
    for root in roots:
        for row in range(len(credits)):
            at[live], row_of[live] = root, row
            live += is_split(model, root)
    while live:
        kept = np.uint64(0)
        for k in range(live):
            node, row = at[k], row_of[k]
            feature = np.uint64(feature_of(slot_of(model.nodes[node]["link"], model.bits)))
            child = np.uint32(node + advance(model.nodes[node], model.bits, tile, row))
            credits[row, feature] += weight * (model.values[child] - model.values[node])
            at[kept], row_of[kept] = child, row
            kept += is_split(model, int(child))
        live = kept
