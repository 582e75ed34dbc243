"""A posterior follows the study's design: what it identifies, what formulas omit, and shared classes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dprime as dp
from dprime.inference.bayes.ridges import ridge_of
from dprime.models.registry import FAMILIES

ONE_POINT = [80, 20, 30, 70]
QUICK = {"draws": 200, "chains": 2, "seed": 1, "progress": False}


def study(seed, participants=24, trials=40, people=0.4, slopes=0.0, items=0.0):
    """Simulated yes/no trials with no true effect. Each condition has its own items; the floats are SDs."""
    rng = np.random.default_rng(seed)
    person, condition, old, place = np.indices((participants, 2, 2, trials)).reshape(4, -1)
    item = (condition * 2 + old) * trials + place
    d = 1.2 + rng.normal(0, people, participants)[person] + rng.normal(0, items, 4 * trials)[item]
    d += rng.normal(0, slopes, participants)[person] * (condition - 0.5)
    criterion = 0.6 + rng.normal(0, people * 0.75, participants)[person]
    criterion += rng.normal(0, items * 0.75, 4 * trials)[item]
    yes = rng.random(len(d)) < stats.norm.cdf(d * old - criterion)
    labels = np.array(["new", "old"])
    columns = {"participant": person, "condition": np.array(["a", "b"])[condition], "item": item}
    return pd.DataFrame(columns | {"stimulus": labels[old], "response": labels[yes * 1]})


def yes_no(**columns):
    return pd.DataFrame(columns | {"hits": 30, "misses": 10, "false_alarms": 12, "correct_rejections": 28})


def test_one_point_does_not_identify_two_processes(cli, shared_data):
    file = shared_data.parent / "cases" / "one_point.csv"
    found = cli("sample", file, "-m", "dpsd", "--draws", 50, "--seed", 1, "--json").json()
    assert (found["status"], found["unidentified"]) == ("not_identified", ["d", "Ro", "area"])
    for row in [*found["estimates"], *found["coefficients"]]:
        is_known = "criterion" in (row.get("quantity"), row.get("parameter"))
        assert (row["mean"] is not None, row.get("reason")) == (
            is_known,
            None if is_known else "not_identified",
        )


def test_what_is_not_identified_is_missing_everywhere():
    posterior = dp.sample("uvsd", ONE_POINT, **QUICK)
    assert repr(posterior).startswith("Status: not_identified")
    assert posterior.draws_of(["d", "sdratio"]).isna().all(axis=None)
    assert posterior.to_datatree().posterior.b_sdratio.isnull().all()
    assert posterior.contrast("d - 1").summary.isna().all(axis=None)
    earlier = replace(posterior, withholds_unidentified=False)
    assert earlier.status == "not_identified" and earlier.estimates().summary.notna().all(axis=None)


def test_a_contrast_is_judged_by_itself():
    posterior = dp.sample("dpsd", yes_no(group=["a", "b"]), ["criterion ~ group", "* ~ 1"], **QUICK)
    assert posterior.unidentified == ()  # two criteria trace the curve
    posterior = dp.sample("uvsd", ONE_POINT, **QUICK | {"draws": 1000})
    z_hits = posterior.contrast(
        "(d * exp(log((1 + sdratio * sdratio) / 2) / 2) - criterion) / sdratio"
    ).summary["mean"][0]
    assert z_hits == pytest.approx(stats.norm.ppf(0.8), abs=0.05)


def test_a_users_prior_pins_a_ridge_only_if_it_lies_on_it():
    pinned = dp.sample("dpsd", ONE_POINT, priors="Ro ~ normal(-3, 0.1)", **QUICK)
    assert pinned.unidentified == () and "d, Ro and area: they rest on your priors" in repr(pinned)
    assert pinned.estimates("d").summary["mean"][0] == pytest.approx(
        np.ptp(stats.norm.ppf([0.8, 0.3])), abs=0.1
    )
    assert "Ro" in dp.sample("dpsd", ONE_POINT, priors="criterion ~ normal(0, 1)", **QUICK).unidentified


@pytest.mark.parametrize("name", [name for name in FAMILIES if dp.get_model(name).needs_ratings])
def test_ridges_are_where_fit_finds_them(name):
    for ratings in (2, 4):
        data = dp.from_counts(noise=np.arange(ratings, 0, -1) * 10, signal=np.arange(1, ratings + 1) * 10)
        try:
            (status,) = dp.fit(name, data).status
        except dp.InputError:  # the model needs more ratings
            continue
        assert (ridge_of(dp.priors(name, data).problem) is not None) == (status == "not_identified")


def test_levels_of_bias_identify_the_shape_as_fixed_or_as_group_effects():
    data = yes_no(payoff=list("abcde"))
    for formula in ("criterion ~ payoff", "criterion ~ (1 | payoff)"):
        assert ridge_of(dp.priors("uvsd", data, [formula, "* ~ 1"]).problem) is None
    assert ridge_of(dp.priors("uvsd", data, "* ~ (1 | payoff)").problem) is not None


@pytest.mark.parametrize(
    ("spread", "formula", "advice"),
    [
        ({"slopes": 0.7}, "d ~ condition + (1 | participant)", "an effect of condition that differs by part"),
        ({"items": 0.4}, "* ~ condition + (condition | participant)", "differences by item"),
        ({}, "d ~ condition + (0 | participant)", "differences by participant"),
        ({}, "d ~ 1", 'Use "d ~ 1 + (1 | participant) + (1 | item)"'),
    ],
)
def test_an_omission_leads_the_result_and_its_advice_mends_it(spread, formula, advice):
    data = study(2, trials=30, people=0.6, **spread)
    posterior = dp.sample("evsd", data, formula, **QUICK)
    assert advice in " ".join(posterior.omissions)
    assert posterior.sections()[0].warnings[0] == posterior.omissions[0] == posterior.estimates().warnings[0]
    assert posterior.to_dict()["omissions"] == list(posterior.omissions)
    mended = [sentence.split('"')[1] for sentence in posterior.omissions]
    assert dp.sample("evsd", data, mended, **QUICK).omissions == ()


def test_omissions_are_rarely_found_where_there_are_none():
    formula = "* ~ condition + (1 | participant)"
    found = [dp.sample("evsd", study(seed, 12, 20), formula, **QUICK).omissions for seed in range(30)]
    assert sum(map(bool, found)) <= 3


def test_a_failed_check_stands_beside_the_status(cli, tmp_path):
    study(2, people=0.8).drop(columns="item").to_csv(file := tmp_path / "people.csv", index=False)
    saved, pooled = tmp_path / "saved.dprime", ["-m", "evsd", "-f", "* ~ 1", "--seed", 1]
    found = cli("sample", file, *pooled, "--check", "--json", "-o", saved).json()
    assert found["check_failures"] == found["check"]["failures"] != []
    assert "the predictive check failed" in dp.load(saved).sections()[0].title


def test_a_slope_over_few_values_says_so():
    data = yes_no(site=[1, 2, 3])
    line, apart = dp.priors("evsd", data, "d ~ site"), dp.priors("evsd", data, "d ~ C(site)")
    assert "C(site)" in line.estimates("d").notes[-1] and "C(site)" in line.contrast("d").notes[-1]
    assert apart.estimates("d").notes == ()


@pytest.fixture(scope="module", params=["noise", "signal"])
def shared(request):
    """Simulated: seven levels of one class, and the other class without a level. Gives each one's true d."""
    rng, rows = np.random.default_rng(0), []
    own, other = ("old", "new") if request.param == "noise" else ("new", "old")
    d = 1.2 + rng.normal(0, 0.5, (8, 7))
    for person, values in enumerate(d):
        for level, stimulus, mean in [*zip("abcdefg", [own] * 7, values, strict=True), (None, other, 0)]:
            k = rng.binomial(200, stats.norm.cdf(mean - 0.6))
            rows += [(person, level, stimulus, own, k), (person, level, stimulus, other, 200 - k)]
    frame = pd.DataFrame(rows, columns=["subject", "study", "stimulus", "response", "count"])
    return dp.sample(
        "evsd", frame, "d ~ study", "", "sd(d | participant) ~ exponential(2)", draws=300, seed=1
    ), d


