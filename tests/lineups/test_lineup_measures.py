import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import dprime as dp
from benchmarks import lineups
from dprime.data.trials import Table
from dprime.errors import InputError
from dprime.models.lineup import lineup
from dprime.output.figures import kinds
from dprime.tasks.measures.lineup import chord_bias, partial_area

CAC = [f"cac{level}" for level in range(1, 6)]


@pytest.fixture
def palmer(shared_data):
    return dp.read(shared_data / "palmer2013_lineups.csv")


def test_known_values(palmer):
    long = dp.measures(palmer, "delay", options={"fair": True, "false_rate": 0.05}).to_frame().iloc[0]
    assert long["pauc"] == approx(0.01781, abs=5e-6)
    assert long[CAC].tolist() == approx([0.846, 0.767, 0.772, 0.908, 0.973], abs=5e-4)


def test_the_area_ends_at_the_smaller_false_rate(palmer):
    found = dp.measures(palmer, "delay", options={"fair": "true"})
    assert found["false_id"] == approx([96 / 221 / 8, 91 / 231 / 8])
    assert found["pauc_to"] == approx(91 / 231 / 8)


def test_a_designated_suspect_and_another_base_rate(shared_data):
    row = dp.measures(shared_data / "gronlund2009_lineups.csv", options={"base_rate": 0.2}).to_frame().iloc[0]
    assert row[["correct_id", "false_id", "filler_absent"]].tolist() == approx(
        [229 / 635, 185 / 615, 129 / 615]
    )
    assert row["cac5"] == approx(0.2 * 100 / 635 / (0.2 * 100 / 635 + 0.8 * 57 / 615))
    assert all(row[f"{name}_lower"] < row[name] < row[f"{name}_upper"] for name in [*CAC, "pauc", "false_id"])


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=5), st.floats(0.01, 1))
def test_the_partial_area_is_that_under_the_joined_points(steps, end):
    x, y = np.cumsum(steps, axis=0).T / 25
    places = (np.arange(4000) + 0.5) / 4000 * end
    heights = np.interp(places, np.r_[0, x] + 1e-12 * np.arange(len(x) + 1), np.r_[0, y])
    assert partial_area(x, y, end) == approx(heights.mean() * end, abs=3e-4)


def test_the_bootstrap_repeats_and_agrees_with_resampling_witnesses(palmer, shared_data):
    def error(**options):
        return dp.measures(palmer, options={"fair": True, "false_rate": 0.04, **options})["pauc_se"][0]

    assert error() == error() != error(seed=1)
    table, rng = pd.read_csv(shared_data / "palmer2013_lineups.csv"), np.random.default_rng(0)
    witnesses, rates = table.loc[table.index.repeat(table["count"])], []
    for culprit, choices, size in (("absent", ["filler", "suspect"], 8), ("present", ["suspect"], 1)):
        own = witnesses[witnesses["culprit"] == culprit]
        drawn = rng.choice((own["confidence"] * own["choice"].isin(choices)).to_numpy(), (2000, len(own)))
        rates.append((drawn[..., None] >= np.arange(5, 0, -1)).mean(axis=1) / size)
    assert error() == approx(partial_area(*rates, 0.04).std(), rel=0.06)


@pytest.mark.parametrize("case", ["fair", "designated"])
def test_the_test_of_areas_keeps_its_level(case):
    assert 0.015 < lineups.rejections(case, studies=300) < 0.085


def test_the_bias_of_chords_is_exact_for_a_power():
    false, end = np.array([0.01, 0.03, 0.03, 0.08]), 0.05
    area = partial_area(false, 2 * false**0.4, end) - chord_bias(false, 2 * false**0.4, end)
    assert area == approx(2 * end**1.4 / 1.4)


def test_criteria_alone_make_no_difference_in_area():
    model, truth = lineup(6, 4, fair=True), {"d": 1.6, "delta1": -1.1, "delta2": -1.1, "delta3": -1.1}
    counts = model.random(2, 20_000, seed=1, criterion=(1.0, 1.6), **truth)
    cells = pd.DataFrame({"group": pd.Categorical(["a", "b"], ordered=True)})
    found = dp.measures(dp.Data.from_table(Table(cells, counts), model.definition.categories), "group")
    tested = found.contrast("pauc")
    assert np.diff(found["pauc"])[0] / np.hypot(*found["pauc_se"]) > 3
    assert tested.pairs["p"][0] > 0.05 and "criteria" in tested.notes[0]


def test_rows_without_false_ids_have_no_area_and_say_why():
    counts = {"culprit": ["present", "present", "absent"], "choice": ["suspect", "reject", "reject"]}
    found = dp.measures(counts | {"lineup_size": [6] * 3, "count": [7, 3, 10]})
    assert np.isnan(found["pauc"][0]) and "false_rate" in found.notes[0][0]
    assert found["suspect_accuracy"][0] == 1 and found["suspect_accuracy_lower"][0] < 0.95


@pytest.mark.parametrize(
    "options", [{"base_rate": 1}, {"false_rate": "x"}, {"fair": "maybe"}, {"size": 6}, {"replicates": 10**9}]
)
def test_bad_options_are_refused(palmer, options):
    with pytest.raises(InputError):
        dp.measures(palmer, options=options)


def test_the_figures_draw_the_measures_and_the_model(palmer):
    measured = dp.measures(palmer, "delay", options={"fair": True, "base_rate": 0.3})
    fits = dp.fit(dp.get_model("lineup", fair=True), palmer, "d ~ delay")
    assert kinds(palmer)[:2] == kinds(measured)[:2] == kinds(fits)[:2] == ("suspect_roc", "cac")
    assert measured.plot("cac").axes[0].lines[0].get_ydata() == approx([measured[name][0] for name in CAC])
    points, line = fits.plot().axes[0].lines[:2]
    assert points.get_xydata()[-1] == approx([measured["false_id"][0], measured["correct_id"][0]])
    assert line.get_ydata()[-1] == approx(fits.expected[0, -5:].sum() / fits.expected[0, 6:].sum())
    assert all(measured.plot(kind).axes for kind in kinds(measured))


def test_a_saved_fit_keeps_its_labels(palmer, tmp_path):
    dp.fit("lineup", palmer).save(tmp_path / "fit.dprime")
    assert dp.load(tmp_path / "fit.dprime").data.task == palmer.task
