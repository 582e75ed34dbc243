"""The p of G² and of likelihood ratios, where χ² does not hold."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import dprime as dp
from benchmarks.confidence import simulated
from dprime.engine.maximise import maximise
from dprime.inference.ml.calibration import Null
from dprime.models.multinomial import draw_counts


def small_tables(seed, tables=80):
    return dp.simulate(
        "dpsd", {"Ro": 0.0001, "d": 0.6}, ratings=6, trials=80, participants=tables, counts=True, seed=seed
    )


def test_many_small_tables_reject_neither_the_true_model_nor_one_that_contains_it(shared_data, cli):
    path = shared_data.parent / "cases" / "many_small.csv"
    document = cli("compare", path, "-m", "evsd", "-m", "dpsd", "--by", "participant", "--json").json()
    assert min(row["p"] for row in [*document["models"], *document["tests"]]) > 0.05
    assert stats.chi2.sf(document["models"][1]["g2"], document["models"][1]["df"]) < 0.005


def test_the_summed_g2_of_a_true_model_is_calibrated():
    fits = [dp.fit("dpsd", small_tables(seed), by="participant") for seed in range(4)]
    assert max(stats.chi2.sf(f.g2.sum(), f.df.sum()) for f in fits) < 0.05
    assert min(f.summed_p for f in fits) > 0.05


def test_the_summed_g2_still_rejects_a_false_model():
    frame = dp.simulate("uvsd", {"sdratio": 1.6}, ratings=6, trials=80, participants=80, counts=True, seed=1)
    assert dp.fit("evsd", frame, by="participant").summed_p < 0.001


def test_each_of_many_sparse_tables_is_rejected_at_the_nominal_rate():
    frame = dp.simulate("evsd", ratings=8, trials=50, participants=1500, counts=True, seed=1)
    fits = dp.fit("evsd", frame, by="participant")
    assert fits.is_simulated.all() and (fits.p < 0.05).mean() == approx(0.05, abs=0.02)


def test_one_ample_table_keeps_its_chi_square():
    fits = dp.fit("evsd", dp.from_counts(noise=[60, 45, 35, 28], signal=[18, 20, 44, 70]))
    assert not fits.is_simulated[0] and fits.p[0] == approx(stats.chi2.sf(fits.g2[0], 2))


def test_nothing_is_simulated_until_a_p_is_read(monkeypatch):
    monkeypatch.setattr("dprime.inference.ml.calibration.maximise", None)
    comparison = dp.compare(["evsd", "uvsd"], small_tables(1, 10), by="participant")
    for holder in (comparison.fits[0], comparison.tests[0]):
        with pytest.raises(TypeError):
            _ = holder.summed_p


def test_simulated_p_values_are_the_same_after_saving(tmp_path):
    comparison = dp.compare(["evsd", "uvsd"], small_tables(1, 5), by="participant", seed=3)
    comparison.save(tmp_path / "rivals.dprime")
    loaded = dp.load(tmp_path / "rivals.dprime")
    assert loaded.per_group().equals(comparison.per_group()) and loaded.to_frame().equals(
        comparison.to_frame()
    )
    assert loaded.likelihood_ratios().equals(comparison.likelihood_ratios())


def test_fits_without_a_seed_keep_chi_square():
    fits = replace(dp.fit("evsd", small_tables(1, 5), by="participant"), seed=None)
    assert np.array_equal(fits.p, stats.chi2.sf(fits.g2, fits.df))


def test_a_sum_agrees_with_many_plain_simulations():
    truth = {"d": 1.0, "sdratio": 1.1}
    frame = dp.simulate("uvsd", truth, ratings=6, trials=200, participants=30, counts=True, seed=2)
    fits = dp.fit("evsd", frame, by="participant")
    plain = dp.bootstrap(fits, replicates=400, seed=1, jobs=1, progress=False).fit_test.summed_p
    quick = [replace(fits, seed=seed).summed_p for seed in range(8)]
    assert fits.is_sum_simulated and 0.01 < plain < 0.3
    assert stats.norm.isf(quick) == approx(stats.norm.isf(plain), abs=1)
    assert stats.norm.isf(quick).mean() == approx(stats.norm.isf(plain), abs=0.4)


def test_the_search_of_a_larger_model_is_not_shortened_to_one_that_misses_maxima():
    """From its first start `gn` often ends on its bound, which would halve the simulated ratios."""
    truth = {p.name: p.initial for p in dp.evsd(8).parameters} | {"d": np.array([[0.5, 1.2, 2.0]])}
    data = simulated(dp.evsd(8), "strength", 150, np.random.default_rng(1), **truth)
    smaller, larger = dp.compare(["evsd", "gn"], data, strength_by="strength").fits
    null, groups = Null(smaller, 1, larger, np.arange(16)), np.zeros(200, int)
    counts = draw_counts(np.random.default_rng(2), *null._sources(groups))
    short, full = (maximise(*p.with_counts(groups, counts)).g2 for p in (null._shortened[0], larger.problem))
    assert (short - full).mean() < 0.05
