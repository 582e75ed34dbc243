"""Which parameters each of a study's factors may move."""

from collections.abc import Collection

import numpy as np

from dprime.data.study import BIAS, STRENGTH, Factor
from dprime.data.trials import Trials
from dprime.engine.evaluation import evaluate
from dprime.errors import InputError, listing, option
from dprime.formulas.specification import Specification
from dprime.formulas.syntax import spelt
from dprime.formulas.terms import columns_of


def reaches(specification: Specification, data: Trials) -> dict[str, set[str]]:
    """For each column that is confined, by its role or to one class, the free parameters that it reaches."""
    found = {}
    for factor in data.study.factors:
        allowed = [_by_role(specification, factor), _by_class(specification, data, factor)]
        if confined := [names for names in allowed if names is not None]:
            found[factor.column] = set.intersection(*confined)
    return found


def _naming(specification: Specification, column: str) -> list[str]:
    given = specification.given
    return [name for name, formula in given.items() if name != "*" and column in columns_of(formula.fixed)]


def _by_role(specification: Specification, factor: Factor) -> set[str] | None:
    if factor.role not in (BIAS, STRENGTH):
        return None
    flag, kind = ("maps_responses", "biases") if factor.role == BIAS else ("is_sensitivity", "sensitivities")
    is_known = any(getattr(parameter, flag) for parameter in specification.model.parameters)
    if not is_known and not _naming(specification, factor.column):
        example = specification.free[-1].name if specification.free else "g"
        raise InputError(
            f"{specification.model.name} does not say which of its parameters are {kind}. Beside "
            f"{option(f'{factor.role}_by')}, give those a formula of their own, such as "
            f'"{spelt(example)} ~ 0 + C({spelt(factor.column)})".'
        )
    return {parameter.name for parameter in specification.free if getattr(parameter, flag)}


def _moving(specification: Specification, categories: np.ndarray) -> set[str]:
    """The free parameters on which the probabilities of the marked categories depend."""
    free, definition = specification.free, specification.model.definition
    steps = 0.13 + 0.2 * np.eye(len(free) + 1, len(free))  # off the start, where a term may vanish
    inputs = {
        p.symbol: p.link.natural(step + (p.prior.mean if p.start is None else p.link.from_natural(p.start)))
        for p, step in zip(free, steps.T, strict=True)
    }
    values = evaluate(specification.express(definition.probabilities), inputs)[:, categories]
    return {p.name for p, row in zip(free, values, strict=False) if np.abs(row - values[-1]).max() > 1e-10}


def _by_class(specification: Specification, data: Trials, factor: Factor) -> set[str] | None:
    if not factor.shared:
        return None
    shared = data.unlabelled(factor.column)
    of_shared, of_own = _moving(specification, shared), _moving(specification, ~shared)
    judged = specification.model.definition.confidence_only
    sensitivities = {p.name for p in specification.free if p.is_sensitivity or p.name in judged}
    named = [name for name in _naming(specification, factor.column) if name in of_shared]
    serving_both = [p.name for p in specification.free if p.name in sensitivities & of_shared & of_own]
    if factor.role == BIAS or named or serving_both or not of_own - of_shared:
        alone = [p.name for p in specification.free if p.name not in of_shared]
        raise _one_class_error(specification, factor, serving_both or named, alone * (not serving_both))
    return of_own - of_shared


def _one_class_error(
    specification: Specification, factor: Factor, culprits: Collection[str], alone: Collection[str]
) -> InputError:
    model, classes = specification.model, listing(factor.shared)
    found = f'The levels of "{factor.column}" share one set of {classes} trials'
    if factor.role == BIAS:
        return InputError(f"{found}, so the observer has one bias for them all. Name it as a condition.")
    if culprits:
        fault = f"{listing(culprits)} of {model.name} would also change what is predicted for those"
    else:
        fault = f"{model.name} has no parameter that belongs to the other trials alone"
    if alone:
        remedy = f"Give the column to {listing(alone)} alone."
    elif dict(model.options).get("location") == "bias":
        remedy = "One criterion cannot lie midway for every level: use criterion in place of bias."
    else:
        remedy = (
            model.family.with_shared_class or "Use a model with parameters of their own for those trials."
        )
    return InputError(f"{found}, and {fault}. {remedy}")
