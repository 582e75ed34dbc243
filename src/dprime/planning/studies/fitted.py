"""A fitted result as the source of simulated data: in its own design, or as the truth for a new one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dprime.checks import whole_number
from dprime.data.dataset import Data
from dprime.data.roles import with_study
from dprime.data.study import BIAS, STRENGTH
from dprime.data.trials import Table
from dprime.engine.expression import NUMBER
from dprime.errors import InputError, listing
from dprime.formulas.terms import columns_of
from dprime.inference.conditions import combinations
from dprime.inference.fits import Fits
from dprime.inference.posterior.result import Posterior
from dprime.models.definition import Definition
from dprime.models.multinomial import tree_totals
from dprime.planning.execution.seeds import Purpose, Replicates
from dprime.planning.studies.building import make_plan, make_scenario
from dprime.planning.studies.design import Values, checked_design
from dprime.planning.studies.keys import base_name
from dprime.planning.studies.layout import MAX_TRIALS, rounded_shares
from dprime.planning.studies.population import evaluated, with_fitted_variation
from dprime.planning.studies.scenario import STIMULUS, Pilot, Scenario
from dprime.result import Result

_MOST_LEVELS = 20
_ANALYSIS = {"bias_by", "strength_by", "restrict", "item_sd"}


def is_fitted(source: object) -> bool:
    if isinstance(source, Result) and not isinstance(source, Fits | Posterior):
        raise InputError(
            f"Simulating needs a model, or the result of fit or sample, not a {type(source).__name__}. "
            'From a comparison, pick one model\'s fits: comparison["uvsd"]. Of measures, power takes a '
            "contrast."
        )
    return isinstance(source, Result)


def _probabilities(source: Fits | Posterior, replicates: Replicates) -> tuple[list[str], np.ndarray]:
    """The columns of the fitted cells, and their probabilities: as estimated, or at one posterior draw."""
    if isinstance(source, Fits):
        if not np.isfinite(source.g2).all():
            raise InputError(
                "The model gives some observed answer no probability, so this fit cannot be simulated."
            )
        return list(source.table.cells), source.probabilities
    draw_set, cells = source.draw_set, source.problem.table.cells
    one = replace(
        draw_set,
        values=draw_set.values[[next(replicates.generators(Purpose.EFFECTS)).integers(len(draw_set))]],
    )
    return list(cells), evaluated(
        one, source.model.definition.probabilities, one.predictors(np.arange(len(cells)))
    )[0]


def replica(source: Fits | Posterior, trials: int | None, replicates: Replicates) -> Table:
    """New responses to the fitted trials, or to `trials` a participant in the same proportions."""
    definition, (columns, probabilities) = source.model.definition, _probabilities(source, replicates)
    data = source.data
    table = data.tabulate([*columns, *filter(None, [data.participant, data.study.item])])
    cell, person = (combinations(table.cells, own)[0] for own in (columns, data.study.people))
    totals = tree_totals(definition, table.counts)
    if trials is not None:
        whole_number(trials, "The number of trials", 1, MAX_TRIALS)
        by_person = np.argsort(person, kind="stable")
        for own in np.split(by_person, np.flatnonzero(np.diff(person[by_person])) + 1):
            scaled = rounded_shares(totals[own].ravel() / totals[own].sum(), trials)
            totals[own] = scaled.reshape(len(own), -1)
    sizes = np.array([len(cell)])
    counts = replicates.counts(Purpose.RESPONSES, definition, probabilities[cell], totals, sizes)
    return Table(table.cells, counts)


def as_scenario(source: Any, values: Values | None, design: Mapping[str, Any]) -> Scenario:
    """From a model or a fitted result. What the user gives takes the place of what was fitted."""
    design, values = checked_design(design, values), values or {}
    if not is_fitted(source):
        return make_scenario(source, values, make_plan(design, {}), design, {})
    specification, columns = source.specification, _factor_columns(source)
    data = with_study(source.data, columns, *(source.data.study.columns(role) for role in (BIAS, STRENGTH)))
    fitted, study = _design(data, source.model.definition, columns), data.study
    factors = {kind: fitted[kind] | dict(design.get(kind, {})) for kind in ("within", "between")}
    given = fitted | {"restrict": specification.restriction_texts} | design | factors
    plan = make_plan(given, study.shared)
    plan = replace(plan, participant=data.participant or plan.participant, item=study.item or plan.item)
    if isinstance(source, Fits):
        scenario = make_scenario(source.model, values, plan, given, _estimates(source))
    else:
        names = [name for name, value in specification.values.items() if value.operation is not NUMBER]
        scenario = with_fitted_variation(
            make_scenario(source.model, values, plan, given, source.draws_of(names).median().to_dict()),
            source.draw_set,
            participants="sd" not in design,
            items="item_sd" not in design,
        )
    # Its formulas are those of its own factors, roles and parameters.
    is_same = len(plan.conditions.columns) == len(columns) and not design.keys() & _ANALYSIS
    is_same &= all(
        set(scenario.factors_of(scenario.values[:, scenario.place(name)])) <= set(formula.columns)
        for name, formula in specification.formulas.items()
        if name in specification.values
    )
    pilot = Pilot(
        specification.formula_texts if is_same else (),
        source.prior_texts if isinstance(source, Posterior) else (),
        tuple(name for name, formula in specification.given.items() if any(formula.fixed)),
        isinstance(source, Posterior),
        study.participants > 1 and "sd" not in design and not scenario.participant_variation.size,
    )
    return replace(scenario, pilot=pilot)


def _factor_columns(source: Fits | Posterior) -> list[str]:
    """Those of the formulas' terms, without the grouping factors."""
    formulas = source.specification.formulas.values()
    terms = [
        term
        for formula in formulas
        for own in (formula.fixed, *(g.terms for g in formula.groups))
        for term in own
    ]
    for name in (columns := list(columns_of(terms))):
        if source.data.rows[name].nunique() > _MOST_LEVELS:
            raise InputError(
                f'A new design has factors of up to {_MOST_LEVELS} levels, and "{name}" has more values. '
                "Start from a fit without it, or simulate the fitted design as it is."
            )
    return columns


