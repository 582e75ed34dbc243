"""How data describe themselves: the reading, the count table and the findings."""

from __future__ import annotations

from typing import Any

import pandas as pd

from dprime.data.account import counted
from dprime.data.findings import by_participant, findings
from dprime.data.pooling import base_rates, likely_conditions
from dprime.data.roles import with_study
from dprime.data.study import Study
from dprime.data.trials import Table, Trials
from dprime.errors import listing, option
from dprime.result import Section

_MOST_ROWS = 60


def count_frame(data: Trials, table: Table | None = None) -> pd.DataFrame:
    """A table's counts, per participant by default, in a layout that `read` takes back."""
    table = by_participant(data) if table is None else table
    cell, columns = data.task.count_columns(table.counts)
    cells = table.cells.drop(columns=list(columns), errors="ignore")
    return pd.concat([cells.iloc[cell].reset_index(drop=True), pd.DataFrame(columns)], axis=1)


def _remarks(data: Trials) -> tuple[str, ...]:
    rates = base_rates(data, [*by_participant(data).cells, *data.study.columns()])
    return findings(data) + (
        () if rates is None else (f"{rates[1]} Analyse it with {option('bias_by', rates[0])}.",)
    )


def _study(data: Trials) -> Study:
    return (
        data.study
        if data.study.factors
        else with_study(data, likely_conditions(data, besides=["file"])).study
    )


def sections(data: Trials, *, is_open: bool) -> list[Section]:
    """`is_open` says that the reading stands only until a model names its categories."""
    text = list(data.account.sentences())
    if is_open and not data.task.usual_rivals:
        text.append(
            "These are not signal and noise trials. A model with categories of its own will pick its columns."
        )
    study = _study(data)
    text += study.sentences()
    if others := [name for name in data.rows if name not in (data.participant, study.item, *study.columns())]:
        text.append(f"Other columns: {listing(others)}.")
    parts = [
        Section("Data", _remarks(data), tuple(text)),
        Section(
            f"Counts of {'all ' * (data.trials > 1)}{counted(data.trials, 'trial')}",
            table=count_frame(data, data.tabulate()),
        ),
    ]
    table = by_participant(data)
    if len(table.cells) > 1:
        frame = count_frame(data, table)
        cut = f"The first {_MOST_ROWS} of {len(frame):,} rows. --json, -o counts.csv and to_frame() give all."
        parts.append(
            Section(
                "Counts per participant",
                text=(cut,) * (len(frame) > _MOST_ROWS),
                table=frame.head(_MOST_ROWS),
            )
        )
    return parts


def document(data: Trials) -> dict[str, Any]:
    table = by_participant(data)
    groups = table.cells.astype(str).to_dict("records") or [{}]
    return {
        "data": data.account.to_dict(),
        "trials": data.trials,
        "ratings": len(data.task.answers) if data.task.has_roc else None,
        "participant": data.participant,
        "study": _study(data).to_dict(),
        "columns": data.rows.columns.tolist(),
        "categories": list(data.categories),
        "counts": table.counts.sum(axis=0).tolist(),
        "participants": [
            {"group": group, "counts": counts}
            for group, counts in zip(groups, table.counts.tolist(), strict=True)
        ],
        "findings": list(_remarks(data)),
    }
