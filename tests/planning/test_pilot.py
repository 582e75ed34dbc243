"""Power over readers and cases: against closed forms, and against running the test on simulated studies."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.special import ndtr

import dprime as dp
from benchmarks.readers import simulated
from dprime.planning.studies.fitted import as_scenario
from dprime.planning.studies.layout import Allocation


def contrast(data, measures="auc", fixed=None):
    return dp.measures(data, "treatment", fitted=False, yes_from=1).contrast(measures, fixed=fixed)


@pytest.fixture(scope="module")
def frame():
    return simulated(np.random.default_rng(4), 5, 80)


@pytest.mark.parametrize("readers", [1, 5])
def test_with_readers_fixed_four_times_the_cases_halve_the_error(frame, readers):
    pilot = contrast(frame[frame["reader"] <= readers], fixed="readers")
    found = dp.power(pilot, difference=0.06, cases=[80, 320]).to_frame()
    z = 0.06 / pilot.pairs["se"][0] * np.array([1, 2])
    assert found["power"].tolist() == approx(stats.ncx2.sf(stats.chi2.isf(0.05, 1), 1, z**2), abs=0.006)
    assert found[["participants", "trials"]].to_numpy().tolist() == [[readers, 160], [readers, 640]]


def test_with_cases_fixed_it_is_the_noncentral_t(frame):
    pilot = contrast(frame, "specificity", "cases")
    found = dp.power(pilot, difference=0.06, participants=7, cases=160, sd={"specificity": 0.04})
    parts = pilot.components("specificity")
    assert parts.spread == approx(5 * pilot.pairs["se"][0] ** 2)
    shift = 0.06**2 * 7 / (0.04**2 + (parts.error - parts.shared) / 2)
    assert found.designs["power"][0] == approx(stats.ncf.sf(stats.f.isf(0.05, 1, 6), 1, 6, shift), abs=1e-3)


def test_the_power_is_that_of_the_test():
    random = np.random.default_rng(1)
    difference = np.diff(ndtr(np.array([1.5, 2]) / np.sqrt(2.07)))[0]
    pilot = contrast(simulated(random, 40, 500, gain=0.5))
    expected = dp.power(pilot, difference=difference, participants=6, cases=80).designs["power"][0]
    studies = (
        dp.measures(simulated(random, 6, 80, gain=0.5), ["reader", "treatment"], fitted=False)
        for _ in range(100)
    )
    assert np.mean([one.contrast("auc").pairs["p"][0] < 0.05 for one in studies]) == approx(expected, abs=0.1)


def test_the_fewest_cases_from_franken_s_study(cli, shared_data, tmp_path):
    path, saved = tmp_path / "pilot.dprime", tmp_path / "power.dprime"
    cli("measures", shared_data / "franken1992_readers.csv", "--by=treatment", "--contrast=auc", "-o", path)
    found = cli("power", "--from", path, "--difference=0.05", "--readers=3,8", "--json", "-o", saved).json()
    few, enough = found["designs"]
    assert (few["cases"], few["power"] < 0.8) == (100_000, True)
    assert (found["smallest"]["participants"], found["smallest"]["cases"]) == (8, enough["cases"])
    fewer = dp.power(dp.load(path), difference=0.05, participants=8, cases=enough["cases"] - 1)
    assert fewer.designs["power"][0] < 0.8 <= enough["power"]
    assert found["study"]["reader_sd"] > 0.01, "four readers cannot show that all readers are alike"
    assert f"8 participants with {enough['cases']} cases each" in " ".join(str(dp.load(saved)).split())


@pytest.mark.parametrize(
    ("design", "readings", "items"),
    [
        ({}, 2, 50),
        ({"own_items": "treatment"}, 1, 50),
        ({"between": {"site": "a,b"}, "own_items": "site"}, 2, 100),
    ],
)
def test_planned_cases_keep_their_truth_in_every_condition(design, readings, items):
    design = design | {"own_items": ["stimulus", *filter(None, [design.get("own_items")])]}
    design |= {"within": {"treatment": "old,new"}, "shares": {"signal": 0.3}, "ratings": 4}
    layout = Allocation.of_cases(as_scenario("evsd", {}, design), 4, 50)
    cells = layout.item_cells[0]
    assert (layout.items, cells.trials.max()) == (items, 1)
    assert set(np.bincount(cells.participant * items + cells.item)) - {0} == {readings}
    assert len({*zip(cells.item, cells.trials[:, 1], strict=True)}) == items


def test_cases_stand_for_trials_and_items():
    study = {
        "within": {"treatment": "old,new"},
        "ratings": 4,
        "item_sd": {"criterion": 0.5},
        "measure": "auc",
    }
    study |= {"values": {"d[treatment]": [1, 1.4]}, "participants": 5, "replicates": 20, "seed": 1, "jobs": 1}
    found = dp.power("evsd", cases=40, **study).to_frame()
    assert found.pop("cases").tolist() == [40]
    assert found.equals(dp.power("evsd", trials=80, items=40, own_items="stimulus", **study).to_frame())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"difference": None}, "smallest difference"),
        ({"measure": None}, "Pick one"),
        ({"measure": "a_z"}, "no measure in the pilot"),
        ({"trials": 100}, "trials=… does not apply"),
        ({"within": {"a": "b,c"}}, "within=… does not apply"),
        ({"participants": 1}, "from 2"),
        ({"cases": 5}, "from 20"),
        ({"sd": {"d": 0.1}}, "differences in auc"),
    ],
)
def test_bad_requests(frame, keywords, message):
    with pytest.raises(dp.InputError, match=message):
        dp.power(contrast(frame, ["auc", "sensitivity"]), **{"difference": 0.05, "measure": "auc"} | keywords)


def test_pilots_that_cannot_tell(frame):
    apart = frame[frame["reader"] % 2 == frame["treatment"] % 2]
    with pytest.raises(dp.InputError, match="both conditions"):
        dp.power(contrast(apart), difference=0.05)
    with pytest.raises(dp.InputError, match="one reader"):
        dp.power(contrast(frame.query("reader == 1")), difference=0.05, participants=4)
    with pytest.raises(dp.InputError, match="takes a contrast"):
        dp.power(contrast(frame).source, cases=100)
