import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import special

import dprime as dp
from dprime.engine.pareto import left_out
from dprime.inference.posterior import leaving_out
from dprime.inference.posterior.validation import usual_unit


def arviz_smoothing(log_likelihood):
    """Log weights and Pareto k. Python 3.11 gets ArviZ 0; later ones get ArviZ 1."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import arviz
    if arviz.__version__.startswith("0."):
        return arviz.psislw(-log_likelihood)
    from arviz_stats.base import array_stats

    # It rounds the length of the tail down, not up. This efficiency gives it the same 95 draws of 1,000.
    return array_stats.psislw(log_likelihood, r_eff=0.99)


def test_smoothing_equals_arviz():
    logs = np.random.default_rng(0).normal(size=(6, 1000)) * np.array([0.01, 0.3, 1, 2, 3, 5])[:, None] - 300
    weights, k = arviz_smoothing(logs)
    density, ours = left_out(logs)
    np.testing.assert_allclose(ours, k, atol=1e-8)
    np.testing.assert_allclose(density, special.logsumexp(weights + logs, axis=1))


def test_a_constant_likelihood_is_no_trouble():
    assert np.ravel(left_out(np.full((1, 400), -2.0))).tolist() == pytest.approx([-2, 0])


@pytest.fixture(scope="module")
def without_each(exact):
    return [exact(range(8)) - exact([other for other in range(8) if other != own]) for own in range(8)]


def test_leaving_out_participants_matches_quadrature(varying_d, without_each):
    found = varying_d.cross_validate(refits=0)
    assert found.unit == "participant" and found.pointwise.level.tolist() == list("abcdefgh")
    np.testing.assert_allclose(found.pointwise.elpd, without_each, atol=0.12)
    assert found.elpd == pytest.approx(sum(without_each), abs=0.2)
    assert found.se == pytest.approx(np.std(without_each, ddof=1) * np.sqrt(8), rel=0.02)


def test_refits_match_quadrature(varying_d, without_each, monkeypatch):
    monkeypatch.setattr(leaving_out, "highest_good_k", lambda _: -np.inf)
    found = varying_d.cross_validate()
    assert found.refitted == 8
    np.testing.assert_allclose(found.pointwise.elpd, without_each, atol=0.12)


def test_nested_and_correlated_effects_match_sampling_without_each_participant():
    """The reference averages over fresh effects, with no importance sampling."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"participant": np.repeat(list("abcdefgh"), 2), "session": ["x", "y"] * 8})
    yes = rng.binomial(8, special.ndtr(rng.normal([0.6, -0.6], 0.4, (16, 2))))
    frame[["hits", "false_alarms", "misses", "correct_rejections"]] = np.hstack([yes, 8 - yes])
    formulas = ["d ~ (1 | p | participant) + (1 | participant:session)", "criterion ~ (1 | p | participant)"]
    found = dp.sample("evsd", frame, formulas, draws=1000, seed=1).cross_validate(refits=0)
    assert found.unit == "participant"
    for row, name in enumerate("abc"):
        parts = dp.sample(
            "evsd", frame[frame.participant != name], formulas, draws=500, seed=1
        ).draw_set.parts
        (sd_d, sd_c), r, z = parts.sds[0].T, parts.correlations[0][:, 0], rng.normal(size=(4, 60, 2000))
        c = parts.coefficients[:, 1] + sd_c * (r * z[0] + np.sqrt(1 - r**2) * z[1])
        logs = 0
        for own, session in zip(frame[frame.participant == name].itertuples(), z[2:], strict=True):
            d = parts.coefficients[:, 0] + sd_d * z[0] + parts.sds[1][:, 0] * session
            counts = [own.hits, own.misses, own.false_alarms, own.correct_rejections]
            logs += np.tensordot(counts, special.log_ndtr([d - c, c - d, -c, c]), 1)
        assert found.pointwise.elpd[row] == pytest.approx(
            special.logsumexp(logs) - np.log(logs.size), abs=0.12
        )


