"""Contrasts of classical measures: against published values, SciPy, a plain jackknife and simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dprime as dp
from dprime import classical
from dprime.inference import differences
from dprime.inference.measures import rows as measure_rows


def simulated(random, people, items, design="crossed", levels=2, item_sd=0.5, d=1.2, shift=0.0):
    """Trials of a study with no true effect. There are `items` for each class and level."""
    who, level, signal, place = np.indices((people, levels, 2, items)).reshape(4, -1)
    pile = {"nested": level, "shared": level, "lists": (level + who) % levels}.get(design, 0)
    item = (2 * pile + signal) * items + place
    sensitivity = (
        d + 0.3 * random.normal(size=people)[who] + 0.2 * random.normal(size=(people, levels))[who, level]
    )
    evidence = (signal - 0.5) * sensitivity + random.normal(size=len(who)) - shift * level
    evidence += item_sd * random.normal(size=(item.max() + 1, levels))[item, level]
    frame = pd.DataFrame({"participant": who, "condition": np.array(list("abcd"))[level], "item": item})
    frame = frame.assign(
        stimulus=np.where(signal, "old", "new"), rating=np.digitize(evidence, [-1, 0, 1]) + 1
    )
    if design == "shared":
        frame = frame[(signal == 1) | (level == 0)]
        return frame.assign(condition=frame["condition"].where(frame["stimulus"] == "old"))
    return frame[who % levels == level] if design == "between" else frame


def each(frame, name="dprime", by=("participant", "condition")):
    found = dp.measures(frame, by=list(by), fitted=False).to_frame()
    return found.pivot(index=by[0], columns=list(by[1:]), values=name)


def only(result):
    (row,) = result.to_frame().to_dict("records")
    return row


@pytest.fixture
def random():
    return np.random.default_rng(5)


def test_franken(cli, shared_data):
    path = shared_data / "franken1992_readers.csv"
    found = cli(
        "measures", path, "--by", "treatment", "--contrast", "auc", "--contrast", "a_z", "--json"
    ).json()
    area, binormal = found["contrasts"]
    assert (area["level"], area["reference"], area["test"], area["n"]) == ("2", "1", "obuchowski_rockette", 4)
    assert (area["estimate"], area["se"], area["df"]) == pytest.approx((-0.010855, 0.005010, 3), abs=1e-6)
    assert (area["p"], binormal["p"]) == pytest.approx((0.1188, 0.0585), abs=1e-4)
    assert (binormal["estimate"], binormal["se"]) == pytest.approx((-0.018249, 0.006121), abs=2e-6)
    first = found["means"][0]
    assert (first["estimate"], first["se"], first["df"]) == pytest.approx(
        (0.84775, 0.024402, 70.12), rel=1e-4
    )
    assert len(found["measures"]) == 2
    assert found["study"]["items"] == 100


def test_one_reader_s_areas_are_correlated_by_their_cases(shared_data):
    data = dp.read(shared_data / "franken1992_readers.csv", where="reader=1", item="case")
    found = only(dp.measures(data, by="treatment").contrast("auc"))
    assert (found["test"], found["statistic"], found["p"]) == (
        "z",
        pytest.approx(-0.0904, abs=2e-4),
        pytest.approx(0.928, abs=5e-4),
    )


@pytest.mark.parametrize("design", ["crossed", "nested", "shared"])
def test_the_item_jackknife_is_the_plain_one(random, design):
    frame = simulated(random, 5, 16, design, item_sd=1.0)
    frame = pd.concat([frame, frame.sample(60, random_state=1)])  # some items twice

    def changes(trials):
        counts = np.zeros((5, 2, 2, 4))
        for place, level in enumerate("ab"):
            own = trials[trials["condition"].fillna(level) == level]
            np.add.at(
                counts, (own["participant"], place, 1 * (own["stimulus"] == "old"), own["rating"] - 1), 1
            )
        return np.diff(classical.area(counts[:, :, 0], counts[:, :, 1]))[:, 0]

    without = np.array([changes(frame[frame["item"] != item]) for item in frame["item"].unique()])
    covariance = np.cov(without.T, ddof=0) * (len(without) - 1)
    shared, spread = covariance[~np.eye(5, dtype=bool)].mean(), changes(frame).var(ddof=1) / 5
    assert shared > 0
    found = only(dp.measures(frame, by="condition", fitted=False).contrast("auc"))
    assert (found["estimate"], found["se"] ** 2) == pytest.approx((changes(frame).mean(), spread + shared))
    assert found["df"] == pytest.approx(4 * (1 + shared / spread) ** 2)


@pytest.mark.parametrize("by", ["condition", ["participant", "condition"]])
def test_without_items_the_tests_are_scipy_s(random, by):
    within = simulated(random, 9, 60).drop(columns="item")
    values, found = each(within), only(dp.measures(within, by=by, fitted=False).contrast("dprime"))
    expected = stats.ttest_rel(values["b"], values["a"])
    assert (found["test"], found["p"], found["df"]) == (
        "paired_t",
        pytest.approx(expected.pvalue),
        pytest.approx(8),
    )
    assert (found["lower"], found["upper"]) == pytest.approx(expected.confidence_interval())
    apart = simulated(random, 9, 60, "between").drop(columns="item")
    values, found = each(apart), only(dp.measures(apart, by=by, fitted=False).contrast("dprime"))
    expected = stats.ttest_ind(values["b"].dropna(), values["a"].dropna(), equal_var=False)
    assert (found["p"], found["df"]) == pytest.approx((expected.pvalue, expected.df))
    assert (found["test"], found["n"], found["n_reference"]) == ("welch_t", 4, 5)


def test_arrays_are_tested_over_leading_axes(random):
    first, second = random.normal(size=(2, 3, 4, 9))
    first[0, 0, 0] = np.nan
    expected = stats.ttest_rel(first, second, axis=-1, nan_policy="omit").pvalue
    assert differences.paired_t(first, second).p == pytest.approx(expected)
    expected = stats.ttest_ind(first, second[..., :5], axis=-1, equal_var=False, nan_policy="omit").pvalue
    assert differences.welch_t(first, second[..., :5]).p == pytest.approx(expected)
    assert differences.z_test(second, np.ones_like(second)).p == pytest.approx(2 * stats.norm.sf(abs(second)))


def test_three_levels_get_greenhouse_and_geisser_s_test(random):
    frame = simulated(random, 10, 40, levels=3).drop(columns="item")
    values = each(frame, "auc").to_numpy()
    residual = values - values.mean(0) - values.mean(1, keepdims=True) + values.mean()
    ratio = 10 * values.mean(0).var(ddof=1) / ((residual**2).sum() / 18)
    roots = np.linalg.eigvalsh(np.cov(residual.T))
    df = roots.sum() ** 2 / (roots**2).sum()
    result = dp.measures(frame, by="condition", fitted=False).contrast("auc")
    found = result.overall.iloc[0]
    assert found[["statistic", "df1", "df2", "p"]].tolist() == pytest.approx(
        [ratio, df, 9 * df, stats.f.sf(ratio, df, 9 * df)]
    )
    pairs = result.to_frame()
    assert (pairs["level"] + pairs["reference"]).tolist() == ["ba", "ca", "cb"]
    assert pairs["p_holm"].min() == pytest.approx(min(3 * pairs["p"].min(), 1))


def test_a_mixed_design_s_effects_are_welch_s_tests_of_sums_and_differences(random):
    frame = simulated(random, 11, 40).drop(columns="item")
    frame["age"] = np.where(frame["participant"] < 4, "old", "young")
    values = each(frame, "auc").to_numpy()
    result = dp.measures(frame, by=["age", "condition"], fitted=False)
    found = result.contrast("auc").overall.set_index("effect")["p"]
    for effect, score in (("age", values.sum(1)), ("age × condition", np.diff(values)[:, 0])):
        assert found[effect] == pytest.approx(stats.ttest_ind(score[:4], score[4:], equal_var=False).pvalue)
    chosen = result.contrast("auc", between="condition")
    assert chosen.to_frame()["at"].tolist() == ["age old", "age young"]
    assert chosen.overall["effect"].tolist() == ["condition", "age × condition"]


def test_who_lacks_a_pair_is_named(random):
    frame = simulated(random, 6, 30).query("not (participant == 2 and condition == 'b')")
    frame.loc[frame["participant"] == 4, "rating"] = 4
    result = dp.measures(frame, by="condition", fitted=False).contrast("dprime")
    assert (only(result)["n"], result.means["n"].tolist()) == (4, [5, 4])
    assert "participant 2 and 4" in result.notes[0]
    assert "participant 2 and 4" in " ".join(str(result).split())


@pytest.mark.parametrize("label", ["none", ""])
def test_a_shared_class_cancels_from_one_observer_s_difference(shared_data, label):
    frame = pd.read_csv(shared_data.parent / "cases" / "shared_lures.csv").replace({"study": {"none": label}})
    result = dp.measures(frame, by="study")
    assert result["dprime"] == pytest.approx([1.8781, 1.2269], abs=5e-5)
    assert result.to_frame()["trials"].tolist() == [40 + frame.query("stimulus == 'new'")["count"].sum()] * 2
    assert "share the noise trials" in " ".join(str(result).split())
    of_hits = np.hypot(*(np.sqrt(h * (1 - h) / 40) / stats.norm.pdf(stats.norm.ppf(h)) for h in (0.85, 0.65)))
    assert only(result.contrast("dprime"))["se"] == pytest.approx(of_hits, rel=0.02)


def test_three_classes(shared_data):
    data = dp.read(
        shared_data.parent / "cases" / "three_classes.csv", signal="target", noise=["lure", "foil"]
    )
    assert dp.measures(data, by="stimulus")["dprime"] == pytest.approx([1.8781, 0.8416], abs=5e-5)


def test_a_slider_s_shared_trials_count_for_each_level(random):
    frame = simulated(random, 5, 20, "shared")
    frame = frame.assign(response=np.where(frame.pop("rating") > 2, "old", "new"))
    frame["confidence"] = random.random(len(frame))
    result = dp.measures(frame, by=["participant", "condition"])
    for place, level in enumerate("ab"):
        own = frame[(frame["participant"] == 0) & (frame["condition"].fillna(level) == level)]
        expected = classical.type2_area(own["stimulus"] == own["response"], own["confidence"])
        assert result["type2_auc"][place] == pytest.approx(expected)
    assert 0 < only(result.contrast("type2_auc"))["p"] < 1


def test_one_observer_s_three_levels_get_a_chi_squared_test():
    frame = pd.DataFrame(
        {"dose": list("abc"), "hits": [30, 34, 22], "misses": [10, 6, 18], "fa": 8, "cr": 32}
    )
    result = dp.measures(frame, by="dose")
    weights = result["dprime_se"] ** -2
    expected = (weights * (result["dprime"] - np.average(result["dprime"], weights=weights)) ** 2).sum()
    found = result.contrast("dprime").overall.iloc[0]
    assert (found["test"], found["df1"], found["statistic"]) == ("chi2", 2, pytest.approx(expected))


def test_witnesses_with_one_trial_each_are_compared_by_their_summed_tables(random):
    frame = simulated(random, 1, 100).drop(columns="item")
    expected = only(dp.measures(frame, by="condition", fitted=False).contrast("dprime"))
    result = dp.measures(frame.assign(participant=range(400)), by="condition", fitted=False).contrast(
        "dprime"
    )
    assert (only(result)["estimate"], only(result)["se"]) == pytest.approx(
        (expected["estimate"], expected["se"])
    )
    assert "summed tables" in result.notes[0]


def test_items_are_grouped_where_there_would_be_too_many_fits(random, monkeypatch):
    frame = simulated(random, 6, 80, item_sd=1.0)
    result = dp.measures(
        pd.concat(
            [
                frame,
                frame.assign(rating=random.integers(1, 5, len(frame))).sample(
                    frac=3, replace=True, random_state=1
                ),
            ]
        ),
        by="condition",
    )
    exact = only(result.contrast("d_a"))
    monkeypatch.setattr(measure_rows, "MAX_REFITS", 10)
    grouped = only(result.contrast("d_a"))
    assert grouped["estimate"] == exact["estimate"]
    assert grouped["se"] != exact["se"]
    assert grouped["se"] == pytest.approx(exact["se"], rel=0.25)


@pytest.mark.parametrize(("design", "levels"), [("crossed", 2), ("nested", 3), ("between", 2)])
def test_item_effects_do_not_pass_for_an_effect(random, design, levels):
    frames = [simulated(random, 30, 10, design, levels, item_sd=0.8) for _ in range(40)]
    results = [
        dp.measures(frame, ["participant", "condition"], fitted=False).contrast("auc") for frame in frames
    ]
    assert (
        sum((result.overall if levels > 2 else result.to_frame())["p"][0] < 0.05 for result in results) <= 5
    )


def test_a_criterion_shift_near_the_ceiling_does_not_pass_for_an_effect(random):
    frame = simulated(random, 100, 20, item_sd=0, d=2.5, shift=1.0).drop(columns="item")
    values = each(frame).dropna()
    assert stats.ttest_rel(values["b"], values["a"]).pvalue < 0.001
    result = dp.measures(frame, by="condition", fitted=False).contrast("dprime")
    assert only(result)["estimate"] == pytest.approx((values["b"] - values["a"]).mean())
    assert only(result)["allows_for_bias"]
    assert only(result)["p"] > 0.05
    named = dp.measures(frame, by="condition", fitted=False, correction="loglinear").contrast("dprime")
    assert not only(named)["allows_for_bias"]


def test_a_summed_table_s_errors_allow_for_participants():
    hits, alarms = np.array([95, 60, 80, 99, 55, 70]), np.array([5, 45, 20, 10, 50, 15])
    frame = {"participant": range(6), "hits": hits, "misses": 100 - hits, "fa": alarms, "cr": 100 - alarms}
    result = dp.measures(frame)
    without = classical.dprime((hits.sum() - hits) / 500, (alarms.sum() - alarms) / 500)
    se = np.sqrt(5 * without.var())
    assert result["dprime_se"] == pytest.approx([se])
    assert result["dprime_upper"] - result["dprime"] == pytest.approx([stats.t.ppf(0.975, 5) * se])
    assert result["hit_rate_se"] == pytest.approx([stats.sem(hits / 100)])
    assert "summed table" in str(result)


def test_a_summed_table_s_errors_allow_for_items(random):
    results = [dp.measures(simulated(random, 30, 10, levels=1, item_sd=0.8), fitted=False) for _ in range(60)]
    values, errors = (np.array([result[name][0] for result in results]) for name in ("dprime", "dprime_se"))
    assert errors.mean() == pytest.approx(values.std(), rel=0.25)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--contrast", "dprime"], "--by"),
        (["--by", "participant", "--contrast", "dprime"], "other than the participant"),
        (["--by", "condition", "--contrast", "dprim"], 'Did you mean "dprime"'),
    ],
)
def test_bad_contrasts(cli, options, message):
    outcome = cli("measures", dp.example(), *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_difference_in_dprime_beside_one_in_c_draws_a_caution(shared_data):
    result = dp.measures(shared_data / "broeder2009_yesno_bias.csv", by="percent_old")
    assert "equal variances" in result.contrast("dprime").notes[-1]
    assert not any("equal variances" in note for note in result.contrast("pr").notes)


def test_what_cannot_be_tested_is_shown_with_the_reason(random):
    frame = simulated(random, 6, 12, levels=3)
    two_of_three = frame[frame["participant"] % 3 != frame["condition"].map("abc".index)]
    result = dp.measures(two_of_three, by="condition", fitted=False).contrast("auc")
    assert result.to_frame()["n"].tolist() == [2, 2, 2]
    assert "An overall effect in area has no test" in str(result)
    confounded = dp.measures(frame.assign(block=frame["condition"]), by=["block", "condition"], fitted=False)
    assert "Some combinations of block and condition" in str(confounded.contrast("dprime"))
