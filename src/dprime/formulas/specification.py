"""A model with its formulas and restrictions resolved: which parameters are free, and what the rest equal."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from dprime.data.trials import Trials
from dprime.engine.calculus import substitute
from dprime.engine.expression import Expr, as_expr, symbol
from dprime.errors import InputError, listing, option, unknown
from dprime.formulas.columns import read_column
from dprime.formulas.orders import Ordered, solve_orders
from dprime.formulas.restrictions import (
    Restrictions,
    Side,
    check_relations,
    parse_restriction,
    read_restrictions,
    solve_equalities,
)
from dprime.formulas.syntax import Texts, tilde_statements
from dprime.formulas.terms import Formula, default_formula, parse_formula, with_factors
from dprime.models.model import Model
from dprime.models.parameters import Parameter
from dprime.models.psychometric import INTENSITY
from dprime.tasks.registry import task_for


@dataclass(frozen=True, eq=False)
class Specification:
    model: Model  # adapted to the data and to the named parameters
    free: tuple[Parameter, ...]
    values: Mapping[str, Expr]  # every parameter of the model, in terms of the free ones' symbols
    formulas: Mapping[str, Formula] = field(default_factory=dict)  # one for each free parameter, in order
    formula_texts: tuple[str, ...] = ()  # with `restriction_texts`, enough to specify it again
    restriction_texts: tuple[str, ...] = ()
    hierarchical: bool = False
    given: Mapping[str, Formula] = field(default_factory=dict)  # the user's own, by free parameter or "*"
    given_texts: tuple[str, ...] = ()
    named: tuple[str, ...] = ()  # the parameters that the texts name
    notes: tuple[str, ...] = ()  # about the formulas that the study added

    @property
    def intensity(self) -> str | None:
        """The column from which the model takes each cell's `INTENSITY`, which is neither free nor held."""
        return dict(self.model.options).get(INTENSITY.name)

    @property
    def columns(self) -> tuple[str, ...]:
        """The data's columns that the formulas use, and then the intensity's."""
        named = [column for formula in self.formulas.values() for column in formula.columns]
        return tuple(dict.fromkeys([*named, *filter(None, [self.intensity])]))

    def express(self, outputs: Sequence[Expr]) -> tuple[Expr, ...]:
        """Expressions of the model's parameters, in terms of the free ones."""
        return substitute(outputs, {symbol(name): value for name, value in self.values.items()})


def specify(
    model: Model,
    data: Trials | None,
    formulas: Texts | None = (),
    restrictions: Restrictions | None = (),
    *,
    hierarchical: bool,
) -> Specification:
    """Exactly as written: `follow_study` adds the defaults. Without data, columns are taken as typed."""
    formula_statements = tilde_statements(formulas, "Formula")
    if data and data.account.factors:
        formula_statements = [with_factors(s, data.is_numbered_factor) for s in formula_statements]
    restriction_statements = read_restrictions(restrictions)
    parsed = [f for s in formula_statements for f in parse_formula(s, data.column if data else str)]
    given = _by_parameter(parsed, data, hierarchical)
    relations = [relation for s in restriction_statements for relation in parse_restriction(s)]
    named = dict.fromkeys([*given, *(name for relation in relations for name in relation.names)])

    model = _adapted(model, data, named)
    parameters = {
        p.name: replace(p, held_at=None) if p.name in named else p
        for p in model.parameters
        if p is not INTENSITY
    }
    check_relations(relations, parameters)
    solved = solve_equalities(relations, parameters, given)
    solved |= {p.name: p.held_at for p in parameters.values() if p.held_at is not None}
    orders = solve_orders(relations, solved, parameters, hierarchical)

    stand_ins = {name: parameter for order in orders for name, parameter in order.free.items()}
    placed = {name: value for order in orders for name, value in order.values.items()}
    free = tuple(stand_ins.get(name, p) for name, p in parameters.items() if solved[name] == name)
    if hierarchical and not free:
        raise InputError("The restrictions leave no parameter free, so there is nothing to sample.")
    values = {
        name: placed.get(side, symbol(side)) if isinstance(side := solved[name], str) else as_expr(side)
        for name in parameters
    }

    own = _for_free_parameters(given, solved, orders)
    participant = _participant(data) if hierarchical else None
    fallback = given.get("*") or default_formula("*", participant)
    texts = tuple(statement.text for statement in formula_statements)
    return Specification(
        model,
        free,
        values,
        {p.name: replace(own.get(p.name, fallback), parameter=p.name) for p in free},
        texts,
        tuple(statement.text for statement in restriction_statements),
        hierarchical,
        own,
        texts,
        tuple(named),
    )


