"""The conditions in which a quantity takes different values, and their names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dprime.engine.calculus import symbols_in
from dprime.engine.expression import Expr
from dprime.formulas.arrays import Design


@dataclass(frozen=True, eq=False)
class Conditions:
    suffixes: tuple[str, ...]  # "[condition=deep]"; "" where there is only one
    cell: np.ndarray  # a cell that stands for each
    codes: np.ndarray  # each cell's condition


def combinations(cells: pd.DataFrame, columns: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's code for its combination of the columns' values, and the first cell with each code."""
    if not columns:
        return np.zeros(len(cells), np.int64), np.zeros(1, np.int64)
    codes = cells.groupby(list(columns), observed=True).ngroup().to_numpy()
    return codes, np.unique(codes, return_index=True)[1]


def conditions_of(outputs: Sequence[Expr], design: Design, cells: pd.DataFrame) -> Conditions | None:
    """For expressions of the free parameters. None where a covariate makes them vary continuously."""
    names = {node.value for node in symbols_in(outputs)}
    involved = [fixed for fixed in design.fixed if fixed.parameter in names]
    if any(fixed.has_covariate for fixed in involved):
        return None
    columns = list(dict.fromkeys(column for fixed in involved for column in fixed.settings.columns))
    codes, first = combinations(cells, columns)
    if not columns:
        return Conditions(("",), first, codes)
    settings = cells[columns].iloc[first].itertuples(index=False)
    labels = (
        ":".join(f"{column}={value}" for column, value in zip(columns, row, strict=True)) for row in settings
    )
    return Conditions(tuple(f"[{label}]" for label in labels), first, codes)
