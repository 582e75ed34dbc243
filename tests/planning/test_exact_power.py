"""The power of the exact binomial test."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import dprime as dp
from dprime.errors import InputError


def by_enumeration(trials, null, true):
    right = np.arange(trials + 1)
    p = stats.binom.sf(right - 1, trials, null) if true > null else stats.binom.cdf(right, trials, null)
    return stats.binom.pmf(right[p <= 0.05], trials, true).sum()


def test_the_published_power_of_a_triangle_test(cli):
    found = cli("power", "--model", "triangle", "--set", "d=1", "--trials", "100", "--json").json()
    (design,) = found["designs"]
    assert (found["analysis"], design["method"], design["critical"]) == ("exact", "exact", 42)
    assert design["power"] == approx(0.5224, abs=5e-5)
    assert design["size"] == approx(stats.binom.sf(41, 100, 1 / 3))


@pytest.mark.parametrize(
    ("model", "d", "test", "null"),
    [
        ("triangle", 1, (), 1 / 3),
        ("tetrad", 5, "d = 0", 1 / 3),
        ("duotrio", 2.5, "d <= 1", 0.582475),
        ("triangle", 0, "discriminators >= 0.2", 1 / 3 + 0.4 / 3),
        ("triangle", 1, "d = 2", 0.604807),
        ("abx", 0.5, "accuracy > 0.9", 0.9),
        (dp.sdt_mafc(m=2), 0.6, (), 0.5),
    ],
)
def test_the_fewest_trials_before_and_after_the_last_dip(model, d, test, null):
    found, true = dp.power(model, {"d": d}, test=test), dp.get_model(model).probabilities(d=d)[0]
    powers = np.array([by_enumeration(n, null, true) for n in range(1, 2 * found.trials_needed + 10)])
    assert found.trials_first == np.argmax(powers >= 0.8) + 1 == found.smallest["trials"]
    assert found.trials_needed == np.flatnonzero(powers < 0.8)[-1] + 2
    assert found.designs["power"].to_numpy() == approx(powers[found.designs["trials"] - 1], abs=1e-4)


def test_a_panel_with_one_trial_each_is_exact_and_simulation_agrees():
    exact, simulated = (
        dp.power("triangle", {"d": 1}, participants=100, trials=1, method=method, seed=1, jobs=1).designs
        for method in ("auto", "simulation")
    )
    assert exact["power"][0] == approx(0.5224, abs=5e-5)
    assert simulated["power"][0] == approx(0.5224, abs=3 * simulated["error"][0])


def test_replicates_by_assessors_who_differ_are_worth_less():
    design = {"sd": {"d": 2}, "test": "discriminators >= 0.35", "seed": 1, "jobs": 1}
    few, many = (
        dp.power("triangle", {"d": 1}, participants=people, trials=400 // people, **design)
        for people in (10, 400)
    )
    assert few.designs["power"][0] < many.designs["power"][0] - 0.3
    assert few.trials_needed is None


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("triangle", {"test": "discriminators >= 20"}, "between guessing and perfect"),
        ("triangle", {"test": "pd >= 0.2"}, "discriminators"),
        ("triangle", {"analysis": "exact", "null": "tetrad"}, "fits nothing"),
        ("sdt_yn", {"analysis": "exact"}, "one count of right answers"),
    ],
)
def test_what_the_exact_test_cannot_answer(model, settings, message):
    with pytest.raises(InputError, match=message):
        dp.power(model, {"d": 1}, trials=50, **settings)


def test_conditions_are_compared_as_for_any_model():
    found = dp.power("triangle", {"d[recipe]": [1, 2]}, within={"recipe": ["a", "b"]}, trials=2000)
    assert found.analysis == "pooled"
