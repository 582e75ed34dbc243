"""What a power analysis asks: a study, the model that is fitted to it, and a null hypothesis."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from dprime.data.counting.matching import in_categories
from dprime.errors import InputError, listing, option
from dprime.formulas.specification import Specification, specify
from dprime.formulas.syntax import spelt
from dprime.formulas.writing import terms_text
from dprime.planning.contrasts import NullContrasts, contrasts_of
from dprime.planning.hypotheses import Test, null_hypothesis, parsed_formulas, restricted_names
from dprime.planning.refitting import Analysis
from dprime.planning.studies.formulas import level_terms
from dprime.planning.studies.keys import read_key
from dprime.planning.studies.scenario import Scenario


@dataclass(frozen=True, eq=False)
class PowerQuestion:
    """As the user asks it: an effect of some `factors` on one parameter, or a `test` or `null` model."""

    study: Scenario
    tested: tuple[str, ...]  # the parameters whose differences between conditions are at stake
    factors: tuple[str, ...] = ()
    test: Test = Test()  # noqa: RUF009
    null: Any = None

    @property
    def compares_conditions(self) -> bool:
        return bool(self.tested) and not self.test.restrictions and self.null is None

    def posed(self, analysis: Specification) -> "Hypotheses":
        """Against the population terms of this analysis."""
        study, name, test = self.study, "", self.test
        data = study.data(study.conditions)
        texts = [f"{spelt(p)} ~ {terms_text(formula.fixed)}" for p, formula in analysis.formulas.items()]
        full = specify(analysis.model, data, texts, analysis.restriction_texts, hierarchical=False)
        if self.factors:
            (parameter,) = self.tested
            own = (p for p in full.free if full.values[parameter] is p.symbol)
            columns = [column for p in own for column in full.formulas[p.name].columns]
            test = Test(
                (f"{spelt(parameter)} ~ {level_terms([c for c in columns if c not in self.factors])}",)
            )
            name = f"{parameter} does not change with {' or '.join(self.factors)}"
        described, null = null_hypothesis(full, data, test, self.null)
        contrasts = contrasts_of(study, full, null)
        if contrasts and len(self.factors) == 1:
            contrasts = contrasts.main_effect(study, *self.factors)
        null_study = contrasts.null_population(study, full) if contrasts else None
        return Hypotheses(name or described, full, null, _order(study, null), contrasts, null_study)


@dataclass(frozen=True, eq=False)
class Hypotheses:
    name: str  # of the null hypothesis
    full: Specification
    null: Specification
    order: tuple[int, ...]  # the place of each of the null's categories among the study's
    contrasts: NullContrasts | None
    null_study: Scenario | None  # the nearest in which the contrasts are zero

    def analyses(self, cells: pd.DataFrame, by: tuple[str, ...] = ()) -> tuple[Analysis, Analysis]:
        """Of the full model and the null hypothesis."""
        return Analysis.of(self.full, cells, by), Analysis.of(self.null, cells, by, self.order)


def ask(study: Scenario, effect: str | None, test: Any, null: Any) -> PowerQuestion:
    if effect is not None and (test or null is not None):
        raise InputError("Give either an effect to detect, or a null hypothesis to reject with test or null.")
    statements, known = Test.read(test), [parameter.name for parameter in study.model.parameters]
    if test or null is not None:
        tested = [f.parameter for f in parsed_formulas(statements.formulas) if f.parameter in known]
        factors: tuple[str, ...] = ()
    else:
        name, factors = _effect(study, effect or _only_effect(study))
        tested = [name]
    # Naming a parameter in the null hypothesis frees it in the model.
    named = [*study.named, *tested, *(n for n in restricted_names(statements.restrictions) if n in known)]
    return PowerQuestion(
        replace(study, named=tuple(dict.fromkeys(named))), tuple(tested), factors, statements, null
    )


def _true_factors(study: Scenario, parameter: str) -> list[str]:
    return study.factors_of(study.values[:, study.place(parameter)])


def _only_effect(study: Scenario) -> str:
    changing = [p.name for p in study.model.parameters if _true_factors(study, p.name)]
    asked = [name for name in changing if name in study.pilot.effects] or changing
    values = specify(study.model, None, (), study.restrictions, hierarchical=False).values
    # Parameters that a restriction makes equal are one.
    if len({values[name] if name in restricted_names(study.restrictions) else name for name in asked}) == 1:
        return asked[0]
    found = f"{listing(changing)} all differ between conditions. " if changing else ""
    raise InputError(
        f"{found}Say what is to be tested: an effect, as in {option('effect', 'd')}, a restriction, as in "
        f"{option('test', 'sdratio = 1')}, or another model, as in {option('null', 'evsd')}."
    )


def _effect(study: Scenario, text: str) -> tuple[str, tuple[str, ...]]:
    """`d` asks whether it differs between conditions at all, and `d[depth]` whether with that factor."""
    found = read_key(text, study.conditions)
    changing = _true_factors(study, found.name)
    if not study.conditions.shape[1] or found.factors != found.open_factors:
        raise InputError(
            f'An effect is a parameter, or one with a factor such as "d[depth]", in a design with conditions '
            f"({option('within')} or {option('between')}). To test the value of {found.name}, use "
            f"{option('test', f'{found.name} = 0')}."
        )
    return found.name, tuple(found.factors or changing or study.conditions)


def _order(study: Scenario, null: Specification) -> tuple[int, ...]:
    task, theirs = study.task, null.model.definition.categories
    if theirs == task.categories:
        return ()
    matched = in_categories(task, theirs)
    if matched is None or len(task.categories) != len(theirs):
        raise InputError(f"{null.model.name} and {study.model.name} must have the same categories.")
    return tuple(matched[0].argsort().tolist())
