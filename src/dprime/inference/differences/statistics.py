"""The tests on plain arrays. Leading axes are replicates, and a participant with a NaN is left out.

All are one test: contrasts of independent groups' means, with Satterthwaite's degrees of freedom.
"""

from collections.abc import Collection, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from dprime.tasks.measures.formulas import quietly

FEW_ITEMS = 30  # from here on, Hillis's degrees of freedom may take the items' variance as known
NEGLIGIBLE_BIAS = 0.35  # standard errors, at which a 5% test still rejects no more than 6.5%
_BIAS_MARGIN = 2  # for the error in an estimate of the bias
_NO_SPREAD = 1e-24


class TTest(NamedTuple):
    estimate: np.ndarray
    se: np.ndarray
    df: np.ndarray  # NaN for z
    statistic: np.ndarray
    p: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


class OverallTest(NamedTuple):
    statistic: np.ndarray
    df1: np.ndarray
    df2: np.ndarray  # NaN for χ²
    p: np.ndarray


def _trace(matrix: np.ndarray) -> np.ndarray:
    return np.trace(matrix, axis1=-2, axis2=-1)


def _squares(matrix: np.ndarray) -> np.ndarray:
    return (matrix**2).sum(axis=(-2, -1))


class Contrast(NamedTuple):
    """One or more contrasts, each zero under the null hypothesis."""

    estimate: np.ndarray  # (…, contrasts)
    covariance: np.ndarray  # (…, contrasts, contrasts)
    # Satterthwaite's denominator: the sum of each part's squared variance over its df. 0 if they are known.
    uncertainty: np.ndarray | float = 0.0

    @quietly
    def with_items(self, shared: np.ndarray, items: np.ndarray | float) -> "Contrast":
        """Adds the covariance that participants owe to their common items (Obuchowski & Rockette, 1995)."""
        sizes, axes = np.linalg.eigh(np.nan_to_num(shared))
        kept = sizes.clip(0)
        kept *= np.nan_to_num(sizes.sum(-1).clip(0) / kept.sum(-1))[..., None]
        shared = axes * kept[..., None, :] @ axes.swapaxes(-2, -1)
        own = np.where(items < FEW_ITEMS, _squares(shared) / np.maximum(items - 1, 1), 0)
        return Contrast(self.estimate, self.covariance + shared, np.maximum(self.uncertainty, own))

    @quietly
    def bias_margin(self, bias: np.ndarray) -> np.ndarray:
        """The most that the estimate may be off by; 0 where the bias is negligible."""
        return (
            _BIAS_MARGIN
            * bias
            * ((bias**2).sum(-1) / _trace(self.covariance) > NEGLIGIBLE_BIAS**2)[..., None]
        )

    @quietly
    def with_bias(self, bias: np.ndarray) -> "Contrast":
        """Counts a bias as error where it could pass for the effect, which one that opposes it cannot."""
        margin = self.bias_margin(bias) * ((bias * self.estimate).sum(-1) > 0)[..., None]
        added, share = margin[..., None] * margin[..., None, :], (margin**2).sum(-1) / _trace(self.covariance)
        return Contrast(self.estimate, self.covariance + added, self.uncertainty * (1 + share) ** 2)

    @quietly
    def _variance_and_df(self) -> tuple[np.ndarray, np.ndarray]:
        variance = _trace(self.covariance)
        variance = np.where(variance > _NO_SPREAD, variance, np.nan)
        return variance, variance**2 / self.uncertainty

    def t_test(self, level: float = 0.95) -> TTest:
        """Of a single contrast; z where its variance is known."""
        variance, df = self._variance_and_df()
        estimate, se = self.estimate[..., 0], np.sqrt(variance)
        statistic, reach = estimate / se, stdtrit(df, (1 + level) / 2) * se
        p, df = 2 * stdtr(df, -np.abs(statistic)), np.where(np.isinf(df), np.nan, df)
        return TTest(estimate, se, df, statistic, p, estimate - reach, estimate + reach)

    @quietly
    def f_test(self) -> OverallTest:
        """Of orthonormal contrasts, with Box's (1954) df, which need no sphericity or equal variances.

        Within one group that is Greenhouse and Geisser's test.
        """
        variance, df2 = self._variance_and_df()
        statistic, df1 = (self.estimate**2).sum(-1) / variance, variance**2 / _squares(self.covariance)
        return OverallTest(statistic, df1, df2, fdtrc(df1, df2, statistic))

    def chi2_test(self) -> OverallTest:
        """Wald's test, where the covariance is known."""
        covariance = np.nan_to_num(self.covariance)
        df = np.linalg.matrix_rank(covariance, hermitian=True)
        df = np.where(np.isfinite(self.covariance).all(axis=(-2, -1)) & (df > 0), df, np.nan)
        inverse = np.linalg.pinv(covariance, hermitian=True)
        statistic = np.einsum("...i,...ij,...j", self.estimate, inverse, self.estimate) + 0 * df
        return OverallTest(statistic, df, df * np.nan, chdtrc(df, statistic))


@quietly
def of_groups(scores: Sequence[np.ndarray]) -> Contrast:
    """The sum of independent groups' means. Each group's scores are (…, participants, contrasts)."""
    parts = []
    for own in scores:
        complete = np.isfinite(own).all(axis=-1, keepdims=True)
        size = complete.sum(axis=-2, keepdims=True)
        mean = np.where(complete, own, 0).sum(axis=-2, keepdims=True) / size
        apart = np.where(complete, own - mean, 0)
        covariance = apart.swapaxes(-2, -1) @ apart / (size * (size - 1))
        parts.append((mean[..., 0, :], covariance, _squares(covariance) / (size[..., 0, 0] - 1)))
    return Contrast(*(np.sum(part, axis=0) for part in zip(*parts, strict=True)))


def paired_t(level: np.ndarray, reference: np.ndarray, confidence: float = 0.95) -> TTest:
    """Of `level` less `reference`, with participants on the last axis."""
    return of_groups([(level - reference)[..., None]]).t_test(confidence)


def welch_t(level: np.ndarray, reference: np.ndarray, confidence: float = 0.95) -> TTest:
    """Of `level` less `reference`, with each group's participants on the last axis."""
    return of_groups([level[..., None], -reference[..., None]]).t_test(confidence)


def z_test(difference: np.ndarray, se: np.ndarray, confidence: float = 0.95) -> TTest:
    return Contrast(np.asarray(difference)[..., None], np.square(se)[..., None, None]).t_test(confidence)


def effect_weights(levels: Sequence[int], factors: Collection[int]) -> np.ndarray:
    """(conditions, contrasts): orthonormal contrasts for the effect of some factors, given by their places.

    `levels` has each factor's number of levels. In the order of conditions, the last factor varies fastest.
    """
    bases = (np.linalg.qr(np.ones((size, 1)), mode="complete")[0] for size in levels)
    return reduce(np.kron, (b[:, 1:] if place in factors else b[:, :1] for place, b in enumerate(bases)))
