"""A model's probabilities and Fisher information, at many values of its coefficients at once."""

from typing import NamedTuple

import numpy as np

from dprime.engine.likelihood import VANISHED, predictions
from dprime.engine.maximise import Maxima
from dprime.inference.ml.problem import Problem


def _predicted(problem: Problem, cells: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities (points, cells, categories), and their slopes by each parameter."""
    parameters = np.empty((len(x) * len(cells), len(problem.blocks)))
    for index, block in enumerate(problem.blocks):
        parameters[:, index] = (x[:, block.place] @ block.rows(cells).T).ravel()
    p, slopes = predictions(problem.objective.cells, parameters)
    return p.reshape(len(x), len(cells), p.shape[1]), slopes.reshape(len(x), len(cells), *slopes.shape[1:])


def probabilities(problem: Problem, cells: np.ndarray, x: np.ndarray) -> np.ndarray:
    """(points, cells, categories)."""
    return _predicted(problem, cells, x)[0]


def root_information(problem: Problem, cells: np.ndarray, x: np.ndarray) -> np.ndarray:
    """(points, cells × categories, coefficients): slopes of 2·√p. NaN where a probability is negative."""
    p, slopes = _predicted(problem, cells, x)
    with np.errstate(all="ignore"):
        weight = np.where(p < -1e-9, np.nan, np.where(p > 1e-300, p**-0.5, 0))
        by_parameter = slopes * weight[..., None]
        roots = np.empty((*p.shape, x.shape[1]))
        for index, block in enumerate(problem.blocks):
            roots[..., block.place] = by_parameter[..., index, None] * block.rows(cells)[:, None]
    return roots.reshape(len(x), len(cells) * p.shape[2], x.shape[1])


def information(roots: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """(points, coefficients, coefficients), for the trials of each category's tree."""
    with np.errstate(all="ignore"):
        return (roots.transpose(0, 2, 1) * trials.ravel()) @ roots


class Tangent(NamedTuple):
    """The directions in which a fit can move its table, scaled so that trial noise has variance 1."""

    basis: np.ndarray  # (cells × categories, directions), orthonormal
    to_coefficients: np.ndarray  # (directions, coefficients): how far a step along each moves them


def tangent(problem: Problem, found: Maxima, group: int, *, leaves_bounds: bool = True) -> Tangent:
    cells = problem.cells_of(np.array([group]))
    trials = problem.objective.cells.trials[cells]
    weight = np.sqrt(trials * (trials * found.probabilities[cells] > VANISHED)).reshape(-1, 1)
    roots = np.nan_to_num(root_information(problem, cells, found.x[group, None])[0], posinf=0, neginf=0)
    is_free = problem.search.lower[group] < problem.search.upper[group]
    roots *= weight * (is_free if leaves_bounds else np.diag(found.covariance[group]) != 0)
    scale = np.maximum(np.linalg.norm(roots, axis=0), 1e-100)
    basis, size, turn = np.linalg.svd(roots / scale, full_matrices=False)
    kept = size > 1e-6
    return Tangent(basis[:, kept], turn[kept] / size[kept, None] / scale)
