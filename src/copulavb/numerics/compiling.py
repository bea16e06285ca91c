"""How the package uses numba: a few decorators, and calls to a kernel by its address."""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable
from numba.np.unsafe import ndarray

Pointer = Any  # to float64; exists only inside compiled code

# Only fused multiply-adds: reordering would undo the rounding tricks in `elementary`.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
_POINTER = types.CPointer(types.float64)

# numba's cache watches a function's own file only, so compiled code imports from this folder
# alone, and the folder's digest is part of every cache entry's name.
_DIGEST = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()[:10]

inlined: Callable[[Callable[..., Any]], Callable[..., Any]] = register_jitable(
    forceinline=True, **_OPTIONS
)

# For a step that is long enough to be worth a call, so that it is compiled only once.
subroutine: Callable[[Callable[..., Any]], Callable[..., Any]] = register_jitable(**_OPTIONS)

# For plain sums, which vectorise only if they may be reordered.
summing: Callable[[Callable[..., Any]], Callable[..., Any]] = register_jitable(
    error_model="numpy", fastmath={"contract", "reassoc"}
)


def _cached(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return decorator(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no folder that it may write to
        return decorator(**_OPTIONS)(function)


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first call, cache on disk and release the GIL."""
    return _cached(partial(numba.njit, nogil=True), function)


def kernel(function: Callable[[Pointer, Pointer], None]) -> Callable[[], int]:
    """Turn a family's `function(block, parameters)` into a getter of its compiled address.

    Calling by address lets each family compile on its own, and only when it is used.
    """
    signature = types.void(_POINTER, _POINTER)
    built: Any = cache(lambda: _cached(partial(numba.cfunc, signature), function))
    return lambda: built().address


@intrinsic
def _call(context: Any, address: Any, block: Any, parameters: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [arguments[1].type] * 2)
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])
        return context.get_dummy_value()

    return types.void(types.int64, _POINTER, _POINTER), emit


@intrinsic
def _offset(context: Any, source: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = arguments[0]
        if isinstance(source, types.Array):
            start = context.make_array(source)(context, builder, start).data
        return builder.gep(start, [arguments[1]], inbounds=True)

    return _POINTER(source, types.int64), emit


# call_kernel(address, block, parameters) runs a family's kernel.
call_kernel: Any = _call
# at(source, count) points `count` values into a pointer or a contiguous float64 array. It does
# not keep an array alive, so the array must be an argument or be used again later.
at: Any = _offset
# to_fixed_tuple(array, length) gives values that a loop can keep in registers.
to_fixed_tuple: Any = ndarray.to_fixed_tuple
