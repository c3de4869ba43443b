"""Exact path-dependent Shapley values, as integrals.

Let each feature be known with probability t. A known feature sends the row its own way; an unknown one parts
it as the training rows parted. The row's expected **flow** into a leaf is then a product with one factor for each
distinct feature on the path:

    share * (1 - t) + t * agrees

where `share` is the part of the training rows that this feature's splits let through, and `agrees` is 1 if the
row itself passes them all. A feature's Shapley value is the integral over t in [0, 1] of what knowing it adds:

    sum over leaves of  value * flow * gain,    gain = (agrees - share) / (share * (1 - t) + t * agrees)

That is a polynomial of degree below d, for d distinct features on a path, so ceil(d / 2) Gauss-Legendre points
integrate it exactly. One walk over the tree does all leaves: going down an edge swaps the feature's old factor for
its new one; coming back up credits the feature with (new gain - old gain) times the **yield** of the leaves
below, sum(value * flow). An edge has only three cases (the row left the path before, leaves it here, or is still
on it), which a block of rows shares. The points are the vector lanes, so one row runs the same code as many.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble.layout import (
    FIRST_SLOT,
    Indices,
    Keys,
    Records,
    feature_of,
    left_share,
    slot_of,
    write_keys,
)
from hammerprice.ensemble.vectors import BITS, WIDTH, exceeding, load, routine, splat, store
from hammerprice.jit import kernel

ROWS = 32
EDGE = np.dtype(
    [("parent", "i8"), ("child", "i8"), ("feature", "i8"), ("share", "f8"), ("before", "i8"), ("after", "i8")]
)


@cache
def quadrature(vectors: int) -> Floats:
    """Row v holds the points, then the weights, of the Gauss-Legendre rule on [0, 1] with v vectors of points."""
    rules = np.zeros((vectors + 1, 2, vectors * WIDTH))
    for v in range(1, vectors + 1):
        points, weights = np.polynomial.legendre.leggauss(v * WIDTH)
        rules[v, :, : v * WIDTH] = (points + 1) / 2, weights / 2
    return rules


@kernel
def measure_trees(nodes: Records, roots: Indices, bits: int, n_features: int, out: Indices) -> None:
    """Fill `out` (trees, 2) with each tree's depth and the most distinct features on one of its paths."""
    uses = np.empty(n_features, np.int64)
    for feature in range(n_features):
        uses[feature] = 0
    for tree in range(len(out)):
        pending = np.empty(roots[tree + 1] - roots[tree] + 1, np.int64)  # nodes to enter; ~node to leave
        pending[0], n_pending, depth, distinct = roots[tree], 1, 0, 0
        while n_pending:
            n_pending -= 1
            node = pending[n_pending]
            link = nodes[max(node, ~node)]["link"]
            if link == 0:
                out[tree, 0], out[tree, 1] = max(out[tree, 0], depth), max(out[tree, 1], distinct)
                continue
            feature, change = feature_of(slot_of(link, bits)), 1 if node >= 0 else -1
            distinct -= uses[feature] > 0
            uses[feature] += change
            distinct += uses[feature] > 0
            depth += change
            if node >= 0:
                pending[n_pending], pending[n_pending + 1] = ~node, node + (link >> bits)
                pending[n_pending + 2] = node + (link >> bits) + 1
                n_pending += 3


@kernel
def _aligned(size: int) -> Floats:
    room = np.empty(size + WIDTH)
    return room[(-np.int64(room.ctypes.data) >> 3) & (WIDTH - 1) :]


@routine
def _case(edge: Records, row: int) -> int:
    return ((edge["before"] >> row) & 1) + ((edge["after"] >> row) & 1)


