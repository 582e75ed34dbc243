"""Sensory tests: telling two products apart without knowing how they differ, so that d has no sign."""

import math
from dataclasses import replace

from numpy.polynomial.legendre import leggauss

from dprime.engine.distributions import NORMAL
from dprime.engine.expression import Expr, exp, total
from dprime.models.definition import Definition, Tree
from dprime.models.family import family
from dprime.models.model import Family
from dprime.models.parameters import LOG, DefaultPrior, Parameter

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
    replace(LOG),  # LOG itself would rule out 0, which is here a value like any other: the products are alike
    DefaultPrior(0, 1, 1, 2),
    bounds=(0, math.inf),
    slider=(0, 5),
    is_sensitivity=True,
)
_D = DISTANCE.symbol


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


FAMILIES: tuple[Family, ...] = (triangle, duotrio, tetrad, abx)
