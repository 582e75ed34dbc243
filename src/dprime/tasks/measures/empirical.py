"""The empirical area, which reading needs too, and so stands apart from SciPy."""

import numpy as np


def empirical_area(noise: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """The chance that a signal trial is rated above a noise trial, ties counting half; on the last axis."""
    noise, signal = np.asarray(noise, float), np.asarray(signal, float)
    with np.errstate(invalid="ignore"):
        return (signal * (noise.cumsum(-1) - noise / 2)).sum(-1) / (noise.sum(-1) * signal.sum(-1))
