"""The log posterior in whitened coordinates. They change nothing but how easy it is to sample."""

import math
from dataclasses import dataclass

import numpy as np

from dprime.engine.bayes import stages
from dprime.engine.bayes.approximation import Approximation, LevelQuadratics
from dprime.engine.bayes.builder import Buffers, Builder, Slot
from dprime.engine.bayes.cells import link_likelihood
from dprime.engine.bayes.hierarchy import GroupingFactor, Hierarchy
from dprime.engine.bayes.program import Program
from dprime.engine.elementary import DOUBLE, Precision

_WORTH_A_KERNEL = 2000  # entries of a matrix
_COLUMNS = 16  # of a matrix at a time: no more stay in registers


@dataclass(frozen=True, eq=False)
class Density:
    program: Program
    centre: np.ndarray  # a typical position, and its likely spread
    scale: np.ndarray
    constant: float  # what normalises the priors and Jacobians in the program's log density
    precision: Precision
    kernels: object


def _scales_of_sds(levels: LevelQuadratics) -> tuple[np.ndarray, np.ndarray]:
    """A typical level's standard error for each effect, and how uncertain asinh(SD / error) is."""
    variances = np.diag(levels.covariance)
    posterior = np.linalg.inv(levels.information + np.linalg.inv(levels.covariance))
    reliability = np.clip(1 - np.diagonal(posterior, axis1=1, axis2=2) / variances, 1e-4, 1 - 1e-4)
    informed = np.square(reliability).sum(axis=0)
    odds = reliability.sum(axis=0) / informed - 1
    return np.sqrt(variances * odds), 1 / np.sqrt((2 * informed + 1.5) * (1 + odds))


def _free_covariance(factor: GroupingFactor, covariance: np.ndarray, softplus: np.ndarray) -> np.ndarray:
    """The coordinates at which the covariance stage gives this covariance."""
    sds = np.sqrt(np.diag(covariance))
    free = [softplus + np.log(-np.expm1(-softplus))]
    for block in factor.blocks:
        root = np.linalg.cholesky((covariance / np.outer(sds, sds))[np.ix_(block, block)])
        remaining = np.sqrt(np.maximum(1 - np.cumsum(root**2, axis=1) + root**2, 1e-300))
        free.append(np.arctanh((root / remaining).T[np.triu_indices(len(block), 1)]))
    return np.concatenate(free)


def _link_coefficients(
    builder: Builder, hierarchy: Hierarchy, approximation: Approximation, spreads: list[Buffers]
) -> tuple[Slot, Slot]:
    """The coefficients' departures from their centre, and the coefficients."""
    size, root = len(approximation.centre), np.linalg.cholesky(approximation.covariance)
    # The share of each whitened coefficient's variance that comes from each group SD.
    variances = [np.diag(levels.covariance) for levels in approximation.factors]
    shares = [
        np.square(levels.response @ root).sum(axis=0).T / v
        for levels, v in zip(approximation.factors, variances, strict=True)
    ]
    explained = sum((share.sum(axis=1) for share in shares), np.zeros(size))
    limit = 0.97 / np.maximum(explained, 0.97)
    stretch = builder.buffers(size, inputs=2, outputs=1)
    builder.link(builder.position, stretch.inputs, size)
    for factor, spread, share, variance in zip(hierarchy.factors, spreads, shares, variances, strict=True):
        weights = np.where(share > 0.02, share, 0) * limit[:, None]
        explained -= (share - weights).sum(axis=1)
        builder.multiply(
            weights / variance,
            spread.outputs + (len(variance) + len(factor.pairs)),
            stretch.inputs + stretch.rows,
        )
    builder.apply(stages.stretch_stage(), stretch, np.stack([1 - explained, np.ones(size)]))
    coefficients = builder.buffers(1, inputs=size, outputs=size, vectors=0)
    departures = builder.slot(size)  # apart from the stage's inputs, whose adjoints the stage overwrites
    builder.multiply(root, stretch.outputs, departures)
    builder.link(departures, coefficients.inputs, size)
    builder.apply(
        stages.coefficient_stage(tuple(hierarchy.priors)), coefficients, approximation.centre[:, None]
    )
    return departures, coefficients.outputs


