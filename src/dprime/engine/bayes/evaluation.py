"""The whitened log density at given positions."""

from typing import NamedTuple

import numpy as np

from dprime.engine.bayes.density import Density
from dprime.engine.bayes.program import Program, aligned, run_steps
from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import compiled


class Evaluated(NamedTuple):
    log_density: np.ndarray  # (positions,)
    gradients: np.ndarray  # (positions, size)
    draws: np.ndarray  # (positions, size): the model's values at each position


@compiled
def _evaluate(program: Program, work: np.ndarray, positions: np.ndarray, results: Evaluated) -> None:
    """Evaluate a posterior density."""
    size = positions.shape[1]
    for row in range(len(positions)):
        for i in range(size):
            work[i] = positions[row, i]
        results.log_density[row] = run_steps(program, work, len(program.steps))
        for i in range(size):
            results.gradients[row, i] = work[size + i]
            results.draws[row, i] = work[program.record[i]]


def evaluate(density: Density, positions: np.ndarray) -> Evaluated:
    positions = np.ascontiguousarray(positions, float)
    results = Evaluated(np.empty(len(positions)), np.empty_like(positions), np.empty_like(positions))
    bind_loop(_evaluate, density.program, aligned(density.program.work_size), positions, results)()
    return results
