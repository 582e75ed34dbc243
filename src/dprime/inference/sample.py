"""Bayesian sampling."""

from collections.abc import Mapping
from typing import Any

from dprime.checks import checked_level, chosen_seed
from dprime.engine.bayes.trajectories import STATISTICS
from dprime.engine.stopwatch import Stopwatch
from dprime.inference.bayes.problem import BayesProblem, bayes_problem
from dprime.inference.bayes.run import run_chains
from dprime.inference.ml.dispersion import pooled_dispersion
from dprime.inference.posterior.result import Posterior
from dprime.inference.setup import ModelLike, Texts, set_up


def sample(
    model: ModelLike,
    data: Any,
    formulas: Texts | Mapping[str, str] = (),
    restrict: Any = (),
    priors: Texts | Mapping[str, str] = (),
    *,
    bias_by: Texts = (),
    strength_by: Texts = (),
    intensity: str | None = None,
    chains: int = 4,
    draws: int | None = None,
    seed: int | None = None,
    level: float = 0.95,
    pool: bool = False,
    progress: bool = True,
    keep_interrupted: bool = True,
) -> Posterior:
    """Sample a model's posterior, with group-level effects where the data have participants.

    `model`, `data`, `restrict`, `bias_by`, `strength_by`, `intensity` and `pool` are as in `fit`.
    `formulas` are those of lme4, one for each parameter. One with a bar is used as written; any other gets
    the group terms that the study calls for. `priors` such as "d ~ normal(1, 2)" replace the defaults.
    `draws` fixes the length of each chain; by default they run until they have
    converged. The same `seed` gives the same draws. Ctrl-C keeps the draws so far; without
    `keep_interrupted` it raises KeyboardInterrupt.
    """
    specification, data = set_up(
        model,
        data,
        formulas,
        restrict,
        bias_by=bias_by,
        strength_by=strength_by,
        intensity=intensity,
        pool=pool,
        hierarchical=True,
        has_priors=bool(priors),
    )
    problem = bayes_problem(specification, data, priors, pooled_dispersion(specification, data))
    return sample_problem(
        problem,
        chains=chains,
        draws=draws,
        seed=seed,
        level=level,
        progress=progress,
        keep_interrupted=keep_interrupted,
    )


def sample_problem(
    problem: BayesProblem,
    *,
    chains: int = 4,
    draws: int | None = None,
    seed: int | None = None,
    level: float = 0.95,
    progress: bool = False,
    keep_interrupted: bool = False,
) -> Posterior:
    """`sample` once its input is checked."""
    checked_level(level)
    seed, stopwatch = chosen_seed(seed), Stopwatch()
    result = run_chains(problem, seed, chains, draws, progress=progress, keep_interrupted=keep_interrupted)
    posterior = Posterior(
        specification=problem.specification,
        data=problem.data,
        prior_texts=problem.priors.overrides,
        draws=result.values,
        statistics={name: result.statistic(name) for name in STATISTICS},
        warmup=result.warmup,
        seed=seed,
        interrupted=result.interrupted,
        level=level,
        seconds=stopwatch.seconds("sample"),
        withholds_unidentified=True,
        dispersion=problem.dispersion,
    )
    vars(posterior)["problem"] = problem  # what its cached property would build again
    return posterior
