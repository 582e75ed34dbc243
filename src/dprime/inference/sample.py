"""Bayesian sampling."""

import secrets
from collections.abc import Mapping
from typing import Any

from dprime.checks import checked_count, checked_level
from dprime.engine.bayes.nuts import STATISTICS
from dprime.engine.bayes.schedule import draw
from dprime.engine.stopwatch import Stopwatch
from dprime.errors import InputError
from dprime.inference.bayes.problem import BayesProblem, bayes_problem
from dprime.inference.bayes.progress import progress_bar
from dprime.inference.posterior.result import Posterior
from dprime.inference.setup import ModelLike, Texts, set_up

MAX_CHAINS = 256
MAX_STORED_VALUES = 500_000_000


def sample(
    model: ModelLike,
    data: Any,
    formulas: Texts | Mapping[str, str] = (),
    restrict: Any = (),
    priors: Texts | Mapping[str, str] = (),
    *,
    bias_by: Texts = (),
    strength_by: Texts = (),
    chains: int = 4,
    draws: int | None = None,
    seed: int | None = None,
    level: float = 0.95,
    pool: bool = False,
    progress: bool = True,
    keep_interrupted: bool = True,
) -> Posterior:
    """Sample a model's posterior, with group-level effects where the data have participants.

    `model`, `data`, `restrict`, `bias_by`, `strength_by` and `pool` are as in `fit`. `formulas` are those of
    lme4, one for each parameter. One with a bar is used as written; any other gets the group terms that the
    study calls for. `priors` such as "d ~ normal(1, 2)" replace the defaults.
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
        pool=pool,
        hierarchical=True,
        has_priors=bool(priors),
    )
    problem = bayes_problem(specification, data, priors)
    return sample_problem(
        problem,
        chains=chains,
        draws=draws,
        seed=seed,
        level=level,
        progress=progress,
        keep_interrupted=keep_interrupted,
    )


def _check_settings(size: int, chains: int, draws: int | None, seed: int | None, level: float) -> None:
    for name, value, least in (("chains", chains, 1), ("draws", draws, 1), ("seed", seed, 0)):
        checked_count(name, value, least, least)
    if chains > MAX_CHAINS:
        raise InputError(f"{chains:,} chains are more than the limit of {MAX_CHAINS}.")
    if chains * (draws or 100) * size > MAX_STORED_VALUES:
        raise InputError(
            f"{chains} chains of {draws or 100:,} draws of {size:,} values are more than the limit of "
            f"{MAX_STORED_VALUES:,} stored values. Take fewer draws or chains."
        )
    checked_level(level)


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
    _check_settings(problem.hierarchy.size, chains, draws, seed, level)
    seed = secrets.randbelow(1_000_000) if seed is None else int(seed)
    stopwatch = Stopwatch()
    with progress_bar(progress) as report:
        result = draw(problem.hierarchy, chains, draws, seed, report)
    if result.interrupted and not keep_interrupted:
        raise KeyboardInterrupt
    problem.rescale(result.values, to_raw=True)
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
    )
    vars(posterior)["problem"] = problem  # what its cached property would build again
    return posterior
