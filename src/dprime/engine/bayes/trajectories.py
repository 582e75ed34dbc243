"""Hamiltonian Monte Carlo (Neal, 2011): the loop that takes a chain from draw to draw."""

import ctypes
import math
from typing import NamedTuple

import numpy as np

from dprime.engine.bayes.program import Program, aligned, padded, run_steps
from dprime.engine.loops import call_uniform, compiled

_LONGEST_STEP = 1.2
_MOST_STEPS, _MOST_HALVED_STEPS = 250, 2000  # in a trajectory
_JITTER = 0.25  # of a trajectory's length, so that no direction keeps coming full circle
_TOLERANCE = 3.0  # of the energy along a trajectory

# A state is a position, a momentum and a gradient, in coordinates where the metric is the identity.
_Q, _P, _G = range(3)
_DRAW, _END, _PASSING, _STATES = 0, 1, 2, 4  # two are passed through in turn
STATISTICS = ("lp", "energy", "acceptance_rate", "n_steps", "diverging", "step_size", "thinning")
_LP, _ENERGY, _ACCEPTANCE, _STEPS, _DIVERGING, _STEP_SIZE, _THINNING = range(len(STATISTICS))


class Chain(NamedTuple):
    position: np.ndarray
    step_size: np.ndarray  # (1,)
    progress: np.ndarray  # (1,): the draws finished in this run
    moments: np.ndarray  # (4, size): sums of positions, their squares, gradients and their squares
    work: np.ndarray
    states: np.ndarray
    uniform: int  # a NumPy bit generator's function and state
    generator: int


class Run(NamedTuple):
    program: Program
    scale: np.ndarray
    target: float  # the acceptance rate that the step size adapts to; 0 holds the step size
    length: float  # of a typical trajectory
    keep_positions: int  # 1 records the whitened positions in place of the model's values
    stop: np.ndarray


def new_chain(program: Program, position: np.ndarray, step_size: float, rng: np.random.Generator) -> Chain:
    size, interface = len(position), rng.bit_generator.ctypes
    return Chain(
        position=position.copy(),
        step_size=np.array([step_size]),
        progress=np.zeros(1, np.int64),
        moments=np.zeros((4, size)),
        work=aligned(program.work_size),
        states=aligned(_STATES * 3 * padded(size)).reshape(_STATES, 3, -1),
        uniform=ctypes.cast(interface.next_double, ctypes.c_void_p).value or 0,
        generator=interface.state_address,
    )


@compiled
def _leapfrog(run: Run, chain: Chain, source: int, target: int, step: float) -> tuple[float, float]:
    """Returns the log density and the energy.

    With these two lengths in place of step/2 and step, a step turns a standard normal exactly through the
    angle `step`. Only the departure from that normal then costs energy, so steps can be much longer.
    """
    kick = math.tan(step / 2)
    drift = 2 * kick / (1 + kick * kick)
    size, work, scale = len(run.scale), chain.work, run.scale
    q0, p0, g0 = chain.states[source, _Q], chain.states[source, _P], chain.states[source, _G]
    q, p, g = chain.states[target, _Q], chain.states[target, _P], chain.states[target, _G]
    for i in range(size):
        p[i] = p0[i] + kick * g0[i]
        q[i] = q0[i] + drift * p[i]
        work[i] = scale[i] * q[i]
    density = run_steps(run.program, work, len(run.program.steps))
    slopes, kinetic = work[size:], 0.0
    for i in range(size):
        g[i] = scale[i] * slopes[i]
        p[i] += kick * g[i]
        kinetic += p[i] * p[i]
    return density, kinetic / 2 - density


@compiled
def _travel(
    run: Run, chain: Chain, source: int, length: float, steps: int, energy: float, report: np.ndarray
) -> tuple[float, float]:
    """The log density and the energy at the end; that is infinite if it left the tolerance on the way.

    A trajectory from the draw leaves its end in `_END`.
    """
    lowest, highest, density, keeps_end = energy, energy, 0.0, source == _DRAW
    for index in range(steps):
        target = _END if keeps_end and index == steps - 1 else _PASSING + index % 2
        density, energy = _leapfrog(run, chain, source, target, length / steps)
        report[_STEPS] += 1
        if run.stop[0] or not highest - _TOLERANCE < energy < lowest + _TOLERANCE:
            return density, math.inf
        source, lowest, highest = target, min(lowest, energy), max(highest, energy)
    return density, energy


