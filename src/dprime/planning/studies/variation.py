"""How participants or items differ: normal effects on the link scale."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dprime.engine.expression import NUMBER
from dprime.errors import InputError, unknown
from dprime.formulas.specification import Specification
from dprime.inference.conditions import combinations
from dprime.models.parameters import Parameter
from dprime.planning.studies.keys import as_floats, read_key


@dataclass(frozen=True, eq=False)
class Variation:
    loadings: np.ndarray  # (standard normal draws, conditions, parameters)
    sds: dict[str, float]  # as the user gave them
    correlations: dict[str, float]

    @property
    def size(self) -> int:
        return len(self.loadings)

    def __add__(self, other: "Variation") -> "Variation":
        loadings = np.concatenate([self.loadings, other.loadings])
        return Variation(loadings, self.sds | other.sds, self.correlations | other.correlations)


def on_link(parameter: Parameter, values: np.ndarray) -> np.ndarray:
    """NaN for a value on a bound that the link does not reach."""

    def linked(value: float) -> float:
        try:
            return parameter.link.from_natural(value)
        except (ValueError, ZeroDivisionError):
            return np.nan

    return np.vectorize(linked, otypes=[float])(values.astype(object))


def read_variation(
    specification: Specification,
    conditions: pd.DataFrame,
    values: np.ndarray,
    sds: Mapping[str, Any],
    correlations: Mapping[str, Any],
) -> Variation:
    """`d` shifts all conditions together, `d[depth]` each level apart, and `d[depth=deep]` that one."""
    given = {text: one_number(value, f"the SD of {text}") for text, value in sds.items()}
    expressions = specification.values
    effects: list[tuple[str, np.ndarray]] = []
    for text, sd in given.items():
        found = read_key(text, conditions)
        parameter = specification.model.definition.parameter(found.name)
        if sd < 0:
            raise InputError(f"The SD of {text} cannot be negative.")
        if sd == 0:
            continue
        if expressions[found.name].operation is NUMBER:
            raise InputError(f"A restriction holds {found.name} at one value, so it cannot have an SD.")
        own = values[:, list(expressions).index(found.name)]
        if np.isnan(on_link(parameter, own)).any():
            raise InputError(
                f"{found.name} has an SD on the {parameter.link.name} scale, so set it to a value inside "
                "its range."
            )
        tied = [expression is expressions[found.name] for expression in expressions.values()]
        level = combinations(conditions, found.open_factors)[0]
        effects += [(text, sd * np.outer(found.where & (level == k), tied)) for k in range(level.max() + 1)]
    related = {text: one_number(value, f"the correlation {text}") for text, value in correlations.items()}
    loadings = np.array([loading for _, loading in effects]).reshape(len(effects), *values.shape)
    factor = _cholesky([text for text, _ in effects], related)
    return Variation(np.tensordot(factor.T, loadings, 1), given, related)


def one_number(value: Any, what: str) -> float:
    numbers = as_floats(value, what)
    if len(numbers) > 1:
        raise InputError(f'The value of {what} is one number, with a decimal point, not "{value}".')
    return float(numbers[0])


def _cholesky(effects: list[str], correlations: Mapping[str, float]) -> np.ndarray:
    matrix = np.eye(len(effects))
    single = [text for text in effects if effects.count(text) == 1]
    for text, value in correlations.items():
        pair = [name.strip() for name in text.split(",")]
        if len(set(pair)) != 2 or len(pair) != 2:
            raise InputError(
                f'A correlation names two parameters that have an SD, as in "d,criterion", not "{text}".'
            )
        for name in pair:
            if name not in single:
                raise unknown("parameter with an SD called", name, single)
        i, j = map(effects.index, pair)
        matrix[i, j] = matrix[j, i] = value
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise InputError(
            "These correlations are impossible: each lies between −1 and 1, and they must fit together."
        ) from None
