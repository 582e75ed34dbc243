"""A participant's likelihood with its own effects integrated out, by importance sampling.

For draws of a posterior that has seen the participant, the draw's own effects are one of the points. The
reciprocal of the estimate is then an exact importance weight for leaving the participant out, so a few points
add noise, which the Pareto k sees, but no bias.
"""

import math
from dataclasses import dataclass, replace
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
class _Proposal:
    """A unit's log-likelihood in its effects e, as a `Quadratic` has it, and how far that is off."""

    linear: np.ndarray  # (effects,)
    coupling: np.ndarray  # (parameters × cells, effects): with the rest of the predictors
    information: np.ndarray
    # The true mean and Cholesky factor of the effects, where the quadratic would make them standard normal.
    mean: np.ndarray
    spread: np.ndarray

    def shift(self, offset: np.ndarray) -> np.ndarray:
        """(draws, effects): the slope at e = 0."""
        return self.linear - offset.reshape(-1, offset.shape[2]).T @ self.coupling


def _own_effects(draw_set: DrawSet, levels: list[tuple[int, int]], part: slice) -> np.ndarray:
    return np.hstack([draw_set.parts.effects[g][part, :, level] for g, level in levels])


@dataclass(frozen=True, eq=False)
class Integrator:
    draw_set: DrawSet
    units: Subsets
    near: Quadratic | None  # needed where the units have effects
    has_seen: bool | np.ndarray  # whether each draw is of a posterior that has seen the units
    points: int | None = None  # for each draw; by default a few
    freedom: int = 2  # of the proposal's t, for each effect
    shaping: DrawSet | None = None  # other draws of that posterior, whose effects the proposal is to match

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
        if not self.units.nested:
            parts = portions(len(cells), len(self.draw_set))
            return np.sum(
                [self._kernel(counts[p], self.draw_set.predictors(cells[p])) for p in parts], axis=0
            )
        levels = [(g, int(level)) for g in self.units.nested for level in np.unique(self._codes(g)[cells])]
        design, offset = self._design(cells, levels), self._offset(self.draw_set, cells)
        points = self.points or int(np.clip(_POINTS_BY_CELLS // len(cells), _FEWEST_POINTS, _MOST_POINTS))
        proposal, result = self._proposal(cells, levels, design), []
        for part in portions(len(self.draw_set), max(len(cells) * points, design.shape[2] ** 2 // 10)):
            effects, weights = self._proposed(proposal, levels, offset[..., part], part, points, rng)
            planes = (design @ effects.reshape(-1, design.shape[2]).T).reshape(*design.shape[:2], -1, points)
            planes += offset[..., part, None]
            result.append(log_mean_exp(self._kernel(counts, planes) + weights))
        return np.concatenate(result)

    def _offset(self, draw_set: DrawSet, cells: np.ndarray) -> np.ndarray:
        """The predictors without the unit's own effects."""
        groupings = range(len(draw_set.problem.design.groupings))
        return draw_set.predictors(cells, [g for g in groupings if g not in self.units.nested])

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

    def _prior(self, levels: list[tuple[int, int]], part: slice) -> tuple[np.ndarray, np.ndarray]:
        """The precision of a unit's effects in these draws, and half its log determinant."""
        owns, halves = zip(
            *((own[part], half[part]) for own, half in (self._precisions[g] for g, _ in levels)), strict=True
        )
        size, start = sum(own.shape[1] for own in owns), 0
        precision = np.zeros((len(owns[0]), size, size))
        for own in owns:
            place = slice(start, start := start + own.shape[1])
            precision[:, place, place] = own
        return precision, np.sum(halves, axis=0)

    def _proposal(self, cells: np.ndarray, levels: list[tuple[int, int]], design: np.ndarray) -> _Proposal:
        assert self.near is not None
        size = design.shape[2]
        flat = design.reshape(-1, size)
        coupling = np.einsum("cpq,qce->pce", self.near.information[cells], design).reshape(-1, size)
        linear = self.near.linear[cells].T.ravel() @ flat
        plain = _Proposal(linear, coupling, flat.T @ coupling, np.zeros(size), np.eye(size))
        if self.shaping is None:
            return plain
        usual = np.linalg.inv(np.linalg.inv(self._prior(levels, slice(_STATES))[0]).mean(axis=0))
        root = np.linalg.cholesky(usual + plain.information)
        centre = plain.shift(self._offset(self.shaping, cells)) @ np.linalg.inv(root).T
        standard = _own_effects(self.shaping, levels, slice(None)) @ root - centre
        spread = np.linalg.cholesky(np.atleast_2d(np.cov(standard.T)))
        return replace(plain, mean=standard.mean(axis=0), spread=spread)

    def _proposed(
        self,
        proposal: _Proposal,
        levels: list[tuple[int, int]],
        offset: np.ndarray,
        part: slice,
        points: int,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Effects (draws, points, effects) from a t about their mode, and log prior / proposal."""
        precision, constant = self._prior(levels, part)
        draws, size, _ = precision.shape
        root = np.linalg.cholesky(precision + proposal.information)
        inverse = np.linalg.inv(root)
        centre = proposal.shift(offset)[:, None] @ inverse.swapaxes(1, 2) + proposal.mean

        freedom = 4 + self.freedom * size
        t = rng.standard_normal((draws, points, size))
        t *= np.sqrt(freedom / rng.chisquare(freedom, (draws, points, 1)))
        if (seen := np.broadcast_to(self.has_seen, len(self.draw_set))[part]).any():
            actual = _own_effects(self.draw_set, levels, part)[:, None] @ root - centre
            t[seen, 0] = actual[seen, 0] @ np.linalg.inv(proposal.spread).T
        effects = t @ (proposal.spread.T @ inverse)
        effects += centre @ inverse
        constant += np.log(np.diag(proposal.spread) / np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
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
