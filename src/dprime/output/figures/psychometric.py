"""Data against intensity, with the psychometric function of a fit, a prior or a posterior."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from dprime.data.dataset import Data
from dprime.data.trials import Table, summed_by
from dprime.engine.evaluation import evaluate
from dprime.engine.planes import evaluate_planes
from dprime.formulas.arrays import Design
from dprime.formulas.specification import Specification
from dprime.inference.fits import Fits
from dprime.inference.posterior.priors import PriorSummary
from dprime.inference.posterior.queries import Queries
from dprime.inference.posterior.result import Posterior
from dprime.models.psychometric import INTENSITY
from dprime.output.figures.registry import draws
from dprime.output.figures.selection import Columns, Partition, Where, select, split
from dprime.output.figures.style import OBSERVED, Mark, caption, legend, mark, panels, plain_numbers, short

_POINTS = 121
_MOST_LEVELS, _BINS = 25, 12  # a staircase's many intensities are shown in bins
_DRAWS, _MOST_CURVES = 400, 50  # curves of cells that one series averages

# From cells and intensities to the chance of the first category: (cells, intensities, draws).
Curves = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _draw_points(axes: Axes, x: np.ndarray, counts: np.ndarray, look: Mark) -> None:
    """A point's area follows its trials."""
    level, trials = np.unique(x, return_inverse=True)[1], counts.sum(axis=1)
    if level.max() >= _MOST_LEVELS:
        below = np.cumsum(each := np.bincount(level, trials)) - each
        level = np.unique((below * _BINS // trials.sum())[level], return_inverse=True)[1]
    total, first, place = summed_by(level, np.column_stack([trials, counts[:, 0], trials * x])).T
    area = 6 + 34 * total / total.max()
    style = {"color": look.colour, "marker": look.marker, "edgecolors": "white", "linewidths": 0.4}
    axes.scatter(place / total, first / total, area, zorder=3, clip_on=False, **style)  # type: ignore[arg-type]


def _figure(
    specification: Specification,
    data: Data,
    table: Table,
    design: Design,
    curves: Curves,
    level: float | None,
    by: Columns,
    where: Where,
) -> tuple[Figure, str]:
    """With participants in `by`, each has a panel. A series that sums cells gets the mean of their curves."""
    x, column = np.asarray(design.intensity), str(specification.intensity)
    others = table.cells.drop(columns=column)
    people = [name for name in data.columns(by) if name == data.participant]
    chosen = select(data, others, [c for c in data.columns(by) if c not in people] or None, where)
    series, is_log = chosen.series, dict(specification.model.options)["axis"] == "log"
    frames = split(data, others, people, series.cells)
    shown = x > 0 if is_log else np.ones(len(x), bool)
    along = (np.geomspace if is_log else np.linspace)(x[shown].min(), x[shown].max(), _POINTS)
    curve_of = split(data, others, list(others), np.arange(len(x))).part
    trials = table.counts.sum(axis=1)

    size = (1.75, 1.6) if len(frames) > 1 else (5.4, 3.3)
    figure, grid = panels(len(frames), columns=4, size=size, sharex=True, sharey=True)
    entries: dict[str, Sequence[Artist]] = {}
    for f, axes in enumerate(grid):
        for k, label in enumerate(series.labels):
            if not len(cells := np.intersect1d(_cells(frames, f), _cells(series, k))):
                continue
            _, first, own = np.unique(curve_of[cells], return_index=True, return_inverse=True)
            some = slice(None, None, -(-len(first) // _MOST_CURVES))
            mean = np.average(curves(cells[first][some], along), 0, np.bincount(own, trials[cells])[some])
            look, seen = mark(k), cells[shown[cells]]
            axes.plot(along, np.median(mean, axis=1), **look.line)
            if level:
                band = np.quantile(mean, [(1 - level) / 2, (1 + level) / 2], axis=1)
                axes.fill_between(along, *band, color=look.colour, alpha=0.2, linewidth=0)
            if len(seen):
                _draw_points(axes, x[seen], table.counts[seen], look if len(series) > 1 else OBSERVED)
            entries[label] = axes.plot([], [], **look.joined)
        axes.set_title(short(frames.headings[f], 28), fontsize=7.5)
    if is_log:
        grid[0].set_xscale("log")
        grid[0].xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if along[-1] < 200 * along[0] else (1,)))
        plain_numbers(grid[0].xaxis)
    grid[0].set_ylim(top=1.02)
    grid[0].set_ylim(bottom=max(grid[0].get_ylim()[0], -0.02))
    for axes in grid:
        if (spec := axes.get_subplotspec()) and spec.is_first_col():
            axes.set_ylabel(f"Proportion {data.categories[0]}")
    for axes in grid[-4:]:
        axes.set_xlabel(short(column))
    if len(series) > 1:
        legend(figure, entries, title=series.title)
    words = [specification.model.name, "" if people else chosen.caption]
    return figure, " · ".join(filter(None, [*words, "Intensity 0 is not shown" * (not shown.all())]))


def _cells(partition: Partition, part: int) -> np.ndarray:
    return partition.cells[partition.part == part]


@draws(Fits, "curve", when=lambda fits: fits.specification.intensity, leads=True)
def fitted_curve(fits: Fits, *, by: Columns = None, where: Where = None) -> Figure:
    """The answers against intensity, with the fitted function. A point’s area follows its trials."""
    problem = fits.problem

    def curves(cells: np.ndarray, along: np.ndarray) -> np.ndarray:
        x = fits.maxima.x[fits.group[cells]]
        inputs = {
            block.parameter.symbol: (x[:, block.place] * block.rows(cells)).sum(axis=1, keepdims=True)
            for block in problem.blocks
        }
        outputs = problem.express(fits.model.definition.probabilities[:1])
        values = evaluate(outputs, inputs | {INTENSITY.symbol: along})
        return np.broadcast_to(values, (len(cells), len(along), 1))

    figure, words = _figure(
        fits.specification, fits.data, fits.table, problem.design, curves, None, by, where
    )
    caption(figure, words)
    return figure


@draws(PriorSummary, "curve", when=lambda source: source.specification.intensity)
@draws(Posterior, "curve", when=lambda source: source.specification.intensity)
def banded_curve(source: Queries, *, by: Columns = None, where: Where = None) -> Figure:
    """The answers against intensity, with the function’s median and credible band."""
    draw_set = source.draw_set.thinned(_DRAWS)
    problem, hierarchy = draw_set.problem, draw_set.problem.hierarchy

    def curves(cells: np.ndarray, along: np.ndarray) -> np.ndarray:
        planes = np.repeat(draw_set.predictors(cells)[:, :, None], len(along), axis=2)
        planes[-1] = along[:, None]
        return evaluate_planes(hierarchy.probabilities[:1], hierarchy.inputs, planes)[0]

    parts = problem.specification, problem.data, problem.table, problem.design
    figure, words = _figure(*parts, curves, draw_set.level, by, where)
    caption(figure, f"{words} · {draw_set.source.capitalize()} median, {draw_set.level * 100:g}% band")
    return figure
