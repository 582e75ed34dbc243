"""Running compiled loops."""

import ctypes
import hashlib
import inspect
import threading
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from dprime.engine.code_cache import kept, say_once
from dprime.engine.loops import checks_indices
from dprime.engine.machine import MachineCode, assemble, load
from dprime.engine.stopwatch import compiling

_ENTRY = "dprime_loop"
_loaded: dict[tuple[Any, ...], MachineCode] = {}
_lock = threading.RLock()  # what a thread does while it waits for LLVM may need a loop too


def _flatten(value: Any) -> Iterator[tuple[str, list[int]]]:
    """Each leaf's kind, and the 64-bit words that stand for it."""
    if isinstance(value, tuple):
        for item in value:
            yield from _flatten(item)
    elif isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        yield f"{value.dtype.str}{value.ndim}", [value.__array_interface__["data"][0], *value.shape]
    elif isinstance(value, float):
        yield "float", [int(np.float64(value).view(np.int64))]
    else:
        yield "int", [int(value)]


@cache
def _fingerprint(source: str) -> bytes:
    """Of all that shapes a loop: its own file, and the whole engine."""
    files = [Path(source), *sorted(Path(__file__).parent.rglob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()


def _object_code(loop: Callable[..., None], arguments: tuple[Any, ...], kinds: tuple[str, ...]) -> bytes:
    def make() -> bytes:
        say_once("Compiling code for this computer. Later runs will reuse it.")
        from dprime.engine.translation.functions import translate

        return assemble(translate(loop, arguments, _ENTRY), effort=2, entry=_ENTRY)

    return kept(
        loop.__name__, _fingerprint(inspect.getfile(loop)) + repr((kinds, checks_indices())).encode(), make
    )


def bind_loop(loop: Callable[..., None], *arguments: Any) -> Callable[[], None]:
    """The loop with these arguments, ready to be called. It releases the interpreter lock while it runs."""
    kinds, words = zip(*_flatten(arguments), strict=True)
    with _lock:
        if (loop, kinds) not in _loaded:
            with compiling():
                _loaded[loop, kinds] = load(_object_code(loop, arguments, kinds), _ENTRY)
    function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(_loaded[loop, kinds].address)
    table = np.array([word for leaf in words for word in leaf], dtype=np.int64)

    def call(_keep_alive: object = arguments) -> None:
        function(table.ctypes.data)

    return call
