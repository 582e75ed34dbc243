"""A log density as a list of steps, linear links and kernel calls, that one small compiled loop runs."""

from typing import NamedTuple

import numpy as np

from dprime.engine.kernels import LANES
from dprime.engine.loops import call_kernel, compiled

CLEAR, KERNEL, BROADCAST, COPY, GATHER, SUM, SCATTER = range(7)


class Program(NamedTuple):
    steps: np.ndarray
    data: np.ndarray
    codes: np.ndarray
    terms: np.ndarray  # the places in the work array whose sum is the log density
    record: np.ndarray  # the places that hold a draw
    forward_steps: int  # those that suffice for the record
    work_size: int


def padded(rows: int, lanes: int = LANES) -> int:
    return -(-rows // lanes) * lanes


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
        if kind == KERNEL:
            shared, totals = base + 8 * step[5], base + 8 * step[6]
            call_kernel(
                step[7], size, shared, data + 8 * step[4], base + 8 * step[2], base + 8 * step[3], totals
            )
            continue
        source, target, weights = work[step[2] :], work[step[3] :], program.data[step[4] :]
        if kind == BROADCAST:
            value = source[0]
            for i in range(size):
                target[i] += weights[i] * value
        elif kind == SUM:
            value = 0.0
            for i in range(size):
                value += weights[i] * source[i]
            target[0] += value
        elif kind == COPY:
            for i in range(size):
                target[i] += weights[i] * source[i]
        elif kind == CLEAR:
            for i in range(size):
                target[i] = 0.0
        else:
            codes = program.codes[step[5] :]
            if kind == GATHER:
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
