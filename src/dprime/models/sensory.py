"""Sensory tests: telling two products apart without knowing how they differ, so that d has no sign."""

import math
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from numpy.polynomial.legendre import leggauss

from dprime.engine.calculus import weighted_sum
from dprime.engine.distributions import NORMAL
from dprime.engine.expression import (
    ONE,
    ZERO,
    Expr,
    Rule,
    as_expr,
    exp,
    expm1,
    if_less,
    log1p,
    maximum,
    sqrt,
    total,
)
from dprime.models.definition import EVIDENCE, SWEEP, Definition, Tree, detection_trees
from dprime.models.detection import SWEPT_CRITERION, Evidence
from dprime.models.family import family
from dprime.models.model import Family
from dprime.models.parameters import SOFTPLUS, DefaultPrior, Parameter, positive, real
from dprime.models.thresholds import place

RULES = ("differences", "independent")
_ENNIS = (
    "Ennis, D. M. (1993). The power of sensory discrimination methods. Journal of Sensory Studies, 8, "
    "353–370."
)
_MACMILLAN = (
    "Macmillan, N. A., Kaplan, H. L., & Creelman, C. D. (1977). The psychophysics of categorical perception. "
    "Psychological Review, 84, 452–471."
)
DISTANCE = Parameter(
    "d",
    "sensitivity: the distance d′ between the two products",
    SOFTPLUS,
    DefaultPrior(0.5, 1.5, 1.5, 1),
    bounds=(0, math.inf),
    slider=(0, 5),
    is_sensitivity=True,
)
TAU = positive(
    "tau",
    "the lowest threshold on the difference between two samples",
    prior=DefaultPrior(0, 1, 0.7, 2),
    maps_responses=True,
    slider=(0.1, 4),
)
ODDS = real(
    "criterion",
    'the middle threshold on the log likelihood ratio, over d·tanh(d/2); above 0 favours "same"',
    prior=DefaultPrior(0, 1, 1, 2),
    start=0.1,  # the likelihood has a cusp in its slope at 0
    maps_responses=True,
    slider=(-2, 2),
)
_D = DISTANCE.symbol
_nodes, _weights = leggauss(40)
_CROWDED = Rule(((_nodes + 1) / 2) ** 2, _weights * (_nodes + 1))  # from 0 to 1, and densest at 0


def _owens_t(h: Expr, a: float, nodes: int) -> Expr:
    """The integrand is even, so half the nodes of a symmetric rule serve."""
    points, weights = (part[nodes:] for part in leggauss(2 * nodes))
    spreads = 1 + (a * points) ** 2
    heights = a * weights / (2 * math.pi * spreads)
    return total(height * exp(-spread / 2 * (h * h)) for height, spread in zip(heights, spreads, strict=True))


def _one_misleads(first: Expr, second: Expr) -> Expr:
    """The chance that just one of two independent comparisons, with these means, has the wrong sign."""
    return NORMAL.cdf(first) * NORMAL.survival(second) + NORMAL.survival(first) * NORMAL.cdf(second)


def _right_or_wrong(wrong: Expr) -> Definition:
    return Definition((DISTANCE,), (Tree("choice", ("correct", "incorrect"), (1 - wrong, wrong)),), starts=2)


@family("triangle", "Triangle test", _ENNIS)
def triangle() -> Definition:
    """Of three samples, the one that lies farthest from the others is called the odd one."""
    return _right_or_wrong(4 * _owens_t(_D / math.sqrt(6), math.sqrt(3), 16))


@family("duotrio", "Duo–trio test", _ENNIS)
def duotrio() -> Definition:
    """Of two samples, the one that lies nearer to a reference is matched with it."""
    return _right_or_wrong(_one_misleads(_D / math.sqrt(2), _D / math.sqrt(6)))


@family(
    "tetrad",
    "Unspecified tetrad test",
    "Ennis, J. M., Ennis, D. M., Yip, D., & O'Mahony, M. (1998). Thurstonian models for variants of the "
    "method of tetrads. British Journal of Mathematical and Statistical Psychology, 51, 205–215.",
)
def tetrad() -> Definition:
    """Of four samples, the two lowest are put in one group and the two highest in the other."""
    return _right_or_wrong(8 * _owens_t(_D / math.sqrt(2), 1 / math.sqrt(3), 12))


@family("abx", "ABX test", _MACMILLAN, choices={"rule": RULES})
def abx(rule: str = "differences") -> Definition:
    """X is matched with the nearer of A and B; or, by independent observations, with a known boundary."""
    return _right_or_wrong(
        _one_misleads(_D / math.sqrt(2), _D / math.sqrt(6 if rule == "differences" else 4))
    )


