"""Simulated counts as a data frame of trials or of counts, laid out so that `read` needs no options."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from dprime.data.tables.labels import labelled
from dprime.data.trials import Table
from dprime.errors import InputError, listing, option
from dprime.tasks.task import Task

MAX_ROWS = 50_000_000


def with_blanks(task: Task, table: Table, blank: Mapping[str, Sequence[str]]) -> Table:
    """The trials of these classes have no value in these columns, and so cells of their own."""
    if not (columns := [column for column in table.cells if column in blank]):
        return table
    parts = [
        table.cells.assign(
            **{c: table.cells[c].mask(np.full(len(table.cells), name in blank[c])) for c in columns}
        )
        for name in task.classes
    ]
    cells = pd.concat(parts, ignore_index=True)
    cell = cells.groupby(list(cells), observed=True, dropna=False).ngroup().to_numpy()
    counts = np.zeros((cell.max() + 1, len(task.categories)), np.int64)
    np.add.at(counts, cell, np.concatenate([table.counts * task.in_classes([name]) for name in task.classes]))
    used = counts.any(axis=1)
    return Table(cells.take(np.unique(cell, return_index=True)[1][used]).reset_index(drop=True), counts[used])


def count_frame(task: Task, table: Table) -> pd.DataFrame:
    """Where there is an ROC, a row for each class that has trials."""
    if not task.has_roc:
        cell, columns = task.count_columns(table.counts)
        return _beside(table.cells.take(cell), columns)
    by_class = task.by_class(table.counts)
    cell, stimulus = np.nonzero(by_class.any(axis=2))
    names = [f"r{answer}" for answer in task.answers] if task.is_rated else ["said_no", "said_yes"]
    answers = dict(zip(names, by_class[cell, stimulus].T, strict=True))
    return _beside(table.cells.take(cell), {"stimulus": labelled(stimulus, task.classes), **answers})


def trial_frame(
    task: Task, table: Table, session: np.ndarray, generator: np.random.Generator
) -> pd.DataFrame:
    """A row for each trial. Those of cells with the same `session` are adjacent, and in random order."""
    counts = table.counts
    if (size := counts.sum()) > MAX_ROWS:
        raise InputError(
            f"{size:,} trials are more than the limit of {MAX_ROWS:,} rows. Ask for {option('counts', True)}."
        )
    by_session = np.argsort(session, kind="stable")
    entries = np.repeat(np.arange(counts.size), counts[by_session].ravel())
    ends = np.cumsum(np.bincount(session, counts.sum(axis=1))).astype(np.int64)
    for own in np.split(entries, ends[:-1]):
        generator.shuffle(own)
    cell, category = np.divmod(entries, counts.shape[1])
    responses = {
        name: codes if labels is None else labelled(codes, labels)
        for name, (codes, labels) in task.trial_columns(category).items()
    }
    return _beside(table.cells.take(by_session[cell]), responses)


def _beside(cells: pd.DataFrame, responses: Mapping[str, object]) -> pd.DataFrame:
    if taken := [name for name in responses if name in cells.columns]:
        raise InputError(
            f"The simulated responses need the column {listing(taken)}. Rename the design's own."
        )
    return pd.DataFrame({**{name: cells[name].array for name in cells}, **responses}, copy=False)
