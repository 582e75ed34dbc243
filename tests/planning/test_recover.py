import numpy as np
import pytest
from scipy import stats

import dprime as dp

pytestmark = pytest.mark.usefixtures("one_core")

DEPTH = {"depth": ["shallow", "deep"]}


def table(result):
    return result.to_frame().set_index("parameter")


def test_the_command_reports_bias_error_and_coverage(cli, recovery_words):
    document = cli(*recovery_words).json()
    parameters = document["parameters"]
    deltas = {f"delta{k}": 0 for k in range(1, 5)}
    assert {name: p["true"] for name, p in parameters.items()} == {
        "d": 1.2,
        "sdratio": 1.3,
        "criterion": 0.5,
    } | deltas
    for parameter in parameters.values():
        assert 0.93 <= parameter["coverage"] <= 0.97
        assert parameter["bias"] == pytest.approx(parameter["mean"] - parameter["true"])
        assert abs(parameter["bias"]) < 0.2 * parameter["rmse"]
    assert sum(document["statuses"].values()) == 2000


def test_error_and_coverage_are_those_of_a_binomial_proportion():
    row = table(dp.recover("binomial", {"p_hit": 0.8}, trials=100, replicates=8000, seed=1)).loc["p_hit"]
    rates = np.arange(51) / 50
    covers = np.abs(rates - 0.8) <= 1.959964 * np.sqrt(rates * (1 - rates) / 50)
    assert row["rmse"] == pytest.approx(np.sqrt(0.8 * 0.2 / 50), rel=0.03)
    assert row["bias_error"] == pytest.approx(np.sqrt(0.8 * 0.2 / 50 / 8000), rel=0.03)
    assert row["coverage"] == pytest.approx(
        stats.binom.pmf(range(51), 50, 0.8) @ covers, abs=3 * row["coverage_error"]
    )


def test_a_replicate_is_what_simulate_and_fit_give():
    design = {"ratings": 4, "trials": 60, "participants": 8, "sd": {"d": 0.5}, "seed": 5}
    result = dp.recover("dpsd", {"Ro": 0.1}, replicates=2, **design)
    frame = dp.simulate("dpsd", {"Ro": 0.1}, counts=True, truth=True, **design)
    fits = dp.fit("dpsd", frame, by="participant")
    assert "boundary" in fits.status
    assert result.names == fits.estimates.names
    assert result.true[0, :, 0] == pytest.approx(frame.true_d[::2])
    assert result.estimates[0] == pytest.approx(fits.estimates.value, nan_ok=True)
    assert result.upper[0, :, 2] == pytest.approx(fits.estimates.upper[:, 2], nan_ok=True)


def test_every_model_is_recovered(any_model):
    # One condition does not identify every model, so bias varies where the model says what that is.
    bias = next((p for p in any_model.parameters if p.maps_responses), None)
    values = {f"{bias.name}[depth]": [bias.typical - 0.2, bias.typical + 0.2]} if bias else {}
    if any_model.name == "luce":
        values |= {"ps": 0.7, "pn": 0.3}
    role = {"bias_by": "depth"} if bias else {}
    if any_model.name == "wev":  # its weight needs two strengths
        role["restrict"] = "w = 0.5"
    result = dp.recover(any_model, values, within=DEPTH, trials=10**6, replicates=6, seed=1, **role)
    assert result.statuses["ok"] == 6
    assert table(result)["rmse"].max() < 0.03


def test_fits_without_an_estimate_are_counted_and_named():
    result = dp.recover("sdt_yn", {"d": 3, "criterion": 1.5}, trials=40, replicates=3000, seed=1)
    at_ceiling = 1 - (1 - stats.norm.cdf(1.5) ** 20) ** 2
    lost = table(result).loc["d", "no_estimate"]
    assert lost == result.statuses["no_finite_estimate"] == pytest.approx(3000 * at_ceiling, abs=90)
    assert table(result).loc["d", "coverage"] <= 1 - lost / 3000
    assert f"d ({lost:,})" in repr(result)


