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
from hammerprice.ensemble.vectors import BITS, WIDTH, aligned, exceeding, load, splat, store
from hammerprice.jit import routine

ROWS = 32  # that share a walk; their keys fill one tile of BITS
TILE_SHIFT = 6
CASES = 3
EDGE = np.dtype(
    [(field, "i8") for field in ("parent", "side", "feature", "before", "after")] + [("share", "f8")]
)


class Plan(NamedTuple):
    """What is worked out once for an ensemble."""

    vectors: Indices  # per tree: how many vectors of points make its integral exact
    depth: int  # of the deepest tree
    rules: Floats  # [vectors, 0] are the points of the rule with so many vectors, [vectors, 1] its weights


class Walk(NamedTuple):
    """The path from the root to where the walk stands, for a block of rows."""

    edges: Records  # per depth: EDGE, with its feature's `share` above it and who agrees `before` and `after`
    shares: Floats  # per feature
    agrees: Indices  # per feature: a mask of rows
    ratios: Floats  # (depth, vectors, CASES) vectors: new factor / old factor
    gains: Floats  # the same: the rule's weight * (new gain - old gain)
    flows: Floats  # (depth, vectors, rows) vectors
    yields: Floats  # the same
    credits: Floats  # (features, rows) vectors


def make_plan(model: Packed, n_features: int) -> Plan:
    shapes = np.zeros((2, len(model.roots) - 1), np.int64)
    _measure_trees(model, np.zeros(n_features, np.int64), shapes[0], shapes[1])
    vectors = -(-shapes[1] // (2 * WIDTH))
    return Plan(vectors, int(shapes[0].max(initial=0)), _rules(int(vectors.max(initial=1))))


@cache
def _rules(most_vectors: int) -> Floats:
    rules = np.zeros((most_vectors + 1, 2, most_vectors * WIDTH))
    for vectors in range(1, most_vectors + 1):
        points, weights = np.polynomial.legendre.leggauss(vectors * WIDTH)
        rules[vectors, :, : vectors * WIDTH] = (points + 1) / 2, weights / 2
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
    for first in range(0, len(matrix), ROWS):
        block = matrix[first : first + ROWS]
        keys, walk = tile_keys(block, TILE_SHIFT)[0], _start_walk(plan, len(block), block.shape[1])
        for member in model.members:
            weight = member["weight"] * member["tree_weight"]
            for tree in range(member["first_tree"], member["end_tree"] if weight else 0):
                root, vectors = model.roots[tree], plan.vectors[tree]
                # The same call twice: with the constant in place, the loops over rows vanish.
                if vectors and len(block) == 1:
                    _walk_tree(model, root, weight, plan.rules[vectors], vectors, 1, keys, walk)
                elif vectors:
                    _walk_tree(model, root, weight, plan.rules[vectors], vectors, len(block), keys, walk)
        for feature in range(block.shape[1]):
            for row in range(len(block)):
                for point in range(WIDTH):
                    out[first + row, feature] += walk.credits[feature, row * WIDTH + point]
    credit_curves(model, matrix, out)


@allocating
def _start_walk(plan: Plan, rows: int, n_features: int) -> Walk:
    levels, points = plan.depth + 1, plan.rules.shape[2]
    walk = Walk(
        np.empty(levels, EDGE),
        np.empty(n_features),
        np.empty(n_features, np.int64),
        aligned(levels, points * CASES, np.float64),
        aligned(levels, points * CASES, np.float64),
        aligned(levels, points * rows, np.float64),
        aligned(levels, points * rows, np.float64),
        aligned(n_features, rows * WIDTH, np.float64),
    )
    for feature in range(n_features):
        walk.shares[feature], walk.agrees[feature] = 1.0, -1
        for at in range(rows * WIDTH):
            walk.credits[feature, at] = 0.0
    return walk


@routine
def _walk_tree(
    model: Packed, root: int, weight: float, rule: Floats, vectors: int, rows: int, keys: Keys, walk: Walk
) -> None:
    for at in range(vectors * rows):
        store(walk.flows, at * WIDTH, splat(weight))
        store(walk.yields, at * WIDTH, splat(0.0))
    depth, parent, side = 0, root, 0
    while True:
        link, threshold = model.nodes[np.uint64(parent)]["link"], model.nodes[np.uint64(parent)]["threshold"]
        slot, left = slot_of(link, model.bits), parent + (link >> model.bits)
        feature, part = np.uint64(feature_of(slot)), abs(side - left_share(model.covers, left))
        share, before = walk.shares[feature], walk.agrees[feature]
        after = before & (exceeding(keys, slot * BITS, threshold) ^ (side - 1))
        _tabulate(walk, depth, rule, vectors, share, part)
        if is_split(model, left + side):
            edge = walk.edges[np.uint64(depth)]
            edge["parent"], edge["side"], edge["feature"] = parent, side, feature
            edge["share"], edge["before"], edge["after"] = share, before, after
            walk.shares[feature], walk.agrees[feature] = share * part, after
            _go_down(walk, depth, vectors, rows, before, after)
            depth, parent, side = depth + 1, left + side, 0
            continue
        value = model.values[np.uint64(left + side)] - model.values[root]  # centred, for accuracy alone
        _go_up(walk, depth, vectors, rows, before, after, feature, True, value)
        while side:
            depth -= 1
            if depth < 0:
                return
            edge = walk.edges[np.uint64(depth)]
            parent, side, feature = edge["parent"], edge["side"], np.uint64(edge["feature"])
            walk.shares[feature], walk.agrees[feature] = edge["share"], edge["before"]
            _go_up(walk, depth, vectors, rows, edge["before"], edge["after"], feature, False, 0.0)
        side = 1


@routine
def _tabulate(walk: Walk, depth: int, rule: Floats, vectors: int, share: float, part: float) -> None:
    """The three cases of an edge that lets through `part` of its feature's `share`."""
    for v in range(vectors):
        t, weight = load(rule, v * WIDTH), load(rule, rule.shape[1] + v * WIDTH)
        unknown = splat(1.0) - t
        inverse = splat(1.0) / (splat(share) * unknown + t)
        old_gain, strayed = splat(1 - share) * inverse, splat(share * part) * unknown
        at = (depth * vectors + v) * CASES * WIDTH
        store(walk.ratios, at, splat(part))
        store(walk.ratios, at + WIDTH, strayed * inverse)
        store(walk.ratios, at + 2 * WIDTH, (strayed + t) * inverse)
        store(walk.gains, at, splat(0.0))
        store(walk.gains, at + WIDTH, weight * (splat(-1.0) / unknown - old_gain))
        store(walk.gains, at + 2 * WIDTH, weight * (splat(1 - share * part) / (strayed + t) - old_gain))


@routine
def _case(level: int, before: int, after: int, row: int) -> int:
    return (level * CASES + (before >> row & 1) + (after >> row & 1)) * WIDTH


@routine
def _go_down(walk: Walk, depth: int, vectors: int, rows: int, before: int, after: int) -> None:
    for level in range(depth * vectors, (depth + 1) * vectors):
        for row in range(rows):
            here, below = (level * rows + row) * WIDTH, ((level + vectors) * rows + row) * WIDTH
            store(
                walk.flows,
                below,
                load(walk.flows, here) * load(walk.ratios, _case(level, before, after, row)),
            )
            store(walk.yields, below, splat(0.0))


@routine
def _go_up(
    walk: Walk,
    depth: int,
    vectors: int,
    rows: int,
    before: int,
    after: int,
    feature: np.uint64,
    from_leaf: bool,
    value: float,
) -> None:
    for level in range(depth * vectors, (depth + 1) * vectors):
        for row in range(rows):
            here, case = (level * rows + row) * WIDTH, _case(level, before, after, row)
            if from_leaf:
                below = load(walk.flows, here) * load(walk.ratios, case) * splat(value)
            else:
                below = load(walk.yields, here + vectors * rows * WIDTH)
            credit = (np.int64(feature) * rows + row) * WIDTH
            store(walk.yields, here, load(walk.yields, here) + below)
            store(walk.credits, credit, load(walk.credits, credit) + below * load(walk.gains, case))
