"""Checks of the numbers that users pass as settings."""

import math
import secrets
from numbers import Integral, Real

from dprime.errors import InputError

MAX_RATINGS = 100


def whole_number(value: object, name: str, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        allowed = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be a whole number {allowed}, not {value!r}.")
    return int(value)


def checked_count(name: str, given: int | None, usual: int, least: int) -> int:
    return usual if given is None else whole_number(given, name, least)


def chosen_seed(seed: object) -> int:
    """The user's seed, or a new one, which results report so that they can be repeated."""
    return secrets.randbelow(2**31) if seed is None else whole_number(seed, "The seed", 0)


def proportion(value: float, what: str, example: float) -> float:
    if not isinstance(value, Real) or not 0 < value < 1:
        raise InputError(f"The {what} lies between 0 and 1, such as {example}, not {value}.")
    return value


def checked_level(level: float) -> float:
    return proportion(level, "level of an interval", 0.95)
