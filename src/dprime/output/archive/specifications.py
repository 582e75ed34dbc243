"""A specification is stored as the texts that it was made from, and made again on loading."""

from dataclasses import replace
from typing import Any

from dprime.data.dataset import Data
from dprime.errors import InputError
from dprime.formulas.specification import Specification, specify
from dprime.models.model import Model


def _free(specification: Specification) -> dict[str, str]:
    return {name: formula.right for name, formula in specification.formulas.items()}


def specification_fields(specification: Specification, data: Data | None) -> dict[str, Any]:
    """`data` are those of the result that holds it."""
    return {
        "model": specification.model,
        "data": data,
        "formulas": specification.formula_texts,
        "restrictions": specification.restriction_texts,
        "hierarchical": specification.hierarchical,
        "free": _free(specification),
        "given": specification.given_texts,
        "notes": specification.notes,
    }


def specification_from(
    *,
    model: Model,
    data: Data | None,
    formulas: tuple[str, ...],
    restrictions: tuple[str, ...],
    hierarchical: bool,
    free: dict[str, str],
    given: tuple[str, ...] | None = None,
    notes: tuple[str, ...] = (),
    **_later: Any,
) -> Specification:
    # With a line end, no restriction is taken for the name of a file to read.
    lines = [text + "\n" for text in restrictions]
    specification = specify(model, data, formulas, lines, hierarchical=hierarchical)
    if list(_free(specification).items()) != list(free.items()):
        raise InputError("its formulas and restrictions do not lead to the parameters that it holds.")
    written = (
        specification if given is None else specify(model, data, given, lines, hierarchical=hierarchical)
    )
    return replace(specification, given=written.given, given_texts=written.given_texts, notes=notes)
