"""A Gaussian approximation to the posterior: Fisher scoring, with EM for the group covariances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dprime.engine.bayes.elimination import Eliminated, NestedBlocks, eliminate, find_nests, solve
from dprime.engine.bayes.hierarchy import GroupingFactor, Hierarchy
from dprime.engine.bayes.information import Derivatives, Likelihood, block_score

_MOST_ROUNDS = 25
_CROSSED_SWEEPS = 3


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

    def step(self, nest: NestedBlocks, derivatives: Derivatives) -> tuple[Eliminated, float]:
        """One scoring step for the nest's blocks. Returns its system, and its size in posterior SDs."""
        blocks = self.likelihood.blocks
        system = eliminate(nest, blocks, derivatives.information, self.precisions)
        slopes = {
            m: (
                block_score(blocks[m], derivatives.score)
                - (self.values[m] - self.means[m]) @ self.precisions[m]
            )[..., None]
            for m in nest.members
        }
        size = 0.0
        for member, change in solve(system, slopes).items():
            # Far from the maximum the quadratic misleads, so no level moves by more than 1.
            limited = change[..., 0] / np.maximum(np.abs(change).max(axis=1), 1)
            self.values[member] = self.values[member] + limited
            size += float(np.abs((limited * slopes[member][..., 0]).sum(axis=1)).mean())
        return system, size


def _next_covariance(factor: GroupingFactor, effects: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """EM, with two imaginary levels at the prior's scale, so that few or weak levels cannot collapse it."""
    scatter = effects.T @ effects + variances.sum(axis=0)
    prior = np.array([prior.centre for prior in factor.sd_priors])
    own = np.diag(scatter) / factor.levels
    covariance = np.diag((factor.levels * own + 2 * np.sqrt(own) * prior) / (factor.levels + 1))
    for a, b in factor.pairs:
        covariance[a, b] = covariance[b, a] = scatter[a, b] / (factor.levels + 3)
    return covariance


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
        movement = 0.0
        for nest in search.nests:
            derivatives = likelihood.derivatives([search.values])
            system, size = search.step(nest, derivatives)
            movement += size
            for m in nest.members[:-1]:
                covariance = _next_covariance(hierarchy.factors[m], search.values[m], system.covariances[m])
                movement += len(search.values[m]) * np.max(
                    np.log(np.diag(covariance) / np.diag(covariances[m])) ** 2
                )
                covariances[m], search.precisions[m] = covariance, np.linalg.inv(covariance)
        if movement < 0.1:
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
    derivatives = likelihood.derivatives([[block[draw] for block in blocks] for draw in chosen])
    search = _Search(hierarchy, likelihood, [block[chosen].mean(axis=0) for block in blocks], covariances)
    for nest in search.nests:
        before = likelihood.predictors(search.values)
        search.step(nest, derivatives)
        moved = likelihood.predictors(search.values) - before
        derivatives.score[...] -= np.einsum("cij,cj->ci", derivatives.information, moved)
    return _as_approximation(search, derivatives.information, covariances)


def _covariance_with_coefficients(
    search: _Search, systems: Sequence[Eliminated], information: np.ndarray
) -> list[np.ndarray]:
    """Each block's posterior covariance with the coefficients. Crossed nests take turns, and soon agree."""
    likelihood, size = search.likelihood, search.values[-1].shape[1]
    solution = [np.zeros((*value.shape, size)) for value in search.values]
    for turn, system in enumerate([*systems] * (_CROSSED_SWEEPS if len(systems) > 1 else 1)):
        members = system.nest.members
        residual = {m: -search.precisions[m] @ solution[m] for m in members}
        residual[members[-1]] += np.eye(size)
        for side in range(size if turn else 0):
            pull = np.einsum(
                "cij,cj->ci", information, likelihood.predictors([part[..., side] for part in solution])
            )
            for m in members:
                residual[m][..., side] -= block_score(likelihood.blocks[m], pull)
        for m, change in solve(system, residual).items():
            solution[m] += change
    return solution


def _as_approximation(
    search: _Search, information: np.ndarray, covariances: Sequence[np.ndarray]
) -> Approximation:
    systems = [
        eliminate(nest, search.likelihood.blocks, information, search.precisions) for nest in search.nests
    ]
    *with_effects, own = _covariance_with_coefficients(search, systems, information)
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
