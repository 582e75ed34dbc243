"""How the data were read, and what became of every row."""

import pandas as pd

from dprime.data.account import counted
from dprime.data.summary import count_frame
from dprime.errors import listing
from dprime.reporting.blocks import Block, Chapter, Items, ReportTable
from dprime.reporting.result import Report


def _design(report: Report) -> list[str]:
    data, layout, found = report.data, report.layout, []
    for column in layout.factors:
        levels = data.locate([column])[0][column]
        kind = "within" if column in layout.within else "between"
        found.append(
            f'Condition: column "{column}", with the levels {listing(levels)}'
            + (f", {kind} participants." if layout.participant else ".")
        )
        if column in layout.base_rates:
            found[-1] += (
                " They differ in their share of signal trials, so the models let them move only the bias."
            )
        elif column in layout.biases:
            found[-1] += " The models let them move only the bias."
    if summed := data.summed_over([*layout.people, *layout.factors]):
        modelled = [c for c in summed if report.posterior and c in report.posterior.specification.columns]
        exception = f", except that the hierarchical fit models {listing(modelled)}" if modelled else ""
        found.append(f"Trials are summed over {listing(summed)}{exception}.")
    return found


def _counts(report: Report) -> ReportTable:
    data = report.data
    frame = count_frame(data, data.tabulate(report.layout.factors))
    width = data.ratings if (data.ratings or 0) > 2 else len(data.categories)
    columns, note = list(frame.columns), ""
    if data.ratings == 2:
        columns[-4:] = [name.replace("_", " ") for name in columns[-4:]]
    elif data.ratings:
        columns[-data.ratings :] = [str(rating) for rating in range(1, data.ratings + 1)]
        note = f"Ratings run from 1 (sure noise) to {data.ratings} (sure signal)."
    frame = frame.set_axis(columns, axis=1)
    frame.insert(frame.shape[1], "total", frame.iloc[:, -(width or 0) :].sum(axis=1), allow_duplicates=True)
    summed = ", summed over participants" if report.layout.participant else ""
    return ReportTable("counts", f"Counts of the {counted(data.trials, 'trial')}{summed}.", frame, note)


def chapter(report: Report) -> Chapter:
    account = report.data.account
    blocks: list[Block] = [Items((*account.sentences(), *_design(report)))]
    if account.left_out:
        rows = [("read", account.rows_read)]
        rows += [(f"left out, where {reason}", count) for reason, count in account.left_out.items()]
        frame = pd.DataFrame([*rows, ("used", account.rows_used)], columns=["rows", "number"])
        blocks.append(ReportTable("rows", "What became of the rows.", frame))
    return Chapter("data", "Data", (*blocks, _counts(report)))
