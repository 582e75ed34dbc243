"""The ROC curves that maximum-likelihood fits imply."""

import math

import numpy as np

from dprime.engine.calculus import symbols_in
from dprime.engine.expression import NUMBER
from dprime.formulas.binding import bind
from dprime.inference.conditions import conditions_of
from dprime.inference.fits import Fits
from dprime.models import curves
from dprime.output.figures.grid import Layer
from dprime.output.figures.roc import operating_points
from dprime.output.figures.selection import Partition
from dprime.output.figures.style import Mark


def _curve_parameters(fits: Fits) -> dict[str, np.ndarray]:
    """Each cell's value of the parameters that shape the curve; NaN where it has none."""
    specification, definition, cells = fits.specification, fits.model.definition, fits.table.cells
    design, involved, values = bind(specification, cells), symbols_in(definition.roc or ()), {}
    place = {name: column for column, name in enumerate(fits.estimates.names)}
    for parameter in (p for p in definition.parameters if p.symbol in involved):
        expression = specification.values[parameter.name]
        if expression.operation is NUMBER:
            values[parameter.name] = np.full(len(cells), expression.value, float)
        elif conditions := conditions_of([expression], design, cells):
            columns = np.array([place[parameter.name + suffix] for suffix in conditions.suffixes])
            values[parameter.name] = np.clip(
                fits.estimates.value[fits.group, columns[conditions.codes]], *parameter.bounds
            )
        else:
            values[parameter.name] = np.full(len(cells), np.nan)
    return values


def _joined_points(expected: np.ndarray, points: int) -> np.ndarray:
    """The expected points, with NaN to fill up to a curve's number of `points`."""
    rates = np.array(operating_points(expected))
    return np.pad(rates, [(0, 0), (0, 0), (0, points - rates.shape[2])], constant_values=np.nan)


def part_curves(fits: Fits, parts: Partition, points: int) -> np.ndarray:
    """(2, parts, about `points`): each part's false-alarm and hit rates over all criteria.

    A part whose cells have different curves, or none, gets the points of its summed expected counts, joined.
    """
    definition = fits.model.definition
    ratings = len(fits.data.task.answers)
    # A multiple of the ratings, so that the corners of a curve of straight pieces are among the points.
    lines = _joined_points(parts.summed(fits.expected), ratings * math.ceil(points / ratings) + 1)
    if definition.roc is None:
        return lines
    values = _curve_parameters(fits)
    settings = np.reshape([*values.values()], (len(values), len(fits.group))).T[parts.cells]
    one = np.full((len(parts), len(values)), np.nan)
    one[parts.part] = settings
    known = np.isin(np.arange(len(parts)), parts.part)
    known[parts.part[(settings != one[parts.part]).any(axis=1)]] = False  # NaN differs from itself
    at = dict(zip(values, one[known].T, strict=True))
    if known.any():
        lines[0, known], lines[1, known] = curves.points(definition, definition.roc, at, lines.shape[2])
    return lines


def distinct_curves(fits: Fits, series: Partition) -> np.ndarray:
    """(curves, 2, points): one for each series, or one in all where they lie on the same."""
    lines = np.moveaxis(part_curves(fits, series, 300), 1, 0)
    if (lines == lines[0]).all():
        return lines[:1]
    if not fits.data.task.is_rated and np.isnan(lines[..., 1]).all() and _one_curve_a_fit(fits):
        rates = lines[..., 0]  # one point for each series, and the series differ in bias alone
        return rates[np.argsort(rates.sum(axis=1))].T[None]
    return lines


def _one_curve_a_fit(fits: Fits) -> bool:
    specification, roc = fits.specification, fits.model.definition.roc
    shaping = [
        node.value
        for node in symbols_in(specification.express(roc or ()))
        if node.value in specification.formulas
    ]
    within = any(specification.formulas[name].columns for name in shaping)
    return roc is not None and not within and set(fits.by) <= {fits.data.participant}


def has_one_curve(fits: Fits, panels: Partition) -> bool:
    """Whether the conditions within each panel differ in bias alone."""
    return _one_curve_a_fit(fits) and len(np.unique(fits.group[panels.cells])) == len(panels)


def curve_layer(fits: Fits, panels: Partition, label: str, mark: Mark) -> Layer:
    return Layer(label, mark, curves=part_curves(fits, panels, 48))
