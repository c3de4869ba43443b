"""The one stopwatch, for Hammerprice and its peers alike."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from numpy.typing import NDArray

T = TypeVar("T")

LEAST_CALLS, LEAST_SECONDS, MOST_SECONDS = 5, 0.7, 6.0


def median_seconds(call: Callable[[T], object], inputs: Sequence[T]) -> float:
    """Each call takes the next input. Slow calls are repeated less, so that a run stays short."""
    times: list[float] = []
    spent = 0.0
    while spent < (LEAST_SECONDS if len(times) >= LEAST_CALLS else MOST_SECONDS):
        given = inputs[len(times) % len(inputs)]
        started = time.perf_counter()
        call(given)
        times.append(time.perf_counter() - started)
        spent += times[-1]
    return statistics.median(times)


def batches(matrix: NDArray[Any], rows: int) -> list[NDArray[Any]]:
    return [matrix[first : first + rows] for first in range(0, len(matrix) - rows + 1, rows)]
