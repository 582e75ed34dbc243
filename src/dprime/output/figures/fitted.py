"""Figures of maximum-likelihood fits."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from dprime.engine.expression import NUMBER
from dprime.errors import unknown
from dprime.inference.fits import Fits
from dprime.output.figures.bars import CategoryLayout, bar_figure
from dprime.output.figures.curves import curve_layer, distinct_curves, has_one_curve, part_curves
from dprime.output.figures.grid import Layer, grid_figure
from dprime.output.figures.registry import draws
from dprime.output.figures.roc import (
    draw_curve,
    draw_expected_points,
    draw_faint_curves,
    draw_points,
    roc_pair,
)
from dprime.output.figures.selection import Columns, Partition, Where, select, select_estimates, split
from dprime.output.figures.strips import Strip, strip_figure
from dprime.output.figures.style import BLACK, BLUE, GREY, OBSERVED, Mark, caption, legend, mark

_MOST_PARAMETERS = 12
_MOST_FAINT = 2000


def has_roc(fits: Fits) -> bool:
    return fits.data.task.has_roc


def _captioned(figure: Figure, fits: Fits, words: str) -> Figure:
    caption(figure, " · ".join(filter(None, [fits.model.name, words])))
    return figure


@draws(Fits, "roc", when=has_roc)
def fitted_roc(fits: Fits, *, by: Columns = None, where: Where = None) -> Figure:
    chosen = select(fits.data, fits.table.cells, by, where)
    series, alone = chosen.series, len(chosen.series) == 1
    observed, expected = series.summed(fits.table.counts), series.summed(fits.expected)
    curves = distinct_curves(fits, series)
    shared = not alone and len(curves) == 1
    are_fits = set(chosen.units.columns) <= {*fits.by, fits.data.participant}
    backdrop = alone and are_fits and 1 < len(chosen.units) <= _MOST_FAINT
    faint = part_curves(fits, chosen.units, 60) if backdrop else None
    figure, pair = roc_pair(observed)
    entries: dict[str, list[Artist]] = {}
    for axes, z in pair:
        lines = [
            draw_curve(axes, x, y, Mark(GREY) if shared else mark(k), z=z) for k, (x, y) in enumerate(curves)
        ]
        for k, label in enumerate(series.labels):
            points = draw_points(
                axes, observed[k], z=z, mark=OBSERVED if alone else mark(k), level=fits.level
            )
            rings = draw_expected_points(axes, expected[k], mark(k), z=z)
            entries[f"Observed, {fits.level * 100:g}% interval" if alone else label] = (
                [points] if alone or shared else [lines[k], points]
            )
        if not alone:
            rings = draw_expected_points(axes, expected[:0], Mark(BLACK))
        entries["Fitted"] = [*(lines if alone or shared else []), rings]
        if faint is not None:
            entries[f"Each {chosen.units.title}"] = [draw_faint_curves(axes, faint, GREY, z=z)]
    legend(figure, entries, title=series.title or None)
    return _captioned(figure, fits, chosen.caption)


@draws(Fits, "bars")
def fitted_bars(fits: Fits, *, by: Columns = None, where: Where = None) -> Figure:
    chosen, answers = (
        select(fits.data, fits.table.cells, by, where),
        CategoryLayout.of(fits.data.task),
    )
    observed, expected = (answers.shares(chosen.series.summed(n)) for n in (fits.table.counts, fits.expected))
    figure = bar_figure(answers, chosen.series.headings, observed, expected, expected_label="Fitted")
    return _captioned(figure, fits, chosen.caption)


def _columns_by_parameter(fits: Fits) -> dict[str, dict[str, int]]:
    """From names such as "d[condition=deep]" to {"d": {"condition=deep": column}}."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(fits.estimates.names):
        parameter, _, condition = name.partition("[")
        found[parameter][condition.removesuffix("]")] = column
    return found


