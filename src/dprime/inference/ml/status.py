"""Degrees of freedom, and each fit's status."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dprime.engine.likelihood import VANISHED
from dprime.engine.maximise import Maxima
from dprime.inference.ml.estimates import Estimand, Estimates, on_bounds, runaway
from dprime.inference.ml.problem import Problem
from dprime.models.multinomial import tree_totals
from dprime.tasks.registry import task_for

STATUSES = ("ok", "boundary", "no_finite_estimate", "not_identified", "not_converged")


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Each group's status, with the findings that it rests on."""

    df: np.ndarray
    status: tuple[str, ...]
    too_few_proportions: np.ndarray  # fewer than the parameters, once unused ratings are set aside
    unused: np.ndarray  # (groups, ratings): nobody gave them, and the fit predicts that nobody would
    # The rest are (groups, quantities).
    on_bound: np.ndarray
    unidentified: np.ndarray  # by the design, whatever the counts
    undetermined: np.ndarray  # without a value, for any reason
    endless: np.ndarray  # undetermined, as the likelihood rises all the way to infinity


def judge(
    problem: Problem,
    found: Maxima,
    rank: np.ndarray,
    quantities: Sequence[Estimand],
    estimates: Estimates,
    unidentified: np.ndarray,
) -> Verdicts:
    definition, cells = problem.specification.model.definition, problem.objective.cells
    task, observed = task_for(definition.categories), cells.trials > 0
    ratings = len(task.answers) * task.has_roc
    vanished = observed & (cells.counts == 0) & (cells.trials * found.probabilities < VANISHED)
    # A cell without a class, as where conditions share it, goes by that class in the other cells.
    absent = np.where(observed, vanished, (problem.per_group(observed & ~vanished) == 0)[problem.group])
    unused = absent[:, :ratings] & absent[:, ratings : 2 * ratings]
    in_unused = np.tile(unused, 2) & observed if ratings else np.zeros_like(observed)
    bound = on_bounds(problem, found)

    # An unused rating takes its proportions out of the table, and the threshold that it no longer needs.
    spared = np.minimum(problem.per_group(unused.sum(axis=1)), bound.sum(axis=1) + found.flat_directions)
    proportions = (observed & ~in_unused).sum(axis=1) - (tree_totals(definition, cells.counts) > 0).sum(
        axis=1
    )
    df = problem.per_group(proportions) - rank + spared

    on_bound = np.zeros_like(estimates.present)
    for k, quantity in enumerate(quantities):
        if quantity.index is not None:
            on_bound[:, k] = bound[:, quantity.index]
    is_central = np.array([not q.parameter.maps_responses for q in quantities], bool)
    is_open = np.array(
        [q.on_link_scale or math.inf in map(abs, q.parameter.bounds) for q in quantities], bool
    )
    is_limit = problem.per_group((vanished & ~in_unused).sum(axis=1)) > 0
    is_limit |= (runaway(problem, found) | (found.saturated > 0)).any(axis=1)
    undetermined = np.isnan(estimates.value) & estimates.present
    lost = undetermined & ~on_bound
    endless = lost & is_open & (is_limit & (df >= 0))[:, None]
    unused = problem.per_group(unused.astype(int)) > 0

    # Losing a threshold or a response mapping is a boundary case, so long as what was measured is intact.
    is_explained = unused.any(axis=1) | bound.any(axis=1) | endless.any(axis=1)
    is_intact = (~undetermined & estimates.present & is_central).any(axis=1) | unused.any(axis=1)
    grave = lost & np.where((is_explained & is_intact)[:, None], is_central, True)
    unidentified = unidentified & estimates.present
    rules = [
        ((found.converged == 0) | ~np.isfinite(found.g2), "not_converged"),
        (unidentified.any(axis=1), "not_identified"),
        ((grave & endless).any(axis=1), "no_finite_estimate"),
        (grave.any(axis=1), "not_identified"),
        (undetermined.any(axis=1) | bound.any(axis=1), "boundary"),
    ]
    status = tuple(np.select(*zip(*rules, strict=True), default="ok").tolist())  # type: ignore[call-overload]
    return Verdicts(np.maximum(df, 0), status, df < 0, unused, on_bound, unidentified, undetermined, endless)
