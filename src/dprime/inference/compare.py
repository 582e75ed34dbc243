"""Comparing rival models on the same data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dprime.checks import chosen_seed
from dprime.data.counting.reading import as_data
from dprime.data.dataset import Data
from dprime.data.pooling import base_rates, check_pooling
from dprime.data.roles import with_study
from dprime.data.study import STRENGTH
from dprime.engine.stopwatch import Stopwatch
from dprime.errors import InputError, listing
from dprime.inference.comparison.fia import complexity
from dprime.inference.comparison.ratios import (
    NestedPair,
    effective_parameters,
    likelihood_ratio,
    nested_pairs,
)
from dprime.inference.comparison.result import Comparison
from dprime.inference.comparison.rivals import Entry, as_listed, entered, names_of, with_defaults, with_shared
from dprime.inference.fit import fit_table
from dprime.inference.fits import Fits
from dprime.inference.ml.calibration import SEED
from dprime.inference.ml.clusters import pooled_columns
from dprime.inference.ml.identification import unidentified
from dprime.inference.setup import Texts, apart, opened, read_as, sorted_out
from dprime.models import confidence


def compare(
    models: Any = None,
    data: Any = None,
    by: Texts = (),
    formulas: Texts | Mapping[str, str] = (),
    restrict: Any = (),
    *,
    bias_by: Texts = (),
    strength_by: Texts = (),
    intensity: str | None = None,
    fia: bool = False,
    seed: int | None = None,
    pool: bool = False,
    independent_trials: bool = False,
    options: Mapping[str, Any] | None = None,
) -> Comparison:
    """Fit rival models by maximum likelihood and compare them, `by` group and pooled.

    `models` is a list, or a mapping from names to models. Each is what `fit` takes, a `Rival`, text such as
    "equal: ght; ds = dn", or `Fits`. Without any, the usual rivals that the data can identify are taken:
    with `strength_by`, on answers with confidence, the theories of confidence.
    Each of `formulas`, `restrict` and `options` goes to the models that have its parameters or that option.
    A parameter that no rival names takes the terms of all.
    `bias_by`, `strength_by`, `intensity`, `pool` and `independent_trials` are as in `fit`.
    `fia` adds the Fisher information approximation. Its draws and any simulated p follow `seed`.
    Posteriors from `sample` are compared by their marginal likelihoods and by cross-validation instead.
    """
    stopwatch = Stopwatch()
    by, formulas = sorted_out(by, formulas)
    if data is None and (isinstance(models, Data) or hasattr(models, "columns")):
        models, data = None, models
    if any(hasattr(model, "marginal_likelihood") for _, model in as_listed(models)):
        from dprime.inference.posterior.comparison import compare_posteriors

        return compare_posteriors(models, seed=seed)  # type: ignore[return-value]
    options = {**(options or {}), **({} if intensity is None else {"intensity": intensity})}
    entries, left_out = _entries(as_listed(models), data, options, strength_by)
    entries = with_shared(entries, formulas, restrict)
    entries = [replace(entry, name=name) for entry, name in zip(entries, names_of(entries), strict=True)]
    entries, unsuited = with_defaults(entries, by, bias_by, strength_by, strict=bool(as_listed(models)))
    left_out |= unsuited
    groups = _groups(entries, by)
    if not pool and any(entry.fits is None for entry in entries):
        check_pooling(entries[0].data, [*groups, *_columns(entries)])
    if not as_listed(models):
        reason = "this design cannot identify all the parameters. More bias conditions or ratings would do."
        left_out |= {entry.name: reason for entry in entries if unidentified(entry.specification, entry.data)}
        entries = [entry for entry in entries if entry.name not in left_out]
    if len(entries) < 2:
        raise InputError(
            "These data identify fewer than two of the usual rivals, so there is nothing to compare."
            if left_out
            else "A comparison needs at least two models. Name another, or none for the usual rivals."
        )

    seed = SEED if seed is None else chosen_seed(seed)
    fits = fitted_alike(entries, groups, independent_trials, seed)
    pairs, notes = nested_pairs(entries, fits)
    notes += dict.fromkeys(f"{entry.name}: {note}" for entry in entries for note in entry.specification.notes)
    fia_seed = seed if fia else None
    pooled = None
    if groups and not pool and (unequal := base_rates(entries[0].data, _columns(entries))):
        notes.append(f"{unequal[1]} So the groups were not also pooled.")
    elif groups:
        pooled = _compared(entries, fitted_alike(entries, [], independent_trials, seed), pairs, fia_seed)
    result = _compared(entries, fits, pairs, fia_seed)
    seconds = stopwatch.seconds("compare")
    return replace(result, pooled=pooled, left_out=left_out, notes=tuple(notes), seconds=seconds)


def _entries(
    listed: Sequence[tuple[str | None, Any]], source: Any, options: Mapping[str, Any], strength_by: Texts
) -> tuple[list[Entry], dict[str, str]]:
    made = [model for _, model in listed if isinstance(model, Fits)]
    if source is None and not made:
        raise InputError(
            "compare needs data: compare(models, data), or compare(data=…) for the usual rivals."
        )
    data = made[0].data if source is None else opened(partial(read_as, source), options)
    entries, left_out = [entered(model, name, data, options) for name, model in listed], {}
    if not listed:
        if not data.task.usual_rivals and data.undecided is None:
            raise InputError("These are not data of two stimulus classes, so name the models to compare.")
        data = as_data(data)
        for name in _usual_rivals(data, strength_by):
            try:
                entries.append(entered(name, None, data, options))
            except InputError:
                if not entries:  # the first takes any scale, so the fault lies elsewhere
                    raise
                left_out[name] = f"not defined for {data.task.description}."
    for option in options:
        if not any(option in dict(entry.specification.model.options) for entry in entries):
            raise InputError(f'None of the models has the option "{option}".')
    return entries, left_out


def _usual_rivals(data: Data, strength_by: Texts) -> tuple[str, ...]:
    task, study = data.task, with_study(data, strength_by=strength_by).study
    # Theories of confidence treat both classes alike, so each strength needs both.
    has_strengths = study.columns(STRENGTH) and not study.shared
    return confidence.RIVALS if has_strengths and task.has_confidence and task.is_rated else task.usual_rivals


def _columns(entries: Sequence[Entry]) -> list[str]:
    """Those that any rival tells apart, so that all share one table."""
    columns = [column for entry in entries for column in entry.specification.columns]
    return list(dict.fromkeys(columns))


def _groups(entries: Sequence[Entry], by: Texts) -> list[str]:
    made = {entry.fits.by for entry in entries if entry.fits is not None}
    if by:
        made.add(tuple(apart(entries[0].data, by)))
    if len(made) > 1:
        splits = sorted(f"by {listing(columns)}" if columns else "pooled" for columns in made)
        raise InputError(f"Fits are compared group by group, but these differ: {'; '.join(splits)}.")
    return list(next(iter(made), ()))


def fitted_alike(
    entries: Sequence[Entry],
    by: Sequence[str],
    independent_trials: bool,
    seed: int = SEED,
    level: float = 0.95,
) -> tuple[Fits, ...]:
    """The rivals' fits to one table. Those that the user made are kept, if they are such fits."""
    columns, fitted = list(dict.fromkeys([*by, *_columns(entries)])), []
    for entry in entries:
        fits = entry.fits
        units = () if independent_trials else pooled_columns(entry.data, columns)
        if fits is None or (fits.by, list(fits.table.cells), fits.pooled_over) != (tuple(by), columns, units):
            table = entry.data.tabulate(columns)
            fits = fit_table(
                entry.specification,
                entry.data,
                by,
                table=table,
                level=level,
                independent_trials=independent_trials,
                seed=seed,
            )
        fitted.append(fits if fits.seed == seed else replace(fits, seed=seed))
        if not _same_counts(fitted[0], fits):
            raise InputError(
                f"{entries[0].name} and {entry.name} are fitted to different counts, so their likelihoods "
                "cannot be compared. Give them the same trials, in the same categories."
            )
    return tuple(fitted)


def _same_counts(first: Fits, second: Fits) -> bool:
    """In each group, however the models name and order their categories."""

    def in_order(fits: Fits) -> np.ndarray:
        cell, category = np.nonzero(fits.table.counts)
        return np.array(
            [fits.group[cell], fits.table.counts[cell, category], fits.tree_trials[cell, category]]
        )

    ours, theirs = in_order(first), in_order(second)
    if first.data.categories != second.data.categories:
        ours, theirs = ours[:, np.lexsort(ours)], theirs[:, np.lexsort(theirs)]
    return first.labels == second.labels and np.array_equal(ours, theirs)


def _compared(
    entries: Sequence[Entry], fits: tuple[Fits, ...], pairs: Sequence[NestedPair], fia_seed: int | None
) -> Comparison:
    names = tuple(entry.name for entry in entries)
    tests = tuple(likelihood_ratio(pair, names, fits) for pair in pairs)
    penalties = () if fia_seed is None else [complexity(f.problem, f.n_parameters, fia_seed) for f in fits]
    return Comparison(names, fits, tests, tuple(penalties), effective_parameters(fits))
