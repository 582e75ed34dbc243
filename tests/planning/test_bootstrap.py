import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dprime as dp

pytestmark = pytest.mark.usefixtures("one_core")

TABLE = [75, 25, 30, 20]


@pytest.mark.parametrize("kind", ["parametric", "nonparametric"])
def test_intervals_of_a_proportion_are_binomial_quantiles(kind):
    hits = dp.bootstrap("binomial", TABLE, kind=kind, replicates=4000, seed=1).to_dict()["fits"][0][
        "estimates"
    ]["p_hit"]
    assert [hits["lower"], hits["upper"]] == pytest.approx(
        stats.binom.ppf([0.025, 0.975], 100, 0.75) / 100, abs=0.0101
    )
    assert hits["se"] == pytest.approx(np.sqrt(0.75 * 0.25 / 100), rel=0.04)


def test_resampled_trials_do_not_assume_the_model():
    settings = {"restrict": "p_hit = p_fa", "replicates": 3000, "seed": 1}
    errors = [
        dp.bootstrap("binomial", [90, 10, 10, 90], kind=k, **settings).se[0, 0]
        for k in ("parametric", "trials")
    ]
    assert errors == pytest.approx([np.sqrt(0.25 / 200), np.sqrt(0.09 / 200)], rel=0.05)


def test_participants_are_resampled_within_their_groups():
    design = {"between": {"age": ["young", "old"]}, "sd": {"p_hit": 0.6}, "participants": 30, "trials": 200}
    frame = dp.simulate("binomial", {"p_hit[age]": [0.9, 0.4]}, counts=True, seed=1, **design)
    rates = frame[frame.stimulus == "signal"].groupby("age", observed=True).said_yes
    expected = rates.std(ddof=0) / 100 / np.sqrt(15)
    split = dp.bootstrap("binomial", frame, "age", kind="nonparametric", replicates=2000, seed=1)
    assert split.kind == "participants"
    assert split.se[:, 0] == pytest.approx(expected[split.fits.groups.age].to_numpy(), rel=0.06)
    joint = dp.bootstrap(
        "binomial", frame, formulas="p_fa ~ 0 + age; * ~ 1", kind="participants", replicates=2000, seed=1
    )
    assert joint.se[0, 0] == pytest.approx(np.hypot(*expected) / 2, rel=0.06)


def test_p_values_agree_with_chi_square_on_large_tables():
    frame = dp.simulate("evsd", ratings=4, trials=5000, counts=True, seed=3)
    result = dp.bootstrap("uvsd", frame, test="sdratio = 1", replicates=3000, seed=1)
    assert result.fit_test.p[0] == pytest.approx(result.fits.p[0], abs=0.03)
    assert result.ratio_test.p[0] == pytest.approx(stats.chi2.sf(result.ratio_test.observed[0], 1), abs=0.03)


def test_the_p_of_g2_on_a_bound_is_exact_where_chi_square_has_none():
    result = dp.bootstrap("1ht", [20, 30, 30, 20], replicates=8000, seed=1)
    hits, alarms = np.indices((51, 51))
    pooled = (hits + alarms) / 100
    g2 = 2 * sum(
        stats.binom.logpmf(k, 50, k / 50) - stats.binom.logpmf(k, 50, pooled) for k in (hits, alarms)
    )
    chance = stats.binom.pmf(hits, 50, 0.5) * stats.binom.pmf(alarms, 50, 0.5)
    assert np.isnan(result.fits.chi_square_p[0])
    assert result.fits.p[0] == pytest.approx(result.fit_test.p[0], abs=0.015)
    assert result.fit_test.p[0] == pytest.approx(chance[(hits < alarms) & (g2 > 4.0271)].sum(), abs=0.005)
    assert result.statuses["boundary"] > 4000


def within_error_of_five_percent(p):
    return stats.binomtest(int((p <= 0.05).sum()), len(p), 0.05).pvalue > 0.003


def test_g2_rejects_a_true_model_five_times_in_a_hundred_on_sparse_tables():
    frame = dp.simulate("sdt_rating", ratings=12, trials=50, participants=1000, counts=True, seed=1)
    result = dp.bootstrap("sdt_rating", frame, "participant", replicates=19, seed=1)
    assert within_error_of_five_percent(result.fit_test.p)


def test_the_bias_of_simulating_from_estimates_does_not_add_up_over_participants():
    frame = dp.simulate("uvsd", ratings=6, trials=100, participants=800, counts=True, seed=1)
    result = dp.bootstrap("uvsd", frame, "participant", replicates=6, seed=1)
    test, spread = result.fit_test, np.sqrt(2 * 3 * 800)
    gap = test.observed.sum() - test.simulated.mean()
    assert abs(gap) < 2 * spread < gap + test.drift
    assert "needed a large correction" in " ".join(result.to_dict()["warnings"])


def test_the_ratio_rejects_a_true_null_five_times_in_a_hundred_on_a_bound():
    frame = dp.simulate("1ht", {"d": 0}, trials=200, participants=1500, counts=True, seed=1)
    test = dp.bootstrap("1ht", frame, "participant", test="d = 0", replicates=19, seed=1).ratio_test
    assert within_error_of_five_percent(test.p)
    assert not within_error_of_five_percent(stats.chi2.sf(test.observed, 1))
    assert 0.005 < test.summed_p < 1


