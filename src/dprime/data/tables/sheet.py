"""Rows as they were found, each knowing where it came from, so that an error can point at it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from dprime.data.tables.labels import coded
from dprime.data.tables.spelling import find_column
from dprime.errors import InputError, listing, option, unknown


@dataclass(frozen=True, eq=False)
class Sheet:
    frame: pd.DataFrame  # its index counts the rows of all parts, and survives leaving rows out
    parts: tuple[str, ...]  # the files' names
    starts: np.ndarray  # the index of each part's first row
    first_rows: np.ndarray  # that row's number, as a spreadsheet shows it
    lacking: dict[str, list[str]] = field(default_factory=dict)  # for a column, the parts without it
    repeated: tuple[str, ...] = ()  # names that head more than one column
    joined: dict[str, list[str]] = field(default_factory=dict)  # for a column, spellings read as others
    left_out: dict[str, int] = field(default_factory=dict)
    counts: tuple[str, ...] = ()  # the columns of counts, if the files' format says which they are
    # Codes are spelt as the column's labels are. Labels that took their codes' place are not listed.
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    declared_missing: dict[str, tuple[str, ...]] = field(default_factory=dict)  # they stay in the column
    notes: tuple[str, ...] = ()  # sentences on how the files were read
    weights: str | None = None  # the column that the format declares as frequency weights; not yet applied
    participant: str | None = None  # the column that was made from paths or from several columns
    paths: tuple[Path, ...] = ()  # the files read
    unread: dict[str, int] = field(default_factory=dict)  # not among the rows, as in {"hidden sheet": 1}
    without_trials: tuple[str, ...] = ()  # the parts that `skip_empty` would leave out
    ordered: tuple[str, ...] = ()  # the columns whose levels have a declared order
    factors: tuple[str, ...] = ()  # R's factors, whose labels are no quantities even if they are numbers

    @property
    def columns(self) -> list[str]:
        return self.frame.columns.tolist()

    def error(self, message: str, rows: np.ndarray | None = None) -> InputError:
        """An error about this sheet. "{rows}" in the message stands for the rows marked in `rows`."""
        if rows is not None:
            message = message.replace("{rows}", self.places(rows), 1)
        if len(self.parts) == 1 and self.parts[0]:
            return InputError(f"{self.parts[0]}: {message}")
        return InputError(message[0].upper() + message[1:])

    def places(self, rows: np.ndarray) -> str:
        index = self.frame.index[rows].to_numpy()
        shown = index[: 5 if len(index) > 6 else 6]
        part = np.searchsorted(self.starts, shown, side="right") - 1
        places = [str(number) for number in shown - self.starts[part] + self.first_rows[part]]
        if len(self.parts) > 1:
            places = [f"{place} of {self.parts[one]}" for place, one in zip(places, part, strict=True)]
        more = [f"{len(index) - len(shown):,} more"] if len(index) > len(shown) else []
        return f"row{'s' if len(index) > 1 else ''} {listing(places + more)}"

    def column(self, name: str) -> str:
        """The column that the user means, which every file must have exactly once."""
        found = find_column(name, self.columns)
        if found is None:
            raise self.error("t" + str(unknown("column", name, self.columns))[1:])
        if found in self.lacking:
            advice = "Rename the column there, or name only the files that belong together."
            if set(self.lacking[found]) <= set(self.without_trials):
                advice = f"To leave out files that hold no trials, pass {option('skip_empty', True)}."
            raise self.error(
                f'the files\' columns differ: "{found}" is not in {listing(self.lacking[found], 6)}. {advice}'
            )
        if found in self.repeated:
            raise self.error(f'more than one column is called "{found}". Rename all but one.')
        return found

    def labels(self, column: str) -> tuple[np.ndarray, list[str]]:
        """Each row's index into the column's labels, of which "" is the last if there are blanks."""
        if column not in self._labels:
            codes, labels = coded(self.frame[column])
            self._labels[column] = codes, labels if len(codes) and codes.min() < 0 else labels[:-1]
        return self._labels[column]

    @cached_property
    def _labels(self) -> dict[str, tuple[np.ndarray, list[str]]]:
        return {}

    def is_measured(self, column: str) -> bool:
        """Whether a column holds floats, having too many values for labels."""
        return not isinstance(self.frame[column].dtype, pd.CategoricalDtype)

    def levels(self, column: str) -> float:
        """At most how many labels a column has."""
        return np.inf if self.is_measured(column) else len(self.frame[column].dtype.categories)

    @property
    def bounds(self) -> np.ndarray:
        """Where each part's rows begin in the frame, and where the last end."""
        return np.append(np.searchsorted(self.frame.index, self.starts), len(self.frame))

    def without(self, rows: np.ndarray, reason: str) -> Sheet:
        """The sheet with the marked rows left out and counted."""
        if not rows.any():
            return self
        left_out = {**self.left_out, reason: self.left_out.get(reason, 0) + int(rows.sum())}
        if rows.all():
            reasons = listing(f"{number:,} where {why}" for why, number in left_out.items())
            raise self.error(f"no rows are left. Left out: {reasons}.")
        return replace(self, frame=self.frame[~rows], left_out=left_out)
