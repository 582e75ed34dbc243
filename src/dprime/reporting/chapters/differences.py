"""Tables of the differences between conditions."""

from dataclasses import replace

import pandas as pd

from dprime.errors import listing
from dprime.inference.differences import TEST_NAMES, Differences
from dprime.reporting.blocks import Block, Heading, Items, ReportTable

_HOLM = "Holm’s p"


def labelled(pairs: pd.DataFrame, numbers: pd.DataFrame) -> pd.DataFrame:
    """What is compared, and then the numbers."""
    compared, columns = pairs["level"] + " vs " + pairs["reference"], pairs["column"].unique()
    labels = [
        pairs["measure"].rename("quantity"),
        (pairs["column"] + ": " + compared).rename("comparison")
        if len(columns) > 1
        else compared.rename(columns[0]),
        *([pairs["at"]] if pairs["at"].ne("").any() else []),
    ]
    return pd.concat([*labels, numbers.rename(columns={"estimate": "difference"})], axis=1)


def tidy(numbers: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that a z or χ² test leaves empty, and with whole degrees of freedom as such."""
    dfs = numbers.filter(["df", "df1", "df2"]).round(6)
    whole = {name: "Int64" for name, df in dfs.items() if (df.dropna() % 1 == 0).all()}
    unused = [name for name, df in dfs.items() if df.isna().all()] + ["n"] * bool(numbers["n"].max() <= 1)
    return numbers.assign(**dfs).astype(whole).drop(columns=unused)


def _overall(overall: pd.DataFrame) -> ReportTable:
    is_f = (overall["test"] == "f").any()
    names = {"measure": "quantity", "statistic": "F" if is_f else "χ²", "df1": "df1" if is_f else "df"}
    note = "The degrees of freedom assume neither sphericity nor equal variances." * bool(is_f)
    frame = tidy(overall.drop(columns="test")).rename(columns=names)
    return ReportTable("overall-tests", "Overall tests of the conditions.", frame, note)


def _pairs(pairs: pd.DataFrame) -> ReportTable:
    several, between = (
        bool(pairs["measure"].duplicated().any()),
        bool((pairs["n"] != pairs["n_reference"]).any()),
    )
    wanted = ["estimate", "lower", "upper", "statistic", "df", "p", *["p_holm"] * several]
    names = {
        "statistic": "z" if pairs["df"].isna().all() else "t",
        "p_holm": _HOLM,
        "n_reference": "n, second",
    }
    frame = labelled(pairs, tidy(pairs[[*wanted, "n", *["n_reference"] * between]]).rename(columns=names))
    note = f"Two-sided: {listing(TEST_NAMES[test] for test in pairs['test'].unique())}."
    note += f" {_HOLM} allows for all pairs of a quantity; p and the intervals do not." * several
    caption = "Differences between conditions, the first minus the second, with 95% confidence intervals."
    return ReportTable("differences", caption, frame, note)


def difference_blocks(found: Differences | None, prefix: str = "") -> list[Block]:
    """The `prefix` tells these tables' names from those of other tests."""
    if found is None or found.pairs.empty:
        return []
    tables = [*([_overall(found.overall)] if len(found.overall) else []), _pairs(found.pairs)]
    return [
        Heading("Conditions compared"),
        *(replace(table, name=prefix + table.name) for table in tables),
        *([Items(found.notes, "remarks")] if found.notes else []),
    ]
