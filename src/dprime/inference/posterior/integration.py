"""A participant's likelihood with its own effects integrated out, by importance sampling.

For draws of a posterior that has seen the participant, the draw's own effects are one of the points. The
reciprocal of the estimate is then an exact importance weight for leaving the participant out, so a few points
add noise, which the Pareto k sees, but no bias.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dprime.engine.bayes.information import likelihood_of
from dprime.engine.expression import log
from dprime.engine.pareto import log_mean_exp
from dprime.engine.planes import evaluate_planes, portions
from dprime.errors import InputError
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.prior_draws import correlation_matrices
from dprime.inference.posterior.subsets import Subsets

MAX_EFFECTS = 150  # of one participant
_STATES = 24
_FEWEST_POINTS, _MOST_POINTS, _POINTS_BY_CELLS = 4, 12, 400


@dataclass(frozen=True, eq=False)
class Quadratic:
    """Each cell's log-likelihood near the posterior, in its predictors x: xᵀ·linear − ½·xᵀ·information·x."""

    linear: np.ndarray  # (cells, parameters)
    information: np.ndarray  # (cells, parameters, parameters)


def quadratic(draw_set: DrawSet) -> Quadratic:
    problem, values = draw_set.problem, draw_set.thinned(_STATES).values.copy()
    problem.rescale(values, to_raw=False)
    likelihood, blocks = likelihood_of(problem.sampled), problem.state(values)
    score, information = likelihood.derivatives([list(state) for state in zip(*blocks, strict=True)])
    centre = likelihood.predictors([block.mean(axis=0) for block in blocks])
    return Quadratic(score + np.einsum("cij,cj->ci", information, centre), information)


def log_probabilities(
    draw_set: DrawSet, categories: list[int], planes: np.ndarray, often: bool
) -> np.ndarray:
    hierarchy = draw_set.problem.hierarchy
    logs = [log(hierarchy.probabilities[c]) for c in categories]
    # Where a probability is undefined, the sampler too takes it as zero.
    return np.fmax(evaluate_planes(logs, hierarchy.inputs, planes, often), -1e100)


