import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, stats

import dprime as dp
from dprime.models.lineup import RULES, lineup

# Present: suspect low, high; filler low, high; reject. Absent: any face low, high; reject.
KNOWN = {
    "independent": [0.16531, 0.36048, 0.14193, 0.12493, 0.20735, 0.32264, 0.19712, 0.48024],
    "ensemble": [0.21858, 0.27054, 0.14887, 0.05605, 0.30595, 0.36608, 0.14190, 0.49201],
    "integration": [0.05936, 0.27470, 0.03749, 0.17242, 0.45603, 0.07881, 0.23000, 0.69119],
}
PALMER = {
    "independent": (1.8109, 7.188, [1.5101, 1.5927, 1.7114, 2.0357, 2.5831]),
    "ensemble": (1.8634, 15.699, [1.4140, 1.4808, 1.5787, 1.8562, 2.3481]),
    "integration": (2.1242, 52.512, [0.3100, 0.6661, 1.1621, 2.4341, 4.3547]),
}


@pytest.fixture
def palmer(shared_data):
    return dp.read(shared_data / "palmer2013_lineups.csv")


@pytest.mark.parametrize("rule", RULES)
def test_known_probabilities(rule):
    found = lineup(6, 2, rule, fair=True).probabilities(d=1.5, thresholds=[1.2, 1.8])
    assert found[[6, 7, 4, 5, 3, 1, 2, 0]] == approx(KNOWN[rule], abs=6e-6)


@pytest.mark.parametrize("size", [2, 6, 30])
@pytest.mark.parametrize(("d", "sdratio"), [(-1, 1), (0.5, 0.6), (2, 1.6), (5, 1)])
def test_the_independent_rule_against_adaptive_quadrature(size, d, sdratio):
    thresholds, culprit = [0.3, 1.9, 1.92, 3.5], stats.norm(d * np.sqrt((1 + sdratio**2) / 2), sdratio)
    found = lineup(size, 4, fair=True).probabilities(d=d, sdratio=sdratio, thresholds=thresholds)
    suspect = [
        integrate.fixed_quad(lambda x: culprit.pdf(x) * stats.norm.cdf(x) ** (size - 1), *ends, n=80)[0]
        for ends in zip(thresholds, [*thresholds[1:], 16], strict=True)
    ]
    assert found[-4:] == approx(suspect, abs=1e-5)
    assert found[:5] == approx(np.diff([0, *stats.norm.cdf(thresholds) ** size, 1]), abs=1e-5)


def witnessed(rule, size, mean, sd, rho, thresholds, witnesses=400_000):
    """The shares of rejections, fillers and suspects among simulated witnesses, with no approximation."""
    rng = np.random.default_rng(1)
    common = rho * min(sd**2, 1)
    faces = rng.normal(size=(witnesses, size)) * np.sqrt([sd**2 - common, *[1 - common] * (size - 1)])
    faces += np.sqrt(common) * rng.normal(size=(witnesses, 1))
    faces[:, 0] += mean
    best = faces.max(axis=1)
    decision = {"independent": best, "ensemble": best - faces.mean(axis=1), "integration": faces.sum(axis=1)}
    level = np.searchsorted(thresholds, decision[rule])
    return np.bincount(level + (level > 0) * (faces[:, 0] == best) * len(thresholds)) / witnesses


@pytest.mark.parametrize(("rule", "error"), [("independent", 0), ("ensemble", 0.007), ("integration", 0.007)])
def test_simulated_witnesses_with_an_innocent_suspect_and_unequal_shared_variance(rule, error):
    found = lineup(6, 2, rule).probabilities(d=1.5, innocent=0.6, sdratio=0.8, rho=0.4, thresholds=[1, 1.6])
    sd = np.sqrt(0.4 * 0.8**2)  # the innocent suspect shares as much as the culprit does
    absent = witnessed(rule, 6, 0.6, 1, sd**2, [1, 1.6])
    present = witnessed(rule, 6, 1.5 * np.sqrt(1.64 / 2), 0.8, 0.4, [1, 1.6])
    assert found == approx([*absent, *present], abs=0.0025 + error)