@compiled
def _accept_end(chain: Chain) -> None:
    for part in (_Q, _G):
        draw, end = chain.states[_DRAW, part], chain.states[_END, part]
        for i in range(len(end)):
            draw[i] = end[i]


@compiled
def _transition(run: Run, chain: Chain, report: np.ndarray) -> bool:
    """From the draw that `report` describes to the next. True if that was the last position evaluated.

    Where the posterior is steep the steps are halved until the energy holds, so one wall does not shorten
    them everywhere. The way back must need as many halvings, or the move could not be reversed (Bou-Rabee,
    Carpenter, Kleppe & Liu, 2025).
    """
    length = run.length * (1 + _JITTER * (2 * call_uniform(chain.uniform, chain.generator) - 1))
    steps = int(min(max(length / report[_STEP_SIZE] + 0.75, 1), _MOST_STEPS))
    length = min(length, 2 * steps * report[_STEP_SIZE])
    report[_ACCEPTANCE], report[_STEPS], report[_DIVERGING], report[_THINNING] = 0, 0, 0, 1
    halvings = 0
    while steps << halvings <= _MOST_HALVED_STEPS:
        density, energy = _travel(run, chain, _DRAW, length, steps << halvings, report[_ENERGY], report)
        if energy < math.inf:
            chance = math.exp(min(report[_ENERGY] - energy, 0))
            report[_ACCEPTANCE] = 0 if halvings else chance
            if call_uniform(chain.uniform, chain.generator) >= chance:
                return False
            for fewer in range(halvings):
                if _travel(run, chain, _END, -length, steps << fewer, energy, report)[1] < math.inf:
                    return False
            _accept_end(chain)
            report[_LP], report[_ENERGY] = density, energy
            return halvings == 0
        halvings += 1
    report[_DIVERGING] = 1
    return False


@compiled
def advance(run: Run, chain: Chain, draws: np.ndarray, reports: np.ndarray) -> None:
    """Sample a posterior.

    Each row of `draws` holds standard normal numbers for a momentum, and is overwritten with the draw.
    """
    size = len(run.scale)
    q, p, g = chain.states[_DRAW, _Q], chain.states[_DRAW, _P], chain.states[_DRAW, _G]
    for i in range(size):
        q[i], p[i], g[i] = chain.position[i] / run.scale[i], 0.0, 0.0
    density = _leapfrog(run, chain, _DRAW, _END, 0.0)[0]
    _accept_end(chain)
    log_step = settled = math.log(chain.step_size[0])
    for index in range(len(draws)):
        row, report, kinetic = draws[index], reports[index], 0.0
        for i in range(size):
            p[i] = row[i]
            kinetic += row[i] * row[i]
        report[_LP], report[_ENERGY], report[_STEP_SIZE] = density, kinetic / 2 - density, math.exp(log_step)
        is_evaluated = _transition(run, chain, report)
        if run.stop[0]:
            break
        density = report[_LP]
        for i in range(size):
            chain.work[i] = chain.position[i] = run.scale[i] * q[i]
        if run.target > 0:  # Robbins–Monro, whose later iterates are averaged
            log_step += (report[_ACCEPTANCE] - run.target) * 2 / math.sqrt(index + 4)
            log_step = min(log_step, math.log(_LONGEST_STEP))
            settled += (log_step - settled) * 3 / (index + 3)
            chain.step_size[0] = math.exp(settled)
            for i in range(size):
                position, slope = chain.position[i], g[i] / run.scale[i]
                chain.moments[0, i] += position
                chain.moments[1, i] += position * position
                chain.moments[2, i] += slope
                chain.moments[3, i] += slope * slope
        if not (is_evaluated or run.keep_positions):
            run_steps(run.program, chain.work, run.program.forward_steps)
        for i in range(size):
            row[i] = chain.work[i if run.keep_positions else run.program.record[i]]
        chain.progress[0] = index + 1
