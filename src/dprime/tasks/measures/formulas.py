"""The measures of one pair of rates, or of an accuracy, as functions of arrays that broadcast."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from dprime.errors import InputError, unknown

CORRECTIONS = ("none", "auto", "loglinear", "half")
quietly = np.errstate(divide="ignore", invalid="ignore", over="ignore")


def as_counts(values: ArrayLike) -> np.ndarray:
    counts = np.asarray(values, float)
    if (counts < 0).any():
        raise InputError(f"Counts cannot be negative, and one is {counts[counts < 0][0]:g}.")
    return counts


def as_rates(values: ArrayLike) -> np.ndarray:
    shares = np.asarray(values, float)
    if (outside := (shares < 0) | (shares > 1)).any():
        raise InputError(
            f"A rate lies between 0 and 1, and one is {shares[outside][0]:g}. `rates` takes counts."
        )
    return shares


def _z(rate: ArrayLike) -> np.ndarray:
    return ndtri(as_rates(rate))


def _density(z: np.ndarray) -> np.ndarray:
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


@quietly
def proportion(yes: ArrayLike, no: ArrayLike, correction: str = "none") -> np.ndarray:
    """The share of `yes`, with one of the corrections that `rates` describes."""
    if correction not in CORRECTIONS:
        raise unknown("correction", correction, CORRECTIONS)
    yes, no = as_counts(yes), as_counts(no)
    trials = np.where(yes + no > 0, yes + no, np.nan)
    if correction == "half":
        return np.where(yes == 0, 0.5, np.where(no == 0, trials - 0.5, yes)) / trials
    added = (correction == "loglinear") | ((correction == "auto") & (yes * no == 0))
    return (yes + 0.5 * added) / (trials + added)


def rates(
    hits: ArrayLike,
    misses: ArrayLike,
    false_alarms: ArrayLike,
    correct_rejections: ArrayLike,
    correction: str = "none",
) -> tuple[np.ndarray, np.ndarray]:
    """The hit rate and the false-alarm rate; NaN for a class without trials.

    "loglinear" adds 0.5 to every count (Hautus, 1995), and "auto" to the four counts of those tables that
    hold a 0. "half" moves a rate of 0 or 1 by 1/(2N) (Macmillan & Kaplan, 1985).
    """
    pairs = (hits, misses), (false_alarms, correct_rejections)
    first, second = (proportion(*pair, "none" if correction == "auto" else correction) for pair in pairs)
    if correction == "auto":
        extreme = (first % 1 == 0) | (second % 1 == 0)
        first, second = (
            np.where(extreme, proportion(*pair, "loglinear"), rate)[()]
            for pair, rate in zip(pairs, (first, second), strict=True)
        )
    return first, second


@quietly
def dprime(hit_rate: ArrayLike, false_alarm_rate: ArrayLike) -> np.ndarray:
    """d′ = z(H) − z(F)."""
    return _z(hit_rate) - _z(false_alarm_rate)


@quietly
def c(hit_rate: ArrayLike, false_alarm_rate: ArrayLike) -> np.ndarray:
    """The criterion from midway between the distributions, −(z(H) + z(F))/2. Positive is conservative."""
    return -(_z(hit_rate) + _z(false_alarm_rate)) / 2 + 0.0


@quietly
def c_prime(hit_rate: ArrayLike, false_alarm_rate: ArrayLike) -> np.ndarray:
    """The relative criterion c/d′."""
    sensitivity = dprime(hit_rate, false_alarm_rate)
    return c(hit_rate, false_alarm_rate) / np.where(sensitivity == 0, np.nan, sensitivity)


@quietly
def beta(hit_rate: ArrayLike, false_alarm_rate: ArrayLike) -> np.ndarray:
    """The likelihood ratio at the criterion, exp(c·d′)."""
    return np.exp((_z(false_alarm_rate) ** 2 - _z(hit_rate) ** 2) / 2)


@quietly
def z_se(rate: ArrayLike, trials: ArrayLike) -> np.ndarray:
    """The standard error of z(rate), by the delta method."""
    rate = as_rates(rate)
    return np.sqrt(rate * (1 - rate) / as_counts(trials)) / _density(ndtri(rate))


def dprime_se(
    hit_rate: ArrayLike, false_alarm_rate: ArrayLike, signal_trials: ArrayLike, noise_trials: ArrayLike
) -> np.ndarray:
    """The standard error of d′ (Gourevitch & Galanter, 1967). That of c is half as large."""
    return np.hypot(z_se(hit_rate, signal_trials), z_se(false_alarm_rate, noise_trials))


@quietly
def a_prime(hit_rate: ArrayLike, false_alarm_rate: ArrayLike) -> np.ndarray:
    """A′ (Pollack & Norman, 1964), mirrored below chance (Aaronson & Watts, 1987)."""
    hit, alarm = as_rates(hit_rate), as_rates(false_alarm_rate)
    gap = hit - alarm
    return 0.5 + gap * (1 + np.abs(gap)) / (4 * np.maximum(hit, alarm) * (1 - np.minimum(hit, alarm)))


@quietly
def b_double_prime(hit_rate: ArrayLike, false_alarm_rate: ArrayLike) -> np.ndarray:
    """B″ (Grier, 1971), mirrored below chance (Aaronson & Watts, 1987). Positive is conservative."""
    hit, alarm = as_rates(hit_rate), as_rates(false_alarm_rate)
    of_hits, of_alarms = hit * (1 - hit), alarm * (1 - alarm)
    return np.where(hit < alarm, -1, 1) * (of_hits - of_alarms) / (of_hits + of_alarms)


def pr(hit_rate: ArrayLike, false_alarm_rate: ArrayLike) -> np.ndarray:
    """Two-high-threshold sensitivity, H − F (Snodgrass & Corwin, 1988)."""
    return as_rates(hit_rate) - as_rates(false_alarm_rate)


@quietly
def br(hit_rate: ArrayLike, false_alarm_rate: ArrayLike) -> np.ndarray:
    """Two-high-threshold bias, F/(1 − Pr). Above 0.5 is liberal."""
    return as_rates(false_alarm_rate) / (1 - pr(hit_rate, false_alarm_rate))


@quietly
def d_a(hit_rate: ArrayLike, false_alarm_rate: ArrayLike, sdratio: ArrayLike = 1) -> np.ndarray:
    """d_a from one point of an ROC whose z-slope, 1/sdratio, is known."""
    ratio = np.asarray(sdratio, float)
    if (ratio <= 0).any():
        raise InputError("sdratio is a ratio of standard deviations, so it is above 0.")
    return (ratio * _z(hit_rate) - _z(false_alarm_rate)) / np.sqrt((1 + ratio**2) / 2)


def a_z(sensitivity: ArrayLike) -> np.ndarray:
    """The area under a binormal ROC with this d_a."""
    return ndtr(np.asarray(sensitivity, float) / np.sqrt(2))


def two_interval_dprime(first_when_first: ArrayLike, first_when_second: ArrayLike) -> np.ndarray:
    """d′ from the rates of answering "first" with the signal in the first and in the second interval."""
    return dprime(first_when_first, first_when_second) / np.sqrt(2)


@quietly
def mafc_dprime(accuracy: ArrayLike, alternatives: int = 2) -> np.ndarray:
    """The d′ at which an unbiased observer picks the signal from among `alternatives` with this accuracy."""
    from dprime.models.choice import sdt_mafc

    model, target = sdt_mafc(m=alternatives), _z(accuracy)
    aim = np.where(np.isfinite(target), target, 0)

    def probit(d: np.ndarray) -> np.ndarray:
        right, wrong = np.moveaxis(model.probabilities(d=d), -1, 0)
        return np.where(right < wrong, ndtri(right), -ndtri(wrong))

    # On the probit scale accuracy is nearly linear in d′, so Newton's method needs few steps.
    d = np.sqrt(2) * (aim - ndtri(1 / alternatives))
    for _ in range(20):
        here, nearby = probit(np.stack([d, d + 1e-5]))
        step = (aim - here) * 1e-5 / (nearby - here)
        d = d + step
        if not (np.abs(step) > 1e-10).any():
            break
    return np.where(np.isfinite(target), d, target)[()]
