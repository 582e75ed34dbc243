"""Estimates with their intervals: by condition, by participant, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy.special import stdtrit

from dprime.output.figures.style import (
    BLUE,
    OBSERVED,
    PAGE_WIDTH,
    SKY,
    VERMILION,
    Mark,
    StyledFigure,
    legend,
    name_ticks,
    panels,
    short,
)

_NAMED_UNITS = 16
_FAR = 6  # interquartile ranges beyond a quartile, where a value would flatten all the others
_OFF_SCALE = Mark(VERMILION, "^")


@dataclass(frozen=True, eq=False)
class Strip:
    """One quantity. The arrays have one entry for each unit in each condition that it has."""

    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    unit: np.ndarray  # index into the figure's units
    condition: np.ndarray  # index into `conditions`
    conditions: Sequence[str]
    title: str  # of the conditions


def _fit_scale(axes: Axes, x: np.ndarray, strip: Strip, also: np.ndarray) -> dict[str, Artist]:
    """Limits that one wild value or interval cannot stretch. Values beyond them are marked at the edge."""
    values = strip.value[np.isfinite(strip.value)]
    if len(values) < 8:
        return {}
    low, high = np.percentile(values, [25, 75])
    widths = (strip.upper - strip.lower)[np.isfinite(strip.upper - strip.lower)]
    spread = max(high - low, np.ptp(np.percentile(values, [5, 95])) / 3)
    reach = max(_FAR * spread, 1.5 * np.median(widths) if widths.size else 0) or np.inf
    ends = np.concatenate([values, also[np.isfinite(also)]])
    ends = ends[(ends >= low - reach) & (ends <= high + reach)]
    margin = 0.06 * np.ptp(ends) or 0.5
    bottom, top = axes.set_ylim(ends.min() - margin, ends.max() + margin)
    for beyond, edge, marker in ((strip.value > top, top, "^"), (strip.value < bottom, bottom, "v")):
        if beyond.any():
            look: dict[str, Any] = _OFF_SCALE.points | {"marker": marker}
            axes.plot(x[beyond], np.full(beyond.sum(), edge), clip_on=False, zorder=5, **look)
    off_scale = ((values > top) | (values < bottom)).any()
    return {"Off the scale": Line2D([], [], **_OFF_SCALE.points)} if off_scale else {}


def _with_intervals(
    axes: Axes, x: np.ndarray, strip: Strip, level: float
) -> dict[str, Artist | list[Artist]]:
    crowded = len(x) > 60
    width = float(np.clip(70 / max(len(x), 1), 0.3, 1.1))
    ends = np.stack([x, strip.lower, x, strip.upper], axis=1).reshape(-1, 2, 2)
    axes.add_collection(LineCollection(list(ends), color=SKY if crowded else BLUE, linewidth=width))
    look: dict[str, Any] = Mark(BLUE).points | (
        {"markersize": 1.8, "markeredgewidth": 0} if len(x) > 30 else {}
    )
    axes.plot(x, strip.value, **look)
    label = f"Estimate, {level * 100:g}% interval" if np.isfinite(strip.lower).any() else "Estimate"
    return {
        label: _interval_handle(Mark(BLUE)),
        **_fit_scale(axes, x, strip, np.append(strip.lower, strip.upper)),
    }


def _interval_handle(mark: Mark) -> list[Artist]:
    return [
        Line2D([], [], color=mark.colour, marker="|", markersize=10, linestyle=""),
        Line2D([], [], **mark.points),
    ]


def _with_means(
    axes: Axes, strip: Strip, units: int, unit_title: str, level: float
) -> dict[str, Artist | list[Artist]]:
    x = strip.condition + np.linspace(-0.13, 0.13, units)[strip.unit]
    paths = np.full((units, len(strip.conditions), 2), np.nan)
    paths[strip.unit, strip.condition] = np.column_stack([x, strip.value])
    alpha = float(np.clip(2 / np.sqrt(units), 0.12, 0.5))
    axes.add_collection(LineCollection(list(paths), color=BLUE, linewidth=0.5, alpha=alpha * 0.6))
    (dots,) = axes.plot(x, strip.value, "o", color=BLUE, markersize=2.6, markeredgewidth=0, alpha=alpha + 0.2)
    found = pd.Series(strip.value).groupby(strip.condition).agg(["mean", "sem", "count"])
    margin = found["sem"] * stdtrit(found["count"] - 1, (1 + level) / 2)
    places, ends = found.index + 0.27, np.array([found["mean"] - margin, found["mean"] + margin])
    axes.vlines(places, *ends, color=OBSERVED.colour, linewidth=1.1, zorder=3)
    axes.plot(places, found["mean"], zorder=4, **Mark(OBSERVED.colour, "s").points)
    mean = {f"Mean, {level * 100:g}% interval": _interval_handle(Mark(OBSERVED.colour, "s"))}
    return {f"Each {unit_title}": dots, **mean, **_fit_scale(axes, x, strip, ends.ravel())}


def strip_figure(
    strips: Mapping[str, Strip], units: Sequence[str], unit_title: str, level: float
) -> StyledFigure:
    """A panel for each quantity. `units` are usually participants, and [""] where there is one."""
    widest = max(len(strip.conditions) for strip in strips.values())
    columns = min(len(strips), 3 if widest <= 8 else 2 if widest <= 16 else 1)
    columns = 2 if (len(strips), columns) == (4, 3) else columns
    width = PAGE_WIDTH / columns if len(strips) > 1 or widest > 8 else 4
    if len(units) == widest == 1:  # a single point in each panel
        width = max(1.3, 0.5 + 0.075 * max(len(short(name, 24)) for name in strips))
        columns = int(PAGE_WIDTH // width)
    figure, grid = panels(len(strips), columns=columns, size=(width, 2.4))
    entries: dict[str, Artist | list[Artist]] = {}
    for axes, (name, strip) in zip(grid, strips.items(), strict=True):
        missing = int(np.isnan(strip.value).sum())
        axes.set_title(short(name, 24) + (f" ({missing:,} missing)" if missing else ""))
        if len(units) > 1 and len(strip.conditions) == 1:
            order = np.argsort(strip.value, kind="stable")
            entries |= _with_intervals(axes, np.argsort(order), strip, level)
            axes.set_xlabel(short(f"{unit_title}, sorted", int(14 * width - 7)))
            if len(order) > _NAMED_UNITS:
                axes.set(xticks=[], xlim=(-0.02 * len(order) - 0.5, 1.02 * len(order) - 0.5))
            else:
                name_ticks(axes, [units[unit] for unit in strip.unit[order]], width - 0.5)
            continue
        if len(units) > 1:
            entries |= _with_means(axes, strip, len(units), unit_title, level)
        else:
            entries |= _with_intervals(axes, strip.condition, strip, level)
        name_ticks(axes, strip.conditions, width - 0.5)
        axes.set_xlabel(short(strip.title, int(14 * width - 7)))
        axes.tick_params(bottom=any(strip.conditions))
    if any(label.startswith("Estimate, ") for label in entries):
        entries.pop("Estimate", None)
    legend(figure, entries)
    return figure
