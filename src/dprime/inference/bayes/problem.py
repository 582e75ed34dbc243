"""A specification, data and priors, as the arrays that the sampler takes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.trials import Table
from dprime.engine.bayes.hierarchy import GroupingFactor, Hierarchy, PopulationTerms
from dprime.engine.calculus import substitute
from dprime.errors import InputError
from dprime.formulas.arrays import Design, Grouping
from dprime.formulas.binding import bind
from dprime.formulas.priors import GroupingPriors, Prior, Priors, resolve_priors
from dprime.formulas.specification import Specification
from dprime.formulas.syntax import Texts
from dprime.models.psychometric import INTENSITY

MAX_COEFFICIENTS = 1_000
MAX_CORRELATED_EFFECTS = 40
MAX_INFORMATION_ENTRIES = 400_000_000
_ONE = Prior("normal", (1.0, 1e-9))


@dataclass(frozen=True, eq=False)
class BayesProblem:
    specification: Specification
    data: Data
    table: Table
    design: Design
    priors: Priors
    hierarchy: Hierarchy  # with covariates standardised; any intensity is a last input, without coefficients
    dispersion: float = 1.0  # what the counts were divided by, as blocks vary more than their trials explain

    @cached_property
    def sampled(self) -> Hierarchy:
        """The sampler knows only coefficients, so an intensity enters as a covariate whose slope stays 1."""
        if self.design.intensity is None:
            return self.hierarchy
        values, codes = np.unique(self.design.intensity, return_inverse=True)
        known = PopulationTerms(values[:, None], codes, (_ONE,), cast(float, values))
        return replace(self.hierarchy, fixed=(*self.hierarchy.fixed, known))

    def state(self, draws: np.ndarray) -> list[np.ndarray]:
        """Standardised draws as the likelihood of `sampled` takes them, each factor's effects first."""
        parts, added = self.hierarchy.split(draws), self.sampled.size - self.hierarchy.size
        coefficients = np.concatenate([parts.coefficients, np.ones((*draws.shape[:-1], added))], axis=-1)
        return [*(effects.swapaxes(-2, -1) for effects in parts.effects), coefficients[..., None, :]]

    def rescale(self, draws: np.ndarray, to_raw: bool) -> None:
        """In place: from the hierarchy's standardised covariates to their own units, or back."""
        parts, start = self.hierarchy.split(draws), 0
        for fixed in self.priors.fixed:
            own = parts.coefficients[..., start : (start := start + len(fixed.priors))]
            own[...] = own @ (fixed.to_raw if to_raw else np.linalg.inv(fixed.to_raw)).T
        for grouping, sds, effects in zip(self.priors.groupings, parts.sds, parts.effects, strict=True):
            if any(scale != 1 for scale in grouping.scales):
                factors = np.array(grouping.scales) ** (-1.0 if to_raw else 1.0)
                sds *= factors
                effects *= factors[:, None]

    def population(self) -> pd.DataFrame:
        """What the first entries of a draw are: coefficients, then each factor's SDs and correlations."""
        rows: list[tuple[str, str, str, str | None]] = [
            (fixed.parameter, term, "fixed", None) for fixed in self.design.fixed for term in fixed.terms
        ]
        for grouping, factor in zip(self.design.groupings, self.hierarchy.factors, strict=True):
            rows += [(effect.parameter, effect.term, "sd", grouping.name) for effect in grouping.effects]
            for a, b in ((grouping.effects[i], grouping.effects[j]) for i, j in factor.pairs):
                names = ", ".join(dict.fromkeys([a.parameter, b.parameter]))
                rows.append((names, f"{a.term}, {b.term}", "cor", grouping.name))
        return pd.DataFrame(rows, columns=["parameter", "term", "kind", "group"], dtype=object)


def _factor(grouping: Grouping, priors: GroupingPriors, names: list[str]) -> GroupingFactor:
    values = np.ones((len(grouping.effects), len(grouping.codes)))
    for row, effect, scale in zip(values, grouping.effects, priors.scales, strict=True):
        if effect.values is not None:
            row[:] = effect.values / scale
    owners = tuple(names.index(effect.parameter) for effect in grouping.effects)
    return GroupingFactor(
        grouping.codes, len(grouping.levels), owners, values, grouping.blocks, priors.sds, priors.lkj
    )


def _check_size(design: Design, cells: int) -> None:
    for grouping in design.groupings:
        together = max(map(len, grouping.blocks))
        if together > MAX_CORRELATED_EFFECTS:
            raise InputError(
                f"Each {grouping.name} has {len(grouping.effects):,} effects, {together:,} of them "
                f"correlated with each other; the limit for those is {MAX_CORRELATED_EFFECTS}. "
                "Use fewer terms before the bar, or || for independent effects."
            )
    coefficients = sum(len(fixed.terms) for fixed in design.fixed)
    if coefficients > MAX_COEFFICIENTS:
        raise InputError(
            f"The formulas have {coefficients:,} coefficients; the limit is {MAX_COEFFICIENTS:,}. "
            "Give a factor with many levels a bar term, as in (1 | item)."
        )
    if cells * (len(design.fixed) ** 2 + coefficients) > MAX_INFORMATION_ENTRIES:
        raise InputError(
            f"{cells:,} cells with {len(design.fixed)} parameters and {coefficients} coefficients are beyond "
            f"the limit of {MAX_INFORMATION_ENTRIES:,} for cells × (parameters² + coefficients)."
        )


def bayes_problem(
    specification: Specification, data: Data, priors: Texts | None = (), dispersion: float = 1.0
) -> BayesProblem:
    table = data.tabulate(specification.columns)
    design = bind(specification, table.cells)
    free, definition = specification.free, specification.model.definition
    _check_size(design, len(table.counts))
    resolved = resolve_priors(specification, design, priors, data.participant)
    links = {parameter.symbol: parameter.link.to_natural(parameter.symbol) for parameter in free}
    hierarchy = Hierarchy(
        inputs=(*links, *[INTENSITY.symbol] * bool(specification.intensity)),
        probabilities=substitute(specification.express(definition.probabilities), links),
        tree_of_category=definition.tree_of_category,
        counts=table.counts if dispersion == 1 else table.counts / dispersion,
        fixed=tuple(
            PopulationTerms(
                fixed.patterns @ own.to_raw,
                fixed.codes,
                own.priors,
                parameter.prior.mean
                if parameter.start is None
                else parameter.link.from_natural(parameter.start),
            )
            for parameter, fixed, own in zip(free, design.fixed, resolved.fixed, strict=True)
        ),
        factors=tuple(
            _factor(grouping, own, [parameter.name for parameter in free])
            for grouping, own in zip(design.groupings, resolved.groupings, strict=True)
        ),
    )
    return BayesProblem(specification, data, table, design, resolved, hierarchy, dispersion)
