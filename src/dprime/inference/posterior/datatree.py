"""A posterior's draws for other programs: an xarray DataTree for ArviZ, and a table for R's posterior."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import dprime
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.estimates import evaluated
from dprime.inference.posterior.grid import condition_names
from dprime.inference.posterior.predictions import predict, predicted_columns
from dprime.inference.posterior.subsets import shared_apart, subsets

_WHOLE_STATISTICS = {"diverging": bool, "n_steps": np.int64}
Variable = tuple[str, np.ndarray, dict[str, Any]]  # a name, (chains, draws, …), and the further dimensions


def _name(*parts: str) -> str:
    return "_".join(parts).replace("/", "_")  # a slash would make a path in the tree


def _coefficients(draw_set: DrawSet, shape: tuple[int, ...], effects: bool) -> Iterator[Variable]:
    problem, start = draw_set.problem, 0
    parts = problem.hierarchy.split(draw_set.informed(lambda own: own.values.T).T.reshape(*shape, -1))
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
            own = np.where(np.isnan(parts.sds[g])[..., None], np.nan, parts.effects[g])
            yield _name("r", grouping.name), own, by_effect | by_level


def _natural(draw_set: DrawSet, shape: tuple[int, ...]) -> Iterator[Variable]:
    for quantity, grid, draws in evaluated(draw_set, None, (), {}):
        name = quantity.name
        own = _name(name, "natural") if name in ("chain", "draw") else _name(name)
        if grid.settings.shape[1]:
            yield own, draws.T.reshape(*shape, -1), {_name(name, "condition"): condition_names(grid.settings)}
        else:
            yield own, draws.reshape(shape), {}


def _posterior(draw_set: DrawSet, shape: tuple[int, ...], effects: bool) -> list[Variable]:
    return [*_coefficients(draw_set, shape, effects), *_natural(draw_set, shape)]


def to_draws(draw_set: DrawSet, statistics: Mapping[str, np.ndarray], effects: bool) -> pd.DataFrame:
    shape = statistics["lp"].shape
    variables = [*_posterior(draw_set, shape, effects), ("lp__", statistics["lp"], {})]
    names = [
        f"{name}[{','.join(labels)}]" if labels else name
        for name, _, further in variables
        for labels in product(*further.values())
    ]
    values = np.hstack([own.reshape(len(draw_set), -1) for _, own, _ in variables])
    chain, iteration = np.indices(shape, np.int32).reshape(2, -1) + 1
    places = {".chain": chain, ".iteration": iteration, ".draw": np.arange(len(chain), dtype=np.int32) + 1}
    return pd.concat([pd.DataFrame(places), pd.DataFrame(values, columns=names, copy=False)], axis=1)


def _dataset(variables: list[Variable]) -> xr.Dataset:
    chains, draws = variables[0][1].shape[:2]
    return xr.Dataset(
        {name: (("chain", "draw", *further), np.array(values)) for name, values, further in variables},
        {"chain": np.arange(chains), "draw": np.arange(draws)}
        | {dimension: labels for *_, further in variables for dimension, labels in further.items()},
        {"inference_library": "dprime", "inference_library_version": dprime.__version__},
    )


def to_datatree(
    draw_set: DrawSet, statistics: Mapping[str, np.ndarray], effects: bool, predictive: bool
) -> xr.DataTree:
    shape, problem = statistics["diverging"].shape, draw_set.problem
    groups = {
        "posterior": _dataset(_posterior(draw_set, shape, effects)),
        "sample_stats": _dataset(
            [(name, own.astype(_WHOLE_STATISTICS.get(name, float)), {}) for name, own in statistics.items()]
        ),
    }
    person = [problem.data.participant] if problem.data.participant else []
    parts = subsets(problem, predicted_columns(problem, person))
    labels, observed = shared_apart(parts.data, parts.labels, parts.totals)
    axes = {
        "cell": [name or "all" for name in condition_names(labels)],
        "category": list(problem.data.categories),
    }
    groups["observed_data"] = xr.Dataset({"counts": (tuple(axes), observed)}, axes)
    if predictive:
        simulated = predict(draw_set, person, len(draw_set), None, None).counts
        counts = shared_apart(parts.data, parts.labels, simulated)[1].reshape(*shape, *observed.shape)
        groups["posterior_predictive"] = _dataset([("counts", counts, axes)])
    return xr.DataTree.from_dict(groups)
