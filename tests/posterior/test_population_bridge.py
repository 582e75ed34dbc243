"""The bridge over the population alone, against quadrature and against the bridge over everything."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import dprime as dp
from dprime.inference.posterior import marginal, population_bridge


@pytest.fixture
def only_over_population(monkeypatch):
    monkeypatch.setattr(population_bridge, "_NEARLY_NORMAL", -np.inf)
    monkeypatch.delattr(marginal, "integrate")


def test_many_participants_match_quadrature_within_the_error(only_over_population):
    """Most have a perfect hit rate, which makes their posteriors far from normal."""
    rng = np.random.default_rng(1)
    hits, false_alarms = rng.binomial(12, stats.norm.cdf(rng.normal(1.5, 1, 420))), rng.binomial(12, 0.3, 420)
    counts = {
        "hits": hits,
        "misses": 12 - hits,
        "false_alarms": false_alarms,
        "correct_rejections": 12 - false_alarms,
    }
    frame = pd.DataFrame({"participant": np.arange(420), **counts})

    grids = np.linspace(1.5, 2.6, 45), np.linspace(0.6, 1.5, 37), np.linspace(0.42, 0.64, 23)
    mean, sd, criterion = np.ix_(*grids)
    d, c = np.arange(-6, 11, 0.05), grids[2]
    spread = stats.norm.pdf(d, mean, sd) * 0.05
    rates = special.ndtr(d[:, None] - c)
    logs = false_alarms.sum() * special.log_ndtr(-c) + (12 - false_alarms).sum() * special.log_ndtr(c)
    for k, number in enumerate(np.bincount(hits)):
        logs = logs + number * np.log(spread @ (rates**k * (1 - rates) ** (12 - k)))
    logs += stats.norm.logpdf(mean, 1, 1) + stats.norm.logpdf(criterion, 0.5, 1.5) + stats.expon.logpdf(sd)
    exact = special.logsumexp(logs) + sum(np.log(grid[1] - grid[0]) for grid in grids)

    runs = [dp.sample("evsd", frame, "criterion ~ 1", seed=seed).marginal_likelihood() for seed in range(4)]
    z = np.array([(run.log_value - exact) / run.error for run in runs])
    assert max(run.error for run in runs) < 0.1
    assert np.abs(z).max() < 3.5


def test_the_error_is_honest(varying_d, exact, only_over_population, monkeypatch):
    monkeypatch.setattr(population_bridge, "_FEWEST_EFFECTS", 0)
    fresh = dp.sample("evsd", varying_d.data, "criterion ~ 1", draws=50, seed=1)  # too few to be used
    runs = [fresh.marginal_likelihood(seed=seed) for seed in range(20)]
    z = np.array([(run.log_value - exact(range(8))) / run.error for run in runs])
    assert abs(z.mean()) < 3 / np.sqrt(20) and 0.55 < z.std() < 1.5


def test_correlations_covariates_and_a_dispersion_match_the_bridge_over_everything(
    trials, monkeypatch, request
):
    trials = trials.assign(lag=trials.lag.round(-2))
    formulas = ["d ~ lag + (lag | p | participant)", "criterion ~ (1 | p | participant)", "* ~ 1"]
    posterior = dp.sample("evsd", trials, formulas, draws=600, seed=1).with_dispersion(2.0)
    whole = posterior.marginal_likelihood()
    monkeypatch.setattr(population_bridge, "_FEWEST_EFFECTS", 0)
    request.getfixturevalue("only_over_population")
    found = posterior.marginal_likelihood(draws=2400)
    assert found.error < 0.1
    assert found.log_value == pytest.approx(whole.log_value, abs=3.5 * np.hypot(found.error, whole.error))


@pytest.mark.parametrize(("trials", "mean", "is_taken"), [(400, 0.5, False), (40, 2.5, True)])
def test_it_is_taken_only_where_participants_are_far_from_normal(trials, mean, is_taken):
    rng = np.random.default_rng(2)
    hits = rng.binomial(trials, special.ndtr(rng.normal(mean, mean / 2, 400)))
    counts = {
        "hits": hits,
        "misses": trials - hits,
        "false_alarms": trials // 4,
        "correct_rejections": trials,
    }
    frame = pd.DataFrame({"participant": np.arange(400), **counts})
    draws = dp.sample("evsd", frame, "criterion ~ 1", draws=200, seed=1).draw_set
    found = population_bridge.over_population(draws, 20, rng, lambda *_: None)
    assert (found is not None) == is_taken
