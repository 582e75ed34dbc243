"""Each free parameter's coefficients: their scale, their bounds, and where searches start."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dprime.engine.evaluation import evaluate
from dprime.engine.expression import Expr, log
from dprime.formulas.arrays import Design, FixedEffects
from dprime.formulas.priors import resolve_priors
from dprime.formulas.ranges import link_unit_of, unit_of
from dprime.formulas.specification import Specification
from dprime.models.definition import Place
from dprime.models.parameters import LOG, Parameter
from dprime.models.psychometric import INTENSITY


@dataclass(frozen=True, eq=False)
class CoefficientBlock:
    """One free parameter's coefficients.

    With one value per level they are natural values (widths, for the log of a width), so that bounds are
    reached exactly. Otherwise they weigh the standardised design on the link scale. Either way they count in
    the parameter's `unit_of`, since the search's tolerances are absolute.
    """

    parameter: Parameter
    fixed: FixedEffects
    place: slice
    to_raw: np.ndarray  # from the coefficients to those in the covariates' own units

    @cached_property
    def natural(self) -> Expr:
        """The parameter's value, where its symbol stands for the scale of the coefficients."""
        x = self.parameter.symbol
        if not self.fixed.per_level:
            return self.parameter.link.to_natural(x)
        return log(x) if self.parameter.is_log_width else x

    @cached_property
    def unit(self) -> float:
        return (unit_of if self.fixed.per_level else link_unit_of)(self.parameter)

    @property
    def bounds(self) -> tuple[float, float]:
        if self.parameter is INTENSITY:
            return 1, 1
        lower, upper = self.parameter.bounds if self.fixed.per_level else (-math.inf, math.inf)
        return self.coefficient_for(lower).item(), self.coefficient_for(upper).item()

    @property
    def is_scale(self) -> bool:
        return self.fixed.per_level and self.parameter.link is LOG and self.parameter.bounds[0] == 0

    def coefficient_for(self, natural: ArrayLike) -> np.ndarray:
        is_width = self.fixed.per_level and self.parameter.is_log_width
        return np.exp(natural) if is_width else np.divide(natural, self.unit)

    def rows(self, cells: np.ndarray) -> np.ndarray:
        """The design matrix of these cells."""
        rows = self.fixed.patterns[self.fixed.codes[cells]]
        return rows * self.unit if self.fixed.per_level else rows @ self.to_raw


def blocks_of(specification: Specification, design: Design) -> tuple[CoefficientBlock, ...]:
    needs_scaling = not all(fixed.per_level for fixed in design.fixed)
    priors = resolve_priors(specification, design) if needs_scaling else None
    blocks, used = [], 0
    for index, (parameter, fixed) in enumerate(zip(specification.free, design.fixed, strict=True)):
        size = len(fixed.terms)
        to_raw = priors.fixed[index].to_raw if priors and not fixed.per_level else np.eye(size)
        to_raw = to_raw * link_unit_of(parameter)
        blocks.append(CoefficientBlock(parameter, fixed, slice(used, used + size), to_raw))
        used += size
    if design.intensity is not None:  # as a covariate whose slope is held at 1
        values, codes = np.unique(design.intensity, return_inverse=True)
        known = FixedEffects(
            INTENSITY.name, ("",), values[:, None], codes, pd.DataFrame(), False, True, np.eye(1), (False,)
        )
        blocks.append(CoefficientBlock(INTENSITY, known, slice(used, used + 1), known.to_raw))
    return tuple(blocks)


def _starts(block: CoefficientBlock, count: int, rng: np.random.Generator) -> np.ndarray:
    """The first is the parameter's own start; the others scatter about it, ever more widely."""
    parameter, size = block.parameter, len(block.fixed.terms)
    if parameter is INTENSITY:
        return np.ones((count, 1))
    unit = link_unit_of(parameter)
    centre = parameter.prior.mean if parameter.start is None else parameter.link.from_natural(parameter.start)
    # One draw serves all levels in half of the starts, since levels often belong in the same basin.
    noise = np.where(
        np.arange(count)[:, None] % 2, rng.normal(size=(count, size)), rng.normal(size=(count, 1))
    )
    noise = np.clip(noise * np.minimum(np.sqrt(np.arange(count) / 3), 1.5)[:, None], -2.8, 2.8)
    if not block.fixed.per_level:
        ones = np.linalg.lstsq(
            block.fixed.patterns @ block.to_raw, np.ones(len(block.fixed.patterns)), rcond=None
        )[0]
        return (centre + unit * noise[:, :1]) * ones + 0.2 * noise
    on_link = centre + noise * min(max(parameter.prior.sd, 0.7 * unit), 1.2 * unit)
    natural = evaluate([parameter.link.to_natural(parameter.symbol)], {parameter.symbol: on_link})[..., 0]
    if parameter.link is LOG and parameter.bounds[0] < 0:  # `fit` allows what the link does not
        natural[2::3] *= -1
    return block.coefficient_for(np.clip(natural, *parameter.bounds))


def scattered(blocks: Sequence[CoefficientBlock], count: int) -> np.ndarray:
    """(count, coefficients): always the same points."""
    rng = np.random.default_rng(0)
    return np.hstack([np.empty((count, 0)), *(_starts(block, count, rng) for block in blocks)])


def remote_starts(blocks: Sequence[CoefficientBlock], places: Sequence[Place]) -> np.ndarray:
    """(places, coefficients): NaN where a place leaves the value open. Only values per level can be set."""
    starts = np.full((len(places), blocks[-1].place.stop if blocks else 0), np.nan)
    for start, values in zip(starts, map(dict, places), strict=True):
        for block in blocks:
            if block.fixed.per_level and block.parameter.name in values:
                start[block.place] = block.coefficient_for(values[block.parameter.name])
    return starts[~np.isnan(starts).all(axis=1)]
