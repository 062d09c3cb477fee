"""Compile hot loops."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])

# Enough to vectorise sums. Full fast-math would also assume that there is no NaN or infinity.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: F) -> F:
    """Compile a plain loop that releases the GIL, cached on disk where there is a place to write.

    Array expressions inside a kernel compile four times slower than loops, so allocate outside and loop inside.
    """
    options = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))  # type: ignore[call-overload]
    except RuntimeError:  # neither the install nor the home folder is writable
        return cast(F, numba.njit(**options)(function))  # type: ignore[call-overload]
