"""Maximum-likelihood fitting."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dprime.data.dataset import Data
from dprime.data.trials import Table
from dprime.engine.stopwatch import Stopwatch
from dprime.formulas.specification import Specification
from dprime.inference.fits import Fits
from dprime.inference.ml.calibration import SEED
from dprime.inference.ml.clusters import Clusters, pooled_columns
from dprime.inference.ml.notes import explain
from dprime.inference.ml.problem import prepare
from dprime.inference.ml.solution import solve
from dprime.inference.setup import ModelLike, Texts, apart, set_up, sorted_out


def fit(
    model: ModelLike,
    data: Any,
    by: Texts = (),
    formulas: Texts | Mapping[str, str] = (),
    restrict: Any = (),
    *,
    bias_by: Texts = (),
    strength_by: Texts = (),
    intensity: str | None = None,
    intervals: str = "auto",
    level: float = 0.95,
    pool: bool = False,
    independent_trials: bool = False,
) -> Fits:
    """Fit a model by maximum likelihood, to the pooled data or `by` each level of some columns.

    `model` is a model, a registered name or a model file. `data` is what `read` returns, or what it reads.
    `formulas` such as "d ~ condition" let parameters vary; one without a formula takes the same terms.
    `bias_by` and `strength_by` name columns that move only the response bias, or only sensitivity.
    `intensity` names the column along which a psychometric function rises.
    `restrict` takes "a = 0.5", "a = b = c" and "a < b".
    `intervals` is "auto" (profile likelihood on a bound or with an intensity, else Wald), "profile" or
    "wald".
    `pool` allows summing over a column whose levels differ in their share of signal trials.
    `independent_trials` takes the participants, items and blocks that a fit sums over to be all alike.
    """
    by, formulas = sorted_out(by, formulas)
    specification, data = set_up(
        model,
        data,
        formulas,
        restrict,
        by=by,
        bias_by=bias_by,
        strength_by=strength_by,
        intensity=intensity,
        pool=pool,
        hierarchical=False,
    )
    return fit_table(
        specification,
        data,
        apart(data, by),
        intervals=intervals,
        level=level,
        independent_trials=independent_trials,
    )


def fit_table(
    specification: Specification,
    data: Data,
    by: Sequence[str] = (),
    *,
    table: Table | None = None,
    held: Mapping[str, ArrayLike] | None = None,
    intervals: str = "auto",
    level: float = 0.95,
    independent_trials: bool = False,
    seed: int = SEED,
) -> Fits:
    """`fit` once its input is checked.

    `table` may keep more columns apart than the model needs, so that rival models share one G². It is sorted
    by the `by` columns first. `held` fixes free parameters at one natural value for each group.
    """
    stopwatch = Stopwatch()
    problem = prepare(specification, table or data.tabulate([*by, *specification.columns]), by, held or {})
    units = () if independent_trials else pooled_columns(data, list(problem.table.cells))
    clusters = Clusters.of(problem, data, units) if units else None
    blocked = data if specification.intensity and not independent_trials else None
    solution = solve(problem, intervals, level, clusters=clusters, blocked=blocked)
    notes = explain(problem, solution, data)
    found, verdicts = solution.found, solution.verdicts
    counts, trials = problem.objective.cells.counts, problem.objective.cells.trials
    shares = np.divide(counts, trials, out=np.ones_like(counts), where=counts > 0)
    saturated = problem.per_group((counts * np.log(shares)).sum(axis=1))

    fits = Fits(
        specification=specification,
        data=data,
        by=tuple(by),
        table=problem.table,
        group=problem.group,
        estimates=solution.estimates,
        thresholds=solution.thresholds,
        status=verdicts.status,
        notes=notes,
        probabilities=found.probabilities,
        kernel=saturated - found.g2 / 2,
        g2=found.g2,
        df=verdicts.df,
        n_parameters=solution.rank,
        intervals=intervals,
        level=level,
        seconds=stopwatch.seconds("fit"),
        pooled_over=units if clusters and len(clusters.pooled) else (),
        seed=None if held else seed,
        dispersion=solution.dispersion,
    )
    # Fits that are loaded or copied work these out again.
    vars(fits).update({"problem": problem, "maxima": found} | ({"clusters": clusters} if clusters else {}))
    return fits
