import numpy as np
import pytest
from scipy import stats

import dprime as dp
from dprime.planning import power as powers
from dprime.planning import sampling
from dprime.planning.execution.seeds import Replicates

pytestmark = pytest.mark.usefixtures("one_core")

DEPTH, AGE = {"depth": ["shallow", "deep"]}, {"age": ["young", "old"]}
RATES = {"p_hit": 0.6, "p_fa": 0.5}


def only(result):
    (row,) = result.to_frame().to_dict("records")
    return row


def test_noncentral_power_is_that_of_two_proportions():
    result = dp.power("binomial", RATES, test="p_hit = p_fa", trials=[200, 800, 1600])
    per_trial = stats.chi2_contingency([[60, 40], [50, 50]], correction=False, lambda_=0).statistic / 200
    exact = stats.ncx2.sf(stats.chi2.isf(0.05, 1), 1, per_trial * np.array([200, 800, 1600]))
    assert result.designs["power"].tolist() == pytest.approx(exact, abs=1e-6)
    assert (result.designs["method"] == "chi2").all()
    assert result.smallest["trials"] == 800
    assert result.trials_needed == pytest.approx(7.8489 / per_trial, abs=1)
    assert result.replicates == 0


@pytest.mark.parametrize(
    ("model", "values", "settings"),
    [
        ("uvsd", {"sdratio": 1.06}, {"ratings": 6, "test": "sdratio = 1"}),
        ("uvsd", {"sdratio": 1.06}, {"ratings": 4, "null": "evsd"}),
        ("1ht", {"d[depth]": [0.46, 0.5, 0.54]}, {"within": {"depth": "a,b,c"}}),
    ],
)
def test_simulated_power_agrees_with_the_noncentral_chi_square_at_large_n(model, values, settings):
    exact = only(dp.power(model, values, trials=6000, **settings))
    simulated = only(
        dp.power(model, values, trials=6000, method="simulation", replicates=3000, seed=1, **settings)
    )
    assert (exact["method"], simulated["method"]) == ("chi2", "simulation")
    assert 0.3 < exact["power"] < 0.8
    assert simulated["power"] == pytest.approx(exact["power"], abs=3 * simulated["error"])


@pytest.mark.parametrize(
    ("model", "values", "settings"),
    [
        pytest.param("uvsd", {}, {"ratings": 4, "test": "sdratio = 1", "trials": 2000}, id="χ²"),
        pytest.param("uvsd", {}, {"ratings": 6, "test": "sdratio = 1", "trials": 60}, id="sparse"),
        pytest.param("dpsd", {"Ro": 0}, {"ratings": 4, "null": "evsd", "trials": 600}, id="bound"),
        pytest.param(
            "1ht",
            {},
            {
                "within": DEPTH,
                "effect": "d",
                "sd": {"d": 0.3},
                "participants": 3,
                "trials": 200,
                "analysis": "summed",
            },
            id="summed",
        ),
        pytest.param(
            "sdt_yn",
            {},
            {"within": DEPTH, "effect": "d", "sd": {"d[depth]": 0.3}, "participants": 6, "trials": 400},
            id="paired",
        ),
        pytest.param(
            "sdt_yn",
            {},
            {
                "within": DEPTH,
                "between": AGE,
                "effect": "d",
                "sd": {"d": 0.3},
                "participants": 16,
                "trials": 400,
            },
            id="mixed",
        ),
    ],
)
def test_a_true_null_is_rejected_five_times_in_a_hundred(model, values, settings):
    row = only(dp.power(model, values, method="simulation", replicates=2000, seed=1, **settings))
    # A simulated critical value has as much error as the rate itself.
    error = np.sqrt(0.05 * 0.95 / 2000 * (2 if row["obstacle"] and np.isnan(row["size"]) else 1))
    assert row["power"] == pytest.approx(0.05, abs=3 * error)
    assert row["error"] == pytest.approx(error, rel=0.4)


def test_simulation_takes_over_where_chi_square_does_not_apply():
    sparse = dp.power(
        "uvsd", {"sdratio": 1.3}, ratings=6, test="sdratio = 1", trials=[40, 4000], replicates=50, seed=1
    )
    assert sparse.designs["method"].tolist() == ["simulation", "chi2"]
    assert sum(sparse.statuses.values()) == 200 > sparse.statuses["ok"]
    bound = only(dp.power("1ht", {"d": 0.05}, test="d = 0", trials=4000, replicates=4000, seed=1))
    assert bound["obstacle"] == "the null hypothesis lies on a bound"
    assert bound["critical"] == pytest.approx(stats.chi2.isf(0.1, 1), abs=0.35)
    one_sided = stats.norm.sf(1.645 - 0.025 / np.sqrt(0.25 / 1000))
    assert bound["power"] == pytest.approx(one_sided, abs=3 * bound["error"])


