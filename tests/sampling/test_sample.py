import _thread
import threading
from dataclasses import replace

import arviz
import numpy as np
import pytest
from scipy import stats

import dprime as dp
from benchmarks.calibration import ALL_CASES, CASES, ranks, simulated_problem, uniformity, with_counts_from
from benchmarks.workloads import SIMULATED, simulated_trials
from dprime.engine.bayes import schedule
from dprime.engine.bayes.diagnostics import bulk_ess_and_rhat, tail_ess
from dprime.engine.elementary import DOUBLE, SINGLE
from dprime.engine.threads import thread_limit
from dprime.inference.bayes.problem import bayes_problem
from dprime.inference.posterior.prior_draws import draw_from_prior
from dprime.inference.sample import sample_problem
from dprime.inference.setup import set_up

TABLE = dp.from_counts([75, 25, 30, 20])


def test_rates_follow_their_beta_posteriors():
    """A standard normal prior on a probit is uniform on the rate."""
    table, exact = dp.from_counts([7, 0, 3, 9]), [stats.beta(8, 1), stats.beta(4, 10)]
    runs = [
        stats.norm.cdf(dp.sample("binomial", table, draws=4000, seed=seed).draws[:, ::8])
        for seed in range(20)
    ]
    for rate, beta in zip(np.concatenate(runs).T, exact, strict=True):
        assert stats.kstest(rate.ravel(), beta.cdf).pvalue > 0.01


def test_a_steep_wall_costs_steps_and_no_accuracy():
    """No miss in 200 trials cuts a wide prior off on one side. Quadrature has the exact posterior."""
    grid = np.linspace(0, 30, 30_001)
    exact = np.cumsum(stats.norm.pdf(grid, 0, 6) * stats.norm.cdf(grid) ** 200)
    runs = [
        dp.sample("binomial", [200, 0, 30, 90], priors="* ~ normal(0, 6)", draws=4000, seed=seed)
        for seed in range(8)
    ]
    draws = np.concatenate([run.draws[:, ::10, :].reshape(-1, 2) for run in runs]).max(axis=1)
    assert stats.kstest(draws, lambda x: np.interp(x, grid, exact / exact[-1])).pvalue > 0.01
    for run in runs:
        steps = run.statistics["n_steps"]
        assert steps.max() > 3 * np.median(steps)
        assert not run.statistics["diverging"].any()


def whitened_draws(counts, model, formulas):
    columns = dict(
        zip(["hits", "misses", "false_alarms", "correct_rejections"], np.transpose(counts), strict=True)
    )
    data = dp.read({"participant": np.arange(len(counts)), **columns})
    problem = bayes_problem(*set_up(model, data, formulas, (), pool=False, hierarchical=True))
    return schedule.whitened_draws(problem.hierarchy, 4, 500, 1)


@pytest.mark.parametrize(("trials", "precision"), [(100, SINGLE), (10**8, DOUBLE)])
def test_huge_counts_are_sampled_in_double_precision(trials, precision):
    rates = np.random.default_rng(1).uniform([0.6, 0.1], [0.9, 0.4], (12, 2))
    counts = (trials * np.c_[rates, 1 - rates][:, [0, 2, 1, 3]]).round()
    density, positions = whitened_draws(counts, "evsd", ())
    assert density.precision is precision
    assert bulk_ess_and_rhat(np.moveaxis(positions, 2, 0))[0].min() > 500


def test_a_probability_too_small_for_single_precision_is_sampled_in_double():
    """The prior holds d at 30, where the misses have a probability of 1e-50."""
    trials = simulated_trials(participants=12, trials=20, ratings=2).drop(columns="item")
    priors = ["d ~ normal(30, 0.001)", "criterion ~ normal(0, 3)"]
    posterior = dp.sample("evsd", trials, ["d ~ 1", "criterion ~ 0 + C(participant)"], priors=priors, seed=1)
    assert not posterior.statistics["diverging"].any()
    assert posterior.coefficients.rhat.max() < 1.01
    assert posterior.coefficients["mean"][0] == pytest.approx(30, abs=0.01)


