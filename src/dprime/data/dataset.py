"""Checked responses, as `read` returns them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dprime.data import summary
from dprime.data.account import Account
from dprime.data.tables.sheet import Sheet
from dprime.data.trials import Table, Trials
from dprime.result import Result, Section
from dprime.tasks.registry import task_for
from dprime.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Undecided:
    """The rows as they were found, kept until a model says which categories it has."""

    sheet: Sheet
    not_detection: str  # why they are no detection data, if they are not


@dataclass(frozen=True, eq=False, repr=False)
class Data(Trials, Result):
    """Responses sorted into categories, with the columns that describe them and an account of the reading."""

    undecided: Undecided | None = None  # never set on what `as_data` returns

    @classmethod
    def from_table(
        cls,
        table: Table,
        task: Task | Sequence[str],
        participant: str | None = None,
        account: Account | None = None,
    ) -> Data:
        """Data from counts that are known to be sound, of a task or of its categories."""
        cell, category = np.nonzero(table.counts)
        rows = table.cells.take(cell) if table.cells.shape[1] else pd.DataFrame(index=range(len(cell)))
        return cls(
            rows.reset_index(drop=True),
            category,
            np.asarray(table.counts[cell, category], np.int64),
            task if isinstance(task, Task) else task_for(task),
            participant if participant in rows.columns else None,
            account or Account(0, 0),
        )

    @property
    def scores(self) -> np.ndarray | None:
        """Each row's own value, where ratings are continuous and the categories are bins of them."""
        return self.confidence if self.task.is_rated else None

    def sections(self) -> list[Section]:
        return summary.sections(self, is_open=bool(self.undecided and self.undecided.not_detection))

    def to_frame(self) -> pd.DataFrame:
        """The count of each category, per participant."""
        return summary.count_frame(self)

    def to_dict(self) -> dict[str, Any]:
        return summary.document(self)
