"""Exact path-dependent Shapley values, as integrals.

Let each feature be known with probability t. A known feature sends the row its own way; an unknown one parts
it as the training rows parted. A feature's Shapley value is the integral, over t in [0, 1], of how fast the
expected score rises with that feature's own probability. The integrand is a polynomial of degree below d, for
d distinct features on a path, so ceil(d / 2) Gauss-Legendre points integrate it exactly.

Take a split that sent `part` of its training rows right, and whose feature's splits above let `share` of them
through. If the row failed one of those, it only came here because the feature is unknown. Otherwise:

    known  = t / (share * (1 - t) + t)      the chance that the feature is known
    chance = part + pull * known            of going right; pull is (1 if the row goes right, else 0) - part

One walk does the whole tree. Going down gives each split's **flow**, the chance of reaching it. Coming up
gives its **yield**, the score expected below it, and credits its feature with

    flow * pull * d(known)/dt * (right yield - left yield)

The points are the vector lanes, so one row runs the same code as many.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble.compilation import allocating, kernel
from hammerprice.ensemble.layout import (
    Indices,
    Keys,
    Packed,
    Record,
    Records,
    credit_curves,
    feature_of,
    is_split,
    left_share,
    slot_of,
)
from hammerprice.ensemble.stepping import tile_keys
from hammerprice.ensemble.vectors import BITS, WIDTH, aligned, exceeding, load, splat, store, total
from hammerprice.jit import routine

TILE_SHIFT = 6  # BITS rows share a walk
SPLIT = np.dtype(
    [
        ("left", "i8"),  # its left child
        ("side", "i8"),  # 1 if it is a right child itself
        ("left_splits", "i8"),  # 0 if that child is a leaf
        ("right_splits", "i8"),
        ("feature", "u8"),
        ("share", "f8"),
        ("part", "f8"),
        ("passed", "i8"),  # the rows that passed the feature's splits above
        ("go_right", "i8"),  # the rows whose own value goes right
    ]
)


class Plan(NamedTuple):
    """What is worked out once for an ensemble."""

    vectors: Indices  # per tree: how many vectors of points make its integral exact
    depth: int  # of the deepest tree
    rules: Floats  # [n, v]: the points, then the weights, in vector v of the rule with n vectors


class Walk(NamedTuple):
    """The path from the root to where the walk stands, for a block of rows. Sets of rows are bit masks."""

    splits: Records  # per depth: SPLIT. The root is at depth 1, to the right of a split that all rows pass
    shares: Floats  # per feature, and one more for that split
    passed: Indices  # the same: the rows that passed all the feature's splits
    known: Floats  # (depth,) vectors
    slopes: Floats  # the same: the rule's weight * d(known)/dt
    pulls: Floats  # (depth, rows)
    flows: Floats  # (depth, rows) vectors
    yields: Floats  # (depth, side, rows) vectors; a leaf's first stands for all rows
    credits: Floats  # (rows, features)


def make_plan(model: Packed, n_features: int) -> Plan:
    shapes = np.zeros((2, len(model.roots) - 1), np.int64)
    _measure_trees(model, np.zeros(n_features, np.int64), shapes[0], shapes[1])
    vectors = -(-shapes[1] // (2 * WIDTH))
    return Plan(vectors, int(shapes[0].max(initial=0)), _rules(int(vectors.max(initial=1))))


@cache
def _rules(most_vectors: int) -> Floats:
    rules = np.zeros((most_vectors + 1, most_vectors, 2, WIDTH))
    for vectors in range(1, most_vectors + 1):
        points, weights = np.polynomial.legendre.leggauss(vectors * WIDTH)
        rules[vectors, :vectors] = np.stack([points + 1, weights]).reshape(2, -1, WIDTH).swapaxes(0, 1) / 2
    return rules


@kernel
def _measure_trees(model: Packed, uses: Indices, depths: Indices, widths: Indices) -> None:
    """Find each tree's depth, and the most distinct features on one of its paths."""
    for tree in range(len(depths)):
        pending = np.empty(model.roots[tree + 1] - model.roots[tree] + 3, np.int64)  # n to enter, ~n to leave
        pending[0], n_pending = model.roots[tree], np.int64(is_split(model, model.roots[tree]))
        depth = distinct = 0
        while n_pending:
            node = pending[n_pending - 1]
            link = model.nodes[max(node, ~node)]["link"]
            feature = feature_of(slot_of(link, model.bits))
            if node < 0:
                uses[feature] -= 1
                depth, distinct, n_pending = depth - 1, distinct - (uses[feature] == 0), n_pending - 1
                continue
            uses[feature] += 1
            depth, distinct, pending[n_pending - 1] = depth + 1, distinct + (uses[feature] == 1), ~node
            depths[tree], widths[tree] = max(depths[tree], depth), max(widths[tree], distinct)
            for side in range(2):
                pending[n_pending] = node + (link >> model.bits) + side
                n_pending += np.int64(is_split(model, pending[n_pending]))


@kernel
def credit_shapley(model: Packed, plan: Plan, matrix: Matrix, out: Floats) -> None:
    """Add the Shapley values to `out` (rows, features)."""
    for first in range(0, len(matrix), BITS):
        block = matrix[first : first + BITS]
        keys, walk = tile_keys(block, TILE_SHIFT)[0], _start_walk(plan, out[first : first + BITS])
        for member in model.members:
            weight = member["weight"] * member["tree_weight"]
            for tree in range(member["first_tree"], member["end_tree"] if weight else 0):
                for v in range(plan.vectors[tree]):
                    root, rule = model.roots[tree], plan.rules[plan.vectors[tree], v]
                    # The same call twice: with the constant in place, the loops over rows vanish.
                    if len(block) == 1:
                        _walk_tree(model, root, weight, rule, 1, keys, walk)
                    else:
                        _walk_tree(model, root, weight, rule, len(block), keys, walk)
    credit_curves(model, matrix, out)


