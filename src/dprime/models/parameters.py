"""The record of a parameter: its meaning, range, link and default prior."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dprime.engine.distributions import LOGISTIC, NORMAL
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import Expr, exp, if_less, log1p, symbol

_LINEAR = symbol("linear#")


@dataclass(frozen=True, eq=False)
class Link:
    """The scale on which formulas and priors act."""

    name: str
    to_natural: Callable[[Expr], Expr]
    from_natural: Callable[[float], float]

    def natural(self, values: ArrayLike) -> np.ndarray:
        """`to_natural` for numbers."""
        return evaluate([self.to_natural(_LINEAR)], {_LINEAR: values})[..., 0]


IDENTITY = Link("identity", lambda x: x, lambda value: value)
LOG = Link("log", exp, math.log)
LOGIT = Link("logit", LOGISTIC.cdf, lambda p: math.log(p / (1 - p)))
PROBIT = Link("probit", NORMAL.cdf, NormalDist().inv_cdf)
SIGNED_PROBIT = Link(
    "signed probit", lambda x: 2 * NORMAL.cdf(x) - 1, lambda value: NormalDist().inv_cdf((value + 1) / 2)
)
# For an amount that may be nothing at all: `fit` reaches 0, which under the log link it only approaches.
SOFTPLUS = Link(
    "softplus",
    lambda x: if_less(x, 0, 0, x) + log1p(exp(-abs(x))),
    lambda value: value + math.log(-math.expm1(-value)),
)
LINKS = {link.name: link for link in (IDENTITY, LOG, LOGIT, PROBIT, SIGNED_PROBIT, SOFTPLUS)}


@dataclass(frozen=True)
class DefaultPrior:
    """A parameter's default priors, on the link scale.

    `mean` and `sd` are those of an intercept, `effect` is the SD of a difference or slope, and `rate` that of
    the exponential prior of a group-level SD.
    """

    mean: float = 0.0  # with `sd`, the normal prior of an intercept or a cell mean
    sd: float = 1.0
    effect: float = 1.0  # SD of the zero-mean normal prior of other coefficients
    rate: float = 2.0  # of the exponential prior of group-level SDs


@dataclass(frozen=True)
class Parameter:
    """A parameter's record, as `probability`, `positive` and `real` make it."""

    name: str
    meaning: str = ""
    link: Link = IDENTITY
    prior: DefaultPrior = DefaultPrior()
    # The range that `fit` searches. Under the log link, a lower bound of 0 is approached but not reached.
    bounds: tuple[float, float] = (-math.inf, math.inf)
    held_at: float | None = None  # its value until a formula or a restriction names it
    start: float | None = None  # where searches begin, if not at the prior mean
    is_log_width: bool = False  # the log of a width that may be zero, so `fit` searches the width
    maps_responses: bool = False  # it says how evidence becomes an answer, not how good the evidence is
    slider: tuple[float, float] = (-3.0, 3.0)
    is_sensitivity: bool = False  # it grows with the strength of the stimulus, and differs between items
    is_shape: bool = False  # it bends the ROC, and is the first to be held common for identification

    @property
    def roles(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("maps_responses", "is_sensitivity", "is_shape")}

    @property
    def symbol(self) -> Expr:
        return symbol(self.name)

    @property
    def typical(self) -> float:
        """The natural value at the prior mean."""
        return float(self.link.natural(self.prior.mean))

    @property
    def initial(self) -> float:
        """A natural value at which the model is well behaved."""
        given = self.start if self.held_at is None else self.held_at
        return self.typical if given is None else given

    @property
    def excludes_zero(self) -> bool:
        return self.link is LOG and self.bounds[0] == 0

    def allows(self, values: np.ndarray | float) -> np.ndarray:
        within = (self.bounds[0] <= values) & (values <= self.bounds[1])
        return np.logical_and(within, values != 0 if self.excludes_zero else True)


def probability(name: str, meaning: str = "", **details: Any) -> Parameter:
    """A parameter between 0 and 1, with a probit link. `details` are further fields of Parameter."""
    return replace(Parameter(name, meaning, PROBIT, bounds=(0, 1), slider=(0, 1)), **details)


def real(name: str, meaning: str = "", **details: Any) -> Parameter:
    """A parameter that can take any value, such as a mean or a criterion."""
    return replace(Parameter(name, meaning, prior=DefaultPrior(0, 1.5, 1.5, 1), slider=(-4, 4)), **details)


def positive(name: str, meaning: str = "", **details: Any) -> Parameter:
    """A parameter above 0, such as a standard deviation or a rate, with a log link."""
    return replace(Parameter(name, meaning, LOG, bounds=(0, math.inf), slider=(0.2, 5)), **details)
