"""Prior distributions: normalised log densities as expressions, draws and distribution functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dprime.engine.distributions import LOGISTIC, NORMAL, Distribution
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import Expr, exp, log, log1p, symbol


@dataclass(frozen=True)
class PriorFamily:
    """Each function takes the family's arguments last."""

    arguments: tuple[str, ...]  # all but "location" are positive
    log_density: Callable[..., Expr]
    cdf: Callable[..., Any]
    draw: Callable[..., Any]
    moments: Callable[..., tuple[float, float]]
    is_positive: bool = False


def _cdf(distribution: Distribution, z: np.ndarray) -> np.ndarray:
    return evaluate([distribution.cdf(symbol("z"))], {symbol("z"): np.clip(z, -700, 700)})[..., 0]


def _log_normal(x: Expr, location: float, scale: float) -> Expr:
    return -0.5 * ((x - location) / scale) ** 2 - math.log(scale * math.sqrt(2 * math.pi))


def _log_student(x: Expr, df: float, location: float, scale: float) -> Expr:
    constant = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(scale * math.sqrt(df * math.pi))
    return constant - (df + 1) / 2 * log1p(((x - location) / scale) ** 2 / df)


def _log_logistic(x: Expr, location: float, scale: float) -> Expr:
    distance = abs((x - location) / scale)
    return -distance - 2 * log1p(exp(-distance)) - math.log(scale)


def _lognormal_moments(location: float, scale: float) -> tuple[float, float]:
    mean = np.exp(location + scale**2 / 2)
    return float(mean), float(mean * np.sqrt(np.expm1(scale**2)))


# Heavy tails have no useful SD, so their spread is that of the normal with the same Fisher information.
FAMILIES = {
    "normal": PriorFamily(
        ("location", "scale"),
        _log_normal,
        lambda x, m, s: _cdf(NORMAL, (x - m) / s),
        lambda rng, size, m, s: rng.normal(m, s, size),
        lambda m, s: (m, s),
    ),
    "student_t": PriorFamily(
        ("df", "location", "scale"),
        _log_student,
        lambda x, df, m, s: import_module("scipy.special").stdtr(df, (x - m) / s),
        lambda rng, size, df, m, s: m + s * rng.standard_t(df, size),
        lambda df, m, s: (m, s * math.sqrt((df + 3) / (df + 1))),
    ),
    "cauchy": PriorFamily(
        ("location", "scale"),
        lambda x, m, s: _log_student(x, 1, m, s),
        lambda x, m, s: 0.5 + np.arctan((x - m) / s) / math.pi,
        lambda rng, size, m, s: m + s * rng.standard_cauchy(size),
        lambda m, s: (m, s * math.sqrt(2)),
    ),
    "logistic": PriorFamily(
        ("location", "scale"),
        _log_logistic,
        lambda x, m, s: _cdf(LOGISTIC, (x - m) / s),
        lambda rng, size, m, s: rng.logistic(m, s, size),
        lambda m, s: (m, s * math.pi / math.sqrt(3)),
    ),
    "exponential": PriorFamily(
        ("rate",),
        lambda x, rate: math.log(rate) - rate * x,
        lambda x, rate: -np.expm1(-rate * x),
        lambda rng, size, rate: rng.exponential(1 / rate, size),
        lambda rate: (1 / rate, 1 / rate),
        is_positive=True,
    ),
    "gamma": PriorFamily(
        ("shape", "rate"),
        lambda x, a, rate: a * math.log(rate) - math.lgamma(a) + (a - 1) * log(x) - rate * x,
        lambda x, a, rate: import_module("scipy.special").gammainc(a, rate * x),
        lambda rng, size, a, rate: rng.gamma(a, 1 / rate, size),
        lambda a, rate: (a / rate, math.sqrt(a) / rate),
        is_positive=True,
    ),
    "lognormal": PriorFamily(
        ("location", "scale"),
        lambda x, m, s: _log_normal(log(x), m, s) - log(x),
        lambda x, m, s: _cdf(NORMAL, (np.log(x) - m) / s),
        lambda rng, size, m, s: rng.lognormal(m, s, size),
        _lognormal_moments,
        is_positive=True,
    ),
}


@dataclass(frozen=True)
class Prior:
    family: str
    arguments: tuple[float, ...]
    half: bool = False  # cut off below zero, which is at most half of it
    unit: float = 1.0  # the variable is this multiple of what the family and its arguments describe

    def log_density(self, x: Expr) -> Expr:
        """Normalised over the prior's support, where `x` must lie."""
        density = FAMILIES[self.family].log_density(x / self.unit, *self.arguments)
        return density - math.log(self.unit * (1 - self._cut_off))

    def cdf(self, x: ArrayLike) -> np.ndarray:
        family = FAMILIES[self.family]
        values = np.maximum(np.divide(x, self.unit), 0 if self.half or family.is_positive else -np.inf)
        with np.errstate(divide="ignore"):
            return np.maximum(family.cdf(values, *self.arguments) - self._cut_off, 0) / (1 - self._cut_off)

    def draw(self, rng: np.random.Generator, size: int | tuple[int, ...] | None = None) -> np.ndarray:
        draw = FAMILIES[self.family].draw
        values = np.array(draw(rng, size, *self.arguments))
        while self.half and (negative := values < 0).any():
            values[negative] = draw(rng, int(negative.sum()), *self.arguments)
        return values * self.unit

    @property
    def centre(self) -> float:
        """With `spread`, the mean and SD of a normal approximation."""
        return self._moments[0] * self.unit

    @property
    def spread(self) -> float:
        return self._moments[1] * self.unit

    @property
    def _moments(self) -> tuple[float, float]:
        mean, sd = FAMILIES[self.family].moments(*self.arguments)
        if not self.half:
            return mean, sd
        hazard = NormalDist().pdf(mean / sd) / NormalDist().cdf(mean / sd)
        return mean + sd * hazard, sd * math.sqrt(1 - hazard * (hazard + mean / sd))

    @property
    def _cut_off(self) -> float:
        if not self.half:
            return 0.0
        is_centred = self.arguments[-2] == 0
        return 0.5 if is_centred else float(FAMILIES[self.family].cdf(np.array(0.0), *self.arguments))

    def __str__(self) -> str:
        arguments = ", ".join(f"{argument:.10g}" for argument in self.arguments)
        return f"{'half_' if self.half else ''}{self.family}({arguments})"
