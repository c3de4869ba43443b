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


def split_rows(
    work: Callable[[slice], object], rows: int, steps_per_row: int, block: int | None = None
) -> None:
    """Call `work` on all rows, in slices of at most `block`, side by side if there is enough to do."""
    threads, pool = _running()
    parts = max(1, min(threads, rows, rows * steps_per_row // STEPS_PER_THREAD))

    def run(first: int, end: int) -> None:
        blocks = -((first - end) // (block or rows))
        for start, stop in _even_ranges(first, end, blocks):
            work(slice(start, stop))

    if rows:
        own, *others = _even_ranges(0, rows, parts)
        handed = [(part, pool.submit(run, *part)) for part in others]
        run(*own)
        for part, future in handed:
            if future.cancel():  # the pool is busy with another batch: do not wait behind it
                run(*part)
            else:
                future.result()


def _even_ranges(first: int, end: int, count: int) -> list[tuple[int, int]]:
    return list(pairwise(first + (end - first) * part // count for part in range(count + 1)))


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
