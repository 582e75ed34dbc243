"""Information criteria, compared: differences, weights and wins."""

from dataclasses import dataclass

import numpy as np

TIE = 1e-4  # on the scale of G²; the fits are no more exact than this


def weights(deviances: np.ndarray) -> np.ndarray:
    """Akaike or Schwarz weights, with models along the first axis. A model without a value has none."""
    with np.errstate(invalid="ignore"):
        relative = np.exp(-differences(deviances) / 2)
        return relative / np.nansum(relative, axis=0)


def tempered(deviances: np.ndarray, size: np.ndarray, effective: np.ndarray) -> np.ndarray:
    """Differences from the best model, divided by the design effect of the parameters in which they differ.

    For a model with as many parameters as the best, the mean design effect of its own stands in.
    """
    best = np.nan_to_num(deviances, nan=np.inf).argmin(axis=0)[None]
    gained, charged = (part - np.take_along_axis(part, best, axis=0) for part in (size, effective))
    with np.errstate(invalid="ignore", divide="ignore"):
        return differences(deviances) / np.fmax(np.where(gained, charged / gained, effective / size), 1)


def differences(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return values - np.fmin.reduce(values, axis=0)


@dataclass(frozen=True, eq=False)
class Contest:
    """Which model is best in each group, by one criterion."""

    best: np.ndarray  # (models, groups); none in a group where a fit failed or a value is missing

    @property
    def wins(self) -> np.ndarray:
        return self.best[:, self.best.sum(axis=0) == 1].sum(axis=1)

    @property
    def ties(self) -> int:
        return int((self.best.sum(axis=0) > 1).sum())

    @property
    def undecided(self) -> int:
        return int((~self.best.any(axis=0)).sum())


def contest(deviances: np.ndarray, failed: np.ndarray) -> Contest:
    """A model with no value in any group takes no part."""
    missing = np.isnan(deviances)
    spoilt = (failed | missing)[~missing.all(axis=1)].any(axis=0)
    return Contest((differences(deviances) < TIE) & ~spoilt)
