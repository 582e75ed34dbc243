"""The result of maximum-likelihood fitting: one fit for each group."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.trials import Table
from dprime.formulas.specification import Specification
from dprime.inference.ml.chi_square import upper_tail
from dprime.inference.ml.estimates import Estimates
from dprime.inference.ml.notes import BELOW_CHANCE
from dprime.inference.setup import describe_input, input_document
from dprime.models.model import Model
from dprime.models.multinomial import log_coefficient, tree_totals
from dprime.result import Result, Section

_STATISTICS = {
    "loglik": "log-lik",
    "kernel": "kernel",
    "g2": "G²",
    "df": "df",
    "p": "p",
    "aic": "AIC",
    "bic": "BIC",
}
_MOST_NOTES = 12
_MOST_CELLS = 12
_SPARSE = 5  # mean trials per category below which χ² is a poor guide to G²


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Result):
    """Arrays have an entry for each row of `groups`; `group` and `probabilities` follow `table`."""

    specification: Specification
    data: Data
    by: tuple[str, ...]
    table: Table
    group: np.ndarray
    estimates: Estimates
    thresholds: Estimates
    status: tuple[str, ...]
    notes: tuple[tuple[str, ...], ...]
    probabilities: np.ndarray
    kernel: np.ndarray
    g2: np.ndarray
    df: np.ndarray
    n_parameters: np.ndarray
    intervals: str
    level: float
    seconds: Mapping[str, float]

    @property
    def model(self) -> Model:
        return self.specification.model

    def __len__(self) -> int:
        return len(self.status)

    @cached_property
    def groups(self) -> pd.DataFrame:
        first = np.unique(self.group, return_index=True)[1]
        return self.table.cells[list(self.by)].iloc[first].reset_index(drop=True)

    @cached_property
    def labels(self) -> list[dict[str, Any]]:
        """Each group's values of the `by` columns."""
        return self.groups.to_dict("records") if self.by else [{}]

    @cached_property
    def trials(self) -> np.ndarray:
        return np.bincount(self.group, self.table.counts.sum(axis=1)).astype(np.int64)

    @cached_property
    def loglik(self) -> np.ndarray:
        return self.kernel + np.bincount(
            self.group, log_coefficient(self.model.definition, self.table.counts)
        )

    @property
    def p(self) -> np.ndarray:
        return upper_tail(self.g2, self.df)

    @property
    def failed(self) -> np.ndarray:
        return np.array(self.status) == "not_converged"

    @property
    def aic(self) -> np.ndarray:
        return 2 * self.n_parameters - 2 * self.kernel

    @property
    def bic(self) -> np.ndarray:
        return self.n_parameters * np.log(self.trials) - 2 * self.kernel

    @cached_property
    def tree_trials(self) -> np.ndarray:
        """The number of trials of each category's class or tree, shaped like `table.counts`."""
        definition = self.model.definition
        return tree_totals(definition, self.table.counts)[:, list(definition.tree_of_category)]

    @cached_property
    def expected(self) -> np.ndarray:
        """Expected counts, shaped like `table.counts`."""
        return np.where(self.tree_trials > 0, self.tree_trials * np.maximum(self.probabilities, 0), 0)

    @property
    def is_sparse(self) -> bool:
        """Whether there are too few trials for χ² to be a good guide to G²."""
        filled = self.expected[self.expected > 0]
        return bool(self.df.any() and filled.size and filled.mean() < _SPARSE)

    def to_frame(self) -> pd.DataFrame:
        """One row per fit: its status, each estimate with its error and interval, and the statistics."""
        columns: dict[str, Any] = {"status": self.status}
        for k, name in enumerate(self.estimates.names):
            columns[name] = self.estimates.value[:, k]
            columns |= {
                f"{name}_{part}": getattr(self.estimates, part)[:, k] for part in ("se", "lower", "upper")
            }
        columns |= dict(zip(self.thresholds.names, self.thresholds.value.T, strict=True))
        statistics = {name: getattr(self, name) for name in (*_STATISTICS, "trials")}
        statistics["notes"] = [" ".join(notes) for notes in self.notes]
        return pd.concat([self.groups, pd.DataFrame(columns), pd.DataFrame(statistics)], axis=1)

    def counts(self) -> pd.DataFrame:
        """Observed beside expected counts: one row for each category of each cell."""
        labels, row = self.data.long_cells(self.table.cells)
        observed, expected = (
            np.bincount(row.ravel(), part.ravel()) for part in (self.table.counts, self.expected)
        )
        return pd.concat(
            [labels, pd.DataFrame({"observed": observed.astype(np.int64), "expected": expected})], axis=1
        )

    def to_dict(self) -> dict[str, Any]:
        statistics = {name: getattr(self, name).tolist() for name in (*_STATISTICS, "trials", "n_parameters")}
        cells = np.split(np.arange(len(self.group)), np.flatnonzero(np.diff(self.group)) + 1)
        within = self.table.cells.drop(columns=list(self.by))
        settings = within.to_dict("records") if within.shape[1] else [{}] * len(within)
        observed, expected = self.table.counts.tolist(), self.expected.tolist()
        fits = [
            {
                "group": self.labels[g],
                "status": self.status[g],
                "notes": list(self.notes[g]),
                "estimates": estimates,
                "thresholds": [threshold["value"] for threshold in thresholds.values()],
                "threshold_estimates": thresholds,
                **{name: values[g] for name, values in statistics.items()},
                "counts": [
                    {"cell": settings[c], "observed": observed[c], "expected": expected[c]} for c in cells[g]
                ],
            }
            for g, (estimates, thresholds) in enumerate(
                zip(_records(self.estimates), _records(self.thresholds), strict=True)
            )
        ]
        about = input_document(self.specification, self.data, list(self.table.cells))
        return about | {"level": self.level, "seconds": dict(self.seconds), "fits": fits}

    def sections(self) -> list[Section]:
        opening = describe_input(
            self.specification, self.data, list(self.table.cells), "by maximum likelihood"
        )
        return [opening, *(self._one_fit(opening.warnings) if len(self) == 1 else self._many_fits())]

    def _title(self, group: int) -> str:
        return ", ".join(f"{column} {value}" for column, value in self.labels[group].items())

    def _cautions(self) -> tuple[str, ...]:
        if self.is_sparse:
            return ("The table is sparse, so the p of G² is rough. A bootstrap gives a sound one.",)
        return ()

    def _one_fit(self, said: tuple[str, ...]) -> list[Section]:
        rows = _records(self.estimates)[0] | (_records(self.thresholds)[0] if self.data.task.is_rated else {})
        estimates = pd.DataFrame(rows.values(), columns=["value", "se", "lower", "upper", "interval"])
        estimates.insert(0, "parameter", list(rows))
        statistics = pd.DataFrame({title: getattr(self, name) for name, title in _STATISTICS.items()})
        on_link = any(":" in name.split("[")[0] for name in self.estimates.names)
        is_said = any(warning.startswith(BELOW_CHANCE) for warning in said)
        notes = tuple(note for note in self.notes[0] if not (is_said and note.startswith(BELOW_CHANCE)))
        sections = [
            Section(f"Status: {self.status[0]}", notes),
            Section(
                f"Estimates, with {self.level * 100:g}% intervals",
                text=("Names with a colon are coefficients on the link scale.",) if on_link else (),
                table=estimates.fillna({"interval": ""}),
            ),
            Section("Fit", self._cautions(), table=statistics),
        ]
        if len(self.table.counts) <= _MOST_CELLS:
            sections.append(Section("Counts", table=self.counts()))
        return sections

    def _many_fits(self) -> list[Section]:
        tally = ", ".join(f"{count:,} {status}" for status, count in Counter(self.status).most_common())
        # The gravest first, since the list is cut.
        flagged = sorted(
            (g for g in range(len(self)) if self.notes[g]), key=lambda g: self.status[g] in ("ok", "boundary")
        )
        warnings = [f"{self._title(g)}: {' '.join(self.notes[g])}" for g in flagged[:_MOST_NOTES]]
        if len(flagged) > _MOST_NOTES:
            warnings.append(f"{len(flagged) - _MOST_NOTES:,} more fits have notes.")
        values = pd.DataFrame(self.estimates.value, columns=list(self.estimates.names))
        statistics = pd.DataFrame({"G²": self.g2, "df": self.df, "p": self.p, "status": self.status})
        totals = pd.DataFrame(
            {t: [getattr(self, name).sum()] for name, t in _STATISTICS.items() if name != "p"}
        )
        more = (
            "Standard errors, intervals, thresholds and all notes are in to_frame(), --json and -o fits.csv."
        )
        return [
            Section(f"{len(self):,} fits: {tally}", tuple(warnings)),
            Section("Estimates", text=(more,), table=pd.concat([self.groups, values, statistics], axis=1)),
            Section("Summed over the fits", self._cautions(), table=totals),
        ]


def _records(estimates: Estimates) -> list[dict[str, dict[str, Any]]]:
    """For each group, the estimates that it has, by name."""
    method = np.where(estimates.profiled, "profile", np.where(np.isnan(estimates.se), None, "wald"))  # type: ignore[call-overload]
    parts = (estimates.value, estimates.se, estimates.lower, estimates.upper, method, estimates.present)
    return [
        {
            name: {"value": value, "se": se, "lower": lower, "upper": upper, "interval": interval}
            for name, value, se, lower, upper, interval, present in zip(estimates.names, *row, strict=True)
            if present
        }
        for row in zip(*(part.tolist() for part in parts), strict=True)
    ]
