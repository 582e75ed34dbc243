"""What a careful reader would point out in the counts. Nothing is dropped or flipped for it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dprime.data.account import InputFile
from dprime.data.trials import Table, Trials
from dprime.errors import listing, option
from dprime.tasks.measures.empirical import empirical_area

_CHANCE_BYTES = 200


def by_participant(data: Trials) -> Table:
    """The counts of each participant; pooled if there is no such column, or it has blanks."""
    named = data.participant is not None and not data.rows[data.participant].hasnans
    return data.tabulate([str(data.participant)] if named else [])


def findings(data: Trials) -> tuple[str, ...]:
    """Sentences about reversed scales, participants below chance or with one answer only, and the like."""
    found = [*data.account.warnings, *_copies(data.account.files)]
    if data.participant is not None and data.rows[data.participant].hasnans:
        blank = int(data.count[data.rows[data.participant].isna().to_numpy()].sum())
        found.append(f'Column "{data.participant}" names no participant for {blank:,} trials.')
    elif data.participant and 0 < data.rows[data.participant].nunique() == 1 < len(data.account.files):
        found.append(
            f'All {len(data.account.files)} files name the same participant in column "{data.participant}". '
            f"If each file is another person, pass {option('participant', 'file')}."
        )
    if not data.task.has_roc:
        found += data.task.findings(data.tabulate(data.study.columns()).counts)
        return tuple(found)
    table = by_participant(data)
    counts = data.task.by_class(table.counts)
    found += _about_all(counts.sum(axis=0), data)
    people = [str(name) for name in table.cells.iloc[:, 0]] if len(counts) > 1 else [""]
    for marked, one, several in _about_each(counts):
        named = [people[place] for place in np.flatnonzero(marked)]
        if len(counts) == 1 and named:
            found.append(f"The observer {one}.")
        elif named:
            found.append(
                f"Participant{'s' * (len(named) > 1)} {listing(named)} {several if len(named) > 1 else one}."
            )
    return tuple(found)


def _copies(files: Sequence[InputFile]) -> list[str]:
    """Files that are alike byte for byte. Short ones, such as a row of counts, can be so by chance."""
    sizes = Counter(file.size for file in files)
    alike: dict[str, list[str]] = defaultdict(list)
    for file in files:
        if file.size > _CHANCE_BYTES and sizes[file.size] > 1 and file.sha256:
            alike[file.sha256].append(Path(file.path).name)
    copies = [names for names in alike.values() if len(names) > 1]
    return [f"The files {listing(names, 6)} are identical, and all were used." for names in copies[:5]]


def _about_all(counts: np.ndarray, data: Trials) -> list[str]:
    found = []
    area = empirical_area(*counts)
    if area < 0.5:
        ways = f"{option('scale' if data.task.is_rated else 'yes')} or {option('signal')}"
        advice = f" If so, state it with {ways}." if data.account.rows_read else ""
        what = "Is the scale reversed?" if counts.shape[1] > 2 else "Are the answers reversed?"
        found.append(f"Performance is below chance (area {area:.3f}). {what} Nothing was flipped.{advice}")
    unused = np.flatnonzero(~counts.any(axis=0))
    if len(unused) and counts.shape[1] > 2:
        points = [data.task.answers[place] for place in unused]
        found.append(f"No trial has the rating {listing(points)}, which keeps its place on the scale.")
    return found


def _about_each(counts: np.ndarray) -> list[tuple[np.ndarray, str, str]]:
    noise, signal = counts[:, 0], counts[:, 1]
    area = empirical_area(noise, signal)
    one_answer = (counts.any(axis=1).sum(axis=1) == 1) & (counts.sum(axis=(1, 2)) > 1)
    below = (area < 0.5) & (len(counts) > 1)
    return [
        (noise.sum(axis=1) == 0, "has no noise trials", "have no noise trials"),
        (signal.sum(axis=1) == 0, "has no signal trials", "have no signal trials"),
        (one_answer, "gave one answer only", "gave one answer only"),
        (
            below,
            "is below chance, perhaps with keys reversed",
            "are below chance, perhaps with keys reversed",
        ),
        (area == 1, "told the classes apart without error", "told the classes apart without error"),
    ]
