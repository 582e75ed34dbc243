import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dprime as dp
from dprime.reporting.differences import differences
from dprime.reporting.layout import Layout


def compared(people, levels, values, *, within):
    cells = pd.DataFrame({"who": pd.Categorical(people), "level": pd.Categorical(levels)})
    layout = Layout("who", len(set(people)), ("level",), (), ("level",) if within else (), ())
    return differences(cells, {"x": (values, np.ones(len(values)))}, layout)


def assert_same(row, test):
    expected = [test.statistic, test.df, test.pvalue, *test.confidence_interval()]
    assert list(row[["statistic", "df", "p", "lower", "upper"]]) == pytest.approx(expected)


@given(st.integers(0, 2**32), st.integers(4, 30))
def test_paired_tests_use_the_complete_pairs_in_any_order(seed, size):
    random = np.random.default_rng(seed)
    values = random.normal(size=(size, 2))
    values[0, 0] = np.nan
    kept = random.permutation(2 * size - 1)  # the last participant lacks a condition
    people, levels = np.repeat(np.arange(size), 2), np.tile(["a", "b"], size)
    found = compared(people[kept], levels[kept], values.ravel()[kept], within=True)
    assert_same(found.iloc[0], stats.ttest_rel(values[1:-1, 1], values[1:-1, 0]))


@given(st.integers(0, 2**32), st.integers(2, 20), st.integers(2, 20))
def test_groups_get_welchs_test(seed, first, second):
    values = np.random.default_rng(seed).normal(size=first + second)
    found = compared(np.arange(len(values)), ["a"] * first + ["b"] * second, values, within=False)
    assert_same(found.iloc[0], stats.ttest_ind(values[first:], values[:first], equal_var=False))


@pytest.mark.parametrize(("levels", "pairs"), [("abc", ["ba", "ca", "cb"]), ("abcd", ["ba", "ca", "da"])])
def test_many_levels_are_compared_with_the_first(levels, pairs):
    values = np.arange(2.0 * len(levels)) ** 2
    found = compared(np.repeat([1, 2], len(levels)), [*levels] * 2, values, within=True)
    assert list(found["level"] + found["reference"]) == pairs


def test_no_spread_gives_no_test():
    found = compared([1, 1, 2, 2], [*"abab"], np.array([0.0, 1, 2, 3]), within=True).iloc[0]
    assert found["difference"] == 1
    assert np.isnan(found["p"])


def test_one_observer_gets_a_z_test():
    counts = [["easy", 80, 20, 20, 80], ["hard", 60, 40, 30, 70]]
    frame = pd.DataFrame(counts, columns=["task", "hits", "misses", "false_alarms", "correct_rejections"])
    row = dp.report(frame, by="task").tables["differences"].iloc[0]
    rates = np.array([0.6, 0.3, 0.8, 0.2])
    scores = stats.norm.ppf(rates)
    error = np.sqrt((rates * (1 - rates) / 100 / stats.norm.pdf(scores) ** 2).sum())
    assert row["task"] == "hard vs easy"
    assert row["z"] == pytest.approx(scores @ [1, -1, -1, 1] / error)
    assert row["p"] == pytest.approx(2 * stats.norm.sf(abs(row["z"])))


def test_posterior_differences_are_those_of_the_draws(awkward):
    draws = awkward.posterior.draws_of("d")
    change = draws.iloc[:, 1] - draws.iloc[:, 0]
    row = awkward.tables["contrasts"].iloc[0]
    assert row.iloc[1] == "=1+1 vs <b>x</b>"
    assert draws.columns[1].endswith("==1+1]")
    assert list(row[["difference", "lower", "upper"]]) == pytest.approx(
        [change.mean(), *change.quantile([0.025, 0.975])]
    )
    assert row["upper"] < 0  # the simulated shallow study gives less