def test_an_unidentified_design_says_so():
    result = dp.recover("uvsd", ratings=2, trials=400, replicates=20, seed=1)
    assert result.statuses["not_identified"] == 20
    assert np.isnan(table(result).loc["sdratio", "mean"])


def test_participants_are_compared_with_their_own_values():
    design = {"between": {"age": ["young", "old"]}, "within": DEPTH, "participants": 20, "trials": 2000}
    design["formulas"] = ["d ~ 0 + depth", "* ~ 1"]
    result = dp.recover(
        "sdt_yn", {"d[age]": [1.5, 0.5]}, sd={"d[depth]": 0.3}, replicates=40, seed=1, **design
    )
    rows = table(result)
    assert list(rows.index) == ["d[depth=shallow]", "d[depth=deep]", "criterion"]
    assert (rows["correlation"][:2] > 0.98).all()
    assert rows["coverage"].between(0.92, 0.98).all()


@pytest.mark.parametrize(
    ("design", "free"),
    [
        (
            {"within": DEPTH},
            ["d[depth=shallow]", "d[depth=deep]", "criterion[depth=shallow]", "criterion[depth=deep]"],
        ),
        ({"within": DEPTH, "bias_by": "depth"}, ["d", "criterion[depth=shallow]", "criterion[depth=deep]"]),
        ({"within": DEPTH, "strength_by": "depth"}, ["d[depth=shallow]", "d[depth=deep]", "bias"]),
        ({"signal_levels": DEPTH}, ["d[depth=shallow]", "d[depth=deep]", "criterion"]),
        ({"noise_levels": DEPTH}, ["d[depth=shallow]", "d[depth=deep]", "criterion"]),
    ],
)
def test_the_analysis_is_that_of_fit_on_the_simulated_file(design, free):
    roles = {role: design[role] for role in ("bias_by", "strength_by") if role in design}
    values = {} if "bias_by" in roles else {"d[depth]": [1, 1.5]}
    result = dp.recover("sdt_yn", values, trials=800, replicates=400, seed=1, **design)
    frame = dp.simulate("sdt_yn", values, trials=800, seed=1, **design)
    fit = dp.fit("sdt_yn", frame, formulas=() if roles else "d ~ 0 + depth", **roles).to_frame()
    assert list(result.names) == free
    assert result.estimates[0, 0] == pytest.approx(fit.loc[0, free].to_numpy(float), abs=1e-5)
    assert table(result)["coverage"].between(0.92, 0.98).all()
    assert f"Formulas: {result.formulas[0]}" in repr(result)


def test_threshold_models_are_recovered_with_a_shared_class():
    result = dp.recover(
        "1ht", {"d[depth]": [0.3, 0.6]}, signal_levels=DEPTH, trials=10**5, replicates=9, seed=1
    )
    assert table(result)["mean"].tolist() == pytest.approx([0.3, 0.6, 0.5], abs=0.01)


def test_what_truly_changes_is_never_held_common():
    design = {"ratings": 2, "within": DEPTH, "trials": 400, "replicates": 5}
    with pytest.raises(dp.InputError, match="cannot identify"):
        dp.recover("uvsd", {"d[depth]": [1, 2]}, **design)
    assert "Held common" in repr(dp.recover("uvsd", {"criterion[depth]": [0, 1]}, **design))


def test_pooling_participants_who_differ_shrinks_d():
    result = dp.recover(
        "sdt_yn", sd={"criterion": 0.75}, participants=300, trials=100, pool=True, replicates=50, seed=1
    )
    assert table(result).loc["d", "mean"] == pytest.approx(1 / np.hypot(1, 0.75), abs=0.01)


