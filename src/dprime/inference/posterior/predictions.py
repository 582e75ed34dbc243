"""Prior and posterior predictive draws, beside the observed counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dprime.checks import checked_count
from dprime.data.dataset import Data
from dprime.data.roles import MAX_CONDITIONS
from dprime.data.trials import Table
from dprime.errors import InputError, listing
from dprime.inference.bayes.problem import BayesProblem
from dprime.inference.conditions import combinations
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.estimates import Names, as_records, side_by_side, summarised
from dprime.inference.posterior.grid import condition_columns
from dprime.inference.posterior.replication import Replication
from dprime.inference.posterior.subsets import shared_apart, subsets
from dprime.models.model import Model
from dprime.result import Result, Section

MAX_COUNTS = 100_000_000
_USUAL_DRAWS, _FEWEST_DRAWS = 1000, 200
_USUAL_WORK = 20_000_000  # draws × (rows, or counts kept); large data get fewer draws by default


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Result):
    model: Model
    data: Data
    groups: pd.DataFrame  # the labels of each group of trials; a shared class lies in one level's
    observed: np.ndarray  # (groups, categories)
    expected: np.ndarray  # (draws, groups, categories)
    counts: np.ndarray  # (draws, groups, categories): the simulated data
    new: tuple[str, ...]  # the grouping factors whose levels were drawn afresh
    level: float
    source: str
    warnings: tuple[str, ...]

    def summed(self, keep: list[str]) -> "Predictions":
        """Over all columns but those."""
        codes, first = combinations(self.groups, keep)
        observed, expected, counts = (
            np.stack([part[..., codes == k, :].sum(axis=-2) for k in range(len(first))], axis=-2)
            for part in (self.observed, self.expected, self.counts)
        )
        groups = self.groups[keep].iloc[first].reset_index(drop=True)
        return replace(self, groups=groups, observed=observed, expected=expected, counts=counts)

    def simulated(self, draw: int = 0) -> Data:
        """One draw's simulated data, which `fit` and `sample` accept."""
        if checked_count("draw", draw, 0, 0) >= len(self.counts):
            raise InputError(f"The draws are numbered 0 to {len(self.counts) - 1}, so there is no {draw}.")
        table = Table(*shared_apart(self.data, self.groups, self.counts[draw]))
        return Data.from_table(table, self.data.task, self.data.participant)

    def _parts(self) -> tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]:
        trees = np.array(self.model.definition.tree_of_category)
        groups, observed = shared_apart(self.data, self.groups, self.observed)
        group, category = np.nonzero(observed @ (trees[:, None] == trees))
        draws = shared_apart(self.data, self.groups, self.counts)[1][:, group, category].T
        observed = observed[group, category]
        numbers = summarised(draws, self.level).drop(columns="sd")
        numbers.insert(0, "observed", observed)
        numbers["p_larger"] = (np.sign(draws - observed[:, None]).mean(axis=1) + 1) / 2
        names = np.array(self.data.categories, object)[category]
        return {"category": names}, groups.iloc[group].reset_index(drop=True), numbers

    def to_frame(self) -> pd.DataFrame:
        return side_by_side(*self._parts())

    def to_dict(self) -> dict[str, Any]:
        about = {"source": self.source, "draws": len(self.counts), "new": list(self.new), "level": self.level}
        return about | {"warnings": list(self.warnings), "predictions": as_records(*self._parts())}

    def sections(self) -> list[Section]:
        first, groups, numbers = self._parts()
        outside = int(((numbers.observed < numbers.lower) | (numbers.observed > numbers.upper)).sum())
        notes = (
            f"{len(self.counts):,} simulations of the same trials"
            f"{f', with a new {listing(self.new)} in place of each' if self.new else ''}. "
            f"{outside:,} of {len(numbers):,} observed counts lie outside their interval.",
            "p_larger is the probability of a larger count than the observed one, with ties split.",
        )
        title = f"{self.source.capitalize()} predictive counts, with {self.level * 100:g}% intervals"
        return [
            Section(
                title, self.warnings, notes, side_by_side(first, groups.astype(object).fillna(""), numbers)
            )
        ]


def _new_groupings(draw_set: DrawSet, new: Names) -> tuple[int, ...]:
    found: set[int] = set()
    for column in draw_set.problem.data.columns(new):
        if not (nested := subsets(draw_set.problem, [column]).nested):
            raise InputError(
                f"No formula has a term such as (1 | {column}), so a new {column} would not differ."
            )
        found.update(nested)
    return tuple(sorted(found))


def predicted_columns(problem: BayesProblem, by: Names) -> list[str]:
    levels = [name for name in [problem.specification.intensity] if name and _has_few_values(problem, name)]
    return list(dict.fromkeys([*problem.data.columns(by), *condition_columns(problem), *levels]))


def _has_few_values(problem: BayesProblem, name: str) -> bool:
    return problem.table.cells[name].nunique() <= MAX_CONDITIONS


def planned(draw_set: DrawSet, by: Names, draws: int | None, new: Names) -> Replication:
    parts = subsets(draw_set.problem, predicted_columns(draw_set.problem, by))
    kept = len(parts.labels) * parts.counts.shape[1]
    usual = int(np.clip(_USUAL_WORK // max(kept, len(parts.cell)), _FEWEST_DRAWS, _USUAL_DRAWS))
    count = min(checked_count("draws", draws, usual, 1), len(draw_set))
    if count * kept > MAX_COUNTS:
        raise InputError(
            f"{count:,} draws of {kept:,} counts are more than the limit of {MAX_COUNTS:,}. Take "
            "fewer draws, or name fewer columns."
        )
    return Replication(draw_set, parts, count, _new_groupings(draw_set, new))


def gathered(
    plan: Replication, groups: pd.DataFrame, observed: np.ndarray, batches: Sequence[Sequence[np.ndarray]]
) -> Predictions:
    """From each batch's expected and simulated counts of those groups."""
    expected, counts = (np.concatenate([batch[k] for batch in batches]) for k in range(2))
    draw_set = plan.draw_set
    warnings = draw_set.warnings
    if undefined := plan.draws - len(counts):
        problem_found = (
            f"The model's probabilities cannot be computed at {undefined:,} of {plan.draws:,} draws"
        )
        if not len(counts):
            raise InputError(f"{problem_found}. Narrow its priors.")
        warnings += (f"{problem_found}, which are left out. Narrower priors avoid such values.",)
    return Predictions(
        draw_set.problem.specification.model,
        plan.parts.data,
        groups,
        observed,
        expected,
        counts,
        tuple(draw_set.problem.design.groupings[g].name for g in plan.new),
        draw_set.level,
        draw_set.source,
        warnings,
    )


def predict(draw_set: DrawSet, by: Names, draws: int | None, new: Names, seed: int | None) -> Predictions:
    plan = planned(draw_set, by, draws, new)
    batches = plan.batches(lambda *both: both, draw_set.generator(seed))
    return gathered(plan, plan.parts.labels, plan.parts.totals, batches)
