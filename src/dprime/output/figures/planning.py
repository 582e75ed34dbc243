"""Figures of simulation studies: recovery, power, the bootstrap and mimicry."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dprime.data.account import counted
from dprime.errors import unknown
from dprime.formulas.syntax import listed
from dprime.output.figures.registry import draws
from dprime.output.figures.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    MAX_PANELS,
    VERMILION,
    legend,
    mark,
    name_ticks,
    new_figure,
    panels,
    plain_numbers,
    short,
    shortened,
)
from dprime.planning.results.bootstrap import Bootstrap
from dprime.planning.results.mimicry import CRITERIA, Mimicry
from dprime.planning.results.power import Power
from dprime.planning.results.recovery import Recovery
from dprime.planning.results.tallies import TIE

_MOST_POINTS = 3000
_TAIL = 0.005  # a few runaway estimates would squeeze the rest into one bar
_FILLED: dict[str, Any] = {"fill": True, "color": BLUE, "alpha": 0.55}
_DASHED: dict[str, Any] = {"color": VERMILION, "linestyle": (0, (4, 1.5))}


def _places(names: Sequence[str], chosen: str | Sequence[str] | None) -> list[int]:
    for name in listed(chosen):
        if name not in names:
            raise unknown("parameter", name, names)
    return [names.index(name) for name in listed(chosen)] or list(range(min(len(names), MAX_PANELS)))


def _range(*samples: np.ndarray) -> tuple[float, float]:
    ends = [
        np.quantile(own[np.isfinite(own)], [_TAIL, 1 - _TAIL]) for own in samples if np.isfinite(own).any()
    ]
    least, most = (np.min(ends), np.max(ends)) if ends else (0.0, 1.0)
    margin = 0.15 * (most - least) or 0.5
    return least - margin, most + margin


def _histogram(axes: Axes, values: np.ndarray, limits: tuple[float, float], **look: Any) -> Artist:
    """Values beyond the limits fall in the outermost bars."""
    shown = np.clip(values[~np.isnan(values)], *limits)
    # No bar reaches below a bound that the values respect.
    span = (shown.min(initial=0), limits[1]) if limits[0] < 0 < limits[1] and (shown > -TIE).all() else limits
    counts, edges = np.histogram(shown, int(np.clip(2 * np.sqrt(len(shown)), 10, 40)), span)
    axes.set_xlim(limits)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    return axes.stairs(counts, edges, **(_FILLED | look))


def _observed(axes: Axes, value: float) -> Artist:
    return axes.axvline(value if np.isfinite(value) else np.nan, color=INK)


@draws(Recovery, "estimates")
def recovered(result: Recovery, *, parameters: str | Sequence[str] | None = None) -> Figure:
    """Estimates about a true value, or against the true values where participants differ."""
    places, summary = _places(result.names, parameters), result.to_frame()
    figure, grid = panels(len(places), columns=4, size=(1.75, 1.75))
    entries: dict[str, Artist] = {}
    for axes, k in zip(grid, places, strict=True):
        true, estimates, row = result.true[..., k].ravel(), result.estimates[..., k].ravel(), summary.iloc[k]
        if np.isnan(row["correlation"]):
            entries["Estimates"] = _histogram(axes, estimates, _range(estimates, true))
            entries["True value"] = _observed(axes, row["true"])
            entries["Mean estimate"] = axes.axvline(np.clip(row["mean"], *axes.get_xlim()), **_DASHED)
        else:
            limits, some = _range(estimates, true), slice(None, None, -(-len(true) // _MOST_POINTS))
            shown = np.clip(true[some], *limits), np.clip(estimates[some], *limits)
            axes.plot(*shown, ".", color=BLUE, alpha=0.3, markersize=2.5, markeredgewidth=0, rasterized=True)
            entries["True value"] = axes.axline((0, 0), slope=1, color=INK, linewidth=0.9)
            axes.set(xlim=limits, ylim=limits, xlabel="True", ylabel="Estimate")
        coverage = "" if np.isnan(row["coverage"]) else f"coverage {row['coverage']:.0%}"
        axes.set_title(f"{shortened(result.names, 30)[k]}\n{coverage}", fontsize=8)
    legend(figure, entries)
    return figure


@draws(Power, "power")
def power_curves(result: Power) -> Figure:
    """Against participants, or trials or cases if they vary more, with 95% Monte Carlo intervals."""
    designs, figure = result.designs, new_figure(4.8, 3.5)
    unit = "cases" if "cases" in designs else "trials"
    axes, sizes = figure.subplots(), designs[["participants", unit]].nunique()
    along, apart = (unit, "participants") if sizes[unit] > sizes["participants"] else sizes.index
    entries: dict[str, Any] = {}
    for index, (number, own) in enumerate(designs.groupby(apart)):
        margin = 1.96 * own["error"]
        axes.vlines(own[along], own["power"] - margin, own["power"] + margin, mark(index).colour, lw=0.8)
        (entries[counted(int(number), apart[:-1])],) = axes.plot(
            own[along], own["power"], **mark(index).joined, clip_on=False
        )
    entries[f"Target, {result.target * 100:g}%"] = axes.axhline(
        result.target, color=GREY, linewidth=0.8, zorder=0
    )
    axes.axhline(result.alpha, color=FAINT, linewidth=0.8, zorder=0)
    if best := result.smallest:
        ring: dict[str, Any] = {"markersize": 10, "fillstyle": "none", "color": INK, "clip_on": False}
        (entries["Smallest design"],) = axes.plot(best[along], best["power"], "o", **ring)
    if designs[along].max() > 12 * designs[along].min():
        axes.set_xscale("log")
        plain_numbers(axes.xaxis)
    if sizes[along] <= 7:
        axes.set_xticks(designs[along].unique())
    label = "Participants" if along == "participants" else f"{unit.capitalize()} of each participant"
    axes.set(ylim=(0, 1), xlabel=label, ylabel="Power", title=f"Null hypothesis: {short(result.null)}")
    legend(figure, entries)
    return figure


@draws(Bootstrap, "estimates", when=lambda result: result.fits.estimates.names)
def bootstrap_estimates(result: Bootstrap, *, parameters: str | Sequence[str] | None = None) -> Figure:
    """One fit's replicates, or many fits' intervals in the order of their estimates."""
    fits, interval = result.fits, f"{result.level * 100:g}% interval"
    places, entries = _places(fits.estimates.names, parameters), {}
    figure, grid = panels(len(places), columns=4, size=(1.75, 1.6))
    for axes, k in zip(grid, places, strict=True):
        value, lower, upper = fits.estimates.value[:, k], result.lower[:, k], result.upper[:, k]
        if result.draws is not None:
            entries["Replicates"] = _histogram(axes, result.draws[:, k], _range(result.draws[:, k], value))
            entries["Estimate"] = _observed(axes, value[0])
            for limit in (lower[0], upper[0]):
                entries[interval] = axes.axvline(limit if np.isfinite(limit) else np.nan, **_DASHED)
        else:
            order, limits = np.argsort(value), _range(value, lower, upper)
            ranks = np.arange(len(order)) + 1
            ends = np.clip([lower[order], upper[order]], *limits)
            entries[interval] = axes.vlines(
                ranks, ends[0], ends[1], BLUE, alpha=0.55, linewidth=min(1.3, 80 / len(order))
            )
            (entries["Estimate"],) = axes.plot(
                ranks, np.clip(value[order], *limits), ".", color=INK, markersize=2.5
            )
            axes.set(ylim=limits, xlabel="Fits, in order")
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.set_title(shortened(fits.estimates.names, 28)[k])
    legend(figure, entries)
    return figure


@draws(Bootstrap, "tests")
def bootstrap_tests(result: Bootstrap) -> Figure:
    figure, grid = panels(len(result.tests), size=(3.4, 2.4))
    labels = {"g2": "G²", "ratio": f"Likelihood ratio against {short(result.null, 30)}"}
    for axes, (name, test) in zip(grid, result.tests.items(), strict=True):
        observed = test.observed.sum(keepdims=True)
        entries = {"Simulated": _histogram(axes, test.simulated, _range(test.simulated, observed))}
        entries["Observed"] = _observed(axes, observed[0])
        axes.set(
            xlabel=labels[name] + (", summed" if len(result.fits) > 1 else ""),
            title=f"p = {test.summed_p:.2g}",
        )
    legend(figure, entries)
    return figure


@draws(Mimicry, "mimicry")
def mimicry_overview(result: Mimicry) -> Figure:
    """The confusion matrix, and the pairs' differences."""
    pairs = result.differences().head(MAX_PANELS - 1)
    figure, (first, *grid) = panels(
        1 + len(pairs), columns=2 if len(pairs) < 4 else 3, size=(3.4, 2.8) if len(pairs) < 4 else (2.33, 2.2)
    )
    _confusion(first, result, 2.0)
    entries: dict[str, Artist] = {}
    for axes, pair in zip(grid, pairs.to_dict("records"), strict=True):
        a, b = map(result.names.index, (pair["first"], pair["second"]))
        simulated = {k: result.g2[:, k, a] - result.g2[:, k, b] for k in (a, b)}
        limits = _range(*simulated.values(), np.array([pair["observed"]]))
        for k, values in simulated.items():
            _histogram(axes, values, limits, color=mark(k).colour, alpha=0.25)
            entries[f"{result.names[k]} is true"] = _histogram(
                axes, values, limits, fill=False, alpha=1, lw=1.1, **mark(k).line
            )
        axes.set_xlabel(f"G² of {short(pair['first'], 16)} − G² of {short(pair['second'], 16)}")
        observed = _observed(axes, pair["observed"])
    legend(figure, entries | {"Observed": observed})
    return figure


@draws(Mimicry, "confusion")
def confusion_matrix(result: Mimicry, *, criterion: str | None = None, per_group: bool = False) -> Figure:
    side = min(2 + 0.45 * len(result.names), 7)
    figure = new_figure(side + 0.3, side)
    _confusion(figure.subplots(), result, side - 1, criterion, per_group)
    return figure


def _confusion(
    axes: Axes, result: Mimicry, inches: float, criterion: str | None = None, per_group: bool = False
) -> None:
    shares = result.confusion(criterion, per_group=per_group).to_numpy()
    axes.imshow(shares, LinearSegmentedColormap.from_list("shares", ["white", BLUE]), vmin=0, vmax=1)
    size = min(8, 22 * inches / len(shares))
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.65 else INK
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour, fontsize=size)
    name_ticks(axes, result.names, inches)
    axes.set_yticks(range(len(shares)), shortened(result.names, 24))
    axes.set(xlabel=f"Winner by {CRITERIA[criterion or result.criterion]}", ylabel="True model")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
