"""The upper tail of χ²."""

import numpy as np


def upper_tail(statistic: np.ndarray, df: np.ndarray) -> np.ndarray:
    """NaN where there are no degrees of freedom."""
    from scipy.special import chdtrc

    return np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), np.nan)
