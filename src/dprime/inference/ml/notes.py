"""The sentences that explain a fit's status."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from dprime.data.trials import Table, Trials
from dprime.engine.calculus import symbols_in
from dprime.errors import listing
from dprime.formulas.ranges import unit_of
from dprime.inference.ml.estimates import Estimand, on_bounds
from dprime.inference.ml.problem import Problem
from dprime.inference.ml.solution import Solution
from dprime.models.multinomial import tree_totals
from dprime.tasks.measures.empirical import empirical_area


@dataclass(frozen=True, eq=False)
class _Case:
    """What one irregular fit shows."""

    group: int
    counts: list[list[int]] | None  # per class and rating, for detection data
    answers: Sequence[str]
    empty_trees: list[str]
    unused: list[str]
    too_few_proportions: bool
    on_bound: list[Estimand]
    unidentified: list[Estimand]
    undetermined: list[Estimand]
    endless: list[Estimand]
    ties: list[str]
    intensity: str | None

    @property
    def lost(self) -> list[Estimand]:
        return [q for q in self.undetermined if q not in self.on_bound]


def explain(problem: Problem, solution: Solution, data: Trials) -> tuple[tuple[str, ...], ...]:
    """Each group's notes. One about being below chance comes last."""
    definition, verdicts = problem.specification.model.definition, solution.verdicts
    counts, pressed = problem.per_group(problem.table.counts), on_bounds(problem, solution.found)
    has_trials = tree_totals(definition, counts) > 0
    marks = np.stack([verdicts.on_bound, verdicts.unidentified, verdicts.undetermined, verdicts.endless], 1)
    orders = _orders(problem, solution.quantities)
    notes: list[tuple[str, ...]] = [()] * len(counts)
    answers, by_class = data.task.answers, data.task.by_class(counts) if data.task.has_roc else None
    for g, status in enumerate(verdicts.status):
        if status == "not_converged":
            notes[g] = (_failure(solution.found.g2[g]),)
        elif status != "ok":
            on_bound, unidentified, undetermined, endless = (
                [q for q, is_marked in zip(solution.quantities, row, strict=True) if is_marked]
                for row in marks[g].tolist()
            )
            case = _Case(
                g,
                None if by_class is None else by_class[g].tolist(),
                answers,
                [
                    data.task.label(tree.name)
                    for tree, seen in zip(definition.trees, has_trials[g], strict=True)
                    if not seen
                ],
                list(compress(answers, verdicts.unused[g])),
                verdicts.too_few_proportions[g],
                on_bound,
                unidentified,
                undetermined,
                endless,
                _ties(orders, pressed[g], g),
                problem.specification.intensity,
            )
            notes[g] = tuple(_sentences(status, case))
    for g, area in below_chance(data, problem.table, problem.group).items():
        notes[g] += (
            f"Performance is below chance (area {area:.3f}). Is the scale reversed? Nothing was flipped.",
        )
    return tuple(notes)


def below_chance(data: Trials, table: Table, group: np.ndarray) -> dict[int, float]:
    """The area under the ROC of each group that is.

    Trials are compared within their cell, since base rates and biases that vary distort a summed table.
    """
    if not data.task.has_roc:
        return {}
    noise, signal = np.split(data.with_shared(table.cells, table.counts), 2, axis=1)
    pairs = noise.sum(axis=1, dtype=float) * signal.sum(axis=1)
    with np.errstate(invalid="ignore"):
        area = np.bincount(group, np.nan_to_num(empirical_area(noise, signal)) * pairs) / np.bincount(
            group, pairs
        )
    return {g: area[g] for g in np.flatnonzero(area < 0.5 - 1e-12).tolist()}


def _orders(problem: Problem, quantities: Sequence[Estimand]) -> list[tuple[slice, list[Estimand]]]:
    """For each step of an order restriction: its coefficients, and the estimates that it may tie."""
    values = problem.specification.values
    steps = [
        block for block in problem.blocks[: len(problem.design.fixed)] if block.parameter.name not in values
    ]
    uses = {name: set(symbols_in([value])) for name, value in values.items()} if steps else {}
    orders = []
    for step in steps:
        linked = set().union(*(own for own in uses.values() if step.parameter.symbol in own))
        orders.append((step.place, [q for q in quantities if uses.get(q.parameter.name, set()) & linked]))
    return orders


def _ties(orders: Sequence[tuple[slice, list[Estimand]]], pressed: np.ndarray, group: int) -> list[str]:
    """Such as "G1 = G2", or "G3 = 1" where a step has used up its room."""
    alike: dict[tuple[str, float], list[Estimand]] = {}
    for q in dict.fromkeys(q for place, members in orders if pressed[place].any() for q in members):
        alike.setdefault((q.name.removeprefix(q.parameter.name), round(q.value[group], 9)), []).append(q)
    ties = []
    for (_, value), members in alike.items():
        sides = [q.name for q in members] + [f"{value:g}"] * (value in members[0].parameter.bounds)
        ties += [" = ".join(sides)] * (len(sides) > 1)
    return ties


