"""Theories of confidence. The answer follows equal-variance detection, and a second variable the confidence.

Each theory is written for one answer, with both axes running from the criterion towards that answer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from dprime.engine.bivariate import Split, intervals, quadrants
from dprime.engine.calculus import expand
from dprime.engine.distributions import NORMAL
from dprime.engine.expression import ZERO, Expr, Operand, Operation, exp, if_less, log, maximum, minimum, sqrt
from dprime.errors import InputError
from dprime.models.definition import SWEEP, Definition, detection_trees
from dprime.models.detection import BIAS, CRITERION, D
from dprime.models.family import MIDWAY, Family, family
from dprime.models.metacognition import CONVENTIONS
from dprime.models.parameters import LOGIT, SOFTPLUS, DefaultPrior, Parameter, probability
from dprime.models.quadrature import means
from dprime.models.thresholds import place

_NO_VARIANCE = 1e-24  # stands for 0, where confidence is a function of the evidence alone


def _amount(name: str, meaning: str, mean: float = 0.5, most: float = 20.0) -> Parameter:
    """Where confidence is unrelated to the answer, a fit would run on for ever; it stops at `most`."""
    prior = DefaultPrior(mean, 1, 1, 2)
    return Parameter(name, meaning, SOFTPLUS, prior, (0, most), slider=(0, 2.5), is_shape=True)


SIGMA = _amount("sigma", "SD of the noise that confidence adds to the evidence")
LOG_SIGMA = _amount("sigma", "SD of the log of the noise that scales the confidence thresholds", -0.5, 3)
W = probability("w", "the weight of the stimulus's visibility in confidence", link=LOGIT, is_shape=True)
A = _amount("a", "the time for which evidence accumulates after the answer, relative to that before", 0)
M = _amount("m", "the sensitivity of the evidence for confidence, relative to d")
# The slope by an SD is zero at 0, so a search that overshoots to there stays, unless it began near.
_FURTHER_STARTS = {SIGMA: (0.3, 20), LOG_SIGMA: (0.3, 3), A: (0.3, 20), M: (20,)}


@dataclass(frozen=True)
class _Trial:
    """One stimulus and one answer."""

    agreement: Operand  # 1 if the answer is right, and −1 if it is wrong
    bias: Expr  # the criterion's distance from the midpoint, towards the answer

    @property
    def stimulus(self) -> Expr:
        """The mean of the evidence, from the midpoint."""
        return self.agreement * D.symbol / 2

    def normal(self, mean: Expr, loading: Operand, variance: Operand, threshold: Expr) -> Split:
        """Where confidence has that mean, that slope on the evidence, and that variance of its own."""
        own = ZERO + variance + _NO_VARIANCE
        scale = sqrt(loading * loading + own)
        cut = (threshold + self.bias - mean) / scale
        return quadrants(self.bias - self.stimulus, cut, loading / scale, sqrt(own) / scale)


# The probability of the answer, with confidence below and above a threshold.
Theory = Callable[[_Trial, Expr], Split]


def _gaussian_noise(trial: _Trial, threshold: Expr) -> Split:
    return trial.normal(trial.stimulus, 1, SIGMA.symbol**2, threshold)


def _evidence_and_visibility(trial: _Trial, threshold: Expr) -> Split:
    w = W.symbol
    return trial.normal((1 - w) * trial.stimulus + w * D.symbol, 1 - w, SIGMA.symbol**2, threshold)


def _accumulation(trial: _Trial, threshold: Expr) -> Split:
    return trial.normal((1 + A.symbol) * trial.stimulus, 1, A.symbol, threshold)


def _independent(trial: _Trial, threshold: Expr) -> Split:
    return trial.normal(M.symbol * trial.stimulus, 0, 1, threshold)


def _congruent_evidence(trial: _Trial, threshold: Expr) -> Split:
    return trial.normal((1 + trial.agreement) * D.symbol / 4, 0.5, 0.25, threshold)


def _over_noise(
    mean: Expr, threshold: Expr, sigma: Expr, functions: Callable[[Expr, Expr], list[Expr]]
) -> list[Expr]:
    """The means of functions of a standard normal and of the lognormal factor that it gives."""
    reach, spread = maximum(mean, 1), maximum(sigma, 1e-9)
    crossing = (
        log(reach / maximum(threshold, 1e-200)) / spread + spread / 2
    )  # where the threshold passes the evidence
    centre = minimum(maximum(crossing, -7), 7)
    width = minimum(1.5 / (spread * reach), 4)
    return means(
        NORMAL, lambda z: functions(z, exp(sigma * (z - sigma / 2))), (-7.5, 7.5), centre, width, count=64
    )


def _lognormal_side(sign: int) -> Operation:
    """P(X > 0 and sign·X > sign·threshold·ε), for X ~ N(mean, 1)."""

    def value(mean: Expr, threshold: Expr, sigma: Expr) -> Expr:
        side = NORMAL.survival if sign > 0 else partial(NORMAL.interval, -mean)
        return expand(_over_noise(mean, threshold, sigma, lambda _, noise: [side(threshold * noise - mean)]))[
            0
        ]

    def partials(_: Expr, mean: Expr, threshold: Expr, sigma: Expr) -> tuple[Expr, ...]:
        def slopes(z: Expr, noise: Expr) -> list[Expr]:
            height = NORMAL.density(threshold * noise - mean)
            return [height, height * noise, height * noise * (z - sigma)]

        by_mean, by_threshold, by_sigma = _over_noise(mean, threshold, sigma, slopes)
        by_mean = by_mean if sign > 0 else NORMAL.density(mean) - by_mean
        return by_mean, -sign * by_threshold, -sign * threshold * by_sigma

    return Operation(f"lognormal_{'above' if sign > 0 else 'below'}", expand=value, partials=partials)


_LOGNORMAL_SIDES = (_lognormal_side(-1), _lognormal_side(1))


def _lognormal(trial: _Trial, threshold: Expr) -> Split:
    return Split(
        *(side(trial.stimulus - trial.bias, threshold, LOG_SIGMA.symbol) for side in _LOGNORMAL_SIDES)
    )


def _distances(ratings: int, may_cross: bool) -> tuple[list[Parameter], list[Expr], list[Expr]]:
    """The thresholds' parameters, and their distances from the criterion for "no" and for "yes", outwards."""
    gaps, half = place("log_distance", ZERO, ratings).parameters, ratings // 2 - 1
    sides = {"no": list(gaps[:half][::-1]), "yes": list(gaps[half:])}
    for answer, side in sides.items() if may_cross and half else ():
        meaning = f'how far the first confidence threshold of "{answer}" lies beyond the criterion'
        prior = DefaultPrior(0.3, 1.5, 1, 1)
        side[0] = Parameter(f"first_{answer}", meaning, prior=prior, maps_responses=True, slider=(-2, 3))
    no, yes = (
        list(accumulate(exp(p.symbol) if p.is_log_width else p.symbol for p in side))
        for side in sides.values()
    )
    return [*sides["no"][::-1], *sides["yes"]], no, yes


