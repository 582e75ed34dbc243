"""Compiling a loop with numba, into object code that needs neither numba nor Python to run."""

import functools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from unittest.mock import patch

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, register_jitable, type_callable

from dprime.engine import loops
from dprime.engine.machine import C_LIBRARY, assemble

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "fastmath": {"reassoc", "contract", "nsz"},  # sums may vectorise; infinities and NaN keep their meaning
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}
# How numba's wrapper reports an exception.
_RUNTIME = re.compile(r"_?Py\w+|numba_(gil_\w+|unpickle|do_raise|runtime_build_excinfo_struct)")
# The intrinsics that LLVM turns into calls of the C library. The others become instructions.
_LIBRARY_INTRINSIC = re.compile(r"llvm\.((a?(sin|cos|tan)|exp|log|pow)\w*)\.f\d+.*")
_LAST_KNOWN_NUMBA = (0, 68)  # of those whose private steps `_without_jit` has been checked against
_WORD = ir.IntType(64)
_registered: set[Callable[..., Any]] = set()


def _declare_foreign_call(stub: Callable[..., Any], result: types.Type) -> None:
    """In compiled code, `stub(address, *words)` calls the C function at that address."""

    @functools.wraps(stub)
    def typer(*words: types.Type) -> Any:
        return result(*[types.int64] * len(words))

    type_callable(stub)(lambda _: typer)

    @lower_builtin(stub, types.VarArg(types.int64))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        returned = ir.VoidType() if result is types.none else context.get_value_type(result)
        function = builder.inttoptr(
            values[0], ir.FunctionType(returned, [_WORD] * len(values[1:])).as_pointer()
        )
        value = builder.call(function, values[1:])
        return context.get_dummy_value() if result is types.none else value


_declare_foreign_call(loops.call_kernel, types.none)
_declare_foreign_call(loops.call_uniform, types.float64)


def _unpacker(kind: types.Type) -> Any:
    """Rebuilds a loop's arguments from the words that `bind_loop` lays out."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = (builder.load(builder.gep(values[0], [_WORD(index)])) for index in range(1 << 20))

        def rebuild(part: Any) -> Any:
            if not isinstance(part, types.Array | types.Number):
                return context.make_tuple(builder, part, [rebuild(item) for item in part])
            if not isinstance(part, types.Array):
                return builder.bitcast(next(words), context.get_value_type(part))
            array = context.make_array(part)(context, builder)
            data = builder.inttoptr(next(words), array.data.type)
            shape = [next(words) for _ in range(part.ndim)]
            strides = [_WORD(part.dtype.bitwidth // 8)]
            for length in shape[:0:-1]:
                strides.insert(0, builder.mul(strides[0], length))
            context.populate_array(
                array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
            )
            return array._getvalue()

        return rebuild(kind)

    return intrinsic(lambda _, words: (kind(words), generate))


def _standing_alone(source: str) -> str:
    """Numba's runtime becomes a trap, since loops raise nothing. Any other need from outside is refused."""

    def function(declaration: re.Match[str]) -> str:
        name = _LIBRARY_INTRINSIC.sub(r"\1", declaration["name"])
        if _RUNTIME.fullmatch(name):
            return f"define internal {declaration['head']} {{ call void @llvm.trap() unreachable }}"
        if name in C_LIBRARY or name.startswith("llvm."):
            return "" if name == "llvm.trap" else declaration[0]
        raise TypeError(f"A loop cannot call {name}. It may call only {', '.join(C_LIBRARY)}.")

    source = re.sub(r'(?m)^declare (?P<head>[^@]*@"?(?P<name>[^"(]+)"?\(.*\)).*$', function, source)
    source = re.sub(r"(?m)^(@_?Py\w+) = external .*$", r"\1 = internal global i8 0", source)
    if found := re.search(r"(?m)^@(\S+(?= = external )|numba\.dynamic\.globals)", source):
        raise TypeError(f"A loop cannot use {found[1]}, which exists only in this process.")
    return source + "\ndeclare void @llvm.trap()\n"


@contextmanager
def _without_jit() -> Iterator[None]:
    """Numba would optimise and assemble every function with all that it calls, which triples the wait.

    Only its IR is wanted. These steps are private, so a later numba is left to take its time. The lock
    keeps other threads' compiling out meanwhile.
    """
    from numba.core.codegen import CPUCodeLibrary, JITCPUCodegen
    from numba.core.compiler_lock import global_compiler_lock

    with (
        global_compiler_lock,
        patch.object(CPUCodeLibrary, "_optimize_final_module", lambda _: None),
        patch.object(
            CPUCodeLibrary, "_finalize_final_module", lambda self: setattr(self, "_finalized", True)
        ),
        patch.object(JITCPUCodegen, "set_env", lambda *_: None),
    ):
        yield


def compile_loop(loop: Callable[..., None], arguments: tuple[Any, ...], name: str) -> bytes:
    """Object code in which the function `name` runs the loop on a table of words."""
    for function in set(loops.MARKED) - _registered:
        register_jitable(**_OPTIONS)(function)
        _registered.add(function)
    unpack = _unpacker(numba.typeof(arguments))

    def entry(words: Any) -> None:
        loop(*unpack(words))

    with _without_jit() if numba.version_info.short <= _LAST_KNOWN_NUMBA else nullcontext():
        callback = numba.cfunc(types.void(types.CPointer(types.int64)), _nrt=False)(entry)  # type: ignore[call-arg]
    source = callback.inspect_llvm().replace(callback.native_name, name)
    return assemble(_standing_alone(source), effort=2, entry=name)
