"""A factor with many effects, as several factors with the same levels.

The code that whitens a level grows with the cube of its effects. Parts that the prior does not correlate can
be whitened one after another instead, as nested factors are.
"""

import math
from dataclasses import replace

import numpy as np

from dprime.engine.bayes.hierarchy import GroupingFactor, Hierarchy

_MOST_EFFECTS = 12


def _parts(factor: GroupingFactor) -> list[list[int]]:
    """Runs of blocks, of about equal size."""
    size = len(factor.parameters)
    room = math.ceil(size / math.ceil(size / _MOST_EFFECTS))
    parts: list[list[int]] = [[]]
    for index, block in enumerate(factor.blocks):
        if parts[-1] and len(block) + sum(len(factor.blocks[b]) for b in parts[-1]) > room:
            parts.append([])
        parts[-1].append(index)
    return parts


def split_wide_factors(hierarchy: Hierarchy) -> tuple[Hierarchy, np.ndarray]:
    """The same model, and where each of the original's values lies in its draws."""
    places = hierarchy.split(np.arange(hierarchy.size))
    factors, population, effects = [], [places.coefficients], []
    for f, factor in enumerate(hierarchy.factors):
        for part in _parts(factor):
            own = sorted(effect for b in part for effect in factor.blocks[b])
            factors.append(
                replace(
                    factor,
                    parameters=tuple(factor.parameters[effect] for effect in own),
                    values=factor.values[own],
                    blocks=tuple(tuple(map(own.index, factor.blocks[b])) for b in part),
                    sd_priors=tuple(factor.sd_priors[effect] for effect in own),
                    lkj=tuple(factor.lkj[b] for b in part),
                )
            )
            pairs = [k for k, pair in enumerate(factor.pairs) if pair[0] in own]
            population += [places.sds[f][own], places.correlations[f][pairs]]
            effects.append(places.effects[f][own].ravel())
    return replace(hierarchy, factors=tuple(factors)), np.argsort(np.concatenate(population + effects))
