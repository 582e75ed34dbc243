"""A log density as a list of steps, linear links and kernel calls, that one small compiled loop runs.

Each link and stage also records its reverse, so the gradient needs no code of its own.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dprime.engine.calculus import gradient
from dprime.engine.expression import ZERO, Expr, symbols, total
from dprime.engine.kernels import LANES, KernelSpec, compile_kernel
from dprime.engine.loops import call_kernel, compiled
from dprime.engine.machine import MachineCode
from dprime.engine.stopwatch import compiling

_CLEAR, _KERNEL, _BROADCAST, _COPY, _GATHER, _SUM, _SCATTER = range(7)
_ONES = 4096


class Program(NamedTuple):
    steps: np.ndarray
    data: np.ndarray
    codes: np.ndarray
    terms: np.ndarray  # the places in the work array whose sum is the log density
    record: np.ndarray  # the places that hold a draw
    forward_steps: int  # those that suffice for the record
    work_size: int


@dataclass(frozen=True)
class Slot:
    """Where some values, and the log density's derivatives by them, begin in the work array."""

    value: int
    adjoint: int

    def __add__(self, offset: int) -> "Slot":
        return Slot(self.value + offset, self.adjoint + offset)


@dataclass(frozen=True)
class Stage:
    """A function of each row that adds to the log density, and may have outputs."""

    inputs: tuple[Expr, ...]
    log_density: Expr = ZERO
    outputs: tuple[Expr, ...] = ()
    shared: tuple[Expr, ...] = ()
    data: tuple[Expr, ...] = ()
    lanes: int = LANES


@dataclass(frozen=True)
class Buffers:
    rows: int  # with padding; also the distance between planes
    inputs: Slot
    outputs: Slot
    shared: Slot


@lru_cache(maxsize=256)
@compiling()
def stage_kernels(stage: Stage) -> tuple[MachineCode | None, MachineCode]:
    adjoints = symbols("adjoint", len(stage.outputs))
    whole = stage.log_density + total(a * output for a, output in zip(adjoints, stage.outputs, strict=True))
    slopes, split = gradient(whole, stage.inputs + stage.shared), len(stage.inputs)
    forward = KernelSpec(stage.inputs, stage.outputs, (), stage.shared, stage.data, stage.lanes)
    totals = (stage.log_density, *slopes[split:])
    reverse = replace(forward, inputs=stage.inputs + adjoints, outputs=slopes[:split], totals=totals)
    return compile_kernel(forward) if stage.outputs else None, compile_kernel(reverse)


