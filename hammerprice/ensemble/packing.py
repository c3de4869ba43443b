"""Lay members out as the arrays that kernels read."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Floats
from hammerprice.ensemble.compilation import kernel
from hammerprice.ensemble.layout import (
    CURVE,
    FIRST_SLOT,
    KNOT,
    MEMBER,
    NODE,
    Indices,
    Packed,
    Records,
    key_of,
    left_share,
    slot_bits,
)
from hammerprice.ensemble.members import Member, Tree
from hammerprice.errors import TooLarge


def pack(n_features: int, members: Sequence[Member], weights: Sequence[float]) -> Packed:
    trees = [tree for member in members for tree in member.trees]
    room = sum(len(tree.left) for tree in trees)
    nodes, values, covers = np.zeros(room, NODE), np.zeros(room), np.zeros(room, np.float32)
    roots = [0]
    for tree in trees:
        free = slice(roots[-1], roots[-1] + len(tree.left))
        roots.append(roots[-1] + _pack_tree(tree, n_features, nodes[free], values[free], covers[free]))
    used = slice(roots[-1])  # a learner may keep nodes that it pruned
    return Packed(
        nodes[used],
        values[used],
        covers[used],
        np.array(roots, np.int64),
        _pack_members(members, weights),
        *_pack_curves(members),
        slot_bits(n_features),
    )


def _pack_members(members: Sequence[Member], weights: Sequence[float]) -> Records:
    ends = np.cumsum([len(member.trees) for member in members])
    records = [
        (weight, member.intercept, member.tree_weight, end - len(member.trees), end)
        for member, weight, end in zip(members, weights, ends, strict=True)
    ]
    return np.array(records, MEMBER)


def _pack_curves(members: Sequence[Member]) -> tuple[Records, Records]:
    curves = []
    knots: list[tuple[float, float]] = []
    for number, member in enumerate(members):
        for curve in member.curves:
            first = len(knots)
            knots.extend(zip(curve.knots, curve.values, strict=True))
            curves.append((number, curve.feature, first, len(knots), curve.blank, curve.mean))
    return np.array(curves, CURVE), np.array(knots, KNOT)


def _pack_tree(
    tree: Tree, n_features: int, nodes: Records, values: Floats, covers: NDArray[np.float32]
) -> int:
    """Write one tree, and return its number of nodes."""
    source, offsets = _order(np.array(tree.left, np.int64), np.array(tree.right, np.int64))
    count, splits, bits = len(source), offsets > 0, slot_bits(n_features)
    features = np.where(splits, tree.feature[source], 0).astype(np.int64)
    if features.min() < 0 or (features[splits] >= n_features).any():
        raise ValueError(f"A tree splits on a feature that is not among the {n_features}.")
    if offsets.max() >> (32 - bits):
        raise TooLarge(
            f"A tree of {count:,} nodes is too large for {n_features:,} features. "
            "Train with larger leaves, fewer rows per tree or fewer columns."
        )
    slots = FIRST_SLOT + 2 * features + np.logical_not(tree.blank_left[source])
    nodes["link"][:count] = np.where(splits, offsets << bits | slots, 0)
    values[:count], covers[:count] = tree.value[source], tree.cover[source]
    _complete(offsets, _round_down(tree.threshold[source]), nodes, values, covers)
    return count


def _round_down(thresholds: Floats) -> NDArray[np.float32]:
    """The float32 thresholds that part float32 values exactly as these do."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@kernel
def _order(left: Indices, right: Indices) -> tuple[Indices, Indices]:
    """Number the nodes depth first, siblings side by side. Gives each one's old number and child offset."""
    size = len(left)
    source, offsets, waiting = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    source[0] = waiting[0] = 0
    count = n_waiting = 1
    while n_waiting:
        n_waiting -= 1
        node = waiting[n_waiting]
        old = source[node]
        offsets[node] = 0
        if left[old] >= 0:
            if count + 2 > size or left[old] >= size or not 0 <= right[old] < size:
                raise ValueError("A tree has a cycle or a child out of range.")
            offsets[node] = count - node
            source[count], source[count + 1] = left[old], right[old]
            waiting[n_waiting], waiting[n_waiting + 1] = count + 1, count
            count, n_waiting = count + 2, n_waiting + 2
    return source[:count], offsets[:count]


@kernel
def _complete(
    offsets: Indices,
    thresholds: NDArray[np.float32],
    nodes: Records,
    values: Floats,
    covers: NDArray[np.float32],
) -> None:
    """From the leaves up: number each leaf, and give each split its key, cover and mean."""
    leaf = len(offsets) // 2
    for node in range(len(offsets) - 1, -1, -1):
        if offsets[node] == 0:
            nodes[node]["threshold"] = leaf
            leaf -= 1
        else:
            left = node + offsets[node]
            nodes[node]["threshold"] = key_of(thresholds[node], 0)
            covers[node] = covers[left] + covers[left + 1]
            values[node] = values[left + 1] + left_share(covers, left) * (values[left] - values[left + 1])