@allocating
def _start_walk(plan: Plan, credits: Floats) -> Walk:
    levels, (rows, n_features) = plan.depth + 2, credits.shape
    walk = Walk(
        np.zeros(levels, SPLIT),
        np.ones(n_features + 1),
        np.full(n_features + 1, -1),
        aligned(levels, WIDTH, np.float64),
        aligned(levels, WIDTH, np.float64),
        np.zeros((levels, rows)),
        aligned(levels, rows * WIDTH, np.float64),
        aligned(levels, 2 * rows * WIDTH, np.float64),
        credits,
    )
    walk.splits[0]["feature"], walk.splits[0]["part"] = n_features, 1.0
    store(walk.known, 0, splat(0.0))
    return walk


@routine
def _walk_tree(
    model: Packed, root: int, weight: float, rule: Floats, rows: int, keys: Keys, walk: Walk
) -> None:
    for row in range(rows):
        store(walk.flows, row * WIDTH, splat(weight))
    walk.splits[0]["left"] = root - 1
    depth, side = 0, 1
    while True:
        _go_down(walk, depth, side, rows)
        depth += 1
        split = _meet_split(model, rule, keys, walk, depth, side, rows)
        side = 1 - split["left_splits"]
        while side > split["right_splits"]:  # no child is left to enter
            _come_up(walk, depth, rows)
            depth -= 1
            if not depth:
                return
            side, split = split["side"] + 1, walk.splits[np.uint64(depth)]


@routine
def _go_down(walk: Walk, depth: int, side: int, rows: int) -> None:
    """Pass a split's flow to one of its children."""
    split = walk.splits[np.uint64(depth)]
    part = abs(1 - side - split["part"])
    walk.shares[split["feature"]] = split["share"] * part
    walk.passed[split["feature"]] = split["passed"] & (split["go_right"] ^ (side - 1))
    known = load(walk.known, depth * WIDTH) * splat(2.0 * side - 1)
    for row in range(rows):
        chance = splat(part) + splat(walk.pulls[np.uint64(depth), np.uint64(row)]) * known
        flow = load(walk.flows, (depth * rows + row) * WIDTH)
        store(walk.flows, ((depth + 1) * rows + row) * WIDTH, flow * chance)


@routine
def _meet_split(
    model: Packed, rule: Floats, keys: Keys, walk: Walk, depth: int, side: int, rows: int
) -> Record:
    """Work out all that the walk needs of a split. Its children's yields start as if they were leaves."""
    at, split = walk.splits[np.uint64(depth - 1)]["left"] + side, walk.splits[np.uint64(depth)]
    node = model.nodes[np.uint64(at)]
    slot, left = slot_of(node["link"], model.bits), at + (node["link"] >> model.bits)
    feature, part = np.uint64(feature_of(slot)), 1 - left_share(model.covers, left)
    passed, go_right = walk.passed[feature], exceeding(keys, slot * BITS, node["threshold"])
    split["left"], split["side"], split["feature"] = left, side, feature
    split["left_splits"], split["right_splits"] = is_split(model, left), is_split(model, left + 1)
    split["share"], split["part"] = walk.shares[feature], part
    split["passed"], split["go_right"] = passed, go_right
    for row in range(rows):
        walk.pulls[np.uint64(depth), np.uint64(row)] = (passed >> row & 1) * ((go_right >> row & 1) - part)
    t, weights, share = load(rule, 0), load(rule, WIDTH), splat(split["share"])
    inverse = splat(1.0) / (share * (splat(1.0) - t) + t)
    store(walk.known, depth * WIDTH, t * inverse)
    store(walk.slopes, depth * WIDTH, weights * share * inverse * inverse)
    for child in range(2):
        store(walk.yields, _yields_at(depth + 1, child, rows), splat(model.values[np.uint64(left + child)]))
    return split


@routine
def _come_up(walk: Walk, depth: int, rows: int) -> None:
    """Join the children's yields into the split's own, and credit its feature."""
    split = walk.splits[np.uint64(depth)]
    feature, part, own = split["feature"], splat(split["part"]), _yields_at(depth, split["side"], rows)
    walk.shares[feature], walk.passed[feature] = split["share"], split["passed"]
    known, slope = load(walk.known, depth * WIDTH), load(walk.slopes, depth * WIDTH)
    left_step, right_step = split["left_splits"] * WIDTH, split["right_splits"] * WIDTH
    for row in range(rows):
        left = load(walk.yields, _yields_at(depth + 1, 0, rows) + row * left_step)
        gap = load(walk.yields, _yields_at(depth + 1, 1, rows) + row * right_step) - left
        pull = walk.pulls[np.uint64(depth), np.uint64(row)]
        flow = load(walk.flows, (depth * rows + row) * WIDTH)
        store(walk.yields, own + row * WIDTH, left + (part + splat(pull) * known) * gap)
        walk.credits[np.uint64(row), feature] += pull * total(flow * slope * gap)


@routine
def _yields_at(depth: int, side: int, rows: int) -> int:
    return (2 * depth + side) * rows * WIDTH
