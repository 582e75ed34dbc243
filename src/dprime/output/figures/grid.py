"""Many small ROCs. They share one Axes, since an Axes each is far too slow for hundreds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from dprime.errors import InputError
from dprime.output.figures.roc import operating_points
from dprime.output.figures.style import (
    FAINT,
    GREY,
    PAGE_WIDTH,
    Mark,
    StyledFigure,
    legend,
    new_figure,
    shortened,
)

PAGE_PANELS = 64
MAX_PANELS = 1000
_STEP = np.array([1.14, -1.28])  # from one panel's corner to the next, in units of a panel's side
_FRAME = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])


@dataclass(frozen=True, eq=False)
class Layer:
    """One series in the grid: observed counts, curves, or both."""

    label: str
    mark: Mark
    counts: np.ndarray | None = None  # (panels, categories)
    curves: np.ndarray | None = None  # (2, panels, points): false-alarm and hit rates


def pages(panels: int) -> int:
    return math.ceil(panels / PAGE_PANELS)


def _on_page(panels: int, page: int | None) -> range:
    """The panels of a page, counted from 1; without a page, all."""
    if page is None and panels > MAX_PANELS:
        raise InputError(
            f"A grid holds {MAX_PANELS:,} panels, not {panels:,}. Pass page=1 to page={pages(panels)}."
        )
    if page is None:
        return range(panels)
    if page not in range(1, pages(panels) + 1):
        raise InputError(f"page is a whole number from 1 to {pages(panels)}, not {page!r}.")
    return range(panels)[PAGE_PANELS * int(page - 1) : PAGE_PANELS * int(page)]


def grid_figure(
    titles: Sequence[str], layers: Sequence[Layer], page: int | None, title: str = ""
) -> StyledFigure:
    """A panel for each of `titles`, or one page of them. `title` heads the legend."""
    shown = _on_page(len(titles), page)
    columns = min(len(titles), 4 if len(titles) <= 16 else 6 if len(titles) <= 36 else 8)
    side = (PAGE_WIDTH - 0.3) / max(columns, 4) / _STEP[0]
    rows, small = math.ceil(len(shown) / columns), columns > 6
    corners = np.column_stack(np.divmod(np.arange(len(shown)), columns)[::-1]) * _STEP
    figure = new_figure(max(side * columns * _STEP[0] + 0.3, 3), side * rows * -_STEP[1] + 0.75)
    axes = figure.add_subplot(aspect="equal", frame_on=False, xticks=[], yticks=[])
    axes.set(xlim=(-0.07, columns * _STEP[0] - 0.07), ylim=((rows - 1) * _STEP[1] - 0.07, -_STEP[1] - 0.07))
    axes.set(xlabel="False-alarm rate, 0 to 1", ylabel="Hit rate, 0 to 1")
    axes.add_collection(LineCollection(list(corners[:, None] + _FRAME), color=GREY, linewidth=0.5))
    axes.add_collection(LineCollection(list(corners[:, None] + _FRAME[[0, 2]]), color=FAINT, linewidth=0.5))
    size = 6 if small else 7.5
    for (x, y), text in zip(
        corners, shortened((titles[k] for k in shown), int(side * 135 / size)), strict=True
    ):
        axes.text(x + 0.5, y + 1.05, text, ha="center", va="baseline", fontsize=size, in_layout=False)

    entries: dict[str, list[Artist]] = {}
    for layer in layers:
        handles = entries.setdefault(layer.label, [])
        if layer.curves is not None:
            lines = np.moveaxis(layer.curves[:, shown], 0, -1) + corners[:, None]
            axes.add_collection(LineCollection(list(lines), linewidth=0.8 if small else 1, **layer.mark.line))
            handles.append(Line2D([], [], **layer.mark.line))
        if layer.counts is not None:
            points = np.stack(operating_points(layer.counts[shown]), axis=-1) + corners[:, None]
            look: dict[str, Any] = layer.mark.points | {
                "markersize": 2.4 if small else 3.8,
                "markeredgewidth": 0,
            }
            axes.plot(*points.reshape(-1, 2).T, zorder=3, **look)
            handles.append(Line2D([], [], **layer.mark.points))
    if len(entries) > 1:
        legend(figure, entries, title=title or None)
    return figure
