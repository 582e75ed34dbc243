"""Parts of ROC and z-ROC figures. `counts` end in the 2K categories of detection data, noise first."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy.special import ndtri

from dprime.output.figures.style import FAINT, GREY, OBSERVED, PAGE_WIDTH, Mark, StyledFigure, new_figure
from dprime.tasks.measures.intervals import wilson_interval

_Z_MARGIN = 0.45


def by_class(counts: np.ndarray) -> np.ndarray:
    return np.reshape(counts, (*np.shape(counts)[:-1], 2, np.shape(counts)[-1] // 2))


def operating_points(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False-alarm and hit rates, (…, K − 1), from the strictest criterion on. Takes probabilities too."""
    at_least = np.cumsum(by_class(counts)[..., ::-1], axis=-1)
    with np.errstate(invalid="ignore"):  # a class without trials has no rates
        rates = at_least[..., :-1] / at_least[..., -1:]
    return rates[..., 0, :], rates[..., 1, :]


def through_corners(counts: np.ndarray) -> np.ndarray:
    """(2, …, K + 1): the operating points, from (0, 0) to (1, 1)."""
    rates = np.array(operating_points(counts))
    return np.pad(rates, [*[(0, 0)] * (rates.ndim - 1), (1, 1)], constant_values=(0, 1))


def _placed(rates: np.ndarray, z: bool) -> np.ndarray:
    """A rate of 0 or 1 has no z, so it is not drawn there."""
    if not z:
        return np.asarray(rates, float)
    scores = ndtri(rates)
    return np.where(np.isfinite(scores), scores, np.nan)


def roc_axes(axes: Axes, *, z: bool = False, around: np.ndarray | None = None) -> None:
    """Square axes with the chance diagonal. In z-coordinates they close in `around` those counts' points."""
    axes.set_aspect("equal")
    axes.axline((0, 0), slope=1, color=FAINT, linewidth=0.7, zorder=0)
    if not z:
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="False-alarm rate", ylabel="Hit rate")
        axes.set(xticks=np.linspace(0, 1, 6), yticks=np.linspace(0, 1, 6))
        return
    scores = np.empty((2, 0)) if around is None else _placed(np.reshape(operating_points(around), (2, -1)), z)
    scores = scores[:, np.isfinite(scores).all(axis=0)]
    if not scores.size:
        scores = np.array([[-2, 2], [-2, 2]])
    reach = max(np.ptp(scores, axis=1).max() / 2 + _Z_MARGIN, 1.2)
    x, y = (scores.min(axis=1) + scores.max(axis=1)) / 2
    axes.set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach))
    axes.set(xlabel="z(false-alarm rate)", ylabel="z(hit rate)")


def roc_pair(around: np.ndarray | None = None) -> tuple[StyledFigure, list[tuple[Axes, bool]]]:
    """A figure of an ROC beside a z-ROC, and each one's axes with its `z`."""
    figure = new_figure(PAGE_WIDTH, 3.7)
    pair = list(zip(figure.subplots(1, 2), (False, True), strict=True))
    for axes, z in pair:
        roc_axes(axes, z=z, around=around)
    return figure, pair


def draw_points(
    axes: Axes, counts: np.ndarray, *, z: bool = False, mark: Mark = OBSERVED, level: float | None = 0.95
) -> Artist:
    """The observed points of one or several tables, with each rate's interval unless `level` is None."""
    rates = operating_points(counts)
    x, y = (_placed(rate, z).ravel() for rate in rates)
    if level:
        trials = np.moveaxis(by_class(counts).sum(axis=-1, keepdims=True), -2, 0)
        (left, right), (low, high) = (
            [_placed(end, z).ravel() for end in wilson_interval(rate, n, level)]
            for rate, n in zip(rates, trials, strict=True)
        )
        ends = np.concatenate([np.stack([left, y, right, y], 1), np.stack([x, low, x, high], 1)])
        whole = ends[np.isfinite(ends).all(axis=1)].reshape(-1, 2, 2)
        axes.add_collection(
            LineCollection(list(whole), color=mark.colour, linewidth=0.7, zorder=3), autolim=False
        )
    return axes.plot(x, y, zorder=4, **mark.points)[0]


def draw_curve(
    axes: Axes, false_alarms: np.ndarray, hits: np.ndarray, mark: Mark, *, z: bool = False
) -> Artist:
    return axes.plot(_placed(false_alarms, z), _placed(hits, z), **mark.line)[0]


def draw_expected_points(axes: Axes, expected: np.ndarray, mark: Mark, *, z: bool = False) -> Artist:
    x, y = (_placed(rate, z).ravel() for rate in operating_points(expected))
    return axes.plot(x, y, zorder=3.5, **mark.hollow)[0]


def draw_faint_curves(axes: Axes, curves: np.ndarray, colour: str, *, z: bool = False) -> Artist:
    """Many curves, (2, curves, points), as a backdrop: the more, the fainter."""
    lines = np.moveaxis(_placed(curves, z), 0, -1)
    alpha = float(np.clip(1.6 / np.sqrt(len(lines) or 1), 0.04, 0.35))
    drawn = LineCollection(list(lines), color=colour, linewidth=0.5, alpha=alpha, zorder=1)
    drawn.set_rasterized(len(lines) > 1000)
    axes.add_collection(drawn, autolim=False)
    return Line2D([], [], color=colour, linewidth=0.6, alpha=0.5)  # one that shows in a legend


def draw_faint_points(axes: Axes, false_alarms: np.ndarray, hits: np.ndarray, *, z: bool = False) -> Artist:
    x, y = _placed(false_alarms, z).ravel(), _placed(hits, z).ravel()
    return axes.plot(x, y, "o", color=GREY, markersize=2.6, markeredgewidth=0, alpha=0.5, zorder=1)[0]


def draw_band(
    axes: Axes, false_alarms: np.ndarray, hits: Sequence[np.ndarray], mark: Mark, *, z: bool = False
) -> Artist:
    """The region between a lower and an upper curve of hit rates."""
    lower, upper = (_placed(edge, z) for edge in hits)
    return axes.fill_between(
        _placed(false_alarms, z), lower, upper, color=mark.colour, alpha=0.2, linewidth=0
    )
