"""Reader studies: against MRMCaov's and pROC's values, plain leave-one-out loops and simulation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import dprime as dp
from benchmarks import readers
from benchmarks.readers import simulated
from dprime.tasks.measures.ranked import PartialRange, Steps


@pytest.fixture
def franken(shared_data):
    return shared_data / "franken1992_readers.csv"


@pytest.fixture
def random():
    return np.random.default_rng(3)


def compared(data, measure="auc", fixed=None, **settings):
    found = dp.measures(data, ["reader", "treatment"], fitted=measure == "a_z", **settings)
    return found.contrast(measure, fixed=fixed).to_frame().iloc[0]


def drawn_area(noise, signal, limit=1.0):
    """Under the curve through the rates at each cut, by trapezoids."""
    cuts = np.unique([*noise, *signal, np.inf])[::-1, None]
    x, y = (noise >= cuts).mean(axis=1), (signal >= cuts).mean(axis=1)
    width = np.diff(np.minimum(x, limit))
    return (width * (y[:-1] + np.diff(y) * width / np.maximum(2 * np.diff(x), 1e-300))).sum()


def test_franken_with_readers_fixed(cli, franken):
    found = cli("measures", franken, "--by", "treatment", "--contrast", "auc", "--fixed", "readers", "--json")
    (row,) = found.json()["contrasts"]
    assert (row["test"], row["df"]) == ("fixed_participants", None)
    assert (row["statistic"] ** 2, row["p"]) == approx((0.36396, 0.5463), abs=3e-5)


def test_franken_with_cases_fixed_is_the_paired_test(franken):
    found = dp.measures(franken, ["reader", "treatment"], fitted=False)
    result = found.contrast("auc", fixed="case")
    assert result.pairs["p"][0] == approx(stats.ttest_rel(*found["auc"].reshape(4, 2).T).pvalue)
    assert result.means["se"].tolist() == approx(stats.sem(found["auc"].reshape(4, 2)))
    assert 'the 100 items of column "case" alone' in result.methods()[1]


def test_franken_s_first_reader(franken):
    data = dp.read(franken, where="reader=1")
    found = dp.measures(data, "treatment", options={"min_specificity": 0.8}, fitted=False)
    assert found["auc"] == approx([0.85346, 0.84962], abs=5e-6)
    assert found["partial_auc"][0] == approx(0.126, abs=5e-4)
    result = found.contrast("auc")
    assert result.pairs[["statistic", "p"]].iloc[0].tolist() == approx([-0.0904, 0.928], abs=5e-5)
    assert "DeLong" in str(result)


@pytest.mark.parametrize("digits", [0, 9])
def test_one_reader_gets_delong_s_test(random, digits):
    frame = simulated(random, 1, 60).drop(columns="reader").query("truth == 1 or case < 25")
    frame["rating"] = (frame["rating"].round(digits) + 2).clip(1, 5) if digits == 0 else frame["rating"]
    noise, signal = (own["rating"].to_numpy().reshape(2, -1) for _, own in frame.groupby("truth"))
    wins = np.diff(np.sign(signal[:, :, None] - noise[:, None]) / 2, axis=0)[0]
    found = dp.measures(frame, "treatment", fitted=False).contrast("auc").pairs.iloc[0]
    assert found["estimate"] == approx(wins.mean())
    assert found["se"] == approx(np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1))))


scores = st.lists(st.integers(0, 6), min_size=2, max_size=7).map(np.array)


@given(st.lists(st.tuples(scores, scores), min_size=1, max_size=3), st.floats(0, 0.95), st.booleans())
def test_areas_without_each_trial_are_the_drawn_ones(rows, least, by_sensitivity):
    def expected(noise, signal):
        return drawn_area(*((-signal, -noise) if by_sensitivity else (noise, signal)), 1 - least)

    trials = [(r, c, x, k) for r, row in enumerate(rows) for c in (0, 1) for k, x in enumerate(row[c])]
    row, upper, value, _ = np.array(trials).T
    steps, step = Steps.of_trials(row, upper, value, np.ones(len(row)))
    found = steps.partial_area(PartialRange("sensitivity" if by_sensitivity else "specificity", least))
    assert found.value == approx([expected(*own) for own in rows])
    without = [
        expected(*(np.delete(own, k) if kind == c else own for kind, own in enumerate(rows[r])))
        for r, c, _, k in trials
    ]
    assert found.value[row] + found.change[upper, step] == approx(without, abs=1e-12)


@pytest.mark.parametrize("design", ["crossed", "cases in treatments", "cases in readers"])
@pytest.mark.parametrize("measure", ["auc", "partial_auc", "sensitivity", "specificity"])
def test_scores_get_the_plain_jackknife(design, measure):
    frame = simulated(np.random.default_rng(1), 3, 32, design)
    of_row = {
        "auc": drawn_area,
        "partial_auc": lambda noise, signal: drawn_area(noise, signal, 0.3),
        "sensitivity": lambda _, signal: (signal >= 0.7).mean(),
        "specificity": lambda noise, _: (noise < 0.7).mean(),
    }[measure]
    case, truth, score = (frame[name].to_numpy().reshape(6, -1) for name in ("case", "truth", "rating"))

    def changes(left_out):
        kept = [(case != left_out) & (truth == kind) for kind in (0, 1)]
        values = [of_row(score[row, kept[0][row]], score[row, kept[1][row]]) for row in range(6)]
        return np.diff(np.reshape(values, (3, 2)))[:, 0]

    without = np.array([changes(one) for one in np.unique(case)])
    covariance = np.cov(without.T, ddof=0) * (len(without) - 1)
    shared, spread = max(covariance[~np.eye(3, dtype=bool)].mean(), 0), changes(0).var(ddof=1) / 3
    settings = {"yes_from": 0.7, "options": {"min_specificity": 0.7}}
    found = compared(frame, measure, **settings)
    assert (found["estimate"], found["se"] ** 2) == approx((changes(0).mean(), spread + shared))
    assert compared(frame, measure, "readers", **settings)["se"] ** 2 == approx(covariance.mean(), rel=1e-3)


def test_scores_and_ratings_of_the_same_order_agree(franken):
    frame = pd.read_csv(franken)
    stretched = frame.assign(rating=np.exp(frame["rating"] / 3) + frame["reader"] / 7)
    assert dp.read(stretched).scores is not None
    for fixed in (None, "readers"):
        assert compared(stretched, fixed=fixed)["p"] == approx(compared(frame, fixed=fixed)["p"])


def test_each_reader_s_own_scale_does_not_matter(random):
    frame = simulated(random, 4, 400)
    own = frame.assign(rating=frame["rating"] * 3.0 ** frame["reader"] + 10 * frame["reader"])
    assert compared(own, "a_z")["p"] == approx(compared(frame, "a_z")["p"])
    found = dp.measures(own, ["reader", "treatment"])
    assert found["a_z"] == approx(found["auc"], abs=0.012)


def test_a_falling_score_is_cut_in_its_own_numbers(random):
    frame = simulated(random, 2, 50)
    falling = dp.read(frame.assign(rating=-frame["rating"]), scale="descending")
    expected, found = dp.measures(frame, yes_from=0.5), dp.measures(falling, yes_from=-0.5)
    assert (found["hit_rate"], found["auc"]) == (expected["hit_rate"], expected["auc"])
    assert falling.account.bins == approx([-cut for cut in expected.data.account.bins[::-1]])


def test_a_model_says_how_it_bins_scores(random):
    frame = simulated(random, 1, 300)
    found, binned = dp.fit("uvsd", frame), dp.fit("uvsd", dp.read(frame, bins=7))
    assert found.to_frame()["d"].tolist() == binned.to_frame()["d"].tolist()
    assert "7 bins, cut at" in " ".join(str(found).split())
    with pytest.raises(dp.InputError, match="even"):
        dp.fit("metad", frame)


def test_saved_scores_can_still_be_compared(random, tmp_path):
    found = dp.measures(simulated(random, 3, 60), "treatment", yes_from=1, options={"min_sensitivity": 0.5})
    found.save(tmp_path / "scores.dprime")
    names = ["partial_auc", "specificity"]
    assert dp.load(tmp_path / "scores.dprime").contrast(names).pairs.equals(found.contrast(names).pairs)


def test_fixed_observers_without_items_have_the_errors_of_their_trials():
    counts = {"hits": [80, 70, 60, 66], "misses": [20, 30, 40, 34], "fa": 25, "cr": 75}
    found = dp.measures({"observer": [1, 1, 2, 2], "dose": list("abab"), **counts}, ["observer", "dose"])
    se = found.contrast("dprime", fixed="participants").pairs["se"][0]
    assert se == approx(np.linalg.norm(found["dprime_se"]) / 2, rel=0.02)


def test_the_effects_of_cases_do_not_pass_for_a_treatment_s(random):
    frames = [simulated(random, 8, 40) for _ in range(40)]
    assert sum(compared(frame)["p"] < 0.05 for frame in frames) <= 5
    assert sum(compared(frame, fixed="cases")["p"] < 0.05 for frame in frames) > 5


def test_the_benchmark_runs():
    assert (readers.run(((2, 80),))["seconds"] > 0).sum() == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--contrast sensitivity", "needs a cut. Pass --yes-from"),
        ("--contrast partial_auc", "--option min_specificity=0.8"),
        ("--option min_specificity=80", "from 0 to below 1"),
        ("--option min_specificity=0.8 --option min_sensitivity=0.8", "not both"),
        ("--contrast auc --fixed raeders", 'Did you mean "readers"'),
        ("--contrast auc --fixed cases --where reader=1", "nothing random"),
        ("--fixed readers", "--contrast"),
        ("--yes-from 70", "between"),
        ("--yes-from high", "between"),
    ],
)
def test_bad_requests(cli, random, tmp_path, options, message):
    simulated(random, 2, 40).rename(columns={"rating": "score"}).to_csv(tmp_path / "s.csv", index=False)
    outcome = cli("measures", tmp_path / "s.csv", "--by", "treatment", *options.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
