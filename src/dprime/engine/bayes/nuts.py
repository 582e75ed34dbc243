"""The No-U-Turn sampler (Hoffman & Gelman, 2014), with multinomial choice of the draw (Betancourt, 2017)."""

import ctypes
import math
from typing import NamedTuple

import numpy as np

from dprime.engine.bayes.program import Program, aligned, padded, run_steps
from dprime.engine.loops import call_uniform, compiled

MAX_DEPTH = 10
_LONGEST_STEP = 1.2
_DIVERGENCE = 1000.0  # an error in the energy beyond this

# A state is a position, a momentum and a gradient, in coordinates where the metric is the identity.
_Q, _P, _G = range(3)
# The states that a trajectory keeps: its draw, its two ends, the draw of its newest half, and within that
# half each leaf that a later U-turn check needs.
_DRAW, _ENDS, _CANDIDATE, _EVEN, _ODD = 0, 1, 3, 4, 4 + MAX_DEPTH
State = int | np.int64  # constants are cast, as numba would compile a function again for each
STATISTICS = ("lp", "energy", "acceptance_rate", "n_steps", "diverging", "step_size")
_LP, _ENERGY, _ACCEPTANCE, _STEPS, _DIVERGING, _STEP_SIZE = range(len(STATISTICS))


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
    depth: int  # the most doublings of a trajectory
    keep_positions: int  # 1 records the whitened positions in place of the model's values
    stop: np.ndarray


def new_chain(program: Program, position: np.ndarray, step_size: float, rng: np.random.Generator) -> Chain:
    size, interface = len(position), rng.bit_generator.ctypes
    slots = _ODD + MAX_DEPTH + 1
    return Chain(
        position=position.copy(),
        step_size=np.array([step_size]),
        progress=np.zeros(1, np.int64),
        moments=np.zeros((4, size)),
        work=aligned(program.work_size),
        states=aligned(slots * 3 * padded(size)).reshape(slots, 3, -1),
        uniform=ctypes.cast(interface.next_double, ctypes.c_void_p).value or 0,
        generator=interface.state_address,
    )


@compiled
def _copy_state(states: np.ndarray, source: State, target: State) -> None:
    for part in range(3):
        here, there = states[source, part], states[target, part]
        for i in range(len(here)):
            there[i] = here[i]


@compiled
def _leapfrog(run: Run, chain: Chain, source: State, target: State, step: float) -> tuple[float, float]:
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
        q[i] = q0[i] + drift * (p0[i] + kick * g0[i])
    for i in range(size):
        work[i] = scale[i] * q[i]
    density = run_steps(run.program, work, len(run.program.steps))
    slopes, kinetic = work[size:], 0.0
    for i in range(size):
        g[i] = scale[i] * slopes[i]
    for i in range(size):
        p[i] = p0[i] + kick * (g0[i] + g[i])
        kinetic += p[i] * p[i]
    return density, kinetic / 2 - density


@compiled
def _is_u_turn(states: np.ndarray, early: State, late: State, step: float) -> bool:
    q0, p0, q1, p1 = states[early, _Q], states[early, _P], states[late, _Q], states[late, _P]
    first = last = 0.0
    for i in range(len(q0)):
        first += (q1[i] - q0[i]) * p0[i]
        last += (q1[i] - q0[i]) * p1[i]
    return step * first < 0 or step * last < 0


@compiled
def _halves_make_u_turn(
    states: np.ndarray, first: State, inner: State, outer: State, last: State, step: float
) -> bool:
    """For halves first…inner and outer…last. The overlapping checks catch a full circle."""
    if _is_u_turn(states, first, last, step):
        return True
    return first != inner and (
        _is_u_turn(states, first, outer, step) or _is_u_turn(states, inner, last, step)
    )


@compiled
def _even_slot(leaf: int) -> int:
    slot = _EVEN
    while leaf:
        slot, leaf = slot + 1, leaf & (leaf - 1)
    return slot


@compiled
def _transition(run: Run, chain: Chain, step_size: float, report: np.ndarray) -> None:
    """From the state `_DRAW`, whose energy and log density are in `report`, to the next."""
    states, draw, start_energy = chain.states, np.int64(_DRAW), report[_ENERGY]
    candidate = np.int64(_CANDIDATE)
    for side in range(2):
        _copy_state(states, draw, _ENDS + side)
    weight, accepted, steps = 1.0, 0.0, 0
    report[_DIVERGING] = 0
    for depth in range(run.depth):
        side = int(call_uniform(chain.uniform, chain.generator) < 0.5)
        step, slot = step_size * (2 * side - 1), _ENDS + side
        new_weight, density, energy, valid = 0.0, 0.0, 0.0, True
        for leaf in range(1 << depth):
            merges = 0
            while leaf >> merges & 1:
                merges += 1
            previous, slot = slot, _ODD + merges if merges else _even_slot(leaf)
            leaf_density, leaf_energy = _leapfrog(run, chain, previous, slot, step)
            steps += 1
            if not abs(leaf_energy - start_energy) < _DIVERGENCE:
                report[_DIVERGING], valid = 1, False
                break
            leaf_weight = math.exp(min(start_energy - leaf_energy, 600))
            accepted, new_weight = accepted + min(leaf_weight, 1), new_weight + leaf_weight
            if call_uniform(chain.uniform, chain.generator) * new_weight <= leaf_weight:
                _copy_state(states, slot, candidate)
                density, energy = leaf_density, leaf_energy
            for level in range(merges):
                first = _even_slot(leaf + 1 - (2 << level))
                inner, outer = (_ODD + level, _even_slot(leaf + 1 - (1 << level))) if level else (first, slot)
                valid = valid and not _halves_make_u_turn(states, first, inner, outer, slot, step)
            if not valid or run.stop[0]:
                valid = False
                break
        if not valid:
            break
        if call_uniform(chain.uniform, chain.generator) * weight < new_weight:
            _copy_state(states, candidate, draw)
            report[_LP], report[_ENERGY] = density, energy
        weight += new_weight
        far, near = _ENDS + 1 - side, _ENDS + side
        if _halves_make_u_turn(states, far, near if depth else far, np.int64(_EVEN), slot, step):
            break
        _copy_state(states, slot, near)
    report[_ACCEPTANCE], report[_STEPS], report[_STEP_SIZE] = accepted / steps, steps, step_size


@compiled
def advance(run: Run, chain: Chain, draws: np.ndarray, reports: np.ndarray) -> None:
    """Sample a posterior.

    Each row of `draws` holds standard normal numbers for a momentum, and is overwritten with the draw.
    """
    size, draw = len(run.scale), np.int64(_DRAW)
    q, p, g = chain.states[draw, _Q], chain.states[draw, _P], chain.states[draw, _G]
    for i in range(size):
        q[i], p[i], g[i] = chain.position[i] / run.scale[i], 0.0, 0.0
    density = _leapfrog(run, chain, draw, np.int64(_CANDIDATE), 0.0)[0]
    _copy_state(chain.states, np.int64(_CANDIDATE), draw)
    log_step = settled = math.log(chain.step_size[0])
    for index in range(len(draws)):
        row, report, kinetic = draws[index], reports[index], 0.0
        for i in range(size):
            p[i] = row[i]
            kinetic += row[i] * row[i]
        report[_LP], report[_ENERGY] = density, kinetic / 2 - density
        _transition(run, chain, math.exp(log_step), report)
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
        run_steps(run.program, chain.work, run.program.forward_steps)
        for i in range(size):
            row[i] = chain.work[i if run.keep_positions else run.program.record[i]]
        chain.progress[0] = index + 1
