"""Classical measures of a data set, pooled or by any columns."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dprime.checks import checked_level
from dprime.data.counting.doubts import DESCENDING
from dprime.data.counting.reading import as_data, to_data
from dprime.data.dataset import Data
from dprime.data.pooling import check_pooling
from dprime.data.roles import with_study
from dprime.data.tables.labels import coded, key, values_of
from dprime.data.tables.spelling import usual
from dprime.errors import InputError, option, unknown
from dprime.inference.measures.fitting import fit_rows
from dprime.inference.measures.pooled import over_participants
from dprime.inference.measures.result import Measures
from dprime.inference.measures.rows import MeasureRows
from dprime.tasks.choice import ACCURACY, is_scored
from dprime.tasks.measures import counted, formulas

CONVENTIONS = ("relative", "absolute")


def measures(
    data: Any,
    by: str | Sequence[str] | None = (),
    *,
    correction: str = "auto",
    alternatives: int | None = None,
    yes_from: float | str | None = None,
    metad_criterion: str = "relative",
    metad_padding: bool = False,
    options: Mapping[str, Any] | None = None,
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
        yes_from: The first rating or score that is a "yes". By default the upper half of ratings are.
        metad_criterion: "relative" or "absolute", as in the model `metad`.
        metad_padding: Add 1/K to each of the 2K counts for meta-d′, as other software does.
        options: Those that only this task has, such as `min_specificity` for a partial area.
        fitted: False leaves out d_a, A_z and meta-d′, which need a model.
        level: Of the intervals.
        pool: Allow summing over a column whose levels differ in their share of signal trials.
    """
    checked_level(level)
    if correction not in formulas.CORRECTIONS:
        raise unknown("correction", correction, formulas.CORRECTIONS)
    if metad_criterion not in CONVENTIONS:
        raise unknown("convention for meta-d′", metad_criterion, CONVENTIONS)
    data = _suited(data, alternatives, options or {})
    for name in (options or {}).keys() - data.task.measure_options:
        raise unknown("option of these measures called", name, data.task.measure_options)
    stated = usual([data.task.option_columns], list(data.rows))
    options = {
        **data.task.implied_options({c: coded(data.rows[c])[1][:-1] for c in stated}),
        **(options or {}),
    }
    columns = tuple(data.columns(by))
    data = with_study(data, columns)
    if not pool:
        check_pooling(data, columns)
    first_yes = (
        None if yes_from is None or data.scores is not None else _place_of(yes_from, data.task.answers)
    )
    settings = {
        "correction": correction,
        "alternatives": alternatives,
        "yes_from": first_yes,  # counted from 1
        "yes_rating": first_yes and data.task.answers[first_yes - 1],
        "metad_criterion": metad_criterion,
        "metad_padding": metad_padding,
        "level": level,
        "options": options,
    }
    if data.scores is not None and yes_from is not None:
        settings |= {"yes_rating": str(yes_from), "cut": _cut_of(yes_from, data)}
    began = time.perf_counter()
    asked = counted.MeasureSettings.of(settings, answers=data.task.answers, fit=fit_rows if fitted else None)
    rows = MeasureRows(data, columns, asked)
    found = rows.measured()
    is_lone = data.study.participants == data.trials and not data.study.item  # then trials are independent
    if data.study.participant not in (None, *columns) and not is_lone:
        units = [*data.study.people, *filter(None, [data.study.item])]
        with np.errstate(all="ignore"):
            own = data.task.clustered_measures(rows.counts, map(rows.by_unit, units), asked)
        settings["clusters" if own else "jackknife"] = units
        widened = own.values if own else over_participants(rows, found.values)
        found = counted.MeasureColumns(found.values | widened, (own or found).notes)
    values = found.values

    notes: list[tuple[str, ...]] = [()] * len(rows.counts)
    for concerned, text in found.notes:
        for row in np.flatnonzero(concerned):
            notes[row] += (text,)
    return Measures(data, columns, rows.table, values, tuple(notes), settings, time.perf_counter() - began)


def _place_of(rating: float | str, answers: Sequence[str]) -> int:
    """Counted from 1. Ratings that are no numbers, as when answer and confidence were folded, are counted."""
    places = {} if np.isfinite(values_of(answers)).all() else {str(k): k for k in range(1, len(answers) + 1)}
    places |= {key(answer): place for place, answer in enumerate(answers, 1)}
    if places.get(key(rating), 1) == 1:
        raise InputError(
            f'{option("yes_from")} is the first rating that means "yes", from {answers[1]} to {answers[-1]}, '
            f"not {rating}."
        )
    return places[key(rating)]


def _cut_of(score: float | str, data: Data) -> float:
    """On the scale of the data's scores, which rise towards the signal."""
    sign, scores = -1 if data.account.options.get("scale") == DESCENDING else 1, np.asarray(data.scores)
    cut = sign * float(values_of([str(score)])[0])
    if not scores.min() < cut <= scores.max():
        raise InputError(
            f'{option("yes_from")} is the first score that means "yes", between {sign * scores.min():g} and '
            f"{sign * scores.max():g}, not {score}."
        )
    return cut


def _suited(source: Any, alternatives: int | None, options: Mapping[str, Any]) -> Data:
    if alternatives is not None and alternatives not in range(2, 101):
        raise InputError(f"{option('alternatives')} is a whole number from 2 to 100, not {alternatives}.")
    if is_scored(alternatives, options):
        return as_data(source, ACCURACY)
    data = to_data(source)
    if alternatives and not data.task.has_roc:
        return as_data(data, ACCURACY)
    if data.task.has_measures and not data.task.has_roc:
        return as_data(data, data.categories)
    return as_data(data, sliders=True)
