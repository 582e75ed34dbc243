"""Signal detection: two evidence distributions, cut by thresholds into ratings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

from dprime.engine.calculus import substitute
from dprime.engine.distributions import DISTRIBUTIONS, Distribution
from dprime.engine.expression import ONE, ZERO, Expr, sqrt
from dprime.models.definition import EVIDENCE, SWEEP, Definition, detection_trees
from dprime.models.parameters import LOG, DefaultPrior, Parameter
from dprime.models.thresholds import place

D = Parameter(
    "d",
    "sensitivity: d′, or d_a under unequal variances",
    prior=DefaultPrior(1, 1, 2.5, 1),
    slider=(-2, 4),
    is_sensitivity=True,
)
CRITERION = Parameter(
    "criterion",
    "the middle threshold, measured from the noise distribution",
    prior=DefaultPrior(0.5, 1.5, 1.5, 1),
    maps_responses=True,
    slider=(-4, 5),
)
BIAS = Parameter(
    "bias",
    "the middle threshold, measured from midway between the distributions",
    prior=DefaultPrior(0, 1.5, 1.5, 2),
    maps_responses=True,
)
SDRATIO = Parameter(
    "sdratio",
    "the signal distribution's scale, relative to the noise's",
    LOG,
    DefaultPrior(0, 0.3, 0.5, 2),
    bounds=(0, math.inf),
    held_at=1,
    slider=(0.41, 2.46),
    is_shape=True,
)

# The criterion at SWEEP: from +∞ to −∞, and slowest where the distributions lie.
SWEPT_CRITERION = 0.5 + 1.5 * (1 - 2 * SWEEP) / sqrt(SWEEP * (1 - SWEEP))


@dataclass(frozen=True)
class Evidence:
    """The distribution of evidence on one kind of trial."""

    distribution: Distribution
    location: Expr = ZERO
    scale: Expr = ONE

    def standardised(self, x: Expr) -> Expr:
        return (x - self.location) / self.scale

    def density(self, x: Expr) -> Expr:
        return self.distribution.density(self.standardised(x)) / self.scale

    def above(self, x: Expr) -> Expr:
        return self.distribution.survival(self.standardised(x))

    def ratings(self, thresholds: Sequence[Expr]) -> list[Expr]:
        edges = [None, *map(self.standardised, thresholds), None]
        return [self.distribution.between(lower, upper) for lower, upper in pairwise(edges)]


def separation(d: Expr) -> Expr:
    """The distance between the distributions in noise units, where `d` is in root-mean-square units."""
    return d * sqrt((1 + SDRATIO.symbol**2) / 2)


def signal_evidence(dist: str, d: Expr = D.symbol) -> Evidence:
    return Evidence(DISTRIBUTIONS[dist], separation(d), SDRATIO.symbol)


def detection(ratings: int, dist: str, threshold_type: str, location: str) -> Definition:
    """The standard model, which its relatives then alter."""
    noise, signal = Evidence(DISTRIBUTIONS[dist]), signal_evidence(dist)
    centre = BIAS if location == "bias" else CRITERION
    criterion = BIAS.symbol + signal.location / 2 if location == "bias" else CRITERION.symbol
    placement = place(threshold_type, criterion, ratings)
    return Definition(
        parameters=(D, centre, SDRATIO, *placement.parameters),
        trees=detection_trees(noise.ratings(placement.thresholds), signal.ratings(placement.thresholds)),
        ratings=ratings,
        thresholds=placement.thresholds,
        densities=(noise.density(EVIDENCE), signal.density(EVIDENCE)),
        roc=(noise.above(SWEPT_CRITERION), signal.above(SWEPT_CRITERION)),
        starts=2,
    )


def located(definition: Definition, location: str) -> Definition:
    """With the location "signal", the axis has its zero at the signal, and the noise lies d below it."""
    if location != "signal":
        return definition
    shift = {place: place + separation(D.symbol) for place in (*definition.thresholds, EVIDENCE)}
    criterion = replace(
        CRITERION,
        meaning="the middle threshold, measured from the signal distribution",
        prior=replace(CRITERION.prior, mean=-CRITERION.prior.mean),
        slider=(-5, 4),
    )
    assert definition.densities
    noise, signal = substitute(definition.densities, shift)
    return replace(
        definition,
        parameters=tuple(criterion if p is CRITERION else p for p in definition.parameters),
        trees=tuple(
            replace(tree, probabilities=substitute(tree.probabilities, shift)) for tree in definition.trees
        ),
        densities=(noise, signal),
        roc=definition.roc and cast(tuple[Expr, Expr], substitute(definition.roc, shift)),
    )


def with_free_parameter(definition: Definition, name: str) -> Definition:
    """The definition with a parameter that it held now free."""
    freed = (replace(p, held_at=None) if p.name == name else p for p in definition.parameters)
    return replace(definition, parameters=tuple(freed))
