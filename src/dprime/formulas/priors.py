"""A prior for every coefficient, group-level SD and correlation matrix: the default, or the user's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dprime.data.names import plain
from dprime.errors import InputError, listing, unknown
from dprime.formulas.arrays import Design, FixedEffects, Grouping
from dprime.formulas.densities import Prior
from dprime.formulas.overrides import Override, parse_override
from dprime.formulas.specification import Specification
from dprime.formulas.syntax import Texts, tilde_statements

__all__ = ["FixedPriors", "GroupingPriors", "Prior", "Priors", "resolve_priors"]

_DEFAULT_LKJ = Prior("lkj", (2.0,))


@dataclass(frozen=True, eq=False)
class FixedPriors:
    parameter: str
    to_raw: np.ndarray  # coefficients in the covariates' own units are `to_raw @ b`
    priors: tuple[Prior, ...]  # on the standardised coefficients b


@dataclass(frozen=True, eq=False)
class GroupingPriors:
    name: str
    scales: tuple[float, ...]  # the sampler uses `effect.values / scale`; a reported SD is its SD / scale
    sds: tuple[Prior, ...]  # on the sampled SDs
    lkj: tuple[float, ...]  # one for each block


@dataclass(frozen=True)
class Assignment:
    """One thing that has a prior."""

    kind: str  # "main", "effects", "sd" or "cor"
    parameters: tuple[str, ...]
    term: str | None
    group: tuple[str, ...] | None
    prior: Prior
    scale: float = 1.0  # the SD of its covariate
    is_users: bool = False


@dataclass(frozen=True, eq=False)
class Priors:
    fixed: tuple[FixedPriors, ...]  # one for each free parameter
    groupings: tuple[GroupingPriors, ...]
    overrides: tuple[str, ...]
    assignments: tuple[Assignment, ...]

    def to_frame(self) -> pd.DataFrame:
        """Every prior, on the link scale. A default for a slope holds per SD of its covariate."""
        rows = [
            (
                ", ".join(a.parameters),
                a.term,
                a.kind if a.group else "fixed",
                ":".join(a.group) if a.group else None,
                f"{a.prior}{'' if a.is_users or a.scale == 1 else ' per SD'}",
                "user" if a.is_users else "default",
            )
            for a in self.assignments
        ]
        return pd.DataFrame(rows, columns=["parameter", "term", "kind", "group", "prior", "source"])


def resolve_priors(
    specification: Specification, design: Design, overrides: Texts | None = (), participant: str | None = None
) -> Priors:
    """`participant` is the column for which that word may stand, as in formulas."""
    statements = tilde_statements(overrides, "Prior")
    chosen = [_for_free_parameters(parse_override(statement), specification) for statement in statements]
    if participant and "participant" not in map(plain, specification.columns):
        chosen = [_aliased(override, participant) for override in chosen]
    fixed = [_fixed_defaults(effects, specification) for effects in design.fixed]
    varying = [_grouping_defaults(grouping, specification) for grouping in design.groupings]
    everything = [assignment for part in (*fixed, *varying) for assignment in part]
    for override in chosen:
        if not any(_specificity(override, assignment) for assignment in everything):
            raise override.statement.error(0, _why_unmatched(override, everything))
    fixed, varying = (
        [[_overridden(a, chosen) for a in part] for part in parts] for parts in (fixed, varying)
    )
    return Priors(
        tuple(
            FixedPriors(effects.parameter, effects.to_raw, tuple(a.prior for a in part))
            for effects, part in zip(design.fixed, fixed, strict=True)
        ),
        tuple(_grouping_priors(*pair) for pair in zip(design.groupings, varying, strict=True)),
        tuple(statement.text for statement in statements),
        tuple(assignment for part in (*fixed, *varying) for assignment in part),
    )


def _fixed_defaults(effects: FixedEffects, specification: Specification) -> list[Assignment]:
    default = next(p.prior for p in specification.free if p.name == effects.parameter)
    main, other = Prior("normal", (default.mean, default.sd)), Prior("normal", (0.0, default.effect))
    return [
        Assignment(
            "main" if is_mean else "effects",
            (effects.parameter,),
            term,
            None,
            main if is_mean else other,
            1 / unit,
        )
        for term, is_mean, unit in zip(
            effects.terms, effects.is_mean, np.diag(effects.to_raw).tolist(), strict=True
        )
    ]


def _grouping_defaults(grouping: Grouping, specification: Specification) -> list[Assignment]:
    defaults = {p.name: Prior("exponential", (p.prior.rate,)) for p in specification.free}
    sds = [
        Assignment("sd", (e.parameter,), e.term, grouping.columns, defaults[e.parameter], float(e.scale))
        for e in grouping.effects
    ]
    correlated = [
        [grouping.effects[i].parameter for i in block] for block in grouping.blocks if len(block) > 1
    ]
    return sds + [
        Assignment("cor", tuple(dict.fromkeys(names)), None, grouping.columns, _DEFAULT_LKJ)
        for names in correlated
    ]


def _grouping_priors(grouping: Grouping, assignments: Sequence[Assignment]) -> GroupingPriors:
    sds = [a for a in assignments if a.kind == "sd"]
    correlations = (a.prior for a in assignments if a.kind == "cor")
    lkj = [next(correlations) if len(block) > 1 else _DEFAULT_LKJ for block in grouping.blocks]
    return GroupingPriors(
        grouping.name,
        tuple(a.scale for a in sds),
        tuple(a.prior for a in sds),
        tuple(prior.arguments[0] for prior in lkj),
    )


def _aliased(override: Override, participant: str) -> Override:
    group = tuple(participant if plain(name) == "participant" else name for name in override.group or ())
    return replace(override, group=group or None)


def _for_free_parameters(override: Override, specification: Specification) -> Override:
    """A parameter that is made equal to a free one stands for it."""
    if override.parameters is None:
        return override
    by_symbol = {parameter.symbol: parameter.name for parameter in specification.free}
    free = list(by_symbol.values())
    names = []
    for name in override.parameters:
        if name in free:
            names.append(name)
        elif name not in specification.values:
            hint = f" For a grouping factor, write sd(* | {name})." if name in specification.columns else ""
            raise override.statement.error(0, f"{unknown('parameter', name, free)}{hint}")
        elif specification.values[name] in by_symbol:
            names.append(by_symbol[specification.values[name]])
        else:
            raise override.statement.error(
                0,
                f"{name} is held at a value or set by an order, so it has no prior. A formula such as "
                f'"{name} ~ 1" frees a parameter that the model holds. The free ones are {listing(free)}.',
            )
    return replace(override, parameters=tuple(names))


def _specificity(override: Override, assignment: Assignment) -> tuple[int, ...] | None:
    """How narrowly an override picks something out, or None if it does not apply."""
    if assignment.kind not in (("main", "effects") if override.kind == "fixed" else (override.kind,)):
        return None
    if override.parameters and not set(override.parameters) & set(assignment.parameters):
        return None
    if override.group and set(map(plain, override.group)) != set(map(plain, assignment.group or ())):
        return None
    term = 0
    if override.term is not None:
        typed, actual = _parts(override.term), _parts(assignment.term or "")
        columns = [
            re.sub(r"^sum\((.*)\)$|^(poly\(.*\))\d+$", r"\1\2", part.partition("=")[0]) for part in actual
        ]
        term = 3 if override.term == assignment.term else 2 if typed == actual else typed == sorted(columns)
        if not term:
            return None
    return term, bool(override.parameters), bool(override.group), override.kind != "fixed"


def _parts(term: str) -> list[str]:
    """An interaction's parts, whatever their order, spacing and letter case."""
    return sorted(
        re.sub(r"^c\((.*?)\)", r"\1", part) for part in re.sub(r"[\s`]", "", term.lower()).split(":")
    )