@dataclass(frozen=True, eq=False)
class Integrator:
    draw_set: DrawSet
    units: Subsets
    near: Quadratic | None  # needed where the units have effects
    has_seen: bool  # whether the draws are of a posterior that has seen the units

    @cached_property
    def _precisions(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """Of each nested factor's effects, with half their log determinants."""
        found, parts = {}, self.draw_set.parts
        for g in self.units.nested:
            correlations = correlation_matrices(
                self.draw_set.problem.hierarchy.factors[g], parts.correlations[g]
            )
            half = -np.linalg.slogdet(correlations)[1] / 2 - np.log(parts.sds[g]).sum(axis=1)
            found[g] = np.linalg.inv(correlations) / (parts.sds[g][:, :, None] * parts.sds[g][:, None]), half
        return found

    def log_likelihood(self, unit: int, rng: np.random.Generator) -> np.ndarray:
        """For each draw."""
        rows = slice(*np.searchsorted(self.units.subset, [unit, unit + 1]))
        cells, counts = self.units.cell[rows], self.units.counts[rows]
        others = [g for g in range(len(self.draw_set.problem.design.groupings)) if g not in self.units.nested]
        if not self.units.nested:
            parts = portions(len(cells), len(self.draw_set))
            return np.sum(
                [self._kernel(counts[p], self.draw_set.predictors(cells[p])) for p in parts], axis=0
            )
        levels = [(g, int(level)) for g in self.units.nested for level in np.unique(self._codes(g)[cells])]
        design, offset = self._design(cells, levels), self.draw_set.predictors(cells, others)
        points = int(np.clip(_POINTS_BY_CELLS // len(cells), _FEWEST_POINTS, _MOST_POINTS))
        result = []
        for part in portions(len(self.draw_set), max(len(cells) * points, design.shape[2] ** 2 // 10)):
            effects, weights = self._proposed(cells, levels, design, offset[..., part], part, points, rng)
            planes = (design @ effects.reshape(-1, design.shape[2]).T).reshape(*design.shape[:2], -1, points)
            planes += offset[..., part, None]
            result.append(log_mean_exp(self._kernel(counts, planes) + weights))
        return np.concatenate(result)

    def _codes(self, grouping: int) -> np.ndarray:
        return self.draw_set.problem.design.groupings[grouping].codes

    def _design(self, cells: np.ndarray, levels: list[tuple[int, int]]) -> np.ndarray:
        """(parameters, cells, effects)."""
        problem = self.draw_set.problem
        columns = [
            (owner, effect, g, level)
            for g, level in levels
            for owner, effect in zip(
                problem.hierarchy.factors[g].parameters, problem.design.groupings[g].effects, strict=True
            )
        ]
        if len(columns) > MAX_EFFECTS:
            raise InputError(
                f"One {self.units.labels.columns[0]} has {len(columns):,} effects of its own, and at most "
                f'{MAX_EFFECTS} can be integrated out. Leave out a smaller unit, such as "trial".'
            )
        design = np.zeros((len(problem.hierarchy.inputs), len(cells), len(columns)))
        for k, (owner, effect, g, level) in enumerate(columns):
            design[owner, :, k] = (self._codes(g)[cells] == level) * (
                1 if effect.values is None else effect.values[cells]
            )
        return design

    def _proposed(
        self,
        cells: np.ndarray,
        levels: list[tuple[int, int]],
        design: np.ndarray,
        offset: np.ndarray,
        part: slice,
        points: int,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Effects (draws, points, effects) from a t about their mode, and log prior / proposal."""
        assert self.near is not None
        draws, size = offset.shape[2], design.shape[2]
        precision, constant, start = np.zeros((draws, size, size)), np.zeros(draws), 0
        for g, _ in levels:
            own, half = self._precisions[g]
            place = slice(start, start := start + own.shape[1])
            precision[:, place, place] = own[part]
            constant += half[part]
        flat = design.reshape(-1, size)
        weighted = np.einsum("cpq,qce->pce", self.near.information[cells], design).reshape(-1, size)
        shift = self.near.linear[cells].T.ravel() @ flat - offset.reshape(-1, draws).T @ weighted
        root = np.linalg.cholesky(precision + flat.T @ weighted)
        inverse = np.linalg.inv(root)
        centre = shift[:, None] @ inverse.swapaxes(1, 2)

        freedom = 4 + 2 * size
        t = rng.standard_normal((draws, points, size))
        t *= np.sqrt(freedom / rng.chisquare(freedom, (draws, points, 1)))
        if self.has_seen:
            actual = np.hstack([self.draw_set.parts.effects[g][part, :, level] for g, level in levels])
            t[:, :1] = actual[:, None] @ root - centre
        effects = (centre + t) @ inverse
        constant -= np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        constant += (
            math.lgamma(freedom / 2) - math.lgamma((freedom + size) / 2) + size / 2 * math.log(freedom / 2)
        )
        tails = (freedom + size) / 2 * np.log1p(np.einsum("spe,spe->sp", t, t) / freedom)
        return effects, constant[:, None] + tails - np.einsum("spe,spe->sp", effects @ precision, effects) / 2

    def _kernel(self, counts: np.ndarray, planes: np.ndarray) -> np.ndarray:
        """Summed over the cells, which are the planes' second axis. Of few trials, only what was observed."""
        often = len(self.units.labels) > 1
        if (counts > 0).mean() > 0.25:
            logs = log_probabilities(self.draw_set, list(range(counts.shape[1])), planes, often)
            return np.tensordot(counts.T.astype(float), logs, 2)
        total = np.zeros(planes.shape[2:])
        for category in np.flatnonzero(counts.any(axis=0)).tolist():
            own = np.flatnonzero(counts[:, category])
            logs = log_probabilities(self.draw_set, [category], planes[:, own], often)
            total += np.tensordot(counts[own, category].astype(float), logs[0], 1)
        return total
