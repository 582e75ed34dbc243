import inspect

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dprime as dp

DEPTH = {"depth": ["shallow", "deep"]}


@pytest.mark.parametrize("counts", [False, True])
def test_every_model_gives_data_that_are_read_and_follow_it(any_model, counts, tmp_path):
    frame = dp.simulate(any_model, trials=4000, participants=2, counts=counts, seed=1)
    frame.to_csv(tmp_path / "simulated.csv", index=False)
    values = {p.name: p.typical for p in any_model.parameters if p.held_at is None}
    expected = any_model.probabilities(**values).ravel() * 8000 / len(any_model.definition.trees)
    for source in (frame, tmp_path / "simulated.csv"):
        data = dp.read(source)
        observed = dp.fit(any_model, data).table.counts[0]
        assert data.participant == "participant"
        assert stats.chisquare(observed, expected).pvalue > 1e-4


@pytest.mark.parametrize("counts", [False, True])
def test_a_tree_file_with_numbered_categories(tree_file, counts):
    values = {"c": 0.4, "r": 0.7, "u": 0.25}
    frame = dp.simulate(tree_file, values, trials=60_000, shares={"single": 0.25}, counts=counts, seed=1)
    fit = dp.fit(tree_file, frame)
    assert fit.table.counts[0, 4:].sum() == 15_000
    assert fit.to_frame().loc[0, list(values)].to_dict() == pytest.approx(values, abs=0.03)


def test_rates_follow_the_textbook_formula():
    frame = dp.simulate("evsd", {"d": 1.5, "criterion": 0.4}, ratings=2, trials=10**8, counts=True, seed=1)
    assert (frame.said_yes / 5e7).tolist() == pytest.approx(stats.norm.sf([0.4, -1.1]), abs=3e-4)


def test_thresholds_set_the_scale():
    frame = dp.simulate("uvsd", {"thresholds": [-0.2, 0.3, 1.4]}, trials=10**8, counts=True, seed=1)
    noise = frame.loc[0, ["r1", "r2", "r3", "r4"]].to_numpy(float)
    assert stats.norm.ppf(noise.cumsum()[:3] / 5e7) == pytest.approx([-0.2, 0.3, 1.4], abs=2e-3)


def test_a_seed_repeats_and_trials_sum_to_its_counts():
    design = {"ratings": 4, "trials": 60, "participants": 3, "sd": {"d": 0.5}}
    first = dp.simulate("uvsd", **design)
    pd.testing.assert_frame_equal(first, dp.simulate("uvsd", seed=first.attrs["seed"], **design))
    assert not first.equals(dp.simulate("uvsd", **design))
    counts = dp.simulate("uvsd", seed=first.attrs["seed"], counts=True, **design)
    tables = [
        dp.read(frame, scale=scale).tabulate("participant")
        for frame, scale in ((first, "1..4"), (counts, None))
    ]
    assert np.array_equal(tables[0].counts, tables[1].counts)
    assert first.participant.is_monotonic_increasing
    assert not first.stimulus[:60].is_monotonic_increasing


@given(st.integers(12, 300), st.integers(2, 7), st.floats(0.3, 0.7), st.none() | st.integers(1, 400))
def test_every_participant_has_the_stated_trials_in_one_group(trials, participants, share, items):
    design = {
        "within": DEPTH,
        "between": {"age": ["young", "old"]},
        "shares": {"signal": share},
        "items": items,
    }
    frame = dp.simulate("1ht", trials=trials, participants=participants, seed=0, **design)
    each = frame.groupby("participant", observed=True)
    assert each.size().tolist() == [trials] * participants
    assert (each.age.nunique() == 1).all()
    assert np.ptp(each.age.first().value_counts()) <= 1
    assert abs((frame.stimulus == "signal").sum() / participants - share * trials) <= 2
    if items and items >= trials:
        assert (each.item.nunique() == trials).all()


def test_values_by_condition_and_base_rates():
    values = {"d[depth]": [0.5, 1.5], "criterion": 0.2, "criterion[depth=deep]": 0.9}
    shares = {"signal[depth]": [0.25, 0.5]}
    frame = dp.simulate("sdt_yn", values, within=DEPTH, shares=shares, trials=4 * 10**6, counts=True, seed=1)
    assert (frame.said_no + frame.said_yes).tolist() == [1_500_000, 500_000, 10**6, 10**6]
    fits = dp.fit("sdt_yn", frame, by="depth").to_frame().set_index("depth").loc[DEPTH["depth"]]
    assert fits[["d", "criterion"]].to_numpy() == pytest.approx(np.array([[0.5, 0.2], [1.5, 0.9]]), abs=0.01)


def test_participants_differ_on_the_link_scale_as_stated():
    design = {"sd": {"d": 0.5, "g": 0.3}, "cor": {"d,g": -0.6}, "participants": 5000, "trials": 20_000}
    frame = dp.simulate("1ht", {"d": 0.7}, counts=True, truth=True, seed=1, **design)
    noise = frame[frame.stimulus == "noise"]
    d, g = stats.norm.ppf([noise.true_d, noise.true_g])
    moments = [d.mean(), d.std(), g.std(), np.corrcoef(d, g)[0, 1]]
    assert moments == pytest.approx([stats.norm.ppf(0.7), 0.5, 0.3, -0.6], abs=0.03)
    assert np.abs(noise.said_yes / 10_000 - noise.true_g).max() < 0.025


