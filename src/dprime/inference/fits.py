"""The result of maximum-likelihood fitting: one fit for each group."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dprime.inference.description import describe_input, input_document, legible
from dprime.inference.ml.dispersion import about_blocks
from dprime.inference.ml.estimates import Estimates
from dprime.inference.ml.fitted import FittedTables
from dprime.inference.ml.notes import below_chance
from dprime.result import Result, Section
from dprime.tasks.measures.empirical import empirical_area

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


@dataclass(frozen=True, eq=False, repr=False)
class Fits(FittedTables, Result):
    """Arrays have an entry for each row of `groups`; `group` and `probabilities` follow `table`."""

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
        statistics = {
            name: getattr(self, name).tolist()
            for name in (*_STATISTICS, "trials", "n_parameters", "chi_square_p")
        }
        statistics["p_simulated"] = self.is_simulated.tolist()
        if self.dispersion is not None:
            statistics["dispersion"] = self.dispersion.tolist()
        cells = np.split(np.arange(len(self.group)), np.flatnonzero(np.diff(self.group)) + 1)
        within = self.table.cells.drop(columns=list(self.by))
        settings = within.to_dict("records") if within.shape[1] else [{}] * len(within)
        observed, expected = (
            self.data.with_shared(self.table.cells, part).tolist()
            for part in (self.table.counts, self.expected)
        )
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
        return about | {
            "level": self.level,
            "pooled_over": list(self.pooled_over),
            "seconds": dict(self.seconds),
            "fits": fits,
            "summed": {"g2": self.g2.sum().item(), "df": self.df.sum().item(), "p": self.summed_p},
        }

    def sections(self) -> list[Section]:
        opening = describe_input(
            self.specification, self.data, list(self.table.cells), "by maximum likelihood"
        )
        opening = replace(opening, text=(*opening.text, *about_pooling(self), *about_blocks(self.dispersion)))
        return [opening, *(self._one_fit() if len(self) == 1 else self._many_fits())]

    def _title(self, group: int) -> str:
        return ", ".join(f"{column} {value}" for column, value in self.labels[group].items())

    def _cautions(self) -> tuple[str, ...]:
        if self.is_sparse:
            return ("The table is sparse, so the p of G² is rough. A bootstrap gives a sound one.",)
        return ()

    def _is_chance_noted_twice(self) -> bool:
        """The opening section already says when the data as a whole are below chance."""
        if not below_chance(self.data, self.table, self.group):
            return False
        return bool(empirical_area(*self.data.task.by_class(self.table.counts.sum(axis=0))) < 0.5)

    def _one_fit(self) -> list[Section]:
        rows = _records(self.estimates)[0] | (_records(self.thresholds)[0] if self.data.task.is_rated else {})
        estimates = pd.DataFrame(rows.values(), columns=["value", "se", "lower", "upper", "interval"])
        estimates = legible(estimates, list(estimates)[:4], estimates["value"], estimates["se"])
        estimates.insert(0, "parameter", list(rows))
        statistics = pd.DataFrame({title: getattr(self, name) for name, title in _STATISTICS.items()})
        on_link = any(":" in name.partition("[")[0] for name in self.estimates.names)
        notes = self.notes[0][:-1] if self._is_chance_noted_twice() else self.notes[0]
        sections = [
            Section(f"Status: {self.status[0]}", notes),
            Section(
                f"Estimates, with {self.level * 100:g}% intervals",
                text=("Names with a colon are coefficients on the link scale.",) if on_link else (),
                table=estimates.fillna({"interval": ""}),
            ),
            Section("Fit", self._cautions(), about_p([self]), statistics),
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
        values = legible(values, self.estimates.names, self.estimates.value, self.estimates.se)
        statistics = pd.DataFrame({"G²": self.g2, "df": self.df, "p": self.p, "status": self.status})
        totals = pd.DataFrame(
            {
                t: [self.summed_p if name == "p" else getattr(self, name).sum()]
                for name, t in _STATISTICS.items()
            }
        )
        more = (
            "Standard errors, intervals, thresholds and all notes are in to_frame(), --json and -o fits.csv."
        )
        return [
            Section(f"{len(self):,} fits: {tally}", tuple(warnings)),
            Section("Estimates", text=(more,), table=pd.concat([self.groups, values, statistics], axis=1)),
            Section("Summed over the fits", self._cautions(), about_p([self]), totals),
        ]


def about_pooling(fits: FittedTables) -> tuple[str, ...]:
    if not fits.pooled_over:
        return ()
    units = " and ".join(("participants", "items")[: len(fits.pooled_over)])
    return (
        f"Pooled over {units}: this describes the population's summed table, and intervals and tests allow "
        "for their differences. For the typical participant, use sample.",
    )


def about_p(rivals: Sequence[FittedTables]) -> tuple[str, ...]:
    """Where a p of G² is not the plain χ² tail."""
    said = []
    if any(fits.pooled_over and fits.df.any() for fits in rivals):
        said.append("p is from Rao and Scott's adjustment of G² for pooling.")
    if any(np.isnan(fits.adjusted_g2[1]) for fits in rivals):
        said = ["G² has no p: too few participants share a cell to tell their differences from misfit."]
    elif any(fits.is_simulated.any() or fits.is_sum_simulated for fits in rivals):
        said.append("Where small counts or a bound keep χ² from holding, p is from simulation.")
    return tuple(said)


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
