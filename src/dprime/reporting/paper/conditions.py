"""Values and differences in several conditions, as far as a paragraph has room for them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from dprime.data.study import Study
from dprime.data.tables.labels import values_of
from dprime.errors import listing
from dprime.inference.differences import Differences
from dprime.inference.differences.conditions import LevelPair
from dprime.reporting.analyses import ALPHA
from dprime.reporting.wording import degrees, estimate, number, probability, series, spoken

_MOST_QUOTED = 6


def across(values: list[str], means: pd.Series, names: list[str], columns: tuple[str, ...]) -> Markup:
    """Each condition's value; of many, the lowest and the highest."""
    if not columns:
        return Markup("was {}").format(values[0])
    by = f", by {listing(columns)}," if len(columns) > 1 else ""
    if not by:  # a bare number would not read as a level
        names = [name if name[:1].isalpha() else f"{columns[0]} {name}" for name in names]
    parts = [Markup("{} for {}").format(*pair) for pair in zip(values, names, strict=True)]
    if len(parts) > _MOST_QUOTED and means.notna().any():
        return Markup("ranged{} from {} to {}").format(
            by, parts[np.nanargmin(means)], parts[np.nanargmax(means)]
        )
    return Markup("was{} {}").format(by, series(parts))


def pair_sentences(
    pairs: pd.DataFrame, is_clear: pd.Series, clear: str, subject: str, numbers: Callable[[Any], str]
) -> Iterator[Markup]:
    """All of a few pairs. Of many: along one numeric factor each against the first, or else the clear ones.

    `clear` says what `is_clear` marks, and `numbers` writes out a row.
    """
    if len(pairs) > _MOST_QUOTED:
        tally = Markup("Of the {:,} pairwise differences in {}, {:,} had {}")
        tally = tally.format(len(pairs), subject, is_clear.sum(), clear)
        with_first = pairs["reference"] == pairs["reference"].iloc[0]
        is_graded = pairs["column"].nunique() == 1 and np.isfinite(values_of(pairs["level"].tolist())).all()
        if is_graded and with_first.sum() <= _MOST_QUOTED:
            pairs = pairs[with_first]
        else:
            pairs = pairs.loc[pairs["estimate"][is_clear].abs().nlargest(_MOST_QUOTED).index].sort_index()
            tally += "; the largest follow" * bool(is_clear.sum() > len(pairs))
        yield tally + "."
    parts = [
        Markup("{} {} minus {}{} was {}").format(
            row.column, row.level, row.reference, f" at {row.at}" * bool(row.at), numbers(row)
        )
        for row in pairs.dropna(subset="lower").itertuples()
    ]
    if parts:
        yield Markup("In {}, {}.").format(subject, Markup("; ").join(parts))


def _test(letter: str, dfs: list[float], statistic: float, p: float) -> Markup:
    df = f"({', '.join(map(degrees, dfs))})" if dfs else ""
    return Markup("<i>{}</i>{} = {}, <i>p</i> {}").format(letter, df, number(statistic), probability(p))


def _reportable(tests: pd.DataFrame, symbol: str, alike: list[str]) -> pd.DataFrame:
    """A quantity's tests, without those on a remnant of the participants that other quantities have."""
    is_remnant = 2 * tests["n"] < tests.groupby(alike)["n"].transform("max")
    return tests[(tests["measure"] == symbol) & ~is_remnant].dropna(subset="p")


def overall_sentences(found: Differences, symbol: str) -> Iterator[Markup]:
    parts = [
        Markup("{} gave {}{}").format(
            row.effect,
            _test("χ²", [row.df1], row.statistic, row.p)
            if np.isnan(row.df2)
            else _test("F", [row.df1, row.df2], row.statistic, row.p),
            Markup(" (<i>n</i> = {})").format(row.n) * (row.n > 1),
        )
        for row in _reportable(found.overall, symbol, ["effect"]).itertuples()
    ]
    if parts:
        text = Markup("In the overall test{} of {}, {}.")
        yield text.format("s" * (len(parts) > 1), spoken(symbol), Markup("; ").join(parts))


def tested_pairs(found: Differences, symbol: str, study: Study, least: int = 2) -> Iterator[Markup]:
    pairs = _reportable(found.pairs, symbol, list(LevelPair._fields))
    holm = Markup("Holm-adjusted <i>p</i>")

    def numbers(row: Any) -> Markup:
        test = _test(*(("z", []) if np.isnan(row.df) else ("t", [row.df])), row.statistic, row.p)
        groups = "" if study.factor(row.column).within_participants else f" and {row.n_reference}"
        details = [Markup("<i>n</i> = {}{}").format(row.n, groups)] * (row.n > 1)
        details += [Markup("{} {}").format(holm, probability(row.p_holm))] * (len(pairs) > 1)
        return Markup("{}, {}{}").format(
            estimate(row.estimate, row.lower, row.upper, ", 95% CI ", least),
            test,
            Markup(" ({})").format(Markup(", ").join(details)) if details else "",
        )

    if len(pairs):
        clear = Markup("a {} below {}").format(holm, str(ALPHA).removeprefix("0"))
        yield from pair_sentences(pairs, pairs["p_holm"] < ALPHA, clear, spoken(symbol), numbers)
