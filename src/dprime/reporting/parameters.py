"""The parameters that a report quotes, under one name each, and their differences between conditions."""

from collections import defaultdict

import pandas as pd

from dprime.engine.calculus import symbols_in
from dprime.formulas.grouping import leading_parameters
from dprime.formulas.specification import Specification
from dprime.formulas.syntax import spelt
from dprime.inference.differences.conditions import LevelPair, comparisons
from dprime.inference.fits import Fits
from dprime.inference.posterior.grid import keyed
from dprime.inference.posterior.result import Posterior


def titles(specification: Specification) -> dict[str, str]:
    """By any of their names, parameters that are restricted to be equal have one title, such as "a = g"."""
    equal = defaultdict(list)
    for name, value in specification.values.items():
        equal[value if symbols_in([value]) else name].append(name)
    steps = {parameter.name: parameter.name for parameter in specification.free}
    return steps | {name: " = ".join(names) for names in equal.values() for name in names}


def leading_titles(specification: Specification) -> dict[str, str]:
    """Without the spacing of ratings. An order is estimated as steps, but its parameters are quoted."""
    leading, title = (
        {parameter.symbol for parameter in leading_parameters(specification)},
        titles(specification),
    )
    last = {title[name]: name for name, v in specification.values.items() if leading & set(symbols_in([v]))}
    return {name: title for title, name in last.items()}


def leading_estimates(fits: Fits) -> dict[int, str]:
    """Their columns among the estimates, with their titles."""
    title = leading_titles(fits.specification)
    parts = (name.partition("[") for name in fits.estimates.names)
    return {k: "".join([title[name], *rest]) for k, (name, *rest) in enumerate(parts) if name in title}


def posterior_differences(posterior: Posterior) -> pd.DataFrame:
    """Between the same conditions as the classical tests."""
    rows, dtypes = [], posterior.data.rows.dtypes
    for name, title in leading_titles(posterior.specification).items():
        settings = posterior.estimates(name).settings
        factors = {c: dtypes[c] for c in settings if isinstance(dtypes[c], pd.CategoricalDtype)}
        if wanted := list(comparisons(settings.astype(factors), list(factors))):
            keys, found = keyed(spelt(name), settings), posterior.contrast(spelt(name))
            numbers = found.summary.set_axis(found.names)[["mean", "lower", "upper", "p_direction"]]
            rows += [(title, *pair, *numbers.loc[f"{keys[b[0]]} - {keys[a[0]]}"]) for pair, a, b in wanted]
    return pd.DataFrame(
        rows, columns=["measure", *LevelPair._fields, "estimate", "lower", "upper", "direction"]
    )