def _overridden(assignment: Assignment, overrides: Sequence[Override]) -> Assignment:
    ranked = [(rank, override) for override in overrides if (rank := _specificity(override, assignment))]
    if not ranked:
        return assignment
    best = max(rank for rank, _ in ranked)
    first, *rivals = (override for rank, override in ranked if rank == best)
    for rival in rivals:
        if rival.prior != first.prior:
            raise InputError(f'The priors "{first.statement.text}" and "{rival.statement.text}" conflict.')
    return replace(assignment, prior=replace(first.prior, unit=assignment.scale), is_users=True)


def _why_unmatched(override: Override, assignments: Sequence[Assignment]) -> str:
    def matching(wider: Override) -> list[Assignment]:
        return [assignment for assignment in assignments if _specificity(wider, assignment)]

    if override.term is not None and (near := matching(replace(override, term=None))):
        return str(unknown("term", override.term, dict.fromkeys(str(a.term) for a in near)))
    if override.group and (near := matching(replace(override, group=None))):
        groups = dict.fromkeys(":".join(a.group or ()) for a in near)
        return str(unknown("grouping factor here called", ":".join(override.group), groups))
    lacking = {
        "main": "no intercept or cell mean; name a term, as in d[lag]",
        "sd": "no term with a bar, such as (1 | participant)",
        "cor": "no correlated effects, such as (1 + x | participant)",
    }.get(override.kind, "no slopes or differences")
    return f"This prior applies to nothing: the formulas concerned have {lacking}."
