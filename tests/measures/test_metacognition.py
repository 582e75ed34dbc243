"""Meta-I, and meta-d′ for each answer."""

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, optimize, special, stats

import dprime as dp
from dprime.tasks.measures.areas import confidence_counts
from dprime.tasks.measures.information import ideal_meta_i, meta_i

NOISE, SIGNAL = [52, 32, 35, 37, 26, 12, 4, 2], [2, 5, 15, 22, 33, 38, 40, 45]


def measured(noise=NOISE, signal=SIGNAL, **options):
    return dp.measures(dp.from_counts(noise=noise, signal=signal), **options).to_frame().iloc[0]


def test_meta_i_of_a_public_observer(shared_data):
    where = ["participant=1", "soa_ms=33.3"]
    data = dp.read(shared_data / "hellmann2023_confidence_trials.csv", signal=90, where=where)
    assert dp.measures(data)["meta_i"] == approx(0.03124, abs=6e-6)


def test_confidence_that_tells_everything_or_nothing():
    perfect, blind = measured([75, 0, 25, 0], [0, 25, 0, 75]), measured([45, 30, 10, 15], [15, 10, 30, 45])
    assert (perfect["meta_i"], perfect["meta_i_r2"]) == approx((stats.entropy([1, 3], base=2), 1))
    assert perfect["meta_i_r1"] == approx(perfect["meta_i"] / ideal_meta_i(np.array([1.34898]))[0], rel=1e-5)
    assert blind["meta_i"] == approx(0, abs=1e-12)
    flawless = measured([75, 25, 0, 0], [0, 0, 25, 75])
    assert np.isnan(flawless["meta_i"]) and "Meta-I needs" in flawless["notes"]


@pytest.mark.parametrize("d", [0.1, 1.5, 6])
def test_the_ideal_observer(d):
    """The mutual information between being right and the distance from the criterion."""

    def information(x):
        joint, shares = stats.norm.pdf(x, [d / 2, -d / 2]), special.ndtr([d / 2, -d / 2])
        return special.rel_entr(joint, joint.sum() * shares).sum() / np.log(2)

    assert ideal_meta_i(np.array([d, -d])) == approx(integrate.quad(information, 0, 15)[0], abs=1e-9)


def test_the_error_of_meta_i_is_its_spread():
    rng = np.random.default_rng(1)
    tables = [rng.multinomial(2000, np.divide(counts, 200), 400) for counts in (NOISE, SIGNAL)]
    values = meta_i(np.stack(confidence_counts(*tables), axis=1), np.ones(400)).values
    assert values["meta_i_se"].mean() == approx(values["meta_i"].std(), rel=0.12)


@pytest.mark.parametrize("convention", ["relative", "absolute"])
@pytest.mark.parametrize(("answer", "side"), [("no", -1), ("yes", 1)])
def test_each_answer_against_its_own_likelihood(answer, side, convention):
    found = measured(metad_criterion=convention)
    counts = np.array([NOISE, SIGNAL])[:, ::side][:, 4:]

    def loss(x):
        criterion = found["c"] * (x[0] / found["dprime"] if convention == "relative" else 1)
        edges = side * criterion + np.r_[0, np.exp(x[1:]).cumsum(), np.inf]
        beyond = special.ndtr(side * x[0] * np.array([[-0.5], [0.5]]) - edges)
        return -(counts * np.log(-np.diff(beyond) / beyond[:, :1])).sum()

    best = optimize.minimize(loss, [1, -1, -1, -1], tol=1e-9)
    steps = 1e-3 * np.eye(4)
    bend = [
        [
            loss(best.x + a + b) + loss(best.x - a - b) - loss(best.x + a - b) - loss(best.x - a + b)
            for a in steps
        ]
        for b in steps
    ]
    assert found[f"metad_{answer}"] == approx(best.x[0], abs=1e-4)
    assert found[f"metad_{answer}_se"] == approx(np.linalg.inv(np.divide(bend, 4e-6))[0, 0] ** 0.5, rel=0.1)


def test_an_answer_without_errors_has_no_meta_d_of_its_own():
    found = measured([60, 40, 30, 0, 0, 0], [5, 10, 25, 30, 30, 40])
    assert np.isnan(found["metad_yes"]) and np.isfinite(found["metad_no"])
    assert 'The answers "yes"' in found["notes"]


def test_two_intervals_scale_both_answers():
    plain, halved = measured(), measured(alternatives=2)
    for name in ("metad_no", "metad_yes_se", "metad_yes_upper"):
        assert halved[name] == approx(plain[name] / np.sqrt(2))
    assert halved["meta_i_r1"] == plain["meta_i_r1"]
