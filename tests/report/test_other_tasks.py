"""A task says which measures and figures lead its report."""

import shlex

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import dprime as dp
from dprime.models.lineup import lineup
from dprime.reporting.reproduction import DATA_FILE, enclosures


@pytest.fixture
def witnesses(shared_data):
    trials = pd.read_csv(shared_data / "gronlund2009_lineups.csv")
    return trials.assign(half=np.where(trials.index % 2, "odd", "even"))


def test_fair_lineups_in_two_conditions(shared_data):
    options = {"fair": True, "base_rate": 0.25}
    report = dp.report(shared_data / "palmer2013_lineups.csv", by="delay", options=options)
    assert {"observed-suspect-roc", "observed-cac", "fit-suspect-roc", "fit-cac"} <= {*report.figures}
    for words in (
        "taken as fair",
        "false ID rate of 0.04924",
        "pAUC was 0.0174",
        "d was 1.71 [1.53, 1.88] for",
    ):
        assert words in report.text
    assert report.ranking == ["independent", "ensemble", "integration"]
    assert report.tables["estimate-differences"]["difference"][0] == approx(1.9117 - 1.7077, abs=2e-4)
    assert report.tables["counts"].iloc[0, :8].tolist() == ["long", "absent", 125, 6, 15, 34, 30, 11]
    assert all("25%" in report.plot(name).axes[0].get_ylabel() for name in ("observed-cac", "fit-cac"))
    assert "0.003" in report.html and "noise" not in report.text


def test_witnesses_with_one_trial_each_are_one_table_which_the_page_carries(
    witnesses, cli, tmp_path, monkeypatch
):
    report = dp.report(witnesses.reset_index(names="participantId"))
    assert report.text == dp.report(witnesses).text
    assert "designated innocent suspect" in report.text and "innocent was 1.03" in report.text
    monkeypatch.chdir(tmp_path)
    (tmp_path / DATA_FILE).write_bytes(enclosures(report)[DATA_FILE])
    assert cli(*shlex.split(report.command)[1:-2], "--json").json()["text"] == report.text


def test_witnesses_with_few_trials_are_summed_and_none_is_left_out_of_a_test(witnesses):
    report = dp.report(witnesses.assign(participant=witnesses.index // 10), by="half", hierarchical=False)
    assert "Each participant’s results" in report.left_out and len(report.fits) == 2
    found = report.tables["differences"].set_index("quantity")
    assert found["difference"]["pAUC"] == approx(np.diff(report.measures["pauc"])[0])
    assert found["p"].notna().all() and "jackknife" in report.text


def test_a_show_up_beside_a_lineup():
    truth = {"d": 1.6, "criterion": 1.1, "delta1": -0.5}
    trials = dp.simulate(lineup(6, 2, fair=True, further_sizes="1"), truth, trials=2000, seed=1)
    report, unnamed = dp.report(trials, by="lineup_size"), dp.report(trials)
    assert report.tables["counts"]["filler 1"].isna().tolist() == [True, True, False, False]
    assert ["seldom agree" in str(one) for one in (report, unnamed)] == [False, True]


def test_a_sensory_test_has_the_d_of_its_protocol():
    counts = {"correct": [10], "incorrect": [5]}
    report = dp.report(counts, models="triangle", options={"protocol": "triangle"})
    assert "d′ was 2.32 (SE = 0.65)" in report.text and report.html


def test_a_psychometric_function_in_small_units(cli, tmp_path):
    contrast = np.array([1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 10]) / 1000
    correct = [45, 50, 44, 44, 52, 53, 62, 64, 76, 79, 88, 90, 90]
    blocks = pd.DataFrame({"contrast": contrast, "correct": correct, "trials": 90})
    blocks.to_csv(path := tmp_path / "blocks.csv", index=False)
    page = tmp_path / "report.html"
    outcome = cli("report", path, "--intensity", "contrast", "--option", "m=2", "-o", page)
    assert outcome.status == 0, outcome.err
    assert all(words in page.read_text("utf-8") for words in ("was 0.00465", "0.004648", "against intensity"))


def test_confidence_against_strength(shared_data):
    data = dp.read(shared_data / "hellmann2023_confidence_trials.csv", signal=90, where="participant=1")
    report = dp.report(data, strength_by="soa_ms", models=["evsd", "rce"])
    assert {"observed-confidence", "fit-confidence"} <= {*report.figures}
    assert [axes.get_title() for axes in report.plot("fit-confidence").axes] == ["rce", "evsd"]