@pytest.mark.parametrize("items", [{}, {"item_sd": {"d": 0.6}}])
def test_a_pooled_replicate_has_the_intervals_of_fit(items):
    design = {"within": DEPTH, "sd": {"d": 0.6}, "participants": 10, "trials": 200, "seed": 1, **items}
    result = dp.recover("sdt_yn", pool=True, replicates=2, **design)
    fit = dp.fit("sdt_yn", dp.simulate("sdt_yn", **design), formulas="d ~ 0 + depth")
    assert result.lower[0] == pytest.approx(fit.estimates.lower, abs=1e-5)
    assert result.upper[0] == pytest.approx(fit.estimates.upper, abs=1e-5)


def test_a_restriction_makes_the_analysis_wrong_on_purpose():
    result = dp.recover(
        "evsd", {"sdratio": 2}, restrict="sdratio = 1", ratings=6, trials=1000, replicates=10, seed=1
    )
    assert "sdratio" not in result.names
    assert table(result).loc["delta4", "bias"] < -0.3


def test_slopes_have_true_values():
    design = {"within": {"lag": [0, 10, 20]}, "formulas": "d ~ lag", "trials": 6000}
    rows = table(dp.recover("sdt_yn", {"d[lag]": [2, 1.5, 1]}, replicates=100, seed=1, **design))
    assert rows.loc[["d:Intercept", "d:lag"], "true"].tolist() == pytest.approx([2, -0.05])
    assert rows.loc["d:lag", "mean"] == pytest.approx(-0.05, abs=0.002)


def test_the_sampler_recovers_a_population():
    design = {
        "within": DEPTH,
        "sd": {"d": 0.5, "criterion": 0.3},
        "cor": {"d,criterion": 0.6},
        "participants": 60,
        "formulas": ["d ~ 0 + depth + (1 | p | participant)", "criterion ~ 1 + (1 | p | participant)"],
    }
    result = dp.recover(
        "sdt_yn",
        {"d[depth]": [1, 1.6]},
        trials=400,
        estimator="sample",
        draws=100,
        replicates=4,
        seed=1,
        jobs=1,
        **design,
    )
    assert table(result)["true"].tolist() == pytest.approx([1, 1.6, 0.5, 0.5, 0.3, 0.6])
    assert (table(result)["rmse"] < [0.15, 0.15, 0.1, 0.12, 0.08, 0.25]).all()


def test_effects_of_each_condition_are_not_counted_in_the_participants_own_sd():
    design = {"within": DEPTH, "sd": {"d": 0.4, "d[depth]": 0.3}, "participants": 6, "trials": 80, "jobs": 1}
    formula = "d ~ depth + (1 | participant) + (1 | participant:depth)"
    result = dp.recover("sdt_yn", estimator="sample", formulas=formula, draws=20, replicates=2, **design)
    assert table(result).loc["sd(d[Intercept] | participant)", "true"] == pytest.approx(0.4)


def test_posterior_means_match_the_conjugate_answer():
    # A standard normal prior on the probit scale is uniform on the probability.
    result = dp.recover(
        "binomial", {"p_hit": 0.9}, trials=20, estimator="sample", replicates=2, seed=3, jobs=1
    )
    hits = dp.simulate("binomial", {"p_hit": 0.9}, trials=20, counts=True, seed=3).said_yes[1]
    assert result.estimates[0, 0, 0] == pytest.approx((hits + 1) / 12, abs=0.015)
    assert result.lower[0, 0, 0] == pytest.approx(stats.beta.ppf(0.025, hits + 1, 11 - hits), abs=0.04)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--replicates 1", "number of replicates"),
        ("--replicates 1000000 --participants 100", "limit"),
        ("--estimator fitt", 'Did you mean "fit"'),
        ("--draws 100", "go with sample"),
        ("--level 95", "between 0 and 1"),
        ("--jobs 0", "number of jobs"),
        ("--restrict d=0.5 --restrict g=0.5", "nothing to recover"),
        ("-f d~depth", '"depth"'),
    ],
)
def test_bad_settings_get_a_message(cli, words, message):
    outcome = cli("recover", "-m", "1ht", "--trials", 100, *words.split())
    assert outcome.status == 2
    assert message in outcome.err
