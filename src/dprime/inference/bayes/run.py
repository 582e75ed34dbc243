"""Running the sampler on a problem, within the limits."""

from dataclasses import replace

import numpy as np

from dprime.checks import checked_count
from dprime.engine.bayes.chains import Draws
from dprime.engine.bayes.schedule import draw
from dprime.errors import InputError
from dprime.inference.bayes.problem import BayesProblem
from dprime.progress import progress_bar

MAX_CHAINS = 256
MAX_STORED_VALUES = 500_000_000


def run_chains(
    problem: BayesProblem,
    seed: int,
    chains: int = 4,
    draws: int | None = None,
    *,
    progress: bool = False,
    keep_interrupted: bool = False,
) -> Draws:
    """The draws are in the covariates' own units."""
    size = problem.hierarchy.size
    for name, value in (("chains", chains), ("draws", draws)):
        checked_count(name, value, 1, 1)
    if chains > MAX_CHAINS:
        raise InputError(f"{chains:,} chains are more than the limit of {MAX_CHAINS}.")
    if chains * (draws or 100) * size > MAX_STORED_VALUES:
        raise InputError(
            f"{chains} chains of {draws or 100:,} draws of {size:,} values are more than the limit of "
            f"{MAX_STORED_VALUES:,} stored values. Take fewer draws or chains."
        )
    with progress_bar(progress) as report:
        result = draw(problem.sampled, chains, draws, seed, report)
    if result.interrupted and not keep_interrupted:
        raise KeyboardInterrupt
    if problem.sampled.size > size:
        result = replace(result, values=np.delete(result.values, len(problem.hierarchy.priors), axis=2))
    problem.rescale(result.values, to_raw=True)
    return result
