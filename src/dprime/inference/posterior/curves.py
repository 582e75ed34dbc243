"""The ROC curve of each draw."""

from collections.abc import Mapping

import numpy as np

from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.quantities import grid_of, quantity_of, roc_points

_MOST_CURVES, _FEWEST_DRAWS = 1000, 100
_POINTS = 240


def hit_rates(draw_set: DrawSet, labels: Mapping[str, str], false_alarms: np.ndarray) -> np.ndarray:
    """(draws, false alarms) where columns have those labels, averaged over the other conditions.

    The curve is the typical level's for any grouping factor that `labels` does not name.
    """
    problem, definition = draw_set.problem, draw_set.problem.specification.model.definition
    assert definition.roc is not None
    roc = quantity_of(draw_set, "roc", definition.roc)
    at = {name: [label] for name, label in labels.items() if name in problem.specification.columns}
    named = (own.columns for own in problem.design.groupings if set(own.columns) <= set(at))
    grid = grid_of(draw_set, roc, list(dict.fromkeys(name for columns in named for name in columns)), at)

    def averaged(own: DrawSet) -> np.ndarray:
        total = np.zeros((len(own), len(false_alarms)))
        for cell in grid.cells[:, None]:
            planes = own.predictors(cell, grid.groupings, grid.design, roc.parameters)
            x, y = roc_points(own, roc, planes, _POINTS)[:, :, 0]
            total += [np.interp(false_alarms, *curve) for curve in zip(x.T, y.T, strict=True)]
        return total.T / len(grid.cells)

    return draw_set.thinned(max(_MOST_CURVES // len(grid.cells), _FEWEST_DRAWS)).informed(averaged).T
