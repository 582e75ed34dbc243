import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dprime as dp
from dprime.inference.posterior.prior_draws import draw_from_prior


def test_prior_draws_follow_their_priors_in_the_covariates_units(trials):
    formulas = ["d ~ lag + (1 + lag | p | participant)", "criterion ~ (1 | p | participant)", "* ~ 1"]
    own = ["d[lag] ~ normal(0.01, 0.002)", "sd(d[lag]) ~ exponential(300)", "cor(participant) ~ lkj(3)"]
    problem = dp.priors("evsd", trials, formulas, priors=own).problem
    parts = problem.hierarchy.split(draw_from_prior(problem, 5000, np.random.default_rng(0)))
    z = parts.effects[0][..., 0] / parts.sds[0]
    r = parts.correlations[0][:, 2]
    expected = [
        (parts.coefficients[:, 1], stats.norm(0.01, 0.002)),
        (parts.coefficients[:, :2] @ [1, problem.table.cells.lag.mean()], stats.norm(1, 1)),
        (parts.sds[0][:, 1], stats.expon(0, 1 / 300)),
        *((own, stats.beta(3.5, 3.5, -1, 2)) for own in parts.correlations[0].T),
        ((z[:, 2] - r * z[:, 1]) / np.sqrt(1 - r**2), stats.norm()),
    ]
    assert min(stats.kstest(draws, law.cdf).pvalue for draws, law in expected) > 0.002


def test_a_uniform_prior_predicts_uniform_counts():
    found = dp.priors("binomial", dp.from_counts([7, 2, 3, 1])).predict(draws=4000)
    assert stats.chisquare(np.bincount(found.counts[:, 0, 3], minlength=10)).pvalue > 0.002
    assert found.to_frame().p_larger.iloc[3] == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize(
    ("prior", "name", "sign"),
    [
        ("d ~ normal(-2, 0.3)", "d[Intercept]", 1),
        ("d ~ normal(5, 0.001)", "d[Intercept]", -1),  # so narrow that the participants' effects take over
        ("d[condition] ~ normal(0, 0.05)", "d[condition=shallow]", -1),
        ("sd(criterion) ~ exponential(200)", "sd(criterion[Intercept] | participant)", 1),
        ("sd(criterion) ~ lognormal(1.5, 0.2)", "sd(criterion[Intercept] | participant)", -1),
    ],
)
def test_a_contradicted_prior_is_named(trials, prior, name, sign):
    formulas = ["d ~ condition + (1 | participant)", "criterion ~ (1 | participant)", "* ~ 1"]
    frame = pd.concat([trials, trials.assign(participant=trials.participant + "b")])
    posterior = dp.sample("uvsd", frame, formulas, priors=prior, draws=250, seed=1)
    (conflict,) = (own for own in posterior.prior_conflicts if own.name == name)
    assert np.sign(conflict.z) == sign
    assert "conflicts with the data" in " ".join(repr(posterior).split())
    assert name in [own["name"] for own in posterior.to_dict()["prior_conflicts"]]


def test_default_priors_and_true_zero_sds_do_not_conflict(rated, one_table, varying_d):
    assert rated.prior_conflicts == one_table.prior_conflicts == varying_d.prior_conflicts == ()


def test_the_z_of_a_conflict_is_that_of_the_prior_predictive_distribution():
    counts = dp.from_counts([8413, 1587, 5000, 5000])
    posterior = dp.sample("binomial", counts, priors="p_hit ~ normal(0.9, 0.02)", draws=1000, seed=1)
    error = np.sqrt(0.8413 * 0.1587 / 10_000) / stats.norm.pdf(1)
    assert [own.z for own in posterior.prior_conflicts] == pytest.approx(
        [0.1 / np.hypot(0.02, error)], rel=0.06
    )


def test_posterior_predictions_are_beta_binomial():
    posterior = dp.sample("binomial", dp.from_counts([15, 5, 4, 16]), draws=2000, seed=1)
    hits, law = posterior.predict(draws=8000).counts[:, 0, 3], stats.betabinom(20, 16, 6)
    assert (hits.mean(), hits.std()) == pytest.approx((law.mean(), law.std()), abs=0.1)


def test_single_trials_are_simulated_like_counts(rated):
    by_trial = rated.predict(by=["participant", "item"], draws=150)
    totals = by_trial.counts.reshape(150, -1, 2, 6).sum(axis=3)
    assert (totals == by_trial.observed.reshape(-1, 2, 6).sum(axis=2)).all()
    summed, counted = by_trial.summed(["condition"]), rated.predict(draws=150)
    np.testing.assert_allclose(summed.expected, counted.expected)
    error = (summed.counts - summed.expected).mean(axis=0) / np.sqrt(summed.expected.mean(axis=0) / 150)
    assert np.abs(error).max() < 3.5
    assert np.array_equal(by_trial.simulated(3).tabulate("condition").counts, summed.counts[3])


def test_new_participants_vary_more_and_the_seed_decides(rated):
    known, new = (rated.predict(by="participant", new=new, draws=200) for new in (None, "participant"))
    assert new.expected.std(axis=0).mean() > 2 * known.expected.std(axis=0).mean()
    assert np.array_equal(known.counts, rated.predict(by="participant", draws=200).counts)
    assert not np.array_equal(known.counts, rated.predict(by="participant", draws=200, seed=5).counts)
    with pytest.raises(dp.InputError, match="a new item would not differ"):
        rated.predict(new="item")


def test_t1_and_t2_follow_their_definitions(varying_d):
    found, check = varying_d.predict(by="participant", draws=40), varying_d.check(draws=40)
    t1, t2 = [], []
    for expected in found.expected:
        t1.append(stats.chisquare(found.observed.mean(axis=0), expected.mean(axis=0)).statistic)
        implied = np.cov(expected.T)
        for tree in (slice(0, 2), slice(2, 4)):
            implied[tree, tree] += np.mean(
                [stats.multinomial.cov(30, own[tree] / 30) for own in expected], axis=0
            )
        scale = np.sqrt(np.outer(np.diag(implied), np.diag(implied)))
        t2.append(((np.cov(found.observed.T) - implied) ** 2 / scale).sum())
    assert check.summary.observed.tolist() == pytest.approx([np.mean(t1), np.mean(t2)])


def test_checks_pass_the_true_model_and_fail_wrong_ones(rated, trials):
    assert min(rated.check().p.values()) > 0.1 and not rated.check().warnings[len(rated.warnings) :]
    pooled = dp.sample("uvsd", trials, "* ~ 1", draws=200, seed=1)
    assert pooled.check().p["T1"] > 0.1 and pooled.check().p["T2"] < 0.01
    assert pooled.check(by="condition").p["T1"] < 0.01
    assert "p12" in pooled.check().participants.query("p < 0.05").participant.tolist()
    assert "does not reproduce the covariance" in repr(pooled.check())


def test_one_table_has_only_t1(one_table):
    assert list(one_table.check().p) == ["T1"]
    assert one_table.check().to_dict()["participants"] == []


def test_prior_draws_without_probabilities_are_counted(trials):
    before = dp.priors("uvsd", trials, "* ~ 1 + (1 | participant)", priors="sdratio ~ normal(0, 600)")
    found = before.predict(draws=200)
    assert f"at {200 - len(found.counts)} of 200 draws, which are left out" in found.warnings[0]
    assert np.isfinite(found.expected).all()
