"""The formulas with which a simulated study is analysed: those that `fit` and `sample` would use."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from dprime.data.dataset import Data
from dprime.data.study import CONDITION
from dprime.formulas.defaults import follow_study
from dprime.formulas.reach import reaches
from dprime.formulas.specification import Specification, specify
from dprime.formulas.syntax import spelt
from dprime.inference.ml.identification import unidentified
from dprime.models.model import Model
from dprime.planning.studies.scenario import Scenario


def level_terms(factors: Sequence[str], hierarchical: bool = False) -> str:
    """The right side of a formula with one value for each combination of the factors' levels."""
    own = [f"C({spelt(factor)})" for factor in factors]
    return "1" if not own else " * ".join(own) if hierarchical else f"0 + {':'.join(own)}"


def as_written(
    model: Model, data: Data, formulas: Any, restrict: Any, named: Collection[str], hierarchical: bool = False
) -> Specification:
    """With the `named` parameters free, though they count as having no formula of their own."""
    own = specify(model, data, formulas, restrict, hierarchical=hierarchical)
    parameters = map(model.definition.parameter, [name for name in named if name not in own.named])
    freeing = [f"{spelt(p.name)} ~ 1" for p in parameters if p.held_at is not None]
    freed = specify(model, data, [*own.given_texts, *freeing], restrict, hierarchical=hierarchical)
    return replace(freed, given=own.given, named=(*own.named, *named))


def planned_analysis(
    study: Scenario,
    formulas: Any,
    tested: Collection[str] = (),
    *,
    apart: Collection[str] = (),
    cells: pd.DataFrame | None = None,
    identified: bool = True,
) -> Specification:
    """For a user who names every condition but those that are fitted `apart`; with `cells`, for `sample`.

    Where parameters are held common for the model to be `identified`, the `tested` ones never are.
    """
    data, hierarchical = study.data(study.conditions if cells is None else cells), cells is not None
    factors = tuple(factor for factor in data.study.factors if factor.column not in apart)
    data = replace(data, study=replace(data.study, factors=factors))
    write = partial(as_written, study.model, data, restrict=study.restrictions, hierarchical=hierarchical)
    if not formulas and study.pilot.is_posterior == hierarchical and not apart:
        formulas = study.pilot.formulas
    written = write(formulas, named=study.named)
    reach, texts = reaches(written, data), list(written.given_texts)
    with_terms = {name for name, formula in written.given.items() if any(formula.fixed)}
    for free in written.free:
        is_tested = any(written.values.get(name) is free.symbol for name in tested)
        if is_tested and free.name not in written.given and "*" not in with_terms:
            own = [factor for factor in data.study.columns() if free.name in reach.get(factor, [free.name])]
            texts += [f"{spelt(free.name)} ~ {level_terms(own, hierarchical)}"] * bool(own)
    # The user's own formulas say which conditions count; without any, all do.
    conditions = () if with_terms else data.study.columns(CONDITION)
    return follow_study(
        write(texts, named=study.named),
        data,
        unidentified=partial(unidentified, data=data) if identified else None,
        rivals=[write(f"* ~ {level_terms(conditions, hierarchical)}", named=())],
    )
