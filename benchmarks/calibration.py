"""Simulation-based calibration (Talts et al., 2018): a true value's rank among the draws is uniform."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import chisquare

import dprime as dp
from benchmarks.workloads import CROSSED, simulated_trials
from dprime.engine.bayes.information import likelihood_of
from dprime.engine.evaluation import evaluate
from dprime.inference.bayes.problem import BayesProblem, bayes_problem
from dprime.inference.posterior.prior_draws import draw_from_prior
from dprime.inference.sample import sample_problem
from dprime.inference.setup import set_up
from dprime.models import confidence

RANKS, THINNING, BINS = 100, 8, 10
_STRENGTHS = ("d ~ condition + (1 | participant)", "* ~ 1 + (1 | participant)")

CASES = {
    "ratings, correlated effects": (
        {"participants": 12, "trials": 80, "ratings": 4},
        dp.uvsd(),
        ("d + criterion ~ 1 + (1 | p | participant)", "sdratio ~ 1"),
    ),
    "crossed": ({"participants": 10, "trials": 24, "ratings": 4}, dp.sdt_rating(), CROSSED),
    "threshold model": ({"participants": 12, "trials": 60, "ratings": 2}, "2ht", ()),
}
# These take too long for the tests.
_LONGER = {
    "mixture": ({"participants": 12, "trials": 200}, dp.mixture(), ()),
    "3 participants": ({"participants": 3, "trials": 1000}, dp.dpsd(), ()),
    "crossed, 1,200 trials": ({"participants": 30, "trials": 40, "ratings": 4}, dp.sdt_rating(), CROSSED),
    "14 effects": ({"participants": 10}, dp.uvsd(), ("* ~ condition + (condition || participant)",)),
}
ALL_CASES = (
    CASES
    | _LONGER
    | {
        f"confidence, {family.name}": (
            {"participants": 8, "trials": 120, "ratings": 4},
            family.name,
            _STRENGTHS,
        )
        for family in confidence.FAMILIES
    }
)


def simulated_problem(settings: dict, model: object, formulas: tuple[str, ...], priors=()) -> BayesProblem:
    specification, data = set_up(
        model, dp.read(simulated_trials(**settings), item=False), formulas, (), pool=False, hierarchical=True
    )
    return bayes_problem(specification, data, priors)


def cell_probabilities(problem: BayesProblem, values: np.ndarray) -> np.ndarray:
    """By NumPy, apart from the compiled density."""
    hierarchy, parts = problem.hierarchy, problem.hierarchy.split(values)
    predictors = likelihood_of(hierarchy).predictors(
        [*(e.T for e in parts.effects), parts.coefficients[None]]
    )
    return evaluate(hierarchy.probabilities, dict(zip(hierarchy.inputs, predictors.T, strict=True)))


def with_counts_from(problem: BayesProblem, truth: np.ndarray, rng: np.random.Generator) -> BayesProblem:
    hierarchy, probabilities = problem.hierarchy, cell_probabilities(problem, truth)
    counts, trees = np.zeros_like(hierarchy.counts), np.array(hierarchy.tree_of_category)
    for tree in set(trees):
        shares = probabilities[:, trees == tree].clip(0)
        trials = hierarchy.counts[:, trees == tree].sum(axis=1)
        counts[:, trees == tree] = rng.multinomial(trials, shares / shares.sum(axis=1, keepdims=True))
    return replace(problem, hierarchy=replace(hierarchy, counts=counts))


def ranks(case: str, replicates: int, seed: int = 1) -> tuple[pd.DataFrame, float]:
    """Of every population value and of the last effect, from 0 to RANKS − 1, and the share of divergences."""
    problem, rng = simulated_problem(*ALL_CASES[case]), np.random.default_rng(seed)
    watched = [*range(problem.hierarchy.population_size), -1]
    rows, divergences = [], []
    for replicate, truth in enumerate(draw_from_prior(problem, replicates, rng)):
        posterior = sample_problem(
            with_counts_from(problem, truth, rng), draws=RANKS * THINNING // 4, seed=replicate
        )
        draws = posterior.draws[:, ::THINNING, watched].reshape(RANKS, -1)[1:]
        rows.append((draws < truth[watched]).sum(axis=0))
        divergences.append(posterior.statistics["diverging"].mean())
    return pd.DataFrame(rows), float(np.mean(divergences))


def uniformity(table: pd.DataFrame, bins: int = BINS) -> float:
    """The smallest χ² p value of any column, corrected for their number."""
    tests = [chisquare(np.bincount(table[column] * bins // RANKS, minlength=bins)).pvalue for column in table]
    return float(1 - (1 - min(tests)) ** len(tests))


def run() -> list[dict]:
    results = {case: ranks(case, 1000 if case in CASES | _LONGER else 200) for case in ALL_CASES}
    return [
        {
            "case": case,
            "replicates": len(table),
            "values ranked": table.shape[1],
            "corrected p": uniformity(table),
            "divergences per 1,000": 1000 * diverging,
        }
        for case, (table, diverging) in results.items()
    ]
