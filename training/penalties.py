"""How hard to hold a linear model back. Its terms' own penalties suit prices as noisy as an auction's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from hammerprice.arrays import Floats, Matrix
from training.additive import Evidence, Term, joint_penalty

PARTS = 5
MOST_ROWS = 10_000  # more outweigh the penalties by themselves
LIGHTENINGS, LIGHTER = 4, 0.25  # the penalties are cut to this share, at most so many times
CLEAR_GAIN = 0.02  # of the held-out squared error


def lightened(terms: Sequence[Term], matrix: Matrix, target: Floats) -> Sequence[Term]:
    """The terms, with their penalties cut for as long as held-out rows clearly gain by it."""
    if not PARTS <= len(matrix) <= MOST_ROWS:
        return terms
    centred, parts = target - target.mean(), np.random.default_rng(0).permutation(len(matrix)) % PARTS
    held_out = [Evidence.of(terms, matrix[parts == part], centred[parts == part]) for part in range(PARTS)]
    whole = reduce(add, held_out)

    def error(tried: Sequence[Term]) -> float:
        penalty = joint_penalty(tried)
        return float(centred @ centred) + sum(each.excess((whole - each).solve(penalty)) for each in held_out)

    least = error(terms)
    for _ in range(LIGHTENINGS):
        lighter = [replace(term, penalty=LIGHTER * term.penalty) for term in terms]
        if (found := error(lighter)) >= (1 - CLEAR_GAIN) * least:
            break
        terms, least = lighter, found
    return terms