@pytest.mark.parametrize(
    ("design", "df", "shift"),
    [
        ({"within": DEPTH, "sd": {"d": 0.3, "d[depth]": 0.4}}, 11, 0.4 / (0.4 * np.sqrt(2 / 12))),
        ({"between": DEPTH, "sd": {"d": 0.4}}, 10, 0.4 / (0.4 * np.sqrt(4 / 12))),
    ],
)
def test_with_many_trials_power_is_that_of_the_t_test(design, df, shift):
    row = only(
        dp.power(
            "sdt_yn", {"d[depth]": [1, 1.4]}, participants=12, trials=10**6, replicates=1500, seed=1, **design
        )
    )
    assert row["power"] == pytest.approx(
        stats.nct.sf(stats.t.isf(0.025, df), df, shift), abs=3 * row["error"]
    )
    assert row["size"] == pytest.approx(0.05, abs=0.02)


def test_an_interaction_is_told_from_main_effects():
    design = {
        "within": DEPTH,
        "between": AGE,
        "sd": {"d": 0.3},
        "participants": 20,
        "trials": 1000,
        "seed": 1,
    }
    additive = {"d": 1, "d[depth=deep]": 1.5, "d[age=old:depth=shallow]": 0.6, "d[age=old:depth=deep]": 1.1}
    crossed = additive | {"d[age=old:depth=deep]": 0.6}
    found = [
        only(dp.power("sdt_yn", v, test="d ~ depth + age", replicates=200, **design))
        for v in (additive, crossed)
    ]
    assert found[0]["power"] < 0.1 < 0.99 < found[1]["power"]
    assert (
        only(dp.power("sdt_yn", crossed, effect="d[depth]", within=DEPTH, between=AGE, trials=1000))["df"]
        == 2
    )


def test_a_test_with_too_many_false_alarms_does_not_reach_the_target():
    # The mean of probabilities that are normal on the probit scale is not their median.
    result = dp.power(
        "1ht", {"g": 0.7}, test="g = 0.9", sd={"g": 1}, participants=100, trials=100, replicates=60, seed=1
    )
    assert only(result)["power"] == 1
    assert result.smallest is None
    assert "rejects a true null hypothesis too often" in result.to_dict()["warnings"][0]


def test_the_posterior_detects_a_large_effect():
    design = {"within": DEPTH, "sd": {"d": 0.3}, "participants": 8, "trials": 200, "alpha": 0.25, "jobs": 1}
    row = only(
        dp.power(
            "sdt_yn",
            {"d[depth]": [1, 2]},
            formulas="d ~ depth + (1 | participant)",
            analysis="sample",
            replicates=4,
            seed=1,
            **design,
        )
    )
    assert row["power"] == 1 > row["size"]


def test_equal_parameters_have_one_effect():
    design = {"ratings": 2, "within": DEPTH, "trials": 2000}
    tied = dp.power("ght", {"ds[depth]": [0.4, 0.5]}, restrict="ds = dn", **design)
    assert only(tied)["power"] == pytest.approx(
        only(dp.power("2ht", {"d[depth]": [0.4, 0.5]}, **design))["power"]
    )


def test_every_model_has_power_that_grows(any_model):
    first = any_model.parameters[0]
    values = {f"{first.name}[depth]": [first.typical, first.typical + 0.1]}
    restrict = {"luce": "b = 0.2", "wev": "w = 0.5"}.get(any_model.name, ())
    design = {"within": DEPTH, "restrict": restrict, "formulas": "* ~ 1"}
    result = dp.power(any_model, values, trials=[2000, 10**6], method="chi2", **design)
    assert 0.05 < result.designs["power"][0] < 0.999 < result.designs["power"][1]


def simulated_studies(monkeypatch, model, values, replicates, **settings):
    """The result, each replicate's verdict, and its data as a file would hold them."""
    jobs, run = [], powers.Running.run
    monkeypatch.setattr(
        powers.Running, "run", lambda self, own, *rest: jobs.extend(own) or run(self, own, *rest)
    )
    result = dp.power(model, values, replicates=replicates, seed=1, **settings)
    (job,) = jobs
    own, layout = Replicates(1, np.zeros(replicates, int), np.arange(replicates)), job.layout
    tables = [layout.study.data(layout.frame(layout.item_cells[0]), c) for c in layout.draw(own).counts]
    return result, job(own)["rejected"], tables


