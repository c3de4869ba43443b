"""How an ensemble lies in memory, and how a row steps through it.

A row is first turned into **keys**: unsigned integers that sort as its float32 values do. Each feature has
two **slots**, one where a blank is the least key and one where it is the greatest, and a split reads the slot
that sends blanks its way. So a step has no branch:

    next = node + offset + (keys[slot] > threshold)

A node is 8 bytes: `threshold`, and a `link` with the slot in its low bits and the offset of the left child
above them. The right child follows the left. A leaf's link is 0. As the key in slot 0 is always 0, a leaf steps
to itself, and its threshold is free to hold its number. Offsets only lead forward, so there can be no cycle.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble.vectors import routine

NODE = np.dtype([("link", "<u4"), ("threshold", "<u4")])
MEMBER = np.dtype(
    [
        ("weight", "<f8"),
        ("intercept", "<f8"),
        ("tree_weight", "<f8"),
        ("first_tree", "<i8"),
        ("end_tree", "<i8"),
    ]
)
CURVE = np.dtype(
    [
        ("member", "<i8"),
        ("feature", "<i8"),
        ("first_knot", "<i8"),
        ("end_knot", "<i8"),
        ("blank", "<f8"),
        ("mean", "<f8"),
    ]
)
KNOT = np.dtype([("x", "<f8"), ("y", "<f8")])

FIRST_SLOT = 2  # of feature 0
GREATEST_KEY = 0xFFFFFFFF

Records = NDArray[Any]
Keys = NDArray[np.uint32]
Indices = NDArray[np.int64]


class Packed(NamedTuple):
    """All that an ensemble stores."""

    nodes: Records  # NODE, tree after tree
    values: Floats  # per node: the mean of the leaves below it, by cover
    covers: NDArray[np.float32]  # per node
    roots: Indices  # each tree's first node, then the number of nodes
    members: Records  # MEMBER
    curves: Records  # CURVE
    knots: Records  # KNOT, curve after curve


DTYPES = dict(zip(Packed._fields, (NODE, "<f8", "<f4", "<i8", MEMBER, CURVE, KNOT), strict=True))


def slot_bits(n_features: int) -> int:
    """How many of a link's bits hold the slot."""
    return (FIRST_SLOT + 2 * n_features - 1).bit_length()


@routine
def slot_of(link: int, bits: int) -> int:
    return link & ((1 << bits) - 1)


@routine
def feature_of(slot: int) -> int:
    return (slot - FIRST_SLOT) >> 1


@routine
def key_of(value: float, blank: int) -> np.uint32:
    """Flip a positive number's sign bit and all of a negative number's bits. Adding zero unsigns -0.0."""
    pattern = np.float32(np.float32(value) + np.float32(0)).view(np.int32)
    return np.uint32(blank) if np.isnan(value) else np.uint32(pattern ^ ((pattern >> 31) | 0x80000000))


@routine
def write_keys(matrix: Matrix, first: int, count: int, keys: Keys) -> None:
    """Fill `keys` (slots, at least `count`) from `count` rows of the matrix, starting at `first`."""
    for row in range(count):
        keys[0, row] = 0
    for feature in range(matrix.shape[1]):
        slot = np.uint64(FIRST_SLOT + 2 * feature)
        for row in range(count):
            value = matrix[np.uint64(first + row), feature]
            keys[slot, row] = key_of(value, 0)
            keys[np.uint64(slot + 1), row] = key_of(value, GREATEST_KEY)


@routine
def step(nodes: Records, bits: int, keys: Keys, node: np.uint32, row: np.uint32) -> np.uint32:
    """The node that a row goes to next."""
    link, threshold = nodes[node]["link"], nodes[node]["threshold"]
    return np.uint32(node + (link >> bits) + (keys[np.uint64(slot_of(link, bits)), row] > threshold))


@routine
def left_share(covers: NDArray[np.float32], left: int) -> float:
    """The part of a split's training rows that went to its left child."""
    both = float(np.float64(covers[left]) + np.float64(covers[left + 1]))
    return covers[left] / both if both > 0 else 0.5  # type: ignore[no-any-return]


@routine
def curve_at(curve: Any, knots: Records, x: float) -> float:
    """A curve's value, by bisecting its knots."""
    low, count = curve["first_knot"], curve["end_knot"] - curve["first_knot"]
    while count > 1:
        half = count >> 1
        low += half * (knots[np.uint64(low + half)]["x"] <= x)
        count -= half
    below, above = knots[np.uint64(low)], knots[np.uint64(min(low + 1, curve["end_knot"] - 1))]
    y: float = below["y"]
    if below["x"] < x < above["x"]:
        y += (above["y"] - y) * (x - below["x"]) / (above["x"] - below["x"])
    return curve["blank"] if np.isnan(x) else y
