"""The four evidence distributions as expressions, each probability taken from its nearer tail."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dprime.engine.expression import (
    Expr,
    Operand,
    Operation,
    exp,
    expm1,
    if_less,
    log,
    log1p,
    minimum,
    polynomial,
)

Curve = Callable[[Expr], Expr]

# Mills' ratio, (1 − Φ(x))/φ(x) for x ≥ 0: a least-squares rational fit with relative error under 1e-15.
MILLS_NUMERATOR = (
    1.2533141373155003, 2.008296370779777, 1.5862090020363517, 0.7956531482091066, 0.27695558476424065,
    0.06915726767552428, 0.012397773394075481, 0.0015456342900114954, 0.0001227387819615602,
    4.816516676022002e-06,
)  # fmt: skip
MILLS_DENOMINATOR = (
    1.0, 2.4002732285644353, 2.6807526237128316, 1.8395953984690165, 0.8617673568650129, 0.28910787923641607,
    0.0706932689598053, 0.012520512175697355, 0.0015504508066896835, 0.00012273878196155486,
    4.816516676022004e-06,
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Distribution:
    name: str
    density: Curve
    cdf: Operation
    survival: Operation
    interval: Operation

    def between(self, lower: "Operand | None", upper: "Operand | None") -> Expr:
        """P(lower < X ≤ upper), where None is an open end."""
        if lower is None:
            assert upper is not None
            return self.cdf(upper)
        return self.survival(lower) if upper is None else self.interval(lower, upper)


@dataclass(frozen=True)
class _Tail:
    value: Curve
    log: Curve

    def mirrored(self) -> "_Tail":
        return _Tail(lambda x: self.value(-x), lambda x: self.log(-x))


def _distribution(name: str, density: Curve, left: _Tail, right: _Tail) -> Distribution:
    def log_interval(lower: Expr, upper: Expr) -> Expr:
        outer = if_less(0, lower, right.log(lower), left.log(upper))
        inner = if_less(0, lower, right.log(upper), left.log(lower))
        return outer + if_less(inner - outer, -1, log1p(-exp(inner - outer)), log(-expm1(inner - outer)))

    interval = Operation(
        f"{name}_interval",
        expand=lambda a, b: if_less(0, a, right.value(a) - right.value(b), left.value(b) - left.value(a)),
        partials=lambda _, a, b: (-density(a), density(b)),
        log=log_interval,
    )
    cdf: Operation = Operation(
        f"{name}_cdf",
        expand=left.value,
        partials=lambda _, x: (density(x),),
        log=left.log,
        complement=lambda x: survival(x),
        difference=lambda a, b: interval(b, a),
    )
    survival: Operation = Operation(
        f"{name}_survival",
        expand=right.value,
        partials=lambda _, x: (-density(x),),
        log=right.log,
        complement=cdf,
        difference=interval,
    )
    return Distribution(name, density, cdf, survival, interval)


def _symmetric(name: str, density: Curve, far: _Tail) -> Distribution:
    """`far` is the tail beyond a distance from zero; both sides share its one evaluation."""

    def side(is_far: Callable[[Expr], tuple[Operand, Operand]]) -> _Tail:
        return _Tail(
            lambda x: if_less(*is_far(x), far.value(abs(x)), 1 - far.value(abs(x))),
            lambda x: if_less(*is_far(x), far.log(abs(x)), log1p(-far.value(abs(x)))),
        )

    return _distribution(name, lambda x: density(abs(x)), side(lambda x: (x, 0)), side(lambda x: (0, x)))


def _log_normal_density(x: Expr) -> Expr:
    return -0.5 * (x * x) - 0.5 * math.log(2 * math.pi)


def rational_mills_ratio(x: Expr) -> Expr:
    x = minimum(x, 1e25)
    return polynomial(x, MILLS_NUMERATOR) / polynomial(x, MILLS_DENOMINATOR)


def _computed_mills_ratio(x: np.ndarray) -> np.ndarray:
    x = np.minimum(x, 1e25)
    return np.polyval(MILLS_NUMERATOR[::-1], x) / np.polyval(MILLS_DENOMINATOR[::-1], x)


# Far out, x·y − 1 would be all rounding error.
mills_ratio = Operation(
    "mills_ratio", _computed_mills_ratio, partials=lambda y, x: (if_less(x, 1e3, x * y - 1, -(y * y)),)
)


def _logistic_tail(x: Expr) -> Expr:
    return exp(-x) / (1 + exp(-x))


def _gumbel_density(x: Expr) -> Expr:
    return minimum(exp(x), 1e300) * exp(-exp(x))


def _log_gumbel_cdf(x: Expr) -> Expr:
    return if_less(x, -37, x, if_less(x, 0, log(-expm1(-exp(x))), log1p(-exp(-exp(x)))))


_GUMBEL_LEFT = _Tail(lambda x: -expm1(-exp(x)), _log_gumbel_cdf)
_GUMBEL_RIGHT = _Tail(lambda x: exp(-exp(x)), lambda x: -exp(x))

NORMAL = _symmetric(
    "normal",
    lambda x: exp(_log_normal_density(x)),
    _Tail(
        lambda x: exp(_log_normal_density(x)) * mills_ratio(x),
        lambda x: _log_normal_density(x) + log(mills_ratio(x)),
    ),
)
LOGISTIC = _symmetric(
    "logistic",
    lambda x: _logistic_tail(x) / (1 + exp(-x)),
    _Tail(_logistic_tail, lambda x: -x - log1p(exp(-x))),
)
GUMBEL_MIN = _distribution("gumbel_min", _gumbel_density, _GUMBEL_LEFT, _GUMBEL_RIGHT)
GUMBEL_MAX = _distribution(
    "gumbel_max", lambda x: _gumbel_density(-x), _GUMBEL_RIGHT.mirrored(), _GUMBEL_LEFT.mirrored()
)
DISTRIBUTIONS = {
    distribution.name: distribution for distribution in (NORMAL, LOGISTIC, GUMBEL_MIN, GUMBEL_MAX)
}
