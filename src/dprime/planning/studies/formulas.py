"""The formulas with which a simulated study is analysed, where the user gives none."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from dprime.engine.calculus import symbols_in
from dprime.formulas.specification import Specification, specify
from dprime.formulas.syntax import spelt, tilde_statements
from dprime.formulas.terms import Formula, parse_formula
from dprime.planning.refitting import data_of
from dprime.planning.studies.study import ITEM, PARTICIPANT, Scenario, freeing, level_terms
from dprime.planning.studies.variation import Variation


def parsed_formulas(texts: Any) -> list[Formula]:
    return [
        formula
        for statement in tilde_statements(texts, "Formula")
        for formula in parse_formula(statement, str)
    ]


def text_of(formula: Formula) -> str:
    return f"* ~ {formula.right}" if formula.parameter == "*" else str(formula)


def _unspecified(study: Scenario, given: Sequence[Formula]) -> Iterator[tuple[str, list[int]]]:
    """Each free parameter that has no formula, and the places of the model's parameters that rest on it."""
    named = {formula.parameter for formula in given}
    freed = freeing(study.model, study.named, study.restrictions)
    base = specify(study.model, None, freed, study.restrictions, hierarchical=False)
    for free in base.free:
        resting = [name for name, value in base.values.items() if free.symbol in symbols_in([value])]
        if not named & {free.name, *resting}:
            yield free.name, list(map(study.place, resting))


def _texts(study: Scenario, given: Any, own: Mapping[str, str]) -> list[str]:
    """The user's formulas and then these. A formula for * stands for them all, but frees nothing."""
    formulas = parsed_formulas(given)
    if general := next((formula for formula in formulas if formula.parameter == "*"), None):
        own = dict.fromkeys(own, general.right)
    typed = [statement.text for statement in tilde_statements(given, "Formula")]
    return [*typed, *(f"{spelt(name)} ~ {right}" for name, right in own.items())]


def _factors_of_effects(study: Scenario, variation: Variation, places: list[int]) -> list[str]:
    return study.factors_of(variation.loadings[..., places].swapaxes(0, 1))


def fitting_specification(
    study: Scenario, given: Any, *, by_participant: bool, further: Mapping[str, Collection[str]] | None = None
) -> Specification:
    """A parameter gets a value for each level of the factors that truly change it, and of `further` ones."""
    own = {}
    for name, places in _unspecified(study, parsed_formulas(given)):
        factors = set(study.factors_of(study.values[:, places]))
        factors.update(*((further or {}).get(study.model.parameters[place].name, ()) for place in places))
        if by_participant:
            factors.update(_factors_of_effects(study, study.participant_variation, places))
        allowed = study.within if by_participant else study.conditions
        own[name] = level_terms([factor for factor in allowed if factor in factors])
    data = data_of(study.model, study.conditions)
    return specify(study.model, data, _texts(study, given, own), study.restrictions, hierarchical=False)


def estimate_specification(
    study: Scenario, given: Any, tested: Collection[str], factors: Collection[str]
) -> Specification:
    """For fitting each participant, with a value of the tested parameters for each level of these factors."""
    terms = level_terms([factor for factor in study.within if factor in factors])
    others = [text_of(formula) for formula in parsed_formulas(given) if formula.parameter not in tested]
    return fitting_specification(
        study, [*others, *(f"{spelt(name)} ~ {terms}" for name in tested)], by_participant=True
    )


def sampling_formulas(study: Scenario, given: Any, fixed: Specification, several: bool) -> list[str]:
    """The terms of `fixed`, with those for `several` participants and for items that the study calls for."""
    people, own = study.participant_variation, {}
    for name, places in _unspecified(study, parsed_formulas(given)):
        terms = [fixed.formulas[name].right]
        if several:
            slopes = [f for f in _factors_of_effects(study, people, places) if f in study.within]
            tag = "p | " if people.correlations and np.any(people.loadings[..., places]) else ""
            terms.append(f"({level_terms(slopes)} | {tag}{PARTICIPANT})")
        if np.any(study.item_variation.loadings[..., places]):
            terms.append(
                f"({level_terms(_factors_of_effects(study, study.item_variation, places))} | {ITEM})"
            )
        own[name] = " + ".join(terms)
    return _texts(study, given, own)
