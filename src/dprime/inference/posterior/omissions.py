"""Group-level effects that the data show and a formula leaves out, found without sampling again.

Each gets the score test of a variance at zero. A level's score for the effect, averaged over the posterior,
has mean zero, and its variance is its information less its posterior variance, which the other terms take up.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dprime.engine.planes import evaluate_planes, portions
from dprime.errors import listing
from dprime.formulas.binding import bind
from dprime.formulas.grouping import usual_groups
from dprime.formulas.ranges import link_unit_of
from dprime.formulas.syntax import spelt
from dprime.formulas.terms import Formula, GroupTerm, Term, columns_of
from dprime.formulas.writing import bar_text, terms_text
from dprime.inference.bayes.problem import BayesProblem
from dprime.inference.ml.chi_square import scaled_tail
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.subsets import subsets

_FALSE_ALARMS = 0.02  # over all tests of one posterior; with few trials the true rate is about twice this
_MOST_DRAWS, _FEWEST_DRAWS = 400, 100
_USUAL_WORK = 2_000_000  # draws × cells
_STEP = 1e-4


@dataclass(frozen=True)
class _Absent:
    parameter: str
    columns: tuple[str, ...]  # of the grouping factor
    term: Term

    @property
    def reach(self) -> set[str]:
        return {*self.columns, *columns_of([self.term])}

    def is_in(self, formula: Formula) -> bool:
        """As itself, as cell means, or as an intercept for each group in each condition."""
        return any(
            self.reach == (own := {*group.columns, *columns_of([term])})
            or (() not in group.terms and set(self.columns) == set(group.columns) and self.reach < own)
            for group in formula.groups
            for term in group.terms
        )


def omissions(draw_set: DrawSet) -> tuple[str, ...]:
    """A sentence for each formula that should have more, with the one to use."""
    specification, data = draw_set.problem.specification, draw_set.problem.data
    formulas = specification.formulas
    if len(draw_set) < _FEWEST_DRAWS or not any(
        formula.has_bar or formula.is_constant for formula in specification.given.values()
    ):
        return ()
    usual = usual_groups(specification, data, {name: formula.fixed for name, formula in formulas.items()})
    called_for = (
        _Absent(name, group.columns, term)
        for name, groups in usual.items()
        for group in groups
        for term in group.terms
    )
    absent = [one for one in called_for if not one.is_in(formulas[one.parameter])]
    shown: dict[str, list[_Absent]] = {}
    for one, p in _tests(draw_set, absent):
        if p < _FALSE_ALARMS / len(absent):
            shown.setdefault(one.parameter, []).append(one)
    alike: dict[tuple[str, str], list[str]] = {}
    for name, own in shown.items():
        alike.setdefault((listing(map(_described, own)), _mended(formulas[name], usual[name])), []).append(
            name
        )
    return tuple(
        f"The formula of {listing(names)} leaves out what the data show: {found}. That can make intervals "
        f'too narrow and effects false. Use "{" + ".join(map(spelt, names))} ~ {right}".'
        for (found, right), names in alike.items()
    )


def _described(one: _Absent) -> str:
    group, term = ":".join(one.columns), ":".join(variable.text for variable in one.term)
    return f"an effect of {term} that differs by {group}" if term else f"differences by {group}"


def _mended(formula: Formula, usual: Sequence[GroupTerm]) -> str:
    """The usual group terms, and the user's own for other factors."""
    others = [own for own in formula.groups if not any({*group.columns} <= {*own.columns} for group in usual)]
    bars = [bar_text(group.terms, group.columns) for group in (*usual, *others)]
    return " + ".join([terms_text(formula.fixed), *bars])


