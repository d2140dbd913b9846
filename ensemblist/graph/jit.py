"""The one way that kernels are declared, compiled and warmed."""

import inspect
import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, Self, TypeVar, cast

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from ensemblist.arrays import Integers, Layout
from ensemblist.graph.kernel_cache import KernelCache

P = ParamSpec("P")
R = TypeVar("R")

# No fastmath: it assumes that NaN never occurs, and NaN marks a missing value.
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {bool: numba.boolean, int: numba.int64, float: numba.float64}
_kernels: dict[Callable[..., Any], "_Kernel"] = {}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A loop that Python calls, compiled once for the types that its annotations give.

    Parameters are bool, int, float, or C-ordered arrays annotated with a `Layout`. Only arrays
    named `out` or `out_...` can be written to. Other arguments raise TypeError, so no request
    ever waits for a second compile. Kernels check no bounds: their step has, when it loaded.
    """
    return _declare(function, nogil=True)


def brief_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that never runs long, and so keeps the GIL.

    Winning it back from a busy thread takes 5 ms, and a request would pay that at every step.
    """
    return _declare(function, nogil=False)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A part of a kernel. It takes any types, and Python cannot call it."""
    options = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
    return cast(Callable[P, R], numba.jit(**options)(function))


def hot(function: Callable[P, R]) -> Callable[P, R]:
    """A part of a kernel that makes no array, and so need not count references to any.

    Counting is atomic, and each slice or call in a tight loop would pay for it.
    """
    options = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True}
    return cast(Callable[P, R], numba.jit(**options)(function))


def unchecked(declared: Callable[P, R]) -> Callable[P, R]:
    """A kernel without its check of the arguments' types, which is half the cost of a call."""
    (compiled,) = _kernels[declared].ready().overloads.values()
    return cast(Callable[P, R], compiled.entry_point)


def warm_up() -> None:
    """Compile, or load from the cache, the kernels of every step and every imported module."""
    from ensemblist.graph.steps import step_types

    step_types()
    for declared in list(_kernels.values()):
        declared.ready()


def _declare(function: Callable[P, R], *, nogil: bool) -> Callable[P, R]:
    declared = _Kernel(function, nogil=nogil)

    # Numba refuses a call that began while another thread was compiling, so none begins before.
    @wraps(function)
    def call(*arguments: Any) -> Any:
        return (declared if declared.is_ready else declared.ready())(*arguments)

    _kernels[call] = declared
    return cast(Callable[P, R], call)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], *, nogil: bool) -> None:
        super().__init__(function, targetoptions={**_OPTIONS, "nogil": nogil})
        self.is_ready = False
        self._cache = KernelCache(function, on_miss=_announce)

    def ready(self) -> Self:
        with global_compiler_lock:
            if not self.is_ready:
                parameters = inspect.signature(self.py_func, eval_str=True).parameters
                self.compile(tuple(map(_numba_type, parameters.values())))
                self.disable_compile()
                self.is_ready = True
        return self

    def typeof_pyval(self, value: object) -> Any:
        """Numba numbers a new type with no lock, and one that gets two numbers matches nothing."""
        with global_compiler_lock:
            return super().typeof_pyval(value)


def _numba_type(parameter: inspect.Parameter) -> Any:
    if parameter.annotation in _SCALARS:
        return _SCALARS[parameter.annotation]
    is_integers = parameter.annotation == Integers
    (layout,) = [Layout(np.int64, 1)] if is_integers else parameter.annotation.__metadata__
    is_written = parameter.name.partition("_")[0] == "out"
    dtype = numba.from_dtype(np.dtype(layout.dtype))
    return numba.types.Array(dtype, layout.ndim, "C", readonly=not is_written)


@cache
def _announce() -> None:
    print("Compiling the prediction kernels for this CPU. This happens once.", file=sys.stderr)
