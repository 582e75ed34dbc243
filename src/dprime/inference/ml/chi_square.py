"""The upper tail of χ²."""

import numpy as np


def upper_tail(statistic: np.ndarray, df: np.ndarray) -> np.ndarray:
    """NaN where there are no degrees of freedom."""
    if not np.any(df > 0):  # a saturated fit is quicker than the import
        return np.full(np.broadcast(statistic, df).shape, np.nan)
    from scipy.special import chdtrc

    return np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), np.nan)


def scaled_tail(statistic: float, mean: float, variance: float) -> float:
    """Of the multiple of a χ² that has this mean and variance (Satterthwaite)."""
    from scipy.special import chdtrc

    return float(chdtrc(2 * mean**2 / variance, 2 * mean * statistic / variance))
