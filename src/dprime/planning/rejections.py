"""Simulated studies, each put to its test."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dprime.inference.conditions import conditions_of
from dprime.inference.differences import Contrast, of_groups
from dprime.planning.contrasts import NullContrasts
from dprime.planning.execution.jobs import Arrays, Job
from dprime.planning.execution.seeds import Purpose, Replicates
from dprime.planning.refitting import Analysis
from dprime.planning.results.tallies import TIE, share_error, tallies_by_row
from dprime.planning.statistics import Statistic, mean_drift
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.scenario import Scenario


class Testing(Job):
    """Its arrays include "tallies": how each replicate's fits ended."""

    @abstractmethod
    def outcome(self, arrays: Arrays, alpha: float) -> dict[str, float]:
        """The power and its error, and whatever else the test shows."""


def rejection_rate(rejected: np.ndarray) -> dict[str, float]:
    return {"power": rejected.mean(), "error": float(share_error(rejected.mean(), len(rejected)))}


@dataclass(frozen=True, eq=False)
class RatioTesting(Testing):
    """The likelihood ratio of the pooled counts, or summed over the participants' own fits.

    Without a `critical` value, each replicate adds one data set from its own fit of the null hypothesis.
    Together these give the critical value of the bootstrap test, at twice the cost and not a thousand times.
    """

    layout: Allocation
    full: Analysis
    null: Analysis
    critical: float | None = None

    @property
    def cells(self) -> int:
        effort = (self.full.effort + self.null.effort) * (1 if self.critical else 2)
        return self.layout.cost(pooled=not self.full.by) * effort

    def __call__(self, replicates: Replicates) -> Arrays:
        layout, size = self.layout, len(replicates)
        counts = layout.draw_by_participant(replicates) if self.full.by else layout.draw_pooled(replicates)
        groups, counts = self.full.every_group(size), counts.reshape(-1, counts.shape[-1])
        statistic = Statistic(self.null, self.full)
        real = statistic.of(groups, counts)
        arrays = {"ratio": real.statistic, "tallies": real.tallies}
        if not self.critical:
            fitted, purpose = real.refits, Purpose.NULL_RESPONSES
            null = statistic.simulated(
                replicates, purpose, fitted.probabilities, counts, groups, fitted.guess
            )
            arrays |= {"null_ratio": null.statistic, "tallies": real.tallies + null.tallies}
            if self.full.groups > 1:
                arrays["fall"], further = statistic.drift(replicates, purpose, null, counts, groups)
                arrays["tallies"] += further
        return {name: part.reshape(size, -1, *part.shape[1:]).sum(axis=1) for name, part in arrays.items()}

    def outcome(self, arrays: Arrays, alpha: float) -> dict[str, float]:
        if self.critical:
            return rejection_rate(arrays["ratio"] > self.critical) | {"critical": self.critical}
        under_null = np.where(np.isnan(arrays["null_ratio"]), np.inf, arrays["null_ratio"])
        under_null += mean_drift(arrays["fall"]) if "fall" in arrays else 0
        # The critical value has an error too: that of a quantile, carried over to the power.
        shares = 1 - alpha + np.array([0, -2, 2]) * share_error(alpha, len(under_null))
        critical = np.quantile(under_null, np.clip(shares, 0, 1), method="higher")
        rejected = arrays["ratio"] > critical[:, None] + TIE
        found, carried = rejection_rate(rejected[0]), (rejected[1].mean() - rejected[2].mean()) / 4
        return found | {"error": np.hypot(found["error"], carried), "critical": critical[0]}


@dataclass(frozen=True, eq=False)
class ContrastTesting(Testing):
    """A test of contrasts, put both to the study and to its twin in which the null hypothesis holds."""

    layout: Allocation
    contrasts: NullContrasts
    null_study: Scenario
    alpha: float

    @abstractmethod
    def tested(self, layout: Allocation, replicates: Replicates) -> Arrays:
        """For each replicate: "rejected", "tallies", and the share of participants "left_out"."""

    @cached_property
    def twins(self) -> tuple[Allocation, Allocation]:
        return self.layout, replace(self.layout, study=self.null_study)

    def of_participants(self, values: np.ndarray) -> tuple[Contrast, np.ndarray]:
        """From (replicates, parameters, cells) to the contrasts, and the share of participants left out."""
        layout, condition = self.layout, self.layout.cells.condition
        scores = np.einsum("rpc,kpc->rck", values, self.contrasts.by_condition[..., condition])
        scores = scores.reshape(len(values), layout.participants, layout.per_participant, -1).sum(axis=2)
        group = condition[:: layout.per_participant] // layout.per_participant
        contrast = of_groups([scores[:, group == g] for g in range(layout.study.groups)])
        return contrast, (~np.isfinite(scores)).any(axis=-1).mean(axis=1)

    def __call__(self, replicates: Replicates) -> Arrays:
        real, twin = (self.tested(own, replicates) for own in self.twins)
        return real | {"null_rejected": twin["rejected"], "tallies": real["tallies"] + twin["tallies"]}

    def outcome(self, arrays: Arrays, alpha: float) -> dict[str, float]:
        return rejection_rate(arrays["rejected"]) | {
            "size": arrays["null_rejected"].mean(),
            "left_out": arrays["left_out"].mean(),
        }


@dataclass(frozen=True, eq=False)
class EstimateTesting(ContrastTesting):
    """Fits each participant, and tests the means of the estimates."""

    analysis: Analysis

    @property
    def cells(self) -> int:
        return 2 * self.layout.cost() * self.analysis.effort

    def _columns(self) -> np.ndarray:
        """(parameters, cells): which of its participant's estimates holds each cell's value."""
        problem, columns = self.analysis.problem, []
        for name in self.contrasts.parameters:
            found = conditions_of([problem.specification.values[name]], problem.design, self.analysis.cells)
            assert found is not None, "tested parameters have a value for each level"
            columns.append(
                np.array([self.analysis.names.index(name + s) for s in found.suffixes])[found.codes]
            )
        return np.array(columns)

    def tested(self, layout: Allocation, replicates: Replicates) -> Arrays:
        size, cells = len(replicates), layout.cells
        refits = self.analysis.refit_all(layout.draw_by_participant(replicates))
        estimates = refits.value.reshape(size, layout.participants, -1)[:, cells.participant, self._columns()]
        contrast, left_out = self.of_participants(self.contrasts.departures(estimates))
        return {
            "rejected": contrast.f_test().p < self.alpha,
            "left_out": left_out,
            "tallies": tallies_by_row(refits.status.reshape(size, -1)),
        }
