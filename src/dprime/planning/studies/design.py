"""The keywords that describe a study to `simulate`, `recover` and `power`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict, TypeVar

from dprime.errors import InputError
from dprime.inference.setup import Texts

Factors: TypeAlias = Mapping[str, Sequence[Any] | str]
Values: TypeAlias = Mapping[str, Any]
Function = TypeVar("Function", bound=Callable[..., Any])


class PlannedDesign(TypedDict, total=False):
    """The study's design:
    ratings: The number of ratings, where the model leaves it open.
    within, between: Factors and their levels, such as {"depth": ["shallow", "deep"]}.
    signal_levels, noise_levels: Factors of one class, whose levels share the trials of the other.
    bias_by, strength_by: The factors that move only the response bias, or only sensitivity.
    shares: Of each kind of trial, such as {"signal": 0.25}.
    sd, cor: How participants differ on the link scale, such as {"d": 0.4} and {"d,criterion": 0.5}.
    items, item_sd: The number of items, and how they differ.
    own_items: The factors whose levels each have items of their own; "stimulus" for the classes.
    restrict: Restrictions, which tie the values and effects of equal parameters.
    """

    ratings: int | None
    within: Factors | None
    between: Factors | None
    signal_levels: Factors | None
    noise_levels: Factors | None
    bias_by: Texts
    strength_by: Texts
    shares: Values | None
    sd: Values | None
    cor: Values | None
    items: int | None
    item_sd: Values | None
    own_items: Texts
    restrict: Any


_EXAMPLES = {
    "within": {"depth": ["shallow", "deep"]},
    "between": {"age": ["young", "old"]},
    "signal_levels": {"strength": ["weak", "strong"]},
    "noise_levels": {"kind": ["lure", "foil"]},
    "shares": {"signal": 0.25},
    "cor": {"d,criterion": 0.5},
    **{name: {"d": 0.5} for name in ("values", "sd", "item_sd")},
}


def takes_design(function: Function) -> Function:
    """Shows the keywords of `**design` in the function's signature and help."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in PlannedDesign.__annotations__.items()
    ]
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *keywords])
    function.__doc__ = f"{inspect.getdoc(function)}\n\n{PlannedDesign.__doc__}"
    return function


def checked_design(design: Mapping[str, Any], values: Values | None) -> dict[str, Any]:
    """Those keywords that have a value."""
    if strangers := design.keys() - PlannedDesign.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(strangers)!r}")
    for name, value in {**design, "values": values}.items():
        if name in _EXAMPLES and not isinstance(value, Mapping | None):
            raise InputError(f"{name} is a dict such as {_EXAMPLES[name]}, not {value!r}.")
    return {name: value for name, value in design.items() if value is not None}
