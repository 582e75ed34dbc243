"""Fitting one analysis to many tables of the same design."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.trials import Table
from dprime.engine.counts import counts_from
from dprime.engine.search import NO_GUESS, Guess
from dprime.errors import InputError
from dprime.formulas.specification import Specification, specify
from dprime.inference.comparison.ratios import matching
from dprime.inference.fits import Fits
from dprime.inference.ml.calibration import TIE_PRECISION
from dprime.inference.ml.clusters import Clusters, UnitCounts
from dprime.inference.ml.estimates import parameter_quantities
from dprime.inference.ml.problem import Problem, prepare
from dprime.inference.ml.solution import solve
from dprime.inference.ml.status import STATUSES
from dprime.models.model import Model
from dprime.models.multinomial import tree_totals
from dprime.planning.execution.jobs import digest
from dprime.planning.execution.seeds import Purpose, Replicates
from dprime.planning.resampling import uniforms
from dprime.planning.studies.keys import base_name

_preparing = threading.Lock()
_STATUS_CODES = {status: code for code, status in enumerate(STATUSES)}


@dataclass(frozen=True, eq=False)
class Refits:
    """One row for each fit. The columns of estimates follow `Analysis.names`."""

    status: np.ndarray  # indices into STATUSES
    g2: np.ndarray
    n_parameters: np.ndarray
    value: np.ndarray  # NaN where there is no finite or no determined value
    reached: np.ndarray  # where the search ended, which shows the side on which a value ran away
    lower: np.ndarray
    upper: np.ndarray
    probabilities: np.ndarray  # one row for each cell
    guess: Guess


@dataclass(frozen=True, eq=False)
class Analysis:
    """What to fit, as text and tables that can be sent to a worker, which compiles it once.

    Its methods take and return arrays whose categories are in the order that all rivals share.
    """

    model: Model
    cells: pd.DataFrame  # sorted by `by`
    formulas: tuple[str, ...] = ()
    restrictions: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    order: tuple[int, ...] = ()  # the shared place of each of the model's categories, if they differ

    @classmethod
    def of(
        cls,
        specification: Specification,
        cells: pd.DataFrame,
        by: Sequence[str] = (),
        order: Sequence[int] = (),
    ) -> "Analysis":
        texts = specification.formula_texts, specification.restriction_texts
        return cls(specification.model, cells, *texts, tuple(by), tuple(order))

    @cached_property
    def key(self) -> str:
        return digest(self)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Analysis) and self.key == other.key

    @property
    def problem(self) -> Problem:
        with _preparing:
            return _prepared(self)[0]

    @property
    def names(self) -> tuple[str, ...]:
        """Of the estimates."""
        with _preparing:
            return _prepared(self)[1]

    @property
    def groups(self) -> int:
        return len(self.problem.search.lower)

    @property
    def effort(self) -> int:
        """The cost of fitting a cell, where that of the simplest models is 1."""
        return max(self.model.definition.starts // 2, 1)

    def own(self, shared: np.ndarray) -> np.ndarray:
        return shared[:, self.order] if self.order else shared

    def shared(self, own: np.ndarray) -> np.ndarray:
        return own[:, np.argsort(self.order)] if self.order else own

    def redraw(
        self,
        replicates: Replicates,
        purpose: Purpose,
        weights: np.ndarray,
        like: np.ndarray,
        groups: np.ndarray,
    ) -> np.ndarray:
        """Counts for the cells of these groups, in proportion to `weights` and with the trials of `like`.

        Each replicate takes an equal number of the groups.
        """
        definition, sizes = self.model.definition, np.diff(self.problem.search.first_cell)[groups]
        sizes = sizes.reshape(len(replicates), -1).sum(axis=1)
        trials = tree_totals(definition, self.own(like))
        noise = uniforms(replicates, purpose, sizes * weights.shape[1]).reshape(weights.shape)
        return self.shared(counts_from(noise, trials, self.own(weights), definition.tree_of_category))

    def every_group(self, data_sets: int) -> np.ndarray:
        return np.tile(np.arange(self.groups), data_sets)

    def refit_all(
        self, counts: np.ndarray, level: float | None = None, units: Sequence[UnitCounts] = ()
    ) -> Refits:
        """Every group of each data set in `counts` (data sets, cells, categories)."""
        return self.refit(self.every_group(len(counts)), counts.reshape(-1, counts.shape[-1]), level, units)

    def refit(
        self,
        groups: np.ndarray,
        counts: np.ndarray,
        level: float | None = None,
        units: Sequence[UnitCounts] = (),
        guess: Guess = NO_GUESS,
    ) -> Refits:
        """A fit for each entry of `groups`, to the counts of one group's cells after another.

        With a `level`, the intervals are those `fit` gives by default for sums over these `units`.
        A `guess` comes from the fits to the tables that these descend from.
        """
        problem = self.problem.repeated(groups, self.own(counts), guess)
        if len(guess.x):
            problem = replace(problem, objective=problem.objective._replace(precision=TIE_PRECISION))
        clusters = Clusters(problem, tuple(units)) if units else None
        solved = solve(
            problem, "auto" if level else "wald", level or 0.95, thresholds=False, clusters=clusters
        )
        estimates, found, names = solved.estimates, solved.found, self.names
        # The batch may lack a condition that other groups have.
        places = [names.index(name) for name in estimates.names]
        value, reached, lower, upper = np.full((4, len(groups), len(names)), np.nan)
        value[:, places] = estimates.value
        for place, quantity in zip(places, solved.quantities, strict=True):
            reached[:, place] = quantity.value
        for limits, own, open_end in ((lower, estimates.lower, -np.inf), (upper, estimates.upper, np.inf)):
            limits[:, places] = np.where(estimates.profiled & np.isnan(own), open_end, own)
        status = np.fromiter(map(_STATUS_CODES.__getitem__, solved.verdicts.status), np.int8)
        probabilities = self.shared(found.probabilities)
        return Refits(status, found.g2, solved.rank, value, reached, lower, upper, probabilities, found.guess)


def analyses_of(rivals: Sequence[Fits]) -> tuple[Analysis, ...]:
    """For fits to one table. The first one's categories are the shared ones."""
    analyses = []
    for fits in rivals:
        if (order := matching(rivals[0], fits)) is None:
            raise InputError(
                f"The categories of {rivals[0].model.name} and {fits.model.name} cannot be matched, so one "
                "cannot be fitted to what the other predicts. Give the categories the same names."
            )
        places = () if (np.diff(order) == 1).all() else order.tolist()
        analyses.append(Analysis.of(fits.specification, fits.table.cells, fits.by, places))
    return tuple(analyses)


def ranges(model: Model, names: Sequence[str]) -> np.ndarray:
    """(2, names): the bounds of each estimate."""
    bounds = {parameter.name: parameter.bounds for parameter in model.parameters}
    return (
        np.array([bounds.get(base_name(name), (-np.inf, np.inf)) for name in names], float).reshape(-1, 2).T
    )


@lru_cache(maxsize=32)
def _prepared(analysis: Analysis) -> tuple[Problem, tuple[str, ...]]:
    model, cells = analysis.model, analysis.cells
    table = Table(cells, np.full((len(cells), len(model.definition.categories)), 2))  # fills every category
    data = Data.from_table(table, model.definition.categories)
    specification = specify(model, data, analysis.formulas, analysis.restrictions, hierarchical=False)
    problem = prepare(specification, table, analysis.by, {})
    with np.errstate(all="ignore"):
        quantities = parameter_quantities(problem, problem.search.starts[:1])
    return problem, tuple(quantity.name for quantity in quantities)
