"""A hierarchical model as plain arrays. Every parameter is on its link scale here."""

from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

import numpy as np

from dprime.engine.expression import Expr


class PriorDensity(Protocol):
    @property
    def centre(self) -> float: ...

    @property
    def spread(self) -> float: ...

    def log_density(self, x: Expr) -> Expr: ...

    def __hash__(self) -> int: ...


@dataclass(frozen=True, eq=False)
class PopulationTerms:
    """One parameter's population coefficients, whose design matrix is `patterns[codes]`."""

    patterns: np.ndarray
    codes: np.ndarray
    priors: tuple[PriorDensity, ...]
    start: float  # a value of the parameter at which any data are possible


@dataclass(frozen=True, eq=False)
class GroupingFactor:
    """Zero-mean normal effects for each level of a grouping factor."""

    codes: np.ndarray  # (cells,)
    levels: int
    parameters: tuple[int, ...]  # of each effect
    values: np.ndarray  # (effects, cells): what each effect is multiplied by
    blocks: tuple[tuple[int, ...], ...]  # the effects that are correlated
    sd_priors: tuple[PriorDensity, ...]
    lkj: tuple[float, ...]  # of each block

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The correlated pairs of effects."""
        return [pair for block in self.blocks for pair in combinations(block, 2)]


@dataclass(frozen=True, eq=False)
class Hierarchy:
    inputs: tuple[Expr, ...]
    probabilities: tuple[Expr, ...]
    tree_of_category: tuple[int, ...]
    counts: np.ndarray  # (cells, categories)
    fixed: tuple[PopulationTerms, ...]  # one for each input
    factors: tuple[GroupingFactor, ...]

    @property
    def priors(self) -> list[PriorDensity]:
        return [prior for fixed in self.fixed for prior in fixed.priors]

    @property
    def population_size(self) -> int:
        return len(self.priors) + sum(len(factor.parameters) + len(factor.pairs) for factor in self.factors)

    @property
    def size(self) -> int:
        return self.population_size + sum(len(factor.parameters) * factor.levels for factor in self.factors)

    def split(self, vectors: np.ndarray) -> "DrawParts":
        """Views of the parts of draws, which lie along the last axis."""
        sizes = [len(self.priors)]
        sizes += [size for factor in self.factors for size in (len(factor.parameters), len(factor.pairs))]
        sizes += [len(factor.parameters) * factor.levels for factor in self.factors]
        coefficients, *parts = np.split(vectors, np.cumsum(sizes)[:-1], axis=-1)
        spreads, effects = parts[: 2 * len(self.factors)], parts[2 * len(self.factors) :]
        shapes = [(*vectors.shape[:-1], len(factor.parameters), factor.levels) for factor in self.factors]
        return DrawParts(coefficients, spreads[::2], spreads[1::2], list(map(np.reshape, effects, shapes)))


@dataclass(frozen=True, eq=False)
class DrawParts:
    """The lists have one array for each factor."""

    coefficients: np.ndarray  # (…, coefficients)
    sds: list[np.ndarray]  # (…, effects)
    correlations: list[np.ndarray]  # (…, pairs)
    effects: list[np.ndarray]  # (…, effects, levels)