def _design(data: Data, definition: Definition, columns: list[str]) -> dict[str, Any]:
    """The data's study as the keywords of a planned one."""
    study, table = data.study, data.tabulate(columns)
    between = [name for name in columns if study.participant and not study.factor(name).within_participants]
    levels = {name: table.cells[name].drop_duplicates().sort_values().tolist() for name in columns}
    sharing = data.with_shared(table.cells, np.ones_like(table.counts))
    totals = tree_totals(definition, data.with_shared(table.cells, table.counts) / sharing)
    shares: dict[str, float] = {}
    for row, own in enumerate(totals / totals.sum(axis=1, keepdims=True)):
        where = ":".join(f"{name}={table.cells[name].iloc[row]}" for name in columns)
        shares |= {f"{tree.name}[{where}]": share for tree, share in zip(definition.trees, own, strict=True)}
    design = {
        "within": {name: own for name, own in levels.items() if name not in between},
        "between": {name: own for name, own in levels.items() if name in between},
        "shares": shares,
        "bias_by": [name for name in study.columns(BIAS) if name in columns],
        "strength_by": [name for name in study.columns(STRENGTH) if name in columns],
    }
    if not study.item:
        return design
    classes = tree_totals(definition, data.tabulate(study.item).counts) > 0
    own_items = [name for name in columns if not study.factor(name).within_items]
    own_items += [STIMULUS] * int(classes.shape[1] > 1 == classes.sum(axis=1).max())
    # Where each participant meets each item once, more trials take more items.
    seen_once = data.tabulate([*study.people, study.item]).counts.sum(axis=1).max() == 1
    return design | {"own_items": own_items, "items": None if seen_once else study.items}


def _estimates(fits: Fits) -> dict[str, float]:
    if len(fits) > 1:
        raise InputError(
            f"These are {len(fits):,} fits, by {listing(fits.by)}, and a new design needs one population. "
            "Start from a pooled fit, or from sample, which also estimates how participants differ."
        )
    parameters = [parameter.name for parameter in fits.model.parameters]
    named = zip(fits.estimates.names, fits.estimates.value[0].tolist(), strict=True)
    estimates = {name: value for name, value in named if base_name(name) in parameters}
    have = set(map(base_name, estimates))
    # One that follows a covariate has no value for each condition.
    return estimates | {p.name: np.nan for p in fits.specification.free if p.name in set(parameters) - have}