def _by_parameter(formulas: Iterable[Formula], data: Trials | None, hierarchical: bool) -> dict[str, Formula]:
    given: dict[str, Formula] = {}
    for formula in formulas:
        if formula.groups and not hierarchical:
            raise InputError(
                f'"{formula}" has a term with a bar, which needs a hierarchical model: use sample. To fit '
                f"each {':'.join(formula.groups[0].columns)} apart by maximum likelihood, use {option('by')}."
            )
        if not formula.same_terms(first := given.setdefault(formula.parameter, formula)):
            raise InputError(f'{formula.parameter} has two formulas: "{first}" and "{formula}". Give it one.')
        if data:
            _refuse_trial_labels(formula, data)
    return given


def _refuse_trial_labels(formula: Formula, data: Trials) -> None:
    if len(data.rows) < data.trials or data.trials < 10:
        return
    factors = {column for group in formula.groups for column in group.columns}
    factors |= {variable.label for variable in formula.variables if variable.contrast}
    bare = {variable.label for variable in formula.variables if not variable.compute}
    for name in formula.columns:
        is_label = name in factors | bare and not _repeats(data.rows[name])
        if is_label and (name in factors or not read_column(name, data.rows).is_numeric):
            raise InputError(
                f'Formula "{formula}": "{name}" has a different value on every trial, and one trial '
                "cannot estimate a level. Use a column whose values repeat."
            )


def _repeats(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return len(column.dtype.categories) < len(column)
    return not column.is_unique


def _participant(data: Trials | None) -> str | None:
    if data is None or data.participant is None:
        return None
    return data.participant if data.rows[data.participant].nunique() > 1 else None


def _adapted(model: Model, data: Trials | None, named: Collection[str]) -> Model:
    if data is not None and model.needs_ratings and not data.task.has_roc:
        raise InputError(
            f"{model.name} needs yes/no answers or ratings of two stimulus classes, but the data have the "
            f"categories {listing(data.categories)}."
        )
    plain = model.sized(data.task.model_options) if data else model
    adapted = plain.adapted(None, named)
    lost = {p.name for p in plain.parameters} - {p.name for p in adapted.parameters}
    if clash := [name for name in named if name in lost]:
        selectors = [name for name in named if name in model.family.selected_by]
        raise InputError(f"{listing(selectors)} takes the place of {listing(clash)}: name one, not both.")
    if data is not None:
        _check_categories(adapted, data)
    return adapted


def _check_categories(model: Model, data: Trials) -> None:
    own, task = task_for(model.definition.categories), data.task
    if own.categories == task.categories or (own.has_roc and own.description == task.description):
        return
    advice = " Use a model that takes its scale from the data, such as evsd." * (own.has_roc and task.has_roc)
    raise InputError(
        f"{model.name} is a model of {own.description}, but the data have {task.description}.{advice}"
    )


def _for_free_parameters(
    given: Mapping[str, Formula], solved: Mapping[str, Side], orders: Sequence[Ordered]
) -> dict[str, Formula]:
    """The user's formulas, under the names of the free parameters that they act on."""
    steps = [p.name for order in orders for name, p in order.free.items() if p.name != name]
    own: dict[str, Formula] = {}
    for name, formula in given.items():
        if name not in (*solved, *steps, "*"):
            raise InputError(f'Formula "{formula}": {unknown("parameter", name, [*solved, *steps])}')
        target = solved.get(name, name)
        if not isinstance(target, str):
            raise InputError(f'{name} is held at {target:g}, so it cannot also have the formula "{formula}".')
        if not formula.same_terms(first := own.setdefault(target, formula)):
            raise InputError(f'"{first}" and "{formula}" differ, but a restriction makes the two equal.')
    for order in orders:
        own |= _for_steps(order, own)
    return own


def _for_steps(order: Ordered, own: Mapping[str, Formula]) -> dict[str, Formula]:
    """A formula that all of an order's parameters share passes to their steps, which keeps the order."""
    replaced = [name for name, step in order.free.items() if step.name != name and name in own]
    if not replaced:
        return {}
    formula = own[replaced[0]]
    steps = [step.name for step in order.free.values()]
    shared = all(name in own and own[name].same_terms(formula) for name in order.free)
    if not shared or not all(own.get(step, formula).same_terms(formula) for step in steps):
        raise InputError(
            f'"{formula}" cannot hold for {replaced[0]} alone, as its order ties it to others. Give one '
            f'formula to them all, as in "{" + ".join(order.free)} ~ {formula.right}", or give formulas to '
            f"what is estimated in their place: {listing(steps)}."
        )
    return dict.fromkeys(steps, formula)
