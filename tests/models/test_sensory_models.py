"""The sensory models against their integrals, their decision rules and sensR's values."""

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import dprime as dp

cdf, pdf = mp.ncdf, mp.npdf
INDEPENDENT = dp.get_model("same_different", rule="independent")


@pytest.mark.parametrize(
    ("name", "options", "right"),
    [
        ("triangle", {}, [1 / 3, 0.418047, 0.604807]),
        ("duotrio", {}, [0.5, 0.582475, 0.746820]),
        ("abx", {}, [0.5, 0.582475, 0.746820]),
        ("tetrad", {}, [1 / 3, 0.493808, 0.777667]),
        ("abx", {"rule": "independent"}, [0.5, 0.599656, 0.787651]),
    ],
)
def test_published_rates(name, options, right):
    assert dp.get_model(name, **options).probabilities(d=[0, 1, 2])[:, 0] == approx(right, abs=5e-7)


@pytest.mark.parametrize("d", [0.01, 1.5, 4, 10])
def test_error_rates_against_their_integrals(d):
    def odd_one(z):
        return sum(cdf(-z * mp.sqrt(3) + side * d * mp.sqrt(mp.mpf(2) / 3)) for side in (1, -1)) * pdf(z)

    def mixed(z):
        return pdf(z) * (2 * cdf(z) * cdf(z - d) - cdf(z - d) ** 2)

    with mp.workdps(20):
        wrong = {
            "triangle": 1 - 2 * mp.quad(odd_one, [0, 3, 6, 12], method="gauss-legendre"),
            "tetrad": 2 * mp.quad(mixed, [-10, 0, 5, 15], method="gauss-legendre"),
        }
    for name, exact in wrong.items():
        assert dp.get_model(name).probabilities(d=d)[1] == approx(float(exact), rel=1e-10, abs=0)


def called_different(d, criterion):
    """The rates for same and for different pairs, straight from the likelihood ratio."""
    delta, ratio = d / mp.sqrt(2), mp.exp(criterion * d * mp.tanh(d / 2))

    def rate(of_u, of_v):
        def given(v):
            limit = mp.acosh(max(ratio * mp.cosh(delta * v), 1)) / delta
            return (pdf(v - of_v) + pdf(v + of_v)) * (cdf(of_u - limit) + cdf(-of_u - limit))

        corner = mp.acosh(max(1 / ratio, 1)) / delta
        return float(mp.quad(given, sorted([0, corner, corner + 0.1, corner + 3, corner + delta + 10])))

    return [rate(0, delta), rate(delta, 0)]


@pytest.mark.parametrize(("d", "criterion"), [(0.05, 1), (1, -0.5), (2, 0.001), (3, 2), (6, -1)])
def test_independent_observations_against_their_integral(d, criterion):
    found = INDEPENDENT.with_options(n_ratings=2).probabilities(d=d, criterion=criterion)[:, 1]
    assert found == approx(called_different(d, criterion), abs=1e-9)


def test_unbiased_independent_observations_have_a_closed_form():
    right = float(cdf(0.75) ** 2 + cdf(-0.75) ** 2)
    found = INDEPENDENT.with_options(n_ratings=2).probabilities(d=1.5, criterion=0)
    assert found.diagonal() == approx([right, right], abs=1e-9)


@pytest.mark.parametrize("rule", ["differences", "independent"])
def test_ratings_follow_the_decision_rule(rule):
    d, thresholds, rng = (
        1.6,
        [0.4, 1.1, 2] if rule == "differences" else [-0.6, 0.1, 0.5],
        np.random.default_rng(1),
    )
    model = dp.get_model("same_different", n_ratings=4, rule=rule)
    for side, expected in zip((1, -1), model.probabilities(d=d, thresholds=thresholds), strict=True):
        x, y = rng.normal([[d / 2], [side * d / 2]], size=(2, 200_000))
        ratio = np.log(np.cosh(d * (x - y) / 2) / np.cosh(d * (x + y) / 2)) / (d * np.tanh(d / 2))
        rating = np.searchsorted(thresholds, abs(x - y) if rule == "differences" else ratio)
        assert np.bincount(rating) / len(x) == approx(expected, abs=0.004)


def test_sensr_s_triangle_fit(cli):
    data = dp.from_counts([10, 5], categories=["correct", "incorrect"])
    row = dp.fit("triangle", data, intervals="profile").to_frame().iloc[0]
    assert row[["d", "d_se", "d_lower", "d_upper"]].tolist() == approx(
        [2.3214, 0.6510, 0.9833, 3.6599], abs=5e-5
    )
    assert "2.321" in cli("fit", "--counts", "10", "5", "--model", "triangle").out


def test_sensr_s_same_different_fit():
    counts = {"pair": ["same", "different"], "same": [8, 4], "different": [5, 9]}
    row = dp.fit("same_different", counts).to_frame().iloc[0]
    assert row[["tau", "d", "kernel"]].tolist() == approx([1.2296, 1.8850, -16.6858], abs=5e-5)


@pytest.mark.parametrize("name", ["triangle", "duotrio", "tetrad"])
def test_no_search_sticks_at_zero_where_the_likelihood_is_flat(name):
    model, (trials, right) = dp.get_model(name), np.tril_indices(25)
    counts = pd.DataFrame({"correct": right, "incorrect": trials - right, "participant": range(len(right))})
    counts = counts[(right < trials) & (right > model.probabilities(d=0)[0] * trials + 1e-6)]
    d = dp.fit(model, counts, by="participant").to_frame()["d"].to_numpy()
    assert model.probabilities(d=d)[:, 0] == approx((right / trials.clip(1))[counts.index], abs=1e-5)


def test_below_chance_d_is_zero():
    fits = dp.fit("triangle", dp.from_counts([3, 12], categories=["correct", "incorrect"]))
    assert fits.status == ("boundary",) and fits.to_frame()["d"][0] == 0


def test_the_rules_are_told_apart():
    truth = {"d": 2.5, "thresholds": [-0.6, 0, 0.6]}
    trials = dp.simulate(INDEPENDENT, truth, trials=4000, ratings=4, seed=1)
    answers = {
        "pair": np.where(trials["stimulus"] == "signal", "different", "same"),
        "response": np.where(trials["rating"] > 2, "different", "same"),
        "confidence": np.where(trials["rating"].isin([1, 4]), 2, 1),
    }
    aic = dp.compare(data=answers).to_frame().set_index("model")["aic"]
    assert aic["independent"] < aic["differences"] - 10


def test_the_hierarchical_fit_finds_how_assessors_differ():
    trials = dp.simulate("triangle", {"d": 1.5}, sd={"d": 1.0}, participants=60, trials=24, seed=3)
    summary = dp.sample("triangle", trials, draws=400, seed=1).to_frame().set_index("kind")
    truth = [np.log(np.expm1(1.5)), 1]
    found = summary.loc[["fixed", "sd"]]
    assert (abs(found["mean"] - truth) < 3 * found["sd"]).all() and (found["sd"] < 0.2).all()