def _failure(g2: float) -> str:
    if math.isfinite(g2):
        return "The search did not settle on a maximum; these are the best values that it reached."
    return "The model gives an observed answer no probability at any value tried. Check its restrictions."


def _names(quantities: Sequence[Estimand]) -> str:
    return listing(quantity.name for quantity in quantities)


def _foremost(quantities: list[Estimand]) -> list[Estimand]:
    return [q for q in quantities if not q.parameter.maps_responses] or quantities


def _sentences(status: str, case: _Case) -> Iterator[str]:
    if status == "boundary":
        yield from _boundary_notes(case)
    elif status == "no_finite_estimate":
        yield _limit_note(case, _foremost(case.endless))
    else:
        yield _design_note(case) if case.unidentified else _data_note(case, _foremost(case.lost))


def _design_note(case: _Case) -> str:
    names = _names(case.unidentified)
    if case.empty_trees:
        return f"There are no {listing(case.empty_trees)} trials, so {names} cannot be estimated."
    remedy = "More bias conditions or ratings would do" if case.counts else "More conditions would do"
    return (
        f"This design cannot identify {names}: different values fit equally well. {remedy}, or a restriction."
    )


def _data_note(case: _Case, lost: Sequence[Estimand]) -> str:
    if case.counts and case.too_few_proportions:
        used = list(compress(case.answers, np.any(case.counts, axis=0)))
        if len(case.counts[0]) == 2 and len(used) == 1:
            return f'The answer was always "{used[0]}", so {_names(lost)} cannot be estimated.'
        if len(used) < len(case.counts[0]):
            given = f"rating {used[0]} was" if len(used) == 1 else f"ratings {listing(used)} were"
            return f"Only {given} used, so {_names(lost)} cannot be estimated."
    because = f"With {_names(case.on_bound)} on the bound, these" if case.on_bound else "These"
    return f"{because} counts cannot identify {_names(lost)}: different values fit equally well."


def _limit_note(case: _Case, endless: Sequence[Estimand]) -> str:
    leader = max(endless, key=lambda q: abs(q.value[case.group]))
    side = "infinity" if leader.value[case.group] > 0 else "minus infinity"
    cause = f"The fit keeps improving as {leader.name} tends to {side}"
    for quantity in endless:
        value = quantity.value[case.group] / unit_of(quantity.parameter)
        if quantity.coefficient and quantity.coefficient[0].is_scale and not 2e-3 < value < 500:
            cause = f"The fit keeps improving as {quantity.name} tends to {'0' if value < 1 else 'infinity'}"
    if case.intensity:
        cause = f'Along "{case.intensity}" the answers do not rise gradually, but stay level or jump'
    if case.counts:
        noise, signal = ([k for k, count in enumerate(row) if count] for row in case.counts)
        if noise and signal and (noise[-1] < signal[0] or signal[-1] < noise[0]):
            cause = "The two classes do not overlap"
        elif len(case.counts[0]) == 2 and min(len(noise), len(signal)) == 1:
            cause = "A hit or false-alarm rate is 0 or 1"
    return f"{cause}, so there is no finite estimate of {_names(endless)}. G² is its limiting value."


def _boundary_notes(case: _Case) -> Iterator[str]:
    on_bound, lost = case.on_bound, case.lost
    if case.unused and case.counts and len(case.counts[0]) > 2:
        one = len(case.unused) == 1
        given = f"Rating {case.unused[0]} was" if one else f"Ratings {listing(case.unused)} were"
        effect = f" There is no finite or unique value of {_names(case.undetermined)}."
        yield (
            f"{given} never used, and each such rating costs a degree of freedom."
            + effect * bool(case.undetermined)
        )
        on_bound, lost = [q for q in on_bound if q not in case.undetermined], []
    if on_bound:
        yield f"The maximum lies on the bound of {_names(on_bound)}, where no standard error applies."
    if case.ties:
        yield f"The maximum lies where the order becomes an equality: {'; '.join(case.ties)}."
    if lost and case.unused:
        yield f"Only one answer was given there, so there is no finite value of {_names(lost)}."
    elif lost and case.endless:
        yield f"The best fit puts a threshold at infinity, so there is no finite value of {_names(lost)}."
    elif lost:
        yield f"There, {_names(lost)} cannot be estimated: different values fit equally well."
    elif not (on_bound or case.ties or case.unused):
        yield "The maximum lies on a bound that an order restriction sets."
