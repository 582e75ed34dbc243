"""Conditions that share one class of trials."""

import pandas as pd
import pytest
from pytest import approx

import dprime as dp


@pytest.fixture
def lures(shared_data):
    return shared_data.parent / "cases" / "shared_lures.csv"


def rated(*rows):
    long = [(stimulus, level, k, n) for stimulus, level, counts in rows for k, n in enumerate(counts, 1)]
    frame = pd.DataFrame(long, columns=["stimulus", "study", "rating", "count"])
    return dp.read(frame, yes="2" if len(rows[0][2]) == 2 else None)


def test_every_command_gives_each_level_its_d(lures, cli):
    (fit,) = cli("fit", lures, "-m", "evsd", "--by", "study", "--json").json()["fits"]
    assert [cell["observed"] for cell in fit["counts"]] == [[64, 16, 6, 34], [64, 16, 14, 26]]
    assert (fit["status"], fit["notes"], fit["df"]) == ("ok", [], 0)
    running = {"by": "study", "replicates": 200, "seed": 1, "jobs": 1}
    comparison = dp.compare(["evsd", "1ht", "evsd; d ~ 1"], lures, by="study", fia=True)
    resampled = dp.bootstrap("evsd", lures, test="d ~ 1", **running)
    for fits in (
        comparison["evsd"],
        resampled.fits,
        dp.mimicry(["evsd", "1ht"], lures, **running).comparison["evsd"],
    ):
        assert fits.estimates.value[0, :2] == approx([1.8781, 1.2269], abs=1e-4)
    assert resampled.se == approx(resampled.fits.estimates.se, rel=0.2)
    assert resampled.ratio_test.observed == approx(comparison.tests[0].statistic)
    assert comparison.to_frame()["fia"].notna().all()


def test_a_perfect_level_is_no_unused_rating():
    fits = dp.fit(
        "evsd", rated(("old", "a", [0, 40]), ("old", "b", [15, 25]), ("new", "-", [32, 8])), by="study"
    )
    other = dp.fit(
        "evsd", rated(("old", "a", [15, 25]), ("old", "b", [0, 40]), ("new", "-", [32, 8])), by="study"
    )
    assert fits.status == other.status == ("no_finite_estimate",)


def test_an_unused_rating_costs_a_proportion_of_each_class():
    rows = ("old", "a", [5, 0, 15, 60]), ("old", "b", [15, 0, 30, 35]), ("new", "-", [50, 0, 20, 10])
    fits = dp.fit("evsd", rated(*rows), by="study")
    assert (fits.status, fits.df[0]) == (("boundary",), 3 * 2 - 4)


def test_chance_is_judged_over_all_levels():
    for rows in ([[30, 20], [5, 45]], [[5, 45], [30, 20]]):
        data = rated(("old", "a", rows[0]), ("old", "b", rows[1]), ("new", "-", [25, 25]))
        assert dp.fit("evsd", data, by="study").notes == ((),)


def test_a_shared_signal_with_ratings_and_a_threshold_model():
    rows = ("new", "lure", [30, 20, 15, 10]), ("new", "foil", [50, 20, 8, 4]), ("old", "-", [8, 12, 20, 40])
    comparison = dp.compare(["evsd", "uvsd", "ght"], rated(*rows), by="study")
    assert comparison.to_frame()["df"].tolist() == [9 - 5, 9 - 6, 9 - 7]
    result = dp.bootstrap("uvsd", rated(*rows), "study", null="evsd", replicates=5, jobs=1)
    assert result.ratio_test.observed == approx(comparison.tests[0].statistic)