def _usual_parameters(fits: Fits, names: Sequence[str]) -> dict[str, str]:
    """By title. Left out: fixed values, the spacing of thresholds, and twins on the link scale."""
    values, equal = fits.specification.values, defaultdict(list)
    dull = {p.name for p in fits.model.parameters if p.is_log_width}
    dull |= {name for name, value in values.items() if value.operation is NUMBER}
    dull |= {name for name in names if ":" in name and name.partition(":")[0] in names}
    for name in [name for name in names if name not in dull] or names:
        equal[values.get(name, name)].append(name)
    return {" = ".join(alike): alike[0] for alike in list(equal.values())[:_MOST_PARAMETERS]}


def _strip(fits: Fits, columns: dict[str, int], series: Partition, units: Partition) -> Strip:
    estimates, within = fits.estimates, list(columns)
    heads = {condition.partition("=")[0] for condition in within}
    title = heads.pop() if len(heads) == 1 and not any(":" in condition for condition in within) else ""
    within = [condition.removeprefix(f"{title}=") for condition in within]
    block = np.ix_(series.cells, np.array([*columns.values()]))
    row, column = np.nonzero(estimates.present[block])
    used, condition = np.unique(series.part[row] * len(within) + column, return_inverse=True)
    labels = [
        " / ".join(filter(None, [series.labels[c // len(within)], within[c % len(within)]])) for c in used
    ]
    value, lower, upper = (
        part[block][row, column] for part in (estimates.value, estimates.lower, estimates.upper)
    )
    return Strip(
        value,
        lower,
        upper,
        units.part[row],
        condition,
        labels or [""],
        " / ".join(filter(None, [series.title, title])),
    )


@draws(Fits, "estimates", when=lambda fits: fits.estimates.names)
def fitted_estimates(fits: Fits, *, parameters: str | Sequence[str] = (), where: Where = None) -> Figure:
    columns, chosen = _columns_by_parameter(fits), select_estimates(fits.data, fits.groups, where)
    named = {name: name for name in ([parameters] if isinstance(parameters, str) else parameters)}
    strips = {}
    for title, name in (named or _usual_parameters(fits, list(columns))).items():
        if name not in columns:
            raise unknown("estimate", name, columns)
        strips[title] = _strip(fits, columns[name], chosen.series, chosen.units)
    return _captioned(strip_figure(strips, chosen.units.labels, chosen.units.title, fits.level), fits, "")


def grid_parts(fits: Fits, where: Where) -> tuple[Partition, Partition]:
    """The panels, which are participants or else the groups, and the conditions within a panel."""
    cells, participant = fits.table.cells, fits.data.participant
    series = select(fits.data, cells, None, where).series
    if participant is None or participant not in cells:
        panels = split(fits.data, cells, fits.by, series.cells)
        return panels, split(fits.data, cells, [c for c in series.columns if c not in fits.by], series.cells)
    panels = split(fits.data, cells, [participant], series.cells)
    # Levels too many to tell apart get panels of their own, unless each participant has but one.
    more = split(
        fits.data,
        cells,
        [participant, *(c for c in fits.by if c not in (participant, *series.columns))],
        series.cells,
    )
    return (more if len(more) > len(panels) else panels), series


def has_grid(fits: Fits) -> bool:
    return has_roc(fits) and (len(fits) > 1 or fits.data.participant in fits.table.cells)


@draws(Fits, "grid", when=has_grid)
def fitted_grid(fits: Fits, *, where: Where = None, page: int | None = None) -> Figure:
    panels, series = grid_parts(fits, where)
    points, lines = [], []
    for k, label in enumerate(series.labels):
        own, alone = panels.only(series.part == k), len(series) == 1
        points.append(
            Layer(label or "Observed", OBSERVED if alone else mark(k), own.summed(fits.table.counts))
        )
        lines.append(curve_layer(fits, own, label or "Fitted", Mark(BLUE) if alone else mark(k)))
    if len(series) > 1 and has_one_curve(fits, panels):
        lines = [curve_layer(fits, panels, "Fitted", Mark(GREY))]
    return _captioned(grid_figure(panels.labels, points + lines, page, series.title), fits, "")
