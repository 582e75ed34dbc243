"""The formulas that a study calls for, around those that the user wrote."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dprime.data.study import BIAS, STRENGTH
from dprime.data.trials import Trials
from dprime.errors import listing
from dprime.formulas.grouping import usual_groups
from dprime.formulas.population import Terms, Unidentified, is_factor, population_terms
from dprime.formulas.specification import Specification, specify
from dprime.formulas.syntax import spelt
from dprime.formulas.terms import Formula, GroupTerm, columns_of
from dprime.formulas.writing import bar_text, terms_text
from dprime.models.family import MIDWAY, SHARED_SIGNAL

FEW_VALUES = 12  # a column of numbers with no more than these may as well be a factor


def follow_study(
    written: Specification,
    data: Trials,
    *,
    crossed: Sequence[str] = (),
    unidentified: Unidentified | None = None,
    rivals: Sequence[Specification] = (),
) -> Specification:
    """`written`, with a whole formula for every parameter.

    `crossed` are conditions with which every parameter may vary. `rivals` are those of a comparison, whose
    formulas count as well. Without `unidentified`, nothing is held common for the sake of identification.
    """
    study, written = data.study, with_fixed_origin(written, data)
    if not (study.factors or (written.hierarchical and (study.participant or study.item or written.given))):
        return written
    declared = list(dict.fromkeys([*crossed, *study.columns(BIAS, STRENGTH)]))
    fixed, notes = population_terms(written, data, declared, unidentified, rivals)
    groups = usual_groups(written, data, fixed) if written.hierarchical else {}
    texts = [
        f"{spelt(name)} ~ {_right_side(written.given, name, terms, groups.get(name, ()))}"
        for name, terms in fixed.items()
    ]
    whole = specify(written.model, data, texts, written.restriction_texts, hierarchical=written.hierarchical)
    notes += (*_idle(whole, declared), *_lines(whole, data))
    return replace(whole, given=written.given, given_texts=written.given_texts, notes=notes)


def with_fixed_origin(written: Specification, data: Trials) -> Specification:
    """With the criterion measured from what stays put while sensitivity varies."""
    study, named = data.study, written.named
    wanted = []
    if any(classes == ("signal",) for classes in study.shared.values()) and MIDWAY not in named:
        wanted = [SHARED_SIGNAL]
    elif study.columns(STRENGTH) and not study.shared and "criterion" not in named:
        wanted = [MIDWAY]
    if (model := written.model.adapted(None, wanted)) == written.model:
        return written
    return specify(
        model, data, written.given_texts, written.restriction_texts, hierarchical=written.hierarchical
    )


def _right_side(given: Mapping[str, Formula], name: str, terms: Terms, usual: Sequence[GroupTerm]) -> str:
    own = given.get(name) or given.get("*")
    is_final = own is not None and (own.has_bar or own.is_constant)
    if own is not None and terms == own.fixed:
        parts = [own.right]
    else:
        parts = [terms_text(terms), *(own.bars if own else ())]
    return " + ".join([*parts, *(bar_text(group.terms, group.columns) for group in usual if not is_final)])


def _idle(specification: Specification, declared: Sequence[str]) -> Iterator[str]:
    if idle := [column for column in declared if column not in specification.columns]:
        yield f"No parameter depends on {listing(idle)}: those that it could move have formulas of their own."


def _lines(specification: Specification, data: Trials) -> Iterator[str]:
    """A slope over a few values prints as a factor does, one row for each."""
    terms = [term for formula in specification.formulas.values() for term in formula.fixed]
    cells = data.locate(columns_of(terms))[0]
    for variable in dict.fromkeys(variable for term in terms for variable in term if not variable.compute):
        column = variable.label
        if not is_factor(variable, cells) and 2 < (values := cells[column].nunique()) <= FEW_VALUES:
            yield (
                f'"{column}" holds numbers, so a straight line was fitted through its {values} values. If '
                f"they are labels, write C({spelt(column)}) to give each an estimate of its own."
            )