def test_replicates_at_ceiling_open_the_interval_on_their_side():
    result = dp.bootstrap("evsd", [19, 1, 5, 15], replicates=1000, seed=1)
    d = result.to_dict()["fits"][0]["estimates"]["d"]
    assert d["undefined"] == result.statuses["no_finite_estimate"] == pytest.approx(1000 * 0.95**20, abs=50)
    assert 1 < d["lower"] < d["value"] < d["upper"] == np.inf
    assert "no finite or no determined value of d" in repr(result)


def test_one_hopeless_participant_stops_nobody():
    rows = {"participant": ["a", "b", "c"], "hits": [20, 15, 1], "misses": [0, 5, 0]}
    frame = pd.DataFrame(rows | {"false_alarms": [0, 6, 0], "correct_rejections": [20, 14, 0]})
    result = dp.bootstrap("evsd", frame, "participant", replicates=100, seed=1).to_frame()
    assert result["d_lower"].isna().tolist() == [True, False, True]
    assert result.filter(like="refits_").sum(axis=1).tolist() == [200] * 3


def test_groups_may_lack_conditions():
    design = {"within": {"depth": ["a", "b"]}, "participants": 3, "trials": 400}
    frame = dp.simulate("1ht", counts=True, seed=1, **design).iloc[2:]
    result = dp.bootstrap("1ht", frame, "participant", "d ~ 0 + depth", test="d ~ 1", replicates=300, seed=1)
    assert np.array_equal(np.isfinite(result.se), result.fits.estimates.present)
    assert not result.undefined.any()
    assert result.ratio_test.p[0] == 1


def test_a_null_model_shares_formulas_and_may_name_its_categories_otherwise(tmp_path):
    path = tmp_path / "guess.eqn"
    path.write_text("guessing\nold hit g\nold miss (1-g)\nnew fa g\nnew cr (1-g)")
    from_file, restricted = (
        dp.bootstrap("1ht", TABLE, replicates=3000, seed=1, **null).ratio_test
        for null in ({"null": path}, {"test": "d = 0"})
    )
    assert from_file.observed == pytest.approx(restricted.observed)
    assert from_file.p == pytest.approx(restricted.p, abs=0.015)
    formulas = ["d ~ 0 + condition", "sdratio ~ 0 + condition"]
    result = dp.bootstrap("uvsd", dp.example(), formulas=formulas, null="evsd", replicates=2)
    assert result.fits.n_parameters - result.null_fits.n_parameters == [2]


def test_every_model_has_errors_near_its_standard_errors(any_model):
    frame = dp.simulate(any_model, trials=50_000, counts=True, seed=1)
    fits = dp.fit(any_model, frame, restrict={"luce": "b = 0.2"}.get(any_model.name, ()))
    free = np.isfinite(fits.estimates.se)
    assert dp.bootstrap(fits, replicates=30, seed=1).se[free] == pytest.approx(
        fits.estimates.se[free], rel=0.4
    )


def test_memory_does_not_grow_with_the_number_of_fits(monkeypatch):
    monkeypatch.setattr("dprime.planning.execution.jobs._CELLS_A_BATCH", 500)

    def peak(participants):
        fits = dp.fit(
            "1ht",
            dp.simulate("1ht", trials=400, participants=participants, counts=True, seed=1),
            "participant",
        )
        tracemalloc.start()
        dp.bootstrap(fits, replicates=250, seed=1, jobs=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(50) < 1.3 * peak(20)


def test_the_klauer_participants(shared_data, cli):
    words = "--model uvsd --by participant --replicates 10 --seed 1 --json"
    document = cli("bootstrap", shared_data / "klauer2015_roc6.csv", *words.split()).json()
    assert len(document["fits"]) == 459
    assert sum(document["statuses"].values()) == 2 * 4590
    assert document["summed"]["g2"]["statistic"] == pytest.approx(1820.55, abs=0.05)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-m 1ht --kind participants", "resample trials"),
        ("-m 1ht --kind paremetric", 'Did you mean "parametric"'),
        ("-m evsd --test sdratio=1", "nothing to test"),
        ("-m 1ht --null 1ht", "nothing to test"),
        ("-m 1ht --from fits.dprime", "holds its own model"),
    ],
)
def test_bad_settings_get_a_message(cli, words, message):
    outcome = cli("bootstrap", "--counts", "75,25,30,20", *words.split())
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize(("role", "varying"), [("bias_by", "criterion"), ("strength_by", "d")])
def test_declared_roles_reach_the_model_and_its_null(role, varying, cli):
    settings = {role: "condition", "replicates": 2, "seed": 1}
    result = dp.bootstrap("uvsd", dp.example(), null="evsd", **settings)
    assert result.fits.n_parameters - result.null_fits.n_parameters == [1]
    expected = dp.compare(["uvsd", "evsd"], dp.example(), **{role: "condition"}).values("g2")[:, 0]
    assert [result.fits.g2[0], result.null_fits.g2[0]] == pytest.approx(expected)
    assert f"{varying}[condition=deep]" in result.fits.estimates.names
    flag = f"--{role.replace('_', '-')}"
    for command, models in (("bootstrap", ["-m", "evsd"]), ("mimicry", ["-m", "evsd", "-m", "uvsd"])):
        assert "moves only" in cli(command, dp.example(), *models, flag, "condition", "--replicates", 2).out
