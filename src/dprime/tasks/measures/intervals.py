"""Intervals of proportions."""

import numpy as np
from scipy.special import ndtri


def wilson_interval(rate: np.ndarray, trials: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """The score interval of a proportion (Wilson, 1927), which stays within 0 and 1."""
    with np.errstate(invalid="ignore", divide="ignore"):
        weight = ndtri((1 + level) / 2) ** 2 / trials
        centre, margin = rate + weight / 2, np.sqrt(weight * (rate * (1 - rate) + weight / 4))
        return np.clip((centre - margin) / (1 + weight), 0, rate), np.clip(
            (centre + margin) / (1 + weight), rate, 1
        )
