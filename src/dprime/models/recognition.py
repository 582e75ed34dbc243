"""Detection with a second process beside it: recollection, or lapses of attention."""

from dataclasses import replace
from typing import Any

from dprime.engine.distributions import DISTRIBUTIONS
from dprime.engine.expression import Expr
from dprime.models.definition import EVIDENCE, Definition, detection_trees
from dprime.models.detection import SWEPT_CRITERION, Evidence, signal_evidence
from dprime.models.parameters import LOGIT, DefaultPrior, Parameter, probability

_SHARE: dict[str, Any] = {"link": LOGIT, "prior": DefaultPrior(0, 1, 1.5, 1), "is_shape": True}
RO = probability("Ro", "probability of recollecting an old item", start=0.25, is_sensitivity=True, **_SHARE)
RN = probability(
    "Rn",
    "probability of recollecting that an item is new",
    held_at=0,
    start=0.1,
    is_sensitivity=True,
    **_SHARE,
)
ATTENTION = probability("attention", "probability that a signal was attended", start=0.75, **_SHARE)
UNATTENDED = Parameter(
    "d_unattended", "sensitivity to unattended signals", held_at=0, slider=(-2, 4), is_shape=True
)


def dual_process(standard: Definition, dist: str) -> Definition:
    """Recollection gives the most confident correct rating; otherwise familiarity decides."""
    noise, signal = Evidence(DISTRIBUTIONS[dist]), signal_evidence(dist)
    old, new = RO.symbol, RN.symbol
    of_noise = [(1 - new) * rating for rating in noise.ratings(standard.thresholds)]
    of_signal = [(1 - old) * rating for rating in signal.ratings(standard.thresholds)]
    of_noise[0] += new
    of_signal[-1] += old
    return replace(
        standard.with_parameters(RO, RN),
        trees=detection_trees(of_noise, of_signal),
        densities=((1 - new) * noise.density(EVIDENCE), (1 - old) * signal.density(EVIDENCE)),
        roc=((1 - new) * noise.above(SWEPT_CRITERION), old + (1 - old) * signal.above(SWEPT_CRITERION)),
        starts=4,
        # Far below chance, recollection alone can give every hit.
        remote_starts=((("d", -12),), (("d", -2.5),)),
    )


def mixture(standard: Definition, dist: str) -> Definition:
    """Signals come from an attended or an unattended distribution."""
    noise, attended = Evidence(DISTRIBUTIONS[dist]), signal_evidence(dist)
    unattended = signal_evidence(dist, UNATTENDED.symbol)

    def mixed(first: Expr, second: Expr) -> Expr:
        return ATTENTION.symbol * first + (1 - ATTENTION.symbol) * second

    signal = map(mixed, attended.ratings(standard.thresholds), unattended.ratings(standard.thresholds))
    return replace(
        standard.with_parameters(ATTENTION, UNATTENDED),
        trees=detection_trees(noise.ratings(standard.thresholds), list(signal)),
        densities=(noise.density(EVIDENCE), mixed(attended.density(EVIDENCE), unattended.density(EVIDENCE))),
        roc=(
            noise.above(SWEPT_CRITERION),
            mixed(attended.above(SWEPT_CRITERION), unattended.above(SWEPT_CRITERION)),
        ),
        starts=16,  # a small attended share far out on either side can hold a maximum
    )
