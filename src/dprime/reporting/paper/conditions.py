"""Values and differences in several conditions, as far as a paragraph has room for them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from dprime.reporting.wording import series

_MOST_QUOTED = 5


def across(values: list[str], means: pd.Series, names: list[str], columns: tuple[str, ...]) -> Markup:
    """Each condition's value; of many, the lowest and the highest."""
    title = " / ".join(columns)
    if not columns:
        return Markup("was {}").format(values[0])
    if len(values) > _MOST_QUOTED:
        low, high = np.nanargmin(means), np.nanargmax(means)
        text = Markup("ranged from {} for {} {} to {} for {}")
        return text.format(values[low], title, names[low], values[high], names[high])
    names = [f"{title} {names[0]}", *names[1:]]
    return Markup("was {}").format(
        series([Markup("{} for {}").format(*pair) for pair in zip(values, names, strict=True)])
    )


def quoted(found: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The differences that a paragraph has room for: of many levels, the last against the first."""
    found = found.dropna(subset="lower")
    for column, own in found.groupby("column", sort=False):
        for at, rows in own.groupby("at", sort=False) if own["at"].nunique() <= 2 else ():
            reference = rows["reference"].iloc[0]
            level = rows["level"].unique()[-1]
            where = f" at {at}" if at else ""
            yield (
                f"{column} {level} minus {reference}{where}",
                rows[(rows["level"] == level) & (rows["reference"] == reference)],
            )
