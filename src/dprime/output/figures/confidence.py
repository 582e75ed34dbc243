"""Mean confidence in right and wrong answers against strength, where theories of confidence part ways."""

from collections.abc import Mapping

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import stdtrit

from dprime.data.dataset import Data
from dprime.data.study import STRENGTH
from dprime.data.trials import Table
from dprime.inference.comparison.result import Comparison
from dprime.inference.fits import Fits
from dprime.output.figures.observed import tabulated
from dprime.output.figures.registry import draws
from dprime.output.figures.selection import Columns, Partition, Where, select, split
from dprime.output.figures.style import BLUE, VERMILION, Mark, caption, legend, name_ticks, panels, short
from dprime.tasks.measures.areas import confidence_counts, normal_quantile

_OUTCOMES = {"Wrong": Mark(VERMILION, "s", (0, (4, 1.5))), "Right": Mark(BLUE)}


def _has_confidence(data: Data) -> bool:
    task = data.task
    is_folded = task.is_rated and len(task.answers) % 2 == 0
    return is_folded and (task.has_confidence or bool(data.study.columns(STRENGTH)))


def _by_outcome(data: Data, counts: np.ndarray) -> np.ndarray:
    """(wrong and right, parts, levels of confidence)."""
    return np.array(confidence_counts(*data.task.by_class(counts).swapaxes(0, 1)))


def _mean(counts: np.ndarray) -> np.ndarray:
    return counts @ np.arange(1, counts.shape[-1] + 1) / counts.sum(axis=-1)


def _margin(data: Data, table: Table, levels: Partition, level: float) -> np.ndarray:
    """Half of each mean's interval: over participants if the table has them, and at least over trials."""
    whole = _by_outcome(data, levels.summed(table.counts))
    offsets, trials = np.arange(1, whole.shape[-1] + 1) - _mean(whole)[..., None], whole.sum(axis=-1)
    margin = normal_quantile(level) * np.sqrt((whole * offsets**2).sum(axis=-1) / (trials * (trials - 1)))
    people = split(data, table.cells, [c for c in data.study.people if c in table.cells], levels.cells)
    for k in range(len(levels)):
        each = _by_outcome(data, people.only(levels.part == k).summed(table.counts))
        count = each.any(axis=-1).sum(axis=1)
        squares = ((each * offsets[:, k, None]).sum(axis=-1) ** 2).sum(axis=1) * count / (count - 1)
        between = stdtrit(count - 1, (1 + level) / 2) * np.sqrt(squares) / trials[:, k]
        margin[:, k] = np.fmax(margin[:, k], between)
    return margin


def _draw(
    axes: Axes, observed: np.ndarray, margin: np.ndarray, expected: np.ndarray | None
) -> dict[str, Artist]:
    entries: dict[str, Artist] = {}
    for k, (name, look) in reversed(list(enumerate(_OUTCOMES.items()))):
        places = np.arange(observed.shape[1]) + 0.12 * (0.5 - k)
        axes.errorbar(places, observed[k], margin[k], linestyle="none", color=look.colour, linewidth=0.8)
        [entries[name]] = axes.plot(places, observed[k], **(look.joined if expected is None else look.points))
        if expected is not None:
            style = look.line if len(places) > 1 else look.hollow
            [entries[f"{name}, fitted"]] = axes.plot(places, expected[k], **style)
    return entries


@np.errstate(invalid="ignore", divide="ignore")  # a condition may have no errors
def _figure(
    data: Data,
    table: Table,
    expected: Mapping[str, np.ndarray | None],
    by: Columns,
    where: Where,
    level: float,
) -> Figure:
    """The first column of `by` runs along the axis. The others, and the models, get panels."""
    strengths = [column for column in data.study.columns(STRENGTH) if column in table.cells]
    if by is None:
        by = [*strengths[:1], *select(data, table.cells, None, where).series.columns]
    chosen = select(data, table.cells, by, where)
    columns = chosen.series.columns
    levels, parts = (split(data, table.cells, own, chosen.series.cells) for own in (columns[:1], columns[1:]))
    count, most = len(parts) * len(expected), len(data.task.answers) // 2
    size = (2.33, 1.9) if count > 2 else (3.4, 2.8)
    figure, grid = panels(count, size=size, sharex=True, sharey=True)
    for k, heading in enumerate(parts.headings):
        own = levels.only(parts.part == k)
        observed, margin = (
            _mean(_by_outcome(data, own.summed(table.counts))),
            _margin(data, table, own, level),
        )
        for axes, (name, counts) in zip(grid[k :: len(parts)], expected.items(), strict=True):
            fitted = None if counts is None else _mean(_by_outcome(data, own.summed(counts)))
            entries = _draw(axes, observed, margin, fitted)
            axes.set_title(short(" · ".join(filter(None, [name, heading])), 36), fontsize=8.5)
    for axes in grid:
        name_ticks(axes, [label or "All trials" for label in levels.labels], size[0] - 0.4)
        if any(label.get_visible() for label in axes.get_xticklabels()):
            axes.set_xlabel(short(levels.title))
    grid[0].set_ylim(0.9, most + 0.1)
    grid[0].yaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.supylabel(f"Mean confidence, from 1 to {most}")
    legend(figure, entries)
    caption(figure, chosen.caption)
    return figure


@draws(Data, "confidence", when=_has_confidence)
def observed_confidence(data: Data, *, by: Columns = None, where: Where = None) -> Figure:
    data, table, columns = tabulated(data, by or data.study.columns(STRENGTH) or None, where)
    return _figure(data, table, {"": None}, columns, where, 0.95)


@draws(Fits, "confidence", when=lambda fits: _has_confidence(fits.data))
def fitted_confidence(fits: Fits, *, by: Columns = None, where: Where = None) -> Figure:
    return _figure(fits.data, fits.table, {fits.model.name: fits.expected}, by, where, fits.level)


@draws(Comparison, "confidence", when=lambda rivals: all(_has_confidence(fits.data) for fits in rivals.fits))
def rival_confidence(comparison: Comparison, *, by: Columns = None, where: Where = None) -> Figure:
    first = comparison.fits[0]
    expected = {name: fits.expected for name, fits in zip(comparison.names, comparison.fits, strict=True)}
    return _figure(first.data, first.table, expected, by, where, first.level)
