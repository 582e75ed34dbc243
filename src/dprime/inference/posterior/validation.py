"""Cross-validation: how well a model predicts a participant, or a trial, that it has not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dprime.checks import checked_count
from dprime.data.trials import varies
from dprime.engine.pareto import highest_good_k
from dprime.errors import InputError, listing, option
from dprime.inference.bayes.problem import BayesProblem
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.leaving_out import (
    LeftOutLevels,
    LeftOutTrials,
    Pointwise,
    are_negligible,
    pointwise,
)
from dprime.inference.posterior.subsets import subsets
from dprime.result import Result, Section

TRIAL = "trial"
_MOST_DRAWS, _MOST_DRAWS_OF_LARGE, _FEWEST_DRAWS = 4000, 1000, 100
_USUAL_WORK = 500_000  # draws × cells
_FEWEST_PARTICIPANTS = 3


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    model: str
    unit: str  # what is left out: "trial", or a column
    # A row for each participant or other level; without any, for each row of the data, whose values are those
    # of one of its trials. The standard error takes `weight` independent copies of each row.
    pointwise: pd.DataFrame
    highest_good_k: float
    doubtful: int  # units with a higher k that were not refitted, unless they are negligible
    refitted: int
    notes: tuple[str, ...]
    cautions: tuple[str, ...]  # of the posterior

    @property
    def elpd(self) -> float:
        """The expected log predictive density, without multinomial coefficients."""
        return float(self.pointwise.elpd @ self.pointwise.weight)

    @property
    def se(self) -> float:
        return error_of_sum(self.pointwise.elpd, self.pointwise.weight)

    @property
    def warnings(self) -> tuple[str, ...]:
        if not self.doubtful:
            return self.cautions
        remedy = f"Allow {self.doubtful + self.refitted:,} refits ({option('refits')}), or take more draws."
        return (
            *self.cautions,
            f"The Pareto k is above {self.highest_good_k:.2f} for {self.doubtful:,} of the units left out, "
            f"so the elpd is probably too high. {remedy}",
        )

    def totals(self) -> dict[str, Any]:
        return {
            "elpd": self.elpd,
            "se": self.se,
            "highest_k": float(self.pointwise.k.max()),
            "refitted": self.refitted,
            "doubtful": self.doubtful,
        }

    def to_frame(self) -> pd.DataFrame:
        return self.pointwise.copy()

    def to_dict(self) -> dict[str, Any]:
        about = {"notes": list(self.notes), "warnings": list(self.warnings)}
        listed = {"pointwise": self.pointwise.to_dict("records")} if "level" in self.pointwise else {}
        return {"model": self.model, "leave_out": self.unit} | self.totals() | about | listed

    def sections(self) -> list[Section]:
        table = pd.DataFrame([{"model": self.model} | self.totals()])
        return [Section(f"Cross-validation, leaving out one {self.unit}", self.warnings, self.notes, table)]


def error_of_sum(values: pd.Series, weights: pd.Series) -> float:
    count = weights.sum()
    squares = (values - values @ weights / count) ** 2 @ weights
    return float(np.sqrt(squares * count / (count - 1))) if count > 1 else np.nan


def _participant(problem: BayesProblem) -> str | None:
    column = problem.data.participant
    return column if column and problem.data.rows[column].nunique() >= _FEWEST_PARTICIPANTS else None


def usual_unit(problem: BayesProblem) -> str:
    """Participants, unless another factor crosses them.

    A participant then moves hundreds of item effects, each a little, which importance sampling cannot undo.
    """
    if (column := _participant(problem)) is None:
        return TRIAL
    people = subsets(problem, [column])
    others = (own for g, own in enumerate(problem.design.groupings) if g not in people.nested)
    is_crossed = any(varies(own.codes[people.cell], people.subset, len(people.labels)) for own in others)
    return TRIAL if is_crossed else column


def _by_trial(trials: LeftOutTrials, found: Pointwise) -> pd.DataFrame:
    problem = trials.draw_set.problem
    data, unit = problem.data, np.zeros(problem.table.counts.T.shape, np.int64)
    unit[trials.places] = np.arange(len(found.k))
    place = unit[data.category, data.locate(problem.specification.columns)[1]]
    rows = pd.DataFrame(found._asdict()).iloc[place].reset_index(drop=True)
    if (column := _participant(problem)) is None:
        return rows.assign(weight=data.count)
    rows["elpd"] *= data.count
    people, person = data.locate(column)
    summed = rows.groupby(person).agg({"elpd": "sum", "k": "max", "refitted": "any"})
    return pd.concat([people[column].astype(str).rename("level"), summed], axis=1).assign(weight=1)


def _notes(problem: BayesProblem, unit: str, has_effects: bool) -> tuple[str, ...]:
    if unit != TRIAL:
        return (
            (f"Each {unit} is predicted as a new one, with its own effects integrated out.",)
            if has_effects
            else ()
        )
    notes = []
    if groupings := [grouping.name for grouping in problem.design.groupings]:
        notes.append(f"Each trial is predicted as a new trial of a known {' and '.join(groupings)}.")
    if column := _participant(problem):
        notes.append(f"Standard errors are over the sums of each {column}.")
    return tuple(notes)


def cross_validate(
    draw_set: DrawSet, leave_out: str | None, refits: int | None, seed: int | None
) -> CrossValidation:
    problem, rng = draw_set.problem, draw_set.generator(seed)
    if len(draw_set) < _FEWEST_DRAWS:
        raise InputError(
            f"Cross-validation needs at least {_FEWEST_DRAWS} draws, and there are {len(draw_set)}."
        )
    allowed = None if refits is None else checked_count("refits", refits, 0, 0)
    draw_set = draw_set.thinned(
        int(np.clip(_USUAL_WORK // len(problem.table.counts), _MOST_DRAWS_OF_LARGE, _MOST_DRAWS))
    )
    unit = usual_unit(problem) if leave_out is None else str(leave_out)
    if unit.lower() in (TRIAL, "trials"):
        unit, trials, has_effects = TRIAL, LeftOutTrials(draw_set), False
        found = pointwise(trials, allowed, rng)
        table = _by_trial(trials, found)
    else:
        unit = problem.data.column(unit)
        parts = subsets(problem, [unit])
        if shared := parts.data.study.shared.get(unit):
            raise InputError(
                f'The levels of "{unit}" share the {listing(shared)} trials, so none can be left out with '
                'trials of its own. Leave out participants, or "trial".'
            )
        if len(parts.labels) < 2:
            raise InputError(
                f'"{unit}" has only one level, so leaving it out leaves nothing. Leave out "trial".'
            )
        found, has_effects = pointwise(LeftOutLevels(draw_set, parts), allowed, rng), bool(parts.nested)
        table = pd.concat(
            [parts.labels[unit].astype(str).rename("level"), pd.DataFrame(found._asdict())], axis=1
        ).assign(weight=1)
    limit, notes = highest_good_k(len(draw_set)), _notes(problem, unit, has_effects)
    doubtful = int(((found.k > limit) & ~found.refitted).sum())
    if doubtful and allowed is None and unit == TRIAL and are_negligible(trials, found.k):
        notes += ("Trials with a high Pareto k are at most one in 1,000, too few to need refits.",)
        doubtful = 0
    return CrossValidation(
        problem.specification.model.name,
        unit,
        table,
        limit,
        doubtful,
        int(found.refitted.sum()),
        notes,
        draw_set.warnings,
    )