def _tests(draw_set: DrawSet, absent: Sequence[_Absent]) -> Iterator[tuple[_Absent, float]]:
    if not absent:
        return
    problem, names = draw_set.problem, list(draw_set.problem.specification.formulas)
    cells = len(problem.table.counts)
    draw_set = draw_set.thinned(int(np.clip(_USUAL_WORK // cells, _FEWEST_DRAWS, _MOST_DRAWS)))
    tests = [_ScoreTest(problem, one, len(draw_set)) for one in absent]
    hierarchy = problem.hierarchy
    trees = np.array(hierarchy.tree_of_category)
    for part in portions(len(draw_set), cells):
        planes = replace(draw_set, values=draw_set.values[part]).predictors(np.arange(cells))
        shares = np.fmax(evaluate_planes(hierarchy.probabilities, hierarchy.inputs, planes), 1e-12)
        for name in dict.fromkeys(one.parameter for one in absent):
            shifted, step = planes.copy(), _STEP * link_unit_of(problem.specification.free[names.index(name)])
            shifted[names.index(name)] += step
            moved = np.fmax(evaluate_planes(hierarchy.probabilities, hierarchy.inputs, shifted), 1e-12)
            slopes = (moved / shares - 1) / _STEP
            information = (trees[:, None] == trees) @ (shares * slopes**2).sum(axis=2) / len(draw_set)
            for one, test in zip(absent, tests, strict=True):
                if one.parameter == name:
                    test.add(part, slopes, information)
    yield from zip(absent, (test.p() for test in tests), strict=True)


class _ScoreTest:
    """Of one term over one factor's levels. It gathers the levels' scores, some draws at a time."""

    def __init__(self, problem: BayesProblem, one: _Absent, draws: int) -> None:
        from scipy import sparse

        parts = subsets(problem, list(one.columns))
        row, category = np.nonzero(parts.counts)
        self.level, cell, levels = parts.subset[row], parts.cell[row], len(parts.labels)
        self.place = category * len(problem.table.counts) + cell
        self.values = np.vstack([np.ones(len(row)), *(own[cell] for own in _term_values(problem, one))])
        self.weighted = self.values * parts.counts[row, category]
        shape = (levels, problem.table.counts.size)
        self.sums = [sparse.csr_array((own, (self.level, self.place)), shape) for own in self.weighted]
        self.scores = np.empty((levels, len(self.values), draws))
        self.information = np.zeros(len(row))

    def add(self, part: slice, slopes: np.ndarray, information: np.ndarray) -> None:
        """A trial's score, (categories, cells, draws), and its share of a trial's information."""
        for k, sums in enumerate(self.sums):
            self.scores[:, k, part] = sums @ slopes.reshape(-1, slopes.shape[2])
        self.information += information.ravel()[self.place]

    def p(self) -> float:
        scores, (levels, size, draws) = self.scores, self.scores.shape
        information = np.zeros((levels, size, size))
        np.add.at(
            information, self.level, np.einsum("ir,jr->rij", self.weighted * self.information, self.values)
        )
        if size > 1:  # what a level's own mean explains is no sign of a slope
            share = information[:, 1:, :1] / np.maximum(information[:, :1, :1], 1e-12)
            scores = scores[:, 1:] - share * scores[:, :1]
            information = information[:, 1:, 1:] - share * information[:, :1, 1:]
        mean = scores.mean(axis=2)
        centred = scores - mean[..., None]
        # To divide by `draws` leaves in what a mean of so few draws varies by itself.
        variance = information - centred @ centred.swapaxes(1, 2) / draws
        expected = np.trace(variance, axis1=1, axis2=2).sum()
        noise = np.square(centred).sum(axis=(0, 1)).var() / draws
        if not expected > 3 * np.sqrt(noise):  # the other terms leave it no room
            return 1.0
        return scaled_tail(np.square(mean).sum(), expected, 2 * np.square(variance).sum() + noise)


def _term_values(problem: BayesProblem, one: _Absent) -> list[np.ndarray]:
    """In each cell, what a slope's effects are multiplied by."""
    if not one.term:
        return []
    alone = {one.parameter: Formula(one.parameter, "", (one.term,))}
    (fixed,) = bind(replace(problem.specification, formulas=alone), problem.table.cells).fixed
    return list(fixed.patterns[fixed.codes].T)
