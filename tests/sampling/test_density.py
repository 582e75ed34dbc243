"""The whitened density is the posterior in other coordinates, and its gradient is its derivative."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, xlogy

import dprime as dp
from benchmarks.calibration import cell_probabilities, simulated_problem
from dprime.data.dataset import Data
from dprime.data.trials import Table
from dprime.engine.bayes.approximation import approximate
from dprime.engine.bayes.density import whitened
from dprime.engine.bayes.evaluation import evaluate
from dprime.engine.bayes.information import likelihood_of
from dprime.engine.bayes.splitting import split_wide_factors
from dprime.engine.elementary import DOUBLE, SINGLE
from dprime.formulas.specification import specify
from dprime.inference.bayes.problem import bayes_problem
from dprime.inference.sample import sample_problem
from dprime.models.registry import FAMILIES

TERMS = {
    "no groups": ["* ~ 1"],
    "fixed effects": ["d ~ condition * lag", "criterion ~ 0 + condition"],
    "correlated slopes": ["d ~ condition + (1 + condition + lag | participant)"],
    "independent slopes": ["d ~ lag + (1 + lag || participant)", "criterion ~ 1"],
    "across parameters": ["* ~ 1 + (1 | p | participant)"],
    "crossed": ["* ~ 1 + (1 | participant) + (1 | item)"],
    "nested": ["d ~ 1 + (1 | lab / participant)"],
    "nested and crossed": ["d ~ condition + (1 | lab / participant) + (1 | item)"],
}


def density_and_position(hierarchy, precision=DOUBLE):
    density = whitened(hierarchy, approximate(hierarchy, likelihood_of(hierarchy)), precision)
    return density, density.centre + density.scale * np.random.default_rng(1).normal(size=hierarchy.size)


def differences(density, position, step=1e-5):
    """Central differences of the log density and of the draw."""
    moves = step * np.eye(len(position))
    up, down = evaluate(density, position + moves), evaluate(density, position - moves)
    return (up.log_density - down.log_density) / (2 * step), (up.draws - down.draws) / (2 * step)


def log_lkj(matrix, eta):
    """Lewandowski, Kurowicka and Joe (2009), equation 16."""
    left = len(matrix) - np.arange(1, len(matrix))
    shape = eta + (left - 1) / 2
    constant = ((2 * eta - 2 + left) * left * np.log(2) + left * betaln(shape, shape)).sum()
    return (eta - 1) * np.linalg.slogdet(matrix)[1] - constant


def log_posterior(problem, values):
    """Written out with SciPy, for the default priors."""
    hierarchy, parts = problem.hierarchy, problem.hierarchy.split(values)
    total = xlogy(hierarchy.counts, cell_probabilities(problem, values)).sum()
    for prior, value in zip(hierarchy.priors, parts.coefficients, strict=True):
        total += stats.norm(*prior.arguments).logpdf(value)
    for f, factor in enumerate(hierarchy.factors):
        correlation, sds = np.eye(len(factor.parameters)), parts.sds[f]
        for (a, b), value in zip(factor.pairs, parts.correlations[f], strict=True):
            correlation[a, b] = correlation[b, a] = value
        total += sum(log_lkj(correlation[np.ix_(block, block)], 2) for block in factor.blocks)
        total += stats.expon.logpdf(sds, scale=[1 / prior.arguments[0] for prior in factor.sd_priors]).sum()
        total += (
            stats.multivariate_normal(cov=correlation * np.outer(sds, sds)).logpdf(parts.effects[f].T).sum()
        )
    return total


def check(problem):
    density, position = density_and_position(problem.hierarchy)
    here, (slopes, jacobian) = evaluate(density, position[None]), differences(density, position)
    np.testing.assert_allclose(here.gradients[0], slopes, rtol=1e-5, atol=1e-5)
    expected = log_posterior(problem, here.draws[0]) + np.linalg.slogdet(jacobian)[1]
    assert here.log_density[0] + density.constant == pytest.approx(expected, abs=1e-5)
    single = evaluate(density_and_position(problem.hierarchy, SINGLE)[0], position[None])
    assert single.log_density[0] == pytest.approx(here.log_density[0], abs=2e-3)
    np.testing.assert_allclose(single.gradients, here.gradients, atol=2e-3, rtol=1e-3)
    np.testing.assert_allclose(single.draws, here.draws, atol=1e-5)


@pytest.mark.parametrize("formulas", TERMS.values(), ids=TERMS)
def test_every_kind_of_term(formulas):
    check(simulated_problem({"participants": 13, "trials": 48, "ratings": 4}, dp.sdt_rating(), formulas))


@pytest.mark.parametrize(
    ("ratings", "formulas"),
    [
        (
            4,
            [
                "d ~ condition + (condition | participant) + (1 | item)",
                "criterion ~ 1 + (1 | lab) + (1 | item)",
            ],
        ),
        (4, ["d ~ lag + (lag | participant)", "criterion ~ 1 + (1 | item)", "sdratio ~ 1"]),
        (4, ["d ~ lag", "* ~ 1"]),
        (10, ["* ~ 1 + (1 | participant)", "d ~ 1 + (1 | item)"]),
    ],
    ids=["slopes", "a covariate", "no groups", "many parameters"],
)
def test_many_cells_take_their_parameters_from_tables(ratings, formulas):
    problem = simulated_problem({"participants": 24, "trials": 70, "ratings": ratings}, dp.uvsd(), formulas)
    assert len(problem.hierarchy.counts) >= 1000
    check(problem)


@pytest.mark.parametrize("dist", ["logistic", "gumbel_min", "gumbel_max"])
def test_every_distribution(dist):
    formulas = ["* ~ 1 + (1 | participant)"]
    check(simulated_problem({"participants": 5, "ratings": 4}, dp.metad(dist=dist), formulas))


def problem_of(name, participants, trials):
    """Every participant answers at random from the model at its prior means."""
    model, rng = dp.get_model(name).example(), np.random.default_rng(2)
    definition = model.definition
    cells = dp.read(dp.example()).tabulate("participant").cells[:participants]
    table = Table(cells, np.full((participants, len(definition.categories)), 1))
    data = Data.from_table(table, definition.categories, "participant")
    problem = bayes_problem(specify(model, data, hierarchical=True), data)
    truth = np.zeros(problem.hierarchy.size)
    truth[: len(problem.hierarchy.fixed)] = [fixed.start for fixed in problem.hierarchy.fixed]
    counts = rng.poisson(trials * cell_probabilities(problem, truth))
    return replace(problem, hierarchy=replace(problem.hierarchy, counts=counts)), truth


@pytest.mark.parametrize("name", FAMILIES)
def test_every_model(name):
    check(problem_of(name, 3, 30)[0])


@pytest.mark.parametrize("name", FAMILIES)
def test_sampling_recovers_every_model(name):
    problem, truth = problem_of(name, 3, 2000)
    posterior = sample_problem(problem, draws=100, seed=1)
    # From the draws, since the table withholds what one condition cannot identify.
    errors = (posterior.draws - truth)[..., : len(problem.hierarchy.fixed)]
    assert (abs(errors.mean(axis=(0, 1))) < 3 * errors.std(axis=(0, 1), ddof=1)).all()
    # Priors alone would pass that, but not this. It also holds where one condition cannot identify the model.
    for draw in posterior.draws[:, -1]:
        np.testing.assert_allclose(
            cell_probabilities(problem, draw), cell_probabilities(problem, truth), atol=0.05
        )


def test_dividing_a_large_factor_keeps_the_model():
    formulas = [
        "d + delta2 ~ 1 + (1 + condition | p | participant)",
        "* ~ 1 + (1 + lag | participant) + (1 | lab)",
    ]
    problem = simulated_problem({"participants": 7, "trials": 40}, dp.uvsd(), formulas)
    hierarchy, order = split_wide_factors(problem.hierarchy)
    assert len(hierarchy.factors) > len(problem.hierarchy.factors)
    parted = replace(problem, hierarchy=hierarchy)
    check(parted)
    density, position = density_and_position(hierarchy)
    draw = evaluate(density, position[None]).draws[0]
    assert log_posterior(problem, draw[order]) == pytest.approx(log_posterior(parted, draw), rel=1e-12)
