"""The continuous dual-process model of ratings with remember, know and guess judgements."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from dprime.engine.bivariate import intervals, quadrants
from dprime.engine.distributions import NORMAL
from dprime.engine.expression import ONE, ZERO, Expr, exp, maximum, minimum, sqrt
from dprime.models.declaration import Size
from dprime.models.definition import EVIDENCE, Definition, detection_trees
from dprime.models.detection import BIAS, SWEPT_CRITERION, D, Evidence
from dprime.models.family import family
from dprime.models.parameters import DefaultPrior, Parameter
from dprime.models.thresholds import THRESHOLD_TYPES, place

DFAM = replace(D, name="dfam", meaning="mean familiarity of old items")
DREC = replace(D, name="drec", meaning="mean recollection of old items")
CRITERION = replace(BIAS, name="criterion", meaning="the summed evidence above which the answer is old")
SIGMAR = Parameter(
    "sigmar",
    "log SD of old items' recollection",
    prior=DefaultPrior(sd=0.5),
    held_at=0,
    slider=(-1, 1),
    is_shape=True,
)
RHO = Parameter(
    "rho",
    "correlation of familiarity and recollection, as its inverse tanh",
    prior=DefaultPrior(sd=0.5),
    is_shape=True,
    held_at=0,
    slider=(-1.5, 1.5),
)
# A guess needs summed evidence below rcrit + kcrit, so searches start where every rating can have guesses.
RCRIT = Parameter("rcrit", "the recollection above which an item is remembered", start=1, maps_responses=True)
KCRIT = Parameter("kcrit", "the familiarity up to which an answer is a guess", start=2, maps_responses=True)


@dataclass(frozen=True)
class _Memory:
    """Familiarity X and recollection Y on one kind of trial."""

    familiarity: Expr = ZERO
    recollection: Expr = ZERO
    spread: Expr = ONE  # of recollection

    @property
    def correlation(self) -> Expr:
        return 1 - 2 / (exp(2 * RHO.symbol) + 1)

    @property
    def strength(self) -> Evidence:
        """X + Y."""
        variance = 1 + self.spread * (self.spread + 2 * self.correlation)
        return Evidence(NORMAL, self.familiarity + self.recollection, sqrt(variance))

    def _beyond(
        self, limit: Expr, spread: Expr, other: Expr, sign: int
    ) -> Callable[[Expr, Expr | None], Expr]:
        """P(X or Y lies above or below its limit, and the strength between two cuts), all standardised.

        `spread` is its own SD, and `other` that of the other one.
        """
        scale = self.strength.scale
        correlation = sign * (spread + other * self.correlation) / scale
        residual = other * sqrt(1 - self.correlation**2) / scale

        def within(lower: Expr, upper: Expr | None) -> Expr:
            cuts = [lower] if upper is None else [lower, upper]
            return intervals([quadrants(sign * limit, cut, correlation, residual) for cut in cuts])[1]

        return within

    def judgements(self, lower: Expr, upper: Expr | None, guesses: bool) -> list[Expr]:
        """The probabilities of (guess,) know and remember, with a strength between two thresholds."""
        a, b = self.strength.standardised(lower), upper and self.strength.standardised(upper)
        limit = (RCRIT.symbol - self.recollection) / self.spread
        forgotten, remembered = (self._beyond(limit, self.spread, ONE, sign) for sign in (-1, 1))
        if not guesses:
            return [forgotten(a, b), remembered(a, b)]
        # Below the corner, X > kcrit implies Y ≤ rcrit; above it, Y ≤ rcrit implies X > kcrit.
        corner = maximum(self.strength.standardised(RCRIT.symbol + KCRIT.symbol), a)
        corner = corner if b is None else minimum(corner, b)
        familiar = self._beyond(KCRIT.symbol - self.familiarity, ONE, self.spread, 1)(a, corner)
        return [
            maximum(forgotten(a, corner) - familiar, 0),
            familiar + forgotten(corner, b),
            remembered(a, b),
        ]

    def answers(self, thresholds: tuple[Expr, ...], n_new: int, guesses: bool) -> list[Expr]:
        edges: list[Any] = [*thresholds[n_new - 1 :], None]
        by_rating = [self.judgements(lower, upper, guesses) for lower, upper in pairwise(edges)]
        by_judgement = [p for judgement in zip(*by_rating, strict=True) for p in judgement]
        return self.strength.ratings(thresholds)[:n_new] + by_judgement


def _scale_in(names: Collection[str]) -> dict[str, Any]:
    ratings: dict[str, set[str]] = {"new": set(), "guess": set(), "know": set(), "remember": set()}
    for name in names:
        if match := re.fullmatch(r"(?:.*:)?(new|guess|know|remember)\W?_?(\d+)", name.lower()):
            ratings[match[1]].add(match[2])
    old = ratings["guess"] | ratings["know"] | ratings["remember"]
    scale = {"n_new": len(ratings["new"]), "n_old": len(old)} if old and ratings["new"] else {}
    return scale | ({"guesses": True} if ratings["guess"] else {})


@family(
    "sdt_cdp",
    "Continuous dual process (remember/know)",
    "Wixted, J. T., & Mickes, L. (2010). A continuous dual-process model of remember/know judgments. "
    "Psychological Review, 117, 1025–1054.",
    choices={"threshold_type": tuple(THRESHOLD_TYPES), "guesses": (False, True)},
    selected_by={"kcrit": {"guesses": True}},
    sizes={
        "n_new": Size('the number of "new" ratings', 1, 10, 3),
        "n_old": Size('the number of "old" ratings', 1, 10, 3),
    },
    from_categories=_scale_in,
)
def sdt_cdp(
    n_new: int | None = None,
    n_old: int | None = None,
    threshold_type: str = "parsimonious",
    guesses: bool = False,
) -> Definition:
    """Familiarity plus recollection gives the rating; recollection alone decides on "remember"."""
    assert n_new is not None and n_old is not None
    placement = place(threshold_type, ZERO, n_new + n_old)
    middle = placement.thresholds[n_new - 1]
    thresholds = tuple(CRITERION.symbol + (ZERO if t is middle else t - middle) for t in placement.thresholds)
    noise, signal = _Memory(), _Memory(DFAM.symbol, DREC.symbol, exp(SIGMAR.symbol))
    judgements = ("guess", "know", "remember") if guesses else ("know", "remember")
    labels = [f"new{rating}" for rating in range(1, n_new + 1)]
    labels += [f"{judgement}{n_new + k}" for judgement in judgements for k in range(1, n_old + 1)]
    limits = (RCRIT, KCRIT) if guesses else (RCRIT,)
    return Definition(
        (DFAM, DREC, SIGMAR, RHO, CRITERION, *limits, *placement.parameters),
        detection_trees(
            noise.answers(thresholds, n_new, guesses), signal.answers(thresholds, n_new, guesses), labels
        ),
        thresholds=thresholds,
        densities=(noise.strength.density(EVIDENCE), signal.strength.density(EVIDENCE)),
        roc=(noise.strength.above(SWEPT_CRITERION), signal.strength.above(SWEPT_CRITERION)),
        starts=8 if guesses else 4,
    )
