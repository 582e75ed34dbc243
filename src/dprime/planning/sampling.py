"""Recovery and power where each simulated data set is given to `sample`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from dprime.engine.expression import NUMBER
from dprime.formulas.specification import Specification, specify
from dprime.formulas.syntax import tilde_statements
from dprime.inference.bayes.convergence import coefficient_names
from dprime.inference.bayes.problem import BayesProblem, bayes_problem
from dprime.inference.ml.status import STATUSES
from dprime.inference.posterior.result import Posterior
from dprime.inference.sample import sample_problem
from dprime.planning.contrasts import excludes_zero
from dprime.planning.execution.jobs import Arrays, Job
from dprime.planning.execution.seeds import Purpose, Replicates
from dprime.planning.rejections import ContrastTesting
from dprime.planning.results.tallies import tallies_by_row
from dprime.planning.studies.formulas import planned_analysis
from dprime.planning.studies.keys import base_name
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.population import effect_bases, population_design, population_values
from dprime.planning.truth import link_values, natural_values

SAMPLED_REPLICATES = 100
_CELLS = 10_000  # as many as can be fitted while one posterior is sampled, so that each is a batch
_STATUSES = {"converged": "ok", "doubtful": "not_converged", "not_identified": "not_identified"}


@dataclass(frozen=True, eq=False)
class Sampling:
    """The settings of `sample`, as text that can be sent to a worker."""

    formulas: tuple[str, ...]  # whole, as the study calls for them
    priors: tuple[str, ...] = ()
    draws: int | None = None
    level: float = 0.95

    def problem(self, layout: Allocation, counts: np.ndarray | None = None) -> BayesProblem:
        study = layout.study
        data = study.data(layout.frame(layout.item_cells[0]), counts)
        specification = specify(study.model, data, self.formulas, study.restrictions, hierarchical=True)
        return bayes_problem(specification, data, self.priors)

    def posteriors(self, layout: Allocation, replicates: Replicates) -> Iterator[Posterior]:
        seeds = [int(generator.integers(2**31)) for generator in replicates.generators(Purpose.SAMPLER)]
        for counts, seed in zip(layout.draw(replicates).counts, seeds, strict=True):
            yield sample_problem(self.problem(layout, counts), draws=self.draws, seed=seed, level=self.level)


def planned_sampling(
    layout: Allocation, formulas: Any, priors: Any, tested: Collection[str] = (), **settings: Any
) -> tuple[Specification, Sampling]:
    study = layout.study
    texts = tuple(text.text for text in tilde_statements(priors or study.pilot.priors, "Prior"))
    cells = layout.frame(layout.item_cells[0])
    specification = planned_analysis(study, formulas, tested, cells=cells, identified=not texts)
    return specification, Sampling(specification.formula_texts, texts, **settings)


def _status(posterior: Posterior) -> np.ndarray:
    return np.array([STATUSES.index(_STATUSES[posterior.status])], np.int8)


def _stacked(rows: list[Arrays]) -> Arrays:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


@dataclass(frozen=True, eq=False)
class PosteriorRecovery(Job):
    """Of the population's natural values, and of its SDs and correlations."""

    cells: ClassVar[int] = _CELLS
    units: ClassVar[int] = 1

    layout: Allocation
    sampling: Sampling

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._truth)

    def _named(self, problem: BayesProblem, values: np.ndarray) -> dict[str, np.ndarray]:
        """From (draws, conditions, parameters) to the draws of each quantity that is estimated."""
        conditions, specification = self.layout.study.conditions, problem.specification
        design, group = population_design(problem, conditions), np.zeros(len(conditions), np.int64)
        named = natural_values(specification, design, conditions, group, values)
        named |= link_values(specification, design, group, values)
        held = {name for name, value in specification.values.items() if value.operation is NUMBER}
        return {name: draws[:, 0] for name, draws in named.items() if base_name(name) not in held}

    @cached_property
    def _truth(self) -> dict[str, float]:
        study, problem = self.layout.study, self.sampling.problem(self.layout)
        truth = {name: float(value[0]) for name, value in self._named(problem, study.values[None]).items()}
        variations = {
            study.plan.participant: study.participant_variation,
            study.plan.item: study.item_variation,
        }
        groupings = [grouping for grouping, _ in effect_bases(problem, study.conditions)]
        spreads = []
        for (grouping, basis), factor in zip(
            effect_bases(problem, study.conditions), problem.hierarchy.factors, strict=True
        ):
            covariance = np.full((len(basis), len(basis)), np.nan)
            if grouping.name in variations and basis.any(axis=(1, 2)).all():
                loadings = variations[grouping.name].loadings.reshape(-1, basis[0].size)
                weights = loadings @ np.linalg.pinv(basis.reshape(len(basis), -1))
                # As in (1 | participant:condition), a finer grouping takes the effects that this one cannot.
                if any({grouping.name} < set(other.columns) for other in groupings):
                    weights = weights[
                        np.isclose(weights @ basis.reshape(len(basis), -1), loadings).all(axis=1)
                    ]
                covariance = weights.T @ weights
            sds = np.sqrt(np.diag(covariance)).round(12)
            spreads += [*sds, *(covariance[i, j] / (sds[i] * sds[j] or np.nan) for i, j in factor.pairs)]
        names = coefficient_names(problem.population())[len(problem.hierarchy.priors) :]
        return truth | {n: round(v, 12) + 0.0 for n, v in zip(names, spreads, strict=True) if not np.isnan(v)}

    def _summary(self, posterior: Posterior) -> Arrays:
        draw_set, level = posterior.draw_set, self.sampling.level
        named = dict(zip(coefficient_names(posterior.problem.population()), draw_set.values.T, strict=False))
        named |= self._named(posterior.problem, population_values(draw_set, self.layout.study.conditions))
        draws = np.array([[named[name] for name in self.names]])
        lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=-1)
        found = {"estimates": draws.mean(axis=-1), "lower": lower, "upper": upper}
        return found | {"true": np.array([list(self._truth.values())]), "status": _status(posterior)}

    def __call__(self, replicates: Replicates) -> Arrays:
        return _stacked(list(map(self._summary, self.sampling.posteriors(self.layout, replicates))))


@dataclass(frozen=True, eq=False)
class PosteriorTesting(ContrastTesting):
    cells: ClassVar[int] = _CELLS

    sampling: Sampling

    def tested(self, layout: Allocation, replicates: Replicates) -> Arrays:
        study, contrasts, rows = layout.study, self.contrasts, []
        first = np.unique(contrasts.level, return_index=True)[1]
        for posterior in self.sampling.posteriors(layout, replicates):
            values = population_values(posterior.draw_set, study.conditions)
            tested = values[:, first][..., list(map(study.place, contrasts.parameters))].swapaxes(1, 2)
            draws = np.einsum("dpl,kpl->dk", contrasts.departures(tested), contrasts.weights)
            verdict = {"rejected": np.array(excludes_zero(draws, self.alpha)), "left_out": np.zeros(())}
            rows.append(verdict | {"tallies": tallies_by_row(_status(posterior))})
        return _stacked(rows)
