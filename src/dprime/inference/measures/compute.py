"""Classical measures of a data set, pooled or by any columns."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from dprime.checks import checked_level
from dprime.data.counting.matching import ACCURACY
from dprime.data.counting.reading import as_data, to_data
from dprime.data.dataset import Data
from dprime.data.pooling import check_pooling
from dprime.data.roles import with_study
from dprime.errors import InputError, unknown
from dprime.inference.measures.fitting import fit_rows
from dprime.inference.measures.result import Measures
from dprime.tasks.measures import counted, formulas

CONVENTIONS = ("relative", "absolute")


def measures(
    data: Any,
    by: str | Sequence[str] | None = (),
    *,
    correction: str = "auto",
    alternatives: int | None = None,
    yes_from: int | None = None,
    metad_criterion: str = "relative",
    metad_padding: bool = False,
    fitted: bool = True,
    level: float = 0.95,
    pool: bool = False,
) -> Measures:
    """d′, bias, areas, meta-d′ and their kin: all that the data support, pooled or `by` some columns.

    Args:
        data: What `read` returns, or anything it reads; or hits, misses, false alarms and correct rejections.
        correction: For rates of 0 or 1. "auto" is log-linear, in those rows only; "loglinear" adds 0.5 to the
            counts of every row; "half" is the 1/(2N) rule; with "none" such a row has no d′.
        alternatives: For forced choice, their number. With 2, the stimulus may be the signal's interval.
        yes_from: The lowest rating, counted from 1, that is a "yes". By default the upper half are.
        metad_criterion: "relative" or "absolute", as in the model `metad`.
        metad_padding: Add 1/K to each of the 2K counts for meta-d′, as other software does.
        fitted: False leaves out d_a, A_z and meta-d′, which need a model.
        level: Of the intervals.
        pool: Allow summing over a column whose levels differ in their share of signal trials.
    """
    checked_level(level)
    if correction not in formulas.CORRECTIONS:
        raise unknown("correction", correction, formulas.CORRECTIONS)
    if metad_criterion not in CONVENTIONS:
        raise unknown("convention for meta-d′", metad_criterion, CONVENTIONS)
    data = _suited(data, alternatives)
    columns = tuple(data.columns(by))
    data = with_study(data, columns)
    if not pool:
        check_pooling(data, columns)
    asked = counted.MeasureSettings(
        correction,
        alternatives,
        yes_from,
        metad_criterion,
        metad_padding,
        level,
        fit_rows if fitted else None,
    )
    began = time.perf_counter()
    table = data.tabulate(columns)
    with np.errstate(all="ignore"):
        found = data.task.measures(data.with_shared(table.cells, table.counts), asked)
        if data.confidence is not None:
            right = data.task.is_right(data.category)
            found |= counted.type2_of_slider(
                right, data.confidence, data.count, data.locate(columns)[1], level
            )

    notes: list[tuple[str, ...]] = [()] * len(table.counts)
    for rows, text in found.notes:
        for row in np.flatnonzero(rows):
            notes[row] += (text,)
    settings = {
        "correction": correction,
        "alternatives": alternatives,
        "yes_from": yes_from,
        "metad_criterion": metad_criterion,
        "metad_padding": metad_padding,
        "level": level,
    }
    return Measures(data, columns, table, found.values, tuple(notes), settings, time.perf_counter() - began)


def _suited(source: Any, alternatives: int | None) -> Data:
    if alternatives is not None and alternatives not in range(2, 101):
        raise InputError(f"--alternatives is a whole number from 2 to 100, not {alternatives}.")
    if alternatives is not None and alternatives > 2:
        return as_data(source, ACCURACY)
    data = to_data(source)
    if data.categories == ACCURACY or (alternatives and data.ratings is None):
        return as_data(data, ACCURACY)
    return as_data(data, sliders=True)
