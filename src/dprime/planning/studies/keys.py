"""Names such as `d` and `d[depth=deep]`, which pick out a parameter in some conditions."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.names import find_column
from dprime.data.tables.labels import key
from dprime.errors import InputError, option, unknown

_KEY = re.compile(r"([^\[\]]+)(?:\[([^\[\]]*)\])?\s*")


@dataclass(frozen=True, eq=False)
class Key:
    name: str
    where: np.ndarray  # for each condition, whether it is meant
    factors: tuple[str, ...]  # all that are named
    open_factors: tuple[str, ...]  # those named without a level, as in d[depth]


def base_name(text: object) -> str:
    return str(text).partition("[")[0].strip()


def read_key(text: object, conditions: pd.DataFrame) -> Key:
    if not (match := _KEY.fullmatch(str(text))):
        raise InputError(f'"{text}" should be a name such as d, or d[depth=deep] for one condition.')
    where, factors, open_factors = np.ones(len(conditions), bool), [], []
    for part in re.split("[:,]", match[2]) if match[2] else ():
        typed, has_level, level = (word.strip() for word in part.partition("="))
        if (factor := find_column(typed, conditions.columns)) is None:
            advice = "" if conditions.shape[1] else f" Declare conditions first, with {option('within')}."
            raise InputError(f'"{text}": {unknown("factor", typed, conditions.columns)}{advice}')
        factors.append(factor)
        if not has_level:
            open_factors.append(factor)
            continue
        levels = {key(label): label for label in conditions[factor].array.categories}
        if key(level) not in levels:
            raise InputError(f'"{text}": {unknown(f"level of {factor} called", level, levels.values())}')
        where &= (conditions[factor] == levels[key(level)]).to_numpy()
    return Key(match[1].strip(), where, tuple(factors), tuple(open_factors))


def as_floats(value: Any, text: object) -> np.ndarray:
    """A number or a list of them, which may be text from a command line."""
    try:
        parts = value.replace("−", "-").split(",") if isinstance(value, str) else value
        numbers = np.atleast_1d(np.array(parts, float))
    except (TypeError, ValueError):
        numbers = np.full(1, np.nan)
    if numbers.ndim > 1 or not numbers.size or not np.isfinite(numbers).all():
        raise InputError(f'The value of {text} should be a number such as 1.2, not "{value}".')
    return numbers


def per_condition(
    given: Mapping[str, Any], conditions: pd.DataFrame, known: Collection[str], kind: str
) -> Iterator[tuple[str, np.ndarray]]:
    """Each name that is given a value, and its value in each condition: NaN where none is given.

    The more factors a key names, the more it counts. Keys that count alike must agree.
    """
    ranks: dict[tuple[str, int], np.ndarray] = {}
    for text, value in given.items():
        found, numbers = read_key(text, conditions), as_floats(value, text)
        if found.name not in known:
            raise unknown(kind, found.name, known)
        if len(numbers) > 1 or found.open_factors:
            numbers = _per_level(text, found, numbers, conditions)
        values = ranks.setdefault((found.name, len(found.factors)), np.full(len(conditions), np.nan))
        if (found.where & ~np.isnan(values) & (values != numbers)).any():
            raise InputError(
                f"{text} and an earlier setting give {found.name} two values in one condition. Name every "
                f"factor, as in {found.name}[{':'.join(f'{f}={conditions[f].iloc[0]}' for f in conditions)}]."
            )
        np.copyto(values, numbers, where=found.where)
    for (name, _), values in sorted(ranks.items(), key=lambda item: item[0][1]):
        yield name, values


def _per_level(text: str, found: Key, numbers: np.ndarray, conditions: pd.DataFrame) -> np.ndarray:
    factors = found.open_factors or [name for name in conditions if name not in found.factors]
    if len(factors) != 1 or len(numbers) != len(conditions[factors[0]].array.categories):
        raise InputError(
            f"{text} takes one number (with a decimal point), or one for each level of one factor, as in "
            f'"{found.name}[depth]=1.0,1.5". It has {len(numbers)}.'
        )
    return numbers[conditions[factors[0]].array.codes]
