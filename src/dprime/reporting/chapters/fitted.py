"""Figures and estimates of maximum-likelihood fits, for the chapter on models."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from dprime.data.study import STRENGTH
from dprime.errors import listing
from dprime.inference.comparison.result import Comparison
from dprime.inference.fits import Fits
from dprime.output.figures.registry import kinds, options_of, title
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Figure, ReportTable, figure_in_parts
from dprime.reporting.parameters import leading_estimates
from dprime.reporting.wording import criterion_sentence, is_built_in
from dprime.result import Result

_ROWS_ON_A_PAGE = 3
_MOST_ESTIMATES = 24
_MOST_BRANCHES = 40
# The kinds of figure that chapters place by themselves, or leave out.
_OF_ANY_TASK = {"roc", "bars", "grid", "measures", "estimates", "residuals", "criteria"}
_OF_ANY_TASK |= {"participants", "priors", "traces"}


def tree_figure(analyses: Analyses) -> Iterator[Figure]:
    """A user's own tree, which no reader can look up."""
    model = analyses.fits.model
    branches = sum(len(tree.branches or ()) for tree in model.definition.trees)
    if not is_built_in(model) and "tree" in kinds(model) and branches <= _MOST_BRANCHES:
        yield Figure(
            "tree", f"The trees of {analyses.model}, before any restriction.", partial(model.plot, "tree")
        )


def own_figures(analyses: Analyses, source: Result, name: str, note: str) -> list[Figure]:
    """Those that only this task or model has, of the data or of any result."""
    by = None if analyses.study.columns(STRENGTH) else analyses.factors  # a strength runs along the axis
    figures, given = [], {**analyses.settings.options, "by": by}
    for kind in (kind for kind in kinds(source) if kind not in _OF_ANY_TASK):
        options = {option: given[option] for option in options_of(source, kind) or () if option in given}
        draw = partial(source.plot, kind, **options)
        figures.append(Figure(f"{name}-{kind.replace('_', '-')}", f"{title(source, kind)}.", draw, note))
    return figures


def fit_figures(analyses: Analyses, comparison: Comparison) -> list[Figure]:
    """Of the best few only, since more curves hide each other."""
    names = analyses.contenders
    best = Comparison(tuple(names), tuple(comparison[name] for name in names))
    own = own_figures(analyses, best, "fit", f"The fits are those of {listing(names)}.")
    if not own and own_figures(analyses, analyses.data, "", ""):  # or else the summary has shown these
        own = own_figures(analyses, best[names[0]], "fit", f"The fit is that of {names[0]}.")
    # The general ones would sum over the intensities.
    return own if analyses.study.intensity else [*own, *_general_figures(analyses, best)]


def _general_figures(analyses: Analyses, best: Comparison) -> list[Figure]:
    names = best.names
    factors, tested = analyses.factors, best.values("df").any()
    note = "The grey band marks residuals between −2 and 2." if tested else ""
    if "roc" not in kinds(best):
        draw = partial(best.plot, "residuals", by=factors)
        return [Figure("models", f"Residuals of {listing(names)}.", draw, note)] if tested else []
    caption = (
        f"ROC and z-ROC of {listing(names)} over the observed points{', and the residuals' if tested else ''}"
    )
    draws = [partial(best.plot, "roc", by=factors, where=where) for where in _pages(analyses)]
    return figure_in_parts("models", caption, draws, note)


def _pages(analyses: Analyses) -> list[dict[str, list[str]] | None]:
    """With ratings each condition gets a row of panels, and a page has room for few."""
    if not analyses.data.task.is_rated or not analyses.factors:
        return [None]
    cells = analyses.data.locate(analyses.factors)[0]
    levels = [str(level) for level in cells.iloc[:, 0].unique()]
    step = max(_ROWS_ON_A_PAGE * len(levels) // len(cells), 1)
    return [{cells.columns[0]: levels[start : start + step]} for start in range(0, len(levels), step)]


def condition_table(analyses: Analyses, fits: Fits, scope: str) -> ReportTable:
    status = [text.replace("_", " ") for text in fits.status]
    numbers = pd.DataFrame(
        {"trials": fits.trials, "G²": fits.g2, "df": fits.df, "p": fits.p, "status": status}
    )
    caption = f"Goodness of fit of {analyses.model} in each condition{scope}."
    return ReportTable("fit-by-condition", caption, pd.concat([fits.groups, numbers], axis=1))


def _estimates(name: str, fits: Fits) -> pd.DataFrame:
    found, titles = fits.estimates, leading_estimates(fits)
    place, group = np.nonzero(found.present[:, list(titles)].T)
    column = np.array(list(titles), int)[place]
    labels = pd.DataFrame({"model": name, "parameter": [titles[k] for k in column]})
    parts = {"estimate": found.value, "SE": found.se, "lower": found.lower, "upper": found.upper}
    numbers = pd.DataFrame({heading: values[group, column] for heading, values in parts.items()})
    return pd.concat([labels, fits.groups.iloc[group].reset_index(drop=True), numbers], axis=1)


def estimates_table(analyses: Analyses, comparison: Comparison, scope: str) -> ReportTable:
    """Of every model where that is short, and otherwise of the one that is looked at closely."""
    parts = {name: _estimates(name, comparison[name]) for name in analyses.ranking}
    if len(parts) > 1 and sum(map(len, parts.values())) <= _MOST_ESTIMATES:
        frame, whose = pd.concat(parts.values(), ignore_index=True), ""
    else:
        frame, whose = parts[analyses.model].iloc[:, 1:], f" of {analyses.model}"
    notes = ["A dash stands for what has no finite or no determined value."] * bool(
        frame.isna().any(axis=None)
    )
    shown = [analyses.model] if whose else parts
    note = " ".join(
        dict.fromkeys([*notes, *(criterion_sentence(comparison[name].specification) for name in shown)])
    ).strip()
    return ReportTable(
        "estimates", f"Estimates{whose}{scope}, with standard errors and 95% intervals.", frame, note
    )
