"""What a power analysis asks: a study, the model that is fitted to it, and a null hypothesis."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from dprime.data.counting.matching import regrouping
from dprime.errors import InputError, listing
from dprime.formulas.restrictions import parse_restriction, read_restrictions
from dprime.formulas.specification import Specification, specify
from dprime.formulas.syntax import spelt
from dprime.planning.contrasts import NullContrasts, contrasts_of
from dprime.planning.hypotheses import Test, null_hypothesis, require_difference
from dprime.planning.refitting import Analysis, data_of
from dprime.planning.studies.formulas import fitting_specification, parsed_formulas
from dprime.planning.studies.keys import read_key
from dprime.planning.studies.study import Scenario, level_terms, restricted_names


@dataclass(frozen=True, eq=False)
class Question:
    study: Scenario
    name: str  # of the null hypothesis
    full: Specification
    null: Specification
    order: tuple[int, ...]  # the place of each of the null's categories among the study's
    contrasts: NullContrasts | None
    null_study: Scenario | None  # the nearest in which the contrasts are zero

    def analyses(self, cells: pd.DataFrame, by: tuple[str, ...] = ()) -> tuple[Analysis, Analysis]:
        """Of the full model and the null hypothesis."""
        return Analysis.of(self.full, cells, by), Analysis.of(self.null, cells, by, self.order)


def ask(study: Scenario, effect: str | None, test: Any, null: Any, formulas: Any) -> Question:
    if effect is not None and (test or null is not None):
        raise InputError("Give either an effect to detect, or a null hypothesis to reject with test or null.")
    if test or null is not None:
        name, statements = "", Test.read(test)
        further = _further_factors(study, statements)
    else:
        name, statements, further = _effect(study, effect or _only_effect(study))
    # Naming a parameter in the null hypothesis frees it in the model.
    named = (*study.named, *(n for n in further if n in (p.name for p in study.model.parameters)))
    study = replace(study, named=tuple(dict.fromkeys(named)))
    full = fitting_specification(study, formulas, by_participant=False, further=further)
    described, smaller = null_hypothesis(full, data_of(study.model, study.conditions), statements, null)
    contrasts = contrasts_of(study, full, smaller)
    null_study = contrasts.null_population(study, full) if contrasts else None
    question = Question(
        study, name or described, full, smaller, _order(study, smaller), contrasts, null_study
    )
    require_difference(question.name, *reversed(question.analyses(study.conditions)))
    return question


def _true_factors(study: Scenario, parameter: str) -> list[str]:
    return study.factors_of(study.values[:, study.place(parameter)])


def _only_effect(study: Scenario) -> str:
    changing = [p.name for p in study.model.parameters if _true_factors(study, p.name)]
    values = specify(study.model, None, (), study.restrictions, hierarchical=False).values
    # Parameters that a restriction makes equal are one.
    if (
        len({values[name] if name in restricted_names(study.restrictions) else name for name in changing})
        == 1
    ):
        return changing[0]
    found = f"{listing(changing)} all differ between conditions. " if changing else ""
    raise InputError(
        f"{found}Say what is to be tested: an effect, as in --effect d, a restriction, as in "
        '--test "sdratio = 1", or another model, as in --null evsd.'
    )


def _effect(study: Scenario, text: str) -> tuple[str, Test, dict[str, list[str]]]:
    """`d` asks whether it differs between conditions at all, and `d[depth]` whether with that factor."""
    found = read_key(text, study.conditions)
    changing = _true_factors(study, found.name)
    if not study.conditions.shape[1] or found.factors != found.open_factors:
        raise InputError(
            f'An effect is a parameter, or one with a factor such as "d[depth]", in a design with conditions '
            f'(--within or --between). To test the value of {found.name}, use --test "{found.name} = 0".'
        )
    factors = list(found.factors) or changing or list(study.conditions)
    others = [factor for factor in changing if factor not in factors]
    test = Test((f"{spelt(found.name)} ~ {level_terms(others)}",))
    return f"{found.name} does not change with {' or '.join(factors)}", test, {found.name: factors}


def _further_factors(study: Scenario, test: Test) -> dict[str, list[str]]:
    """The factors that the full model needs for each parameter, if the null is to be a special case of it."""
    known = [parameter.name for parameter in study.model.parameters]
    further: dict[str, list[str]] = {name: [] for name in restricted_names(test.restrictions)}
    for statement in read_restrictions(test.restrictions):
        tied = [name for relation in parse_restriction(statement) for name in relation.names if name in known]
        for name in tied:
            further[name] += [factor for other in tied for factor in _true_factors(study, other)]
    for formula in parsed_formulas(test.formulas):
        if formula.parameter in known:
            is_true = len(formula.columns) < 2 and set(_true_factors(study, formula.parameter)) <= set(
                formula.columns
            )
            further[formula.parameter] = list(study.conditions if is_true else formula.columns)
    return further


def _order(study: Scenario, null: Specification) -> tuple[int, ...]:
    ours, theirs = study.model.definition, null.model.definition
    if theirs.categories == ours.categories:
        return ()
    places = regrouping(ours.categories, ours.ratings, theirs.categories)
    if places is None or len(ours.categories) != len(theirs.categories):
        raise InputError(f"{null.model.name} and {study.model.name} must have the same categories.")
    return tuple(places.argsort().tolist())
