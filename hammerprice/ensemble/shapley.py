"""Exact path-dependent Shapley values, as integrals.

Let each feature be known with probability t. A known feature sends the row its own way; an unknown one parts
it as the training rows parted. The row's expected **flow** into a leaf is then a product with one factor for
each distinct feature on the path:

    share * (1 - t) + t * agrees

where `share` is the part of the training rows that this feature's splits let through, and `agrees` is 1 if
the row itself passes them all. A feature's Shapley value is the integral over t in [0, 1] of what knowing it
adds:

    sum over leaves of  value * flow * gain,    gain = (agrees - share) / (share * (1 - t) + t * agrees)

That is a polynomial of degree below d, for d distinct features on a path, so ceil(d / 2) Gauss-Legendre
points integrate it exactly. One walk over the tree does all leaves: going down an edge swaps the feature's
old factor for its new one; coming back up credits the feature with (new gain - old gain) times the **yield**
of the leaves below, sum(value * flow). An edge has only three cases (the row left the path before, leaves it
here, or is still on it), which a block of rows shares. The points are the vector lanes, so one row runs the
same code as many.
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
    Records,
    credit_curves,
    feature_of,
    is_split,
    left_share,
    slot_of,
)
from hammerprice.ensemble.stepping import tile_keys
from hammerprice.ensemble.vectors import BITS, WIDTH, Vector, aligned, exceeding, load, splat, store, total
from hammerprice.jit import routine

TILE_SHIFT = 6  # BITS rows share a walk
CASES = 3
LEAST_SHARE = 1e-100  # stands for none, which cannot be divided by
EDGE = np.dtype(
    [(field, "i8") for field in ("parent", "side", "feature", "before", "after")] + [("share", "f8")]
)


class Plan(NamedTuple):
    """What is worked out once for an ensemble."""

    vectors: Indices  # per tree: how many vectors of points make its integral exact
    depth: int  # of the deepest tree
    rules: Floats  # [n, v]: the points, then the weights, in vector v of the rule with n vectors


class Walk(NamedTuple):
    """The path from the root to where the walk stands, for a block of rows."""

    edges: Records  # per depth: EDGE, with its feature's `share` above it and who agrees `before` and `after`
    shares: Floats  # per feature
    agrees: Indices  # per feature: a mask of rows
    ratios: Floats  # (depth, CASES) vectors: new factor / old factor
    gains: Floats  # the same: the rule's weight * (new gain - old gain)
    flows: Floats  # (depth, rows) vectors
    yields: Floats  # the same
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
    levels, (rows, n_features) = plan.depth + 1, credits.shape
    walk = Walk(
        np.empty(levels, EDGE),
        np.empty(n_features),
        np.empty(n_features, np.int64),
        aligned(levels, CASES * WIDTH, np.float64),
        aligned(levels, CASES * WIDTH, np.float64),
        aligned(levels, rows * WIDTH, np.float64),
        aligned(levels, rows * WIDTH, np.float64),
        credits,
    )
    for feature in range(n_features):
        walk.shares[feature], walk.agrees[feature] = 1.0, -1
    return walk


@routine
def _walk_tree(
    model: Packed, root: int, weight: float, rule: Floats, rows: int, keys: Keys, walk: Walk
) -> None:
    for row in range(rows):
        store(walk.flows, row * WIDTH, splat(weight))
        store(walk.yields, row * WIDTH, splat(0.0))
    t, weights = load(rule, 0), load(rule, WIDTH)
    depth, parent, side = 0, root, 0
    while True:
        node = model.nodes[np.uint64(parent)]
        slot, left = slot_of(node["link"], model.bits), parent + (node["link"] >> model.bits)
        feature, part = np.uint64(feature_of(slot)), abs(side - left_share(model.covers, left))
        old_share, before = walk.shares[feature], walk.agrees[feature]
        share = max(old_share * part, LEAST_SHARE)
        after = before & (exceeding(keys, slot * BITS, node["threshold"]) ^ (side - 1))
        for k in range(min(rows, CASES)):
            case = k if rows >= CASES else _case(before, after, k)
            _tabulate(walk, (depth * CASES + k) * WIDTH, t, weights, case, old_share, share)
        if is_split(model, left + side):
            edge = walk.edges[np.uint64(depth)]
            edge["parent"], edge["side"], edge["feature"] = parent, side, feature
            edge["share"], edge["before"], edge["after"] = old_share, before, after
            walk.shares[feature], walk.agrees[feature] = share, after
            for row in range(rows):
                below = ((depth + 1) * rows + row) * WIDTH
                store(
                    walk.flows, below, _flow(walk, depth, rows, row, _entry(depth, rows, before, after, row))
                )
                store(walk.yields, below, splat(0.0))
            depth, parent, side = depth + 1, left + side, 0
            continue
        value = splat(
            model.values[np.uint64(left + side)] - model.values[root]
        )  # centred, for accuracy alone
        for row in range(rows):
            entry = _entry(depth, rows, before, after, row)
            _credit(walk, depth, rows, row, entry, feature, _flow(walk, depth, rows, row, entry) * value)
        while side:
            depth -= 1
            if depth < 0:
                return
            parent, side = _climb(walk, depth, rows)
        side = 1


@routine
def _climb(walk: Walk, depth: int, rows: int) -> tuple[int, int]:
    """Go back up an edge, and give its parent and side."""
    edge = walk.edges[np.uint64(depth)]
    feature, before, after = np.uint64(edge["feature"]), edge["before"], edge["after"]
    walk.shares[feature], walk.agrees[feature] = edge["share"], before
    for row in range(rows):
        below = load(walk.yields, ((depth + 1) * rows + row) * WIDTH)
        _credit(walk, depth, rows, row, _entry(depth, rows, before, after, row), feature, below)
    return edge["parent"], edge["side"]


@routine
def _tabulate(
    walk: Walk, at: int, t: Vector, weights: Vector, case: int, old_share: float, share: float
) -> None:
    """An edge's ratio and gain in one case. New gain less old gain comes to a constant over both factors."""
    agreed, agrees = np.float64(case > 0), np.float64(case > 1)
    old = splat(old_share) * (splat(1.0) - t) + splat(agreed) * t
    new = splat(share) * (splat(1.0) - t) + splat(agrees) * t
    inverse = splat(1.0) / (old * new)
    store(walk.ratios, at, new * new * inverse)
    store(walk.gains, at, weights * splat(agrees * old_share - agreed * share) * inverse)


@routine
def _case(before: int, after: int, row: int) -> int:
    return (before >> row & 1) + (after >> row & 1)


@routine
def _entry(depth: int, rows: int, before: int, after: int, row: int) -> int:
    """Where a row's ratio and gain are. Fewer rows than cases have an entry each."""
    return (depth * CASES + (row if rows < CASES else _case(before, after, row))) * WIDTH


@routine
def _flow(walk: Walk, depth: int, rows: int, row: int, entry: int) -> Vector:
    return load(walk.flows, (depth * rows + row) * WIDTH) * load(walk.ratios, entry)


@routine
def _credit(
    walk: Walk, depth: int, rows: int, row: int, entry: int, feature: np.uint64, below: Vector
) -> None:
    """Pass the yield from below an edge to its parent, and credit its feature."""
    here = (depth * rows + row) * WIDTH
    store(walk.yields, here, load(walk.yields, here) + below)
    walk.credits[np.uint64(row), feature] += total(below * load(walk.gains, entry))
