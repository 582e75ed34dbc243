"""Tuning the chains. They start near the posterior, in nearly ideal coordinates, so this is short."""

import numpy as np

from dprime.engine.bayes.approximation import approximate, refit
from dprime.engine.bayes.chains import USUAL_LENGTH, Chains
from dprime.engine.bayes.density import Density, whitened
from dprime.engine.bayes.hierarchy import Hierarchy
from dprime.engine.bayes.information import likelihood_of
from dprime.engine.elementary import DOUBLE, Precision
from dprime.errors import InputError

_ACCEPTANCE = 0.8
_SETTLING = 12  # draws that forget the start
_WINDOW = 140  # draws, over all chains, from which something is estimated
_REFIT_CELLS = 200_000  # summed over the states at which the approximation is fitted again
_WORTH_REFITTING = 1.45
_USUAL_WIDTH = 1.2  # of the widest population value, in its scale, where the posterior is nearly normal
# A trajectory this short keeps its energy but for rounding, which may then cost this much acceptance.
_HARDLY_ANY_LENGTH, _HARMLESS_ROUNDING = 0.02, 0.01


class TooCoarse(Exception):
    """Single precision does not serve this posterior, or may not."""


def _settles(chains: Chains, density: Density) -> bool:
    """A chain that starts far up a wall cannot come down, and all then start nearer the centre."""
    for scatter in (1.0, 0.3, 0.1, 0.0):
        chains.start(density, scatter)
        draws = chains.adapt(_SETTLING, _ACCEPTANCE)
        is_possible = bool(np.isfinite(draws.statistic("lp")).all())
        if is_possible and draws.statistic("diverging").mean(axis=1).max() < 0.5:
            break
    return is_possible


def _rounds_harmlessly(chains: Chains) -> bool:
    """Cells with very many trials magnify rounding."""
    length, chains.length = chains.length, _HARDLY_ANY_LENGTH
    draws = chains.sample(chains.room(_SETTLING // 2))
    chains.length = length
    if draws.interrupted:
        raise KeyboardInterrupt
    return bool(draws.statistic("acceptance_rate").mean() > 1 - _HARMLESS_ROUNDING)


def _misfit(chains: Chains, population: int) -> float:
    """The product of the positions' and the gradients' spread: 1 for independent normals, else larger."""
    return float(np.multiply(*chains.spreads())[:population].max())


def _rescale(chains: Chains, population: int) -> None:
    """Each scale matches both the positions' and the gradients' spread, which is exact for a normal.

    The few population values take their whole spread: they mix slowest, and hardly limit the step.
    """
    positions, gradients = chains.spreads()
    with np.errstate(all="ignore"):
        scale = np.sqrt(positions / gradients)
        scale[:population] *= np.clip(np.sqrt(positions * gradients)[:population], 1, 1.5)
    chains.scale = np.where((scale > 1e-8) & (scale < 1e8), scale, chains.scale)


def warm_up(hierarchy: Hierarchy, chains: Chains, precision: Precision) -> None:
    likelihood, population = likelihood_of(hierarchy), hierarchy.population_size
    window = max(_WINDOW // chains.count, 20)
    first = whitened(hierarchy, approximate(hierarchy, likelihood), precision)
    is_possible = _settles(chains, first)
    if precision is not DOUBLE and not (is_possible and _rounds_harmlessly(chains)):
        raise TooCoarse
    if not is_possible:
        raise InputError(
            "The model gives no probability to some of the observed answers, so there is no posterior. Look "
            "for a restriction, such as a probability held at 0 or 1, that rules out a category with counts."
        )
    pilot = chains.adapt(window, _ACCEPTANCE)
    if _misfit(chains, population) > _WORTH_REFITTING:
        draws = pilot.values.reshape(-1, hierarchy.size)
        states = min(max(_REFIT_CELLS // len(hierarchy.counts), 4), 16)
        if not _settles(chains, whitened(hierarchy, refit(hierarchy, likelihood, draws, states), precision)):
            _settles(chains, first)
        chains.adapt(window, _ACCEPTANCE)
    _rescale(chains, population)
    chains.adapt(window, _ACCEPTANCE)
    widest = (chains.spreads()[0] / chains.scale)[:population].max()
    chains.length = USUAL_LENGTH * max(widest / _USUAL_WIDTH, 1.0)
    if chains.length > 1.5 * USUAL_LENGTH:  # it meets more of what is steep
        chains.adapt(window, _ACCEPTANCE)
