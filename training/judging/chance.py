"""How far an error, or the gap between two, is down to which sales happened to be held out."""

import numpy as np

from hammerprice.arrays import Floats
from hammerprice.schema import Target
from training.judging.metrics import error_of

RESAMPLES = 200
FEWEST_DAYS = 30  # fewer are too few to draw from
BEYOND_CHANCE = 2  # standard errors


def resampled_errors(target: Target, scores: Floats, actual: Floats, days: Floats | None = None) -> Floats:
    """(fits, resamples), from `scores` (fits, sales). Every fit meets the same draws, so gaps are paired.

    One auction's sales miss together, so whole days are drawn.
    """
    sales, random = np.arange(len(actual)), np.random.default_rng(0)
    together = sales if days is None or len(np.unique(days)) < FEWEST_DAYS else days
    blocks, block_of = np.unique(together, return_inverse=True)
    errors = np.empty((len(scores), RESAMPLES))
    for at in range(RESAMPLES):
        times = np.bincount(random.integers(len(blocks), size=len(blocks)), minlength=len(blocks))
        rows = np.repeat(sales, times[block_of])
        errors[:, at] = [error_of(target, each[rows], actual[rows]) for each in scores]
    return errors
