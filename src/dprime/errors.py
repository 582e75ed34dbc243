"""The one error that users are meant to see."""

import json
from collections.abc import Iterable
from contextvars import ContextVar
from difflib import get_close_matches

from dprime.shells import command_line

on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
_FLAGS = {"formulas": "formula", "priors": "prior", "models": "model", "options": "option", "values": "set"}


class InputError(ValueError):
    """Input that cannot be used. The message says what was found, where, and what to do."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of our own frames."""
        return [f"InputError: {self}"]


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names as prose: "a, b and c", cut short after `most`."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, offering the nearest known one."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.5)
    hint = f' Did you mean "{by_lower_case[nearest[0]]}"?' if nearest else ""
    offer = f" The choices are {listing(choices, most=30)}." if choices else ""
    return InputError(f'There is no {kind} "{name}".{hint}{offer}')


in_r: ContextVar[bool] = ContextVar("in_r", default=False)


def in_code(value: object) -> str:
    if in_r.get() and isinstance(value, list | tuple):
        return f"c({', '.join(map(in_code, value))})"
    if in_r.get() and isinstance(value, bool):
        return str(value).upper()
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)


def option(name: str, value: object = None) -> str:
    """An option as the interface in use spells it: `--bias-by payoff`, or `bias_by="payoff"`.

    True and False are a flag and its "no" form. Without a value, it is the name alone.
    """
    if not on_command_line.get():
        return f"{name}={'…' if value is None else in_code(value)}"
    flag = "--" + "no-" * (value is False) + _FLAGS.get(name, name).replace("_", "-")
    if value is None or isinstance(value, bool):
        return flag
    words = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return command_line([flag, words])
