"""Putting a program together. Each link and stage also records its reverse, so the gradient needs no code."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from dprime.engine.bayes.program import (
    BROADCAST,
    CLEAR,
    COPY,
    GATHER,
    KERNEL,
    SCATTER,
    SUM,
    Program,
    aligned,
    padded,
)
from dprime.engine.bayes.records import record_kernel
from dprime.engine.calculus import gradient
from dprime.engine.elementary import DOUBLE, Precision
from dprime.engine.expression import ZERO, Expr, symbols, total
from dprime.engine.kernels import LANES, KernelSpec, compile_kernel, lanes_of
from dprime.engine.machine import MachineCode
from dprime.engine.stopwatch import compiling

_ONES = 4096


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
    vectors: int = 1  # of rows at a time; 0 for a single row, in double precision


@dataclass(frozen=True)
class Buffers:
    rows: int  # with padding; also the distance between planes
    inputs: Slot
    outputs: Slot
    shared: Slot


@lru_cache(maxsize=256)
@compiling()
def stage_kernels(stage: Stage, lanes: int, precision: Precision) -> tuple[MachineCode | None, MachineCode]:
    adjoints = symbols("adjoint", len(stage.outputs))
    whole = stage.log_density + total(a * output for a, output in zip(adjoints, stage.outputs, strict=True))
    slopes, split = gradient(whole, stage.inputs + stage.shared), len(stage.inputs)
    forward = KernelSpec(
        stage.inputs, stage.outputs, (), stage.shared, stage.data, lanes, precision=precision
    )
    totals = (stage.log_density, *slopes[split:])
    reverse = replace(forward, inputs=stage.inputs + adjoints, outputs=slopes[:split], totals=totals)
    return compile_kernel(forward) if stage.outputs else None, compile_kernel(reverse)


class Builder:
    """The position starts the work array, and its gradient follows it."""

    def __init__(self, size: int, precision: Precision) -> None:
        self.position, self.precision, self.lanes = Slot(0, size), precision, lanes_of(precision)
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
        words = values.ravel().view(float)
        self._data += [words, np.zeros(-len(words) % LANES)]
        self._data_size += padded(len(words))
        return self._data_size - padded(len(words))

    def slot(self, size: int) -> Slot:
        return Slot(self._reserve(size), self._reserve(size))

    def buffers(self, rows: int, inputs: int, outputs: int = 0, shared: int = 0, vectors: int = 1) -> Buffers:
        rows = padded(rows, vectors * self.lanes or 1)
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
        if not len(used := np.flatnonzero(factors)):
            return
        span = slice(int(used[0]), int(used[-1]) + 1)
        places = (np.arange(size) if codes is None else np.broadcast_to(codes, size))[span]
        factors, target, size = factors[span], target + span.start, len(places)
        stored = 0 if size <= _ONES and (factors == 1).all() else self._store(factors)
        there, back, start = GATHER, SCATTER, self._code_size
        if (places == places[0]).all():
            there, back, source = BROADCAST, SUM, source + int(places[0])
        elif (np.diff(places) == 1).all():
            there, back, source = COPY, COPY, source + int(places[0])
        else:
            self._codes.append(places.astype(np.uint32))
            self._code_size += size
        self._forward.append((there, size, source.value, target.value, stored, start))
        self._reverse.append((back, size, target.adjoint, source.adjoint, stored, start))

    def multiply(self, matrix: np.ndarray, source: Slot, target: Slot) -> None:
        """target += matrix · source."""
        for index, column in enumerate(matrix.T):
            self.link(source, target, len(column), column, index)

    def link_records(
        self,
        records: Slot,
        widths: tuple[int, ...],
        places: np.ndarray,
        planes: Slot,
        count: int,
        gathers: bool = True,
    ) -> None:
        """Set `count` planes to the sum of each row's records, at `places`. Or add the planes to those."""
        rows, stored = places.shape[1], self._store(places.astype(np.int32))
        for steps, table, plane, is_gather in (
            (self._forward, records.value, planes.value, gathers),
            (self._reverse, records.adjoint, planes.adjoint, not gathers),
        ):
            self.kernels.append(kernel := record_kernel(widths, count, is_gather))
            steps.append((KERNEL, rows, plane, plane, stored, table, table, kernel.address))

    def apply(self, stage: Stage, at: Buffers, data: np.ndarray, rows: int | None = None) -> None:
        """`data` has a plane for each of the stage's data symbols, and is padded with zeros."""
        rows = rows or at.rows
        lanes, precision = (stage.vectors * self.lanes, self.precision) if stage.vectors else (1, DOUBLE)
        planes = np.zeros((len(data), rows), f"f{precision.bits // 8}")
        planes[:, : data.shape[1]] = data
        stored, (forward, reverse) = self._store(planes), stage_kernels(stage, lanes, precision)
        self.kernels += [forward, reverse]
        call = (KERNEL, rows, at.inputs.value)
        rest = (stored, at.shared.value, at.shared.adjoint - 1)
        if forward:
            self._forward.append((*call, at.outputs.value, *rest, forward.address))
        self._reverse.append((*call, at.inputs.adjoint, *rest, reverse.address))
        self._terms.add(at.shared.adjoint - 1)

    @contextmanager
    def in_scratch_space(self, scratch: Slot, size: int) -> Iterator[None]:
        """Steps that go forward and at once back, after all other forward steps, in scratch space."""
        outer = self._forward, self._reverse
        self._forward, self._reverse = [(CLEAR, size, 0, scratch.value)] * bool(size), []
        yield
        self._middle += self._forward + self._reverse[::-1]
        self._forward, self._reverse = outer

    def finish(self, record: Sequence[np.ndarray]) -> Program:
        forward = [(CLEAR, self._work - self._size, 0, self._size), *self._forward]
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
