"""From what a user says about a study to its checked conditions and values."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dprime.checks import MAX_RATINGS, whole_number
from dprime.data import names
from dprime.data.study import BIAS, STRENGTH
from dprime.data.tables.labels import key, labelled
from dprime.engine.calculus import symbols_in
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import NUMBER
from dprime.errors import InputError, listing, option, unknown
from dprime.formulas.defaults import with_fixed_origin
from dprime.formulas.reach import reaches
from dprime.formulas.specification import Specification
from dprime.formulas.syntax import listed
from dprime.inference.setup import ModelLike
from dprime.models.model import Model
from dprime.models.registry import get_model
from dprime.models.values import checked_value
from dprime.planning.studies.design import Factors, Values
from dprime.planning.studies.formulas import as_written
from dprime.planning.studies.keys import as_floats, base_name, per_condition, read_key
from dprime.planning.studies.scenario import ITEM, STIMULUS, Plan, Scenario, task_of
from dprime.planning.studies.variation import read_variation

MAX_CONDITIONS = 1000
MAX_ITEMS = 1_000_000
_TAKEN = (names.PARTICIPANT, names.STIMULUS, names.RESPONSE, names.CONFIDENCE, names.ACCURACY, names.COUNT)
_RESERVED = {ITEM, *names.CATEGORY[0], *(name for tiers in _TAKEN for name in tiers[0])}


def make_plan(design: Mapping[str, Any], shared: Mapping[str, tuple[str, ...]]) -> Plan:
    """`shared` holds the conditions of one class among the factors `within`."""
    signal, noise, between = (design.get(kind, {}) for kind in ("signal_levels", "noise_levels", "between"))
    conditions = _conditions(between, design.get("within", {}), signal, noise)

    def factors(keyword: str, *others: str) -> list[str]:
        known, found = [*conditions, *others], []
        for typed in listed(design.get(keyword)):
            if (factor := names.find_column(str(typed), known)) is None:
                raise InputError(f"{option(keyword, typed)}: {unknown('factor', typed, known)}")
            found.append(factor)
        return found

    biases, strengths, items = factors("bias_by"), factors("strength_by"), design.get("items")
    if both := [factor for factor in biases if factor in strengths]:
        raise InputError(f'Factor "{both[0]}" cannot move both the bias alone and sensitivity alone.')
    has_items = items is not None or design.get("item_sd") or design.get("own_items")
    return Plan(
        conditions,
        tuple(between),
        {**shared, **dict.fromkeys(signal, ("noise",)), **dict.fromkeys(noise, ("signal",))},
        dict.fromkeys(biases, BIAS) | dict.fromkeys(strengths, STRENGTH),
        item=ITEM if has_items else None,
        items=None if items is None else whole_number(items, "The number of items", 1, MAX_ITEMS),
        own_items=tuple(dict.fromkeys(factors("own_items", STIMULUS))),
    )


def make_scenario(
    model: ModelLike, values: Values, plan: Plan, design: Mapping[str, Any], fitted: Mapping[str, float]
) -> Scenario:
    """`fitted` holds estimates, which take the place of the prior means. NaN marks one that is lacking."""
    conditions, given, ratings = plan.conditions, dict(values), design.get("ratings")
    sd, item_sd = design.get("sd", {}), design.get("item_sd", {})
    thresholds = as_floats(given.pop("thresholds"), "thresholds") if "thresholds" in given else None
    named = tuple(dict.fromkeys(map(base_name, [*fitted, *given, *sd, *item_sd])))
    if ratings is None and thresholds is not None:
        ratings = len(thresholds) + 1
    model = _sized(get_model(model), ratings).adapted(None, named)
    task = task_of(model)
    if not {name for classes in plan.shared.values() for name in classes} < set(task.classes):
        raise InputError(
            f"{option('signal_levels')} and {option('noise_levels')} need a model of signal and noise "
            "trials, and one of the two to have no levels."
        )
    data = plan.data(task, conditions)
    specification = with_fixed_origin(as_written(model, data, (), design.get("restrict", ()), named), data)
    model, table = specification.model, _starting_values(specification, conditions, fitted)
    _set_values(specification, conditions, table, given)
    if thresholds is not None:
        _place_thresholds(model, table, thresholds, given)
    if lacking := [p.name for p, own in zip(model.parameters, table.T, strict=True) if np.isnan(own).any()]:
        raise InputError(
            f"The fit has no finite value of {listing(lacking)} in some condition. Set a true value for it."
        )
    scenario = Scenario(
        model,
        plan,
        table,
        _shares(model, conditions, design.get("shares", {})),
        read_variation(specification, conditions, table, sd, design.get("cor", {})),
        read_variation(specification, conditions, table, item_sd, {}),
        named,
        specification.restriction_texts,
    )
    _check_shared(scenario, specification)
    return scenario


def _check_shared(scenario: Scenario, specification: Specification) -> None:
    """The trials that levels share have one distribution."""
    data = replace(scenario.plan, roles={}).data(scenario.task, scenario.conditions)
    for factor, reached in reaches(specification, data).items():
        for place, (name, value) in enumerate(specification.values.items()):
            if factor in scenario.moving(place) and not {s.value for s in symbols_in([value])} <= reached:
                raise InputError(
                    f"The levels of {factor} share their {listing(scenario.plan.shared[factor])} trials, so "
                    f"{name} cannot differ between them. Only {listing(sorted(reached))} can."
                )


def _sized(model: Model, ratings: int | None) -> Model:
    if ratings is not None:
        whole_number(ratings, "The number of ratings", 2, MAX_RATINGS)
    elif model.needs_ratings:
        raise InputError(
            f"{model.name} needs the number of ratings: {option('ratings', 6)}, or {option('ratings', 2)} "
            "for yes/no."
        )
    model = model.adapted(ratings)
    task = task_of(model)
    if ratings is not None and not (task.has_roc and len(task.answers) == ratings):
        has = len(task.answers) if task.has_roc else "other categories"
        raise InputError(f"{ratings} ratings were asked for, but {model.name} has {has}.")
    return model


def _conditions(*kinds: Factors) -> pd.DataFrame:
    factors: dict[str, list[str]] = {}
    for name, given in (factor for kind in kinds for factor in kind.items()):
        words = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else ()
        levels = [str(level).strip() for level in words]
        if names.plain(name) in _RESERVED or names.find_column(name, factors):
            raise InputError(f'The name "{name}" is taken, so give the factor another, such as "condition".')
        if any(not word or set(word) & set("[]:=,`") for word in (name, *levels)):
            raise InputError(
                f'Factor "{name}": names and levels must not be blank, or contain [ ] : = , or `.'
            )
        if len(levels) < 2 or len(set(map(key, levels))) < len(levels):
            raise InputError(f'Factor "{name}" needs two or more different levels, as in {name}=low,high.')
        factors[name] = levels
    shape = [len(levels) for levels in factors.values()]
    if (size := math.prod(shape)) > MAX_CONDITIONS:
        raise InputError(f"The factors make {size:,} conditions; the limit is {MAX_CONDITIONS:,}.")
    codes = np.indices(shape).reshape(len(shape), size)
    columns = {
        name: labelled(own, levels) for (name, levels), own in zip(factors.items(), codes, strict=True)
    }
    return pd.DataFrame(columns, index=range(size))


def _starting_values(
    specification: Specification, conditions: pd.DataFrame, fitted: Mapping[str, float]
) -> np.ndarray:
    """The estimates; failing those the prior means, or what follows from the restrictions."""
    names = list(specification.values)
    typical = evaluate(list(specification.values.values()), {p.symbol: p.typical for p in specification.free})
    table = np.tile(typical, (len(conditions), 1))
    table[:, [names.index(base_name(text)) for text in fitted]] = np.nan
    for text, value in fitted.items():
        table[read_key(text, conditions).where, names.index(base_name(text))] = value
    return table


def _set_values(
    specification: Specification, conditions: pd.DataFrame, table: np.ndarray, given: Values
) -> None:
    """A value passes to the parameters that a restriction makes equal, unless they have their own."""
    expressions = specification.values
    settings = list(per_condition(given, conditions, expressions, "parameter"))
    own = {name for name, _ in settings}
    for name, values in settings:
        checked_value(specification.model.definition.parameter(name), values[~np.isnan(values)])
        for k, (other, expression) in enumerate(expressions.items()):
            tied = expression is expressions[name] and expression.operation is not NUMBER
            if other == name or (tied and other not in own):
                np.copyto(table[:, k], values, where=~np.isnan(values))


def _place_thresholds(model: Model, table: np.ndarray, thresholds: np.ndarray, given: Values) -> None:
    order = [parameter.name for parameter in model.parameters]
    for row in table:
        others = {
            p.name: value for p, value in zip(model.parameters, row, strict=True) if not p.maps_responses
        }
        placed = model.parameters_for(thresholds, **others)
        if both := set(placed) & set(map(base_name, given)):
            raise InputError(
                f"Give either thresholds or the parameters that place them ({listing(sorted(both))})."
            )
        row[list(map(order.index, placed))] = list(placed.values())


def _shares(model: Model, conditions: pd.DataFrame, given: Values) -> np.ndarray:
    """The kinds of trial that are not named share the rest equally."""
    trees = [tree.name for tree in model.definition.trees]
    shares = np.full((len(conditions), len(trees)), np.nan)
    for name, values in per_condition(given, conditions, trees, "kind of trial"):
        np.copyto(shares[:, trees.index(name)], values, where=~np.isnan(values))
    rest, unnamed = 1 - np.nansum(shares, axis=1, keepdims=True), np.isnan(shares)
    shares = np.where(unnamed, rest / np.maximum(unnamed.sum(axis=1, keepdims=True), 1), shares)
    if (shares < -1e-9).any() or not np.allclose(shares.sum(axis=1), 1):
        raise InputError(f"The shares of {listing(trees)} trials lie between 0 and 1, and sum to 1.")
    return np.maximum(shares, 0)
