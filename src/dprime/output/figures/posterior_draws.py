"""Whether a posterior can be trusted: its chains, how far it moved from the prior, and cross-validation."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from dprime.errors import unknown
from dprime.formulas.syntax import listed
from dprime.inference.bayes.convergence import coefficient_names
from dprime.inference.posterior.comparison import PosteriorComparison
from dprime.inference.posterior.estimates import Names
from dprime.inference.posterior.result import Posterior
from dprime.inference.posterior.validation import CrossValidation
from dprime.output.figures.posterior_estimates import draw_intervals
from dprime.output.figures.registry import draws
from dprime.output.figures.style import (
    BLACK,
    BLUE,
    GREY,
    PAGE_WIDTH,
    VERMILION,
    Mark,
    caption,
    legend,
    mark,
    name_ticks,
    new_figure,
    panels,
    shortened,
)

_USUAL_PANELS = 18
_MOST_POINTS = 1000  # of a chain
_MOST_VECTOR_POINTS = 12_000
_NAMED_CHAINS = 6


def _rows(posterior: Posterior, parameters: Names, worst_first: np.ndarray) -> tuple[list[int], str]:
    """The coefficients of those parameters or with those names; by default all, or the worst of many."""
    table, rows = posterior.coefficients, []
    names = np.array(coefficient_names(table))
    for name in listed(parameters):
        if not len(own := np.flatnonzero((table.parameter == name) | (names == name))):
            raise unknown("parameter", name, dict.fromkeys(table.parameter[table.kind == "fixed"]))
        rows += own.tolist()
    if rows or len(names) <= _USUAL_PANELS:
        return rows or list(range(len(names))), ""
    return sorted(worst_first[:_USUAL_PANELS].tolist()), f"{_USUAL_PANELS} of {len(names)} coefficients"


@draws(Posterior, "traces")
def traces(posterior: Posterior, *, parameters: Names = None) -> Figure:
    table, names = posterior.coefficients, coefficient_names(posterior.coefficients)
    rows, some = _rows(posterior, parameters, np.argsort(-table.rhat.to_numpy(), kind="stable"))
    length = posterior.draws.shape[1]
    shown = np.arange(0, length, -(-length // _MOST_POINTS))
    chain, divergent = np.nonzero(posterior.statistics["diverging"])
    figure, grid = panels(len(rows), size=(PAGE_WIDTH / 3, 1.4 if len(rows) > 3 else 2.1), sharex=True)
    is_dense = len(rows) * len(posterior.draws) * len(shown) > _MOST_VECTOR_POINTS
    entries: dict[str, Artist] = {}
    for axes, row in zip(grid, rows, strict=True):
        values = posterior.draws[..., row]
        for k, own in enumerate(values):
            axes.plot(shown, own[shown], linewidth=0.35, alpha=0.7, rasterized=is_dense, **mark(k).line)
            if len(values) <= _NAMED_CHAINS:
                entries[f"Chain {k + 1}"] = axes.plot([], [], **mark(k).line)[0]
        if len(divergent):
            entries["Divergent"] = axes.plot(divergent, values[chain, divergent], "x", color=BLACK)[0]
        diagnostics = f"R-hat {table.rhat[row]:.3f}, ESS {table.ess_bulk[row]:,.0f}"
        axes.set_title(f"{shortened(names, 38)[row]}\n{diagnostics}", fontsize=7.5)
    for axes in grid[-3:]:
        axes.set_xlabel("Draw")
    if entries:
        legend(figure, entries)
    caption(
        figure,
        f"{posterior.model.name} · Link scale{f' · The {some} with the highest R-hat' if some else ''}",
    )
    return figure


@draws(Posterior, "priors")
def prior_and_posterior(posterior: Posterior, *, parameters: Names = None) -> Figure:
    names, size = coefficient_names(posterior.coefficients), len(posterior.coefficients)
    before, after = (source.draw_set.values[:, :size] for source in (posterior.priors, posterior))
    low, middle, high = np.quantile(before, [0.16, 0.5, 0.84], axis=0)
    rows, some = _rows(posterior, parameters, np.argsort(-np.abs(after.mean(axis=0) - middle) / (high - low)))
    figure, grid = panels(len(rows), size=(PAGE_WIDTH / 3, 1.3 if len(rows) > 3 else 1.9))
    for axes, row in zip(grid, rows, strict=True):
        entries = {}
        for label, values, look in (
            ("Prior", before[:, row], {"color": GREY, "linestyle": "--"}),
            ("Posterior", after[:, row], {"color": BLUE, "fill": True, "alpha": 0.6}),
        ):
            counts, edges = np.histogram(values, 24, tuple(np.quantile(values, [0.004, 0.996])))
            entries[label] = axes.stairs(counts / counts.max(), edges, **look)
        axes.set_title(shortened(names, 38)[row], fontsize=7.5)
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
    legend(figure, entries)
    moved = f" · The {some} furthest from their prior" if some else ""
    caption(figure, f"{posterior.model.name} · Link scale, each density at the same height{moved}")
    return figure


@draws(CrossValidation, "k")
def pareto_k(validation: CrossValidation) -> Figure:
    table, figure = validation.pointwise, new_figure(PAGE_WIDTH, 2.8)
    axes, k = figure.subplots(), np.minimum(table.k.to_numpy(), 3)
    entries: dict[str, Artist] = {}
    for label, own, look in (
        ("Importance sampling", ~table.refitted.to_numpy(), Mark(BLUE)),
        ("Refitted", table.refitted.to_numpy(), Mark(VERMILION, "s")),
    ):
        if own.any():
            entries[label] = axes.plot(np.flatnonzero(own), k[own], rasterized=len(k) > 2000, **look.points)[
                0
            ]
    entries["Highest reliable k"] = axes.axhline(
        validation.highest_good_k, color=GREY, linestyle="--", linewidth=0.8
    )
    if "level" in table:
        name_ticks(axes, table.level.tolist(), PAGE_WIDTH - 1)
    else:
        axes.set_xlabel("Row of counts")
    axes.set_ylabel("Pareto k")
    legend(figure, entries)
    caption(figure, f"{validation.model} · Leaving out one {validation.unit}")
    return figure


@draws(PosteriorComparison, "differences")
def model_differences(comparison: PosteriorComparison) -> Figure:
    table = comparison.to_frame()
    measures = {
        "log_bf": ("log_bf_error", "Log Bayes factor"),
        "elpd_diff": ("se_diff", "Difference in elpd"),
    }
    shown = [name for name in measures if name in table]
    figure, grid = panels(len(shown), size=(PAGE_WIDTH / 2, 0.7 + 0.25 * len(table)), sharey=True)
    for axes, name in zip(grid, shown, strict=True):
        value, margin = table[name].to_numpy(), 2 * table[measures[name][0]].to_numpy()
        draw_intervals(axes, comparison.names, value, value - margin, value + margin)
        axes.set_xlabel(measures[name][1])
    caption(figure, "Against the best model, ± 2 standard errors")
    return figure
