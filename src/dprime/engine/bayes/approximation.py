"""A Gaussian approximation to the posterior: Fisher scoring, with EM for the group covariances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dprime.engine.bayes.elimination import Eliminated, NestedBlocks, eliminate, find_nests, solve
from dprime.engine.bayes.hierarchy import GroupingFactor, Hierarchy
from dprime.engine.bayes.information import Derivatives, Likelihood, block_predictors, block_score, pull

_MOST_ROUNDS = 25
_CROSSED_SWEEPS = 3
_SD_WEIGHT = 30
_SETTLED = 0.5
_MOST_PREDICTORS = 2_000_000  # of one parameter, held at a time


@dataclass(frozen=True, eq=False)
class LevelQuadratics:
    """A factor's likelihood as a quadratic in each level's effects u: −½·uᵀ·information·u + uᵀ·shift.

    The shift is `linear`, less the couplings times the coarser factors' effects and the coefficients'
    departure from their centre.
    """

    information: np.ndarray  # (levels, effects, effects)
    linear: np.ndarray  # (levels, effects)
    to_coefficients: np.ndarray  # (levels, effects, coefficients)
    # For each coarser factor: its index, each level's level in it, and the coupling.
    to_parents: tuple[tuple[int, np.ndarray, np.ndarray], ...]
    covariance: np.ndarray  # (effects, effects): of the effects over the levels
    response: np.ndarray  # (levels, effects, coefficients): how the effects' mean moves with the coefficients


@dataclass(frozen=True, eq=False)
class Approximation:
    centre: np.ndarray  # of the coefficients
    covariance: np.ndarray  # of the coefficients, with the effects integrated out
    factors: tuple[LevelQuadratics, ...]
    order: tuple[int, ...]  # of the factors, each after those that it is nested in


class _Search:
    """The current values of each block, (levels, columns), and their prior means and precisions."""

    def __init__(
        self,
        hierarchy: Hierarchy,
        likelihood: Likelihood,
        values: list[np.ndarray],
        covariances: list[np.ndarray],
    ) -> None:
        self.likelihood, self.values = likelihood, values
        self.nests = find_nests(likelihood.blocks)
        self.means = [*(0.0 for _ in covariances), np.array([prior.centre for prior in hierarchy.priors])]
        spreads = np.array([prior.spread for prior in hierarchy.priors])
        self.precisions = [*map(np.linalg.inv, covariances), np.diag(spreads**-2.0)]

    def in_kinds(self, nest: NestedBlocks, values: Mapping[int, np.ndarray]) -> np.ndarray:
        """The predictors of the nest's kinds of cell, from some blocks' values (levels, columns, sides)."""
        blocks = [nest.blocks[m] for m in values]
        return block_predictors(blocks, list(values.values()), self.likelihood.cells.parameters)

    def predictors(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """As the likelihood's, but computed once for the cells of a kind."""
        total = np.zeros((len(self.likelihood.cells.counts), self.likelihood.cells.parameters))
        for index, nest in enumerate(self.nests):
            members = nest.members[:-1] if index else nest.members  # all share the population
            total += self.in_kinds(nest, {m: values[m][..., None] for m in members})[nest.cells.kind, :, 0]
        return total

    def sweep(self, derivatives: Derivatives) -> tuple[list[Eliminated], float]:
        """A scoring step for each nest in turn. Returns their systems, and their size in posterior SDs."""
        systems, size = [], 0.0
        moves: list[np.ndarray] = []
        for nest in self.nests:
            systems.append(eliminate(nest, derivatives.information, self.precisions))
            score = nest.cells.sums(derivatives.score)[..., None]
            for earlier, move in zip(self.nests, moves, strict=False):
                score -= pull(derivatives.information, move, earlier.cells.kind, nest.cells)
            slopes = {
                m: block_score(nest.blocks[m], score)
                - ((self.values[m] - self.means[m]) @ self.precisions[m])[..., None]
                for m in nest.members
            }
            changes = solve(systems[-1], slopes)
            for member, change in changes.items():
                # Far from the maximum the quadratic misleads, so no level moves by more than 1.
                change /= np.maximum(np.abs(change).max(axis=1, keepdims=True), 1)
                self.values[member] = self.values[member] + change[..., 0]
                size += float(np.abs((change * slopes[member]).sum(axis=1)).sum()) / len(change)
            moves.append(self.in_kinds(nest, changes))
        return systems, size


