"""Take many rows through many trees at the speed of the processor, not of its memory.

One row in one tree is a chain of loads, each waiting for the last. So many (tree, row) pairs, the **lanes**,
take a step each in turn, and the processor overlaps their loads. A large batch fills the lanes with rows of
one tree; a single row fills them with trees. Rows come in **tiles** and trees in **stretches** that fit the
cache, and every tile goes through one stretch before any goes through the next.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Matrix
from hammerprice.ensemble.compilation import allocating
from hammerprice.ensemble.layout import (
    FIRST_SLOT,
    GREATEST_KEY,
    Keys,
    Packed,
    Record,
    is_split,
    key_of,
    slot_of,
)
from hammerprice.ensemble.vectors import BITS, aligned, exceeding, move_on, touch
from hammerprice.jit import routine

FULL_SHIFT = 8
LANES = 1 << FULL_SHIFT
STRETCH_NODES = 1 << 15
NODES_PER_LINE, KEYS_PER_LINE = 8, 16
NODES_PER_MISS = 128  # as many as can be read in order while one row misses its way through a tree
STEPS_PER_ROUND = 3  # between two looks for lanes that have arrived
SWEPT_NODES = 255  # a byte can name them

Lanes = NDArray[np.uint32]


class Tile(NamedTuple):
    """The keys of `1 << shift` rows, at `slot * stride(shift) + row`."""

    keys: Keys
    shift: int


@routine
def stride(shift: int) -> int:
    """Padded in a full tile, whose slots would otherwise fall on the same few sets of the cache."""
    return (1 << shift) + 16 * (shift == FULL_SHIFT)


@routine
def tile_shift(rows: int, most: int) -> int:
    shift = 0
    while shift < most and 1 << shift < rows:
        shift += 1
    return shift


@allocating
def tile_keys(matrix: Matrix, shift: int) -> Keys:
    """(tiles, keys of a tile). The last row is repeated to fill the last tile."""
    rows, n_features = matrix.shape
    tiles, size = ((rows - 1) >> shift) + 1, (FIRST_SLOT + 2 * n_features) * stride(shift)
    keys: Keys = aligned(tiles, size, np.uint32)
    for tile in range(tiles):
        for row in range(1 << shift):
            keys[tile, row] = 0
            source = np.uint64(min((tile << shift) + row, rows - 1))
            for feature in range(n_features):
                at = (FIRST_SLOT + 2 * feature) * stride(shift) + row
                keys[tile, np.uint64(at)] = key_of(matrix[source, feature], 0)
                keys[tile, np.uint64(at + stride(shift))] = key_of(matrix[source, feature], GREATEST_KEY)
    return keys


@routine
def advance(node: Record, bits: int, tile: Tile, row: int) -> int:
    """How many nodes further a row goes from this one."""
    key = tile.keys[np.uint64(slot_of(node["link"], bits) * stride(tile.shift) + row)]
    offset: int = (node["link"] >> bits) + (key > node["threshold"])
    return offset


@routine
def open_stretch(model: Packed, start: int, end: int, rows: int, with_values: bool) -> int:
    """The end of the stretch that begins with tree `start`, fetched ahead if there are rows enough."""
    roots, stop = model.roots, start + 1
    while stop < end and roots[stop + 1] - roots[start] <= STRETCH_NODES:
        stop += 1
    if rows > 1 and rows * (stop - start) * NODES_PER_MISS >= roots[stop] - roots[start]:
        for node in range(roots[start], roots[stop], NODES_PER_LINE):
            touch(model.nodes, node)
            if with_values:
                touch(model.values, node)
    return stop


@routine
def fetch_tile(keys: Keys, tile: int) -> None:
    """The tiles of a long batch leave the cache between two stretches, and come back faster in order."""
    for at in range(0, keys.shape[1] if len(keys) > 1 else 0, KEYS_PER_LINE):
        touch(keys, tile * keys.shape[1] + at)


@routine
def find_leaves(model: Packed, first: int, trees: int, tile: Tile, lanes: Lanes) -> None:
    """Put in `lanes[0, tree << shift | row]` each row's leaf in `trees` trees. The rest is scratch."""
    root, end = model.roots[first], model.roots[first + trees]
    if tile.shift == FULL_SHIFT and end - root <= SWEPT_NODES:
        _sweep(model, root, end - root, tile.keys, lanes[0], lanes[1], lanes[2].view(np.uint8))
        return
    for lane in range(trees << tile.shift):
        lanes[0, lane] = model.roots[np.uint64(first + (lane >> tile.shift))]
    _descend(model, (end - root) // trees, tile, trees << tile.shift, lanes[0], lanes[1], lanes[2])


@routine
def _sweep(
    model: Packed, root: int, size: int, keys: Keys, leaves: Lanes, splits: Lanes, places: NDArray[np.uint8]
) -> None:
    """In a small tree it is faster to let each split in turn move the rows that stand at it."""
    count = np.uint64(0)
    for place in range(size):
        splits[count] = place
        count += is_split(model, root + place)
    for row in range(LANES):
        places[row] = 0
    for k in range(count):
        node = model.nodes[np.uint64(root + splits[k])]
        place, threshold, left = splits[k], node["threshold"], splits[k] + (node["link"] >> model.bits)
        first_key = slot_of(node["link"], model.bits) * stride(FULL_SHIFT)
        for row in range(0, LANES, BITS):
            move_on(places, row, place, left, exceeding(keys, first_key + row, threshold))
    for row in range(LANES):
        leaves[row] = root + places[row]


@routine
def _descend(
    model: Packed, size: int, tile: Tile, live: int, leaves: Lanes, at: Lanes, lane_of: Lanes
) -> None:
    """Step all lanes while few can have arrived, in trees of this size; then drop those that have."""
    nodes, row_mask = model.nodes, (1 << tile.shift) - 1
    while size > 4:
        for lane in range(live):
            leaves[lane] += advance(nodes[leaves[lane]], model.bits, tile, lane & row_mask)
        size >>= 1
    for lane in range(live):
        at[lane], lane_of[lane] = leaves[lane], lane
    while live:
        for _ in range(STEPS_PER_ROUND):
            for k in range(live):
                at[k] += advance(nodes[at[k]], model.bits, tile, lane_of[k] & row_mask)
        kept = np.uint64(0)
        for k in range(live):
            node, lane = at[k], lane_of[k]
            leaves[lane], at[kept], lane_of[kept] = node, node, lane
            kept += is_split(model, node)
        live = int(np.int64(kept))
