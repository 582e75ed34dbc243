"""Which figures each class of result has."""

import inspect
import pkgutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from matplotlib.figure import Figure

from dprime.errors import InputError, listing, unknown
from dprime.output.figures.style import styled

Draw = TypeVar("Draw", bound=Callable[..., Figure])


@dataclass(frozen=True)
class _Kind:
    draw: Callable[..., Figure]
    when: Callable[[Any], object]
    leads: bool


_KINDS: dict[type, dict[str, _Kind]] = defaultdict(dict)


def draws(
    owner: type, kind: str, when: Callable[[Any], object] = lambda _: True, *, leads: bool = False
) -> Callable[[Draw], Draw]:
    """Registers `function(result, *, options)` as a figure of those results of a class that `when` accepts.

    A result's default is the first kind registered that it has, but one that `leads` goes before the others.
    The function runs in the shared style. Its docstring, or its module's, is its caption in a report.
    """

    def register(function: Draw) -> Draw:
        _KINDS[owner][kind] = _Kind(function, when, leads)
        return function

    return register


@cache
def _import_drawings() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")


def kinds(result: object) -> tuple[str, ...]:
    """The figures that this result has, the default first."""
    _import_drawings()
    own = sorted(_KINDS[type(result)].items(), key=lambda entry: not entry[1].leads)
    return tuple(name for name, kind in own if kind.when(result))


def title(result: object, kind: str) -> str:
    """What a figure shows, without a full stop."""
    draw = _KINDS[type(result)][kind].draw
    described = inspect.getdoc(draw) or inspect.getdoc(inspect.getmodule(draw)) or kind
    return described.splitlines()[0].removesuffix(".")


def options_of(result: object, kind: str) -> list[str] | None:
    """The names of a figure's options; None if it takes any."""
    _, *accepted = inspect.signature(_KINDS[type(result)][kind].draw).parameters.values()
    is_open = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted)
    return None if is_open else [parameter.name for parameter in accepted]


def plot(result: object, kind: str | None = None, /, **options: Any) -> Figure:
    offered = kinds(result)
    if not offered:
        raise InputError(f"This {type(result).__name__} has no figure.")
    if kind in _KINDS[type(result)] and kind not in offered:
        raise InputError(
            f'These data or this model do not allow the figure "{kind}", only {listing(offered)}.'
        )
    if kind is not None and kind not in offered:
        raise unknown("figure", kind, offered)
    kind = kind or offered[0]
    if (names := options_of(result, kind)) is not None:
        for option in options.keys() - names:
            raise unknown(f"{kind} figure option", option, names)
    with styled():
        return _KINDS[type(result)][kind].draw(result, **options)
