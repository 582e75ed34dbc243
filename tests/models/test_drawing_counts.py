import numpy as np
import pytest
from scipy import stats

from dprime.models.multinomial import draw_counts

TREES = (0, 0, 1, 1, 1, 1)
WEIGHTS = np.array([1.0, 3.0, 0.1, 0.0, 0.5, 0.4])
PROBABILITIES = np.array([0.25, 0.75, 0.1, 0.0, 0.5, 0.4])


@pytest.mark.parametrize("trials", [(1, 1), (0, 1), (7, 30)])
def test_counts_have_the_multinomials_totals_means_and_covariances(trials):
    sizes = np.broadcast_to(trials, (200, 200, 2))
    counts = draw_counts(np.random.default_rng(1), sizes, WEIGHTS, TREES).reshape(-1, 6)
    for size, tree in zip(trials, (slice(0, 2), slice(2, 6)), strict=True):
        assert (counts[:, tree].sum(axis=1) == size).all()
        expected = stats.multinomial(size, PROBABILITIES[tree])
        assert counts[:, tree].mean(axis=0) == pytest.approx(expected.mean(), abs=0.01 * size**0.5)
        assert np.cov(counts[:, tree].T) == pytest.approx(expected.cov(), abs=0.01 * size)
    assert not counts[:, 3].any()


def test_a_tree_without_trials_may_have_undefined_probabilities():
    weights = np.array([np.nan, np.nan, 0, 0, 1, -1e-17])
    assert draw_counts(np.random.default_rng(1), np.array([0, 5]), weights, TREES).tolist() == [0] * 4 + [
        5,
        0,
    ]


def test_rows_with_their_own_generator_do_not_depend_on_the_others():
    trials = np.full((5, 2), 20)
    each = [(np.random.default_rng(1), slice(0, 2)), (np.random.default_rng(2), slice(2, 5))]
    alone = draw_counts([(np.random.default_rng(2), slice(0, 3))], trials[2:], WEIGHTS, TREES)
    assert (draw_counts(each, trials, WEIGHTS, TREES)[2:] == alone).all()
