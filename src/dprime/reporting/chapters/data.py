"""How the data were read, and what became of every row."""

import pandas as pd

from dprime.data.account import counted
from dprime.data.study import BIAS
from dprime.data.summary import count_frame
from dprime.errors import listing
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Chapter, Items, ReportTable


def _design(analyses: Analyses) -> list[str]:
    data, study = analyses.data, analyses.study
    found = list(study.sentences())
    if rates := [c for c in study.columns(BIAS) if c not in data.columns(analyses.settings.bias_by)]:
        found.append(
            f"The levels of {listing(rates)} differ in their share of signal trials, so they were taken to "
            "move only the bias."
        )
    if summed := data.summed_over([*study.people, *study.columns()]):
        modelled = [c for c in summed if analyses.posterior and c in analyses.posterior.specification.columns]
        exception = f", except that the hierarchical fit models {listing(modelled)}" if modelled else ""
        found.append(f"Trials are summed over {listing(summed)}{exception}.")
    return found


def _counts(analyses: Analyses) -> ReportTable:
    data = analyses.data
    frame = count_frame(data, data.tabulate(analyses.factors))
    width = data.ratings if (data.ratings or 0) > 2 else len(data.categories)
    columns, note = list(frame.columns), ""
    if data.ratings == 2:
        columns[-4:] = [name.replace("_", " ") for name in columns[-4:]]
    elif data.ratings:
        columns[-data.ratings :] = [str(rating) for rating in range(1, data.ratings + 1)]
        note = f"Ratings run from 1 (sure noise) to {data.ratings} (sure signal)."
    frame = frame.set_axis(columns, axis=1)
    frame.insert(frame.shape[1], "total", frame.iloc[:, -(width or 0) :].sum(axis=1), allow_duplicates=True)
    summed = ", summed over participants" if analyses.study.participant else ""
    return ReportTable("counts", f"Counts of the {counted(data.trials, 'trial')}{summed}.", frame, note)


def chapter(analyses: Analyses) -> Chapter:
    account = analyses.data.account
    blocks: list[Block] = [Items((*account.sentences(), *_design(analyses)))]
    if account.left_out:
        rows = [("read", account.rows_read)]
        rows += [(f"left out, where {reason}", count) for reason, count in account.left_out.items()]
        frame = pd.DataFrame([*rows, ("used", account.rows_used)], columns=["rows", "number"])
        blocks.append(ReportTable("rows", "What became of the rows.", frame))
    return Chapter("data", "Data", (*blocks, _counts(analyses)))
