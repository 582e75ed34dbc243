"""What the engine's loops are written with. They are Python, which `translation/` turns into LLVM's IR.

A loop allocates nothing, raises nothing and returns nothing. It takes numbers, C-ordered arrays, and named
tuples of them. It and the marked functions that it calls may use:

- `if`, `while`, and `for` over a range, an array or a tuple; but no recursion;
- arithmetic, comparisons and logic on single numbers, where integers have 64 bits;
- indices, which are checked only on request, and a slice without a step as the last of them;
- the module's constants, and the functions and attributes in `translation/library.py`.

A variable has one kind throughout its function, so one that anywhere holds a float is no index.
"""

import ctypes
import os
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

MARKED: list[Callable[..., Any]] = []


def compiled(function: Function) -> Function:
    """Marks a function that loops may call."""
    MARKED.append(function)
    return function


def checks_indices() -> bool:
    """For finding a fault: an index outside its array then ends the process at once."""
    return bool(os.environ.get("DPRIME_CHECK_INDICES"))


def call_kernel(
    address: int, rows: int, shared: int, data: int, inputs: int, outputs: int, totals: int
) -> None:
    """Inside a loop: call a kernel with its five arrays' addresses."""
    ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 6)(address)(rows, shared, data, inputs, outputs, totals)


def call_uniform(address: int, state: int) -> float:
    """Inside a loop: call a NumPy bit generator's `next_double`."""
    return float(ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p)(address)(state))