def test_slowly_mixing_draws_are_thinned_and_say_so():
    posterior = dp.sample("dpsd", simulated_trials(seed=4).drop(columns="item"), seed=1)
    [every] = np.unique(posterior.statistics["thinning"])
    assert every > 1
    assert posterior.warnings == ()
    assert posterior.draws.shape[1] < 3000
    assert f"one in {every:.0f} kept" in str(posterior)


@pytest.mark.parametrize("case", CASES)
def test_ranks_are_uniform(case):
    table, diverging = ranks(case, 60)
    assert uniformity(table, bins=5) > 0.01
    assert diverging < 0.002


@pytest.mark.parametrize("case", [name for name in SIMULATED if name not in ("2,000 participants", "K = 20")])
def test_defaults_converge(case):
    settings, model, formulas = SIMULATED[case]
    posterior = dp.sample(model, dp.read(simulated_trials(**settings, seed=3), item=False), formulas, seed=1)
    assert posterior.warnings == ()
    assert posterior.coefficients.ess_bulk.min() >= 1000
    assert posterior.coefficients.rhat.max() < 1.01


def test_no_chain_stays_stuck_where_it_starts():
    """These simulated people have gaps of thousands between thresholds, so a start can be far up a wall."""
    problem, rng = simulated_problem(*ALL_CASES["14 effects"]), np.random.default_rng(1)
    studies = [with_counts_from(problem, truth, rng) for truth in draw_from_prior(problem, 1000, rng)[:73]]
    for index in (41, 42, 72):
        statistics = sample_problem(studies[index], draws=30, seed=index).statistics
        assert statistics["diverging"].mean(axis=1).max() < 0.4
        assert np.ptp(statistics["lp"].mean(axis=1)) < 50


def test_a_seed_gives_the_same_draws_on_any_number_of_cores():
    first = dp.sample("evsd", dp.example(), seed=5)
    limit = thread_limit.set(1)
    try:
        np.testing.assert_array_equal(dp.sample("evsd", dp.example(), seed=5).draws, first.draws)
    finally:
        thread_limit.reset(limit)
    unseeded = dp.sample("evsd", dp.example(), draws=20)
    assert not np.array_equal(unseeded.draws, first.draws[:, :20])
    np.testing.assert_array_equal(
        dp.sample("evsd", dp.example(), draws=20, seed=unseeded.seed).draws, unseeded.draws
    )


def test_a_covariate_s_unit_does_not_matter():
    trials = simulated_trials(participants=15, trials=60, ratings=2)
    formulas = ["d ~ lag + (1 + lag | participant)"]
    fine, coarse = (
        dp.sample("evsd", trials.assign(lag=trials.lag / unit), formulas, seed=1).coefficients
        for unit in (1, 1000)
    )
    factor = np.where((fine.term == "lag") & (fine.kind != "cor"), 1000, 1)
    assert (abs(fine["mean"] * factor - coarse["mean"]) < 0.15 * coarse["sd"]).all()
    np.testing.assert_allclose(fine["sd"] * factor, coarse["sd"], rtol=0.15)


def test_participants_may_lack_a_condition():
    trials = simulated_trials(slope_sd=0.3).query("participant % 3 > 0 or condition == 'deep'")
    posterior = dp.sample("evsd", trials, "d ~ condition + (condition | participant)", seed=1)
    effect = posterior.coefficients.query("kind == 'fixed' and term == 'condition=shallow'").iloc[0]
    assert posterior.warnings == ()
    assert abs(effect["mean"] + 0.4) < 3 * effect["sd"] < 0.3


def test_a_prior_can_be_replaced():
    posterior = dp.sample("evsd", TABLE, priors="d ~ normal(3, 0.001)", seed=1)
    assert posterior.coefficients["mean"][0] == pytest.approx(3, abs=0.001)


def test_too_short_a_run_is_flagged():
    posterior = dp.sample("uvsd", dp.example(), draws=20, seed=1)
    assert posterior.draws.shape[:2] == (4, 20)
    assert "too few effective draws" in repr(posterior)


