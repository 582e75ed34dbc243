"""Densities and random draws of counts, given category probabilities."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from dprime.errors import InputError
from dprime.models.definition import Definition
from dprime.models.values import as_numbers, common_shape


def checked_counts(counts: ArrayLike, what: str) -> np.ndarray:
    numbers = as_numbers(counts, what)
    wrong = (numbers < 0) | (numbers != np.floor(numbers)) | np.isinf(numbers)
    if wrong.any():
        raise InputError(f"{what} must be whole and not negative, unlike {numbers[wrong].flat[0]:g}.")
    return numbers.astype(np.int64)


def tree_totals(definition: Definition, counts: np.ndarray) -> np.ndarray:
    """Counts of shape (…, categories), summed to (…, trees)."""
    first_categories = np.unique(definition.tree_of_category, return_index=True)[1]
    return np.add.reduceat(counts, first_categories, axis=-1)


def log_coefficient(definition: Definition, counts: np.ndarray) -> np.ndarray:
    """The log multinomial coefficients of counts of shape (…, categories), summed over the trees."""
    return _log_factorial(tree_totals(definition, counts)).sum(axis=-1) - _log_factorial(counts).sum(axis=-1)


def _log_factorial(counts: np.ndarray) -> np.ndarray:
    distinct, places = np.unique(counts, return_inverse=True)
    return np.array([math.lgamma(count + 1) for count in distinct.tolist()])[places].reshape(np.shape(counts))


def _of_class(definition: Definition, flat: np.ndarray, stimulus: ArrayLike) -> np.ndarray:
    classes = as_numbers(stimulus, "stimulus")
    if not definition.has_classes or not np.isin(classes, (0, 1)).all():
        raise InputError("stimulus is 0 for noise and 1 for signal, in a model that has those two classes.")
    noise, signal = np.split(flat, 2, axis=-1)
    common_shape(stimulus=classes.shape, parameters=noise.shape[:-1])
    return np.where(classes[..., None] == 1, signal, noise)


def log_density(
    definition: Definition, counts: np.ndarray, logs: np.ndarray, stimulus: ArrayLike | None
) -> np.ndarray:
    """`logs` has shape (…, categories)."""
    if stimulus is not None:
        logs = _of_class(definition, logs, stimulus)
    needed = (2, definition.ratings) if definition.ratings and stimulus is None else logs.shape[-1:]
    if counts.shape[-len(needed) :] != needed:
        raise InputError(f"The counts have shape {counts.shape}; this model needs {needed}.")
    counts = counts.reshape(*counts.shape[: -len(needed)], logs.shape[-1])
    common_shape(counts=counts.shape[:-1], parameters=logs.shape[:-1])
    if stimulus is None:
        coefficient = log_coefficient(definition, counts)
    else:
        coefficient = _log_factorial(counts.sum(axis=-1)) - _log_factorial(counts).sum(axis=-1)
    return coefficient + (counts * np.where(counts > 0, logs, 0)).sum(axis=-1)


def draw_counts(
    generator: np.random.Generator | Iterable[tuple[np.random.Generator, slice]],
    trials: np.ndarray,
    probabilities: np.ndarray,
    tree_of_category: Sequence[int],
) -> np.ndarray:
    """Counts (…, categories) from trials (…, trees) and probabilities (…, categories), which broadcast.

    A tree's probabilities need not sum to one. Negative and undefined ones count as zero.
    Consecutive slices of a single leading axis may each come with a generator of their own.
    """
    tree = np.array(tree_of_category)
    shape = np.broadcast_shapes(trials.shape[:-1], probabilities.shape[:-1])
    # Trees are padded in front to one width, so that one call draws them all.
    place = np.arange(len(tree)) - np.searchsorted(tree, tree, side="right")
    planes = np.zeros((-place.min(), tree[-1] + 1, *shape))
    for category, at in enumerate(zip(place, tree, strict=True)):
        np.fmax(probabilities[..., category], 0, out=planes[(*at, ...)])
    totals = planes.sum(axis=0)
    planes /= np.where(totals > 0, totals, 1)
    sizes = np.broadcast_to(trials, (*shape, tree[-1] + 1))
    if not isinstance(generator, np.random.Generator):
        padded = np.ascontiguousarray(planes.T)
        drawn = [own.multinomial(sizes[rows], padded[rows]) for own, rows in generator]
        return np.concatenate(drawn)[:, tree, place]
    sizes = np.moveaxis(sizes, -1, 0)
    if trials.max(initial=0) > 1:
        counts = np.moveaxis(generator.multinomial(sizes, np.moveaxis(planes, 0, -1)), -1, 0)
    else:
        counts = _single_trials(generator, planes) & (sizes > 0)
    return np.moveaxis(counts[place, tree], 0, -1).astype(np.int64, copy=False)


def _single_trials(generator: np.random.Generator, planes: np.ndarray) -> np.ndarray:
    """One uniform number decides a trial, where NumPy's multinomial takes one for each category."""
    answer, rest = np.zeros(planes.shape[1:], np.int16), generator.random(planes.shape[1:])
    for plane in planes[:-1]:
        rest -= plane
        answer += rest >= 0
    return np.equal.outer(np.arange(len(planes), dtype=np.int16), answer)


def draw(
    definition: Definition,
    probabilities: np.ndarray,
    n: int | None,
    n_trials: ArrayLike,
    stimulus: ArrayLike | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """Flat counts. `n` broadcasts against the other arguments, so each may give one value a table."""
    trials, tables = checked_counts(n_trials, "n_trials"), checked_counts(() if n is None else n, "n")
    if stimulus is None:
        trials = np.atleast_1d(trials)
        if trials.shape[-1] not in (1, len(definition.trees)):
            raise InputError(
                f"n_trials is one number, or one for each of the {len(definition.trees)} kinds of trial "
                f"along its last axis, which has {trials.shape[-1]}."
            )
    else:
        probabilities, trials = _of_class(definition, probabilities, stimulus), trials[..., None]
    shape = common_shape(
        n=tuple(tables.flat), n_trials=trials.shape[:-1], parameters=probabilities.shape[:-1]
    )
    if not (probabilities > -1e-9).all():  # rounding can leave an empty category at −1e-17
        raise InputError("At these parameter values the model gives a negative or undefined probability.")
    trees = definition.tree_of_category if stimulus is None else (0,) * probabilities.shape[-1]
    return draw_counts(rng, np.broadcast_to(trials, (*shape, trials.shape[-1])), probabilities, trees)
