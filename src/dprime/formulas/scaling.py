"""Standardising a design's covariates, and checking that its columns can be told apart."""

from collections.abc import Sequence

import numpy as np

from dprime.errors import InputError, listing
from dprime.formulas.coding import TermColumns
from dprime.formulas.columns import Rows

_TOLERANCE = 1e-9


def standardising_map(blocks: Sequence[TermColumns], rows: Rows) -> np.ndarray:
    """The matrix T for which `design @ T` has covariates of mean 0 and SD 1, and spans the same model.

    A product with a covariate is centred by taking away lower-order columns. Where the formula lacks those,
    as `1 + group:x` does, only its own mean is taken away, and where it has no constant, nothing.
    """
    to_raw = np.diag(1 / np.concatenate([block.scales for block in blocks]))
    covariates = [block.covariates for block in blocks for _ in block.names]
    if not any(covariates):
        return to_raw
    known = rows.weights > 0
    weights = rows.weights[known] / rows.weights.sum()
    standard = np.hstack([block.values[known] / block.scales for block in blocks])
    centred = np.hstack([block.centred[known] / block.scales for block in blocks])
    for these in sorted(filter(None, dict.fromkeys(covariates)), key=len):
        own = np.flatnonzero([others == these for others in covariates])
        lower = np.flatnonzero([others < these for others in covariates])
        if not len(lower):
            continue
        basis = standard[:, lower]
        shifts = np.column_stack([centred[:, own] - standard[:, own], np.ones(len(basis))])
        solution = np.linalg.lstsq(basis, shifts, rcond=None)[0]
        exact = np.abs(basis @ solution - shifts).max(axis=0) <= _TOLERANCE * np.abs(shifts).max(axis=0)
        own_mean = -np.outer(solution[:, -1] * exact[-1], weights @ standard[:, own])
        steps = np.where(exact[:-1], solution[:, :-1], own_mean)
        to_raw[:, own] += to_raw[:, lower] @ steps
        standard[:, own] += basis @ steps
    return to_raw


def check_rank(standard: np.ndarray, names: Sequence[str]) -> None:
    """Refuses a design in which some column is a weighted sum of others."""
    triangle = np.asarray(np.linalg.qr(standard, mode="r"))
    lengths = np.linalg.norm(triangle, axis=0)
    independent = np.abs(np.diag(triangle)) > 100 * _TOLERANCE * np.maximum(lengths[: len(triangle)], 1)
    first = int(np.append(independent, False).argmin())
    if first == len(names):
        return
    shares = np.abs(np.linalg.solve(triangle[:first, :first], triangle[:first, first]))
    others = [name for name, share in zip(names, shares, strict=False) if share > 1e-6]
    raise InputError(
        f'The data cannot tell "{names[first]}" apart from {listing(others, 6) or "the other terms"}. Drop a '
        'term, or if some combinations of levels never occur, write "0 + a:b" for one value per combination.'
    )
