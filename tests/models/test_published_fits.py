"""Maximum-likelihood fits against published results and independent ones from SciPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from dprime.errors import InputError
from dprime.inference.fit import fit
from dprime.models.own import define_model, pnorm
from dprime.models.parameters import real
from dprime.models.registry import get_model

PAYOFFS = pd.DataFrame(
    [
        [1, 404, 96, 301, 199],
        [2, 348, 152, 235, 265],
        [3, 287, 213, 183, 317],
        [4, 251, 249, 102, 398],
        [5, 148, 352, 20, 480],
    ],
    columns=["payoff", "hits", "misses", "false_alarms", "correct_rejections"],
)


def estimates(fits, *names, group=0):
    found = fits.to_dict()["fits"][group]["estimates"]
    return [found[name]["value"] for name in names]


def ratings(noise, signal):
    frame = pd.DataFrame([noise, signal], columns=[f"r{k}" for k in range(1, len(noise) + 1)])
    return frame.assign(stimulus=["noise", "signal"])


@pytest.fixture(scope="module")
def broeder(shared_data):
    return shared_data / "broeder2009_yesno_bias.csv"


@pytest.fixture(scope="module")
def broeder_in_file_order(broeder):
    """Base rates rising, old before new, and the answer "old" first."""
    frame = pd.read_csv(broeder).sort_values(
        ["participant", "percent_old", "stimulus"], ascending=[True, True, False]
    )
    counts = frame[["said_old", "said_new"]].to_numpy().reshape(-1, 20)
    return pd.DataFrame(counts, columns=[str(k) for k in range(1, 21)]).assign(participant=range(len(counts)))


@pytest.mark.parametrize(
    ("name", "bias", "g2"), [("2ht", "g", 7.2822), ("ght", "g", 3.9888), ("luce", "b", 8.2504)]
)
def test_five_payoffs(name, bias, g2):
    assert fit(name, PAYOFFS, formulas=[f"{bias} ~ 0 + C(payoff)", "* ~ 1"]).g2[0] == approx(g2, abs=1e-4)
    assert fit(name, PAYOFFS, bias_by="payoff").g2[0] == approx(g2, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "bias", "file", "restrict", "g2"),
    [
        ("ght", "g", "5points.2htm.model", None, 2.835736),
        ("2ht", "g", "5points.2htm.model", "broeder.2htm.restr", 6.834057),
        ("1ht", "g", "5points.2htm.model", "broeder.1htm.restr", 57.389632),
        ("uvsd", "criterion", "broeder.sdt.model", None, 7.5050),
    ],
)
def test_built_in_models_equal_their_files(
    shared_data, broeder, broeder_in_file_order, name, bias, file, restrict, g2
):
    built_in = fit(name, broeder, formulas=[f"{bias} ~ 0 + C(percent_old)", "* ~ 1"])
    folder = shared_data / "models"
    from_file = fit(folder / file, broeder_in_file_order, restrict=folder / restrict if restrict else ())
    assert built_in.g2[0] == approx(g2, abs=1e-4)
    assert (from_file.g2[0], from_file.df[0]) == (approx(built_in.g2[0], abs=1e-6), built_in.df[0])
    if name == "ght":
        assert estimates(built_in, "ds", "dn") == approx([0.5561, 0.4450], abs=1e-4)


def test_each_broeder_participant(shared_data, broeder, broeder_in_file_order):
    free = fit("ght", broeder, by="participant", formulas="g ~ 0 + C(percent_old)")
    assert free.g2.sum() == approx(102.287, abs=1e-3)
    folder = shared_data / "models"
    ordered = fit(
        folder / "5points.2htm.model",
        broeder_in_file_order,
        "participant",
        restrict=folder / "broeder.2htm.ineq",
    )
    assert ordered.g2.sum() == approx(139.1176, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "g2", "expected"),
    [
        ("dpsd", 759.490, {"d": 0.86362, "Ro": 0.28098}),
        ("mixture", 124.404, {"d": 1.68257, "attention": 0.78538}),
    ],
)
def test_pooled_ratings(shared_data, name, g2, expected):
    fits = fit(name, shared_data / "klauer2015_roc6.csv", pool=True)
    assert fits.g2[0] == approx(g2, abs=1e-3)
    assert estimates(fits, *expected) == approx(list(expected.values()), abs=2e-5)


def test_dual_process_for_each_participant(shared_data):
    fits = fit("dpsd", shared_data / "klauer2015_roc6.csv", by="participant", intervals="wald")
    assert len(fits) == 459 and fits.g2.sum() <= 2064.92


@pytest.mark.parametrize(
    ("convention", "held", "joint"), [("relative", 0.8507, 0.8505), ("absolute", 0.8105, 0.8101)]
)
def test_metad(convention, held, joint):
    data = ratings([60, 50, 40, 30, 8, 6, 4, 2], [12, 18, 22, 28, 35, 35, 28, 22])
    model = get_model("metad", metad_criterion=convention)
    assert np.prod(estimates(fit(model, data), "d", "mratio")) == approx(joint, abs=1e-4)
    d, criterion = estimates(fit("evsd", [120, 80, 20, 180]), "d", "criterion")
    assert d == approx(1.5349, abs=1e-4)
    fits = fit(model, data, restrict=[f"d = {d}", f"criterion = {criterion}"])
    assert d * estimates(fits, "mratio")[0] == approx(held, abs=1e-4)


def test_metad_is_negative_where_confidence_runs_against_accuracy():
    fits = fit("metad", ratings([30, 50, 5, 15], [15, 5, 50, 30]))
    assert fits.status == ("ok",) and estimates(fits, "mratio")[0] < 0


def test_ranking(shared_data):
    fits = fit(
        get_model("sdt_ranking", dist="normal"),
        shared_data / "kellen2012_ranking.csv",
        formulas="sdratio ~ 1",
    )
    assert [*estimates(fits, "d", "sdratio"), fits.g2[0]] == approx([0.978, 1.524, 13.049], abs=1e-3)


def test_forced_choice():
    assert estimates(fit(get_model("sdt_mafc", m=2), [80, 20]), "d") == approx([1.1902], abs=1e-4)
    assert estimates(fit(get_model("sdt_mafc", m=4), [701863, 298137]), "d") == approx([1.5], abs=1e-5)


def test_remember_know_recovers_its_parameters():
    model = get_model("sdt_cdp", n_new=1, n_old=2)
    truth = {"dfam": 0.8, "drec": 1.1, "criterion": 0.6, "rcrit": 0.9, "spacing": -0.2}
    counts = np.round(1e6 * model.probabilities(**truth)).astype(int).reshape(2, -1)
    frame = pd.DataFrame(counts, columns=["new1", "know2", "know3", "remember2", "remember3"])
    fits = fit("sdt_cdp", frame.assign(stimulus=["new", "old"]))
    assert estimates(fits, *truth) == approx(list(truth.values()), abs=1e-4)


def test_source_monitoring(shared_data):
    model, data = shared_data / "models" / "2htsm.eqn", shared_data / "arnold2013_source_monitoring.csv"
    fits = fit(model, data, by="group", restrict=["D1 = D2 = D3", "d1 = d2", "a = g"])
    assert fits.g2 == approx([2.3664, 1.9965], abs=1e-4)
    assert estimates(fits, "D1", "d1", "b", "a") == approx([0.2487, 0.6920, 0.4471, 0.5965], abs=1e-4)


def test_pair_clustering(shared_data):
    folder = shared_data / "models"
    young, old = (
        fit(folder / "PC-Model_1gr.EQN", counts, restrict="a = u")
        for counts in ([90, 14, 84, 212, 102, 298], [42, 5, 63, 290, 64, 336])
    )
    assert [young.g2[0], old.g2[0]] == approx([0.00731, 0.14808], abs=1e-5)
    assert estimates(young, "c", "r", "u") == approx([0.4481, 0.5021, 0.2543], abs=1e-4)


def test_two_high_thresholds_need_a_restriction(shared_data):
    model, counts = shared_data / "models" / "2htm.eqn", [80, 20, 30, 70]
    assert fit(model, counts).status == ("not_identified",)
    equal = fit(model, counts, restrict="Dn = Do")
    assert [*estimates(equal, "Do", "g"), equal.g2[0]] == approx([0.5, 0.6, 0], abs=1e-6)
    unbiased = fit(model, counts, restrict=["Dn = Do", "g = 0.5"])
    assert [unbiased.g2[0], unbiased.df[0], unbiased.p[0]] == approx([2.6807, 1, 0.1016], abs=1e-4)
    chained = fit(model, counts, restrict=["Dn = Do", "Do = g"])
    assert chained.n_parameters[0] == 1
    with pytest.raises(InputError, match='Did you mean "Do"'):
        fit(model, counts, restrict="Doo = 0.5")


def test_categories_meet_the_data_by_their_text(tmp_path):
    (tmp_path / "m.eqn").write_text("t NA p*q\nt 1 p*(1-q)\nt 10 (1-p)*r\nt 2 (1-p)*(1-r)")
    (tmp_path / "d.csv").write_text("1,2,10,NA\n10,45,15,30\n")
    assert estimates(fit(tmp_path / "m.eqn", tmp_path / "d.csv"), "p", "q", "r") == approx([0.4, 0.75, 0.25])


def test_a_model_defined_in_python():
    @define_model(real("d"), real("c"))
    def mine(d, c):
        return {"noise": [pnorm(c), 1 - pnorm(c)], "signal": [pnorm(c - d), 1 - pnorm(c - d)]}

    assert estimates(fit(mine, [75, 25, 30, 20]), "d") == approx([0.421143], abs=1e-6)


@given(st.lists(st.integers(1, 200), min_size=4, max_size=4), st.sampled_from(["1ht", "binomial"]))
def test_fits_equal_the_closed_forms(counts, name):
    expected = get_model(name).closed_form(np.reshape(counts[::-1], (2, 2)))
    assert estimates(fit(name, counts, intervals="wald"), *expected) == approx(
        list(expected.values()), abs=1e-6
    )
