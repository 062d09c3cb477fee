"""Compile hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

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


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, pointee: Any) -> Any:
    return builder.bitcast(
        builder.gep(context.make_array(kind)(context, builder, array).data, [index]), pointee.as_pointer()
    )


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    """In a kernel, start loading an element of a flattened array, without waiting. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place, number = _address(context, builder, array, arguments[0], arguments[1], ir.IntType(8)), ir.IntType(32)
        call = builder.module.declare_intrinsic(
            "llvm.prefetch", [place.type], ir.FunctionType(ir.VoidType(), [place.type, *[number] * 3])
        )
        builder.call(call, [place, number(0), number(3), number(1)])  # to read, keeping it close, as data

    return numba.void(array, numba.int64), generate


prefetch: Any = intrinsic(_prefetch)


def _adder(lanes: int) -> Any:
    @intrinsic
    def add(typing: Any, target: Any, at: Any, source: Any, start: Any, factor: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            vector = ir.VectorType(ir.FloatType(), lanes)
            places = [
                _address(context, builder, target, arguments[0], arguments[1], vector),
                _address(context, builder, source, arguments[2], arguments[3], vector),
            ]
            factors = builder.insert_element(vector(None), arguments[4], ir.IntType(32)(0))
            factors = builder.shuffle_vector(factors, factors, ir.VectorType(ir.IntType(32), lanes)(None))
            old, added = (builder.load(place, align=4) for place in places)
            builder.store(builder.fadd(old, builder.fmul(factors, added)), places[0], align=4)

        if target.dtype == source.dtype == numba.float32 and target.layout == source.layout == "C":
            return numba.void(target, numba.int64, source, numba.int64, numba.float32), generate
        return None

    return add


# In a kernel, `add_wide(target, at, source, start, factor)` is, on the flattened float32 arrays and with no bounds
# check, `target[at:at + WIDE] += factor * source[start:start + WIDE]`. The compiler will not turn so short a loop into
# one vector instruction by itself, and summing a row's few classes is where most of a run's time goes.
WIDE, NARROW = 16, 4
add_wide, add_narrow = _adder(WIDE), _adder(NARROW)


@kernel
def wide_zeros(size: int) -> np.ndarray:
    """A target for `add_wide`: at least `size` zeros, in whole cache lines, as a sum across two is far slower."""
    size = -(-size // WIDE) * WIDE
    zeros = np.zeros(size + WIDE, np.float32)
    start = -np.int64(zeros.ctypes.data) // 4 % WIDE
    return zeros[start : start + size]