THREE = {"depth": ["a", "b", "c"]}
SLOPES = {"sd": {"d": 0.3, "d[depth]": 0.2, "criterion": 0.3}}


@pytest.mark.parametrize(
    ("values", "design", "measure"),
    [
        ({"d[depth]": [1, 1.4]}, {"within": DEPTH}, "dprime"),
        (
            {"d[depth]": [1.6, 2.6], "criterion[depth]": [0.8, 1.5]},
            {"within": DEPTH, "effect": "d"},
            "dprime",
        ),
        ({"d[depth]": [1, 1.6]}, {"between": DEPTH}, "dprime"),
        ({"d[depth]": [1, 1.2, 1.6]}, {"within": THREE}, "dprime"),
        ({"d[depth]": [1, 1.4]}, {"within": DEPTH, "between": AGE}, "dprime"),
        ({"d[depth]": [1, 1.3]}, {"signal_levels": DEPTH}, "dprime"),
        ({"d[depth]": [1, 1.6]}, {"within": DEPTH, "item_sd": {"d": 0.6}, "own_items": "depth"}, "dprime"),
        ({"d[depth]": [1, 1.5]}, {"noise_levels": DEPTH, "item_sd": {"d[depth]": 0.5}}, "dprime"),
        ({"criterion[depth]": [0.4, 0.6]}, {"within": DEPTH}, "c"),
        ({"d[depth]": [1, 1.4]}, {"within": DEPTH, "measure": "auc"}, "auc"),
    ],
)
def test_each_verdict_is_that_of_the_contrast_of_measures(monkeypatch, values, design, measure):
    settings = {"ratings": 4, "participants": 12, "trials": 64, **SLOPES, **design}
    result, rejected, tables = simulated_studies(monkeypatch, "evsd", values, 20, **settings)
    expected = []
    for data in tables:
        found = dp.measures(data, ["participant", *data.study.columns()], fitted=False).contrast(measure)
        expected.append(
            (found.overall.query("effect == 'depth'") if len(found.overall) else found.pairs).p.item() < 0.05
        )
    assert (result.analysis, result.measure, result.formulas) == ("measures", measure, ())
    assert rejected.tolist() == expected
    assert 0 < only(result)["power"] == np.mean(expected) < 1


@pytest.mark.parametrize(
    ("model", "design", "measure"),
    [
        (dp.sdt_mafc(m=3), {"effect": "d"}, "dprime"),
        ("evsd", {"effect": "d", "ratings": 5}, None),
        ("dpsd", {"effect": "d", "ratings": 4}, None),
        ("uvsd", {"effect": "d", "ratings": 2}, "dprime"),
        ("sdt_yn", {"effect": "criterion"}, None),
    ],
)
def test_a_measure_stands_for_a_parameter_only_where_it_is_the_same_thing(model, design, measure):
    size = {"participants": 6, "trials": 400, "replicates": 20, "seed": 1}
    result = dp.power(model, {"d[depth]": [1, 1.5]}, within=DEPTH, **size, **design)
    assert (result.analysis, result.measure) == ("measures" if measure else "estimates", measure)


def test_a_models_own_parameter_is_tested_in_the_participants_estimates(monkeypatch):
    design = {"ratings": 2, "within": DEPTH, "sd": {"d[depth]": 0.3}, "participants": 10, "trials": 200}
    result, rejected, tables = simulated_studies(monkeypatch, "2ht", {"d[depth]": [0.4, 0.53]}, 20, **design)
    fits = [dp.fit("2ht", data, ["participant", "depth"]).to_frame().d.to_numpy() for data in tables]
    assert result.analysis == "estimates"
    assert rejected.tolist() == [stats.ttest_rel(d[::2], d[1::2]).pvalue < 0.05 for d in fits]
    assert 0 < rejected.mean() < 1


@pytest.mark.parametrize(("model", "d"), [("sdt_yn", [1, 1.5]), ("1ht", [0.4, 0.6])])
@pytest.mark.parametrize("size", [{"trials": 2000}, {"trials": 200, "participants": 20, "sd": {"d": 0.2}}])
def test_levels_that_share_a_class_have_power(model, d, size):
    settings = {"signal_levels": DEPTH, "replicates": 100, "seed": 1, **size}
    pilot = dp.fit(
        model,
        dp.simulate(model, {"d[depth]": d}, signal_levels=DEPTH, trials=10**6, counts=True, seed=1),
        "depth",
    )
    assert only(dp.power(model, {"d[depth]": d}, **settings))["power"] > 0.9
    assert only(dp.power(pilot, replicates=100, seed=1, **size))["power"] > 0.9


