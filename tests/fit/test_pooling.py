"""Fits that sum over participants and items, against closed forms and in simulated studies."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import dprime as dp

TRIALS = 200


def counts(hit_rates, alarm_rates, rng, **columns):
    hits, alarms = rng.binomial(TRIALS, hit_rates), rng.binomial(TRIALS, alarm_rates)
    outcomes = {"hits": hits, "misses": TRIALS - hits, "false_alarms": alarms}
    return pd.DataFrame(columns | outcomes | {"correct_rejections": TRIALS - alarms})


@pytest.fixture
def people():
    rng = np.random.default_rng(1)
    rates = rng.uniform(0.4, 0.9, 8), rng.uniform(0.1, 0.4, 8)
    return counts(*rates, rng, participant=range(8), age=["old", "young"] * 4)


def test_a_pooled_rate_has_the_t_interval_of_the_participants_rates(people):
    fits, rates = dp.fit("binomial", people), people["hits"] / TRIALS
    row = fits.to_frame().iloc[0]
    assert row["p_hit_se"] == approx(stats.sem(rates))
    assert [row["p_hit_lower"], row["p_hit_upper"]] == approx(
        stats.ttest_1samp(rates, 0).confidence_interval()
    )
    assert "population's summed table" in str(fits) and "use sample" in " ".join(str(fits).split())
    assert fits.to_dict()["pooled_over"] == ["participant"]


def test_independent_trials_are_as_data_without_participants(people, cli, tmp_path):
    plain = dp.fit("evsd", people.drop(columns="participant"))
    assert dp.fit("evsd", people, independent_trials=True).to_frame().equals(plain.to_frame())
    people.to_csv(path := tmp_path / "people.csv", index=False)
    (fit,) = cli("fit", path, "-m", "evsd", "--independent-trials", "--json").json()["fits"]
    assert fit["estimates"]["d"]["se"] == approx(plain.estimates.se[0, 0])


def test_participants_who_agree_by_chance_do_not_narrow_an_interval():
    same = pd.DataFrame([[p, 30, 10, 12, 28] for p in range(6)])
    same.columns = ["participant", "hits", "misses", "false_alarms", "correct_rejections"]
    pooled, summed = dp.fit("evsd", same), dp.fit("evsd", [180, 60, 72, 168])
    assert pooled.estimates.lower == approx(summed.estimates.lower)


def test_a_ratio_between_groups_is_their_t_test(people):
    comparison = dp.compare(["binomial; p_hit ~ 1", "binomial; p_hit ~ 0 + age"], people)
    expected = stats.ttest_ind(*(own for _, own in people.groupby("age")["hits"])).pvalue
    assert comparison.tests[0].summed_p == approx(expected, rel=0.05)
    assert comparison.fits[0].p[0] == approx(expected, rel=0.05)


def test_g2_has_no_p_where_each_cell_is_one_participant(people):
    fits = dp.fit("evsd", people.assign(years=np.linspace(20.5, 70.1, 8)), "d ~ years")
    assert np.isnan(fits.p[0]) and fits.df[0] > 0 and "G² has no p" in str(fits)


def studies(n, size, design, rng):
    """Simulated: people differ in sensitivity, in bias and in their effects, but the mean effects are 0."""
    study, person, level = np.indices((size, n, 2)).reshape(3, -1)
    if design == "between":
        study, person, level = (part[person % 2 == level] for part in (study, person, level))
    d, c = (rng.normal(0, 0.3, (size, n))[study, person] + rng.normal(0, 0.25, len(study)) for _ in range(2))
    labels = {"study": study, "participant": study * n + person, "condition": np.array(["a", "b"])[level]}
    return counts(stats.norm.cdf(0.6 + d / 2 - c), stats.norm.cdf(-0.6 - d / 2 - c), rng, **labels)


def coverage(fits):
    found = fits.estimates
    centre = np.nanmean(found.value, axis=0)
    return ((found.lower <= centre) & (centre <= found.upper)).mean(axis=0)


@pytest.mark.parametrize(("model", "design", "n"), [("evsd", "within", 6), ("2ht", "between", 12)])
def test_tests_and_intervals_hold_where_participants_differ(model, design, n):
    data = studies(n, 300, design, np.random.default_rng(2))
    comparison = dp.compare([f"{model}; d ~ 1", f"{model}; d ~ condition"], data, by="study")
    (test,) = comparison.tests
    assert (test.p < 0.05).mean() <= 0.075 < 0.2 < (stats.chi2.sf(test.statistic, 1) < 0.05).mean()
    assert coverage(comparison.fits[1]).min() >= 0.925
    # With independent trials, AIC prefers a needless parameter 16 times in 100, and BIC hardly ever.
    prefers = {name: (np.diff(comparison.values(name), axis=0) < 0).mean() for name in ("aic", "bic")}
    assert prefers["aic"] < 0.27 and prefers["bic"] < 0.07 < 0.4 < (test.statistic > 2).mean()


def test_items_that_all_participants_share_are_allowed_for():
    rng = np.random.default_rng(3)
    study, person, item = np.indices((200, 20, 40)).reshape(3, -1)
    evidence = item % 2 - 0.5 + rng.normal(0, 0.5, (200, 40))[study, item] + rng.normal(size=len(item))
    frame = pd.DataFrame({"study": study, "participant": person, "item": item, "stimulus": item % 2})
    frame["response"] = (evidence > 0).astype(int)
    fits = dp.fit("evsd", dp.read(frame, item="item"), by="study")
    assert fits.pooled_over == ("participant", "item") and coverage(fits).min() >= 0.925
    assert coverage(dp.fit("evsd", frame.drop(columns="item"), by="study")).max() < 0.85


def test_profile_intervals_on_a_bound_allow_for_participants():
    rng, (study, person) = np.random.default_rng(4), np.indices((200, 8)).reshape(2, -1)
    rates = stats.norm.cdf(rng.normal([[0.13], [0]], 0.5, (2, len(study))))
    frame = dp.fit("1ht", counts(*rates, rng, study=study, participant=person), by="study").to_frame()
    truth = 2 * stats.norm.cdf(0.13 / np.hypot(1, 0.5)) - 1
    assert (frame["status"] == "boundary").mean() > 0.2
    assert ((frame["d_lower"] <= truth) & (truth <= frame["d_upper"])).mean() >= 0.925


def test_the_bootstrap_of_a_pooled_fit_resamples_participants_and_allows_for_them():
    data = studies(6, 1, "within", np.random.default_rng(8))
    result = dp.bootstrap("evsd", data, "d ~ condition", test="d ~ 1", replicates=1500, seed=1, jobs=1)
    (test,) = dp.compare(["evsd; d ~ 1", "evsd; d ~ condition"], data).tests
    assert result.kind == "participants" and (result.lower <= result.fits.estimates.lower).all()
    assert [result.ratio_test.p[0], result.ratio_test.summed_p] == approx([test.summed_p] * 2, abs=0.03)
    assert test.summed_p > 0.05 + stats.chi2.sf(test.statistic[0], 1)
    plain = dp.fit("evsd", data, independent_trials=True)
    assert dp.bootstrap(plain, replicates=2, jobs=1).kind == "parametric"


def test_trials_without_a_participant_stay_in_the_bootstrap(people):
    data = dp.read(people.assign(participant=[*"abcdef", None, None]), participant="participant")
    result = dp.bootstrap("evsd", data, replicates=50, seed=1, jobs=1)
    assert result.kind == "parametric" and (result.lower <= result.fits.estimates.lower).all()
