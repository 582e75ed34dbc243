"""Draws from a prior or a posterior, and the parameter values that they give each cell."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dprime.checks import checked_count
from dprime.engine.bayes.hierarchy import DrawParts
from dprime.engine.calculus import substitute
from dprime.engine.expression import Expr
from dprime.formulas.arrays import Design
from dprime.inference.bayes.problem import BayesProblem
from dprime.inference.bayes.ridges import moves


@dataclass(frozen=True, eq=False)
class DrawSet:
    problem: BayesProblem
    values: np.ndarray  # (draws, size), on the link scale and in the covariates' own units
    level: float
    seed: int
    source: str = "posterior"  # or "prior"
    warnings: tuple[str, ...] = ()
    ridge: np.ndarray | None = None  # see `ridge_of`

    @cached_property
    def along_ridge(self) -> "DrawSet | None":
        return None if self.ridge is None else replace(self, values=self.ridge, ridge=None)

    def informed(self, compute: Callable[["DrawSet"], np.ndarray]) -> np.ndarray:
        """`compute` gives (…, draws) of any draws. What the data do not inform is missing."""
        draws = compute(self)
        if self.along_ridge is None:
            return draws
        return np.where(moves(compute(self.along_ridge))[..., None], np.nan, draws)

    def generator(self, seed: int | None) -> np.random.Generator:
        """By default it follows the seed of the draws, without repeating their random numbers."""
        return np.random.default_rng([checked_count("seed", seed, self.seed, 0), 1])

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def parts(self) -> DrawParts:
        return self.problem.hierarchy.split(self.values)

    @cached_property
    def _effects(self) -> list[np.ndarray]:
        return [np.ascontiguousarray(np.moveaxis(effects, 0, -1)) for effects in self.parts.effects]

    def thinned(self, most: int) -> "DrawSet":
        """With at most so many draws, evenly spaced."""
        if most >= len(self):
            return self
        return replace(self, values=self.values[np.arange(most) * len(self) // most])

    def linked(self, outputs: Sequence[Expr]) -> tuple[Expr, ...]:
        """Expressions of the model's parameters, in terms of the free ones' values on the link scale."""
        specification = self.problem.specification
        links = {p.symbol: p.link.to_natural(p.symbol) for p in specification.free}
        return substitute(specification.express(outputs), links)

    def predictors(
        self,
        cells: np.ndarray,
        groupings: Collection[int] | None = None,
        design: Design | None = None,
        parameters: Sequence[int] | None = None,
    ) -> np.ndarray:
        """(parameters, cells, draws) on the link scale, with the effects of those groupings or of all."""
        design = design or self.problem.design
        wanted = list(range(len(self.problem.hierarchy.inputs)) if parameters is None else parameters)
        ends = np.cumsum([0, *(len(fixed.terms) for fixed in design.fixed)])
        planes = np.empty((len(wanted), len(cells), len(self)))
        for plane, p in zip(planes, wanted, strict=True):
            if p == len(design.fixed):
                plane.T[...] = np.take(design.intensity, cells)  # type: ignore[arg-type]
                continue
            fixed, coefficients = design.fixed[p], self.parts.coefficients[:, ends[p] : ends[p + 1]]
            distinct, places = np.unique(fixed.codes[cells], return_inverse=True)
            np.take(fixed.patterns[distinct] @ coefficients.T, places, axis=0, out=plane, mode="clip")
        for g in range(len(design.groupings)) if groupings is None else groupings:
            grouping, owners = design.groupings[g], self.problem.hierarchy.factors[g].parameters
            for effect, p, draws in zip(grouping.effects, owners, self._effects[g], strict=True):
                if p in wanted:
                    own = draws[grouping.codes[cells]]
                    if effect.values is not None:
                        own *= effect.values[cells, None]
                    planes[wanted.index(p)] += own
        return planes
