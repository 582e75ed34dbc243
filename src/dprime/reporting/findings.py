"""The numbers that more than one part of a report quotes, each worked out once."""

from collections import defaultdict

import numpy as np
import pandas as pd

from dprime.data.study import CONDITION
from dprime.engine.calculus import symbols_in
from dprime.formulas.grouping import leading_parameters
from dprime.formulas.specification import Specification
from dprime.formulas.syntax import spelt
from dprime.inference.comparison.result import Comparison
from dprime.inference.conditions import combinations
from dprime.inference.fits import Fits
from dprime.inference.measures import Measures
from dprime.inference.posterior.grid import keyed
from dprime.inference.posterior.result import Posterior
from dprime.reporting.analyses import Analyses
from dprime.reporting.differences import Label, comparisons, differences


def key_measures(analyses: Analyses, measures: Measures) -> dict[str, str]:
    """Those that a paper quotes, with their symbols."""
    known = [name for name in measures.symbols if np.isfinite(measures[name]).any()]
    wanted = ["dprime" if "dprime" in known else "d_a", "c"]
    wanted += ["auc"] if analyses.data.ratings != 2 else []
    wanted += ["mratio"] if analyses.data.account.has_confidence else []
    return {name: measures.symbols[name] for name in wanted if name in known}


def leading_estimates(fits: Fits) -> dict[int, str]:
    """The columns of the estimates that are not about the spacing of ratings, with their titles."""
    titles = leading_titles(fits.specification)
    parts = (name.partition("[") for name in fits.estimates.names)
    return {k: "".join([titles[name], *rest]) for k, (name, *rest) in enumerate(parts) if name in titles}


def leading_titles(specification: Specification) -> dict[str, str]:
    """Each leading parameter's title, which names all that are restricted to equal it.

    An order is estimated as steps, so there it is the ordered parameters that count.
    """
    leading, equal = {parameter.symbol for parameter in leading_parameters(specification)}, defaultdict(list)
    for name, value in specification.values.items():
        if leading & set(symbols_in([value])):
            equal[value].append(name)
    return {names[-1]: " = ".join(names) for names in equal.values()}


def classical_differences(analyses: Analyses) -> pd.DataFrame | None:
    """Of the key measures; without those or a posterior, of the model's estimates."""
    if not analyses.factors:
        return None
    if (measures := analyses.measures) is not None:
        named = key_measures(analyses, measures).items()
        values = {symbol: (measures[name], measures[f"{name}_se"]) for name, symbol in named}
        return differences(measures.table.cells, values, analyses.study)
    if analyses.posterior is not None or not analyses.study.columns(CONDITION):
        return None
    fits, found = analyses.fits, analyses.fits.estimates
    values = {title: (found.value[:, k], found.se[:, k]) for k, title in leading_estimates(fits).items()}
    return differences(fits.groups, values, analyses.study)


def posterior_differences(posterior: Posterior) -> pd.DataFrame:
    """The contrasts of the leading parameters, between the same conditions as the classical tests."""
    rows, dtypes = [], posterior.data.rows.dtypes
    for name, title in leading_titles(posterior.specification).items():
        settings = posterior.estimates(name).settings
        factors = {c: dtypes[c] for c in settings if isinstance(dtypes[c], pd.CategoricalDtype)}
        if wanted := list(comparisons(settings.astype(factors), list(factors))):
            keys, found = keyed(spelt(name), settings), posterior.contrast(spelt(name))
            numbers = found.summary.set_axis(found.names)[["mean", "lower", "upper", "p_direction"]]
            rows += [(title, *label, *numbers.loc[f"{keys[b[0]]} - {keys[a[0]]}"]) for label, a, b in wanted]
    return pd.DataFrame(
        rows, columns=["quantity", *Label._fields, "difference", "lower", "upper", "direction"]
    )


def statistics(comparison: Comparison) -> pd.DataFrame:
    """Each model's row of sums, by name, from the lowest AIC up."""
    frame = comparison.to_frame().set_index("model", drop=False)
    return frame.iloc[np.argsort(frame["aic"].round(3).to_numpy(), kind="stable")]


def unit(analyses: Analyses) -> str:
    """What one fit is of, in the plural."""
    study, by = analyses.study, analyses.comparison.by
    if not study.participant:
        return "conditions"
    is_split = any(factor.within_participants for factor in study.factors if factor.column in by)
    return "participant-by-condition cells" if is_split else "participants"


def condition_sizes(analyses: Analyses, measures: Measures) -> np.ndarray:
    """How many participants each condition has."""
    return np.bincount(combinations(measures.table.cells, analyses.factors)[0])


def described_measure(analyses: Analyses, measures: Measures, name: str) -> pd.DataFrame:
    """For each condition the mean, n and `spread`: the SD over participants, or one observer's error."""
    codes, first = combinations(measures.table.cells, analyses.factors)
    rows = pd.Series(measures[name]).groupby(codes).agg(mean="mean", spread="std", n="count")
    if not analyses.study.participant:
        rows["spread"] = measures.values.get(f"{name}_se", np.nan)
    return rows.assign(condition=condition_names(measures.table.cells.iloc[first], analyses.factors))


def condition_names(cells: pd.DataFrame, columns: tuple[str, ...]) -> list[str]:
    """Each row's levels, as "deep" or "deep / short"."""
    rows = cells[list(columns)].itertuples(index=False) if columns else [()] * len(cells)
    return [" / ".join(map(str, row)) for row in rows]