@pytest.mark.parametrize("draws", [1, 3])
def test_a_run_too_short_to_judge_is_flagged(cli, draws):
    result = cli(
        "sample", "--counts", 75, 25, 30, 20, "--model", "1ht", "--chains", 1, "--draws", draws, "--json"
    ).json()
    assert result["coefficients"][0]["rhat"] is None
    assert any("too few" in warning for warning in result["warnings"])


def test_a_run_that_cannot_converge_stops_at_the_cap(monkeypatch):
    monkeypatch.setattr(schedule, "MOST_DRAWS", 600)
    posterior = dp.sample("ght", dp.from_counts([75_000, 25_000, 30_000, 20_000]), seed=1)
    assert posterior.draws.shape[1] == 600
    assert posterior.warnings


def test_an_interrupt_is_passed_on_where_asked(monkeypatch):
    cut_short = lambda *given: replace(schedule.draw(*given), interrupted=True)  # noqa: E731
    monkeypatch.setattr("dprime.inference.bayes.run.draw", cut_short)
    assert dp.sample("1ht", [75, 25, 30, 20], draws=20).interrupted
    with pytest.raises(KeyboardInterrupt):
        dp.sample("1ht", [75, 25, 30, 20], draws=20, keep_interrupted=False)


def test_an_interrupt_keeps_the_draws_of_every_chain():
    hierarchy = bayes_problem(
        *set_up("uvsd", simulated_trials().drop(columns="item"), (), (), pool=False, hierarchical=True)
    ).hierarchy
    pressed = threading.Event()

    def progress(phase, done, total):
        if phase == "Sampling" and done > 1600 and not pressed.is_set():
            pressed.set()
            _thread.interrupt_main()

    draws = schedule.draw(hierarchy, 4, 100_000, 1, progress)
    assert draws.interrupted
    assert 400 <= len(draws) < 100_000
    assert (hierarchy.split(draws.values).sds[0] > 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chains": 0}, "chains must be"),
        ({"draws": 2.5}, "draws must be"),
        ({"seed": -1}, "seed must be"),
        ({"chains": 1000}, "limit"),
        ({"draws": 10**12}, "limit"),
        ({"level": 95}, "between 0 and 1"),
        ({"restrict": "g = 0"}, "no probability"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(dp.InputError, match=message):
        dp.sample("1ht", TABLE, **options)


@pytest.mark.parametrize("memory", [-0.5, 0, 0.9])
@pytest.mark.parametrize("length", [101, 600])
def test_diagnostics_equal_arviz(memory, length):
    x = np.random.default_rng(1).normal(size=(4, length))
    for draw in range(1, length):
        x[:, draw] += memory * x[:, draw - 1]
    x = x.round(1)  # ties, as rejected proposals make
    bulk, rhat = bulk_ess_and_rhat(x[None])
    assert bulk[0] == pytest.approx(float(arviz.ess(x, method="bulk")), rel=0.01)
    assert rhat[0] == pytest.approx(float(arviz.rhat(x)), abs=1e-9)
    assert tail_ess(x[None])[0] == pytest.approx(
        float(arviz.ess(x, method="tail", prob=(0.05, 0.95))), rel=0.01
    )


def test_a_huge_correlation_matrix_is_refused():
    with pytest.raises(dp.InputError, match="50 of them correlated"):
        dp.sample("evsd", simulated_trials(trials=50), "d ~ 1 + (C(item) | participant)")


def test_a_participant_may_have_a_hundred_effects():
    trials = simulated_trials(participants=8, trials=2000, ratings=2)
    trials = trials.assign(block=trials.item // 40).drop(columns="item")
    posterior = dp.sample("evsd", trials, "* ~ 1 + (0 + C(block) || participant)", draws=100, seed=1)
    table = posterior.coefficients
    assert (table.kind == "sd").sum() == 100
    assert posterior.divergences == 0
    assert table.query("kind == 'sd' and parameter == 'd'")["mean"].mean() == pytest.approx(0.4, abs=0.2)
