"""Reports on the public data, against published fits, other samplers' posteriors and plain pandas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dprime as dp

TREE_RESTRICTIONS = "D1 = D2 = D3; d1 = d2; a = g"


@pytest.fixture(autouse=True)
def without_simulated_p(monkeypatch):
    """No number here rests on one, and for these many fits they would take most of the time."""
    monkeypatch.setattr("dprime.inference.ml.fitted.MAX_PARAMETERS", 0)


def g2(report, table):
    return report.tables[table].set_index("model")["G²"]


def assert_posterior(report, kind, expected):
    """Each mean within a fifth of its posterior SD, and the rounding of the reference."""
    found = report.posterior.coefficients.query("kind == @kind")
    for name, (means, rounding) in expected.items():
        own = found[found["parameter"] == name]
        assert (abs(own["mean"] - means) < 0.2 * own["sd"] + rounding).all(), name


def test_broeder(shared_data):
    formulas = ["criterion ~ 0 + C(percent_old) + (1 | participant)", "sdratio ~ 1"]
    report = dp.report(shared_data / "broeder2009_yesno_bias.csv", formulas=formulas)
    pooled = {"ght": 2.835736, "2ht": 6.834057, "1ht": 57.389632, "evsd": 19.5488, "uvsd": 7.5050}
    assert g2(report, "fit-pooled")[list(pooled)].to_dict() == pytest.approx(pooled, abs=1e-4)
    assert g2(report, "fit")["ght"] == pytest.approx(102.287, abs=1e-3)
    assert report.model == "uvsd"
    criteria = [1.494, 1.250, 0.845, 0.443, 0.203]
    assert_posterior(report, "fixed", {"d": (1.469, 0), "sdratio": (0.459, 0), "criterion": (criteria, 0)})
    assert_posterior(report, "sd", {"d": (0.522, 0), "criterion": (0.371, 0)})
    change = report.tables["contrasts"].set_index("percent_old").loc["90 vs 10", "difference"]
    assert change == pytest.approx(criteria[-1] - criteria[0], abs=0.02)


def test_base_rates_are_not_summed_unasked(cli, shared_data, tmp_path):
    stopped = cli("report", shared_data / "broeder2009_yesno_bias.csv", "-o", tmp_path / "report.html")
    assert stopped.status == 2
    assert "--by percent_old" in stopped.err
    assert not list(tmp_path.iterdir())


def test_base_rates_move_only_the_bias(shared_data):
    report = dp.report(shared_data / "broeder2009_yesno_bias.csv", by="percent_old", models=["ght", "2ht"])
    assert g2(report, "fit-pooled")["ght"] == pytest.approx(2.835736, abs=1e-5)
    estimates = report.tables["estimates"].query("model == 'ght'").set_index("parameter")["estimate"]
    assert list(estimates[["ds", "dn"]]) == pytest.approx([0.5561, 0.4450], abs=1e-4)
    assert "Only the response bias was free to vary with percent_old." in report.text
    assert "to move only the bias, yet d′ differs with it" in " ".join(report.to_dict()["warnings"])


def test_arnold(shared_data):
    data, model = shared_data / "arnold2013_source_monitoring.csv", shared_data / "models" / "2htsm.eqn"
    report = dp.report(data, models=model, restrict=TREE_RESTRICTIONS)
    means = {"D3": (-0.594, 0), "d2": (-0.18, 0.005), "b": (-0.048, 0), "g": (0.607, 0)}
    assert_posterior(report, "fixed", means)
    assert_posterior(report, "sd", {"D3": (0.324, 0), "d2": (1.31, 0.005), "b": (0.467, 0), "g": (0.896, 0)})
    assert list(report.tables["inputs"]["file"]) == [data.name, model.name]
    assert "(1 | p | participant)" in report.html
    for table in ("posterior", "diagnostics", "priors"):
        names = set(", ".join(report.tables[table]["parameter"]).split(", "))
        assert names == {"D1 = D2 = D3", "d1 = d2", "a = g", "b"}

    report = dp.report(data, by="group", models=model, restrict=TREE_RESTRICTIONS, hierarchical=False)
    assert list(report.tables["fit-by-condition"]["G²"]) == pytest.approx([2.3664, 1.9965], abs=1e-4)
    encoding = report.tables["estimates"].query("group == 'encoding'").set_index("parameter")["estimate"]
    published = {"D1 = D2 = D3": 0.2487, "d1 = d2": 0.6920, "b": 0.4471, "a = g": 0.5965}
    assert encoding.to_dict() == pytest.approx(published, abs=1e-4)


def test_an_unidentified_tree_is_not_sampled(shared_data):
    report = dp.report(
        shared_data / "arnold2013_source_monitoring.csv", models=shared_data / "models" / "2htsm.eqn"
    )
    assert report.posterior is None
    assert "cannot identify" in report.left_out["Hierarchical fit"]


def test_klauer(shared_data):
    report = dp.report(shared_data / "klauer2015_roc6.csv", hierarchical=False)
    pooled = {"evsd": 2335.356, "uvsd": 175.183, "dpsd": 759.490, "mixture": 124.404}
    assert g2(report, "fit-pooled")[list(pooled)].to_dict() == pytest.approx(pooled, abs=1e-3)
    assert 1820.54 < g2(report, "fit")["uvsd"] < 1820.6
    assert "In 5 of the 459 fits of uvsd, a parameter had no finite or no unique estimate." in report.text
    parts = [report.plot(name) for name in report.figures if name.startswith("participants")]
    assert sum(len(part.axes[0].texts) for part in parts) == 459


def dprimes(frame, is_signal, said_yes, by):
    """With the log-linear correction where a rate is 0 or 1."""
    counts = pd.crosstab([frame[column] for column in by], [is_signal, said_yes])
    counts = counts.add(0.5 * (counts == 0).any(axis=1), axis=0)
    hits, false_alarms = (counts[side][True] / counts[side].sum(axis=1) for side in (True, False))
    return pd.Series(stats.norm.ppf(hits) - stats.norm.ppf(false_alarms), counts.index)


def test_pratte(shared_data):
    frame = pd.read_csv(path := shared_data / "pratte2010_rating_trials.csv")
    report = dp.report(path, models="uvsd", hierarchical=False)
    counts = pd.crosstab(frame["stimulus"], frame["rating"])
    assert np.array_equal(report.tables["counts"].iloc[:, 1:-1], counts.loc[["new", "old"]])
    each = dprimes(frame, frame["stimulus"] == "old", frame["rating"] > 3, ["participant"])
    assert "46,495 trials from 97 participants" in report.text
    assert f"Mean d′ was {each.mean():.2f} (SD = {each.std():.2f})." in report.text


def test_hellmann(shared_data):
    frame = pd.read_csv(path := shared_data / "hellmann2023_confidence_trials.csv")
    report = dp.report(dp.read(path, signal=90), by="soa_ms", hierarchical=False)
    each = dprimes(
        frame, frame["stimulus"] == 90, frame["response"] == 90, ["participant", "soa_ms"]
    ).unstack()
    test = stats.ttest_rel(each[133.3], each[8.3])
    settings = {name: value for name, value in report.measures.settings.items() if name != "contrast"}
    plain = replace(
        report, measures=replace(report.measures, settings=settings)
    )  # as earlier ones were saved
    assert f"t(15) = {test.statistic:.2f}, p < .001" in plain.text
    assert "distortion of the measures by rates near 0 or 1" in report.text
    assert f">{each[33.3].mean():.2f} ({each[33.3].std():.2f})<" in report.html
    row = report.tables["measures"].set_index(["measure", "soa_ms"]).loc["d′, sensitivity", "33.3"]
    assert list(row) == pytest.approx([each[33.3].mean(), each[33.3].std(), 16])
    assert report.model == "metad"
    assert "Maniscalco, B., & Lau, H. (2012)" in report.text


def test_hellmann_by_strength(shared_data):
    data = dp.read(shared_data / "hellmann2023_confidence_trials.csv", signal=90)
    report = dp.report(data, strength_by="soa_ms", models="evsd", hierarchical=False)
    estimates = report.tables["estimates"].set_index("parameter")["estimate"]
    assert abs(estimates["d[soa_ms=8.3]"]) < 0.1  # accuracy is at chance
    assert "bias" in estimates
    assert "criterion" not in estimates
    assert "The answer and the confidence in it were folded into 10 ratings" in report.text
    assert "meta-d′ stands in place of the M-ratio" in report.text
    assert "overall test of meta-d′" not in report.text  # 3 of the 16 have one in every condition
    assert "--strength-by soa_ms" in report.command


def test_franken(shared_data):
    report = dp.report(shared_data / "franken1992_readers.csv", by="treatment", models="evsd", draws=20)
    row = report.tables["differences"].set_index("quantity").loc["area"]
    assert list(row[["difference", "df", "p"]]) == pytest.approx([-0.010855, 3, 0.1188], abs=1e-4)
    assert "(n = 4; Obuchowski & Rockette, 1995)" in report.text
    assert "Hillis, S. L. (2007)" in report.text
    assert "d + criterion ~ C(treatment) + (C(treatment) | reader) + (C(treatment) | case)" in report.html


def test_one_table(one_table):
    estimates = one_table.tables["estimates"].set_index(["model", "parameter"])
    assert list(estimates.loc["1ht", "estimate"]) == pytest.approx([0.375, 0.6], abs=1e-6)
    assert list(estimates.loc["1ht", "SE"]) == pytest.approx([0.15309, 0.06928], abs=1e-5)
    assert estimates.loc[("evsd", "d"), "estimate"] == pytest.approx(0.421143, abs=1e-6)