def test_from_a_posterior_the_analysis_is_that_posterior(monkeypatch):
    frame = dp.simulate(
        "sdt_yn", {"d[depth]": [1, 1.3]}, within=DEPTH, participants=8, trials=200, seed=1, **SLOPES
    )
    asked = {"formulas": "d ~ depth", "priors": "d ~ normal(1, 2)", "progress": False}
    pilot = dp.sample("sdt_yn", frame.rename(columns={"participant": "subject"}), draws=100, seed=1, **asked)
    posteriors, sample = [], sampling.sample_problem
    monkeypatch.setattr(
        sampling, "sample_problem", lambda *a, **k: posteriors.append(sample(*a, **k)) or posteriors[-1]
    )
    result = dp.power(pilot, participants=10, trials=200, alpha=0.5, replicates=2, seed=1, jobs=1)
    real, found = posteriors[::2], []
    for posterior in real:
        own = dp.sample("sdt_yn", posterior.data, seed=posterior.seed, level=0.5, **asked)
        assert np.array_equal(own.draws, posterior.draws)
        found.append(own.contrast("d").summary.eval("lower * upper > 0").item())
    assert (result.analysis, only(result)["power"]) == ("sample", np.mean(found))
    assert "(depth | subject)" in result.formulas[0]


def test_a_pooled_pilot_does_not_make_its_participants_alike():
    pilot = dp.fit("evsd", dp.example(), formulas="d ~ condition")
    with pytest.raises(dp.InputError, match="pools its participants"):
        dp.power(pilot, participants=20, trials=100)
    result = dp.power(pilot, participants=20, trials=100, sd={"d": 0.3}, replicates=20, seed=1)
    assert result.measure == "dprime"
    assert "to have the same effect" in repr(result)


def test_the_command_finds_the_smallest_design(cli):
    words = "power -m binomial --set p_hit=0.6 --test p_hit=p_fa --trials 50,100 --participants 4,10,16"
    document = cli(*words.split(), "--json").json()
    assert len(document["designs"]) == 6
    assert (document["smallest"]["participants"], document["smallest"]["trials"]) == (16, 50)
    assert "None of these designs reaches 99% power" in cli(*words.split(), "--target", 0.99).out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-m 1ht", "Say what is to be tested"),
        ("-m 1ht --effect d", "--within"),
        ("-m 1ht --effect d --test d=0", "either an effect"),
        ("-m 1ht --test dd=0", 'Did you mean "d"'),
        ("-m uvsd --ratings 2 --test sdratio=1", "nothing to test"),
        ("-m uvsd --ratings 4 --null uvsd", "nothing to test"),
        ("-m uvsd --ratings 4 --null 1ht", "yes/no"),
        ("-m 1ht --test d=0 --method chi2", "lies on a bound"),
        ("-m 1ht --test d=0 --replicates 10", "at least 20 replicates"),
        ("-m 1ht --test d=0 --sd d=1 --analysis estimates", "summed"),
        ("-m 1ht --test d=0.4 --sd d=1", "at least 2 participants"),
        ("-m 1ht --test d=0.4 --sd d=1 --analysis pooled --participants 9", "these differ"),
        ("-m 1ht --test d=0.4 --analysis measures --participants 9", "between conditions"),
        ("-m sdt_yn --within a=x,y --effect d --measure dprim --participants 9", 'Did you mean "dprime"'),
        ("-m evsd --ratings 5 --within a=x,y --effect d --measure c --participants 9", "no c of 5 ratings"),
        ("-m sdt_yn --within a=x,y --effect d --bias-by a --participants 9", "nothing to test"),
        ("-m 1ht --test d=0.4 --analysis pooled --prior d~normal(0,1)", "go with"),
        ("-m 1ht --test d=0.4 --target 80", "between 0 and 1"),
        ("-m 1ht --test d=0.4 --participants 1,000", "thousands separator"),
    ],
)
def test_bad_questions_get_a_message(cli, words, message):
    outcome = cli("power", *words.split(), "--trials", 100)
    assert outcome.status == 2
    assert message in outcome.err
