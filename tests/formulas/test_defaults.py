"""The rules by which formulas follow the study."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import norm

import dprime as dp
from dprime.formulas.specification import specify
from dprime.inference.setup import set_up
from dprime.models.files import model_from_text

TREE = "5\nold hit D\nold hit (1-D)*g\nold miss (1-D)*(1-g)\nnew fa g\nnew cr (1-g)\n"


def trials(ratings=4, items=None, **levels):
    """Simulated: six participants in two groups, each with every combination of the levels."""
    rows = pd.DataFrame(
        product(range(6), ["new", "old"], range(6), *levels.values()),
        columns=["participant", "stimulus", "trial", *levels],
    )
    rows["group"] = np.where(rows.participant < 3, "young", "aged")
    if items:
        rows["item"] = rows[["stimulus", "trial", *items[1:]]].astype(str).agg("-".join, axis=1)
    evidence = np.random.default_rng(1).normal(rows.stimulus == "old")
    cuts = np.linspace(-0.2, 1.2, ratings + 1)[1:-1]
    return rows.drop(columns="trial").assign(rating=np.searchsorted(cuts, evidence) + (ratings > 2))


def formulas(model, frame, given=(), hierarchical=False, restrict=(), **roles):
    specification, _ = set_up(model, frame, given, restrict, pool=True, hierarchical=hierarchical, **roles)
    return {name: formula.right for name, formula in specification.formulas.items()}


AB = {"a": ["x", "y"], "b": ["u", "v"]}


def test_a_parameter_without_a_formula_takes_the_terms_of_the_others():
    found = formulas("uvsd", trials(**AB), ["d ~ a", "sdratio ~ b"])
    assert found == {"d": "a", "criterion": "a + b", "sdratio": "b", "delta1": "a + b", "delta2": "a + b"}
    assert formulas("evsd", trials(**AB), "criterion ~ 0 + a:b")["d"] == "0 + a:b"
    assert formulas("dpsd", trials(**AB), "d ~ a * b")["Ro"] == "0 + a:b"
    assert set(formulas("evsd", trials(**AB), ["d ~ a", "* ~ 1"]).values()) == {"a", "1"}


def test_terms_that_span_each_other_are_taken_once():
    found = formulas("uvsd", trials(soa=[1, 2, 4]), ["d ~ C(soa)", "sdratio ~ log(soa)"])
    assert found["criterion"] == "C(soa)"


def test_roles_confine_their_columns_and_are_crossed():
    found = formulas("uvsd", trials(**AB), "sdratio ~ 1", bias_by="a", strength_by="b")
    assert found == {
        "d": "0 + C(b)",
        "bias": "0 + C(a)",
        "sdratio": "1",
        "delta1": "0 + C(a)",
        "delta2": "0 + C(a)",
    }
    assert formulas("evsd", trials(**AB), "d ~ group", bias_by="a")["criterion"] == "0 + group:C(a)"
    assert formulas("evsd", trials(**AB), "criterion ~ a", bias_by="a")["d"] == "1"
    assert formulas("evsd", trials(**AB), "criterion ~ 1", strength_by="b")["criterion"] == "1"
    assert formulas("metad", trials(**AB), strength_by="b")["mratio"] == "1"
    with pytest.raises(dp.InputError, match="cannot move both"):
        formulas("evsd", trials(**AB), bias_by="a", strength_by="A")


def test_a_model_file_is_asked_for_its_biases():
    model, frame = model_from_text("simple.eqn", TREE), trials(2, **AB)
    with pytest.raises(dp.InputError, match="which of its parameters are biases"):
        formulas(model, frame, bias_by="a")
    assert formulas(model, frame, "g ~ 0 + a", bias_by="a") == {"D": "1", "g": "0 + a"}
    assert formulas(model, frame, "g ~ 0 + a") == {"D": "0 + a", "g": "0 + a"}


def test_shape_and_then_sensitivity_are_held_common_for_identification():
    frame = trials(2, payoff=["low", "mid", "high"])
    fits = dp.fit("uvsd", frame, "criterion ~ 0 + payoff")
    assert fits.to_dict()["formulas"] == ["criterion ~ 0 + payoff"]
    assert "Held common" in repr(fits) and "not_identified" not in fits.status
    found = formulas("uvsd", frame, "criterion ~ group * payoff")
    assert (found["d"], found["sdratio"]) == ("group", "1")
    with pytest.raises(dp.InputError, match='pass bias_by="payoff"'):
        dp.fit("uvsd", frame, "d ~ payoff")


def test_rivals_differ_only_in_what_was_named():
    rivals = dp.compare(["evsd", "evsd; d ~ a"], trials(**AB))
    assert [fits.specification.formulas["criterion"].right for fits in rivals.fits] == ["a", "a"]
    assert [fits.specification.formulas["d"].right for fits in rivals.fits] == ["1", "a"]
    assert rivals.likelihood_ratios()[["smaller", "larger", "df"]].to_numpy().tolist() == [
        ["evsd", "evsd; d ~ a", 1]
    ]


@pytest.mark.parametrize(
    ("items", "for_items"), [(["crossed"], " + (a | item)"), (["nested", "a"], " + (1 | item)"), (None, "")]
)
def test_group_terms_follow_what_varies_within_each_group(items, for_items):
    found = formulas("uvsd", trials(items=items, a=["x", "y"]), "d ~ a", hierarchical=True)
    assert found["d"] == found["criterion"] == "a + (a | participant)" + for_items
    assert found["sdratio"] == "a + (a | participant)"
    assert found["delta1"] == "a + (1 | participant)"


def test_a_condition_between_participants_has_slopes_for_items_alone():
    found = formulas("evsd", trials(items=["crossed"], **AB), "d ~ group * a", hierarchical=True)
    assert found["d"] == "group * a + (a | participant) + (group * a | item)"


def test_the_gaps_have_slopes_where_the_m_ratio_has():
    assert (
        formulas("metad", trials(**AB), "mratio ~ a", hierarchical=True)["delta1"] == "a + (a | participant)"
    )


def test_many_slopes_give_way_to_an_effect_for_each_condition():
    found = formulas("evsd", trials(a=list("pqrs"), b=["u", "v"]), "d ~ a * b", hierarchical=True)
    bars = "(1 | participant) + (1 | participant:a) + (1 | participant:b) + (1 | participant:a:b)"
    assert found["d"] == f"a * b + {bars}"


def test_bars_and_pooling_are_taken_as_written():
    frame = trials(items=["crossed"], **AB)
    found = formulas("uvsd", frame, ["d ~ a + (1 | participant)", "sdratio ~ 1"], hierarchical=True)
    assert (found["d"], found["sdratio"]) == ("a + (1 | participant)", "1")
    assert found["criterion"] == "a + (a | participant) + (a | item)"
    specification, _ = set_up("evsd", frame, "* ~ a + (0 | participant)", (), pool=True, hierarchical=True)
    assert specification.columns == ("a",)
    assert formulas("evsd", dp.read(frame, item=False), hierarchical=True)["d"] == "1 + (1 | participant)"


def test_participants_with_one_trial_each_get_no_term():
    frame = trials(2, a=["x", "y"]).assign(participant=lambda rows: range(len(rows)))
    assert formulas("evsd", frame, "d ~ a", hierarchical=True) == {"d": "a", "criterion": "a"}


def test_a_slope_over_a_few_values_says_that_it_is_one():
    frame = trials(site=[1, 2, 3])
    assert "write C(site)" in repr(dp.fit("evsd", frame, "d ~ site"))
    assert "write C(site)" not in repr(dp.fit("evsd", frame, "d ~ C(site)"))


@given(
    model=st.sampled_from(["evsd", "uvsd", "dpsd", "2ht", "metad"]),
    right=st.sampled_from(["1", "a", "0 + a:b", "a * group", "C(a, sum) + b", "a + (1 | participant)"]),
    roles=st.sampled_from([{}, {"bias_by": "b"}, {"strength_by": "b"}, {"crossed": ["b", "group"]}]),
    restrict=st.sampled_from([(), "d > 0"]),
)
def test_the_printed_formulas_give_the_same_model(model, right, roles, restrict):
    whole, data = set_up(
        model, trials(items=["crossed"], **AB), f"d ~ {right}", restrict, pool=True, hierarchical=True,
        has_priors=True, **roles,
    )  # fmt: skip
    again = specify(whole.model, data, whole.formula_texts, whole.restriction_texts, hierarchical=True)
    assert again.formulas == whole.formulas and again.values == whole.values


def shared_lures(label="none"):
    return pd.DataFrame(
        {
            "stimulus": ["old", "old", "new"],
            "study": ["deep", "shallow", label],
            "said_old": [34, 26, 16],
            "said_new": [6, 14, 64],
        }
    )


@pytest.mark.parametrize("label", ["none", None, "deep"])
@pytest.mark.parametrize("asked", [{"formulas": "d ~ 0 + study"}, {"by": "study"}, {"strength_by": "study"}])
def test_conditions_share_their_noise_trials(label, asked):
    fits = dp.fit("evsd", shared_lures(label), **asked)
    row = fits.to_frame().iloc[0]
    assert fits.estimates.names == ("d[study=deep]", "d[study=shallow]", "criterion")
    expected = norm.ppf([0.85, 0.65]) - norm.ppf(0.2)
    assert row[["d[study=deep]", "d[study=shallow]"]].tolist() == pytest.approx(expected)
    assert (row.status, row.trials) == ("ok", 160)
    counts = fits.counts()
    assert counts[counts.study.isna()].observed.tolist() == [64, 16]


def test_a_threshold_model_shares_its_guessing_rate():
    row = dp.fit("1ht", shared_lures(), by="study").to_frame().iloc[0]
    assert row[["d[study=deep]", "d[study=shallow]", "g"]].tolist() == pytest.approx([0.8125, 0.5625, 0.2])
    tree = dp.fit(model_from_text("simple.eqn", TREE), shared_lures(), "D ~ 0 + study").to_frame().iloc[0]
    assert tree[["D[study=deep]", "D[study=shallow]", "g"]].tolist() == pytest.approx([0.8125, 0.5625, 0.2])


@pytest.mark.parametrize(
    ("model", "asked", "message"),
    [
        ("2ht", {"formulas": "d ~ study"}, "Use ght"),
        ("evsd", {"formulas": ["d ~ study", "bias ~ 1"]}, "cannot lie midway"),
        ("evsd", {"formulas": "criterion ~ study"}, "Give the column to d alone"),
        ("evsd", {"bias_by": "study"}, "one bias for them all"),
    ],
)
def test_a_parameter_that_serves_both_classes_stops(model, asked, message):
    with pytest.raises(dp.InputError, match=message):
        dp.fit(model, shared_lures(), **asked)


def test_noise_levels_lie_below_a_shared_signal_with_common_thresholds():
    counts = np.array([[5, 10, 25, 60], [25, 25, 30, 20], [55, 25, 15, 5]])
    frame = pd.DataFrame(counts, columns=["r1", "r2", "r3", "r4"]).assign(
        stimulus=["old", "new", "new"], kind=["target", "lure", "foil"]
    )

    def deviance(x):
        cuts = np.array([-np.inf, *x[:3], np.inf])
        return -(counts * np.log(np.diff(norm.cdf(cuts + np.array([0, *x[3:]])[:, None])))).sum()

    best = minimize(deviance, [-1.5, -1, 0, 1, 2], method="Nelder-Mead", tol=1e-9, options={"maxiter": 9999})
    row = dp.fit("evsd", frame, by="kind").to_frame().iloc[0]
    names = ["threshold1", "threshold2", "threshold3", "d[kind=lure]", "d[kind=foil]"]
    assert row[names].tolist() == pytest.approx(best.x, abs=1e-4)
    assert row.df == 4
    with pytest.raises(dp.InputError, match="mratio of metad"):
        dp.fit("metad", frame, by="kind")


def test_between_participants_the_new_items_count_under_their_participants_level():
    frame = trials(2)
    labelled = dp.fit("evsd", frame, "d ~ 0 + group").to_frame()
    frame.loc[frame.stimulus == "new", "group"] = "none"
    pd.testing.assert_frame_equal(dp.fit("evsd", frame, "d ~ 0 + group").to_frame(), labelled)


def test_a_covariate_of_the_old_items_leaves_the_criterion_alone():
    frame = trials()
    frame["lag"] = np.where(frame.stimulus == "old", np.random.default_rng(2).normal(size=len(frame)), np.nan)
    found = formulas("uvsd", frame, "d ~ lag", hierarchical=True)
    assert (found["sdratio"], found["criterion"]) == ("lag + (lag | participant)", "1 + (1 | participant)")