@pytest.mark.parametrize("rule", RULES[1:])
def test_the_stated_error_of_the_normal_approximation(rule):
    exact = witnessed(rule, 6, 1.5, 1, 0, [1.2, 1.8])
    assert lineup(6, 2, rule, fair=True).probabilities(d=1.5, thresholds=[1.2, 1.8])[3:] == approx(
        exact, abs=0.0075
    )


@pytest.mark.parametrize("rule", RULES)
def test_a_show_up_is_plain_detection(rule):
    found = lineup(1, 2, rule).probabilities(d=1.2, thresholds=[0.4, 1])
    assert found == approx(dp.evsd(3).probabilities(d=1.2, thresholds=[0.4, 1]).ravel())


@pytest.mark.parametrize("rule", RULES)
def test_known_fits(palmer, rule):
    d, g2, thresholds = PALMER[rule]
    fits = dp.fit(lineup(rule=rule, fair=True), palmer)
    row = fits.to_frame().iloc[0]
    assert (row["d"], row["g2"], row["df"]) == (approx(d, abs=1e-4), approx(g2, abs=1e-3), 9)
    values = {parameter.name: row[parameter.name] for parameter in fits.model.parameters}
    assert fits.model.thresholds(**values) == approx(thresholds, abs=2e-4)


def test_a_condition_moves_the_thresholds_too_and_a_bias_moves_only_them(palmer):
    row = dp.fit(lineup(fair=True), palmer, "d ~ delay").to_frame().iloc[0]
    assert row[["d[delay=long]", "d[delay=short]"]].tolist() == approx([1.7077, 1.9117], abs=1e-4)
    formulas = dp.fit("lineup", palmer, bias_by="delay").specification.formulas
    assert {name for name, one in formulas.items() if one.is_constant} == {"d", "innocent"}


def test_the_three_rules_are_the_usual_rivals(palmer):
    found = dp.compare(data=palmer, options={"fair": True}).to_frame().set_index("model")
    assert found["g2"][list(RULES)].tolist() == approx([PALMER[rule][1] for rule in RULES], abs=1e-3)


def test_sizes_that_differ_are_simulated_read_and_recovered():
    truth = {"d": 1.6, "innocent": 0.4, "criterion": 1.1, "delta1": -0.5}
    trials = dp.simulate(lineup(6, 2, further_sizes="1,3"), truth, trials=20_000, seed=1)
    data = dp.read(trials)
    assert data.task.description == "lineups of 3 and 6 and show-ups"
    fits = dp.fit("lineup", data, bias_by="lineup_size")
    row = fits.to_frame().iloc[0]
    names = ["d", "innocent", *(f"criterion[lineup_size={size}]" for size in (1, 3, 6))]
    assert row[names].tolist() == approx([1.6, 0.4, 1.1, 1.1, 1.1], abs=0.04)
    assert row["df"] == 12 and row["p"] > 0.01


def test_shared_and_unequal_variances_are_recovered():
    truth = {"d": 1.8, "sdratio": 1.3, "rho": 0.4, "criterion": 0.8, "delta1": -0.5, "delta2": -0.5}
    model = lineup(6, 3, fair=True, variances="unequal", shared_variance=True)
    row = dp.fit(model, dp.simulate(model, truth, trials=200_000, seed=2)).to_frame().iloc[0]
    assert row[list(truth)].tolist() == approx(list(truth.values()), abs=0.03)


def test_witnesses_with_one_trial_each_are_sampled_without_effects_of_their_own(shared_data):
    trials = pd.read_csv(shared_data / "gronlund2009_lineups.csv").reset_index(names="participant")
    posterior = dp.sample("lineup", trials, seed=1, draws=300, chains=2)
    row, means = (
        dp.fit("lineup", trials).to_frame().iloc[0],
        posterior.to_frame().set_index("parameter")["mean"],
    )
    assert means[["d", "innocent"]].tolist() == approx(row[["d", "innocent"]].tolist(), abs=0.02)
    assert posterior.plot("cac").axes and posterior.plot().axes[0].get_xlabel() == "False ID rate"
