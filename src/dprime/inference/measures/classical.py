"""The classical measures as functions of arrays that broadcast: `dprime.classical`.

What is undefined is NaN, and what is unbounded is infinite. Nothing is corrected unless it is asked for.
Counts of ratings run along the last axis, from sure noise to sure signal.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dprime.errors import InputError
from dprime.inference.measures.fitting import fit_rows
from dprime.tasks.measures import counted, fitted
from dprime.tasks.measures.areas import area, area_interval, area_se, as_classes, type2_area
from dprime.tasks.measures.formulas import (
    a_prime,
    a_z,
    b_double_prime,
    beta,
    br,
    c,
    c_prime,
    d_a,
    dprime,
    dprime_se,
    mafc_dprime,
    pr,
    rates,
    two_interval_dprime,
)

__all__ = [
    "a_prime",
    "a_z",
    "area",
    "area_interval",
    "area_se",
    "b_double_prime",
    "beta",
    "binormal",
    "br",
    "c",
    "c_prime",
    "d_a",
    "dprime",
    "dprime_se",
    "mafc_dprime",
    "metad",
    "pr",
    "rates",
    "two_interval_dprime",
    "type2_area",
]


class Binormal(NamedTuple):
    d_a: np.ndarray
    d_a_se: np.ndarray
    a_z: np.ndarray
    a_z_se: np.ndarray
    sdratio: np.ndarray
    sdratio_se: np.ndarray


class Metad(NamedTuple):
    metad: np.ndarray
    metad_se: np.ndarray
    mratio: np.ndarray
    mratio_se: np.ndarray


def binormal(noise: ArrayLike, signal: ArrayLike) -> Binormal:
    """d_a, A_z and sdratio of the unequal-variance model, by maximum likelihood from 3 or more ratings."""
    counts, shape = _tables(noise, signal, least=3)
    with np.errstate(all="ignore"):
        found = fitted.binormal(fit_rows, counts, z=0).values
    return Binormal(*(found[name].reshape(shape)[()] for name in Binormal._fields))


def metad(
    noise: ArrayLike,
    signal: ArrayLike,
    *,
    criterion: str = "relative",
    correction: str = "none",
    padding: bool = False,
) -> Metad:
    """Meta-d′ and the M-ratio, with d′ and c held at their yes/no values. The upper half of ratings say yes.

    `correction` is that of `rates`, for d′ and c. `padding` adds 1/K to each of the 2K counts.
    """
    counts, shape = _tables(noise, signal, least=4)
    with np.errstate(all="ignore"):
        answers = counted.yes_no(np.add.reduceat(counts, [0, counts.shape[2] // 2], axis=2), correction, z=0)
        found = fitted.metacognitive(fit_rows, counts, answers.values, criterion, padding, z=0).values
    return Metad(*(found[name].reshape(shape)[()] for name in Metad._fields))


def _tables(noise: ArrayLike, signal: ArrayLike, least: int) -> tuple[np.ndarray, tuple[int, ...]]:
    """The counts as (tables, classes, ratings), and the shape in which the tables came."""
    counts = np.stack(np.broadcast_arrays(*as_classes(noise, signal)), axis=-2)
    if counts.shape[-1] < least:
        raise InputError(f"This measure needs {least} or more ratings, and there are {counts.shape[-1]}.")
    if not np.isfinite(counts).all() or (counts % 1).any():
        raise InputError("Counts are whole numbers, with nothing added. `metad` can pad them itself.")
    return counts.reshape(-1, *counts.shape[-2:]).astype(np.int64), counts.shape[:-2]
