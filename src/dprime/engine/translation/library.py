"""The functions and attributes of Python, `math` and NumPy that a loop may use."""

import ast
import math
from typing import Any

import numpy as np

from dprime.engine import lanes, loops
from dprime.engine.machine import C_LIBRARY
from dprime.engine.translation import vectors
from dprime.engine.translation.instructions import ZERO, Instructions
from dprime.engine.translation.values import (
    BOOLEAN,
    DOUBLE,
    INTEGER,
    SINGLE,
    Array,
    Group,
    Known,
    Stored,
    UntranslatableError,
    Value,
    constant,
    group,
)

_CASTS = (bool, int, float, np.int32, np.int64, np.uint8, np.uint32, np.uint64, np.float32, np.float64)


def attribute(code: Instructions, owner: Value, name: str) -> Value:
    match owner.kind, name:
        case Known(thing), _:
            return constant(getattr(thing, name))
        case Group(_, names) | Stored(_, names), _ if name in names:
            return code.part(owner, names.index(name))
        case Array(), "shape":
            return group(code.shape(owner))
        case Array(), "size":
            return code.product(code.shape(owner))
        case Array(), "ctypes":
            return group([code.number(INTEGER, f"ptrtoint {owner.typed[0]} to i64")], ("data",))
    raise UntranslatableError(f"cannot use .{name}")


def _absolute(code: Instructions, value: Value) -> Value:
    if value.kind in (SINGLE, DOUBLE):
        return code.call(f"llvm.fabs.f{32 if value.kind == SINGLE else 64}", value.kind, value)
    return code.extreme(ast.Gt, value, code.arithmetic(ast.Sub, ZERO, value))


def _by_address(code: Instructions, returned: str, address: Value, *words: Value) -> str:
    function = code.word(f"inttoptr {address.typed[0]} to ptr")
    return f"call {returned} {function}({', '.join(code.convert(word, INTEGER).typed[0] for word in words)})"


def call(code: Instructions, function: Any, arguments: list[Value]) -> Value:
    name, first = function.__name__, arguments[0]
    if function is len:
        return code.length(first)
    if function in (min, max):
        return code.extreme(ast.Lt if function is min else ast.Gt, *arguments)
    if function is abs:
        return _absolute(code, first)
    if function in _CASTS:
        return code.widened(code.narrowed(first, np.dtype(function)), np.dtype(function))
    if function is math.isnan:
        return code.compare(ast.NotEq, first, first)
    if function in (math.isfinite, math.isinf):
        operator = ast.Lt if function is math.isfinite else ast.Eq
        return code.compare(operator, _absolute(code, first), constant(math.inf))
    if function is math.copysign:
        return code.call("llvm.copysign.f64", DOUBLE, *arguments)
    if function is lanes.add_vector:
        return vectors.add_vector(code, *arguments)
    if function is loops.call_kernel:
        code.do(_by_address(code, "void", *arguments))
        return constant(None)
    if function is loops.call_uniform:
        return code.number(DOUBLE, _by_address(code, "double", *arguments))
    if name in C_LIBRARY and function is getattr(math, name, None) and name != "ldexp":
        return code.call(name if name in ("log1p", "tan") else f"llvm.{name}.f64", DOUBLE, *arguments)
    raise UntranslatableError(f"cannot call {name}")


def unary(code: Instructions, operator: ast.unaryop, value: Value) -> Value:
    match operator:
        case ast.Not():
            return code.compare(ast.Eq, code.convert(value, BOOLEAN), ZERO)
        case ast.Invert():
            return code.arithmetic(ast.BitXor, value, constant(-1))
        case ast.USub() if value.literal is not None:
            return constant(-value.literal)
        case ast.USub() if value.kind in (SINGLE, DOUBLE):
            return code.number(value.kind, f"fneg {value.typed[0]}")
        case ast.USub():
            return code.arithmetic(ast.Sub, ZERO, value)
    return value
