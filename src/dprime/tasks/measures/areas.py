"""Areas under empirical ROCs, of ratings and of confidence, as functions of arrays."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from dprime.checks import checked_level
from dprime.errors import InputError
from dprime.tasks.measures.empirical import empirical_area
from dprime.tasks.measures.formulas import as_counts, as_rates, quietly


def as_classes(noise: ArrayLike, signal: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    noise, signal = np.atleast_1d(as_counts(noise), as_counts(signal))
    if noise.shape[-1] != signal.shape[-1]:
        raise InputError(f"The classes have {noise.shape[-1]} and {signal.shape[-1]} ratings, not as many.")
    return noise, signal


def area(noise: ArrayLike, signal: ArrayLike) -> np.ndarray:
    """The area under the empirical ROC. Counts run along the last axis, from sure noise to sure signal."""
    return empirical_area(*as_classes(noise, signal))


@quietly
def area_se(noise: ArrayLike, signal: ArrayLike) -> np.ndarray:
    """The standard error of the empirical area (DeLong, DeLong & Clarke-Pearson, 1988)."""
    noise, signal = as_classes(noise, signal)
    variance, estimate = 0.0, area(noise, signal)[..., None]
    for own, other, mean in ((signal, noise, estimate), (noise, signal, 1 - estimate)):
        beaten = (other.cumsum(-1) - other / 2) / other.sum(-1, keepdims=True)
        trials = own.sum(-1)
        variance += (own * (beaten - mean) ** 2).sum(-1) / np.where(trials > 1, trials * (trials - 1), np.nan)
    return np.sqrt(variance)


def area_interval(noise: ArrayLike, signal: ArrayLike, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
    """An interval for the empirical area, symmetric on the logit scale; NaN where its standard error is 0."""
    return logit_interval(area(noise, signal), area_se(noise, signal), level)


@quietly
def logit_interval(estimate: np.ndarray, se: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    reach = normal_quantile(level) * np.where(se > 0, se, np.nan) / (estimate * (1 - estimate))
    return expit(logit(estimate) - reach), expit(logit(estimate) + reach)


def normal_quantile(level: float) -> float:
    """How many standard errors an interval of this level reaches to each side."""
    checked_level(level)
    return NormalDist().inv_cdf((1 + level) / 2)


def confidence_counts(noise: ArrayLike, signal: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """From an even number of ratings, the counts of errors and of correct answers from least to most sure."""
    noise, signal = as_classes(noise, signal)
    half, odd = divmod(noise.shape[-1], 2)
    if odd:
        raise InputError(
            f"Confidence needs an even number of ratings, half for each answer, not {2 * half + 1}."
        )
    return noise[..., half:] + signal[..., half - 1 :: -1], noise[..., half - 1 :: -1] + signal[..., half:]


def type2_area(correct: ArrayLike, confidence: ArrayLike) -> np.ndarray:
    """The chance that a correct answer is held with more confidence than an error, from single trials."""
    right, sure = (np.ravel(one) for one in np.broadcast_arrays(as_rates(correct), confidence))
    if np.isnan(sure).any() or (right % 1 != 0).any():
        raise InputError("Each trial needs a confidence, and 1 or 0 for whether it was correct.")
    place = np.unique(sure, return_inverse=True)[1]
    return area(np.bincount(place, 1 - right), np.bincount(place, right))
