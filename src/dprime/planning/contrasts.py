"""A null hypothesis as linear contrasts of population values, and the verdict of their draws."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import orth
from scipy.special import chdtri

from dprime.engine.expression import NUMBER, SYMBOL
from dprime.formulas.binding import bind
from dprime.formulas.specification import Specification
from dprime.inference.conditions import combinations
from dprime.inference.differences import effect_weights
from dprime.models.parameters import LOG, Parameter
from dprime.planning.studies.scenario import Scenario
from dprime.planning.studies.variation import on_link


@dataclass(frozen=True, eq=False)
class NullContrasts:
    """Under the null hypothesis, `weights` × (values − `offsets`) sums to 0 for each contrast.

    Values are natural, except that a restriction of a scale such as sdratio is tested on its log.
    """

    parameters: tuple[str, ...]
    is_log: np.ndarray  # (parameters,)
    factors: tuple[str, ...]
    level: np.ndarray  # each condition's combination of the factors' levels
    weights: np.ndarray  # (contrasts, parameters, levels), orthonormal
    offsets: np.ndarray  # (parameters,)

    @property
    def by_condition(self) -> np.ndarray:
        """(contrasts, parameters, conditions): the conditions at one level share its weight."""
        return (self.weights / np.bincount(self.level))[..., self.level]

    def main_effect(self, study: Scenario, factor: str) -> "NullContrasts":
        """Of one parameter, averaged over the other factors."""
        sizes = [study.conditions[own].nunique() for own in self.factors]
        return replace(self, weights=effect_weights(sizes, [self.factors.index(factor)]).T[:, None])

    def departures(self, natural: np.ndarray) -> np.ndarray:
        """For values (…, parameters, any), on the scale of the test."""
        with np.errstate(all="ignore"):
            return np.where(self.is_log[:, None], np.log(natural), natural) - self.offsets[:, None]

    def null_population(self, study: Scenario, full: Specification) -> Scenario | None:
        """The nearest study in which the null holds; None if that puts a varying parameter on a bound."""
        own = self.departures(study.values[:, list(map(study.place, self.parameters))].T)
        means = np.array([np.bincount(self.level, row) for row in own]) / np.bincount(self.level)
        own -= np.tensordot(np.tensordot(self.weights, means), self.weights, 1)[:, self.level]
        own = (own + self.offsets[:, None]).round(12)
        values = study.values.copy()
        for name, row in zip(self.parameters, np.where(self.is_log[:, None], np.exp(own), own), strict=True):
            if np.isnan(on_link(study.model.definition.parameter(name), row)).any():
                return None
            values[:, [value is full.values[name] for value in full.values.values()]] = row[:, None]
        return replace(study, values=values)


def _is_scale(parameter: Parameter) -> bool:
    return parameter.link is LOG and parameter.bounds[0] == 0


def contrasts_of(study: Scenario, full: Specification, null: Specification) -> NullContrasts | None:
    """None unless the null differs from the full model by formulas and equalities alone."""
    if full.model != null.model or any(free.name not in full.values for free in (*full.free, *null.free)):
        return None
    changed = {
        p.name
        for p in full.free
        if p.name not in null.formulas or not full.formulas[p.name].same_terms(null.formulas[p.name])
    }
    sources = [null.values[name] for name in changed]
    if not changed or any(value.operation not in (NUMBER, SYMBOL) for value in sources):
        return None
    tested = [p for p in full.free if p.name in changed or null.values[p.name] in sources]
    names = tuple(parameter.name for parameter in tested)
    used = {
        column
        for own in (full, null)
        for n in names
        if n in own.formulas
        for column in own.formulas[n].columns
    }
    factors = tuple(factor for factor in study.conditions if factor in used)
    level, first = combinations(study.conditions, factors)
    spaces = [_span(own, names, study, first) for own in (full, null)]
    left = spaces[0] - spaces[1] @ (spaces[1].T @ spaces[0])
    if np.abs(left).max() < 1e-8:
        return None
    held = [value.value if (value := null.values[name]).operation is NUMBER else np.nan for name in names]
    is_log = np.array([_is_scale(p) and null.restriction_texts != full.restriction_texts for p in tested])
    with np.errstate(all="ignore"):
        offsets = np.nan_to_num(np.where(is_log, np.log(held), held))
    return NullContrasts(
        names, is_log, factors, level, orth(left, 1e-8).T.reshape(-1, len(names), len(first)), offsets
    )


def _span(
    specification: Specification, names: tuple[str, ...], study: Scenario, first: np.ndarray
) -> np.ndarray:
    """An orthonormal basis of the values (parameters × levels) that a specification allows."""
    columns = [np.zeros((len(names) * len(first), 1))]
    for free, fixed in zip(specification.free, bind(specification, study.conditions).fixed, strict=True):
        rests_on = [specification.values[name] is free.symbol for name in names]
        columns.append(np.kron(np.array(rests_on, float)[:, None], fixed.patterns[fixed.codes[first]]))
    return orth(np.hstack(columns))


def excludes_zero(draws: np.ndarray, alpha: float) -> bool:
    """Whether the central interval of (draws, contrasts), or for several their ellipsoid, leaves out 0."""
    if draws.shape[1] == 1:
        return bool(np.quantile(draws, [alpha / 2, 1 - alpha / 2]).prod() > 0)
    mean = draws.mean(axis=0)
    return bool(mean @ np.linalg.pinv(np.cov(draws.T)) @ mean > chdtri(draws.shape[1], alpha))
