import numpy as np
import pandas as pd
import pytest

import dprime as dp
from dprime.output.figures.registry import kinds
from dprime.output.strict_json import dumps

pytestmark = pytest.mark.usefixtures("one_core")

FEW = {"replicates": 20, "seed": 1}
RESULTS = {
    "recovery": lambda: dp.recover("1ht", sd={"d": 0.5}, participants=3, trials=40, **FEW),
    "unidentified": lambda: dp.recover("uvsd", ratings=2, trials=40, **FEW),
    "power": lambda: dp.power("1ht", test="g = 0.3", trials=[10, 400], participants=[1, 2], **FEW),
    "bootstrap": lambda: dp.bootstrap("evsd", [19, 1, 5, 15], test="d = 1", **FEW),
    "bootstraps": lambda: dp.bootstrap(
        "1ht", dp.simulate("1ht", trials=9, participants=4, seed=1), "participant", **FEW
    ),
    "mimicry": lambda: dp.mimicry(
        ["evsd", "uvsd"],
        dp.simulate("uvsd", ratings=6, trials=320, participants=12, seed=1),
        "participant",
        **FEW,
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", RESULTS)
def test_a_result_prints_plots_and_survives_saving(name, tmp_path):
    result = RESULTS[name]()
    result.save(tmp_path / "result.dprime")
    loaded = dp.load(tmp_path / "result.dprime")
    assert repr(loaded) == repr(result)
    assert dumps(loaded.to_dict()) == dumps(result.to_dict())
    pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())
    assert "<table" in loaded._repr_html_()
    for kind in kinds(loaded):
        assert all(axes.has_data() for axes in loaded.plot(kind).axes)
    assert kinds(loaded)


def test_the_power_curve_shows_the_table():
    result = dp.power("1ht", test="g = 0.4", trials=[200, 400, 800])
    assert np.array_equal(result.plot().axes[0].lines[0].get_xydata(), result.designs[["trials", "power"]])


def test_commands_start_from_a_saved_fit(cli, tmp_path):
    path = tmp_path / "pilot.dprime"
    pilot = dp.fit("uvsd", dp.example(), formulas=["d ~ 0 + condition", "* ~ 1"])
    pilot.save(path)
    assert len(cli("simulate", "--from", path).out.splitlines()) == 3841
    assert cli("bootstrap", "--from", path, "--replicates", 5, "--json").json()["model"] == "uvsd"
    # At the pilot's own size, the noncentrality is about the ratio that it showed.
    design = cli("power", "--from", path, "--trials", 3840, "--json").json()["designs"][0]
    assert design["noncentrality"] == pytest.approx(
        dp.fit("uvsd", dp.example()).kernel[0] * -2 + 2 * pilot.kernel[0], rel=0.1
    )
    assert "not a Fits" in cli("mimicry", "--from", path).err


@pytest.fixture(scope="module")
def posterior():
    design = {
        "sd": {"d": 0.5, "criterion": 0.3},
        "cor": {"d,criterion": 0.7},
        "participants": 40,
        "trials": 2000,
    }
    frame = dp.simulate("sdt_yn", counts=True, seed=1, **design)
    return dp.sample("sdt_yn", frame, "* ~ 1 + (1 | p | participant)", draws=100, seed=1, progress=False)


def test_a_posterior_is_simulated_with_its_own_participants(posterior):
    observed = posterior.data.tabulate("participant").counts
    simulated = dp.read(dp.simulate(posterior, seed=1)).tabulate("participant").counts
    assert simulated.sum(axis=1).tolist() == [2000] * 40
    assert 0.5 < np.std((simulated - observed) / np.sqrt(2 * observed * (1 - observed / 1000))) < 1.5


def test_a_posterior_gives_new_participants_from_its_population(posterior):
    frame = dp.simulate(posterior, participants=20_000, trials=2, counts=True, truth=True, seed=1)
    d, criterion = frame.true_d, frame.true_criterion
    moments = [d.mean(), criterion.mean(), d.std(), criterion.std(), d.corr(criterion)]
    assert moments == pytest.approx(posterior.coefficients["mean"].tolist(), abs=0.02)
