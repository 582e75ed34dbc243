"""Lineups: the suspect ROC and the confidence–accuracy characteristic, observed and as a model expects."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dprime.data.dataset import Data
from dprime.inference.fits import Fits
from dprime.inference.measures.result import Measures
from dprime.inference.posterior.result import Posterior
from dprime.output.figures.observed import tabulated
from dprime.output.figures.posterior import predicted
from dprime.output.figures.registry import draws
from dprime.output.figures.selection import Columns, Selection, Where, select
from dprime.output.figures.style import (
    BLACK,
    FAINT,
    OBSERVED,
    Mark,
    caption,
    legend,
    mark,
    name_ticks,
    new_figure,
)
from dprime.tasks.lineup import Lineup
from dprime.tasks.measures.lineup import (
    LineupOptions,
    SuspectChoices,
    accuracy,
    accuracy_interval,
    suspect_choices,
)

Source = Data | Measures | Fits | Posterior
Sides = tuple[SuspectChoices, SuspectChoices]


def _task(source: Source) -> Any:
    return source.task if isinstance(source, Data) else source.data.task


def _is_lineup(source: Source) -> bool:
    return isinstance(_task(source), Lineup)


@dataclass(frozen=True, eq=False)
class _Shown:
    """The false and correct IDs of each series."""

    chosen: Selection
    observed: Sides
    expected: Sides | None
    options: LineupOptions
    level: float
    model: str

    @classmethod
    def of(cls, source: Source, by: Columns, where: Where, **given: Any) -> "_Shown":
        expected, level, model = None, 0.95, ""
        given = {name: value for name, value in given.items() if value is not None}
        if isinstance(source, Posterior):
            found, chosen = predicted(source, by, where, 100)
            observed, expected = found.observed, found.expected.mean(axis=0)
        else:
            data, table, by = (
                tabulated(source, by, where) if isinstance(source, Data) else (source.data, source.table, by)
            )
            chosen, observed = select(data, table.cells, by, where), table.counts
        if isinstance(source, Fits):
            expected, level = source.expected, source.level
        if isinstance(source, Fits | Posterior):
            options = dict(source.model.options)
            model = f"{options['rule'].capitalize()} rule" if "rule" in options else source.model.name
        if isinstance(source, Measures):
            given, level = {**source.settings["options"], **given}, source.settings["level"]
        asked, parts = LineupOptions.of(given), _task(source).parts
        sides = [
            None if counts is None else suspect_choices(parts, chosen.series.summed(counts), asked)
            for counts in (observed, expected)
        ]
        return cls(chosen, cast(Sides, sides[0]), sides[1], asked, level, model)

    def figure(self, draw: Callable[[Axes, int, Mark, Mark], None]) -> tuple[Figure, Axes]:
        """`draw` takes a series, and the looks of its points and of its line."""
        figure, series = new_figure(4.8, 4.2), self.chosen.series
        axes, alone = figure.add_subplot(), len(series) == 1
        entries: dict[str, list[Artist]] = {}
        for k, label in enumerate(series.labels):
            look = OBSERVED if alone and self.expected else mark(k)
            draw(axes, k, look, mark(k))
            entries[label or f"Observed, {self.level * 100:g}% interval"] = [*axes.plot([], **look.points)]
        if self.expected:
            look = mark(0) if alone else Mark(BLACK)
            entries["Expected"] = [*axes.plot([], **look.line), *axes.plot([], **look.hollow)]
        legend(figure, entries, title=series.title or None)
        caption(figure, " · ".join(filter(None, [self.model, self.chosen.caption])))
        return figure, axes


def _for_every_source(kind: str, when: Callable[[Source], object]) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        for owner in (Data, Measures, Fits, Posterior):
            draws(owner, kind, when=when, leads=True)(function)
        return function

    return register


@_for_every_source("suspect_roc", _is_lineup)
@np.errstate(all="ignore")
def suspect_roc(
    source: Source, *, by: Columns = None, where: Where = None, fair: Any = None, size: Any = None
) -> Figure:
    """The suspect ROC, from the highest confidence down."""
    shown = _Shown.of(source, by, where, fair=fair, size=size)
    x, y = (side.cumulated for side in shown.observed)
    (left, right), (low, high) = (side.interval(shown.level) for side in shown.observed)

    def draw(axes: Axes, k: int, points: Mark, line: Mark) -> None:
        axes.hlines(y[k], left[k], right[k], color=points.colour, linewidth=0.6, alpha=0.55)
        axes.vlines(x[k], low[k], high[k], color=points.colour, linewidth=0.6, alpha=0.55)
        axes.plot(x[k], y[k], zorder=4, **points.points)
        through = [side.cumulated[k] for side in shown.expected or shown.observed]
        axes.plot(np.r_[0, through[0]], np.r_[0, through[1]], **line.line)
        if shown.expected:
            axes.plot(*through, zorder=3.5, **line.hollow)

    figure, axes = shown.figure(draw)
    axes.axline((0, 0), slope=1, color=FAINT, linewidth=0.7, zorder=0)
    if isinstance(source, Measures) and (end := source["pauc_to"][0]) > 0:
        axes.axvspan(0, end, color=FAINT, alpha=0.25, linewidth=0, zorder=0)
        axes.annotate("Range of the partial area", (0, 1), (5, -12), textcoords="offset points")
    axes.set(xlim=(0, None), ylim=(0, 1), xlabel="False ID rate", ylabel="Correct ID rate")
    return figure


@_for_every_source("cac", lambda source: _is_lineup(source) and len(_task(source).confidences) > 1)
@np.errstate(all="ignore")
def confidence_accuracy(
    source: Source,
    *,
    by: Columns = None,
    where: Where = None,
    base_rate: Any = None,
    fair: Any = None,
    size: Any = None,
) -> Figure:
    """The confidence–accuracy characteristic."""
    shown = _Shown.of(source, by, where, base_rate=base_rate, fair=fair, size=size)
    rate, labels = shown.options.base_rate, _task(source).confidences
    observed = accuracy(*shown.observed, rate)
    low, high = accuracy_interval(*shown.observed, rate, shown.level)
    through = accuracy(*shown.expected, rate) if shown.expected else observed

    def draw(axes: Axes, k: int, points: Mark, line: Mark) -> None:
        x = np.arange(len(labels)) + (k - (len(observed) - 1) / 2) * min(0.12, 0.6 / len(observed))
        axes.vlines(x, low[k], high[k], color=points.colour, linewidth=0.7)
        axes.plot(x, observed[k], zorder=4, clip_on=False, **points.points)
        axes.plot(x, through[k], **line.line)
        if shown.expected:
            axes.plot(x, through[k], zorder=3.5, clip_on=False, **line.hollow)

    figure, axes = shown.figure(draw)
    axes.axhline(rate, color=FAINT, linewidth=0.7, zorder=0)
    name_ticks(axes, labels, 4)
    axes.set(ylim=(max(axes.get_ylim()[0], 0), 1), xlabel="Confidence")
    axes.set_ylabel(f"Accuracy of suspect IDs, at a base rate of {rate * 100:g}%")
    return figure
