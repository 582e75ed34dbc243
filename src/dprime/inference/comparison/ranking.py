"""The numbers of a comparison: statistics, information criteria and tests."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dprime.errors import unknown
from dprime.inference.comparison.criteria import Contest, contest, differences, tempered, weights
from dprime.inference.comparison.fia import Complexity
from dprime.inference.comparison.ratios import LikelihoodRatio
from dprime.inference.fits import Fits

_STATISTICS = ("n_parameters", "loglik", "kernel", "g2", "df")
_TO_DEVIANCE = {"aic": 1, "bic": 1, "fia": 2}


@dataclass(frozen=True, eq=False, repr=False)
class RankedFits:
    """What a `Comparison` holds of one set of fits."""

    names: tuple[str, ...]
    fits: tuple[Fits, ...]  # one for each name, all with the same groups and cells
    tests: tuple[LikelihoodRatio, ...] = ()
    complexity: tuple[Complexity, ...] = ()  # one for each name, if FIA was asked for
    effective_parameters: np.ndarray | None = None  # (models, groups), where the fits pool participants
    left_out: Mapping[str, str] = field(default_factory=dict)  # usual rivals, with the reason
    notes: tuple[str, ...] = ()
    seconds: Mapping[str, float] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Fits:
        if name not in self.names:
            raise unknown("compared model", name, self.names)
        return self.fits[self.names.index(name)]

    @property
    def by(self) -> tuple[str, ...]:
        return self.fits[0].by

    @property
    def criteria(self) -> tuple[str, ...]:
        return ("aic", "bic", "fia") if self.complexity else ("aic", "bic")

    def values(self, name: str) -> np.ndarray:
        """(models, groups): a criterion, or another statistic of the fits."""
        if name == "fia":
            return np.array([c.penalty for c in self.complexity]) - self.values("kernel")
        if name in ("aic", "bic") and self.effective_parameters is not None:
            each = 2 if name == "aic" else np.log(self.values("trials"))
            return each * self.effective_parameters - 2 * self.values("kernel")
        return np.array([getattr(fits, name) for fits in self.fits])

    def contest(self, criterion: str) -> Contest:
        return contest(self.values(criterion) * _TO_DEVIANCE[criterion], self.values("failed"))

    def _columns(self, *, summed: bool) -> dict[str, np.ndarray]:
        def total(values: Any) -> np.ndarray:
            return np.sum(values, axis=1) if summed else np.asarray(values)

        columns = {name: total(self.values(name)) for name in _STATISTICS}
        columns["p"] = self.values("summed_p" if summed else "p")
        effective = columns["n_parameters"]
        if self.effective_parameters is not None:
            columns["effective_parameters"] = effective = total(self.effective_parameters)
        for criterion in self.criteria:
            columns[criterion] = values = total(self.values(criterion))
            columns[f"delta_{criterion}"] = differences(values)
            columns[f"{criterion}_weight"] = weights(
                tempered(values * _TO_DEVIANCE[criterion], columns["n_parameters"], effective)
            )
            if summed and self.by:
                columns[f"{criterion}_wins"] = self.contest(criterion).wins
        if self.complexity:
            columns["fia_penalty"] = total([c.penalty for c in self.complexity])
            columns["fia_error"] = np.array([c.summed_error if summed else c.error for c in self.complexity])
        return columns

    def to_frame(self) -> pd.DataFrame:
        """One row per model. Where there are groups, the statistics are sums over them."""
        return pd.DataFrame({"model": self.names, **self._columns(summed=True)})

    def per_group(self) -> pd.DataFrame:
        """One row for each model in each group."""
        groups = self.fits[0].groups
        columns = {"status": self.values("status"), **self._columns(summed=False)}
        rows = {"model": np.tile(self.names, len(groups))} | {
            name: v.T.ravel() for name, v in columns.items()
        }
        labels = groups.iloc[np.repeat(np.arange(len(groups)), len(self.names))].reset_index(drop=True)
        return pd.concat([labels, pd.DataFrame(rows)], axis=1)

    def likelihood_ratios(self) -> pd.DataFrame:
        """One row for each nested pair. Where there are groups, it tests the sum over them."""
        rows = [
            (t.smaller, t.larger, t.statistic.sum(), t.df.sum(), t.summed_p, (t.p < 0.05).sum())
            for t in self.tests
        ]
        frame = pd.DataFrame(rows, columns=["smaller", "larger", "statistic", "df", "p", "groups_below_05"])
        if not self.by:
            return frame.iloc[:, :-1]
        is_tested = [not np.isnan(test.p).all() for test in self.tests]
        return frame.assign(groups_below_05=frame["groups_below_05"].astype("Int64").where(is_tested))
