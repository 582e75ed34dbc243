"""The formulas of the hierarchical fit, which follow from the study's design."""

from collections.abc import Sequence

from dprime.data.dataset import Data
from dprime.formulas.specification import Specification
from dprime.formulas.syntax import spelt
from dprime.models.parameters import Parameter
from dprime.reporting.layout import Layout, parsed_formulas

_MOST_CORRELATED = 8
_MOST_SLOPES = 6
_MOST_EFFECTS = 24


def leading_parameters(specification: Specification) -> list[Parameter]:
    """Those of the evidence, and the bias. The rest only spread the answers over the scale."""
    bias = [p for p in specification.free if p.maps_responses and not p.is_log_width][:1]
    return [p for p in specification.free if not p.maps_responses or p in bias]


def _factors(columns: Sequence[str], joint: str = " * ") -> str:
    return joint.join(f"C({spelt(column)})" for column in columns)


def _population_terms(own: str, data: Data, layout: Layout) -> str:
    if not layout.conditions:
        return own
    cells = data.locate(layout.conditions)[0]
    if (
        len(cells) < cells.nunique().prod()
    ):  # interactions would be confounded, so each cell gets its own value
        return f"{'0' if own == '1' else own} + {_factors(layout.conditions, ':')}"
    return f"{own} + {_factors(layout.conditions)}"


def hierarchical_formulas(
    specification: Specification, data: Data, layout: Layout, given: Sequence[str]
) -> list[str]:
    """The user's formulas, and one for every other free parameter of a maximum-likelihood fit."""
    named = {formula.parameter for formula in parsed_formulas(data, given)}
    if "*" in named:
        return list(given)
    slopes = [column for column in layout.conditions if column in layout.within]
    # A tree's parameters are correlated over participants, as in the latent-trait model.
    correlated = data.ratings is None and not slopes and len(specification.free) <= _MOST_CORRELATED
    # Beyond these limits, slopes have more correlations than a study can estimate, and sample slowly.
    cells, leading = data.locate(slopes)[0].nunique().prod(), leading_parameters(specification)
    effects = len(specification.free) + (cells - 1) * len(leading)
    has_few_cells = cells <= _MOST_SLOPES and effects <= _MOST_EFFECTS

    def right(own: str, has_slopes: bool) -> str:
        terms = _population_terms(own, data, layout)
        if layout.participant is None:
            return terms
        person = spelt(layout.participant)
        if not (slopes and has_slopes):
            return f"{terms} + (1 | {'p | ' * correlated}{person})"
        if has_few_cells:
            return f"{terms} + (1 + {_factors(slopes)} | {person})"
        return f"{terms} + (1 | {person}) + (1 | {':'.join([person, *map(spelt, slopes)])})"

    # The star also reaches what is sampled in a parameter's place, such as the steps of an order.
    usual = right("1", True)
    formulas = [*given, f"* ~ {usual}"]
    taken = {specification.values.get(name) for name in named}
    for parameter in specification.model.adapted(None, named).parameters:
        if parameter.name in specification.formulas and parameter.symbol not in taken:
            text = right(
                specification.formulas[parameter.name].right, parameter.name in [p.name for p in leading]
            )
            if text != usual or parameter.held_at is not None:
                formulas.append(f"{spelt(parameter.name)} ~ {text}")
    return formulas
