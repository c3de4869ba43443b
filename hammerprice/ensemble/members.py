"""What a learner hands over to be served: plain trees and curves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hammerprice.arrays import Floats, Integers, Mask, Matrix


@dataclass(frozen=True)
class Tree:
    """One tree as its learner grew it. Each array has an entry per node, and node 0 is the root.

    A row goes left if `x[feature] <= threshold`. Values and covers are read at the leaves only.
    """

    left: Integers  # -1 at a leaf
    right: Integers
    feature: Integers
    threshold: Floats
    blank_left: Mask  # whether NaN goes left
    value: Floats
    cover: Floats  # the weight of the training rows that came here


@dataclass(frozen=True)
class Curve:
    """A piecewise linear function of one feature, flat beyond its ends."""

    feature: int
    knots: Floats  # ascending
    values: Floats
    blank: float  # its value for NaN
    mean: float  # its average over training, from which contributions are measured

    def at(self, x: Matrix) -> Floats:
        return np.where(np.isnan(x), self.blank, np.interp(x, self.knots, self.values))


@dataclass(frozen=True)
class Member:
    """One learner: `intercept + tree_weight * sum(trees) + sum(curves)`."""

    intercept: float = 0.0
    trees: Sequence[Tree] = ()
    tree_weight: float = 1.0
    curves: Sequence[Curve] = ()
