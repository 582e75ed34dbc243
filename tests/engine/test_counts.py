"""Counts from uniform numbers."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from dprime.engine.counts import counts_from
from dprime.planning.execution.seeds import Purpose, Replicates
from dprime.planning.resampling import uniforms


@pytest.mark.parametrize("n", [0, 1, 7, 100, 599, 602, 5000, 10**6, 10**10])
@pytest.mark.parametrize("p", [1e-7, 0.03, 0.5, 0.7, 0.9999])
def test_two_categories_are_the_binomial_quantiles(n, p):
    u = np.r_[1e-9, np.random.default_rng(1).random(500), 1 - 1e-9]
    counts = counts_from(np.c_[u, u], np.full((len(u), 1), n), np.tile([p, 1 - p], (len(u), 1)), (0, 0))
    assert (counts.sum(axis=1) == n).all()
    assert (stats.binom.cdf(counts[:, 0] - 1, n, p) < u + 1e-5).all()
    assert (stats.binom.cdf(counts[:, 0], n, p) > u - 1e-5).all()


def test_trees_have_the_moments_of_multinomials_and_nothing_where_a_weight_is_not_positive():
    weights, size = np.array([2, 0, 5, 3, np.nan, 1, -1e-17, 3, 0]), 20_000
    replicates = Replicates(3, *np.divmod(np.arange(size), 100))
    noise = uniforms(replicates, Purpose.RESPONSES, np.full(size, 9)).reshape(size, 9)
    trials = np.tile([40, 2000], (size, 1))
    counts = counts_from(noise, trials, np.tile(weights, (size, 1)), (0,) * 4 + (1,) * 5)
    assert not counts[:, [1, 4, 6, 8]].any()
    first = stats.multinomial(40, [0.2, 0, 0.5, 0.3])
    assert counts.mean(axis=0) == approx([*first.mean(), 0, 500, 0, 1500, 0], rel=0.01)
    assert np.cov(counts[:, :4].T) == approx(first.cov(), abs=0.3)
    assert counts[:, 5].var() == approx(375, rel=0.04)
    assert abs(np.corrcoef(counts[:, 0], counts[:, 5])[0, 1]) < 0.03


def test_a_replicate_has_its_own_numbers_in_any_batch():
    series, number, sizes = np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([4, 4, 6])
    together = uniforms(Replicates(5, series, number), Purpose.RESPONSES, sizes)
    alone = uniforms(Replicates(5, series[2:], number[2:]), Purpose.RESPONSES, sizes[2:])
    other = uniforms(Replicates(5, series, number), Purpose.RESAMPLING, sizes)
    assert np.array_equal(together[8:], alone) and len({*together, *other}) == 28