def test_a_participant_has_its_own_value_in_each_condition(shared):
    posterior, d = shared
    assert "(1 | subject:study)" in posterior.specification.formulas["d"].right
    found = posterior.estimates("d", by="participant")
    assert np.corrcoef(found.summary["mean"], d.ravel())[0, 1] > 0.9 and found.notes == ()
    assert posterior.estimates("d").settings.study.tolist() == list("abcdefg")
    assert posterior.predict(new="participant", draws=50).new == ("subject", "subject:study")
    assert posterior.cross_validate(refits=0).unit == "subject"


def test_a_shared_class_stands_once_and_without_a_level(shared):
    posterior = shared[0]
    unnamed = dp.sample("evsd", posterior.data, **QUICK)
    for source in (posterior, unnamed):
        predicted = source.predict(by="study", draws=50)
        totals = predicted.to_frame().groupby("study", dropna=False, observed=True)["observed"].sum()
        assert totals.tolist() == [1600] * 8 and pd.isna(totals.index[-1])
        assert predicted.simulated().rows.study.isna().any()
        assert source.check(by="study", draws=200).settings.study.dropna().unique().tolist() == list(
            "abcdefg"
        )
    assert posterior.check().failures == ()
    assert (posterior.to_datatree().observed_data.counts.sum("category") == 200).all()
    with pytest.raises(dp.InputError, match="share the"):
        posterior.cross_validate("study")


def test_default_items_leave_comparisons_sound():
    data = study(3, participants=8, trials=10, items=0.4)
    given = {
        name: dp.sample("evsd", data, text, draws=300, seed=1)
        for name, text in [("a", ()), ("b", "d ~ condition")]
    }
    found = dp.compare_posteriors(given, draws=200)
    log, error = found.log_bayes_factor("a", "b")
    assert found.validations[0].unit == "trial" and log > 0 and error < 0.2
