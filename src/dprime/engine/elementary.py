"""exp, log and Mills' ratio as branch-free polynomials, which vectorise where the C library cannot."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from dprime.engine import expression as ex
from dprime.engine.calculus import in_order
from dprime.engine.distributions import mills_ratio, rational_mills_ratio
from dprime.engine.expression import Expr, Operation, if_less, polynomial

# Bit-level steps that only the compiler implements.
power_of_two = Operation("power_of_two")  # 2**n, given n + 1.5·2**fraction_bits
exponent = Operation("exponent")  # n and m in x = m·2**n, with √½ ≤ m < √2
mantissa = Operation("mantissa")

ARGUMENT = ex.symbol("#argument")
_LOG_2_HIGH = 0.693145751953125  # few enough bits that its product with any exponent is exact
_LOG_2_LOW = 1.4286068203094173e-06


@dataclass(frozen=True, eq=False)
class Precision:
    """A floating-point format, and approximations that are as exact as it is."""

    name: str  # LLVM's
    bits: int
    fraction_bits: int
    # Chebyshev fits: (exp r − 1 − r)/r² for |r| ≤ ½·log 2, and (2·atanh(s)/s − 2)/s² in powers of s².
    exp_terms: tuple[float, ...]
    atanh_terms: tuple[float, ...]
    mills: Callable[[Expr], Expr]

    @property
    def bias(self) -> int:
        return 2 ** (self.bits - self.fraction_bits - 2) - 1

    def _exp_parts(self, x: Expr) -> tuple[Expr, Expr]:
        """exp x = scale·(1 + rest). It saturates near the largest float, and is zero below the smallest."""
        reach = math.floor((self.bias - 1) * math.log(2))
        rounder = 1.5 * 2.0**self.fraction_bits  # adding it leaves a whole number in the low bits
        clamped = ex.minimum(ex.maximum(x, -reach), reach + 1)
        shifted = clamped * (1 / math.log(2)) + rounder
        whole = shifted - rounder
        r = clamped - whole * _LOG_2_HIGH - whole * _LOG_2_LOW
        return if_less(x, -reach, 0, power_of_two(shifted)), r + r * r * polynomial(r, self.exp_terms)

    def _exp(self, x: Expr) -> Expr:
        scale, rest = self._exp_parts(x)
        return scale * rest + scale

    def _expm1(self, x: Expr) -> Expr:
        scale, rest = self._exp_parts(x)
        return scale * rest + (scale - 1)

    def _log(self, x: Expr) -> Expr:
        s = (mantissa(x) - 1) / (mantissa(x) + 1)
        value = exponent(x) * math.log(2) + s * polynomial(s * s, (2, *self.atanh_terms))
        return if_less(0, x, value, if_less(x, 0, math.nan, x - math.inf))

    def _log1p(self, x: Expr) -> Expr:
        rounded = 1 + x
        return self._log(rounded) + if_less(0, rounded, (x - (rounded - 1)) / rounded, 0)

    @cached_property
    def polynomials(self) -> dict[Operation, list[Expr]]:
        """Each function of `ARGUMENT`, as its steps in order."""
        forms = {ex.exp: self._exp, ex.expm1: self._expm1, ex.log: self._log, ex.log1p: self._log1p}
        return {op: in_order([form(ARGUMENT)]) for op, form in (forms | {mills_ratio: self.mills}).items()}


def _short_mills_ratio(x: Expr) -> Expr:
    """Within 1e-8 as far as single precision holds the density."""
    x = ex.minimum(x, 1e4)
    above = (1.25331414, 1.09602821, 0.457366028, 0.101199683, 0.0102211585)
    below = (1.0, 1.67238895, 1.19929409, 0.467431257, 0.101206493, 0.0102210298)
    return polynomial(x, above) / polynomial(x, below)


DOUBLE = Precision(
    "double", 64, 52,
    (
        0.5000000000000001, 0.16666666666666669, 0.041666666666624136, 0.008333333333330063,
        0.001388888891720967, 0.00019841269863050506, 2.4801521302241082e-05, 2.7557268464831627e-06,
        2.7620085455018414e-07, 2.510038319586702e-08,
    ),
    (
        0.666666666666667, 0.3999999999989945, 0.28571428626001427, 0.22222211130560726, 0.18182889433757515,
        0.15331711346672997, 0.14616576421644387,
    ),
    rational_mills_ratio,
)  # fmt: skip
SINGLE = Precision(
    "float", 32, 23,
    (0.5, 0.16666577, 0.0416665548, 0.00836317302, 0.00139261264),
    (0.66666685, 0.399887806, 0.295799494),
    _short_mills_ratio,
)  # fmt: skip
