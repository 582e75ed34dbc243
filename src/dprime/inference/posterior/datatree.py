"""A posterior as an xarray DataTree, in the layout that ArviZ reads."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

import dprime
from dprime.inference.posterior.estimates import evaluated
from dprime.inference.posterior.grid import condition_names
from dprime.inference.posterior.predictions import predicted_columns
from dprime.inference.posterior.result import Posterior
from dprime.inference.posterior.subsets import subsets

_WHOLE_STATISTICS = {"diverging": bool, "n_steps": np.int64}
Variable = tuple[str, np.ndarray, dict[str, Any]]  # a name, (chains, draws, …), and the further dimensions


def _name(*parts: str) -> str:
    return "_".join(parts).replace("/", "_")  # a slash would make a path in the tree


def _coefficients(posterior: Posterior, effects: bool) -> Iterator[Variable]:
    problem, start = posterior.problem, 0
    parts = problem.hierarchy.split(posterior.draws)
    for fixed in problem.design.fixed:
        own = parts.coefficients[..., start : (start := start + len(fixed.terms))]
        yield _name("b", fixed.parameter), own, {_name(fixed.parameter, "term"): list(fixed.terms)}
    for g, (grouping, factor) in enumerate(
        zip(problem.design.groupings, problem.hierarchy.factors, strict=True)
    ):
        names = [f"{effect.parameter}:{effect.term}" for effect in grouping.effects]
        by_effect = {_name(grouping.name, "effect"): names}
        yield _name("sd", grouping.name), parts.sds[g], by_effect
        if pairs := [f"{names[a]}, {names[b]}" for a, b in factor.pairs]:
            yield _name("cor", grouping.name), parts.correlations[g], {_name(grouping.name, "pair"): pairs}
        if effects:
            by_level = {_name(grouping.name, "level"): list(grouping.levels)}
            yield _name("r", grouping.name), parts.effects[g], by_effect | by_level


def _natural(posterior: Posterior) -> Iterator[Variable]:
    shape = posterior.draws.shape[:2]
    for name, grid, draws in evaluated(posterior.draw_set, None, (), {}):
        own = _name(name, "natural") if name in ("chain", "draw") else _name(name)
        if grid.settings.shape[1]:
            yield own, draws.T.reshape(*shape, -1), {_name(name, "condition"): condition_names(grid.settings)}
        else:
            yield own, draws.reshape(shape), {}


def _dataset(variables: list[Variable]) -> xr.Dataset:
    chains, draws = variables[0][1].shape[:2]
    return xr.Dataset(
        {name: (("chain", "draw", *further), np.array(values)) for name, values, further in variables},
        {"chain": np.arange(chains), "draw": np.arange(draws)}
        | {dimension: labels for *_, further in variables for dimension, labels in further.items()},
        {"inference_library": "dprime", "inference_library_version": dprime.__version__},
    )


def to_datatree(posterior: Posterior, effects: bool, predictive: bool) -> xr.DataTree:
    statistics: list[Variable] = [
        (name, values.astype(_WHOLE_STATISTICS.get(name, float)), {})
        for name, values in posterior.statistics.items()
    ]
    groups = {
        "posterior": _dataset([*_coefficients(posterior, effects), *_natural(posterior)]),
        "sample_stats": _dataset(statistics),
    }
    data = posterior.data
    person = [data.participant] if data.participant else []
    parts = subsets(posterior.problem, predicted_columns(posterior.problem, person))
    axes = {
        "cell": [name or "all" for name in condition_names(parts.labels)],
        "category": list(data.categories),
    }
    groups["observed_data"] = xr.Dataset({"counts": (tuple(axes), parts.totals)}, axes)
    if predictive:
        counts = posterior.predict(by=person, draws=len(posterior.draw_set)).counts
        shape = (*posterior.draws.shape[:2], *parts.totals.shape)
        groups["posterior_predictive"] = _dataset([("counts", counts.reshape(shape), axes)])
    return xr.DataTree.from_dict(groups)
