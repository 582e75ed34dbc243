"""The null hypothesis of a likelihood-ratio test, and that ratio in data simulated under it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dprime.data.dataset import Data
from dprime.engine.expression import NUMBER
from dprime.errors import InputError
from dprime.formulas.restrictions import parse_restriction, read_restrictions
from dprime.formulas.specification import Specification, specify
from dprime.formulas.syntax import listed, statements, tilde_statements
from dprime.formulas.terms import Formula, parse_formula
from dprime.inference.comparison.nesting import nesting
from dprime.inference.comparison.rivals import entered
from dprime.inference.fits import Fits
from dprime.planning.refitting import Analysis, Refits


def parsed_formulas(texts: Any) -> list[Formula]:
    return [formula for text in tilde_statements(texts, "Formula") for formula in parse_formula(text, str)]


def restricted_names(restrict: Any) -> list[str]:
    relations = [relation for text in read_restrictions(restrict) for relation in parse_restriction(text)]
    return [name for relation in relations for name in relation.names]


class Test(NamedTuple):
    """Statements that turn a model into its null hypothesis."""

    formulas: tuple[str, ...] = ()
    restrictions: tuple[str, ...] = ()

    @classmethod
    def read(cls, given: Any) -> "Test":
        formulas = [text for text in listed(given) if "~" in str(text) and isinstance(text, str)]
        texts = [statement.text for text in formulas for statement in statements(text, "Test")]
        texts += [s.text for s in read_restrictions([text for text in listed(given) if text not in formulas])]
        return cls(tuple(t for t in texts if "~" in t), tuple(t for t in texts if "~" not in t))


def null_hypothesis(full: Specification, data: Data, test: Test, null: Any) -> tuple[str, Specification]:
    """A name and a specification: the `null` model, or else the full one, with the statements of `test`.

    It keeps those of the full model's formulas and restrictions that concern its own free parameters.
    """
    name, model, formulas, restrictions = [], full.model, list(test.formulas), list(test.restrictions)
    if null is None:
        restrictions += full.restriction_texts
    else:
        chosen = (
            dict(set(full.model.options) - set(full.model.family().options)) if isinstance(null, str) else {}
        )
        entry = entered(null, None, data, chosen)
        own, data, model = entry.specification, entry.data, entry.specification.model
        name = [entry.name or (null if isinstance(null, str) else model.name)]
        formulas += own.formula_texts
        restrictions += [*own.restriction_texts, *_inherited(full.restriction_texts, own)]
    alone = specify(model, data, formulas, restrictions, hierarchical=False)
    taken = [formula.parameter for formula in parsed_formulas(formulas)]
    formulas += [
        f"* ~ {formula.right}" if formula.parameter == "*" else str(formula)
        for formula in parsed_formulas(full.formula_texts)
        if _applies(formula.parameter, alone, taken, frees=null is None)
    ]
    specification = specify(model, data, formulas, restrictions, hierarchical=False)
    return "; ".join([*name, *test.formulas, *test.restrictions]), specification


def _applies(parameter: str, null: Specification, taken: Sequence[str], frees: bool) -> bool:
    """Whether the null can take a formula for this parameter, beside those for the `taken` ones."""
    if parameter in taken:
        return False
    if (value := null.values.get(parameter)) is None:
        return parameter == "*" or parameter in null.formulas
    if value.operation is NUMBER:
        return frees and parameter not in restricted_names(null.restriction_texts)
    return not any(value is null.values.get(other) for other in taken)


def _inherited(restrictions: Sequence[str], null: Specification) -> list[str]:
    free = {parameter.name for parameter in null.free}
    return [text for text in restrictions if set(restricted_names(text)) <= free]


def require_difference(name: str, null: Analysis, full: Analysis) -> None:
    """Both have one group and the same cells."""
    order = np.argsort(full.order or range(len(full.model.definition.categories)))
    if nesting(full.problem, null.problem, null.own(order[None])[0]):
        raise InputError(
            f'In this design "{name}" predicts all that {full.model.name} can, so there is nothing to '
            "test. The model must leave free what the null hypothesis fixes, and the design must identify it."
        )


def ratio(null: Refits | Fits, full: Refits | Fits) -> np.ndarray:
    """The likelihood-ratio statistic; NaN where neither model can give the data."""
    with np.errstate(invalid="ignore"):
        return null.g2 - full.g2
