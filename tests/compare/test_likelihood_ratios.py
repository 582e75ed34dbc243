import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import dprime as dp
from dprime.inference.comparison import chi_bar

RATINGS = {"noise": [60, 45, 35, 28, 20, 12], "signal": [18, 20, 24, 30, 38, 70]}


def simulated(tables, trials, **values):
    counts = dp.evsd(6).random(tables, trials, seed=2, thresholds=[-0.6, 0, 0.5, 1, 1.6], **values)
    frame = pd.DataFrame(counts.reshape(-1, 6), columns=[f"r{k}" for k in range(1, 7)])
    return frame.assign(stimulus=["new", "old"] * tables, participant=np.repeat(range(tables), 2))


def test_nesting_is_found_and_a_bound_halves_p():
    comparison = dp.compare(["evsd", "uvsd", "dpsd", "mixture", "2ht", "ght"], dp.from_counts(**RATINGS))
    tests = {(test.smaller, test.larger): test for test in comparison.tests}
    assert {pair: test.on_bound for pair, test in tests.items()} == {
        ("evsd", "uvsd"): (),
        ("evsd", "dpsd"): ("Ro",),
        ("evsd", "mixture"): ("attention",),
        ("2ht", "ght"): (),
    }
    for test in tests.values():
        assert test.statistic > 0.5
        assert test.p == approx(stats.chi2.sf(test.statistic, 1) / (2 if test.on_bound else 1))


@pytest.mark.parametrize("larger", ["uvsd", "dpsd", "dpsd; Rn ~ 1"])
def test_a_true_null_is_rejected_at_the_nominal_rate(larger):
    (test,) = dp.compare(["evsd", larger], simulated(1500, 1000, d=1.0), by="participant").tests
    assert (test.p < 0.05).mean() == approx(0.05, abs=3 * np.sqrt(0.05 * 0.95 / 1500))
    assert test.summed_p > 0.001


def test_no_gain_on_the_bound_has_a_p_of_one():
    (test,) = dp.compare(["1ht; d = 0", "1ht"], [20, 30, 30, 20]).tests
    assert (test.statistic[0], test.p[0]) == (approx(0, abs=1e-8), 1)


def test_a_tree_file_is_matched_to_a_built_in_model(tmp_path):
    path = tmp_path / "fair.eqn"
    path.write_text("o hit D\no hit (1-D)*.5\no miss (1-D)*.5\nn fa (1-D)*.5\nn cr D\nn cr (1-D)*.5")
    (test,) = dp.compare([path, "2ht"], [80, 20, 30, 70]).tests
    assert [test.statistic[0], test.p[0]] == approx([2.6807, 0.1016], abs=1e-4)


@pytest.mark.parametrize(
    ("models", "words"),
    [
        (["mixture; d = 0; attention = 1", "mixture"], "cannot identify"),
        (["uvsd; sdratio > 1", "uvsd"], "range of their parameters"),
    ],
)
def test_p_is_simulated_where_no_chi_square_applies(models, words):
    (test,) = dp.compare(models, dp.from_counts(**RATINGS)).tests
    assert words in test.notes[0] and "simulation" in test.notes[0]
    assert test.p[0] == test.summed_p and (test.p[0] < 0.01 if test.statistic[0] > 50 else test.p[0] == 1)


def test_an_order_that_the_data_break_has_half_the_p_of_chi_square():
    data = dp.from_counts(noise=[80, 70, 60, 40], signal=[20, 45, 85, 100])
    (test,) = dp.compare(["uvsd; sdratio > 1", "uvsd"], data).tests
    assert 1 < test.statistic[0] < 8
    assert test.p[0] == approx(stats.chi2.sf(test.statistic[0], 1) / 2, abs=0.015)


def test_p_is_simulated_for_a_limit_at_infinity():
    rows = [["a", 40, 10, 30, 20], ["b", 30, 20, 15, 35], ["c", 20, 30, 4, 46]]
    data = pd.DataFrame(rows, columns=["payoff", "hits", "misses", "false_alarms", "correct_rejections"])
    tests = dp.compare(["1ht", "ght", "mixture"], data, bias_by="payoff").tests
    assert [(test.larger, test.on_bound, "no χ² applies" in test.notes[0]) for test in tests] == [
        ("ght", ("dn",), False),
        ("mixture", (), True),
    ]
    assert all(0 < test.summed_p <= 1 for test in tests)


@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_independent_bounds_have_binomial_weights(size):
    assert chi_bar.weights(np.eye(size)) == approx(stats.binom.pmf(range(size + 1), size, 0.5), abs=0.01)


@pytest.mark.parametrize("stirling", [[2, 3, 1], [6, 11, 6, 1], [24, 50, 35, 10, 1]])
def test_ordered_means_have_the_weights_of_stirling_numbers(stirling):
    steps = np.diff(np.eye(len(stirling)), axis=0)
    assert chi_bar.weights(steps @ steps.T) == approx(np.array(stirling) / sum(stirling), abs=0.01)


def test_a_common_m_ratio_is_nested_in_one_that_differs():
    rivals = dp.compare(["metad; mratio ~ 1", "metad; mratio ~ condition"], dp.read(dp.example(), item=False))
    assert rivals.likelihood_ratios()["df"].tolist() == [1]
