"""Measures of data sets: their values, and what is said about those that are corrected or undefined."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dprime as dp
from dprime.inference.measures import measures


@pytest.fixture
def row(cli):
    """The one row that the command prints, with its notes as one text."""

    def run(*arguments):
        (found,) = cli("measures", *arguments, "--json").json()["measures"]
        return found | {"notes": " ".join(found["notes"])}

    return run


def rated(noise, signal):
    return "--noise-counts", noise.replace(" ", ","), "--signal-counts", signal.replace(" ", ",")


@pytest.mark.parametrize(
    ("correction", "name", "expected"),
    [("auto", "log-linear", 3.9615), ("loglinear", "log-linear", 3.9615), ("half", "1/(2N)", 3.9199)],
)
def test_a_correction_is_named(row, correction, name, expected):
    found = row("--counts", 20, 0, 0, 20, "--correction", correction)
    assert found["dprime"] == pytest.approx(expected, abs=5e-5)
    assert name in found["notes"]
    assert (found["hit_rate"], found["corrected"]) == (1, True)


def test_without_a_correction_perfection_has_no_dprime(row):
    found = row("--counts", 20, 0, 0, 20, "--correction", "none")
    assert found["dprime"] is None
    assert "no finite d′" in found["notes"]


def test_ordinary_counts_are_corrected_only_on_request(row):
    assert row("--counts", 18, 2, 3, 17)["dprime"] == pytest.approx(2.3180, abs=5e-5)
    found = row("--counts", 18, 2, 3, 17, "--correction", "loglinear")
    assert (found["dprime"], found["c"]) == pytest.approx((2.1472, -0.1062), abs=5e-5)


@pytest.mark.parametrize("correction", ["auto", "loglinear", "half", "none"])
def test_no_correction_invents_a_measure(row, correction):
    silent = row("--counts", 0, 90, 0, 10, "--correction", correction)
    assert (silent["dprime"], silent["c"]) == (None, None)
    assert "never yes" in silent["notes"]
    lone = row("--counts", 1, 0, 0, 0, "--correction", correction)
    assert (lone["hit_rate"], lone["false_alarm_rate"], lone["dprime"]) == (1, None, None)
    assert "no noise trials" in lone["notes"]


def test_two_intervals(row):
    assert row("--counts", 45, 5, 15, 35, "--alternatives", 2)["dprime"] == pytest.approx(1.2770, abs=5e-5)
    assert row("--counts", 80, 20, "--alternatives", 2)["dprime"] == pytest.approx(1.1902, abs=5e-5)


def test_four_alternatives_from_the_position_shown_and_chosen():
    right = 7019  # of 10,000: what d′ = 1.5 gives
    shown = np.arange(10_000) % 4 + 1
    frame = {"stimulus": shown, "response": np.where(np.arange(10_000) < right, shown, shown % 4 + 1)}
    assert measures(frame, alternatives=4)["dprime"] == pytest.approx([1.5], abs=1e-3)


def test_a_reversed_scale_is_asked_about(row):
    found = row(*rated("2 3 5", "5 3 2"))
    assert found["auc"] == pytest.approx(0.305)
    assert found["d_a"] == pytest.approx(-0.8416, abs=1e-4)
    assert "Is the scale reversed?" in found["notes"]


def test_a_middle_rating_is_neither_yes_nor_no_unless_told(row):
    assert "--yes-from" in row(*rated("5 3 2", "2 3 5"))["notes"]
    found = row(*rated("5 3 2", "2 3 5"), "--yes-from", 3)
    assert (found["hit_rate"], found["false_alarm_rate"]) == (0.5, 0.2)


def test_classes_that_do_not_overlap(row):
    found = row(*rated("12 8 0 0", "0 0 7 13"))
    assert (found["auc"], found["d_a"], found["metad"]) == (1, None, None)
    assert "do not overlap" in found["notes"]


def test_an_unused_rating(row):
    found = row(*rated("20 12 0 9 6 3", "4 6 0 8 12 20"))
    assert (found["d_a"], found["sdratio"]) == pytest.approx((1.2284, 1.0956), abs=1e-4)


def test_metad(row):
    first = rated("60 50 40 30 8 6 4 2", "12 18 22 28 35 35 28 22")
    found = row(*first)
    assert (found["dprime"], found["metad"]) == pytest.approx((1.5349, 0.8507), abs=1e-4)
    assert found["mratio"] == pytest.approx(found["metad"] / found["dprime"])
    assert row(*first, "--metad-criterion", "absolute")["metad"] == pytest.approx(0.8105, abs=1e-4)
    second = rated("52 32 35 37 26 12 4 2", "2 5 15 22 33 38 40 45")
    assert row(*second)["metad"] == pytest.approx(1.6538, abs=1e-4)
    assert row(*second, "--metad-padding")["metad"] == pytest.approx(1.634, abs=5e-4)


def test_one_perfect_participant_is_named_and_the_others_are_untouched():
    frame = pd.DataFrame(
        [["ann", 18, 2, 3, 17], ["bo", 20, 0, 0, 20], ["cy", 75, 25, 30, 20]],
        columns=["participant", "hits", "misses", "false_alarms", "correct_rejections"],
    )
    result = measures(frame, by="participant")
    assert result["dprime"] == pytest.approx([2.3180, 3.9615, 0.421143], abs=5e-5)
    assert result.to_dict()["correction"] == {"name": "log-linear", "changed": [{"participant": "bo"}]}
    assert "participant bo: A rate is 0 or 1" in str(result)
    assert [line.split()[0] for line in str(result).splitlines() if line.endswith(" yes")] == ["bo"]
    assert "applied in 1 of 3 rows" in str(result)
    assert result.to_frame()["corrected"].tolist() == [False, True, False]


SLIDER = {"correct": [1] * 5 + [0] * 3, "confidence": [0.91, 0.74, 0.66, 0.52, 0.83, 0.58, 0.35, 0.70]}


def test_a_slider_s_type2_area_needs_no_bins():
    assert measures(SLIDER)["type2_auc"] == pytest.approx([0.8])
    with_classes = SLIDER | {"stimulus": [0, 1] * 4}
    assert measures(with_classes)["type2_auc"] == pytest.approx([0.8])
    twice = pd.concat([pd.DataFrame(SLIDER).assign(id="a"), pd.DataFrame(SLIDER).assign(id="b").iloc[1:]])
    assert measures(twice, by="id")["type2_auc"] == pytest.approx([0.8, 0.75])


def test_bins_are_recorded(cli, tmp_path):
    pd.DataFrame(SLIDER | {"stimulus": [0, 1] * 4}).to_csv(tmp_path / "slider.csv", index=False)
    assert cli("measures", tmp_path / "slider.csv", "--bins", 2, "--json").json()["data"]["bins"] == [
        pytest.approx(0.68)
    ]
    assert "2 bins, cut at 0.68" in cli("measures", tmp_path / "slider.csv", "--bins", 2).out


def test_standard_errors_match_the_spread_over_samples():
    random, size = np.random.default_rng(1), 4000
    hits, alarms = random.binomial(800, 0.8, size), random.binomial(600, 0.3, size)
    frame = {"id": range(size), "hits": hits, "misses": 800 - hits, "fa": alarms, "cr": 600 - alarms}
    result = measures(frame, by="id")
    assert len(result.symbols) == 11
    for name in result.symbols:
        assert result[f"{name}_se"].mean() == pytest.approx(result[name].std(), rel=0.04), name


sparse = st.lists(st.sampled_from([0, 0, 1, 2, 9, 40]), min_size=8, max_size=8).filter(any)


@given(st.lists(sparse, min_size=1, max_size=6), st.sampled_from(["auto", "none", "half", "loglinear"]))
def test_whatever_is_missing_has_a_reason(tables, correction):
    columns = [f"{side}{rating}" for side in ("new", "old") for rating in range(1, 5)]
    frame = pd.DataFrame(tables, columns=columns).assign(id=range(len(tables)))
    result = measures(frame, by="id", correction=correction)
    words = {
        "metad": "meta-d′",
        "d_a": "d_a",
        "type2_auc": "type-2",
        "dprime": "d′",
        "br": "Br",
        "auc": "area",
    }
    for name, values in result.values.items():
        assert not np.isinf(values).any(), name
    for name, word in words.items():
        for place in np.flatnonzero(np.isnan(result[name])):
            notes = " ".join(result.notes[place]).lower()
            assert word.lower() in notes or "needs it" in notes or "cannot be estimated" in notes, (
                name,
                notes,
            )


def test_rows_do_not_depend_on_each_other():
    data = dp.read(dp.example())
    together = measures(data, by=["participant", "condition"]).to_frame()
    alone = measures(dp.read(dp.example(), where=["participant=p03", "condition=shallow"])).to_frame()
    assert together.iloc[5, :2].tolist() == ["p03", "shallow"]
    pd.testing.assert_series_equal(together.iloc[5, 2:], alone.iloc[0], check_names=False, atol=1e-5)


def test_the_summary_averages_over_participants():
    result = measures(dp.example(), by=["participant", "condition"], fitted=False)
    summary = result.summary().set_index(["condition", "measure"])
    deep = result["dprime"][::2]
    assert summary.loc["deep", "dprime"].tolist() == pytest.approx([deep.mean(), deep.std(ddof=1), 12])


@pytest.mark.parametrize(("correction", "mean"), [("auto", 1.08584), ("loglinear", 1.05820)])
def test_skagerberg(shared_data, correction, mean):
    result = measures(
        shared_data / "skagerberg2008_yesno_trials.csv", by="participant", correction=correction
    )
    assert result["dprime"].mean() == pytest.approx(mean, abs=5e-6)


def test_klauer_pooled(shared_data):
    result = measures(shared_data / "klauer2015_roc6.csv")
    assert [*result["d_a"], *result["sdratio"]] == pytest.approx([1.19995, 1.31645], abs=2e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--correction", "log"], "loglinear"),
        (["--level", "95"], "such as 0.95"),
        (["--alternatives", "1"], "from 2 to 100"),
        (["--yes-from", "7"], "from 2 to 6"),
        (["--by", "conditon"], 'Did you mean "condition"'),
        (["--by", "rating"], "read as the response"),
    ],
)
def test_bad_options(cli, options, message):
    outcome = cli("measures", dp.example(), *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_yes_from_is_a_rating_as_the_file_has_it(cli, row, shared_data):
    path = shared_data.parent / "cases" / "scale_from_zero.csv"
    found = row(path, "--yes-from", 3)
    assert (found["dprime"], found["c"]) == pytest.approx((1.6427, 0.3536), abs=5e-5)
    assert "Ratings from 3 to 4 count as yes" in cli("measures", path, "--yes-from", 3).out
    assert "--yes-from 2 or --yes-from 3" in row(path)["notes"]
    assert measures(path, yes_from=3).settings["yes_rating"] == "3"
    assert "from 1 to 4, not 5" in cli("measures", path, "--yes-from", 5).err


def test_a_ratio_to_a_dprime_near_zero_is_marked(row):
    weak = row(*rated("20 30 30 20", "18 28 30 24"))
    assert weak["dprime_near_zero"]
    assert "M-ratio means little" in weak["notes"]
    assert not row(*rated("40 30 20 10", "10 20 30 40"))["dprime_near_zero"]
