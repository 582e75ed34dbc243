"""Threshold models: a trial ends in a detect state or in a guess."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dprime.engine.expression import ONE, ZERO, Expr, if_less, maximum, minimum, total
from dprime.errors import InputError
from dprime.models.branches import with_branches
from dprime.models.definition import SWEEP, Definition, Tree, detection_trees
from dprime.models.family import family
from dprime.models.parameters import SIGNED_PROBIT, Parameter, probability

GUESS = probability("g", "probability of guessing yes", maps_responses=True)
SNODGRASS_AND_CORWIN = (
    "Snodgrass, J. G., & Corwin, J. (1988). Pragmatics of measuring recognition memory: Applications to "
    "dementia and amnesia. Journal of Experimental Psychology: General, 117, 34–50."
)
_APART = (
    "Use ght, which detects each class at a rate of its own. With yes/no answers it also needs bias "
    'conditions, or the shared class held: "dn = 0" where that is the noise, "ds = 0" where it is the signal.'
)


def _trees(noise: Sequence[Expr], signal: Sequence[Expr]) -> tuple[Tree, ...]:
    return tuple(map(with_branches, detection_trees(noise, signal)))


def _rates(counts: np.ndarray) -> dict[str, np.ndarray]:
    yes = counts[..., 1] / counts.sum(axis=-1)
    return {"p_hit": yes[..., 1], "p_fa": yes[..., 0]}


def _one_threshold_estimates(counts: np.ndarray) -> dict[str, np.ndarray]:
    hit, false_alarm = _rates(counts).values()
    pooled = counts[..., 1].sum(axis=-1) / counts.sum(axis=(-2, -1))
    return {
        "d": np.maximum((hit - false_alarm) / (1 - false_alarm), 0),
        "g": np.where(hit < false_alarm, pooled, false_alarm),
    }


@family("binomial", "Hit and false-alarm rates", "", closed_form=_rates)
def binomial() -> Definition:
    """No theory: one free rate for each class."""
    hit, false_alarm = probability("p_hit", "hit rate"), probability("p_fa", "false-alarm rate")
    trees = _trees([1 - false_alarm.symbol, false_alarm.symbol], [1 - hit.symbol, hit.symbol])
    return Definition((hit, false_alarm), trees, ratings=2, starts=1)


def _chain(prefix: str, meaning: str, levels: int) -> tuple[list[Parameter], list[Expr]]:
    """Shares of some levels, as a chain of choices to stop at each in turn; they start equal."""
    stops = [
        probability(f"{prefix}{k}", meaning.format(k), maps_responses=True, start=1 / (levels - k + 1))
        for k in range(1, levels)
    ]
    shares, going_on = [], ONE
    for stop in stops:
        shares.append(going_on * stop.symbol)
        going_on *= 1 - stop.symbol
    return stops, [*shares, going_on]


def _polyline(ratings: Sequence[Expr]) -> Expr:
    """The share of ratings above a cut that SWEEP moves down the scale."""
    position = SWEEP * len(ratings)
    return total(share * minimum(maximum(position - k, 0), 1) for k, share in enumerate(reversed(ratings)))


def _high_threshold(
    ratings: int | None, parameters: tuple[Parameter, ...], signal_seen: Expr, noise_seen: Expr
) -> Definition:
    if not ratings or ratings % 2:
        raise InputError(
            f"A threshold model needs an even number of ratings, half for each answer, not {ratings}."
        )
    half, g = ratings // 2, GUESS.symbol
    stops = "probability that {} stops at step {{}}, going from the {}"
    sure, detected = _chain("sure", stops.format("a detection", "highest confidence down"), half)
    yes, guessed_yes = _chain("guess_yes", stops.format("a yes guess", "lowest confidence up"), half)
    no, guessed_no = _chain("guess_no", stops.format("a no guess", "lowest confidence up"), half)
    guessed = [(1 - g) * share for share in reversed(guessed_no)] + [g * share for share in guessed_yes]

    def answers(seen: Expr, when_seen: list[Expr]) -> list[Expr]:
        return [seen * a + (1 - seen) * b for a, b in zip(when_seen, guessed, strict=True)]

    noise = answers(noise_seen, detected + [ZERO] * half)
    signal = answers(signal_seen, [ZERO] * half + detected[::-1])
    over_guesses = ((1 - noise_seen) * SWEEP, signal_seen + (1 - signal_seen) * SWEEP)
    return Definition(
        (*parameters, GUESS, *sure, *yes, *no),
        _trees(noise, signal),
        ratings=ratings,
        roc=over_guesses if ratings == 2 else (_polyline(noise), _polyline(signal)),
        starts=4 if ratings == 2 else 12,
    )


@family(
    "1ht",
    "One high threshold",
    "Blackwell, H. R. (1953). Psychophysical thresholds: Experimental studies of methods of measurement. "
    "University of Michigan Press.",
    closed_form=_one_threshold_estimates,
    with_shared_class=_APART,
)
def one_high_threshold() -> Definition:
    """A signal is detected or not; noise never is. Without detection, the answer is a guess."""
    detect = probability("d", "probability of detecting a signal", is_sensitivity=True)
    return replace(_high_threshold(2, (detect,), detect.symbol, ZERO), starts=2)


@family("2ht", "Two high thresholds", SNODGRASS_AND_CORWIN, with_shared_class=_APART)
def two_high_threshold(n_ratings: int | None = None) -> Definition:
    """Signal and noise are each detected, equally often. Without detection, the answer is a guess."""
    detect = probability(
        "d", "probability of detecting a signal, and of detecting noise", is_sensitivity=True
    )
    return _high_threshold(n_ratings, (detect,), detect.symbol, detect.symbol)


@family("ght", "General high threshold", SNODGRASS_AND_CORWIN)
def general_high_threshold(n_ratings: int | None = None) -> Definition:
    """Signal and noise are each detected, at rates of their own. Without detection, the answer is a guess."""
    signal = probability("ds", "probability of detecting a signal", is_sensitivity=True)
    noise = probability("dn", "probability of detecting noise", is_sensitivity=True)
    return _high_threshold(n_ratings, (signal, noise), signal.symbol, noise.symbol)


def _shifted(state: Expr, bias: Expr) -> list[Expr]:
    """No and yes, where a share of one state's trials is given the other state's answer."""
    return [
        if_less(bias, 0, (1 - state) + -bias * state, (1 - state) * (1 - bias)),
        if_less(bias, 0, (1 + bias) * state, state + (1 - state) * bias),
    ]


@family(
    "luce",
    "Low threshold",
    "Luce, R. D. (1963). A threshold theory for simple detection experiments. "
    "Psychological Review, 70, 61–79.",
)
def luce() -> Definition:
    """Noise, too, can pass the threshold. Bias turns some of one state's answers into the other answer."""
    signal = probability(
        "ps", "probability that a signal passes the threshold", start=0.7, is_sensitivity=True
    )
    noise = probability("pn", "probability that noise passes the threshold", start=0.3, is_sensitivity=True)
    bias = Parameter(
        "b",
        "bias, from always no (−1) to always yes (1)",
        SIGNED_PROBIT,
        bounds=(-1, 1),
        maps_responses=True,
        slider=(-1, 1),
    )
    return Definition(
        (signal, noise, bias),
        detection_trees(_shifted(noise.symbol, bias.symbol), _shifted(signal.symbol, bias.symbol)),
        ratings=2,
        roc=(_shifted(noise.symbol, 2 * SWEEP - 1)[1], _shifted(signal.symbol, 2 * SWEEP - 1)[1]),
        starts=32,  # each bias has a corner at 0, and each side of it can hold a maximum
    )
