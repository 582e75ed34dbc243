"""Parameter values in each cell, as the quantities that an analysis reports and under their names."""

import numpy as np
import pandas as pd

from dprime.engine.evaluation import evaluate
from dprime.formulas.arrays import Design
from dprime.formulas.specification import Specification
from dprime.inference.conditions import conditions_of
from dprime.planning.studies.variation import on_link


def natural_values(
    specification: Specification, design: Design, cells: pd.DataFrame, group: np.ndarray, values: np.ndarray
) -> dict[str, np.ndarray]:
    """From `values` (data sets, cells, parameters) to each quantity's (data sets, groups).

    Where the analysis takes as one what truly differs, the truth is the mean.
    """
    definition, groups = specification.model.definition, group.max() + 1
    truth: dict[str, np.ndarray] = {}
    named = [(parameter.name, parameter.symbol) for parameter in definition.parameters] + list(
        definition.derived
    )
    inputs = {parameter.symbol: values[..., k] for k, parameter in enumerate(definition.parameters)}
    in_cells = evaluate([expression for _, expression in named], inputs)
    for k, (name, expression) in enumerate(named):
        if conditions := conditions_of(specification.express([expression]), design, cells):
            size = len(conditions.suffixes)
            means = _means(in_cells[..., k], group * size + conditions.codes, groups * size)
            truth |= {name + suffix: means[:, c::size] for c, suffix in enumerate(conditions.suffixes)}
    return truth


def _means(values: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    """Taken about one member, so that the mean of equal values is exactly that value."""
    member, sums = np.full((len(values), size), np.nan), np.zeros((len(values), size))
    member[:, codes] = values
    np.add.at(sums.T, codes, (values - member[:, codes]).T)
    return member + sums / np.maximum(np.bincount(codes, minlength=size), 1)


def link_values(
    specification: Specification, design: Design, group: np.ndarray, values: np.ndarray
) -> dict[str, np.ndarray]:
    """The same for coefficients on the link scale, by least squares. A step of an order has none."""
    names = [parameter.name for parameter in specification.model.parameters]
    found: dict[str, np.ndarray] = {}
    for free, fixed in zip(specification.free, design.fixed, strict=True):
        if not fixed.per_level and free.name in names:
            linked = on_link(free, values[..., names.index(free.name)])
            cells = np.split(np.arange(len(group)), np.flatnonzero(np.diff(group)) + 1)
            solved = np.array(
                [linked[:, own] @ np.linalg.pinv(fixed.patterns[fixed.codes[own]]).T for own in cells]
            )
            found |= {f"{free.name}:{term}": solved[..., k].T.round(12) for k, term in enumerate(fixed.terms)}
    return found
