"""From what a user says about a study to its checked conditions and values."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from dprime.checks import whole_number
from dprime.data import names
from dprime.data.tables.labels import key, labelled
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import NUMBER
from dprime.errors import InputError, listing
from dprime.formulas.specification import Specification, specify
from dprime.inference.setup import ModelLike
from dprime.models.model import MAX_RATINGS, Model
from dprime.models.registry import get_model
from dprime.models.values import checked_value
from dprime.planning.studies.keys import as_floats, base_name, per_condition, read_key
from dprime.planning.studies.study import ITEM, Factors, Scenario, Values, freeing
from dprime.planning.studies.variation import read_variation

MAX_CONDITIONS = 1000
MAX_ITEMS = 1_000_000
_EXAMPLES = {
    "within": {"depth": ["shallow", "deep"]},
    "between": {"age": ["young", "old"]},
    "shares": {"signal": 0.25},
    "cor": {"d,criterion": 0.5},
}
_TAKEN = (names.PARTICIPANT, names.STIMULUS, names.RESPONSE, names.CONFIDENCE, names.ACCURACY, names.COUNT)
_RESERVED = {ITEM, *names.CATEGORY[0], *(name for tiers in _TAKEN for name in tiers[0])}


def make_study(
    model: ModelLike,
    values: Values | None = None,
    *,
    ratings: int | None = None,
    within: Factors | None = None,
    between: Factors | None = None,
    shares: Values | None = None,
    sd: Values | None = None,
    cor: Values | None = None,
    items: int | None = None,
    item_sd: Values | None = None,
    restrict: Any = (),
    fitted: Mapping[str, float] | None = None,
) -> Scenario:
    """`fitted` holds estimates, which take the place of the prior means. NaN marks one that is lacking."""
    mappings = {"values": values, "within": within, "between": between, "shares": shares}
    for name, value in (mappings | {"sd": sd, "cor": cor, "item_sd": item_sd}).items():
        if not isinstance(value, Mapping | None):
            raise InputError(f"{name} is a dict such as {_EXAMPLES.get(name, {'d': 0.5})}, not {value!r}.")
    fitted = fitted or {}
    conditions = _conditions(between or {}, within or {})
    given = dict(values or {})
    thresholds = as_floats(given.pop("thresholds"), "thresholds") if "thresholds" in given else None
    named = tuple(dict.fromkeys(map(base_name, [*fitted, *given, *(sd or {}), *(item_sd or {})])))
    if ratings is None and thresholds is not None:
        ratings = len(thresholds) + 1
    model = _sized(get_model(model), ratings)
    model = model.adapted(None, named)
    specification = specify(model, None, freeing(model, named, restrict), restrict, hierarchical=False)
    table = _starting_values(specification, conditions, fitted)
    _set_values(specification, conditions, table, given)
    if thresholds is not None:
        _place_thresholds(specification.model, table, thresholds, given)
    if lacking := [p.name for p, own in zip(model.parameters, table.T, strict=True) if np.isnan(own).any()]:
        raise InputError(
            f"The fit has no finite value of {listing(lacking)} in some condition. Set one, as in "
            f"--set {lacking[0]}=0.5."
        )
    return Scenario(
        specification.model,
        conditions,
        tuple(conditions.columns[: len(between or {})]),
        table,
        _shares(specification.model, conditions, shares or {}),
        read_variation(specification, conditions, table, sd or {}, cor or {}),
        read_variation(specification, conditions, table, item_sd or {}, {}),
        None if items is None else whole_number(items, "The number of items", 1, MAX_ITEMS),
        named,
        specification.restriction_texts,
    )


def _sized(model: Model, ratings: int | None) -> Model:
    if ratings is not None:
        whole_number(ratings, "The number of ratings", 2, MAX_RATINGS)
    elif model.needs_ratings:
        raise InputError(f"{model.name} needs the number of ratings: --ratings 6, or --ratings 2 for yes/no.")
    model = model.adapted(ratings)
    if ratings is not None and model.definition.ratings != ratings:
        has = f"has {model.definition.ratings}" if model.definition.ratings else "has other categories"
        raise InputError(f"{ratings} ratings were asked for, but {model.name} {has}.")
    return model


def _conditions(between: Factors, within: Factors) -> pd.DataFrame:
    factors: dict[str, list[str]] = {}
    for name, given in [*between.items(), *within.items()]:
        listed = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else ()
        levels = [str(level).strip() for level in listed]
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