def _link_coupling(builder: Builder, planes: np.ndarray, departures: Slot, shift: Slot, rows: int) -> None:
    """shift −= planes · departures, for planes of shape (effects, levels, coefficients)."""
    matrix = np.pad(planes, ((0, 0), (0, rows - planes.shape[1]), (0, 0))).reshape(-1, planes.shape[2])
    if matrix.size < _WORTH_A_KERNEL:
        builder.multiply(-matrix, departures, shift)
        return
    width = math.ceil(matrix.shape[1] / math.ceil(matrix.shape[1] / _COLUMNS))
    for start in range(0, matrix.shape[1], width):
        part = matrix[:, start : start + width]
        at = builder.buffers(len(matrix), inputs=0, outputs=1, shared=width)
        builder.link(departures + start, at.shared, part.shape[1])
        builder.apply(
            stages.product_stage(1, width, True), at, -np.pad(part, ((0, 0), (0, width - part.shape[1]))).T
        )
        builder.link(at.outputs, shift, len(matrix))


def _link_parent(
    builder: Builder, coupling: np.ndarray, level: np.ndarray, parent: Buffers, shift: Slot
) -> None:
    """shift −= coupling · the effects of each level's parent."""
    levels, size, given = coupling.shape
    at = builder.buffers(levels, inputs=given, outputs=size)
    for m in range(given):
        builder.link(parent.outputs + m * parent.rows, at.inputs + m * at.rows, levels, codes=level)
    builder.apply(stages.product_stage(size, given, False), at, -coupling.reshape(levels, -1).T)
    builder.link(at.outputs, shift, size * at.rows)


def _link_effects(
    builder: Builder,
    factor: GroupingFactor,
    levels: LevelQuadratics,
    z: Slot,
    spread: Buffers,
    departures: Slot,
    done: dict[int, Buffers],
) -> Buffers:
    size, stage = len(factor.parameters), stages.level_stage(factor.blocks)
    at = builder.buffers(factor.levels, inputs=2 * size, outputs=size, shared=len(stage.shared))
    shift = at.inputs + size * at.rows
    builder.link(spread.outputs + (2 * size + len(factor.pairs)), at.shared, len(stage.shared))
    for k in range(size):
        builder.link(z + k * factor.levels, at.inputs + k * at.rows, factor.levels)
    for parent, level, coupling in levels.to_parents:
        _link_parent(builder, coupling, level, done[parent], shift)
    _link_coupling(builder, levels.to_coefficients.swapaxes(0, 1), departures, shift, at.rows)
    information = levels.information[:, *np.tril_indices(size)]
    builder.apply(stage, at, np.vstack([information.T, levels.linear.T, np.ones(factor.levels)]))
    return at


def whitened(hierarchy: Hierarchy, approximation: Approximation, precision: Precision = DOUBLE) -> Density:
    """Positions are laid out like draws (see `Hierarchy.split`)."""
    builder = Builder(hierarchy.size, precision)
    places = hierarchy.split(np.arange(hierarchy.size))
    centre, scale = np.zeros(hierarchy.size), np.ones(hierarchy.size)
    record = np.zeros(hierarchy.size, np.int64)

    spreads = []
    for f, (factor, levels) in enumerate(zip(hierarchy.factors, approximation.factors, strict=True)):
        stage = stages.covariance_stage(factor.blocks, factor.sd_priors, factor.lkj)
        own, (errors, widths) = np.append(places.sds[f], places.correlations[f]), _scales_of_sds(levels)
        softplus = np.arcsinh(np.sqrt(np.diag(levels.covariance)) / errors) / widths
        at = builder.buffers(1, len(stage.inputs), len(stage.outputs), vectors=0)
        builder.link(builder.position, at.inputs, len(own), codes=own)
        builder.apply(stage, at, np.r_[errors, widths, factor.levels][:, None])
        centre[own], record[own] = (
            _free_covariance(factor, levels.covariance, softplus),
            at.outputs.value + np.arange(len(own)),
        )
        scale[places.sds[f]] = -1 / np.expm1(-softplus)
        scale[places.correlations[f]] = 1 / np.sqrt(factor.levels / 2 + 3)
        spreads.append(at)

    departures, coefficients = _link_coefficients(builder, hierarchy, approximation, spreads)
    record[places.coefficients] = coefficients.value + places.coefficients
    effects: dict[int, Buffers] = {}
    for f in approximation.order:
        z = builder.position + int(places.effects[f][0, 0])
        at = effects[f] = _link_effects(
            builder,
            hierarchy.factors[f],
            approximation.factors[f],
            z,
            spreads[f],
            departures,
            effects,
        )
        effect, level = np.indices(places.effects[f].shape)
        record[places.effects[f]] = at.outputs.value + effect * at.rows + level
    link_likelihood(builder, hierarchy, coefficients, effects)
    normal_constants = (hierarchy.size - hierarchy.population_size) * np.log(2 * np.pi)
    constant = (np.linalg.slogdet(approximation.covariance)[1] - normal_constants) / 2
    return Density(builder.finish([record]), centre, scale, float(constant), precision, builder.kernels)