def _roc(theory: Theory, bias: Expr, may_cross: bool) -> tuple[Expr, Expr]:
    """The first half of the sweep moves a threshold of "yes", and the second one of "no"."""
    answer = if_less(SWEEP, 0.5, 1, -1)
    left = maximum(abs(1 - 2 * SWEEP), 1e-12)
    distance = (2 * left - 1 if may_cross else left) / sqrt(left * (1 - left))
    distance = 1.5 * distance if may_cross else 2 * distance * sqrt(left)
    noise, signal = (theory(_Trial(s * answer, answer * bias), distance).above for s in (-1, 1))
    return if_less(0, answer, noise, 1 - noise), if_less(0, answer, signal, 1 - signal)


def _define(
    theory: Theory, own: tuple[Parameter, ...], ratings: int, location: str, may_cross: bool
) -> Definition:
    if ratings % 2:
        raise InputError(
            f"A model of confidence needs an even number of ratings, half for each answer, not {ratings}."
        )
    centre = BIAS if location == "bias" else CRITERION
    criterion = BIAS.symbol + D.symbol / 2 if location == "bias" else CRITERION.symbol
    placing, no, yes = _distances(ratings, may_cross)
    below, above = [criterion - distance for distance in no], [criterion + distance for distance in yes]
    bias = criterion - D.symbol / 2  # by way of the thresholds, for which a user may give numbers

    def confidence(stimulus: int, answer: int, thresholds: list[Expr]) -> list[Expr]:
        trial = _Trial(stimulus * answer, answer * bias)
        splits = [theory(trial, answer * (threshold - criterion)) for threshold in thresholds]
        return intervals(splits) if splits else [NORMAL.survival(trial.bias - trial.stimulus)]

    noise, signal = (confidence(s, -1, below)[::-1] + confidence(s, 1, above) for s in (-1, 1))
    return Definition(
        (D, centre, *own, *placing),
        detection_trees(noise, signal),
        ratings=ratings,
        thresholds=(*below[::-1], criterion, *above),
        roc=_roc(theory, bias, may_cross),
        confidence_only=tuple(parameter.name for parameter in own),
        starts=2,
        remote_starts=tuple(((p.name, x),) for p in own for x in _FURTHER_STARTS.get(p, ())),
    )


