"""Each parameter's population terms under the default rules: no nuisance is taken to be absent."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from dprime.data.trials import Trials
from dprime.errors import InputError, listing, option
from dprime.formulas.binding import is_estimable
from dprime.formulas.columns import read_column
from dprime.formulas.reach import reaches
from dprime.formulas.specification import Specification
from dprime.formulas.syntax import spelt
from dprime.formulas.terms import Formula, Term, columns_of, distinct
from dprime.formulas.variables import Variable
from dprime.formulas.writing import crossed, factorial, terms_text
from dprime.models.parameters import Parameter

Terms = tuple[Term, ...]
# The quantities that a specification's design leaves open, whatever the counts.
Unidentified = Callable[[Specification], Sequence[str]]


def as_factor(column: str) -> Variable:
    return Variable(column, (column,), contrast="treatment", text=f"C({spelt(column)})")


def is_factor(variable: Variable, cells: pd.DataFrame) -> bool:
    return bool(variable.contrast) or not (variable.compute or read_column(variable.label, cells).is_numeric)


@dataclass(frozen=True, eq=False)
class _Rules:
    specification: Specification
    cells: pd.DataFrame
    named: Terms  # every term that the user's formulas name
    declared: Sequence[str]  # the columns that options name, which are crossed
    reach: Mapping[str, set[str]]
    kept: Collection[str]

    def terms(self, parameter: Parameter, held: Collection[str] = ()) -> Terms:
        """For a parameter without a formula of its own, and without the `held` columns."""

        def is_open(column: str) -> bool:
            return column not in held and parameter.name in self.reach.get(column, [parameter.name])

        star = self.specification.given.get("*")
        source = star.fixed if star else ((),) if parameter.name in self.kept else self.named
        taken = distinct(tuple(v for v in term if all(map(is_open, v.columns))) for term in source)
        further = [column for column in self.declared if is_open(column) and column not in columns_of(taken)]
        terms = crossed(taken, factorial(map(as_factor, further)))
        if star and terms == list(star.fixed):
            return star.fixed
        variables = {v.label: v for term in terms for v in term}
        means = (tuple(variables.values()),)
        has_means = bool(variables) and all(is_factor(v, self.cells) for v in variables.values())
        # A value for each cell can lie on its bound, which coefficients on a link scale only approach.
        is_bounded = parameter.is_log_width or parameter.bounds[1] - parameter.bounds[0] <= 2
        is_saturated = has_means and len(terms[-1]) == len(variables)
        if is_saturated and not self.specification.hierarchical and (further or is_bounded):
            return means
        if is_estimable(terms, self.cells):
            return tuple(terms)
        return means if has_means else self._independent(terms)

    def _independent(self, terms: Sequence[Term]) -> Terms:
        """Without those that others span, as a slope is spanned by the same column as a factor."""
        kept: list[Term] = []
        for term in sorted(
            terms, key=lambda term: (len(term), -sum(bool(v.contrast) + v.degree for v in term))
        ):
            kept += [term] * is_estimable([*kept, term], self.cells)
        return tuple(kept) or ((),)

    def applied(self, held: Mapping[str, Collection[str]]) -> Specification:
        formulas = {}
        for parameter in self.specification.free:
            if own := self.specification.given.get(parameter.name):
                formulas[parameter.name] = replace(own, groups=())
            else:
                terms = self.terms(parameter, held.get(parameter.name, ()))
                formulas[parameter.name] = Formula(parameter.name, terms_text(terms), terms)
        return replace(self.specification, formulas=formulas)


def population_terms(
    specification: Specification,
    data: Trials,
    declared: Sequence[str],
    unidentified: Unidentified | None,
    rivals: Sequence[Specification] = (),
) -> tuple[dict[str, Terms], tuple[str, ...]]:
    """The terms of every free parameter, and a sentence about any that had to be held common."""
    given = [formula for one in (specification, *rivals) for formula in one.given.values()]
    named = [term for formula in given for term in formula.fixed if term]
    has_intercept = not named or any(() in formula.fixed for formula in given if formula.fixed != ((),))
    rules = _Rules(
        specification,
        data.locate([*columns_of(named), *declared])[0],
        tuple(sorted(distinct([()] * has_intercept + named), key=len)),
        declared,
        reaches(specification, data),
        {name for one in rivals for name in one.given},
    )
    found = rules.applied({})
    notes: tuple[str, ...] = ()
    columns = [column for column in columns_of(named) if column not in rules.reach]
    # A condition within participants, and one of many levels, is the likelier to trace an ROC.
    within = [factor.column for factor in data.study.factors if factor.within_participants]
    columns.sort(key=lambda column: (column not in within, -rules.cells[column].nunique()))
    takers = [
        p
        for p in specification.free
        if p.name not in specification.given and set(columns) & set(found.formulas[p.name].columns)
    ]
    if takers and "*" not in specification.given and unidentified and (lost := unidentified(found)):
        found, notes = _identified(rules, takers, columns, unidentified, lost)
    return {name: formula.fixed for name, formula in found.formulas.items()}, notes


def _identified(
    rules: _Rules,
    takers: Sequence[Parameter],
    columns: Sequence[str],
    unidentified: Unidentified,
    lost: Sequence[str],
) -> tuple[Specification, tuple[str, ...]]:
    """Shape is held common first and then sensitivity, over as few columns as will do; bias never is."""
    shapes = [p.name for p in takers if p.is_shape]
    sensitivities = [p.name for p in takers if p.is_sensitivity and not p.is_shape]
    choices = [*([column] for column in columns if len(columns) > 1), list(columns)]
    attempts = [dict.fromkeys(shapes, some) for some in choices if shapes]
    attempts += [
        dict.fromkeys(shapes, choices[-1]) | dict.fromkeys(sensitivities, some)
        for some in choices
        if sensitivities
    ]
    for held in attempts:
        if not unidentified(found := rules.applied(held)):
            parts = listing(f"{name} over {listing(some)}" for name, some in held.items())
            return found, (f"Held common, as the design could not identify the model otherwise: {parts}.",)
    raise InputError(
        f"With the response bias free to differ over {listing(columns)}, this design cannot identify "
        f"{listing(dict.fromkeys(lost))} of {rules.specification.model.name}. If {columns[0]} moves only the "
        f"bias, pass {option('bias_by', columns[0])} and take it out of the other formulas. Otherwise use "
        'ratings, a simpler model or a restriction; or write "* ~ 1" if you know that nothing else differs.'
    )
