import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import dprime as dp


@pytest.fixture(scope="module")
def trials():
    return dp.read(dp.example())


@pytest.fixture(scope="module")
def each(trials):
    return dp.compare([dp.uvsd(), dp.dpsd, "evsd"], trials, by="participant")


def test_criteria_weights_and_wins_follow_from_the_separate_fits(trials, each):
    fits = [dp.fit(name, trials, by="participant") for name in each.names]
    frame = each.to_frame()
    for criterion, penalty in (("aic", 2), ("bic", np.log(fits[0].trials))):
        values = np.array([penalty * k - 2 * f.kernel for k, f in zip((7, 7, 6), fits, strict=True)])
        sums = values.sum(axis=1)
        relative = np.exp((sums.min() - sums) / 2)
        assert frame[criterion].tolist() == approx(sums)
        assert frame[f"{criterion}_weight"].tolist() == approx(relative / relative.sum())
        assert frame[f"{criterion}_wins"].tolist() == np.bincount(values.argmin(axis=0), minlength=3).tolist()
    assert each.pooled["dpsd"].g2 == approx(dp.fit("dpsd", trials).g2)
    assert each.per_group().groupby("participant", observed=True)["aic_weight"].sum().to_numpy() == approx(1)
    assert dp.compare(fits).to_frame()["aic"].tolist() == approx(frame["aic"].tolist())


def test_rivals_share_one_table(trials):
    comparison = dp.compare(
        {"same": "uvsd", "differs": dp.Rival("uvsd", "d ~ 0 + condition")}, trials, "* ~ 1"
    )
    same, differs = comparison.fits
    assert (same.df[0], differs.df[0]) == (20 - 7, 20 - 8)
    assert same.kernel == approx(dp.fit("uvsd", trials).kernel)
    (test,) = comparison.tests
    assert (test.smaller, test.statistic[0]) == ("same", approx(2 * (differs.kernel[0] - same.kernel[0])))


def test_rivals_that_differ_in_one_formula_are_nested_and_say_their_formulas(trials):
    comparison = dp.compare({"same": "uvsd", "differs": "uvsd; d ~ condition"}, trials)
    assert comparison.to_frame()["n_parameters"].tolist() == [13, 14]
    assert [(test.smaller, test.df[0]) for test in comparison.tests] == [("same", 1)]
    printed = str(comparison)
    assert "same: uvsd; criterion" in printed and "differs: uvsd; d + criterion" in printed
    assert "a condition, within participants" in printed


def test_a_shared_formula_does_not_turn_one_model_into_another(trials):
    comparison = dp.compare(["evsd", "uvsd"], trials, formulas="sdratio ~ 0 + condition; * ~ 1")
    assert comparison.to_frame()["n_parameters"].tolist() == [6, 8]
    comparison = dp.compare(["evsd", "uvsd"], trials, formulas="sdratio ~ 0 + condition")
    assert comparison.to_frame()["n_parameters"].tolist() == [12, 14]


def test_the_usual_rivals_are_those_that_the_data_identify(cli):
    document = cli("compare", "--counts", 75, 25, 30, 20, "--json").json()
    assert [row["model"] for row in document["models"]] == ["evsd", "1ht", "2ht"]
    assert set(document["left_out"]) == {"uvsd", "dpsd", "mixture", "ght", "luce"}
    assert document["groups"][0]["best"]["aic"] == ["evsd", "1ht", "2ht"]
    odd = dp.compare(data=dp.from_counts(noise=[30, 20, 9, 6, 4], signal=[5, 9, 12, 20, 30]))
    assert odd.names == ("evsd", "uvsd", "dpsd", "mixture")


def test_confidence_after_an_answer_brings_in_metad():
    frame = pd.DataFrame(
        [[s, r, c] for s in ("new", "old") for r in ("new", "old") for c in (1, 2)],
        columns=["stimulus", "response", "confidence"],
    )
    assert "metad" in dp.compare(data=frame.assign(count=[30, 40, 20, 10, 18, 9, 28, 45])).names


def test_the_command(cli):
    path = dp.example()
    models = ["-m", "uvsd", "-m", "logit: uvsd; dist = logistic", "-m", "equal: ght; ds = dn"]
    document = cli("compare", path, *models, "--by", "condition", "--json").json()
    assert [row["model"] for row in document["pooled"]["models"]] == ["uvsd", "logit", "equal"]
    assert document["rivals"]["logit"]["options"]["dist"] == "logistic"
    assert [group["group"] for group in document["groups"]] == [
        {"condition": "deep"},
        {"condition": "shallow"},
    ]
    assert "AIC favours" in cli("compare", path, *models).out


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (["uvsd"], {}, "at least two"),
        (["uvsd", "uvsd"], {}, "both called"),
        (["uvsd", "dspd"], {}, 'Did you mean "dpsd"'),
        (["uvsd", "evsd"], {"restrict": "Ro = 0"}, "none of the models"),
        (["2ht", "ght"], {"options": {"dist": "logistic"}}, "None of the models has"),
        (["uvsd", "1ht"], {}, "6 ratings"),
        (["uvsd"] * 51, {}, "limit of 50"),
    ],
)
def test_mistakes(trials, models, options, message):
    with pytest.raises(dp.InputError, match=message):
        dp.compare(models, trials, **options)


def test_fits_of_different_data_are_refused():
    with pytest.raises(dp.InputError, match="different counts"):
        dp.compare([dp.fit("evsd", [75, 25, 30, 20]), dp.fit("1ht", [75, 25, 31, 20])])


def test_base_rates(shared_data):
    data = dp.read(shared_data / "broeder2009_yesno_bias.csv")
    with pytest.raises(dp.InputError, match='bias_by="percent_old"'):
        dp.compare(["evsd", "ght"], data)
    comparison = dp.compare(["ght", "2ht", "1ht", "uvsd"], data, bias_by="percent_old", fia=True, seed=1)
    frame = comparison.to_frame()
    assert frame["g2"].tolist() == approx([2.835736, 6.834057, 57.389632, 7.5050], abs=1e-4)
    assert frame["fia_penalty"][0] == approx(24.86, abs=0.03) and frame["fia_error"][0] < 0.01  # MPTinR


def test_fia_equals_its_closed_forms():
    """A rate has the volume π·√share. 2ht covers half of the square of rates, and evsd all of it."""
    comparison = dp.compare(["binomial", "evsd", "2ht", "1ht; g = 0"], [75, 25, 0, 50], fia=True, seed=3)
    whole = math.log(150 / (2 * math.pi)) + math.log(math.pi**2 * math.sqrt(2 / 9))
    exact = [whole, whole, whole - math.log(2), math.log(100 / (2 * math.pi)) / 2 + math.log(math.pi)]
    frame = comparison.to_frame()
    assert (abs(frame["fia_penalty"] - exact) < 4 * frame["fia_error"]).all() and frame[
        "fia_error"
    ].max() < 0.01
    assert frame["fia"].tolist() == approx((frame["fia_penalty"] - frame["kernel"]).tolist())


def test_fia_of_an_unidentified_model_is_missing_with_the_reason():
    comparison = dp.compare(["ght", "2ht"], [75, 25, 30, 20], fia=True)
    assert np.isnan(comparison.to_frame()["fia"]).tolist() == [True, False]
    assert "FIA is undefined for ght" in str(comparison)
