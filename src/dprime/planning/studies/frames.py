"""Simulated counts as a data frame of trials or of counts, laid out so that `read` needs no options."""

import numpy as np
import pandas as pd

from dprime.data.counting.matching import ACCURACY
from dprime.data.tables.labels import labelled
from dprime.errors import InputError, listing
from dprime.models.definition import CLASSES, Definition

MAX_ROWS = 50_000_000


def count_frame(definition: Definition, cells: pd.DataFrame, counts: np.ndarray) -> pd.DataFrame:
    """A column for each rating and a row for each class; for other models, a column for each category."""
    if not definition.ratings:
        return _beside(cells, dict(zip(definition.categories, counts.T, strict=True)))
    rows = counts.reshape(-1, definition.ratings)
    cell, stimulus = np.divmod(np.flatnonzero(rows.any(axis=1)), 2)
    names = (
        ["said_no", "said_yes"] if definition.ratings == 2 else [f"r{k + 1}" for k in range(rows.shape[1])]
    )
    answers = dict(zip(names, rows[2 * cell + stimulus].T, strict=True))
    return _beside(cells.take(cell), {"stimulus": labelled(stimulus, CLASSES), **answers})


def trial_frame(
    definition: Definition,
    cells: pd.DataFrame,
    counts: np.ndarray,
    session: np.ndarray,
    generator: np.random.Generator,
) -> pd.DataFrame:
    """A row for each trial. Those of cells with the same `session` are adjacent, and in random order."""
    if (size := counts.sum()) > MAX_ROWS:
        raise InputError(f"{size:,} trials are more than the limit of {MAX_ROWS:,} rows. Ask for --counts.")
    by_session = np.argsort(session, kind="stable")
    entries = np.repeat(np.arange(counts.size), counts[by_session].ravel())
    ends = np.cumsum(np.bincount(session, counts.sum(axis=1))).astype(np.int64)
    for own in np.split(entries, ends[:-1]):
        generator.shuffle(own)
    cell, category = np.divmod(entries, counts.shape[1])
    rows = cells.take(by_session[cell])
    if definition.categories == ACCURACY:
        return _beside(rows, {"correct": 1 - category})
    if not definition.ratings:
        return _beside(rows, {"category": labelled(category, definition.categories)})
    stimulus, rating = np.divmod(category, definition.ratings)
    answers = (
        {"rating": rating + 1} if definition.ratings > 2 else {"response": labelled(rating, ("no", "yes"))}
    )
    return _beside(rows, {"stimulus": labelled(stimulus, CLASSES), **answers})


def _beside(cells: pd.DataFrame, responses: dict[str, object]) -> pd.DataFrame:
    if taken := [name for name in responses if name in cells.columns]:
        raise InputError(
            f"The simulated responses need the column {listing(taken)}. Rename the design's own."
        )
    return pd.DataFrame({name: cells[name].array for name in cells} | responses, copy=False)
