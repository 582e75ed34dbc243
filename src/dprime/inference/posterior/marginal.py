"""A model's marginal likelihood."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dprime.checks import checked_count
from dprime.engine.bayes.chains import Progress
from dprime.engine.bayes.evaluation import evaluate
from dprime.engine.bayes.hierarchy import Hierarchy
from dprime.engine.bayes.schedule import whitened_draws
from dprime.engine.bridge import Integral, integrate
from dprime.errors import InputError
from dprime.inference.bayes.run import MAX_STORED_VALUES
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.population_bridge import over_population
from dprime.inference.posterior.priors import in_brief
from dprime.progress import progress_bar
from dprime.result import Result, Section

_CHAINS = 4
_USUAL_DRAWS, _FEWEST_DRAWS = 750, 100
_LEAST_OVERLAP = 15
_DRAWS_A_PAIR = 6  # a bridge over the population alone takes fewer, each of which costs more


@dataclass(frozen=True, eq=False, repr=False)
class MarginalLikelihood(Result):
    """Of the kernel, without multinomial coefficients, so that it does not depend on how rows were merged."""

    model: str
    log_value: float
    error: float  # the Monte Carlo standard error of `log_value`
    stages: int  # of annealing; 0 for a bridge without it
    priors: pd.DataFrame
    warnings: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([{"model": self.model, "log_marginal": self.log_value, "error": self.error}])

    def to_dict(self) -> dict[str, Any]:
        about = {
            "stages": self.stages,
            "warnings": list(self.warnings),
            "priors": self.priors.to_dict("records"),
        }
        return self.to_frame().to_dict("records")[0] | about

    def sections(self) -> list[Section]:
        note = (
            "Without multinomial coefficients. The error is the Monte Carlo standard error of the logarithm."
        )
        return [
            Section("Marginal likelihood, by bridge sampling", self.warnings, (note,), self.to_frame()),
            Section("It rests on these priors, on the link scale", table=in_brief(self.priors)),
        ]


def _over_everything(
    hierarchy: Hierarchy, length: int, rng: np.random.Generator, report: Progress
) -> Integral:
    density, draws = whitened_draws(hierarchy, _CHAINS, length, int(rng.integers(2**32)), report)

    def target(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = evaluate(density, positions)
        return found.log_density + density.constant, found.gradients

    progress = partial(report, "Bridging")
    return integrate(target, draws, hierarchy.population_size, rng, progress, len(hierarchy.counts))


def marginal_likelihood(draw_set: DrawSet, draws: int | None, seed: int | None) -> MarginalLikelihood:
    problem, rng = draw_set.problem, draw_set.generator(seed)
    hierarchy, length = problem.sampled, checked_count("draws", draws, _USUAL_DRAWS, _FEWEST_DRAWS)
    if _CHAINS * length * hierarchy.size > MAX_STORED_VALUES // 4:
        raise InputError(
            f"{_CHAINS} chains of {length:,} draws of {hierarchy.size:,} values are more than the limit of "
            f"{MAX_STORED_VALUES // 4:,} for bridge sampling. Take fewer draws."
        )
    with progress_bar(True) as report:
        integral = over_population(draw_set, length // _DRAWS_A_PAIR, rng, partial(report, "Bridging"))
        if integral is None or not integral.overlap >= _LEAST_OVERLAP:
            integral = _over_everything(hierarchy, length, rng, report)
    warnings = draw_set.warnings
    if problem.dispersion > 1:
        warnings += (
            f"The counts were divided by {problem.dispersion:.3g}, for the variation between blocks. Set "
            "this value only against those of the same comparison, which share that divisor.",
        )
    if not integral.overlap >= _LEAST_OVERLAP:
        warnings += (
            "Too few draws bridge the posterior and its approximation, so the marginal likelihood can be off "
            "by more than its error says. Take more draws.",
        )
    return MarginalLikelihood(
        problem.specification.model.name,
        integral.log_value,
        integral.error,
        integral.stages,
        problem.priors.to_frame(),
        warnings,
    )
