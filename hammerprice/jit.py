"""The one way that a function becomes a kernel."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use and cache on disk. Serial and without the GIL, so that threads can share rows."""
    return cast("Callable[P, R]", numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """An inlined part of a kernel. It cannot allocate, and so is spared atomic counting of references."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast("Callable[P, R]", numba.njit(error_model="numpy", **options)(function))
