"""Classical measures, and their differences between conditions."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from dprime.errors import listing
from dprime.inference.measures import Measures
from dprime.inference.measures.contrasts import RATES
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Chapter, Figure, Heading, Items, ReportTable
from dprime.reporting.chapters.differences import difference_blocks, tidy
from dprime.reporting.readers import is_reader_study
from dprime.reporting.wording import number

_MOST_COLUMNS = 6
_MOST_NAMED = 2
_MOST_ROWS = 120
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
    meanings = {**_MEANINGS, **measures.data.task.measure_meanings}
    if is_reader_study(measures.data):  # where sensitivity is the hit rate
        meanings = {name: text.replace("sensitivity", "discriminability") for name, text in meanings.items()}
    return {
        name: f"{symbol}, {meanings[name]}" if name in meanings else symbol
        for name, symbol in measures.quantities.items()
    }


def _of_one_table(measures: Measures) -> ReportTable:
    frame = measures.sections()[-1].table
    assert frame is not None
    frame = frame.assign(measure=list(_titles(measures).values())).rename(
        columns={"value": "estimate", "se": "SE"}
    )
    return ReportTable("measures", "Classical measures, with standard errors and 95% intervals.", frame)


def _summary(measures: Measures) -> pd.DataFrame:
    return measures.summary().replace({"measure": _titles(measures)}).rename(columns={"sd": "SD"})


def _over_participants(measures: Measures) -> ReportTable:
    note = "n counts those who have a value."
    return ReportTable("measures", "Classical measures over participants.", _summary(measures), note)


def _by_condition(analyses: Analyses, measures: Measures) -> ReportTable:
    """Conditions are columns while they fit the page, and beyond that rows, with the key measures only."""
    described, has_people = analyses.described, analyses.is_individual
    conditions, sizes = (
        next(iter(described.values()))["condition"],
        np.max([rows["n"] for rows in described.values()], axis=0),
    )
    shown = _titles(measures) if len(conditions) <= _MOST_COLUMNS / 2 else measures.quantities
    shown = {name: title for name, title in shown.items() if described[name]["n"].any()}
    if len(conditions) > _MOST_COLUMNS:
        wanted = ("hit_rate", "false_alarm_rate", *analyses.key_measures)
        shown = {name: symbol for name, symbol in shown.items() if name in wanted}
    texts = [
        [
            number(row.mean, decimals) + f" ({number(row.spread, decimals)})" * bool(np.isfinite(row.spread))
            for row in described[name].itertuples()
        ]
        for name, decimals in zip(shown, map(analyses.decimals, shown), strict=True)
    ]
    if len(conditions) > _MOST_COLUMNS:
        header, lines = [" / ".join(analyses.factors), *shown.values()], zip(conditions, *texts, strict=True)
    else:
        header, lines = ["measure", *conditions], zip(shown.values(), *zip(*texts, strict=True), strict=True)
    frame, note = _summary(measures), ""
    if has_people:
        fewer = [name for name in shown if (described[name]["n"] < sizes).any()]
        counts = [
            f"for {measures.symbols[name]}, {', '.join(map(str, described[name]['n']))}" for name in fewer
        ]
        note = f"n by condition is {'; '.join([', '.join(map(str, sizes)), *counts])}."
    else:
        errors = pd.concat(rows["spread"] for rows in described.values())
        frame = frame.assign(SD=errors).drop(columns="n").rename(columns={"mean": "estimate", "SD": "SE"})
    what = "mean (SD) over participants" if has_people else "estimate (SE)"
    caption = f"Classical measures by {listing(analyses.factors)}: {what}."
    return ReportTable(
        "measures", caption, frame, note, "figures", packed=pd.DataFrame(lines, columns=header)
    )


def _accuracy(analyses: Analyses, measures: Measures, means: pd.DataFrame) -> Iterator[ReportTable]:
    """The tables that a reader study publishes."""
    names = {"measure": "quantity", "condition": " / ".join(analyses.factors), "se": "SE"}
    frame = tidy(means).drop(columns=[] if analyses.factors else "condition").rename(columns=names)
    what = "Mean accuracy over participants" if analyses.is_individual else "Accuracy"
    yield ReportTable("accuracy", f"{what}, with standard errors and 95% confidence intervals.", frame)
    if analyses.is_individual:
        own = {symbol: measures[RATES.get(name, name)] for name, symbol in analyses.key_measures.items()}
        own |= {"specificity": 1 - own["specificity"]} if "specificity" in own else {}
        frame = pd.concat([measures.table.cells, pd.DataFrame(own)], axis=1)
        yield ReportTable("readers", "Each participant’s accuracy.", frame, shown=len(frame) <= _MOST_ROWS)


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


def figures(analyses: Analyses, measures: Measures) -> Iterator[Figure]:
    if len(measures) > 1 and (shown := [RATES.get(name, name) for name in analyses.key_measures]):
        draw = partial(measures.plot, "measures", measures=shown)
        who = "Each participant’s" if analyses.is_individual else "The"
        by = f" by {listing(analyses.factors)}" if analyses.factors else ""
        note = "These intervals take the items as fixed." * bool(
            analyses.is_individual and analyses.study.item
        )
        yield Figure("measures", f"{who} main measures{by}.", draw, note)


def chapter(analyses: Analyses) -> Chapter | None:
    if (measures := analyses.measures) is None:
        return None
    if analyses.factors:
        blocks: list[Block] = [_by_condition(analyses, measures)]
    else:
        blocks = [_over_participants(measures) if analyses.is_individual else _of_one_table(measures)]
    if len(measures.p_values) and not analyses.is_individual:
        frame = pd.concat([measures.table.cells, measures.p_values], axis=1)
        blocks.append(ReportTable("tests", "The task’s own tests.", frame))
    blocks.append(Items((" ".join(measures.methods()), *_remarks(measures)), "remarks"))
    blocks += figures(analyses, measures)
    found = analyses.differences
    if found is None or not analyses.is_reader_study:
        return Chapter("measures", "Classical measures", (*blocks, *difference_blocks(found)))
    first, *others = _accuracy(analyses, measures, found.means)
    blocks = [first, *difference_blocks(found), *others, Heading("All classical measures"), *blocks]
    return Chapter("measures", "Accuracy", tuple(blocks))