def padded(rows: int, lanes: int = LANES) -> int:
    return -(-rows // lanes) * lanes


class Builder:
    """The position starts the work array, and its gradient follows it."""

    def __init__(self, size: int) -> None:
        self.position = Slot(0, size)
        self.kernels: list[MachineCode | None] = []
        self._work = padded(2 * size)
        self._size = size
        self._data, self._data_size = [np.ones(_ONES)], _ONES
        self._codes, self._code_size = [np.zeros(0, np.uint32)], 0
        self._forward: list[tuple[int, ...]] = []
        self._middle: list[tuple[int, ...]] = []
        self._reverse: list[tuple[int, ...]] = []
        self._terms: set[int] = set()

    def _reserve(self, size: int) -> int:
        self._work += padded(size)
        return self._work - padded(size)

    def _store(self, values: np.ndarray) -> int:
        self._data += [values.ravel(), np.zeros(-values.size % LANES)]
        self._data_size += padded(values.size)
        return self._data_size - padded(values.size)

    def slot(self, size: int) -> Slot:
        return Slot(self._reserve(size), self._reserve(size))

    def buffers(
        self, rows: int, inputs: int, outputs: int = 0, shared: int = 0, lanes: int = LANES
    ) -> Buffers:
        rows = padded(rows, lanes)
        first, totals = self._reserve((inputs + outputs) * rows), self._reserve(1 + shared)
        return Buffers(
            rows,
            Slot(first, self._reserve(inputs * rows)),
            Slot(self._reserve(outputs * rows), first + inputs * rows),
            Slot(self._reserve(shared), totals + 1),
        )

    def link(
        self,
        source: Slot,
        target: Slot,
        size: int,
        weights: ArrayLike | None = None,
        codes: ArrayLike | None = None,
    ) -> None:
        """target[i] += weights[i]·source[codes[i]], where no codes means i itself."""
        factors = np.ones(size) if weights is None else np.asarray(weights, float)
        if not factors.any():
            return
        stored = 0 if size <= _ONES and (factors == 1).all() else self._store(factors)
        places = np.arange(size) if codes is None else np.broadcast_to(codes, size)
        there, back, start = _GATHER, _SCATTER, self._code_size
        if (places == places[0]).all():
            there, back, source = _BROADCAST, _SUM, source + int(places[0])
        elif (np.diff(places) == 1).all():
            there, back, source = _COPY, _COPY, source + int(places[0])
        else:
            self._codes.append(places.astype(np.uint32))
            self._code_size += size
        self._forward.append((there, size, source.value, target.value, stored, start))
        self._reverse.append((back, size, target.adjoint, source.adjoint, stored, start))

    def multiply(self, matrix: np.ndarray, source: Slot, target: Slot) -> None:
        """target += matrix · source."""
        for index, column in enumerate(matrix.T):
            used = np.flatnonzero(column)
            if len(used):
                part = column[used[0] : used[-1] + 1]
                self.link(source, target + int(used[0]), len(part), part, index)

    def apply(
        self, stage: Stage, at: Buffers, data: np.ndarray | None = None, rows: int | None = None
    ) -> None:
        """`data` has a plane for each of the stage's data symbols, and is padded with zeros."""
        rows = rows or at.rows
        stored = 0 if data is None else self._store(np.pad(data, ((0, 0), (0, rows - data.shape[1]))))
        forward, reverse = stage_kernels(stage)
        self.kernels += [forward, reverse]
        call = (_KERNEL, rows, at.inputs.value)
        rest = (stored, at.shared.value, at.shared.adjoint - 1)
        if forward:
            self._forward.append((*call, at.outputs.value, *rest, forward.address))
        self._reverse.append((*call, at.inputs.adjoint, *rest, reverse.address))
        self._terms.add(at.shared.adjoint - 1)

    @contextmanager
    def in_scratch_space(self, scratch: Slot, size: int) -> Iterator[None]:
        """Steps that go forward and at once back, after all other forward steps, in scratch space."""
        outer = self._forward, self._reverse
        self._forward, self._reverse = [(_CLEAR, size, 0, scratch.value)], []
        yield
        self._middle += self._forward + self._reverse[::-1]
        self._forward, self._reverse = outer

    def finish(self, record: Sequence[np.ndarray]) -> Program:
        forward = [(_CLEAR, self._work - self._size, 0, self._size), *self._forward]
        steps = [(*step, 0, 0, 0, 0)[:8] for step in forward + self._middle + self._reverse[::-1]]
        data = aligned(self._data_size)
        np.concatenate(self._data, out=data)
        terms, places = np.array(sorted(self._terms), np.int64), np.concatenate(record).astype(np.int64)
        return Program(
            np.array(steps, np.int64),
            data,
            np.concatenate(self._codes),
            terms,
            places,
            len(forward),
            self._work,
        )


def aligned(size: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    block = np.zeros(size + LANES)
    return block[-block.ctypes.data % 64 // 8 :][:size]


@compiled
def run_steps(program: Program, work: np.ndarray, count: int) -> float:
    """From the position at the start of `work`. After all steps, its gradient follows it there."""
    base, data = np.int64(work.ctypes.data), np.int64(program.data.ctypes.data)
    for index in range(count):
        step = program.steps[index]
        kind, size = step[0], step[1]
        if kind == _KERNEL:
            shared, totals = base + 8 * step[5], base + 8 * step[6]
            call_kernel(
                step[7], size, shared, data + 8 * step[4], base + 8 * step[2], base + 8 * step[3], totals
            )
            continue
        source, target, weights = work[step[2] :], work[step[3] :], program.data[step[4] :]
        if kind == _BROADCAST:
            value = source[0]
            for i in range(size):
                target[i] += weights[i] * value
        elif kind == _SUM:
            value = 0.0
            for i in range(size):
                value += weights[i] * source[i]
            target[0] += value
        elif kind == _COPY:
            for i in range(size):
                target[i] += weights[i] * source[i]
        elif kind == _CLEAR:
            for i in range(size):
                target[i] = 0.0
        else:
            codes = program.codes[step[5] :]
            if kind == _GATHER:
                for i in range(size):
                    target[i] += weights[i] * source[codes[i]]
            else:
                value, place = 0.0, codes[0]
                for i in range(size):  # a run of one code is summed first, so that no add waits for memory
                    if codes[i] != place:
                        target[place] += value
                        value, place = 0.0, codes[i]
                    value += weights[i] * source[i]
                target[place] += value
    value = 0.0
    for term in range(len(program.terms)):
        value += work[program.terms[term]]
    return value
