"""Priors that the data contradict.

In a prior's normal scores the prior is N(0, 1). Over data sets from the prior, a posterior's mean then has
the variance 1 − the posterior's variance, so their ratio is the z of Box's prior predictive check.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from dprime.formulas.densities import Prior
from dprime.inference.bayes.convergence import coefficient_names
from dprime.inference.posterior.draws import DrawSet

SURPRISING = 3.0
_QUANTILES = (np.arange(200) + 0.5) / 200
_LEAST_LEARNT = 0.12  # of a prior's variance; less is within Monte Carlo error of nothing
_LEAST_DRAWS = 100


@dataclass(frozen=True)
class Conflict:
    name: str
    prior: str
    z: float  # positive where the data point to larger values

    def __str__(self) -> str:
        return (
            f"The prior {self.prior} on {self.name} conflicts with the data, which point to "
            f"{'larger' if self.z > 0 else 'smaller'} values (z = {self.z:.1f}). Sample again with a wider "
            "prior, and see whether the conclusion holds."
        )


def _surprise(scores: np.ndarray) -> float:
    return float(scores.mean() / np.sqrt(max(1 - scores.var(), _LEAST_LEARNT)))


def _under(prior: Prior, draws: np.ndarray) -> float:
    shares = np.clip(prior.cdf(np.sort(draws)[(_QUANTILES * len(draws)).astype(int)]), 1e-15, 1 - 1e-15)
    return _surprise(np.array([NormalDist().inv_cdf(share) for share in shares.tolist()]))


def _absorbed(draw_set: DrawSet) -> dict[tuple[str, str], float]:
    """A narrow prior can hold a coefficient still, while every level's effect makes up for it."""
    found: dict[tuple[str, str], float] = {}
    parts = draw_set.parts
    for grouping, sds, effects in zip(
        draw_set.problem.design.groupings, parts.sds, parts.effects, strict=True
    ):
        centres = (effects.mean(axis=2) / sds).mean(axis=0) * np.sqrt(len(grouping.levels))
        for effect, z in zip(grouping.effects, centres.tolist(), strict=True):
            key = effect.parameter, effect.term
            found[key] = max(z, found.get(key, 0.0), key=abs)
    return found


def _surprises(draw_set: DrawSet) -> Iterator[tuple[str, float]]:
    """In the order of the population's values."""
    problem, population = draw_set.problem, slice(draw_set.problem.hierarchy.population_size)
    values = np.zeros(draw_set.values.shape, order="F")  # the effects' part is never touched, and so is free
    values[:, population] = draw_set.values[:, population]
    problem.rescale(values, to_raw=False)
    parts, absorbed = problem.hierarchy.split(values), _absorbed(draw_set)
    terms = [(fixed.parameter, term) for fixed in problem.design.fixed for term in fixed.terms]
    priors = [prior for fixed in problem.priors.fixed for prior in fixed.priors]
    for term, prior, draws in zip(terms, priors, parts.coefficients.T, strict=True):
        yield str(prior), max(_under(prior, draws), absorbed.get(term, 0.0), key=abs)
    for own, factor, sds, correlations in zip(
        problem.priors.groupings, problem.hierarchy.factors, parts.sds, parts.correlations, strict=True
    ):
        for prior, draws in zip(own.sds, sds.T, strict=True):
            z, welcomes_zero = _under(prior, draws), prior.cdf(prior.centre / 10) > 0.03
            yield str(prior), max(z, 0.0) if welcomes_zero else z
        for (first, _), r in zip(factor.pairs, correlations.T, strict=True):
            size, eta = next(
                (len(b), eta) for b, eta in zip(factor.blocks, own.lkj, strict=True) if first in b
            )
            # Under LKJ a correlation is a transformed t, whose normal scores these are (Wallace, 1959).
            scores = np.sign(r) * np.sqrt(max(2 * eta + size - 2.5, 0.1) * -np.log1p(-np.square(r) + 1e-300))
            yield f"lkj({eta:g})", _surprise(scores)


def conflicts(draw_set: DrawSet) -> tuple[Conflict, ...]:
    if len(draw_set) < _LEAST_DRAWS:
        return ()
    names = coefficient_names(draw_set.problem.population())
    found = zip(names, _surprises(draw_set), strict=True)
    return tuple(Conflict(name, prior, z) for name, (prior, z) in found if abs(z) > SURPRISING)