def _next_covariance(
    factor: GroupingFactor, covariance: np.ndarray, effects: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """MacKay's form of EM, which is far quicker where the levels are weak.

    Two imaginary levels at the prior's scale keep few or weak levels from collapsing it.
    """
    squares, unknown = effects.T @ effects, variances.sum(axis=0)
    prior = np.array([prior.centre for prior in factor.sd_priors])
    informed = factor.levels + 1 - np.diag(unknown) / np.diag(covariance)
    sds = (prior + np.sqrt(prior**2 + informed * np.diag(squares))) / informed
    scatter = squares + unknown
    scale, following = sds / np.sqrt(np.diag(scatter)), np.diag(sds**2)
    for a, b in factor.pairs:
        following[a, b] = following[b, a] = (
            scatter[a, b] * scale[a] * scale[b] * factor.levels / (factor.levels + 3)
        )
    return following


def approximate(hierarchy: Hierarchy, likelihood: Likelihood) -> Approximation:
    starts = [
        np.linalg.lstsq(f.patterns, np.full(len(f.patterns), f.start), rcond=None)[0] for f in hierarchy.fixed
    ]
    values = [
        *(np.zeros((f.levels, len(f.parameters))) for f in hierarchy.factors),
        np.concatenate(starts)[None],
    ]
    covariances = [np.diag([min(prior.centre, 0.5) ** 2 for prior in f.sd_priors]) for f in hierarchy.factors]
    search = _Search(hierarchy, likelihood, values, covariances)
    for _ in range(_MOST_ROUNDS):
        derivatives = likelihood.derivatives_at([search.predictors(search.values)], 1)
        systems, movement = search.sweep(derivatives)
        for system in systems:
            for m in system.nest.members[:-1]:
                factor, before = hierarchy.factors[m], covariances[m]
                covariances[m] = _next_covariance(factor, before, search.values[m], system.covariances[m])
                search.precisions[m] = np.linalg.inv(covariances[m])
                movement += _SD_WEIGHT * np.max(np.log(np.diag(covariances[m]) / np.diag(before)) ** 2)
        if movement < _SETTLED:
            break
    return _as_approximation(search, derivatives.information, covariances)


def refit(hierarchy: Hierarchy, likelihood: Likelihood, draws: np.ndarray, states: int) -> Approximation:
    """The approximation about posterior draws, with the derivatives averaged over some of them.

    Where the likelihood is far from Gaussian, this describes its bulk better than its mode does.
    """
    parts = hierarchy.split(draws)
    blocks = [*(effects.swapaxes(1, 2) for effects in parts.effects), parts.coefficients[:, None]]
    chosen = np.linspace(0, len(draws) - 1, min(states, len(draws))).astype(int)
    covariances = []
    for factor, sds, correlations in zip(hierarchy.factors, parts.sds, parts.correlations, strict=True):
        covariance = np.diag(sds.mean(axis=0) ** 2)
        for (a, b), correlation in zip(factor.pairs, correlations.mean(axis=0), strict=True):
            covariance[a, b] = covariance[b, a] = correlation * np.sqrt(covariance[a, a] * covariance[b, b])
        covariances.append(covariance)
    search = _Search(hierarchy, likelihood, [block[chosen].mean(axis=0) for block in blocks], covariances)
    predictors = (search.predictors([block[draw] for block in blocks]) for draw in chosen)
    derivatives = likelihood.derivatives_at(predictors, len(chosen))
    search.sweep(derivatives)
    return _as_approximation(search, derivatives.information, covariances)


def _covariance_with_coefficients(
    search: _Search, systems: Sequence[Eliminated], information: np.ndarray, sides: np.ndarray
) -> list[np.ndarray]:
    """Each block's posterior covariance with the coefficients, times `sides`.

    Crossed nests take turns, each given the others' effects, and soon agree.
    """
    solution: dict[int, np.ndarray] = {}
    moves: dict[NestedBlocks, np.ndarray] = {}
    for system in [*systems] * (_CROSSED_SWEEPS if len(systems) > 1 else 1):
        nest = system.nest
        right = {m: np.zeros((*search.values[m].shape, sides.shape[1])) for m in nest.members}
        right[nest.members[-1]] += sides
        for other, move in moves.items():
            if other is not nest:
                score = pull(information, move, other.cells.kind, nest.cells)
                for m in nest.members:
                    right[m] -= block_score(nest.blocks[m], score)
        solution |= solve(system, right)
        if len(systems) > 1:
            moves[nest] = search.in_kinds(nest, {m: solution[m] for m in nest.members[:-1]})
    return [solution[m] for m in sorted(solution)]


def _as_approximation(
    search: _Search, information: np.ndarray, covariances: Sequence[np.ndarray]
) -> Approximation:
    systems = [eliminate(nest, information, search.precisions) for nest in search.nests]
    size, kinds = search.values[-1].shape[1], max(len(nest.cells.first) for nest in search.nests)
    batches = np.array_split(np.eye(size), min(1 + size * kinds // _MOST_PREDICTORS, size), axis=1)
    parts = [_covariance_with_coefficients(search, systems, information, sides) for sides in batches]
    *with_effects, own = (np.concatenate(part, axis=2) for part in zip(*parts, strict=True))
    covariance = (own[0] + own[0].T) / 2
    responses = [part @ np.linalg.inv(covariance) for part in with_effects]
    factors = {}
    for system in systems:
        nest = system.nest
        for m in reversed(nest.members[:-1]):
            parents = tuple((a, nest.parent_level[m, a], system.couplings[m, a]) for a in nest.above(m)[:-1])
            precision = system.couplings[m, m] + search.precisions[m]
            linear, coupled = precision @ search.values[m][..., None], precision @ responses[m]
            for parent, level, coupling in parents:
                linear += coupling @ search.values[parent][level, :, None]
                coupled += coupling @ responses[parent][level]
            factors[m] = LevelQuadratics(
                system.couplings[m, m], linear[..., 0], -coupled, parents, covariances[m], responses[m]
            )
    return Approximation(
        search.values[-1][0], covariance, tuple(factors[m] for m in sorted(factors)), tuple(factors)
    )
