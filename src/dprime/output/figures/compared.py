"""Figures of rival models."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from dprime.inference.comparison.result import Comparison
from dprime.inference.fits import Fits
from dprime.output.figures.bars import CategoryLayout
from dprime.output.figures.curves import curve_layer, distinct_curves
from dprime.output.figures.fitted import grid_parts, has_grid, has_roc
from dprime.output.figures.grid import Layer, grid_figure
from dprime.output.figures.registry import draws
from dprime.output.figures.roc import draw_curve, draw_expected_points, draw_points, roc_axes
from dprime.output.figures.selection import Columns, Partition, Selection, Where, select
from dprime.output.figures.style import (
    BLACK,
    BLUE,
    FAINT,
    GREY,
    OBSERVED,
    PAGE_WIDTH,
    Mark,
    caption,
    legend,
    mark,
    name_ticks,
    new_figure,
    short,
    shortened,
)

_RESIDUAL_HEIGHT = 2.0


def _by_layout(comparison: Comparison) -> list[dict[int, Fits]]:
    """The models by place, gathered by their categories, since a model file may have its own."""
    layouts: dict[tuple[str, ...], dict[int, Fits]] = defaultdict(dict)
    for place, fits in enumerate(comparison.fits):
        layouts[fits.data.categories][place] = fits
    return list(layouts.values())


def _with_roc(comparison: Comparison) -> dict[int, Fits]:
    return {place: fits for place, fits in enumerate(comparison.fits) if has_roc(fits)}


def _draw_residuals(axes: Axes, models: Mapping[int, Fits], series: Partition, inches: float) -> None:
    """Pearson residuals: condition after condition, and within each, class after class or tree after tree."""
    first = next(iter(models.values()))
    answers, observed = (
        CategoryLayout.of(first.data.task),
        series.summed(first.table.counts),
    )
    within = np.arange(len(answers.tree)) + 0.8 * answers.tree
    places = within + (within[-1] + 2.6) * np.arange(len(series))[:, None]
    axes.axhspan(-2, 2, color=FAINT, alpha=0.3, linewidth=0)
    axes.axhline(0, color=GREY, linewidth=0.7)
    breaks = np.flatnonzero(np.diff(np.tile(answers.tree, len(series)))) + 1
    for shift, (place, fits) in zip(np.linspace(-0.2, 0.2, len(models)), models.items(), strict=True):
        expected = series.summed(fits.expected)
        with np.errstate(invalid="ignore", divide="ignore"):
            residuals = ((observed - expected) / np.sqrt(expected)).ravel()
        x, y = (np.insert(values, breaks, np.nan) for values in (places.ravel() + shift, residuals))
        look = mark(place).joined if answers.paired and len(answers.labels) > 2 else mark(place).points
        axes.plot(x, y, linewidth=0.7, **look)
    labels = answers.labels * (2 if answers.paired else 1) * len(series)
    name_ticks(axes, labels, inches, places.ravel())
    axes.set(
        ylabel="Pearson residual", xlabel=answers.title if inches > 3 else answers.title.partition(",")[0]
    )

    def heading(centres: np.ndarray, texts: list[str], height: float) -> None:
        for centre, text in zip(centres, texts, strict=True):
            axes.annotate(
                text,
                (centre, 1),
                (0, height),
                xycoords=("data", "axes fraction"),
                textcoords="offset points",
                ha="center",
                fontsize=7.5,
            )

    if answers.paired and len(series) <= 8:
        heading(
            places.reshape(2 * len(series), -1).mean(axis=1),
            [short(name, 12) for name in answers.classes] * len(series),
            3,
        )
    if series.columns:
        room = max(110 // len(series), 3)
        fitting = series.headings if max(map(len, series.headings)) <= room else series.labels
        heading(places.mean(axis=1), shortened(fitting, room), 14 if answers.paired else 3)


def _finished(
    figure: Figure, comparison: Comparison, chosen: Selection, shown: Container[int], more: dict[str, Artist]
) -> Figure:
    models = {
        name: Line2D([], [], **mark(place).joined)
        for place, name in enumerate(comparison.names)
        if place in shown
    }
    legend(figure, more | models)
    caption(figure, chosen.caption)
    return figure


def _draw_rocs(pair: Sequence[Axes], models: Mapping[int, Fits], series: Partition) -> dict[str, Artist]:
    first = next(iter(models.values()))
    observed, entries = series.summed(first.table.counts), {}
    curves = {place: distinct_curves(fits, series) for place, fits in models.items()}
    for axes, z in zip(pair, (False, True), strict=True):
        roc_axes(axes, z=z, around=observed)
        for place, fits in models.items():
            for x, y in curves[place]:
                draw_curve(axes, x, y, mark(place), z=z).set(linewidth=1.1)
            if (np.isfinite(curves[place][:, 0]).sum(axis=1) < 2).any():  # no curve to be seen
                draw_expected_points(axes, series.summed(fits.expected), mark(place), z=z)
        for k, heading in enumerate(series.headings):
            look = Mark(BLACK, mark(k).marker)
            entries[heading or "Observed"] = draw_points(axes, observed[k], z=z, mark=look, level=first.level)
    return entries


@draws(Comparison, "roc", when=_with_roc)
def rival_rocs(comparison: Comparison, *, by: Columns = None, where: Where = None) -> Figure:
    models, layouts = _with_roc(comparison), _by_layout(comparison)
    first = next(iter(models.values()))
    chosen = select(first.data, first.table.cells, by, where)
    series = chosen.series
    if not comparison.values("df").any():  # every model fits exactly, so there are no residuals to show
        layouts = []
    if len(series) > 1 and first.data.task.is_rated and len(layouts) == 1:
        # Each condition has a whole ROC of its own, and so gets a row.
        figure = new_figure(PAGE_WIDTH, 0.5 + 2.2 * len(series))
        for k, row in enumerate(figure.subplots(len(series), 3, width_ratios=[1, 1, 1.55])):
            entries = _draw_rocs(row[:2], models, series.alone(k))
            _draw_residuals(row[2], models, series.alone(k), 2.4)
            row[0].set_title(shortened(series.headings, 32)[k], loc="left", fontweight="bold")
            row[0].set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        return _finished(figure, comparison, chosen, models, entries)
    figure = new_figure(PAGE_WIDTH, 4 + _RESIDUAL_HEIGHT * len(layouts))
    grid = figure.add_gridspec(1 + len(layouts), 2, height_ratios=[2, *[1] * len(layouts)], hspace=0.06)
    entries = _draw_rocs([figure.add_subplot(grid[0, column]) for column in (0, 1)], models, series)
    for place, layout in enumerate(layouts, 1):
        _draw_residuals(figure.add_subplot(grid[place, :]), layout, series, PAGE_WIDTH - 0.5)
    return _finished(figure, comparison, chosen, set(models).union(*layouts), entries)


@draws(Comparison, "residuals")
def rival_residuals(comparison: Comparison, *, by: Columns = None, where: Where = None) -> Figure:
    first, layouts = comparison.fits[0], _by_layout(comparison)
    chosen = select(first.data, first.table.cells, by, where)
    figure = new_figure(PAGE_WIDTH, 1 + _RESIDUAL_HEIGHT * len(layouts))
    for axes, layout in zip(figure.subplots(len(layouts), squeeze=False).flat, layouts, strict=True):
        _draw_residuals(axes, layout, chosen.series, PAGE_WIDTH - 0.5)
    return _finished(figure, comparison, chosen, range(len(comparison.fits)), {})


@draws(Comparison, "criteria")
def rival_criteria(comparison: Comparison) -> Figure:
    frame, several = comparison.to_frame(), len(comparison.fits[0]) > 1
    rows = ["delta_{}", "{}_wins"] if several else ["delta_{}"]
    figure = new_figure(PAGE_WIDTH, len(rows) * (0.8 + 0.22 * len(frame)))
    grid = figure.subplots(len(rows), len(comparison.criteria), sharey=True, squeeze=False)
    for row, pattern in zip(grid, rows, strict=True):
        for axes, criterion in zip(row, comparison.criteria, strict=True):
            values, name, wins = frame[pattern.format(criterion)], criterion.upper(), "wins" in pattern
            bars = axes.barh(range(len(frame)), values.fillna(0), 0.65, color=BLUE if wins else GREY)
            texts = ["–" if np.isnan(value) else f"{value:,.{0 if wins else 1}f}" for value in values]
            axes.bar_label(bars, texts, padding=3, fontsize=7.5)
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=wins))
            axes.set_xlim(0, 1.3 * max(values.fillna(0).max(), 1))
            summed = "Summed " * several
            axes.set_xlabel(
                f"Best by {name}, of {len(comparison.fits[0]):,}"
                if wins
                else f"{summed}{name} above the lowest"
            )
    grid[0, 0].set_yticks(range(len(frame)), shortened(comparison.names, 32))
    grid[0, 0].invert_yaxis()
    return figure


@draws(Comparison, "grid", when=lambda comparison: any(map(has_grid, comparison.fits)))
def rival_grid(comparison: Comparison, *, where: Where = None, page: int | None = None) -> Figure:
    models = _with_roc(comparison)
    first = next(iter(models.values()))
    panels, series = grid_parts(first, where)
    parts = [panels.only(series.part == k) for k in range(len(series))]
    layers = [
        Layer(heading or "Observed", Mark(OBSERVED.colour, mark(k).marker), part.summed(first.table.counts))
        for k, (heading, part) in enumerate(zip(series.headings, parts, strict=True))
    ]
    layers += [
        curve_layer(fits, part, comparison.names[place], mark(place))
        for place, fits in models.items()
        for part in parts
    ]
    return grid_figure(panels.labels, layers, page)
