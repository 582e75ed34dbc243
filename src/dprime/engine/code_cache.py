"""Object code in the user's cache folder, since compiling it takes longer than most fits do."""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
from platformdirs import user_cache_path

from dprime.engine.machine import MachineCode, assemble, host, load

MOST_KEPT = 2000  # of one name; every model and design has kernels of its own
_KEY_LENGTH = 24


@cache
def say_once(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def kept(name: str, identity: bytes, make: Callable[[], bytes]) -> bytes:
    """What `make` gave for this identity on this processor, now or in an earlier run."""
    key = hashlib.sha256(identity + repr((llvmlite.__version__, host())).encode()).hexdigest()[:_KEY_LENGTH]
    folder = Path(os.environ.get("DPRIME_CACHE") or user_cache_path("dprime", appauthor=False))
    path = folder / f"{name}-{key}.bin"
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:  # half-written code would crash
            return stored[32:]
    code = make()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(code).digest() + code)
    except OSError as error:
        say_once(
            f"Compiled code could not be kept in {folder} ({error.strerror}). "
            "Set DPRIME_CACHE to a writable folder."
        )
    _drop_oldest(folder, name)
    return code


@cache  # once in a process is enough
def _drop_oldest(folder: Path, name: str) -> None:
    paths = list(folder.glob(f"{name}-{'[0-9a-f]' * _KEY_LENGTH}.bin"))
    if len(paths) > MOST_KEPT:
        with suppress(OSError):  # another process may be at the same work
            for path in sorted(paths, key=lambda path: path.stat().st_mtime)[: -MOST_KEPT // 2]:
                path.unlink()


def kernel_from(source: str) -> MachineCode:
    """The function `kernel` of some IR."""
    return load(kept("kernel", source.encode(), lambda: assemble(source, effort=1)), "kernel")