@pytest.mark.parametrize("limit", [0.7, -np.inf], ids=["importance sampling", "refits"])
def test_without_participants_trials_are_left_out(one_table, on_grid, monkeypatch, limit):
    monkeypatch.setattr(leaving_out, "highest_good_k", lambda _: limit)
    counts, likelihood = np.array([75, 25, 30, 20]), on_grid[2]
    each = [np.log(likelihood(counts).sum() / likelihood(counts - one).sum()) for one in np.eye(4)]
    found = one_table.cross_validate()
    assert (found.unit, found.refitted) == ("trial", 0 if limit > 0 else 4)
    assert found.elpd == pytest.approx(counts @ each, abs=0.15 if limit > 0 else 0.6)
    assert found.se == pytest.approx(np.repeat(each, counts).std(ddof=1) * np.sqrt(150), rel=0.03)


@pytest.mark.parametrize(("counts", "refitted"), [([4000, 2000, 1, 4000], 0), ([40, 20, 1, 40], 1)])
def test_a_negligible_share_of_trials_is_refitted_only_on_request(monkeypatch, counts, refitted):
    def with_doubtful_rarest(logs):
        density, _ = left_out(logs)
        return np.array([density, np.where(density < -3, 0.8, 0.1)])

    monkeypatch.setattr(leaving_out, "left_out", with_doubtful_rarest)
    posterior = dp.sample("evsd", counts, draws=500, seed=1)
    usual, asked = posterior.cross_validate(), posterior.cross_validate(refits=1)
    assert (usual.refitted, usual.doubtful, asked.refitted) == (refitted, 0, 1)
    assert ("too few to need refits" in str(usual)) == (not refitted)
    assert usual.elpd == pytest.approx(asked.elpd, abs=0.5)


def test_an_influential_participant_is_refitted_or_reported(people):
    odd = people.copy()
    odd.iloc[0, 1:] = [200, 100, 270, 30]
    posterior = dp.sample("evsd", odd, "criterion ~ 1", draws=500, seed=1)
    unmended, mended = posterior.cross_validate(refits=0), posterior.cross_validate()
    assert unmended.doubtful and "Pareto k is above" in unmended.warnings[-1]
    assert mended.pointwise.refitted[0] and not mended.doubtful
    assert mended.pointwise.elpd[0] < unmended.pointwise.elpd[0] - 5


def test_crossed_designs_leave_out_trials_in_every_model_compared(trials):
    few = trials[trials.item < "w060"]
    plain, crossed = (
        dp.sample("evsd", few, [f"d ~ (1 | participant){term}", "* ~ 1"], draws=250, seed=1)
        for term in ("", " + (1 | item)")
    )
    comparison = dp.compare_posteriors([plain, crossed], bayes_factors=False)
    assert [own.unit for own in comparison.validations] == ["trial", "trial"]
    assert "known participant and item" in repr(comparison)
    first, second = (own.pointwise.elpd for own in comparison.validations)
    assert comparison.to_frame().se_diff.max() == pytest.approx((first - second).std() * np.sqrt(12))
    assert len(crossed.cross_validate("item", refits=0).pointwise) == few.item.nunique()


def test_participants_within_studies_are_not_crossed(people):
    frame = people.assign(study=list("xxxxyyyy"))
    for terms in ("(1 | study)", "(1 | study/participant)"):
        assert usual_unit(dp.priors("evsd", frame, f"* ~ {terms}").problem) == "participant"


def test_the_true_model_wins_both_ways(rated, trials):
    comparison = dp.compare_posteriors(
        [dp.sample("evsd", trials, draws=300, seed=1), rated], refits=0, draws=300
    )
    table = comparison.to_frame().set_index("model")
    assert table.log_bf["evsd"] < -20 and table.elpd_diff["evsd"] < -2 * table.se_diff["evsd"]
    assert table.loc["uvsd", ["log_bf", "elpd_diff", "se_diff"]].tolist() == [0, 0, 0]


def test_models_that_differ_in_priors_alone_are_named_by_them(one_table):
    narrow = dp.sample("1ht", one_table.data, priors="d ~ normal(0, 0.2)", seed=1)
    assert dp.compare([one_table, narrow]).names == ("1ht", "1ht; d ~ normal(0, 0.2)")


def test_only_posteriors_of_the_same_trials_are_compared(one_table):
    swapped = dp.sample("2ht", dp.from_counts([25, 75, 30, 20]), seed=1)
    with pytest.raises(dp.InputError, match="different counts"):
        dp.compare_posteriors([one_table, swapped])
    with pytest.raises(dp.InputError, match="two or more results of sample"):
        dp.compare_posteriors([one_table, "2ht"])
