"""Simulating the observed trials again, once for each draw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from dprime.engine.planes import evaluate_planes
from dprime.engine.threads import mapped
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.prior_draws import draw_effects
from dprime.inference.posterior.subsets import Subsets
from dprime.models.multinomial import draw_counts

Reduced = TypeVar("Reduced")

# Small batches stay in the processor's cache, and need no fresh memory from the system.
_FEWEST_DRAWS, _ROWS_AT_ONCE = 32, 25_000
_WORTH_COMPILING = 130_000  # rows × draws


@dataclass(frozen=True, eq=False)
class Replication:
    draw_set: DrawSet
    parts: Subsets
    draws: int  # evenly spaced among the set's
    new: tuple[int, ...]  # the grouping factors whose effects are drawn afresh from their population

    def batches(
        self, reduce: Callable[[np.ndarray, np.ndarray], Reduced], rng: np.random.Generator
    ) -> list[Reduced]:
        """`reduce` takes the expected and the simulated counts, (some draws, subsets, categories).

        A draw is left out if the model has no probabilities there, as can happen far out in a prior.
        """
        chosen = np.arange(self.draws) * len(self.draw_set) // self.draws
        size = max(_ROWS_AT_ONCE // len(self.parts.cell), _FEWEST_DRAWS)
        batches = np.array_split(chosen, max(round(self.draws / size), 1))
        jobs = zip(batches, rng.spawn(len(batches)), strict=True)
        return mapped(lambda job: reduce(*self._simulated(*job)), jobs)

    @cached_property
    def _trees(self) -> list[tuple[slice, np.ndarray, np.ndarray]]:
        """Each tree's categories, the rows that have trials of it, and how many."""
        trees, found = self.draw_set.problem.hierarchy.tree_of_category, []
        for tree in range(trees[-1] + 1):
            categories = slice(*np.searchsorted(trees, [tree, tree + 1]))
            totals = self.parts.counts[:, categories].sum(axis=1)
            found.append((categories, np.flatnonzero(totals), totals[totals > 0]))
        return found

    def _simulated(self, chosen: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        draw_set, parts = replace(self.draw_set, values=self.draw_set.values[chosen]), self.parts
        hierarchy, own = draw_set.problem.hierarchy, draw_set.parts
        for g in self.new:
            own.effects[g][...] = draw_effects(hierarchy.factors[g], own.sds[g], own.correlations[g], rng)
        shape = (len(hierarchy.probabilities), len(parts.labels), len(chosen))
        expected, counts, defined = np.zeros(shape), np.zeros(shape, np.int64), np.ones(len(chosen), bool)
        step, often = _ROWS_AT_ONCE // len(chosen) + 1, len(parts.cell) * self.draws > _WORTH_COMPILING
        for categories, present, trials in self._trees:
            for start in range(0, len(present), step):
                rows, totals = present[start : start + step], trials[start : start + step, None]
                planes = draw_set.predictors(parts.cell[rows])
                p = evaluate_planes(hierarchy.probabilities[categories], hierarchy.inputs, planes, often)
                whole = np.maximum(p, 0, out=p).sum(axis=0)
                if (undefined := ~(np.abs(whole - 1) < 1e-4)).any():
                    defined[undefined.any(axis=0)] = False
                    p[:, undefined], whole[undefined] = 1, len(p)
                answers = draw_counts(rng, totals[..., None], np.moveaxis(p, 0, -1), [0] * len(p))
                p *= totals / whole
                owners, starts = np.unique(parts.subset[rows], return_index=True)
                for sums, values in ((expected, p), (counts, np.moveaxis(answers, -1, 0))):
                    sums[categories, owners] += _in_runs(values, starts)
        return expected.T[defined], counts.T[defined]


def _in_runs(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Sums over runs of the second axis."""
    return values if len(starts) == values.shape[1] else np.add.reduceat(values, starts, axis=1)
