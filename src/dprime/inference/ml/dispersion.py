"""How much more the blocks of a psychometric function vary than their trials alone would.

A block of n trials has 1 + (n − 1)·ρ times the binomial variance (Williams, 1982), so single trials from a
staircase have no excess. ρ comes from the blocks' residuals, each weighted by how well it can show one and
by the curve's steepness there, since a threshold that drifts moves only the blocks near it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dprime.data.roles import blocks_in
from dprime.data.trials import Trials
from dprime.engine.maximise import Maxima, maximise
from dprime.formulas.specification import Specification
from dprime.inference.ml.geometry import root_information, tangent
from dprime.inference.ml.problem import Problem, prepare

_FLAT = 0.1  # the least weight of a block, against one where the curve is steepest
_LEAST_DF = 3  # t has no variance with fewer, and a handful of blocks would make any interval useless


class Dispersion(NamedTuple):
    """One entry for each fit."""

    variance: np.ndarray  # of an estimate, relative to that of independent trials; it may be below 1
    df: np.ndarray

    def stretch(self, level: float) -> np.ndarray:
        """How many times as wide an interval must be. A few blocks may agree by chance, so never below 1."""
        from scipy.special import ndtri, stdtrit

        share = (1 + level) / 2
        return np.fmax(np.sqrt(self.variance) * stdtrit(self.df, share) / ndtri(share), 1)


def _influence(problem: Problem, found: Maxima, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the cells of these groups: their leverage, and how strongly the first parameter moves them."""
    leverage, steepness = np.zeros((2, len(problem.group)))
    for g in np.unique(groups):
        basis, cells = tangent(problem, found, g, leaves_bounds=False).basis, problem.cells_of(np.array([g]))
        leverage[cells] = np.square(basis).sum(axis=1).reshape(len(cells), -1).sum(axis=1)
        roots = root_information(problem, cells, found.x[g, None])[0, :, problem.blocks[0].place]
        own = np.nan_to_num(np.abs(roots).max(axis=1), posinf=0).reshape(len(cells), -1).sum(axis=1)
        steepness[cells] = np.maximum(own / max(own.max(), 1e-300), _FLAT)
    return leverage, steepness


def dispersion_of(problem: Problem, found: Maxima, data: Trials, *, pooled: bool = False) -> Dispersion:
    """For each group, or `pooled` over them. The table has two categories."""
    cell_of_row = data.locate(list(problem.table.cells))[1]
    block = blocks_in(data, cell_of_row)
    cell = np.empty(block.max() + 1, np.int64)
    cell[block] = cell_of_row
    trials, first = (np.bincount(block, count) for count in (data.count, data.count * (data.category == 0)))
    group, p = problem.group[cell], np.nan_to_num(found.probabilities[cell])

    leverage, steepness = _influence(problem, found, group[(trials > 1) & np.isfinite(found.g2)[group]])
    leverage = np.minimum(leverage[cell] * trials / problem.table.counts.sum(axis=1)[cell], 1)
    fit = group * (not pooled)

    def summed(values: np.ndarray) -> np.ndarray:
        return np.bincount(fit, values)

    further, pq = trials - 1, np.maximum(p.prod(axis=1), 1e-12)
    excess = np.square(first - trials * p[:, 0]) / (trials * pq) - (1 - leverage)
    precision = 1 / np.maximum(2 + (1 - 6 * pq) / (trials * pq), 1)  # of that square
    weight = further * precision * steepness[cell]
    information = summed(weight * further * (1 - leverage))
    reach = summed(leverage * further) / np.maximum(summed(leverage), 1e-12)
    with np.errstate(all="ignore"):
        variance = np.maximum(1 + reach * np.minimum(summed(weight * excess) / information, 1), 0)
        df = 2 * (information / reach) ** 2 / summed(weight**2 * (1 - leverage) / precision)
    # Blocks that do vary have long tails and vary unequally, which costs up to half the degrees of freedom.
    df = np.maximum(df * (1 + 1 / np.fmax(variance, 1)) / 2, _LEAST_DF)
    is_shown = summed(2 * precision * (further > 0) * (1 - leverage)) > 0.5  # half a degree of freedom
    return Dispersion(np.where(is_shown, variance, 1), np.where(is_shown, df, np.inf))


def pooled_dispersion(specification: Specification, data: Trials) -> float:
    """What a posterior's counts are divided by: from a fit to each participant, or other group."""
    if not specification.intensity:
        return 1.0
    factors = [group.columns for formula in specification.formulas.values() for group in formula.groups]
    by = list(dict.fromkeys(column for columns in factors for column in columns))
    table = data.tabulate([*by, *specification.columns])
    if table.counts.sum(axis=1).max() < 2:
        return 1.0
    formulas = {name: replace(formula, groups=()) for name, formula in specification.formulas.items()}
    problem = prepare(replace(specification, formulas=formulas), table, by, {})
    found = maximise(problem.objective, problem.search)
    return dispersion_of(problem, found, data, pooled=True).stretch(0.95).item() ** 2


def about_blocks(dispersion: np.ndarray | None) -> tuple[str, ...]:
    if dispersion is None or (most := np.sqrt(dispersion.max())) < 1.005:
        return ()
    return (
        "Blocks may vary more than their trials explain, and the intervals allow for that: they are "
        f"{'up to ' * (len(dispersion) > 1)}{most:.2f} times as wide as for independent trials.",
    )
