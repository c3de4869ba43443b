"""The one pool of threads, which splits the rows of large batches. No digit depends on the split."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from hammerprice.errors import InvalidOption

STEPS_PER_THREAD = 500_000  # about a millisecond: less is not worth handing over

_pool: tuple[int, ThreadPoolExecutor] | None = None


def set_threads(count: int | None) -> None:
    """Use `count` threads for a batch. None means HAMMERPRICE_THREADS, or else every core."""
    global _pool
    _pool = None if count is None else _start(count)


def thread_count() -> int:
    return _running()[0]


def split_rows(work: Callable[[slice], object], rows: int, steps_per_row: int) -> None:
    """Call `work` on slices that cover the rows, side by side if there is enough to do."""
    threads, pool = _running()
    parts = max(1, min(threads, rows, rows * steps_per_row // STEPS_PER_THREAD))
    first, *others = (slice(*ends) for ends in pairwise(rows * part // parts for part in range(parts + 1)))
    handed = [(part, pool.submit(work, part)) for part in others]
    work(first)
    for part, future in handed:
        if future.cancel():  # the pool is busy with somebody else's batch: do not wait behind it
            work(part)
        else:
            future.result()


def _running() -> tuple[int, ThreadPoolExecutor]:
    global _pool
    if _pool is None:
        _pool = _start(_default_count())
    return _pool


def _start(count: int) -> tuple[int, ThreadPoolExecutor]:
    if count < 1:
        raise InvalidOption(f"The number of threads must be 1 or more, not {count}.")
    return count, ThreadPoolExecutor(max(1, count - 1), thread_name_prefix="hammerprice")


def _default_count() -> int:
    if text := os.environ.get("HAMMERPRICE_THREADS", "").strip():
        if not text.isdecimal():
            raise InvalidOption(f"HAMMERPRICE_THREADS must be a whole number, not {text!r}.")
        return int(text)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
