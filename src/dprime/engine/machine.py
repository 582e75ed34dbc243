"""LLVM's IR to object code for this processor, and object code to a function's address."""

import ctypes
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import llvmlite.binding as llvm

from dprime.engine.threads import awaited

# All that compiled code may call, with what LLVM itself may put in place of a power, a copy or a fill.
C_LIBRARY = ("exp", "exp2", "ldexp", "log", "log1p", "pow", "sqrt", "tan", "memcpy", "memmove", "memset")
_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class MachineCode:
    address: int
    owner: object  # the code lives as long as this does


@cache
def host() -> tuple[str, str, str]:
    """The platform, processor and processor features that code is made for."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _target_machine(effort: int) -> llvm.TargetMachine:
    triple, processor, features = host()
    return llvm.Target.from_triple(triple).create_target_machine(processor, features, opt=effort, jit=True)


def _optimise(module: llvm.ModuleRef, machine: llvm.TargetMachine, entry: str) -> None:
    for function in module.functions:
        if not function.is_declaration and function.name != entry:
            function.linkage = "internal"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)


def _assemble(source: str, effort: int, entry: str | None) -> bytes:
    with _lock:
        machine = _target_machine(effort)
        module = llvm.parse_assembly(source, llvm.create_context())
        if entry:
            _optimise(module, machine, entry)
        return bytes(machine.emit_object(module))


def assemble(source: str, effort: int, entry: str | None = None) -> bytes:
    """`effort` is LLVM's code generation level, from 0 to 3. With an `entry`, the IR is optimised first."""
    aside = ThreadPoolExecutor(1)  # LLVM can take seconds, and Ctrl-C must not wait for it
    try:
        return awaited(aside.submit(_assemble, source, effort, entry))
    finally:
        aside.shutdown(wait=False)


def is_assembling() -> bool:
    return _lock.locked()


@cache
def _register_c_library() -> None:
    """LLVM would otherwise take whatever function of that name it found first, or none."""
    is_windows = sys.platform == "win32"
    library = ctypes.CDLL("ucrtbase" if is_windows else None)
    functions = {name: library[name] for name in C_LIBRARY}
    if is_windows:
        functions["__chkstk"] = ctypes.CDLL("ntdll")["__chkstk"]  # probes a stack frame larger than a page
    for name, function in functions.items():
        llvm.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)


def load(object_code: bytes, name: str) -> MachineCode:
    with _lock:
        _register_c_library()
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine(0))
        engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
        engine.finalize_object()
        if not (address := engine.get_function_address(name)):
            raise RuntimeError(f"The compiled code has no function {name}.")
        return MachineCode(address, engine)
