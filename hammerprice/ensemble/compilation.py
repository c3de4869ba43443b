"""How this package's functions are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba

from hammerprice import jit

P = ParamSpec("P")
R = TypeVar("R")

_SHARED = ("compilation.py", "layout.py", "stepping.py", "vectors.py")
_DIGEST = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _SHARED))


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that calls routines of other files. numba's cache only notices changes to a kernel's own file,
    so a digest of the others goes into the name that it is cached under."""
    function.__qualname__ += f"_{_DIGEST:08x}"
    return jit.kernel(function)


def allocating(function: Callable[P, R]) -> Callable[P, R]:
    """A part of a kernel that makes arrays."""
    return cast("Callable[P, R]", numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)(function))


def entry_point(kernel: Callable[P, R], *examples: object) -> Callable[P, R]:
    """The kernel for arguments of exactly these types, spared the microsecond of checking them."""
    return cast("Callable[P, R]", cast("Any", kernel).compile(tuple(map(numba.typeof, examples))))
