"""How the data were read, the study that they make, and what became of every row."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dprime.data.account import counted
from dprime.data.dataset import Data
from dprime.data.study import BIAS
from dprime.errors import listing
from dprime.inference.posterior.estimates import side_by_side
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Chapter, Items, ReportTable
from dprime.reporting.wording import class_name, scale_sentence

_MOST_CELLS = 60


def _design(analyses: Analyses) -> Iterator[str]:
    data, study, posterior = analyses.data, analyses.study, analyses.posterior
    yield from study.sentences()
    if rates := [c for c in study.columns(BIAS) if c not in data.columns(analyses.settings.bias_by)]:
        yield (
            f"The levels of {listing(rates)} differ in their share of signal trials, so they were taken to "
            "move only the bias."
        )
    if summed := data.summed_over([*study.people, *analyses.factors, *filter(None, [study.intensity])]):
        modelled = [c for c in summed if posterior and c in posterior.specification.columns]
        exception = f", except that the hierarchical fit models {listing(modelled)}" if modelled else ""
        yield f"Trials are summed over {listing(summed)}{exception}."


def count_table(data: Data, columns: Sequence[str]) -> pd.DataFrame:
    """In the data's own words, with a row for each class if they answer alike. A shared class stands once."""
    table, task = data.tabulate(columns), data.task
    labels, row = data.long_cells(table.cells)
    category = np.empty(len(labels), int)
    category[row] = np.arange(row.shape[1])
    labels, classes = labels.iloc[:, :-1].astype(object), np.array(task.class_of)[category]
    names = pd.Series([class_name(task, name) for name in classes])
    column, headings = pd.factorize(np.array(task.answer_of))
    has_rows = len(headings) < len(task.categories)
    if stimulus := [name for name in labels if data.account.roles.get(name) == "stimulus"]:
        labels = labels.fillna({stimulus[0]: names})
    elif has_rows:
        labels = side_by_side({}, labels, names.to_frame("class"))
    keys = labels.fillna("(shared)")
    line = keys.groupby([*keys, classes if has_rows else 0 * category], sort=False).ngroup().to_numpy()
    counts = np.zeros((line.max() + 1, len(headings)), np.int64)
    np.add.at(counts, (line[row], column[category[row]]), table.counts)
    numbers = pd.DataFrame(np.column_stack([counts, counts.sum(axis=1)]), columns=[*headings, "total"])
    is_possible = np.zeros(numbers.shape, bool)
    is_possible[line, column[category]] = is_possible[:, -1] = True
    numbers = numbers if is_possible.all() else numbers.astype("Int64").where(is_possible)
    firsts = keys.iloc[np.unique(line, return_index=True)[1]].reset_index(drop=True)
    is_used = task.has_roc | counts.any(axis=1)  # a condition need not have every other task's classes
    return pd.concat([firsts, numbers], axis=1)[is_used].reset_index(drop=True)


def _counts(analyses: Analyses) -> ReportTable:
    data = analyses.data
    summed = ", summed over participants" if analyses.study.participant else ""
    caption = f"Counts of each answer in the {counted(data.trials, 'trial')}{summed}."
    columns = [*analyses.factors, *filter(None, [analyses.study.intensity])]
    if len(data.locate(columns)[0]) > _MOST_CELLS:  # as where a staircase chose the intensities
        columns = list(analyses.factors)
    return ReportTable("counts", caption, count_table(data, columns), scale_sentence(data))


def chapter(analyses: Analyses) -> Chapter:
    account = analyses.data.account
    blocks: list[Block] = [Items((*account.sentences(), *_design(analyses)))]
    if account.left_out:
        rows = [("read", account.rows_read)]
        rows += [(f"left out, where {reason}", count) for reason, count in account.left_out.items()]
        frame = pd.DataFrame([*rows, ("used", account.rows_used)], columns=["rows", "number"])
        blocks.append(ReportTable("rows", "What became of the rows.", frame))
    return Chapter("data", "Data", (*blocks, _counts(analyses)))
