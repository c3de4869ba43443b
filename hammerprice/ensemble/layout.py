"""How an ensemble lies in memory, and how a row steps through it.

A row is first turned into **keys**: unsigned integers that sort as its float32 values do. Each feature has
two **slots**, one where a blank is the least key and one where it is the greatest, and a split reads the slot
that sends blanks its way. So a step has no branch:

    next = node + offset + (keys[slot] > threshold)

A node is 8 bytes: `threshold`, and a `link` with the slot in its low bits and the offset of the left child
above them. The right child follows the left. A leaf's link is 0. As the key in slot 0 is always 0, a leaf
steps to itself, and its threshold is free to hold its number. Offsets only lead forward, so there can be no
cycle.

Kernels index with unsigned numbers where it counts: numba tests a signed index for being negative.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Floats, Matrix
from hammerprice.jit import routine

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
COUNTED_KNOTS = 12
TINY = np.finfo(np.float64).tiny

Record = Any
Records = NDArray[Any]
Keys = NDArray[np.uint32]
Indices = NDArray[np.int64]


class Packed(NamedTuple):
    """An ensemble as kernels read it."""

    nodes: Records  # NODE, tree after tree
    values: Floats  # per node: the mean of the leaves below it, by cover
    covers: NDArray[np.float32]  # per node
    roots: Indices  # each tree's first node, then the number of nodes
    members: Records  # MEMBER
    curves: Records  # CURVE
    knots: Records  # KNOT, curve after curve
    bits: int  # of a link, that hold the slot


DTYPES = {
    "nodes": NODE,
    "values": np.dtype("<f8"),
    "covers": np.dtype("<f4"),
    "roots": np.dtype("<i8"),
    "members": MEMBER,
    "curves": CURVE,
    "knots": KNOT,
}


def slot_bits(n_features: int) -> int:
    return (FIRST_SLOT + 2 * n_features - 1).bit_length()


@routine
def slot_of(link: int, bits: int) -> int:
    return link & ((1 << bits) - 1)


@routine
def is_split(model: Packed, node: int) -> np.uint64:
    return np.uint64(model.nodes[np.uint64(node)]["link"] != 0)


@routine
def feature_of(slot: int) -> int:
    return (slot - FIRST_SLOT) >> 1


@routine
def key_of(value: float, blank: int) -> np.uint32:
    """Flip a positive number's sign bit and all of a negative number's bits. Adding zero unsigns -0.0."""
    pattern = np.float32(np.float32(value) + np.float32(0)).view(np.int32)
    return np.uint32(blank) if np.isnan(value) else np.uint32(pattern ^ ((pattern >> 31) | 0x80000000))


@routine
def left_share(covers: NDArray[np.float32], left: int) -> float:
    """The part of a split's training rows that went to its left child."""
    went_left, went_right = np.float64(covers[np.uint64(left)]), np.float64(covers[np.uint64(left + 1)])
    return went_left / (went_left + went_right) if went_left + went_right > 0 else 0.5


@routine
def curve_at(curve: Record, knots: Records, x: float) -> float:
    """A curve's value. A few knots are counted and not bisected: no branch then depends on the row."""
    low, count = curve["first_knot"], curve["end_knot"] - curve["first_knot"]
    while count > COUNTED_KNOTS:
        half = count >> 1
        low += half * (knots[np.uint64(low + half)]["x"] <= x)
        count -= half
    for at in range(low + 1, low + count):
        low += knots[np.uint64(at)]["x"] <= x
    below, above = knots[np.uint64(low)], knots[np.uint64(min(low + 1, curve["end_knot"] - 1))]
    along = max(0.0, min(above["x"] - below["x"], x - below["x"]))  # zero past either end
    y: float = below["y"] + (above["y"] - below["y"]) * along / max(above["x"] - below["x"], TINY)
    blank: float = curve["blank"]
    return blank if np.isnan(x) else y


@routine
def credit_curves(model: Packed, matrix: Matrix, out: Floats) -> None:
    """Add the curves' contributions to `out` (rows, features). They are the same by every method."""
    for curve in model.curves:
        feature, weight = curve["feature"], model.members[curve["member"]]["weight"]
        for row in range(len(matrix)):
            out[row, feature] += weight * (curve_at(curve, model.knots, matrix[row, feature]) - curve["mean"])
