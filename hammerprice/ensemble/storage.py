"""An ensemble as named arrays. Kernels check no index, so these are proved sound on the way in."""

from itertools import pairwise

import numpy as np

from hammerprice.arrays import Arrays, frozen
from hammerprice.ensemble.compilation import kernel
from hammerprice.ensemble.layout import DTYPES, FIRST_SLOT, Packed, Records, slot_bits
from hammerprice.errors import DamagedBundle

MOST_FEATURES = 1 << 20


def stored(n_features: int, packed: Packed) -> dict[str, Records]:
    return {"n_features": np.array([n_features], "<i8"), **{name: getattr(packed, name) for name in DTYPES}}


def unpack(arrays: Arrays) -> tuple[int, Packed]:
    """The number of features, and the arrays as they are, without a copy."""
    for name, dtype in {**DTYPES, "n_features": "<i8"}.items():
        _require(name in arrays, f"the array '{name}' is missing")
        _require(arrays[name].dtype == dtype and arrays[name].ndim == 1, f"'{name}' is of the wrong type")
    _require(len(arrays["n_features"]) == 1, "the number of features is missing")
    n_features = int(arrays["n_features"][0])
    _require(0 <= n_features <= MOST_FEATURES, "the number of features is out of range")
    views = {name: frozen(arrays[name], dtype) for name, dtype in DTYPES.items()}
    packed = Packed(**views, bits=slot_bits(n_features))
    _check_members(packed)
    _check_trees(packed, n_features)
    _check_curves(packed, n_features)
    return n_features, packed


def _require(condition: bool | np.bool_, flaw: str) -> None:
    if not condition:
        raise DamagedBundle(f"The model is damaged: {flaw}. Train it again, or roll back to another version.")


def _tile(firsts: Records, ends: Records, total: int) -> bool:
    """Whether the ranges follow one another from 0 to `total`."""
    return bool(np.array_equal(np.append(firsts, total), np.append(0, ends)) and (firsts <= ends).all())


def _finite(records: Records, *fields: str) -> bool:
    return all(np.isfinite(records[field]).all() for field in fields)


def _check_members(packed: Packed) -> None:
    members = packed.members
    _require(len(members) > 0, "it has no member")
    _require(_tile(members["first_tree"], members["end_tree"], len(packed.roots) - 1), "a tree is missing")
    _require(_finite(members, "weight", "intercept", "tree_weight"), "a weight is not a number")


def _check_trees(packed: Packed, n_features: int) -> None:
    nodes, values, covers, roots = packed[:4]
    _require(len(nodes) == len(values) == len(covers) < 1 << 32, "its arrays differ in length")
    _require(roots[0] == 0 and roots[-1] == len(nodes), "a root is out of range")
    _require((roots[:-1] < roots[1:]).all(), "a root is out of range")
    if len(nodes):  # NaN spreads to the extremes, and these need no copy of the array
        _require(np.isfinite([values.min(), values.max()]).all(), "a value is not a number")
        _require(covers.min() >= 0 and covers.max() < np.inf, "a cover is not a weight")
    parents = np.empty(np.diff(roots).max(initial=0), np.int64)
    for root, end in pairwise(roots.tolist()):
        sound = _is_tree(nodes[root:end], packed.bits, FIRST_SLOT + 2 * n_features, parents)
        _require(sound, "a tree has a cycle, or a child or feature out of range")


@kernel
def _is_tree(nodes: Records, bits: int, n_slots: int, parents: Records) -> bool:
    """Whether every index is in range, and every node but the root has one parent, which comes before it."""
    size, sound = len(nodes), True
    for node in range(size):
        parents[node] = node == 0
    for node in range(size):
        link: int = nodes[node]["link"]
        left, slot, split = node + (link >> bits), link & ((1 << bits) - 1), link != 0
        sound_split = (node < left) & (left + 1 < size) & (slot >= FIRST_SLOT) & (slot < n_slots)
        sound_leaf = (link == 0) & (nodes[node]["threshold"] <= size // 2)
        sound &= (sound_split | sound_leaf) & (parents[node] == 1)
        parents[min(left, size - 1)] += split
        parents[min(left + 1, size - 1)] += split
    return sound


def _check_curves(packed: Packed, n_features: int) -> None:
    curves, knots = packed.curves, packed.knots
    firsts, ends = curves["first_knot"], curves["end_knot"]
    _require(_tile(firsts, ends, len(knots)) and (firsts < ends).all(), "a curve's knots are out of range")
    for field, limit in (("member", len(packed.members)), ("feature", n_features)):
        _require(((curves[field] >= 0) & (curves[field] < limit)).all(), f"a curve's {field} is out of range")
    _require(_finite(curves, "blank", "mean") and _finite(knots, "x", "y"), "a curve is not made of numbers")
    descents = np.flatnonzero(np.diff(knots["x"]) < 0) + 1
    _require(set(descents.tolist()) <= set(firsts.tolist()), "a curve's knots are out of order")