@routine
def _walk(
    nodes,
    values,
    covers,
    bits,
    root,
    weight,
    rule,
    vectors,
    keys,
    rows,
    edges,
    shares,
    agrees,
    cases,
    flows,
    yields,
    credits,
):
    size = vectors * rows * WIDTH
    for at in range(0, size, WIDTH):
        store(flows, at, splat(weight))
        store(yields, at, splat(0.0))
    one = splat(1.0)
    depth, parent, side = 0, root, 0
    while depth >= 0:
        link = np.int64(nodes[np.uint64(parent)]["link"])
        slot, left = slot_of(link, bits), parent + (link >> bits)
        feature, child = feature_of(slot), left + side
        part = left_share(covers, left)
        part = 1 - part if side else part
        old, before = shares[np.uint64(feature)], agrees[np.uint64(feature)]
        after = before & (exceeding(keys, slot * BITS, nodes[np.uint64(parent)]["threshold"]) ^ (side - 1))
        edge = edges[np.uint64(depth)]
        edge["parent"], edge["child"], edge["feature"] = parent, child, feature
        edge["share"], edge["before"], edge["after"] = old, before, after
        is_leaf = nodes[np.uint64(child)]["link"] == 0
        for v in range(vectors):
            t, w = load(rule, v * WIDTH), load(rule, rule.shape[1] + v * WIDTH)
            rest = one - t
            inverse = one / (splat(old) * rest + t)
            unknown = splat(old * part) * rest
            table = (depth * vectors + v) * 6 * WIDTH
            old_gain = splat(1 - old) * inverse
            store(cases, table, splat(part))
            store(cases, table + WIDTH, unknown * inverse)
            store(cases, table + 2 * WIDTH, (unknown + t) * inverse)
            store(cases, table + 3 * WIDTH, splat(0.0))
            store(cases, table + 4 * WIDTH, w * (splat(-1.0) / rest - old_gain))
            store(cases, table + 5 * WIDTH, w * (splat(1 - old * part) / (unknown + t) - old_gain))
            here = depth * size + v * rows * WIDTH
            if is_leaf:
                value = splat(values[np.uint64(child)] - values[root])
                for row in range(rows):
                    case = table + (((before >> row) & 1) + ((after >> row) & 1)) * WIDTH
                    at, credit = here + row * WIDTH, (feature * rows + row) * WIDTH
                    below = load(flows, at) * load(cases, case) * value
                    store(yields, at, load(yields, at) + below)
                    store(credits, credit, load(credits, credit) + below * load(cases, case + 3 * WIDTH))
            else:
                for row in range(rows):
                    case = table + (((before >> row) & 1) + ((after >> row) & 1)) * WIDTH
                    at = here + row * WIDTH
                    store(flows, at + size, load(flows, at) * load(cases, case))
                    store(yields, at + size, splat(0.0))
        if not is_leaf:
            shares[np.uint64(feature)], agrees[np.uint64(feature)] = old * part, after
            depth, parent, side = depth + 1, child, 0
            continue
        while side:
            depth -= 1
            if depth < 0:
                break
            edge = edges[np.uint64(depth)]
            parent, feature, before, after = edge["parent"], edge["feature"], edge["before"], edge["after"]
            side = (edge["child"] - root + 1) & 1
            shares[np.uint64(feature)], agrees[np.uint64(feature)] = edge["share"], before
            for v in range(vectors):
                table = ((depth * vectors + v) * 6 + 3) * WIDTH
                here = depth * size + v * rows * WIDTH
                for row in range(rows):
                    case = table + (((before >> row) & 1) + ((after >> row) & 1)) * WIDTH
                    at, credit = here + row * WIDTH, (feature * rows + row) * WIDTH
                    below = load(yields, at + size)
                    store(yields, at, load(yields, at) + below)
                    store(credits, credit, load(credits, credit) + below * load(cases, case))
        side = 1


@kernel
def credit_shapley(nodes, values, covers, roots, weights, vectors, depth, rules, bits, matrix, out):
    n_features, width = matrix.shape[1], min(len(matrix), ROWS)
    keys = np.empty((FIRST_SLOT + 2 * n_features, BITS), np.uint32)
    edges = np.empty(depth + 1, EDGE)
    shares, agrees = np.empty(n_features), np.empty(n_features, np.int64)
    for feature in range(n_features):
        shares[feature], agrees[feature] = 1.0, -1
    level = rules.shape[2] * (depth + 2)
    cases = _aligned(level * 6)
    flows, yields = _aligned(level * width), _aligned(level * width)
    credits = _aligned(n_features * width * WIDTH)
    for first in range(0, len(matrix), ROWS):
        rows = min(ROWS, len(matrix) - first)
        write_keys(matrix, first, rows, keys)
        for at in range(n_features * rows * WIDTH):
            credits[at] = 0.0
        for tree in range(len(weights)):
            if weights[tree] != 0 and vectors[tree]:
                _walk(
                    nodes,
                    values,
                    covers,
                    bits,
                    roots[tree],
                    weights[tree],
                    rules[vectors[tree]],
                    vectors[tree],
                    keys,
                    rows,
                    edges,
                    shares,
                    agrees,
                    cases,
                    flows,
                    yields,
                    credits,
                )
        for feature in range(n_features):
            for row in range(rows):
                for point in range(WIDTH):
                    out[first + row, feature] += credits[(feature * rows + row) * WIDTH + point]
