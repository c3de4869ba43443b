"""What is predicted: a number, its logarithm, or a yes or no."""

import re
from collections.abc import Sequence

import numpy as np

from hammerprice.arrays import Floats, Mask
from hammerprice.schema import Link
from hammerprice.tables.table import RawColumn
from hammerprice.values import YES_NO, is_blank, label_key

SKEWED = 0.5  # the skewness past which a positive target is learned as its logarithm


def yes_no_labels(raw: RawColumn) -> tuple[str, str] | None:
    """(no, yes), if those are the only values that the column has."""
    keys = {label_key(str(value)).removesuffix(".0") for value in raw.values if not is_blank(value)}
    return next((pair for pair in YES_NO if keys == set(pair)), None)


def has_target(raw: RawColumn, labels: Sequence[str]) -> Mask:
    """A blank, or a word such as "withdrawn" in place of a number, is a lot that was not sold."""

    def is_given(value: object) -> bool:
        if is_blank(value):
            return False
        return bool(labels) or not isinstance(value, str) or bool(re.search(r"\d|^[-+ ]*inf", value, re.I))

    given: Mask = np.array([is_given(value) for value in raw.values], bool)[raw.index]
    return given


def choose_link(target: Floats) -> Link:
    if len(target) < 3 or target.min() <= 0 or np.ptp(np.log(target)) == 0:
        return "identity"
    skew = _skewness(target)
    return "log" if skew > SKEWED and abs(_skewness(np.log(target))) < skew else "identity"


def _skewness(values: Floats) -> float:
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))
