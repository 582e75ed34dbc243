"""A study at one size: who sees which trials, and drawing their responses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dprime.checks import whole_number
from dprime.data.tables.labels import labelled
from dprime.engine.evaluation import evaluate
from dprime.errors import InputError, option
from dprime.inference.conditions import combinations
from dprime.inference.ml.clusters import UnitCounts
from dprime.planning.execution.seeds import Purpose, Replicates
from dprime.planning.studies.scenario import STIMULUS, Scenario
from dprime.planning.studies.variation import on_link

MAX_PARTICIPANTS = 1_000_000
MAX_TRIALS = 1_000_000_000
MAX_CELLS = 5_000_000


class PlannedCells(NamedTuple):
    """Sorted by participant, then condition, then item."""

    participant: np.ndarray
    condition: np.ndarray
    item: np.ndarray | None
    trials: np.ndarray  # (cells, trees)


class Drawn(NamedTuple):
    counts: np.ndarray  # (replicates, cells, categories)
    values: (
        np.ndarray
    )  # (replicates, participants × their conditions, parameters), without the items' effects


@dataclass(frozen=True, eq=False)
class Allocation:
    study: Scenario
    participants: int  # in all groups together
    trials: int  # of each participant, in all conditions together
    cases: int | None = None  # that each participant reads, where the size was given so

    def __post_init__(self) -> None:
        whole_number(self.participants, "The number of participants", self.study.groups, MAX_PARTICIPANTS)
        whole_number(self.trials, "The number of trials", 1, MAX_TRIALS)
        has_items = self.study.plan.item is not None
        if (size := self.participants * (self.trials if has_items else self.per_participant)) > MAX_CELLS:
            what = "trials with items" if has_items else "participants × conditions"
            raise InputError(f"The design has {size:,} {what}; the limit is {MAX_CELLS:,}.")
        if ((self._allotted() == 0) & (self.study.shares > 0)).any():
            raise InputError(
                f"With {self.trials} trials a participant, some kind of trial gets none in some condition. "
                "The number of trials is the total over all conditions and kinds."
            )

    @classmethod
    def of(cls, study: Scenario, participants: int | None, trials: int | None) -> "Allocation":
        if trials is None:
            raise InputError(
                f"Give the number of trials of each participant, such as {option('trials', 200)}."
            )
        return cls(study, study.groups if participants is None else participants, trials)

    @classmethod
    def of_cases(cls, study: Scenario, participants: int | None, cases: int) -> "Allocation":
        """Each case is read once in every condition that has it."""
        plan = study.plan
        crossed = [factor for factor in plan.conditions if factor not in (*study.between, *plan.own_items)]
        readings = int(combinations(plan.conditions, crossed)[0].max()) + 1
        trials = readings * whole_number(cases, "The number of cases", 1, MAX_TRIALS)
        return replace(cls.of(study, participants, trials), cases=cases)

    @property
    def items(self) -> int | None:
        return int(self._pools[1].sum()) if self.study.plan.item else None

    @cached_property
    def _pools(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The set of items that each (condition, tree) draws on; each set's items; and a participant's trials
        of each."""
        plan, allotted = self.study.plan, self._allotted()
        level = combinations(plan.conditions, [f for f in plan.own_items if f != STIMULUS])[0]
        trees = allotted.shape[1]
        pool = level[:, None] * trees + np.arange(trees) * (STIMULUS in plan.own_items)
        by_group = zip(*(a.reshape(self.study.groups, -1) for a in (pool, allotted)), strict=True)
        trials = np.max([np.bincount(own, n, pool.max() + 1) for own, n in by_group], axis=0).astype(np.int64)
        items = self.cases * trials.sum() // self.trials if self.cases else plan.items
        sizes = rounded_shares(trials / trials.sum(), items) if items else trials
        if (sizes < (trials > 0)).any():
            raise InputError(f"{items} items are too few for each level to have its own.")
        return pool, sizes, trials

    @property
    def per_participant(self) -> int:
        """The number of conditions that each participant sees."""
        return len(self.study.conditions) // self.study.groups

    def _allotted(self) -> np.ndarray:
        """(conditions, trees)."""
        shares = self.study.shares.reshape(self.study.groups, -1) / self.per_participant
        return rounded_shares(shares, self.trials).reshape(self.study.shares.shape)

    @cached_property
    def cells(self) -> PlannedCells:
        """One for each condition of each participant."""
        participant, own = np.divmod(
            np.arange(self.participants * self.per_participant), self.per_participant
        )
        condition = participant * self.study.groups // self.participants * self.per_participant + own
        return PlannedCells(participant, condition, None, self._allotted()[condition])

    @cached_property
    def item_cells(self) -> tuple[PlannedCells, np.ndarray]:
        """`cells` split by item, and the cell that each came from.

        From one participant to the next, items rotate through the conditions and kinds of trial that have the
        same ones.
        """
        cells = self.cells
        if not self.items:
            return cells, np.arange(len(cells.condition))
        trees = cells.trials.shape[1]
        cell, tree = np.divmod(np.repeat(np.arange(cells.trials.size), cells.trials.ravel()), trees)
        pools, sizes, seen = self._pools
        person, pool = cells.participant[cell], pools[cells.condition[cell], tree]
        position = pd.Series(pool).groupby(person * len(sizes) + pool).cumcount().to_numpy()
        sharing = np.count_nonzero(pools[: self.per_participant] == 0)
        shift = np.maximum(np.minimum(seen, sizes) // sharing, 1)
        item = (np.cumsum(sizes) - sizes)[pool] + (position + person * shift[pool]) % sizes[pool]
        pairs, place = np.unique(cell * self.items + item, return_inverse=True)
        trials = np.bincount(place * trees + tree, minlength=len(pairs) * trees).reshape(-1, trees)
        source, item = np.divmod(pairs, self.items)
        return PlannedCells(cells.participant[source], cells.condition[source], item, trials), source

    def frame(self, cells: PlannedCells) -> pd.DataFrame:
        def numbered(codes: np.ndarray, size: int) -> pd.Categorical:
            return labelled(codes, [str(number + 1) for number in range(size)])

        frame = self.study.conditions.take(cells.condition).reset_index(drop=True)
        frame.insert(0, self.study.plan.participant, numbered(cells.participant, self.participants))
        if cells.item is not None and self.items:
            frame[self.study.plan.item] = numbered(cells.item, self.items)
        return frame

    def pooled_trials(self) -> np.ndarray:
        """(conditions, trees), summed over the participants."""
        return self._allotted() * np.bincount(self.cells.condition)[:, None]

    def draw(self, replicates: Replicates) -> Drawn:
        """Counts for `item_cells`."""
        study, cells, (split, source) = self.study, self.cells, self.item_cells
        people, things = study.participant_variation, study.item_variation
        own = np.zeros((1, len(cells.condition), study.values.shape[1]))
        items = np.zeros((1, 1, 1))
        if not study.is_uniform:
            shapes = (self.participants, people.size), (self.items or 0, things.size)
            draws = [
                [g.standard_normal(shape) for shape in shapes] for g in replicates.generators(Purpose.EFFECTS)
            ]
            z_people, z_things = map(np.array, zip(*draws, strict=True))
            own = np.einsum(
                "rce,ecp->rcp", z_people[:, cells.participant], people.loadings[:, cells.condition]
            )
            if things.size:
                items = np.einsum(
                    "rce,ecp->rcp", z_things[:, split.item], things.loadings[:, split.condition]
                )
        values = _shifted(study, cells.condition, own)
        in_cells = _shifted(study, split.condition, own[:, source] + items) if self.items else values
        counts = _responses(study, in_cells, split.trials, replicates)
        return Drawn(counts, np.broadcast_to(values, (len(replicates), *values.shape[1:])))

    def draw_by_participant(self, replicates: Replicates) -> np.ndarray:
        """Counts for `cells`, summed over the items."""
        return self.over_items(self.draw(replicates).counts)

    def over_items(self, counts: np.ndarray) -> np.ndarray:
        return _summed(counts, self.item_cells[1]) if self.items else counts

    def draw_pooled(self, replicates: Replicates) -> np.ndarray:
        """(replicates, conditions, categories), summed over participants and items."""
        if self.study.is_uniform:
            return _responses(self.study, self.study.values[None], self.pooled_trials(), replicates)
        return self.pooled(self.draw(replicates).counts)

    def pooled(self, counts: np.ndarray) -> np.ndarray:
        return _summed(counts, self.item_cells[0].condition)

    def by_unit(self, counts: np.ndarray) -> Iterator[UnitCounts]:
        """What each participant, and each item, adds to the replicates' `pooled` counts."""
        cells, conditions, replicate = self.item_cells[0], len(self.study.conditions), np.arange(len(counts))
        for unit in [cells.participant] if cells.item is None else [cells.participant, cells.item]:
            pairs, pair = np.unique(unit * conditions + cells.condition, return_inverse=True)
            yield UnitCounts(
                np.arange(len(counts) + 1) * len(pairs),
                np.tile(pairs // conditions, len(counts)),
                np.add.outer(replicate * conditions, pairs % conditions).ravel(),
                _summed(counts, pair).reshape(-1, counts.shape[-1]).astype(float),
            )

    def cost(self, pooled: bool = False) -> int:
        """About how many cells' fitting one replicate is worth."""
        if pooled and self.study.is_uniform:
            return len(self.study.conditions)
        return self.participants * (self.per_participant + (self.trials // 20 if self.items else 0))


def _summed(counts: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """(replicates, cells, categories) into coarser cells."""
    order = np.argsort(cell, kind="stable")
    return np.add.reduceat(counts[:, order], np.unique(cell[order], return_index=True)[1], axis=1)


def rounded_shares(shares: np.ndarray, total: int) -> np.ndarray:
    """Whole numbers in these proportions along the last axis. Rounding the running sum keeps the total."""
    ends = np.floor(np.cumsum(shares, axis=-1) * total + 0.5 + 1e-9).astype(np.int64)
    ends[..., -1] = total
    return np.diff(ends, prepend=0)


def _shifted(study: Scenario, condition: np.ndarray, effects: np.ndarray) -> np.ndarray:
    values = np.broadcast_to(study.values[condition], effects.shape).copy()
    for k, parameter in enumerate(study.model.parameters):
        if effects[..., k].any():
            centre = on_link(parameter, study.values[:, k])
            values[..., k] = parameter.link.natural(centre[condition] + effects[..., k])
    return values


def probabilities_at(study: Scenario, values: np.ndarray) -> np.ndarray:
    """From natural values (…, parameters) to (…, categories)."""
    definition = study.model.definition
    inputs = {parameter.symbol: values[..., k] for k, parameter in enumerate(definition.parameters)}
    probabilities = evaluate(definition.probabilities, inputs)
    if not (probabilities > -1e-9).all():
        cause = "these values" if study.is_uniform else "the values of some participants or items"
        raise InputError(f"At {cause} the model gives a negative or undefined probability. Set others.")
    return probabilities


def _responses(study: Scenario, values: np.ndarray, trials: np.ndarray, replicates: Replicates) -> np.ndarray:
    probabilities = probabilities_at(study, values)
    shape = (len(replicates), *probabilities.shape[1:])
    weights = np.broadcast_to(probabilities, shape).reshape(-1, shape[-1])
    trials, sizes = np.tile(trials, (shape[0], 1)), np.full(shape[0], shape[1])
    return replicates.counts(Purpose.RESPONSES, study.model.definition, weights, trials, sizes).reshape(shape)
