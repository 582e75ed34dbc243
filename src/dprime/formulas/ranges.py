"""Parameters confined to part of their range, with a link and a default prior that keep them there."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from dprime.engine.evaluation import evaluate
from dprime.engine.expression import exp
from dprime.models.parameters import IDENTITY, LOG, PROBIT, DefaultPrior, Link, Parameter

_NEAR_ZERO = 1e-6  # stands for the lower bound of a log link, which may be approached but not reached


def natural_range(parameter: Parameter, hierarchical: bool) -> tuple[float, float]:
    lower, upper = parameter.bounds
    return (_NEAR_ZERO if parameter.link is LOG and (hierarchical or lower == 0) else lower), upper


def unit_of(parameter: Parameter) -> float:
    """A usual difference between its natural values: 1, unless it is in the units of the user's data."""
    if math.isfinite(parameter.bounds[1]) or parameter.is_log_width:
        return 1.0
    size = math.exp(parameter.prior.mean) if parameter.link is LOG else np.ptp(parameter.slider).item() / 4
    return size if 0 < size < 0.2 or size > 5 else 1.0


def link_unit_of(parameter: Parameter) -> float:
    """The same on its link scale."""
    return unit_of(parameter) if parameter.link is IDENTITY else 1.0


def link_between(lower: float, upper: float) -> Link:
    """Unlike the plain log link, these let `fit` reach a finite bound exactly."""
    if math.isinf(upper):
        name = f"log(x − {lower:g})" if lower else "log(x)"
        return Link(name, lambda x: lower + exp(x), lambda value: math.log(value - lower))
    if math.isinf(lower):
        return Link(f"−log({upper:g} − x)", lambda x: upper - exp(-x), lambda value: -math.log(upper - value))
    return Link(
        f"probit between {lower:g} and {upper:g}",
        lambda x: lower + (upper - lower) * PROBIT.to_natural(x),
        lambda value: PROBIT.from_natural((value - lower) / (upper - lower)),
    )


def confined(parameter: Parameter, lower: float, upper: float, hierarchical: bool) -> Parameter:
    if (lower, upper) == natural_range(parameter, hierarchical):
        return parameter
    link = link_between(lower, upper)
    narrowed = replace(
        parameter,
        link=link,
        prior=_truncated_prior(parameter, link, lower, upper),
        bounds=(lower, upper),
        is_log_width=False,
    )
    return replace(narrowed, start=narrowed.typical)


def _truncated_prior(parameter: Parameter, link: Link, lower: float, upper: float) -> DefaultPrior:
    """The normal on the new link with the median and spread of the old prior, cut to the new range."""
    prior, standard = NormalDist(parameter.prior.mean, parameter.prior.sd), NormalDist()
    least, most = natural_range(parameter, parameter.link is LOG)
    below = prior.cdf(parameter.link.from_natural(lower)) if lower > least else 0.0
    above = prior.cdf(parameter.link.from_natural(max(upper, least))) if upper < most else 1.0
    if above - below < 1e-6:
        return DefaultPrior()
    quantiles = np.array([prior.inv_cdf(below + (above - below) * standard.cdf(z)) for z in (-1, 0, 1)])
    natural = evaluate([parameter.link.to_natural(parameter.symbol)], {parameter.symbol: quantiles})[:, 0]
    low, median, high = map(link.from_natural, natural.tolist())
    sd = (high - low) / 2
    digits, stretch = 2 - math.floor(math.log10(sd)), sd / parameter.prior.sd
    effect, rate = (
        float(f"{x:.3g}") for x in (parameter.prior.effect * stretch, parameter.prior.rate / stretch)
    )
    return DefaultPrior(round(median, digits) + 0.0, round(sd, digits), effect, rate)
