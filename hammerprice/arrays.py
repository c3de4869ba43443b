"""Names for the kinds of array that travel between modules."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Cells = NDArray[np.float64]  # (rows, columns): the number, the day or the label's code; NaN for blank
Matrix = NDArray[np.float32]  # (rows, features): what every learner and kernel sees
Arrays = Mapping[str, NDArray[Any]]  # a part of a bundle, by file name


def frozen(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """A read-only view. To numba a mapped array has this type too, so one compilation serves both."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view