def test_items_keep_their_effects_and_rotate_through_the_classes():
    frame = dp.simulate("sdt_yn", trials=200, participants=1000, item_sd={"criterion": 0.5}, seed=1)
    rates = (frame.response == "yes").groupby([frame.item, frame.stimulus], observed=True).mean().unstack()
    z = stats.norm.ppf(rates.to_numpy())
    assert z.shape == (200, 2)
    assert z[:, 0].std() == pytest.approx(0.5, abs=0.08)
    assert np.corrcoef(z.T)[0, 1] > 0.95


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize(("keyword", "shared"), [("signal_levels", "noise"), ("noise_levels", "signal")])
def test_levels_that_share_a_class_are_read_back_as_such(keyword, shared, counts, tmp_path):
    design = {keyword: {"kind": ["a", "b"]}, "within": DEPTH, "participants": 2, "trials": 80_000}
    frame = dp.simulate("evsd", {"d[kind]": [1, 2]}, ratings=4, counts=counts, seed=1, **design)
    frame.to_csv(tmp_path / "simulated.csv", index=False)
    assert frame.kind.isna().equals(frame.stimulus == shared)
    fit = dp.fit("evsd", tmp_path / "simulated.csv", formulas="d ~ 0 + kind")
    assert fit.data.study.shared == {"kind": (shared,)}
    assert fit.estimates.value[0, :2] == pytest.approx([1, 2], abs=0.03)
    for again in (
        dp.simulate(fit, seed=1),
        dp.simulate(fit, participants=3, trials=40_000, truth=True, seed=1),
    ):
        refit = dp.fit("evsd", again, formulas="d ~ 0 + kind")
        assert refit.data.study.factors == fit.data.study.factors
        assert refit.estimates.value == pytest.approx(fit.estimates.value, abs=0.05)
        assert (again.stimulus == shared).mean() == 0.5
    assert again.true_d.isna().equals(again.kind.isna())


@pytest.mark.parametrize("own", [(), ["depth"], ["stimulus"], ["age"], ["depth", "stimulus"]])
@pytest.mark.parametrize("items", [None, 16])
def test_levels_have_their_own_items_or_the_same_ones(own, items):
    design = {"within": DEPTH, "between": {"age": ["young", "old"]}, "item_sd": {"d": 0.3}}
    frame = dp.simulate("sdt_yn", own_items=own, items=items, participants=16, trials=40, seed=1, **design)
    levels = frame.groupby("item", observed=True)[["depth", "age", "stimulus"]].nunique()
    assert {name: set(levels[name]) for name in levels} == {
        name: {1 if name in own else 2} for name in levels
    }
    assert len(levels) == (items or (80 if "age" in own else 40))


def test_a_pilot_keeps_its_roles_and_items():
    design = {"within": DEPTH, "own_items": ["depth", "stimulus"], "participants": 4, "trials": 80, "seed": 1}
    pilot = dp.fit("sdt_yn", dp.simulate("sdt_yn", **design), strength_by="depth")
    for size in ({}, {"participants": 6, "trials": 120}):
        frame = dp.simulate(pilot, seed=2, **size)
        assert frame.item.nunique() == size.get("trials", 80)
        assert (frame.groupby("item", observed=True)[["depth", "stimulus"]].nunique() == 1).all(axis=None)
    recovery = dp.recover(pilot, trials=80, replicates=2, jobs=1)
    assert (recovery.study["roles"], recovery.names) == ({"depth": "strength"}, pilot.estimates.names)


@pytest.mark.parametrize("function", [dp.simulate, dp.recover, dp.power])
def test_the_keywords_stand_in_the_signature(function):
    assert {"seed", "within", "signal_levels", "bias_by"} <= set(inspect.signature(function).parameters)
    with pytest.raises(TypeError, match="whithin"):
        function("1ht", trials=10, whithin=DEPTH)


def test_a_restriction_ties_values_and_effects():
    design = {"ratings": 2, "restrict": "ds = dn", "sd": {"ds": 0.4}, "participants": 5, "trials": 10}
    frame = dp.simulate("ght", {"ds": 0.3}, truth=True, seed=1, **design)
    assert frame.true_ds.equals(frame.true_dn)
    assert frame.true_ds.nunique() == 5


def test_a_fit_is_simulated_in_its_own_design():
    fits = dp.fit("uvsd", dp.example(), by="participant", formulas="d ~ 0 + condition")
    again = dp.fit("uvsd", dp.simulate(fits, seed=1), by="participant", formulas="d ~ 0 + condition")
    assert again.table.cells.equals(fits.table.cells)
    assert np.array_equal(again.tree_trials, fits.tree_trials)
    assert not np.array_equal(again.table.counts, fits.table.counts)
    large = dp.read(dp.simulate(fits, trials=4 * 10**6, counts=True, seed=1))
    assert large.tabulate(["participant", "condition"]).counts / 1e6 == pytest.approx(
        fits.probabilities, abs=0.003
    )


