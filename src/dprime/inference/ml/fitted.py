"""The numbers of maximum-likelihood fits, one for each group, and the tests of their G²."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.trials import Table
from dprime.engine.maximise import Maxima, maximise
from dprime.formulas.specification import Specification
from dprime.inference.ml.calibration import MAX_PARAMETERS, Null, excess, is_rough
from dprime.inference.ml.chi_square import upper_tail
from dprime.inference.ml.clusters import Clusters, deflated
from dprime.inference.ml.estimates import Estimates
from dprime.inference.ml.geometry import tangent
from dprime.inference.ml.problem import Problem, prepare
from dprime.models.model import Model
from dprime.models.multinomial import log_coefficient, tree_totals

SEARCH_ERROR = 1e-3  # in G²
_SPARSE = 5  # mean trials per category below which χ² is a poor guide to G²


@dataclass(frozen=True, eq=False, repr=False)
class FittedTables:
    """What `Fits` holds. The p values are worked out when they are first asked for."""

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
    pooled_over: tuple[str, ...] = ()  # the columns of participants and items, which may differ
    seed: int | None = None  # for simulated p values; without one, all are from χ²
    # For each psychometric function, the square of the factor by which its blocks widen 95% intervals.
    dispersion: np.ndarray | None = None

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
        """Whether p is from χ², although there are too few trials for that to be a good guide."""
        filled = self.expected[self.expected > 0]
        return bool(not self.can_simulate and self.df.any() and filled.size and filled.mean() < _SPARSE)

    @cached_property
    def problem(self) -> Problem:
        return prepare(self.specification, self.table, self.by, {})

    @cached_property
    def maxima(self) -> Maxima:
        return maximise(self.problem.objective, self.problem.search)

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters.of(self.problem, self.data, self.pooled_over)

    @cached_property
    def adjusted_g2(self) -> tuple[np.ndarray, float]:
        """Each G² and their sum, without what the differences among `pooled_over` add."""
        tested = {}
        if self.pooled_over:
            clusters = self.clusters
            for g in clusters.pooled[np.isfinite(self.g2[clusters.pooled])].tolist():
                basis = tangent(clusters.problem, self.maxima, g, leaves_bounds=False).basis
                tested[g] = clusters.misfit(g, self.probabilities, basis)
        return deflated(self.g2, tested)

    @cached_property
    def excess(self) -> np.ndarray:
        """Roughly how far each G² lies above its df on average, for its small counts."""
        return excess(self.expected, self.group)

    @property
    def can_simulate(self) -> bool:
        return self.seed is not None and self.n_parameters.max() <= MAX_PARAMETERS

    @property
    def irregular(self) -> np.ndarray:
        return np.array(self.status) != "ok"

    def _needs_simulation(self, *, summed: bool) -> np.ndarray:
        parts = np.array([self.excess + self.irregular / 2, self.df, self.g2, self.failed])
        shift, df, g2, failed = parts.sum(axis=1) if summed else parts
        has_test = (
            np.isfinite(g2) & (failed < (len(self) if summed else 1)) & ((df > 0) | (g2 > SEARCH_ERROR))
        )
        return has_test & is_rough(shift, df) & self.can_simulate

    @property
    def is_simulated(self) -> np.ndarray:
        """Where χ² does not hold, so that `p` is from simulation."""
        return self._needs_simulation(summed=False)

    @property
    def is_sum_simulated(self) -> bool:
        return bool(self._needs_simulation(summed=True))

    @property
    def chi_square_p(self) -> np.ndarray:
        """The plain χ² tail, which takes trials to be independent and counts to be ample."""
        return upper_tail(self.g2, self.df)

    @cached_property
    def p(self) -> np.ndarray:
        """Of each G²."""
        g2 = self.adjusted_g2[0]
        rough = np.flatnonzero(self.is_simulated & ~np.isnan(g2))
        return Null(self, self.seed).p(g2, self.df, rough, upper_tail(g2, self.df))

    @cached_property
    def summed_p(self) -> float:
        """Of the sum of G² over the fits."""
        if len(self) == 1:
            return float(self.p[0])
        total = self.adjusted_g2[1]
        if self.is_sum_simulated and not np.isnan(total):
            return Null(self, self.seed).summed_p(total, self.df)
        return float(upper_tail(np.array(total), self.df.sum()))
