"""The result of a recovery study."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.account import counted
from dprime.errors import listing
from dprime.planning.results.tallies import by_status, headline, tally
from dprime.planning.studies.scenario import describe_study
from dprime.result import Result, Section

_ROUNDING = 1e-9
_SHOWN = ["parameter", "true", "mean", "bias", "bias_error", "rmse", "coverage", "coverage_error", "width"]
_TITLES = {"bias_error": "± MC", "coverage_error": "± MC ", "rmse": "RMSE", "correlation": "r"}


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Result):
    """The arrays are (replicates, fits of each, names); `status` lacks the last axis."""

    study: dict[str, Any]
    participants: int
    trials: int
    estimator: str
    pooled: bool
    formulas: tuple[str, ...]
    level: float
    seed: int
    names: tuple[str, ...]
    true: np.ndarray  # NaN where that participant lacks the condition
    estimates: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    status: np.ndarray
    formula_notes: tuple[str, ...] = ()

    @property
    def statuses(self) -> dict[str, int]:
        return by_status(tally(self.status))

    @cached_property
    def _summary(self) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # no values give NaN
            return pd.DataFrame([{"parameter": name, **self._row(k)} for k, name in enumerate(self.names)])

    def _row(self, k: int) -> dict[str, float]:
        true, value, lower, upper = (a[..., k] for a in (self.true, self.estimates, self.lower, self.upper))
        present = ~np.isnan(true)
        value = np.where(present, value, np.nan)
        error, usable = value - true, ~np.isnan(value)
        covered = np.where(present, (lower <= true + _ROUNDING) & (true - _ROUNDING <= upper), np.nan)
        if self.names[k].startswith("sd(") and not true.any():  # an SD's posterior never reaches 0
            covered[:] = np.nan
        varies = np.nanmax(true) > np.nanmin(true)
        return {
            "true": np.nanmean(true) if varies else np.nanmax(true),
            "mean": np.nanmean(value),
            "bias": np.nanmean(error),
            "rmse": np.sqrt(np.nanmean(error**2)),
            "coverage": np.nanmean(covered),
            "median": np.nanmedian(value),
            "sd": np.nanstd(value, ddof=1),
            "width": np.nanmedian(upper - lower),
            "correlation": np.corrcoef(true[usable], value[usable])[0, 1] if varies else np.nan,
            "bias_error": _monte_carlo_error(error),
            "coverage_error": _monte_carlo_error(covered),
            "no_estimate": int((present & ~usable).sum()),
            "no_interval": int((present & (np.isnan(lower) | np.isnan(upper))).sum()),
        }

    def to_frame(self) -> pd.DataFrame:
        """One row for each parameter."""
        return self._summary.copy()

    def to_dict(self) -> dict[str, Any]:
        settings = ("participants", "trials", "estimator", "pooled", "level", "seed", "statuses")
        return {
            "model": self.study["model"],
            "parameters": self._summary.set_index("parameter").to_dict("index"),
            "replicates": len(self.status),
            **{name: getattr(self, name) for name in settings},
            "warnings": list(self._cautions()),
            "formulas": list(self.formulas),
            "formula_notes": list(self.formula_notes),
            "study": self.study,
        }

    def _cautions(self) -> tuple[str, ...]:
        consequences = {
            "no_estimate": "Some fits have no finite or no determined value of {}. Mean, bias and RMSE are "
            "those of the rest, and so flatter the design.",
            "no_interval": "Some fits have no interval for {}. These count as missing the true value.",
        }
        return tuple(
            sentence.format(listing(f"{name} ({count:,})" for name, count in lacking[lacking > 0].items()))
            for column, sentence in consequences.items()
            if (lacking := self._summary.set_index("parameter")[column]).any()
        )

    def sections(self) -> list[Section]:
        size = (
            f"{len(self.status):,} simulated data sets of {counted(self.participants, 'participant')} with "
            f"{self.trials:,} trials each, seed {self.seed}."
        )
        if self.estimator == "sample":
            method, unit = "Bayesian sampling", "Estimates are posterior means for the population."
        else:
            method = "maximum likelihood"
            unit = "The participants are pooled." if self.pooled else "Each participant is fitted apart."
        text = [size, *describe_study(self.study), *([unit] if self.participants > 1 else [])]
        text += [f"Formulas: {'; '.join(self.formulas)}", *self.formula_notes] if self.formulas else []
        shown = _SHOWN + (["correlation"] if self._summary["correlation"].notna().any() else [])
        return [
            Section(f"Recovery of {self.study['model']} by {method}", text=tuple(text)),
            Section(headline(self.statuses), self._cautions()),
            Section(
                f"Parameters, with the coverage and median width of {self.level * 100:g}% intervals",
                table=self._summary[shown].rename(columns=_TITLES),
            ),
        ]


def _monte_carlo_error(values: np.ndarray) -> float:
    """Of the mean. Replicates are independent, but one replicate's participants may share items."""
    deviations = np.nansum(values - np.nanmean(values), axis=1)
    return np.sqrt(len(values) * deviations.var(ddof=1)) / np.count_nonzero(~np.isnan(values))
