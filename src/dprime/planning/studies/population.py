"""A posterior's population, seen in a study's conditions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from dprime.engine.evaluation import evaluate
from dprime.engine.expression import Expr
from dprime.errors import InputError, option
from dprime.formulas.arrays import Design, Grouping
from dprime.formulas.binding import bind
from dprime.inference.bayes.problem import BayesProblem
from dprime.inference.conditions import combinations
from dprime.inference.posterior.draws import DrawSet
from dprime.planning.studies.scenario import Scenario
from dprime.planning.studies.variation import Variation


def evaluated(draw_set: DrawSet, outputs: tuple[Expr, ...], planes: np.ndarray) -> np.ndarray:
    """(draws, cells, outputs): expressions of the model's parameters, at `Belief.predictors`."""
    inputs = dict(zip(draw_set.problem.hierarchy.inputs, planes.swapaxes(1, 2), strict=True))
    return evaluate(draw_set.linked(outputs), inputs)


def population_design(problem: BayesProblem, conditions: pd.DataFrame) -> Design:
    return bind(problem.specification, conditions, like=problem.table.cells)


def population_values(draw_set: DrawSet, conditions: pd.DataFrame) -> np.ndarray:
    """(draws, conditions, parameters): the natural values of a participant and an item without effects."""
    planes = draw_set.predictors(
        np.arange(len(conditions)), (), population_design(draw_set.problem, conditions)
    )
    return evaluated(
        draw_set, tuple(p.symbol for p in draw_set.problem.specification.model.parameters), planes
    )


def effect_bases(problem: BayesProblem, conditions: pd.DataFrame) -> Iterator[tuple[Grouping, np.ndarray]]:
    """Each grouping factor, and what its effects add to the links: (effects, conditions, parameters)."""
    specification, cells = problem.specification, problem.table.cells
    members = {name: cells[name].array[[0] * len(conditions)] for name in cells if name not in conditions}
    links = {parameter.name: parameter.link for parameter in specification.model.parameters}
    for grouping in bind(specification, conditions.assign(**members), like=cells).groupings:
        basis = np.zeros((len(grouping.effects), len(conditions), len(links)))
        for plane, effect in zip(basis, grouping.effects, strict=True):
            free = next(own for own in specification.free if own.name == effect.parameter)
            # An order restriction puts the effect on a scale of its own, which no study has.
            if links.get(free.name) is free.link:
                rests_on = [value is free.symbol for value in specification.values.values()]
                plane[:] = np.outer(1 if effect.values is None else effect.values, rests_on)
        yield grouping, basis


def with_fitted_variation(study: Scenario, draw_set: DrawSet, *, participants: bool, items: bool) -> Scenario:
    """The participants, the items or both vary as the posterior means of their SDs and correlations say."""
    problem, conditions = draw_set.problem, study.conditions
    found: dict[bool, list[Variation]] = {True: [], False: []}
    units, plan = set(), study.plan
    for g, (grouping, basis) in enumerate(effect_bases(problem, conditions)):
        factors = [column for column in grouping.columns if column in conditions]
        unit = [column for column in grouping.columns if column not in conditions]
        are_people = unit == [plan.participant]
        if not (participants if are_people else items):
            continue
        units |= set() if are_people else set(unit)
        if len(unit) != 1 or len(units) > 1 or not basis.any(axis=(1, 2)).all():
            raise InputError(
                f"A new design has participants and items, whose effects lie on the parameters' own link "
                f"scales. The effects of {grouping.name} do not fit that, so set {option('sd')} and "
                f"{option('item_sd')}."
            )
        sds, matrix = draw_set.parts.sds[g].mean(axis=0), np.eye(len(basis))
        terms = [[e.term] * (e.values is not None) + factors for e in grouping.effects]
        names = [
            e.parameter + f"[{':'.join(own)}]" * bool(own)
            for e, own in zip(grouping.effects, terms, strict=True)
        ]
        related = {}
        for (i, j), value in zip(
            problem.hierarchy.factors[g].pairs, draw_set.parts.correlations[g].mean(axis=0), strict=True
        ):
            matrix[i, j] = matrix[j, i] = related[f"{names[i]},{names[j]}"] = float(value)
        loadings = np.tensordot(np.linalg.cholesky(matrix).T * sds, basis, 1)
        # As in (1 | participant:condition), each level has effects of its own.
        level = combinations(conditions, factors)[0]
        loadings = np.concatenate([loadings * (level == k)[:, None] for k in range(level.max() + 1)])
        found[are_people].append(Variation(loadings, dict(zip(names, sds.tolist(), strict=True)), related))
        plan = plan if are_people else replace(plan, item=unit[0])
    return replace(
        study,
        plan=plan,
        participant_variation=sum(found[True], study.participant_variation),
        item_variation=sum(found[False], study.item_variation),
    )
