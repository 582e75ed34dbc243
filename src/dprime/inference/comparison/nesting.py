"""Whether one model lies inside another, and where.

Names are no guide: `d` means different things in different models, and a tree file may be a built-in model
in other words. So the larger model is fitted to the smaller one's exact predictions at scattered values.
"""

from dataclasses import dataclass

import numpy as np

from dprime.engine.maximise import Maxima, maximise
from dprime.inference.ml.blocks import scattered
from dprime.inference.ml.estimates import flat_quantities, parameter_quantities
from dprime.inference.ml.geometry import probabilities
from dprime.inference.ml.problem import Problem
from dprime.models.parameters import LOG

_POINTS = 48
_FIRST_POINTS = 3  # most pairs are not nested, and these show it
_BUDGET = 20_000  # cells × points
_TRIALS = 100
_REPRODUCED = 1e-6  # in G²
_ON_BOUND = 1e-4


@dataclass(frozen=True, eq=False)
class Nesting:
    side: (
        np.ndarray
    )  # for each coefficient of the larger model: −1 or 1 if on its lower or upper bound, else 0
    on_bound: tuple[str, ...]
    unidentified: tuple[str, ...]  # the larger model's parameters that the smaller one leaves open
    is_uniform: bool  # the same coefficients are on their bounds wherever in the smaller model the truth lies


def fitted_to(problem: Problem, groups: np.ndarray, predictions: np.ndarray) -> Maxima:
    """The fits of these groups' designs to probabilities, in place of their counts."""
    observed = problem.objective.cells.trials[problem.cells_of(groups)] > 0
    # A probability that has all but vanished is a zero to the likelihood.
    counts = _TRIALS * np.where(observed & (predictions > 1e-14), predictions, 0)
    return maximise(*problem.with_counts(groups, counts))


def nesting(smaller: Problem, larger: Problem, order: np.ndarray) -> Nesting | None:
    """Both have one group and the same cells. `order` is the smaller's category for each of the larger's."""
    cells = np.arange(len(smaller.group))
    # The even points give all levels one value, at which conditions that differ in bias would tell nothing.
    x = scattered(smaller.blocks, 2 * max(min(_POINTS, _BUDGET // len(cells)), 2 * _FIRST_POINTS))[1::2]
    for block in smaller.blocks:  # a formula's log link cannot reach the negative values that `fit` allows
        if block.fixed.per_level and block.parameter.link is LOG:
            x[:, block.place] = np.abs(x[:, block.place])
    predictions = probabilities(smaller, cells, x)[..., order]
    predictions = predictions[(predictions >= 0).all(axis=(1, 2))]
    for some in (predictions[:_FIRST_POINTS], predictions):
        if not len(some):
            return None
        found = fitted_to(larger, np.zeros(len(some), np.int64), some.reshape(-1, len(order)))
        if not (found.g2 < _REPRODUCED).all():
            return None

    gaps = np.abs([found.x - larger.search.lower, larger.search.upper - found.x])
    at_lower, at_upper = (gaps < _ON_BOUND).mean(axis=1)
    side = (at_upper > 0.5).astype(int) - (at_lower > 0.5)
    with np.errstate(all="ignore"):
        quantities = parameter_quantities(larger, found.x)
        flat = flat_quantities(quantities, found).mean(axis=0)
    # A ridge shows in some of its parameters at each point; a limit shows in the same ones throughout.
    flat = flat > (0.25 if (found.flat_directions > 0).mean() > 0.5 else 0.6)
    return Nesting(
        side,
        tuple(larger.coefficient_names[i] for i in np.flatnonzero(side)),
        tuple(q.name for q, is_flat in zip(quantities, flat, strict=True) if is_flat),
        is_uniform=bool((np.abs(np.maximum(at_lower, at_upper) - 0.5) > 0.3).all()),
    )
