"""The group-level terms that a study calls for: intercepts, and slopes for what varies within each group."""

from collections.abc import Mapping, Sequence
from functools import cache
from math import prod

from dprime.data.trials import Trials
from dprime.formulas.population import Terms, is_factor
from dprime.formulas.specification import Specification
from dprime.formulas.terms import GroupTerm, Term, columns_of, distinct
from dprime.models.parameters import Parameter

# Beyond these, slopes have more correlations than a study can estimate, and sample slowly.
_MOST_CELLS = 6
_MOST_EFFECTS = 24


def leading_parameters(specification: Specification) -> list[Parameter]:
    """Those of the evidence, and the bias. The rest only spread the answers over the scale."""
    bias = [p for p in specification.free if p.maps_responses and not p.is_log_width][:1]
    return [p for p in specification.free if not p.maps_responses or p in bias]


def usual_groups(
    specification: Specification, data: Trials, fixed: Mapping[str, Terms]
) -> dict[str, list[GroupTerm]]:
    """For every free parameter, given its population terms."""
    study, leading = data.study, leading_parameters(specification)
    judged = specification.model.definition.confidence_only
    is_known = any(p.is_sensitivity for p in specification.model.parameters)
    central = [p for p in leading if p.is_sensitivity or p.maps_responses or not is_known]
    people = [study.people] if study.participant else []
    # What the user groups by is a nuisance for the other parameters too.
    named = [
        group.columns
        for formula in specification.given.values()
        for group in formula.groups
        if not {study.participant, study.item} & set(group.columns)
    ]
    others = [*([(study.item,)] if study.item else []), *dict.fromkeys(named)]
    groups: dict[str, list[GroupTerm]] = {parameter.name: [] for parameter in specification.free}
    for columns in (*people, *others):
        if not 1 < len(data.locate(columns)[0]) < data.trials:
            continue
        is_main = columns in people or (not people and columns != (study.item,))
        within = _within_terms(data, columns, fixed)
        # Confidence can pass for the M-ratio, so the gaps follow its slopes.
        all_slopes = any(len(within.get(name, ())) > 1 for name in judged)
        slopes = {
            p.name: within[p.name] if p in leading or all_slopes else [()]
            for p in (specification.free if is_main else central)
        }
        for name, terms in _affordable(data, columns, slopes).items():
            groups[name] += terms
    return groups


def _within_terms(data: Trials, columns: Sequence[str], fixed: Mapping[str, Terms]) -> dict[str, list[Term]]:
    @cache
    def varies(column: str) -> bool:
        return data.varies_within(column, columns)

    def within(terms: Terms) -> list[Term]:
        parts = (tuple(v for v in term if any(map(varies, v.columns))) for term in terms)
        return sorted(distinct([(), *parts]), key=len)

    return {name: within(terms) for name, terms in fixed.items()}


def _affordable(
    data: Trials, columns: tuple[str, ...], slopes: Mapping[str, Sequence[Term]]
) -> dict[str, list[GroupTerm]]:
    """Where slopes would be many, an effect for each group in each condition stands for those of factors."""
    cells = data.locate(columns_of(term for terms in slopes.values() for term in terms))[0]
    factors = {
        name: columns_of([tuple(v for term in terms for v in term if is_factor(v, cells))])
        for name, terms in slopes.items()
    }
    sizes = [prod(cells[column].nunique() for column in own) for own in factors.values()]
    is_small = max(sizes, default=0) <= _MOST_CELLS and sum(sizes) <= _MOST_EFFECTS
    found = {}
    for name, terms in slopes.items():
        own = factors[name]
        if is_small or not own:
            found[name] = [GroupTerm(tuple(terms), columns)]
        else:
            lines = tuple(term for term in terms if not set(columns_of([term])) & set(own))
            # Each factor needs its own, or its main effect would be tested against the interaction's spread.
            parts = [*([column] for column in own if len(own) > 1), own]
            found[name] = [
                GroupTerm(lines, columns),
                *(GroupTerm(((),), (*columns, *part)) for part in parts),
            ]
    return found
