"""The proper binormal ROC: two normal distributions, with the thresholds on their likelihood ratio.

In Metz and Pan's parameters, chance is a singular point, and d_a is 0 for some good observers. So `d` and
`skew` are polar coordinates of d_a and log sdratio.
"""

import math
from dataclasses import replace
from itertools import pairwise

from dprime.engine.bivariate import quadrants
from dprime.engine.distributions import LOGISTIC, NORMAL
from dprime.engine.expression import ZERO, Expr, exp, expm1, if_less, log1p, maximum, polynomial, sqrt
from dprime.models.definition import EVIDENCE, Definition, detection_trees
from dprime.models.detection import BIAS, CRITERION, SWEPT_CRITERION, D, Evidence
from dprime.models.family import MIDWAY, family
from dprime.models.parameters import SIGNED_PROBIT, DefaultPrior, Parameter
from dprime.models.thresholds import THRESHOLD_TYPES, place

SENSITIVITY = replace(
    D, meaning="sensitivity: d′ where skew is 0, and near the d′ of the same area elsewhere"
)
SKEW = Parameter(
    "skew",
    "the ROC's asymmetry; above 0, the signal distribution is the wider",
    SIGNED_PROBIT,
    DefaultPrior(0, 0.5, 0.5, 2),
    bounds=(-1, 1),
    start=0.1,
    slider=(-0.9, 0.9),
    is_shape=True,
)


def _softplus(x: Expr) -> Expr:
    return maximum(x, 0) + log1p(exp(-abs(x)))


def _mean_growth(x: Expr) -> Expr:
    """(exp x − 1)/x, also at 0."""
    far = if_less(abs(x), 1e-4, 1, x)
    return if_less(abs(x), 1e-4, polynomial(x, (1, 1 / 2, 1 / 6, 1 / 24)), expm1(far) / far)


_LOG_RATIO = D.symbol * SKEW.symbol
# Near d_a = 0 the curve changes only with its fourth power, so a maximum there would look unidentified.
_RATIO, _SHARE = exp(_LOG_RATIO), sqrt(1 - 0.99 * SKEW.symbol**2)
_D_A, _SPREAD = D.symbol * _SHARE, sqrt((1 + _RATIO**2) / 2)
_NOISE, _SIGNAL = Evidence(NORMAL), Evidence(NORMAL, _D_A * _SPREAD, _RATIO)

# The likelihood ratio is symmetric about a vertex. That lies below the noise if skew is above 0, and above
# it otherwise. As skew nears 0, it moves out of reach.
_SIDE = if_less(SKEW.symbol, 0, -1, 1)
_REACH = _SHARE * _SPREAD / (2 * maximum(_SIDE * SKEW.symbol, 1e-3) * _mean_growth(2 * _LOG_RATIO))
_VERTEX = -_SIDE * _REACH


def _from_vertex(threshold: Expr) -> Expr:
    return _SIDE * threshold + _REACH + log1p(exp(-2 * _REACH))


def _with_mirror(threshold: Expr) -> tuple[Expr, Expr]:
    """The two places with this threshold's likelihood ratio.

    The first is the threshold itself, bent so that it nears the vertex and never passes it. Thresholds then
    need no bounds.
    """
    away = _SIDE * _softplus(_from_vertex(threshold))
    return _VERTEX + away, _VERTEX - away


def _sides(evidence: Evidence, threshold: Expr) -> tuple[Expr, Expr]:
    """The chances of a likelihood ratio below the threshold's, and above it."""
    own, mirror = map(evidence.standardised, _with_mirror(threshold))
    low, high = if_less(_SIDE, 0, own, mirror), if_less(_SIDE, 0, mirror, own)
    inside, outside = NORMAL.between(low, high), NORMAL.cdf(low) + NORMAL.survival(high)
    return if_less(_SIDE, 0, outside, inside), if_less(_SIDE, 0, inside, outside)


def _ratings(evidence: Evidence, thresholds: tuple[Expr, ...]) -> list[Expr]:
    places = [[*map(evidence.standardised, _with_mirror(threshold))] for threshold in thresholds]
    inner = [NORMAL.between(a[0], b[0]) + NORMAL.between(b[1], a[1]) for a, b in pairwise(places)]
    return [_sides(evidence, thresholds[0])[0], *inner, _sides(evidence, thresholds[-1])[1]]


def _density(evidence: Evidence) -> Expr:
    own, mirror = map(evidence.density, _with_mirror(EVIDENCE))
    return (own + mirror) * LOGISTIC.cdf(_from_vertex(EVIDENCE))


def _area() -> Expr:
    """That of the binormal ROC, and what is gained by straightening its hook."""
    residual = maximum(abs(_RATIO**2 - 1) / (1 + _RATIO**2), 1e-9)
    gain = 2 * quadrants(abs(_D_A) / math.sqrt(2), ZERO, -2 * _RATIO / (1 + _RATIO**2), residual).above
    return NORMAL.cdf(_D_A / math.sqrt(2)) + if_less(D.symbol, 0, -gain, gain)


@family(
    "proper_binormal",
    "Proper binormal ROC",
    'Metz, C. E., & Pan, X. (1999). "Proper" binormal ROC curves: Theory and maximum-likelihood estimation. '
    "Journal of Mathematical Psychology, 43, 1–33.",
    choices={"threshold_type": tuple(THRESHOLD_TYPES), "location": ("criterion", "bias")},
    selected_by={MIDWAY: {"location": "bias"}},
    with_shared_class="Use uvsd; or measures, which treats each level apart.",
)
def proper_binormal(
    n_ratings: int | None = None, threshold_type: str = "log_distance", location: str = "criterion"
) -> Definition:
    """Ratings follow the likelihood ratio of two normal distributions, so the ROC has no hook."""
    assert n_ratings is not None
    centre = BIAS if location == "bias" else CRITERION
    criterion = BIAS.symbol + D.symbol / 2 if location == "bias" else CRITERION.symbol
    placed = place(threshold_type, criterion, n_ratings)
    return Definition(
        parameters=(SENSITIVITY, centre, SKEW, *placed.parameters),
        trees=detection_trees(_ratings(_NOISE, placed.thresholds), _ratings(_SIGNAL, placed.thresholds)),
        ratings=n_ratings,
        thresholds=placed.thresholds,
        densities=(_density(_NOISE), _density(_SIGNAL)),
        roc=(_sides(_NOISE, SWEPT_CRITERION)[1], _sides(_SIGNAL, SWEPT_CRITERION)[1]),
        derived=(("auc", _area()), ("d_a", _D_A), ("sdratio", _RATIO)),
        starts=8,
        remote_starts=((("skew", -0.95),), (("skew", 0.95),)),
    )


FAMILIES = (proper_binormal,)
