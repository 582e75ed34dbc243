"""Simulating the observed trials again, once for each draw."""

from dataclasses import replace

import numpy as np

from dprime.engine.planes import evaluate_planes, portions
from dprime.engine.threads import mapped
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.prior_draws import draw_effects
from dprime.inference.posterior.subsets import Subsets
from dprime.models.multinomial import draw_counts


def with_new_levels(draw_set: DrawSet, groupings: tuple[int, ...], rng: np.random.Generator) -> DrawSet:
    """With those grouping factors' effects drawn afresh from their population."""
    fresh = replace(draw_set, values=draw_set.values.copy())
    parts, factors = fresh.parts, draw_set.problem.hierarchy.factors
    for g in groupings:
        parts.effects[g][...] = draw_effects(factors[g], parts.sds[g], parts.correlations[g], rng)
    return fresh


def replicate(draw_set: DrawSet, parts: Subsets, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Expected and simulated counts, (draws, subsets, categories).

    A draw is left out if the model has no probabilities there, as can happen far out in a prior.
    """
    hierarchy = draw_set.problem.hierarchy
    trees = np.array(hierarchy.tree_of_category)
    shape = (len(trees), len(parts.labels), len(draw_set))
    expected, counts, defined = np.zeros(shape), np.zeros(shape, np.int64), np.ones(len(draw_set), bool)

    def simulate(categories: np.ndarray, rows: np.ndarray, own: np.random.Generator) -> list[tuple]:
        """The expected and simulated counts of each subset that the rows belong to."""
        outputs = [hierarchy.probabilities[c] for c in categories]
        totals = parts.counts[rows][:, categories].sum(axis=1)
        p = evaluate_planes(outputs, hierarchy.inputs, draw_set.predictors(parts.cell[rows]))
        whole = np.maximum(p, 0, out=p).sum(axis=0)
        if (undefined := ~(np.abs(whole - 1) < 1e-4)).any():
            defined[undefined.any(axis=0)] = False
            p[:, undefined], whole[undefined] = 1, len(p)
        p /= whole
        answers = draw_counts(own, totals[:, None, None], np.moveaxis(p, 0, -1), [0] * len(p))
        p *= totals[:, None]
        owners, starts = np.unique(parts.subset[rows], return_index=True)
        return [
            (categories, owner, p[:, start:end].sum(axis=1), answers[start:end].sum(axis=0).T)
            for owner, start, end in zip(owners, starts, [*starts[1:], len(rows)], strict=True)
        ]

    pieces: list[tuple] = []
    for categories in (np.flatnonzero(trees == tree) for tree in range(trees[-1] + 1)):
        present = np.flatnonzero(parts.counts[:, categories].sum(axis=1))
        pieces += [
            (categories, present[part], *rng.spawn(1)) for part in portions(len(present), len(draw_set))
        ]
    for sums in mapped(lambda piece: simulate(*piece), pieces):
        for categories, owner, means, answers in sums:
            expected[categories, owner] += means
            counts[categories, owner] += answers
    return expected.T[defined], counts.T[defined]
