"""A report follows the study's design, and says what it found and what casts doubt on that."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dprime as dp


def simulated(conditions, participants=8, ratings=4, trials=40):
    """`conditions` are pairs of labels and a d′; without one, the trials are noise."""
    random, parts = np.random.default_rng(1), []
    for person in range(participants):
        own = random.normal(0, 0.3)
        for labels, d in conditions:
            evidence = random.normal(0 if d is None else d + own, size=trials)
            rating = np.digitize(evidence, np.linspace(-0.3, 1.3, ratings + 1)[1:-1])
            stimulus = "new" if d is None else "old"
            parts.append(
                pd.DataFrame({"participant": person, **labels, "stimulus": stimulus, "rating": rating})
            )
    return pd.concat(parts, ignore_index=True)


def summary(report):
    section = report.html.partition('<section id="summary">')[2].partition("<figure")[0]
    return html.unescape(re.sub("<[^>]+>", "", section))


def formulas(report):
    return {name: formula.right for name, formula in report.posterior.specification.formulas.items()}


def test_one_observer_gets_a_z_test():
    counts = [["easy", 80, 20, 20, 80], ["hard", 60, 40, 30, 70]]
    frame = pd.DataFrame(counts, columns=["task", "hits", "misses", "false_alarms", "correct_rejections"])
    row = dp.report(frame, by="task").tables["differences"].iloc[0]
    rates = np.array([0.6, 0.3, 0.8, 0.2])
    scores = stats.norm.ppf(rates)
    error = np.sqrt((rates * (1 - rates) / 100 / stats.norm.pdf(scores) ** 2).sum())
    assert row["task"] == "hard vs easy"
    assert row["z"] == pytest.approx(scores @ [1, -1, -1, 1] / error)
    assert row["p"] == pytest.approx(2 * stats.norm.sf(abs(row["z"])))


def test_posterior_differences_are_those_of_the_draws(awkward):
    draws = awkward.posterior.draws_of("d")
    change = draws.iloc[:, 1] - draws.iloc[:, 0]
    row = awkward.tables["contrasts"].iloc[0]
    assert row.iloc[1] == "=1+1 vs <b>x</b>"
    assert draws.columns[1].endswith("==1+1]")
    assert list(row[["difference", "lower", "upper"]]) == pytest.approx(
        [change.mean(), *change.quantile([0.025, 0.975])]
    )
    assert row["upper"] < 0  # the simulated shallow study gives less


def test_shared_lures(cases):
    report = dp.report(cases / "shared_lures.csv", by="study")
    assert report.tables["counts"].to_numpy().tolist() == [
        ["(shared)", "new", 64, 16, 80],
        ["deep", "old", 6, 34, 40],
        ["shallow", "old", 14, 26, 40],
    ]
    estimates = report.tables["estimates"].query("model == 'evsd'")["estimate"]
    assert list(estimates[:2]) == pytest.approx([1.8781, 1.2269], abs=1e-4)
    assert "1.88 (SE = 0.29) for deep and 1.23 (SE = 0.26) for shallow" in summary(report)
    assert list(report.tables["differences"]["quantity"]) == ["d′"]  # c would only mirror it
    assert "evsd, 1ht: d ~ 0 + C(study)" in report.html


def test_a_shared_signal_leaves_one_usual_rival(cases):
    data = dp.read(cases / "three_classes.csv", signal="target", noise=["lure", "foil"])
    report = dp.report(data, by="stimulus")
    assert list(report.tables["estimates"]["estimate"][:2]) == pytest.approx([1.8781, 0.8416], abs=1e-4)
    assert set(report.tables["counts"]["stimulus"]) == {"target", "lure", "foil"}
    assert "identifies only evsd" in report.left_out["Comparison of models"]
    assert "measured from the signal distribution, whereas c" in report.text


@pytest.mark.parametrize(("label", "ratings", "model"), [(None, 4, "uvsd"), ("none", 2, "1ht")])
def test_participants_with_a_shared_class(label, ratings, model):
    conditions = [({"study": label}, None), ({"study": "weak"}, 0.6), ({"study": "strong"}, 1.6)]
    report = dp.report(simulated(conditions, ratings=ratings), by="study", models=model, draws=200)
    (row,) = report.tables["contrasts"].query("quantity == 'd'").itertuples()
    assert (row.study, row.upper < 0) == ("weak vs strong", True)
    assert report.tables["participant-counts"]["total"].sum() == report.data.trials
    assert list(report.tables["counts"].columns[2:-1]) == [str(rating) for rating in range(ratings)]
    assert "<b>Status: " in report.html


def test_groups_differ_in_their_shift_of_bias(cases):
    report = dp.report(cases / "group_by_payoff.csv", by="age", bias_by="payoff")
    shifts = report.tables["contrasts"].query("comparison == 'payoff: strict vs liberal'").set_index("at")
    assert shifts["difference"].to_dict() == pytest.approx({"age old": -0.03, "age young": -0.65}, abs=0.02)
    assert formulas(report)["g"] == "C(age) * C(payoff) + (C(payoff) | participant)"
    assert "do not clearly favour 2ht over evsd" in summary(report)
    assert "Welch's t test (n = 12 per condition; Welch, 1947)" in report.text


def test_opposite_shifts_of_bias_are_no_effect():
    rates = [(0.9, 0.5), (0.5, 0.1)]
    rows = [
        (person, payoff, *np.round(100 * np.array([hit, 1 - hit, alarm, 1 - alarm])).astype(int))
        for person in range(12)
        for payoff, (hit, alarm) in zip("ab", rates if person < 7 else rates[::-1], strict=True)
    ]
    names = ["participant", "payoff", "hits", "misses", "false_alarms", "correct_rejections"]
    report = dp.report(pd.DataFrame(rows, columns=names), bias_by="payoff", models="evsd")
    (row,) = report.tables["contrasts"].itertuples()
    assert row.lower < 0 < row.upper


def test_a_rivals_own_formulas_are_free_over_conditions_and_participants(cases):
    model = "2ht; g ~ 0 + C(payoff); d ~ 1"
    report = dp.report(cases / "group_by_payoff.csv", by="age", bias_by="payoff", models=model, draws=20)
    assert formulas(report)["d"] == "C(age) + (1 | participant)"
    assert len(report.tables["posterior"].query("parameter == 'g'")) == 4


def test_three_by_three_in_the_files_order():
    conditions = [
        ({"load": load, "delay": delay}, d)
        for load, signal in zip(["low", "medium", "high"], [2, 1.4, 0.4], strict=True)
        for delay in ["short", "mid", "long"]
        for d in (None, signal)
    ]
    frame = simulated(conditions)
    report = dp.report(frame, by=["load", "delay"], models="evsd", hierarchical=False)
    assert report.study.factor("load").levels == ("low", "medium", "high")
    for row in report.tables["overall-tests"].query("quantity == 'd′'").itertuples():
        assert re.search(rf"{row.effect} gave F\([\d., ]+\) = {row.F:.2f}", summary(report))
    assert "load × delay gave F" in report.text
    assert "load high minus low at delay short was −" in report.text
    shuffled = dp.report(frame.sample(frac=1, random_state=1), by="load", models="evsd", hierarchical=False)
    assert shuffled.study.factor("load").levels == ("high", "low", "medium")


def test_a_condition_without_dprime_is_named():
    frame = simulated([({"task": task}, d) for task in ("easy", "hard") for d in (None, 1)], ratings=2)
    frame.loc[frame["task"] == "hard", "rating"] = 0
    said = summary(dp.report(frame, by="task", hierarchical=False))
    assert "for easy and undefined for hard" in said
    assert "There is no d′ for task hard. The answer was never yes" in said


def test_what_is_not_identified_stands_in_the_summary(cases):
    report = dp.report(cases / "one_point.csv", hierarchical="dpsd", draws=20)
    assert "Hierarchical fitnot identified" in summary(report)
    assert "Ro was not identified" in report.text


def test_a_failed_check_stands_beside_the_status(cases):
    formula = "* ~ 1 + (1 | participant)"
    report = dp.report(
        cases / "bias_shift.csv",
        models="evsd",
        formulas=[formula, "d ~ condition + (1 | participant)"],
        draws=100,
    )
    assert report.check.failures
    assert "but fails a predictive check" in summary(report)
    after_status = html.unescape(report.html.partition("<b>Status: ")[2].partition("<figure")[0])
    for doubt in report.check.failures:
        assert doubt in summary(report)
        assert doubt in after_status


def test_omitted_items_stand_in_the_summary():
    report = dp.report(dp.example(), models="evsd", formulas="* ~ 1 + (1 | participant)", draws=100)
    assert "leaves out an effect" in summary(report)
    assert report.posterior.omissions[0] in summary(report)


def test_the_table_of_measures_is_exported_as_numbers(awkward, tmp_path):
    awkward.export(tmp_path, "csv")
    table = pd.read_csv(tmp_path / "tables" / "measures.csv")
    assert list(table["mean"]) == pytest.approx(list(awkward.measures.summary()["mean"]))


def test_ratings_are_named_as_the_file_has_them(cases):
    report = dp.report(cases / "scale_from_zero.csv", yes_from=3, models="evsd", hierarchical=False)
    assert "from “0” for sure new to “4” for sure old" in report.text
    assert "counting ratings from 3 to 4 as “yes”" in report.text
    assert "--yes-from 3" in report.command
