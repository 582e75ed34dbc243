"""Where to cut a slider into bins."""

from __future__ import annotations

import numpy as np

from dprime.checks import MAX_RATINGS
from dprime.data.tables.labels import values_of
from dprime.errors import InputError, option


def cuts_of(bins: str | list[str], distinct: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The stated cuts, or those of a number of bins. `trials` counts each of the rising `distinct` values."""
    if isinstance(bins, str) and bins.isascii() and bins.isdigit():
        if len(bins) > 9 or not 2 <= int(bins) <= MAX_RATINGS:
            raise InputError(
                f"{option('bins')} is a number of bins from 2 to {MAX_RATINGS}, or a list of cuts: not "
                f"{bins}. "
                f"For one cut, add a comma: {option('bins', bins + ',')}."
            )
        return _even_cuts(int(bins), distinct[trials > 0], trials[trials > 0])
    words = bins if isinstance(bins, list) else bins.rstrip(",").split(",")
    values = values_of([word.strip() for word in words])
    if not len(values) or not np.isfinite(values).all() or (np.diff(values) <= 0).any():
        raise InputError(
            f"{option('bins')} is a number of bins, or rising cuts such as 25,50,75: not {','.join(words)}."
        )
    if values[-1] <= distinct[0] or values[0] > distinct[-1]:
        raise InputError(
            f"The cuts in {option('bins')} lie outside the values, which are {distinct[0]:g} to "
            f"{distinct[-1]:g}."
        )
    return values


def _even_cuts(number: int, distinct: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The cuts that fill the bins most evenly without parting equal values."""
    if len(distinct) < number:
        raise InputError(
            f"{option('bins', number)} asks for more bins than the {len(distinct)} values in the data."
        )
    # A pile at one value, as at a slider's end, weighs as one bin, and the other values share the rest.
    piles = np.sort(trials)[::-1][:number]
    shares = (trials.sum() - np.cumsum(piles) + piles) / np.arange(number, 0, -1)
    weights = np.minimum(trials, shares.min())
    below = np.cumsum(weights)[:-1]
    places: list[int] = []
    for made in range(number - 1):
        first, done = (places[-1] + 1, below[places[-1]]) if places else (0, 0)
        aim = done + (weights.sum() - done) / (number - made)
        room = below[first : len(below) - (number - 2 - made)]
        places.append(first + int(np.abs(room - aim).argmin()))
    return (distinct[places] + distinct[np.add(places, 1)]) / 2
