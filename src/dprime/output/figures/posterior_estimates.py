"""Natural-scale estimates of a prior or a posterior: per condition, per participant, and contrasts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dprime.errors import InputError
from dprime.inference.posterior.contrasts import Contrasts
from dprime.inference.posterior.estimates import Names, PosteriorEstimates, without_twins
from dprime.inference.posterior.grid import At, level_columns
from dprime.inference.posterior.priors import PriorSummary
from dprime.inference.posterior.quantities import all_quantities, varies_by
from dprime.inference.posterior.queries import Queries
from dprime.inference.posterior.result import Posterior
from dprime.output.figures.registry import draws
from dprime.output.figures.strips import Strip, strip_figure
from dprime.output.figures.style import BLUE, FAINT, PAGE_WIDTH, Mark, caption, new_figure, short, shortened

MAX_ROWS = 80
_USUAL_PANELS = 12


def main_quantities(source: Queries, by: Sequence[str] = ()) -> list[str]:
    """The parameters and derived values, without the spacing of thresholds."""
    definition = source.draw_set.problem.specification.model.definition
    known = {
        n: q
        for n, q in all_quantities(source.draw_set).items()
        if not by or varies_by(source.draw_set, q, by)
    }
    names = [*(p.name for p in definition.parameters if not p.is_log_width), *dict(definition.derived)]
    kept = [name for name in names if name in known] or list(known)
    shown = list(dict.fromkeys(known[name].outputs for name in kept))[:_USUAL_PANELS]
    return [name for name in kept if known[name].outputs in shown]


def _labels(settings: pd.DataFrame) -> np.ndarray:
    return np.array([" / ".join(row) for row in settings.to_numpy(object).tolist()], object)


def _strip(
    summary: pd.DataFrame, unit: np.ndarray, condition: np.ndarray, labels: Sequence[str], title: str
) -> Strip:
    value, lower, upper = summary[["mean", "lower", "upper"]].to_numpy().T
    return Strip(value, lower, upper, unit, condition, labels, title)


@draws(PosteriorEstimates, "estimates")
def estimate_strips(found: PosteriorEstimates) -> Figure:
    """Per participant, each condition gets a panel of its own, in which every estimate keeps its interval."""
    unit, units = pd.factorize(_labels(found.settings[list(found.by)]))
    strips, names = {}, np.array(found.names)
    for name in dict.fromkeys(found.names):
        rows = np.flatnonzero(names == name)
        settings = found.settings.iloc[rows].drop(columns=list(found.by)).dropna(axis=1)
        condition, labels = pd.factorize(_labels(settings))
        if not found.by:
            strips[name] = _strip(
                found.summary.iloc[rows], unit[rows], condition, list(labels), " / ".join(settings)
            )
        for k, label in enumerate(labels if found.by else ()):
            own = rows[condition == k]
            title = f"{name}, {label}" if label else name
            strips[title] = _strip(found.summary.iloc[own], unit[own], np.zeros(len(own), int), [""], "")
    figure = strip_figure(strips, list(units), ":".join(found.by), found.level)
    caption(
        figure,
        " · ".join(
            [f"{found.source.capitalize()} means", *(n.partition(",")[0].rstrip(".") for n in found.notes)]
        ),
    )
    return figure


@draws(PriorSummary, "estimates")
@draws(Posterior, "estimates")
def condition_estimates(source: Queries, *, parameters: Names = None, at: At | None = None) -> Figure:
    return estimate_strips(without_twins(source.draw_set, parameters or main_quantities(source), at=at))


def _has_levels(posterior: Posterior) -> bool:
    return bool(posterior.problem.design.groupings)


@draws(Posterior, "participants", when=_has_levels)
def level_estimates(
    posterior: Posterior, *, parameters: Names = None, by: Names = None, at: At | None = None
) -> Figure:
    person = posterior.data.participant
    usual = (
        person if person in posterior.specification.columns else posterior.problem.design.groupings[0].name
    )
    columns = level_columns(posterior.problem, by or usual)
    names = parameters or main_quantities(posterior, columns)
    return estimate_strips(without_twins(posterior.draw_set, names, columns, at))


def draw_intervals(
    axes: Axes, names: Sequence[str], value: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> None:
    """One row for each, from the top down, about a line at zero."""
    rows = np.arange(len(names))
    axes.axvline(0, color=FAINT, linewidth=0.8, zorder=0)
    axes.hlines(rows, lower, upper, color=BLUE, linewidth=1.2)
    axes.plot(value, rows, **Mark(BLUE).points)
    axes.set_yticks(rows, shortened(names, 64))
    axes.set_ylim(len(rows) - 0.4, -0.6)


@draws(Contrasts, "contrasts")
def contrast_intervals(found: Contrasts) -> Figure:
    if found.by and len(set(found.names)) < len(found.names):
        figure = estimate_strips(found)
        for axes, name in zip(figure.axes, dict.fromkeys(found.names), strict=True):
            axes.set_title("\n− ".join(short(part, 36) for part in name.split(" - ", 1)), fontsize=8)
        return figure
    if len(found.names) > MAX_ROWS:
        raise InputError(
            f"The figure would have {len(found.names):,} contrasts, and the limit is {MAX_ROWS}."
        )
    figure = new_figure(PAGE_WIDTH, 0.9 + 0.21 * len(found.names))
    axes = figure.subplots()
    draw_intervals(axes, found.names, *found.summary[["mean", "lower", "upper"]].to_numpy().T)
    axes.set_xlabel(f"{found.source.capitalize()} mean, {found.level * 100:g}% interval")
    return figure
