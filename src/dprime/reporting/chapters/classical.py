"""Classical measures, and their differences between conditions."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from dprime.errors import listing
from dprime.inference.measures import Measures
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Chapter, Figure, Heading, Items, ReportTable
from dprime.reporting.differences import labelled
from dprime.reporting.findings import (
    classical_differences,
    condition_sizes,
    described_measure,
    key_measures,
)
from dprime.reporting.wording import number

_MOST_COLUMNS = 6
_MOST_NAMED = 2
_MEANINGS = {
    "hit_rate": "hit rate",
    "false_alarm_rate": "false-alarm rate",
    "dprime": "sensitivity",
    "c": "criterion",
    "c_prime": "relative criterion",
    "beta": "likelihood ratio",
    "a_prime": "nonparametric sensitivity",
    "b_double_prime": "nonparametric bias",
    "pr": "two-threshold sensitivity",
    "br": "two-threshold bias",
    "auc": "under the empirical ROC",
    "d_a": "unequal-variance sensitivity",
    "a_z": "binormal area",
    "sdratio": "signal SD over noise SD",
}


def _titles(measures: Measures) -> dict[str, str]:
    return {
        name: f"{symbol}, {_MEANINGS[name]}" if name in _MEANINGS else symbol
        for name, symbol in measures.symbols.items()
    }


def _of_one_table(measures: Measures) -> ReportTable:
    parts = {"estimate": "", "SE": "_se", "lower": "_lower", "upper": "_upper"}
    columns = {
        title: [measures.values.get(name + end, [float("nan")])[0] for name in measures.symbols]
        for title, end in parts.items()
    }
    frame = pd.DataFrame({"measure": list(_titles(measures).values()), **columns})
    return ReportTable("measures", "Classical measures, with standard errors and 95% intervals.", frame)


def _over_participants(measures: Measures) -> ReportTable:
    frame = measures.summary().replace({"measure": _titles(measures)}).rename(columns={"sd": "SD"})
    return ReportTable(
        "measures", "Classical measures over participants.", frame, "n counts those who have a value."
    )


def _by_condition(analyses: Analyses, measures: Measures) -> ReportTable:
    """Conditions are columns while they fit the page, and beyond that rows, with the key measures only."""
    study, sizes = analyses.study, condition_sizes(analyses, measures)
    shown = _titles(measures) if len(sizes) <= _MOST_COLUMNS / 2 else measures.symbols
    if len(sizes) > _MOST_COLUMNS:
        wanted = ("hit_rate", "false_alarm_rate", *key_measures(analyses, measures))
        shown = {name: symbol for name, symbol in shown.items() if name in wanted}
    texts, incomplete = [], []
    for name in shown:
        rows = described_measure(analyses, measures, name)
        texts.append(
            [
                number(row.mean) + f" ({number(row.spread)})" * bool(np.isfinite(row.spread))
                for row in rows.itertuples()
            ]
        )
        if study.participant and (rows["n"] < sizes).any():
            incomplete.append(f"{measures.symbols[name]} {', '.join(map(str, rows['n']))}")
    conditions = list(rows["condition"])
    if len(sizes) > _MOST_COLUMNS:
        header, lines = [" / ".join(study.columns()), *shown.values()], zip(conditions, *texts, strict=True)
    else:
        header, lines = ["measure", *conditions], zip(shown.values(), *zip(*texts, strict=True), strict=True)
    what = "mean (SD) over participants" if study.participant else "estimate (SE)"
    note = f"Where some participants have no value, n by condition is: {'; '.join(incomplete)}." * bool(
        incomplete
    )
    caption = f"Classical measures by {listing(study.columns())}: {what}."
    return ReportTable("measures", caption, pd.DataFrame(lines, columns=header), note, "figures")


def _remarks(measures: Measures) -> Iterator[str]:
    """Notes that concern the same tables stand together. Each table's own are in participant-measures.csv."""
    concerned, together = defaultdict(list), defaultdict(list)
    for row, notes in enumerate(measures.notes):
        for note in notes:
            concerned[note].append(row)
    for note, rows in concerned.items():
        together[tuple(rows)].append(note)
    for shared, texts in sorted(together.items(), key=lambda entry: -len(entry[0])):
        if len(shared) == len(measures):
            yield " ".join(texts)
        elif len(shared) > _MOST_NAMED:
            yield f"In {len(shared):,} of {len(measures):,} tables: {' '.join(texts)}"
        else:
            labels = (
                " at ".join(f"{c} {value}" for c, value in measures.labels[row].items()) for row in shared
            )
            yield f"For {listing(labels)}: {' '.join(texts)}"


def difference_blocks(analyses: Analyses) -> list[Block]:
    found, study = classical_differences(analyses), analyses.study
    if found is None or found.empty:
        return []
    numbers = found[["difference", "lower", "upper", "statistic", "df", "p"]]
    if not study.participant:
        numbers, tests = (
            numbers.drop(columns="df").rename(columns={"statistic": "z"}),
            "z tests from the standard errors",
        )
    else:
        whole = (numbers["df"].dropna() % 1 == 0).all()
        numbers = numbers.astype({"df": "Int64"} if whole else {}).rename(columns={"statistic": "t"})
        kinds = {
            "paired t tests" if study.factor(c).within_participants else "Welch’s t tests": None
            for c in found["column"]
        }
        tests = listing(kinds)
    note = f"Two-sided {tests}, not adjusted for their number."
    caption = "Differences between conditions, the first minus the second, with 95% confidence intervals."
    return [
        Heading("Conditions compared"),
        ReportTable("differences", caption, labelled(found, numbers), note),
    ]


def chapter(analyses: Analyses) -> Chapter | None:
    if (measures := analyses.measures) is None:
        return None
    if analyses.factors:
        blocks: list[Block] = [_by_condition(analyses, measures)]
    else:
        blocks = [_over_participants(measures) if analyses.study.participant else _of_one_table(measures)]
    blocks.append(Items((" ".join(measures.methods()), *_remarks(measures)), "remarks"))
    if len(measures) > 1 and (shown := list(key_measures(analyses, measures))):
        draw = partial(measures.plot, "measures", measures=shown)
        who = "Each participant’s" if analyses.study.participant else "The"
        by = f" by {listing(analyses.factors)}" if analyses.factors else ""
        blocks.append(Figure("measures", f"{who} main measures{by}.", draw))
    return Chapter("measures", "Classical measures", (*blocks, *difference_blocks(analyses)))