def _family(
    name: str,
    title: str,
    summary: str,
    citation: str,
    theory: Theory,
    *own: Parameter,
    may_cross: bool = True,
) -> Family:
    def define(n_ratings: int | None = None, location: str = "bias") -> Definition:
        assert n_ratings is not None
        return _define(theory, own, n_ratings, location, may_cross)

    define.__name__, define.__qualname__, define.__doc__ = name, name, summary
    return family(
        name,
        title,
        citation,
        choices={"location": ("bias", "criterion")},
        selected_by={MIDWAY: {"location": "bias"}, CRITERION.name: {"location": "criterion"}},
        with_shared_class="Use evsd, uvsd or dpsd; or measures, which treats each level apart.",
    )(define)


_RAUSCH_2018 = (
    "Rausch, M., Hellmann, S., & Zehetleitner, M. (2018). Confidence in masked orientation judgments is "
    "informed by both evidence and visibility. Attention, Perception, & Psychophysics, 80, 134–154."
)
gn = _family(
    "gn",
    "Confidence with Gaussian noise",
    "Confidence reads the evidence for the answer, with noise added.",
    "Maniscalco, B., & Lau, H. (2016). The signal processing architecture underlying subjective reports of "
    "sensory awareness. Neuroscience of Consciousness, 2016, niw002.",
    _gaussian_noise,
    SIGMA,
)
wev = _family(
    "wev",
    "Weighted evidence and visibility",
    "Confidence weighs the evidence for the answer against how visible the stimulus was, with noise added.",
    _RAUSCH_2018,
    _evidence_and_visibility,
    SIGMA,
    W,
)
pda = _family(
    "pda",
    "Post-decisional accumulation",
    "Evidence goes on accumulating after the answer, and confidence reads the total.",
    _RAUSCH_2018,
    _accumulation,
    A,
)
ig = _family(
    "ig",
    "Independent Gaussian confidence",
    "Confidence reads a second sample of evidence, independent of the one that gave the answer.",
    "Rausch, M., & Zehetleitner, M. (2017). Should metacognition be measured by logistic regression? "
    "Consciousness and Cognition, 49, 291–312.",
    _independent,
    M,
)
rce = _family(
    "rce",
    "Response-congruent evidence",
    "The answer weighs the evidence for both stimuli, and confidence only that for the chosen one.",
    "Peters, M. A. K., Thesen, T., Ko, Y. D., et al. (2017). Perceptual confidence neglects "
    "decision-incongruent evidence in the brain. Nature Human Behaviour, 1, 0139.",
    _congruent_evidence,
)
logn = _family(
    "logn",
    "Confidence with lognormal noise",
    "The confidence thresholds vary over trials, the more so the farther they lie from the criterion.",
    "Shekhar, M., & Rahnev, D. (2021). The nature of metacognitive inefficiency in perceptual decision "
    "making. Psychological Review, 128, 45–70.",
    _lognormal,
    LOG_SIGMA,
    may_cross=False,
)

FAMILIES: tuple[Family, ...] = (gn, wev, pda, ig, rce, logn)
# What `compare` tries where strength varies, which is what tells theories of confidence apart.
RIVALS = (
    "evsd",
    *(f"metad; metad_criterion = {convention}" for convention in CONVENTIONS),
    *(one.name for one in FAMILIES),
)
