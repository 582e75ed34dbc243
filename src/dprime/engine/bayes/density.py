"""The log posterior in whitened coordinates. They change nothing but how easy it is to sample."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dprime.engine.bayes import stages
from dprime.engine.bayes.approximation import Approximation, LevelQuadratics
from dprime.engine.bayes.hierarchy import GroupingFactor, Hierarchy
from dprime.engine.bayes.program import Buffers, Builder, Program, Slot, padded
from dprime.engine.expression import Expr
from dprime.engine.kernels import operation_count
from dprime.engine.stopwatch import compiling

_CHUNK = 512  # rows at a time, so that their predictors stay in the fastest cache
_LINK_COST = 25  # of gathering and scattering one value, in kernel operations
_LOG_COST = 30


@dataclass(frozen=True, eq=False)
class Density:
    program: Program
    centre: np.ndarray  # a typical position, and its likely spread
    scale: np.ndarray
    constant: float  # what normalises the priors and Jacobians in the program's log density
    kernels: object


def _spread_of_sds(levels: LevelQuadratics) -> np.ndarray:
    """How far each group SD can be from its estimate, and how near zero before it stops mattering."""
    sds = np.sqrt(np.diag(levels.covariance))
    posterior = np.linalg.inv(levels.information + np.linalg.inv(levels.covariance))
    reliability = np.clip(1 - np.diagonal(posterior, axis1=1, axis2=2) / sds**2, 0, 1)
    return sds / np.sqrt(2 * np.square(reliability).sum(axis=0) + 1.5)


def _free_covariance(factor: GroupingFactor, covariance: np.ndarray, knees: np.ndarray) -> np.ndarray:
    """The coordinates at which the covariance stage gives this covariance."""
    sds = np.sqrt(np.diag(covariance))
    free = [sds / knees + np.log(-np.expm1(-sds / knees))]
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
    coefficients = builder.buffers(1, inputs=size, outputs=size, lanes=1)
    departures = builder.slot(size)  # apart from the stage's inputs, whose adjoints the stage overwrites
    builder.multiply(root, stretch.outputs, departures)
    builder.link(departures, coefficients.inputs, size)
    builder.apply(
        stages.coefficient_stage(tuple(hierarchy.priors)), coefficients, approximation.centre[:, None]
    )
    return departures, coefficients.outputs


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
            for m, weights in enumerate(coupling[:, k].T):
                builder.link(
                    done[parent].outputs + m * done[parent].rows,
                    shift + k * at.rows,
                    factor.levels,
                    -weights,
                    level,
                )
    planes = np.pad(levels.to_coefficients.swapaxes(0, 1), ((0, 0), (0, at.rows - factor.levels), (0, 0)))
    builder.multiply(-planes.reshape(size * at.rows, -1), departures, shift)
    information = levels.information[:, *np.tril_indices(size)]
    builder.apply(stage, at, np.vstack([information.T, levels.linear.T, np.ones(factor.levels)]))
    return at


@lru_cache(maxsize=1024)
@compiling()
def _cost(probabilities: tuple[Expr, ...]) -> int:
    return operation_count(probabilities) + _LOG_COST * len(probabilities)


def _batches(hierarchy: Hierarchy) -> list[tuple[list[int], np.ndarray]]:
    """Categories and their cells: all at once, by tree or one by one, whichever costs least.

    With one trial to a cell, only the observed category is computed.
    """
    trees, observed = np.array(hierarchy.tree_of_category), hierarchy.counts > 0
    links = _LINK_COST * (len(hierarchy.fixed) + sum(len(factor.parameters) for factor in hierarchy.factors))
    partitions = [np.zeros_like(trees), trees, np.arange(len(trees))]
    options = [
        [
            (np.flatnonzero(part == k).tolist(), np.flatnonzero(observed[:, part == k].any(axis=1)))
            for k in range(part[-1] + 1)
        ]
        for part in partitions[: 1 if observed.mean() > 0.6 else None]
    ]
    if len(options) == 1:
        return options[0]

    def cost(batches: list[tuple[list[int], np.ndarray]]) -> int:
        return sum(
            padded(len(cells)) * (links + _cost(tuple(hierarchy.probabilities[c] for c in batch)))
            for batch, cells in batches
        )

    return [batch for batch in min(options, key=cost) if len(batch[1])]


def _link_likelihood(
    builder: Builder, hierarchy: Hierarchy, coefficients: Slot, effects: dict[int, Buffers]
) -> None:
    grouped = {parameter for factor in hierarchy.factors for parameter in factor.parameters}
    varying = [p for p, fixed in enumerate(hierarchy.fixed) if p in grouped or len(fixed.patterns) > 1]
    shared = [p for p in range(len(hierarchy.fixed)) if p not in varying]
    at = builder.buffers(min(_CHUNK, len(hierarchy.counts)), inputs=len(varying), shared=len(shared))
    by_pattern = {}
    for p, fixed in enumerate(hierarchy.fixed):
        by_pattern[p] = at.shared + shared.index(p) if p in shared else builder.slot(len(fixed.patterns))
        builder.multiply(fixed.patterns, coefficients, by_pattern[p])
        coefficients += len(fixed.priors)

    symbols = [tuple(hierarchy.inputs[p] for p in part) for part in (varying, shared)]
    for categories, cells in _batches(hierarchy):
        stage = stages.likelihood_stage(tuple(hierarchy.probabilities[c] for c in categories), *symbols)
        for start in range(0, len(cells), _CHUNK):
            chunk = cells[start : start + _CHUNK]
            rows = padded(len(chunk))
            with builder.in_scratch_space(at.inputs, len(varying) * rows):
                plane = {p: at.inputs + k * rows for k, p in enumerate(varying)}
                for p in varying:  # padding rows too, which so get values at which the model is defined
                    builder.link(
                        by_pattern[p], plane[p], rows, codes=np.resize(hierarchy.fixed[p].codes[chunk], rows)
                    )
                for index, factor in enumerate(hierarchy.factors):
                    for k, p in enumerate(factor.parameters):
                        source = effects[index].outputs + k * effects[index].rows
                        builder.link(
                            source, plane[p], len(chunk), factor.values[k, chunk], factor.codes[chunk]
                        )
                builder.apply(stage, at, hierarchy.counts[chunk][:, categories].T, rows)


def whitened(hierarchy: Hierarchy, approximation: Approximation) -> Density:
    """Positions are laid out like draws (see `Hierarchy.split`)."""
    builder = Builder(hierarchy.size)
    places = hierarchy.split(np.arange(hierarchy.size))
    centre, scale = np.zeros(hierarchy.size), np.ones(hierarchy.size)
    record = np.zeros(hierarchy.size, np.int64)

    spreads = []
    for f, (factor, levels) in enumerate(zip(hierarchy.factors, approximation.factors, strict=True)):
        stage = stages.covariance_stage(factor.blocks, factor.sd_priors, factor.lkj)
        own, knees = np.append(places.sds[f], places.correlations[f]), _spread_of_sds(levels)
        at = builder.buffers(1, len(stage.inputs), len(stage.outputs), lanes=1)
        builder.link(builder.position, at.inputs, len(own), codes=own)
        builder.apply(stage, at, np.append(knees, factor.levels)[:, None])
        centre[own], record[own] = (
            _free_covariance(factor, levels.covariance, knees),
            at.outputs.value + np.arange(len(own)),
        )
        scale[places.sds[f]] = -1 / np.expm1(-np.sqrt(np.diag(levels.covariance)) / knees)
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
    _link_likelihood(builder, hierarchy, coefficients, effects)
    normal_constants = (hierarchy.size - hierarchy.population_size) * np.log(2 * np.pi)
    constant = (np.linalg.slogdet(approximation.covariance)[1] - normal_constants) / 2
    return Density(builder.finish([record]), centre, scale, float(constant), builder.kernels)