def test_a_pooled_fit_is_the_truth_of_a_new_design():
    fit = dp.fit("uvsd", dp.example(), formulas="d ~ 0 + condition")
    frame = dp.simulate(fit, {"sdratio": 2}, participants=30, trials=40, truth=True, seed=1)
    truth = frame.groupby("condition", observed=True)[["true_d", "true_sdratio"]].first()
    assert len(frame) == 1200
    assert truth.true_d["deep"] == fit.to_frame().loc[0, "d[condition=deep]"]
    assert truth.true_sdratio.tolist() == [2, 2]


def test_fits_that_cannot_be_a_truth_say_so():
    with pytest.raises(dp.InputError, match="12 fits, by participant"):
        dp.simulate(dp.fit("evsd", dp.example(), by="participant"), participants=3, trials=10)
    with pytest.raises(dp.InputError, match="no finite value of d"):
        dp.simulate(dp.fit("evsd", dp.from_counts([20, 0, 0, 20])), participants=3, trials=10)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-m uvsd --trials 10", "needs the number of ratings"),
        ("-m 1ht", "number of trials"),
        ("-m 1ht --trials 10 --ratings 6", "1ht has 2"),
        ("-m 1ht --trials 1", "gets none"),
        ("-m 1ht --trials 10 --set d=1.2", "1.2"),
        ("-m 1ht --trials 10 --set d=0,5", "decimal point"),
        ("-m 1ht --trials 10 --set dd=0.5", 'Did you mean "d"'),
        ("-m 1ht --trials 10 --set d", "NAME=VALUE"),
        ("-m 1ht --trials 10 --set d=0.2 --set d=0.3", "twice"),
        ("-m 1ht --trials 10 --within a=x,y --set d[a=z]=0.2", 'level of a called "z"'),
        ("-m 1ht --trials 10 --within stimulus=x,y", "is taken"),
        ("-m 1ht --trials 10 --set d=0 --sd d=0.3", "inside its range"),
        ("-m 1ht --trials 10 --sd d=1 --sd g=1 --cor d,g=1.5", "impossible"),
        ("-m 1ht --trials 10 --share signal=1.5", "sum to 1"),
        ("-m 1ht --trials 100000000", "--counts"),
        ("-m 1ht --trials 10000 --participants 10000 --items 10", "limit"),
        ("-m 2ht --ratings 2 --trials 10 --signal-levels a=x,y", "share one set of noise trials"),
        ("-m 1ht --trials 10 --signal-levels a=x,y --set g[a]=0.2,0.4", "g cannot differ"),
        ("-m 1ht --trials 10 --signal-levels a=x,y --sd g[a]=0.2", "g cannot differ"),
        ("-m 1ht --trials 10 --signal-levels a=x,y --noise-levels b=x,y", "one of the two"),
        ("-m sdt_mafc --option m=2 --trials 10 --signal-levels a=x,y", "signal and noise trials"),
        ("-m 1ht --trials 10 --within a=x,y --bias-by b", 'no factor "b"'),
        ("-m 1ht --trials 10 --within a=x,y --bias-by a --strength-by a", "cannot move both"),
        ("-m 1ht --trials 12 --within a=x,y,z --own-items a --items 2", "too few"),
        ("-m sdt_mafc --trials 10", "--option m="),
    ],
)
def test_bad_designs_get_a_message(cli, words, message):
    outcome = cli("simulate", *words.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(
    "design", [{"shares": 0.3}, {"within": {"depth": 3}}, {"item_sd": [1]}, {"seed": -1}]
)
def test_settings_of_the_wrong_kind_get_a_message(design):
    with pytest.raises(dp.InputError):
        dp.simulate("1ht", trials=10, **design)


@given(st.text("d[]=:,. depthwsalo01", max_size=22), st.text("01.,-en ", max_size=7))
def test_any_setting_is_used_or_refused(name, value):
    try:
        frame = dp.simulate("sdt_yn", {name: value}, within=DEPTH, trials=8, seed=0)
    except dp.InputError:
        return
    assert len(frame) == 8


def test_the_command_writes_what_fit_reads(cli, tmp_path):
    words = "simulate -m uvsd --set d=1.2 --ratings 6 --trials 2000 --participants 2 --seed 3"
    assert cli(*words.split(), "-o", tmp_path / "s.csv").status == 0
    assert cli(*words.split()).out.splitlines() == (tmp_path / "s.csv").read_text("utf-8-sig").splitlines()
    assert len(cli(*words.split(), "--counts", "--json").json()["rows"]) == 4
    fit = cli("fit", tmp_path / "s.csv", "-m", "uvsd", "--json").json()["fits"][0]
    assert fit["estimates"]["d"]["value"] == pytest.approx(1.2, abs=0.12)
