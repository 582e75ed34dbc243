"""The report of a reader study, and of other fields' own designs."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dprime as dp

QUICK = {"hierarchical": False, "models": "evsd"}


@pytest.fixture(scope="module")
def readings(shared_data):
    return pd.read_csv(shared_data / "franken1992_readers.csv")


def test_franken_as_mrmcaov_gives_it(readings):
    report = dp.report(
        readings, by="treatment", hierarchical=False, yes_from=3, options={"min_specificity": 0.8}
    )
    accuracy, differences, each = (report.tables[name] for name in ("accuracy", "differences", "readers"))
    assert list(accuracy.loc[0, ["estimate", "SE", "df"]]) == pytest.approx(
        [0.84775, 0.024402, 70.12], rel=1e-4
    )
    assert list(differences["quantity"]) == ["area", "A_z", "partial area", "sensitivity", "specificity"]
    assert list(differences.loc[1, ["difference", "p"]]) == pytest.approx([-0.018249, 0.0585], abs=1e-4)
    assert list(each["area"][:2]) == pytest.approx([0.85346, 0.84962], abs=1e-5)
    negative = readings[readings["truth"] == 0]
    specificity = (negative["rating"] < 3).groupby([negative["reader"], negative["treatment"]]).mean()
    assert list(each["specificity"]) == pytest.approx(list(specificity))
    assert report.comparison.names == ("evsd", "uvsd", "proper_binormal")
    assert "4 readers on 100 cases (67 positive and 33 negative)" in report.text
    assert "0.848, 95% CI [0.799, 0.896] for treatment 1" in report.text
    assert "participant" not in report.text
    assert "Each reader" in [chapter.title for chapter in report.chapters]


@pytest.mark.parametrize(
    ("fixed", "words"), [("readers", "these readers alone"), ("cases", "these cases alone")]
)
def test_fixed_units_are_tested_as_in_measures(readings, fixed, words):
    report = dp.report(readings, by="treatment", fixed=fixed, **QUICK)
    own = dp.measures(readings, by="treatment").contrast("auc", fixed=fixed).to_frame()
    assert report.tables["differences"]["p"][0] == own["p"][0]
    assert words in report.text
    assert f"--fixed {fixed}" in report.command
    assert {"Sensitivity and specificity", "Partial area"} <= set(report.left_out)


def test_one_treatment_has_the_interval_of_random_readers_and_cases(readings):
    report = dp.report(readings[readings["treatment"] == 1], **QUICK)
    assert report.tables["accuracy"]["SE"][0] == pytest.approx(0.024402, rel=1e-4)


def test_a_user_s_own_label_is_not_respelt(readings):
    named = readings.assign(treatment=readings["treatment"].map({1: "item", 2: "whole"}))
    assert "had the levels item and whole" in dp.report(named, by="treatment", **QUICK).text


def test_the_methods_say_what_used_bins_of_the_scores(readings):
    scores = readings.drop(columns="rating").assign(
        score=readings["rating"] + np.random.default_rng(1).normal(0, 0.4, len(readings))
    )
    text = dp.report(scores, by="treatment", yes_from=2.5, **QUICK).text
    assert "use the scores as they are" in text
    assert "counting scores from 2.5 on" in text
    assert "Confidence" not in text
    assert "bin 7" not in text


@pytest.mark.parametrize("labels", [("normal", "diseased"), ("Benign", "Malignant"), ("healthy", "abnormal")])
def test_a_diagnosis_says_which_class_is_the_signal(labels):
    data = dp.read({"truth": [*labels] * 2, "response": [0, 0, 1, 1], "count": [40, 5, 10, 45]})
    assert dp.measures(data)["hit_rate"] == pytest.approx([0.9])


def test_positive_may_be_a_valence():
    with pytest.raises(dp.InputError, match='signal="positive" or signal="negative"'):
        dp.read(
            {"stimulus": ["negative", "positive"] * 2, "response": [0, 0, 1, 1], "count": [40, 5, 10, 45]}
        )


def test_a_protocol_s_model_brings_its_measures():
    report = dp.report({"correct": [10], "incorrect": [5]}, models="triangle")
    assert report.measures["dprime"] == pytest.approx([2.32], abs=0.005)
    assert report.measures["p_difference"] == pytest.approx([stats.binom.sf(9, 15, 1 / 3)])


def test_one_trial_each_needs_no_jackknife():
    trials = {"participant": range(40), "stimulus": [0, 1] * 20, "response": [0, 1, 0, 1, 1, 0, 0, 1] * 5}
    alone = {name: column for name, column in trials.items() if name != "participant"}
    found = dp.measures(trials)
    assert found["dprime_upper"] == dp.measures(alone)["dprime_upper"]
    assert "jackknife" not in str(found)


def test_a_ceiling_that_hides_part_of_an_effect_does_not_weaken_its_test():
    random = np.random.default_rng(1)
    people = pd.DataFrame({"participant": np.repeat(range(16), 2), "level": ["a", "b"] * 16})
    hits, rejections = random.binomial(100, stats.norm.cdf([0.25, 3.25] * 16), (2, 32))
    counts = people.assign(hits=hits, misses=100 - hits, cr=rejections, fa=100 - rejections)
    each = dp.measures(counts, by=["participant", "level"])
    row, plain = (
        each.contrast("dprime").to_frame().iloc[0],
        stats.ttest_rel(*each["dprime"].reshape(-1, 2).T[::-1]),
    )
    assert row["allows_for_bias"]
    assert [row["statistic"], row["lower"]] == pytest.approx(
        [plain.statistic, plain.confidence_interval().low]
    )
    assert plain.confidence_interval().high < 6 < row["upper"]


def test_a_small_p_is_not_shown_as_zero():
    counts = {"correct": [60, 70], "incorrect": [40, 30], "product": ["a", "b"]}
    for by in ((), "product"):
        assert "< .001" in str(dp.measures(counts, by, options={"protocol": "triangle"}))
    assert "The p of difference was < .001." in dp.report(counts, models="triangle").text
    assert len(dp.report(counts, by="product", models="triangle").tables["tests"]) == 2


def test_same_and_different_pairs_get_no_yes_no_dprime_unawares():
    pairs = {"pair": ["same", "different"] * 2, "response": ["s", "s", "d", "d"], "count": [40, 15, 10, 35]}
    data = dp.read(pairs, stimulus="pair", signal="different", yes="d")
    assert "same_different" in dp.measures(data).notes[0][0]


@pytest.mark.parametrize("correction", ["auto", "half", "loglinear"])
def test_a_correction_s_note_names_what_it_changes(correction):
    found = dp.measures([20, 0, 5, 15], correction=correction)
    assert ("Pr" in found.notes[0][0]) == (found["pr"][0] != 0.75)


def test_c_is_no_doubt_where_conditions_share_their_lures(shared_data):
    data = dp.read(shared_data.parent / "cases" / "shared_lures.csv")
    found = dp.measures(data, by="study", fitted=False).contrast(["dprime", "c"])
    assert (found.pairs["p"] < 0.05).all()
    assert not any("so does c" in note for note in found.notes)
