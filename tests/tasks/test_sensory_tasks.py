"""Reading sensory tests, and their exact tests and intervals."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import dprime as dp
from dprime.errors import InputError
from dprime.tasks.measures.binomial import at_least, effective_counts, exact_interval


def measured(right, wrong, protocol="triangle", **options):
    data = dp.from_counts([right, wrong], categories=["correct", "incorrect"])
    return dp.measures(data, options={"protocol": protocol, **options}).to_frame().iloc[0]


def test_sensr_s_test_of_difference():
    row = measured(10, 5)
    found = row[["dprime", "dprime_se", "dprime_lower", "dprime_upper"]].tolist()
    assert found == approx([2.3214, 0.6510, 0.7589, 3.8243], abs=5e-5)
    assert row["p_difference"] == approx(0.008504, abs=5e-7)


def test_sensr_s_test_of_similarity():
    assert measured(35, 65, max_discriminators=0.2)["p_similarity"] == approx(0.01206, abs=5e-6)
    assert measured(35, 65, max_dprime=1)["p_similarity"] == approx(
        stats.binom.cdf(35, 100, 0.418047), rel=1e-4
    )


@given(
    st.integers(0, 300),
    st.integers(1, 300),
    st.sampled_from([("triangle", 3), ("Duo-Trio", 2), ("tetrad", 3), ("twoAFC", 2), ("3-AFC", 3)]),
)
def test_tests_and_intervals_are_scipy_s_on_every_scale(right, wrong, protocol):
    row, chance = measured(right, wrong, protocol[0]), 1 / protocol[1]
    exact = stats.binomtest(right, right + wrong, chance, "greater")
    rates = np.array([exact.statistic, *stats.binomtest(right, right + wrong).proportion_ci()])
    assert row["p_difference"] == approx(exact.pvalue, rel=1e-5)
    model = (
        dp.sdt_mafc(m=protocol[1])
        if "AFC" in protocol[0]
        else dp.get_model(protocol[0].lower().replace("-", ""))
    )
    accuracy, share, d = (
        row[[name, f"{name}_lower", f"{name}_upper"]].to_numpy(float)
        for name in ("accuracy", "discriminators", "dprime")
    )
    assert accuracy == approx(rates, abs=1e-9)
    assert chance + (1 - chance) * share == approx(rates.clip(chance), abs=1e-7)
    assert model.probabilities(d=d)[:, 0] == approx(rates.clip(chance), abs=1e-6)


def test_guessing_and_a_perfect_score():
    guessing, perfect, swapped = measured(5, 10), measured(12, 0), measured(10, 90)
    assert (guessing["dprime"], guessing["dprime_lower"]) == (0, 0) and np.isnan(guessing["dprime_se"])
    assert perfect["corrected"] and perfect["dprime"] > perfect["dprime_lower"] > 2
    assert np.isnan(perfect["dprime_upper"]) and perfect["p_difference"] == approx(3.0**-12)
    assert "swapped" in swapped["notes"] and "swapped" not in guessing["notes"]


def test_the_rule_of_abx_is_an_option():
    assert measured(599_656, 400_344, "abx", rule="independent")["dprime"] == approx(1, abs=1e-5)


def test_three_alternatives_lead_to_the_triangle(cli):
    assert "--option protocol=triangle" in " ".join(
        cli("measures", "--counts", "10", "5", "--alternatives", "3").out.split()
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"options": {"protocol": "triangel"}}, "triangle"),
        ({"options": {"protocol": "triangle"}, "alternatives": 3}, "Drop alternatives"),
        ({"options": {"max_dprime": 1}}, "protocol"),
        ({"options": {"protocol": "tetrad", "max_discriminators": "20"}}, "between 0 and 1"),
        ({"options": {"protocol": "tetrad", "max_dprime": "nan"}}, "between 0 and 10"),
        ({"options": {"protocol": "tetrad", "max_dprime": "one"}}, "is a number"),
        ({"options": {"protocol": "tetrad", "max_dprime": 1, "max_discriminators": 0.2}}, "one limit"),
        ({"options": {"protocol": "tetrad", "rule": "independent"}}, "rule"),
    ],
)
def test_bad_options(settings, message):
    with pytest.raises(InputError, match=message):
        dp.measures({"correct": [1, 0, 1]}, **settings)


@pytest.mark.parametrize(("assessors", "trials"), [(8, 30), (20, 10), (60, 3)])
def test_effective_counts_keep_their_level_where_assessors_differ(assessors, trials):
    """A third of the assessors always tell the products apart, and the others guess."""
    rng, studies, mean = np.random.default_rng(1), 4000, 1 / 3 + 2 / 9
    right = rng.binomial(trials, np.where(rng.random(studies * assessors) < 1 / 3, 1, 1 / 3))
    counts = np.column_stack([right, trials - right])
    worth = effective_counts(counts, np.arange(studies).repeat(assessors), 0.95)

    def false_results(right, wrong):
        lower, upper = exact_interval(right, wrong, 0.95)
        return ((mean < lower) | (upper < mean)).mean(), (at_least(wrong, right, 1 - mean) <= 0.05).mean()

    assert max(false_results(*worth.T)) < 0.06
    assert min(false_results(*counts.reshape(studies, -1, 2).sum(axis=1).T)) > 0.08


def test_replicates_are_allowed_for_by_default():
    right = np.array([30, 29, 28, 9, 10, 11, 8, 12, 10, 9])
    panel = pd.DataFrame({"assessor": range(10), "protocol": "Triangle", "correct": right, "total": 30})
    both = pd.concat([panel.assign(recipe="b"), panel.assign(recipe="a", correct=15)])
    alike, row = (
        dp.measures(both, by="recipe", options={"max_discriminators": 0.4})
        .to_frame()
        .sort_values("recipe")
        .to_dict("records")
    )
    assert stats.binom.cdf(right.sum(), 300, 0.6) < 0.005 and row["p_similarity"] > 0.2
    assert row["accuracy_se"] == approx(stats.sem(right / 30) * stats.t.ppf(0.975, 9) / stats.norm.ppf(0.975))
    assert row["dprime_lower"] == 0 and alike["effective_trials"] == 300


def test_a_column_states_the_protocol(cli):
    counts = {"method": ["triangle", "duo-trio"], "correct": [10, 10], "total": [15, 15]}
    assert dp.measures(dp.read(counts, where="method=triangle"))["dprime"] == approx(2.3214, abs=5e-5)
    with pytest.raises(InputError, match="one at a time"):
        dp.measures(counts)
    with pytest.raises(InputError, match="Drop alternatives"):
        dp.measures(dp.read(counts, where="method=triangle"), alternatives=3)
    assert "2.321" in cli("measures", "--counts", "10", "5", "--option", "protocol=triangle").out


def test_single_trials_and_a_single_assessor_count_in_full():
    counts = np.array([[1, 0], [0, 1], [1, 0], [7, 3]])
    assert effective_counts(counts, np.array([0, 0, 0, 1]), 0.95).tolist() == [[2, 1], [7, 3]]


PAIRS = np.repeat(["same", "different"], 13)
ANSWERS = np.repeat(["same", "different"] * 2, [8, 5, 4, 9])


@pytest.mark.parametrize(
    "table",
    [
        {"pair": PAIRS, "response": ANSWERS},
        {"stimulus": np.char.upper(PAIRS), "answer": np.char.replace(ANSWERS, "different", "diff")},
        {"sample1": ["A"] * 26, "sample2": np.where(PAIRS == "same", "A", "B"), "response": ANSWERS},
        {"pair": ["same", "different"], "same": [8, 4], "different": [5, 9]},
    ],
)
def test_same_different_is_read_and_has_its_own_measures(table):
    data = dp.read(table)
    row, fitted = dp.measures(data).to_frame().iloc[0], dp.fit("same_different", data).to_frame().iloc[0]
    assert row[["dprime", "tau"]].tolist() == approx([1.8850, 1.2296], abs=5e-5)
    assert row[["dprime_se", "tau_se"]].tolist() == approx(fitted[["d_se", "tau_se"]].tolist(), rel=1e-4)
    assert dp.read(data.to_frame()).tabulate().counts.tolist() == [[8, 5, 4, 9]]


def test_the_samples_can_be_named_and_a_stray_answer_is_not_dropped():
    trials = {"x": [1, 2, 1, 1], "y": [1, 2, 2, 2], "response": ["same", "diff", "diff", "late"]}
    with pytest.raises(InputError, match="late"):
        dp.read(trials, stimulus="x,y")
    assert dp.read(trials, stimulus="x,y", missing="late").tabulate().counts.tolist() == [[1, 1, 0, 1]]


@pytest.mark.parametrize("d", [0.3, 1.5, 3])
def test_the_interval_of_a_same_different_d_holds_its_level(d):
    counts = dp.get_model("same_different", n_ratings=2).random(2000, 40, seed=1, d=d, tau=1.2)
    studies = pd.DataFrame(counts.reshape(-1, 2), columns=["same", "different"])
    studies = studies.assign(pair=["same", "different"] * 2000, participant=studies.index // 2)
    found = dp.measures(studies, by="participant")
    assert 0.93 < ((found["dprime_lower"] <= d) & (d <= found["dprime_upper"])).mean() < 0.99


def test_confidence_runs_from_sure_same_to_sure_different():
    answers = {"response": ["same", "same", "different", "different"] * 2, "confidence": [2, 1, 1, 2] * 2}
    data = dp.read(
        pd.DataFrame({"pair": np.repeat(["same", "different"], 4), **answers, "count": range(1, 9)})
    )
    assert data.tabulate().counts.tolist() == [list(range(1, 9))]
    assert dp.measures(data)["dprime"] == 0