def _by_differences(ratings: int) -> Definition:
    """The evidence is the size of the difference between the two samples."""
    gaps = place("log_distance", ZERO, ratings).parameters
    thresholds = tuple(accumulate((exp(gap.symbol) for gap in gaps), initial=TAU.symbol))
    same, different = (Evidence(NORMAL, mean, as_expr(math.sqrt(2))) for mean in (ZERO, _D))

    def folded(pair: Evidence) -> list[Expr]:
        limits = [maximum(threshold, 0) for threshold in thresholds]
        signed = pair.ratings([*(-limit for limit in reversed(limits)), *limits])
        return [
            signed[ratings - 1],
            *(signed[ratings - 1 - k] + signed[ratings - 1 + k] for k in range(1, ratings)),
        ]

    def density(pair: Evidence) -> Expr:
        return if_less(EVIDENCE, 0, 0, pair.density(EVIDENCE) + pair.density(-EVIDENCE))

    def beyond(pair: Evidence) -> Expr:
        limit = 2 * (1 - SWEEP) / sqrt(SWEEP)
        return pair.above(limit) + NORMAL.cdf(pair.standardised(-limit))

    return Definition(
        (DISTANCE, replace(TAU, start=min(1, 3 / ratings)), *gaps),
        detection_trees(folded(same), folded(different)),
        ratings,
        thresholds,
        densities=(density(same), density(different)),
        roc=(beyond(same), beyond(different)),
        starts=4,
    )


def _called_different(criterion: Expr) -> tuple[Expr, Expr]:
    """Of same and of different pairs, where each sample is judged by itself and the two are then weighed.

    With u and v the samples' standardised difference and sum, the likelihood ratio is cosh(δu)/cosh(δv), for
    δ = d/√2. The mean of u is δ in a different pair, and that of v in a same pair. So reversing the criterion
    swaps the pairs, and only a criterion above 0 needs the integral over v.
    """
    d = maximum(_D, 1e-8)
    delta, is_lax = d / math.sqrt(2), partial(if_less, criterion, 0)
    log_ratio = is_lax(-criterion, criterion) * _log_ratio_unit(d)
    v = (delta + 7) * _CROWDED.point
    half = -expm1(-2 * delta * v) / 2
    # The u at which the ratio is reached, in a form that neither overflows nor cancels.
    rest = log1p(sqrt(half * half - exp(-2 * delta * v) * expm1(-2 * log_ratio)) - half)
    limit = v + (log_ratio + rest) / delta

    def rate(of_u: Expr, of_v: Expr) -> Expr:
        weight = NORMAL.density(v - of_v) + NORMAL.density(v + of_v)
        beyond = NORMAL.survival(limit - of_u) + NORMAL.survival(limit + of_u)
        return weighted_sum(_CROWDED.point, weight * beyond) / weighted_sum(_CROWDED.point, weight)

    same, different = rate(ZERO, delta), rate(delta, ZERO)
    return is_lax(1 - different, same), is_lax(1 - same, different)


def _log_ratio_unit(d: Expr) -> Expr:
    """d·tanh(d/2). Like the spread of the log likelihood ratio, it grows as d² at first and then as d."""
    return -d * expm1(-d) / (1 + exp(-d))


def _by_independent_observations(ratings: int) -> Definition:
    placement = place("log_distance", ODDS.symbol, ratings)
    same, different = (
        [maximum(more - fewer, 0) for more, fewer in pairwise([ONE, *rates, ZERO])]
        for rates in zip(*map(_called_different, placement.thresholds), strict=True)
    )
    return Definition(
        (DISTANCE, ODDS, *placement.parameters),
        detection_trees(same, different),
        ratings,
        placement.thresholds,
        roc=_called_different(SWEPT_CRITERION - 0.5),
        derived=(("log_beta", ODDS.symbol * _log_ratio_unit(_D)),),
        starts=4,
    )


@family(
    "same_different",
    "Same–different test",
    _MACMILLAN,
    choices={"rule": RULES},
)
def same_different(n_ratings: int | None = None, rule: str = "differences") -> Definition:
    """Two samples are called different if they lie far apart; or if, each judged alone, that is likely."""
    assert n_ratings is not None
    return (_by_differences if rule == "differences" else _by_independent_observations)(n_ratings)


FAMILIES: tuple[Family, ...] = (triangle, duotrio, tetrad, abx, same_different)
