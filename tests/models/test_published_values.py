"""Values published by others or printed by bmm, and values computed independently with SciPy."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from dprime.errors import InputError
from dprime.models.densities import dsdt_rating, dsdt_yn, rsdt_rating, rsdt_yn
from dprime.models.registry import get_model
from dprime.models.sdt import sdt_rating, sdt_yn

T = [-1.11, -0.19, 0.5, 1.19, 2.11]
CUTS = [0.25, 0.75, 1.25]


def test_parsimonious_thresholds():
    assert sdt_rating(6).thresholds(criterion=0.5, spacing=0) == approx(T, abs=0.005)


def test_thresholds_as_log_distances():
    found = sdt_rating(threshold_type="log_distance").parameters_for(T)
    assert list(found.values()) == approx([0.5, -0.083, -0.371, -0.371, -0.083], abs=5e-4)


def test_log_ratio_thresholds():
    deltas = {f"delta{j}": value for j, value in enumerate([0.1, -0.2, -0.3, 0.4, 0.2], 1)}
    expected = [-1.147260, -0.476940, 0.129591, 0.870409, 1.975580, 3.325439]
    model = sdt_rating(7, threshold_type="log_ratio")
    assert model.thresholds(criterion=0.5, **deltas) == approx(expected, abs=5e-7)


def test_softmax_thresholds():
    found = sdt_rating(5, threshold_type="softmax").thresholds(
        criterion=0.5, spacing=-0.2, delta1=0.3, delta2=-0.4
    )
    assert found == approx([-0.870359, 0.227428, 0.772572, 1.585833], abs=5e-7)


def test_rating_probabilities():
    assert sdt_rating().probabilities(d=1, thresholds=T)[:, 5] == approx([0.02, 0.13], abs=0.005)
    assert sdt_rating(dist="logistic").probabilities(d=1, thresholds=T)[0, 5] == approx(0.11, abs=0.005)
    assert sdt_rating().probabilities(d=1, sdratio=2, thresholds=T)[1, [0, 5]] == approx(
        [0.09, 0.4], abs=0.005
    )
    assert sdt_rating().mean_rating(d=1, thresholds=T) == approx([2.88484, 4.11516], abs=5e-6)


@pytest.mark.parametrize(
    ("dist", "ends"),
    [
        ("normal", [0.055936, 0.288822]),
        ("logistic", [0.169407, 0.364281]),
        ("gumbel_min", [0.184504, 0.174622]),
        ("gumbel_max", [0.007425, 0.436181]),
    ],
)
def test_outer_ratings_under_unequal_variances(dist, ends):
    signal = sdt_rating(dist=dist).probabilities(d=1, sdratio=1.5, thresholds=T)[1]
    assert signal[[0, 5]] == approx(ends, abs=5e-7)


@pytest.mark.parametrize(
    ("counts", "more", "density"),
    [
        ([5, 15, 25, 55], {}, 4.384333e-05),
        ([5, 15, 25, 55], {"metad": 1}, 6.662953e-05),
        ([2, 8, 20, 70], {"Ro": 0.3}, 3.023007e-05),
    ],
)
def test_rating_densities(counts, more, density):
    assert dsdt_rating(counts, 1, 1.5, CUTS, **more) == approx(density, rel=3e-7, abs=0)
    assert dsdt_rating(counts, 1, 1.5, CUTS, log=True, **more) == approx(math.log(density), abs=3e-7)


def test_versions_of_sdt_rating_follow_bmm():
    metad = sdt_rating(version="metad").density([5, 15, 25, 55], 1, d=1.5, mratio=1 / 1.5, thresholds=CUTS)
    dual = sdt_rating(version="dpsdt").density([2, 8, 20, 70], 1, d=1.5, Ro=0.3, thresholds=CUTS)
    assert [metad, dual] == approx([6.662953e-05, 3.023007e-05], rel=3e-7, abs=0)


def test_yes_no_densities():
    assert dsdt_yn(1, 1, 1, 1, criterion=0.5, sdratio=2, log=True) == approx(-0.3487098948, abs=1e-10)
    assert dsdt_yn(1, 1, 1, 1, bias=1, sdratio=2.46, log=True) == approx(-0.7131761353, abs=1e-10)
    rates = stats.norm.sf([0.4, 0.4 - 1.2])
    assert dsdt_yn([3, 15], 20, [0, 1], 1.2, 0.4) == approx(stats.binom.pmf([3, 15], 20, rates))


@pytest.mark.parametrize(
    ("dist", "correct"),
    [
        ("normal", math.exp(-0.3540174768)),
        ("logistic", 0.512850),
        ("gumbel_min", 0.684598),
        ("gumbel_max", 0.599021),
    ],
)
def test_forced_choice(dist, correct):
    found = get_model("sdt_mafc", m=4, dist=dist).probabilities(d=1.5)
    assert found == approx([correct, 1 - correct], abs=1e-10 if dist == "normal" else 5e-7)


def test_ranking():
    assert get_model("sdt_ranking", m=4).density([40, 30, 20, 10], d=1) == approx(
        4.929360e-06, rel=2e-7, abs=0
    )
    unequal = get_model("sdt_ranking", m=4, dist="normal").probabilities(d=1, sdratio=1.5)
    assert unequal == approx([0.602068, 0.179074, 0.116397, 0.102461], abs=5e-7)


def test_remember_know():
    model = get_model("sdt_cdp", n_new=1, n_old=3)
    found = model.density(
        [40, 5, 12, 30, 10, 18, 60], 1, dfam=0.8, drec=1, thresholds=[-0.5, 0.3, 1], rcrit=0.7
    )
    assert found == approx(1.870555e-27, rel=3e-7, abs=0)


@pytest.mark.parametrize(
    ("name", "values", "false_alarm", "hit"),
    [
        ("binomial", {"p_hit": 0.7, "p_fa": 0.2}, 0.2, 0.7),
        ("1ht", {"d": 0.375, "g": 0.6}, 0.6, 0.75),
        ("2ht", {"d": 0.5, "g": 0.6}, 0.3, 0.8),
        ("ght", {"ds": 0.5, "dn": 0.25, "g": 0.4}, 0.3, 0.7),
        ("luce", {"ps": 0.8, "pn": 0.2, "b": -0.5}, 0.1, 0.4),
        ("luce", {"ps": 0.8, "pn": 0.2, "b": 0.5}, 0.6, 0.9),
    ],
)
def test_threshold_models(name, values, false_alarm, hit):
    assert get_model(name).probabilities(**values)[:, 1] == approx([false_alarm, hit])


def test_threshold_model_on_ratings():
    found = get_model("ght").probabilities(ds=0.5, dn=0.2, g=0.4, sure1=0.9, guess_yes1=0.75, guess_no1=0.5)
    guesses = np.array([0.3, 0.3, 0.3, 0.1])
    assert found[0] == approx(0.2 * np.array([0.9, 0.1, 0, 0]) + 0.8 * guesses)
    assert found[1] == approx(0.5 * np.array([0, 0, 0.1, 0.9]) + 0.5 * guesses)


def test_mixture_and_recollection_of_new_items():
    def ratings(location):
        return np.diff(stats.norm.cdf([-np.inf, *T, np.inf], location))

    mixed = get_model("mixture").probabilities(d=2, attention=0.7, d_unattended=0.4, thresholds=T)
    assert mixed[1] == approx(0.7 * ratings(2) + 0.3 * ratings(0.4))
    dual = get_model("dpsd").probabilities(d=1, Ro=0.3, Rn=0.2, thresholds=T)
    assert dual[0] == approx(0.8 * ratings(0) + 0.2 * np.eye(6)[0])


@pytest.mark.parametrize("convention", ["relative", "absolute"])
def test_metad_by_its_definition(convention):
    d, mratio, s = 1.4, 0.6, 1.3
    first = d * math.sqrt((1 + s * s) / 2)
    second = first * mratio
    middle = second / 2 + (T[2] - first / 2) * (mratio if convention == "relative" else 1)
    edges = np.array([-np.inf, *T, np.inf]) - T[2] + middle
    expected = []
    for one, two, scale in ((0, 0, 1), (first, second, s)):
        no, shares = stats.norm.cdf(T[2], one, scale), np.diff(stats.norm.cdf(edges, two, scale))
        expected.append([*no * shares[:3] / shares[:3].sum(), *(1 - no) * shares[3:] / shares[3:].sum()])
    model = get_model("metad", metad_criterion=convention)
    assert model.probabilities(d=d, mratio=mratio, sdratio=s, thresholds=T) == approx(np.array(expected))


def test_metad_without_first_order_sensitivity():
    near_zero = dsdt_rating([5, 15, 25, 55], 1, 1e-9, CUTS, metad=1)
    assert dsdt_rating([5, 15, 25, 55], 1, 0, CUTS, metad=1) == approx(near_zero, rel=1e-6, abs=0)


def test_closed_form_estimates():
    tables = [[[20, 30], [25, 75]], [[20, 30], [30, 20]]]
    estimates = get_model("1ht").closed_form(tables)
    assert (estimates["d"], estimates["g"]) == (approx([0.375, 0]), approx([0.6, 0.5]))
    assert get_model("binomial").closed_form(tables[0]) == approx({"p_hit": 0.75, "p_fa": 0.6})
    assert get_model("1ht").density(tables[0], log=True, d=0.375, g=0.6) == approx(-4.554816, abs=1e-6)


def test_four_counts_in_a_row_mean_what_they_mean_to_fit():
    outcomes, model = [75, 25, 30, 20], get_model("1ht")
    assert model.closed_form(outcomes) == approx({"d": 0.375, "g": 0.6})
    assert model.density(outcomes, log=True, d=0.375, g=0.6) == approx(-4.554816, abs=1e-6)
    assert get_model("evsd").density(outcomes, log=True, d=0.421143, criterion=-0.253347) == approx(-4.554816)
    for ratings in ({"thresholds": [0, 1, 2]}, {"criterion": 1, "delta1": 0, "delta2": 0}):
        with pytest.raises(InputError, match="this model needs"):  # one class's ratings, without `stimulus`
            get_model("evsd").density(outcomes, d=1, **ratings)


def test_draws_are_seeded_and_follow_the_probabilities():
    counts = rsdt_rating(400, 100, 1, 1, T, sdratio=1.5, seed=1)
    assert counts.shape == (400, 6) and (counts.sum(axis=1) == 100).all()
    assert (counts == rsdt_rating(400, 100, 1, 1, T, sdratio=1.5, seed=1)).all()
    expected = 40_000 * sdt_rating().probabilities(d=1, sdratio=1.5, thresholds=T)[1]
    assert stats.chisquare(counts.sum(axis=0), expected).pvalue > 0.001


def test_draws_broadcast():
    assert rsdt_yn(4, [10, 20, 30, 40], [0, 1, 1, 0], 80, bias=0, seed=0).tolist() == [0, 20, 30, 0]
    tables = sdt_yn().random(3, [10, 20], d=[0, 1, 2], criterion=0.5, seed=0)
    assert tables.sum(axis=-1).tolist() == [[10, 20]] * 3
    assert sdt_yn().random(None, 10, d=np.zeros((5, 4)), criterion=0).shape == (5, 4, 2, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dsdt_yn(3, 10, 1, 1), "either criterion or bias"),
        (lambda: dsdt_yn(3, 10, 1, 1, 0.5, 0), "either criterion or bias"),
        (lambda: dsdt_yn(11, 10, 1, 1, 0.5), "cannot exceed"),
        (lambda: dsdt_yn(3, 10, 2, 1, 0.5), "0 for noise"),
        (lambda: dsdt_yn(3, 10, 1, 1, 0.5, sdratio=0), "above 0"),
        (lambda: dsdt_rating([1, 2, 3], 1, 1, CUTS), "has 2 thresholds, but 3"),
        (lambda: dsdt_rating([1, 2, 3, 4], 1, 1, CUTS[::-1]), "rising order"),
        (lambda: dsdt_rating([1, 2, 3, 4.5], 1, 1, CUTS), "whole"),
        (lambda: dsdt_rating([1, 2, 3, 4], 1, 1, CUTS, metad=1, Ro=0.2), "not both"),
        (lambda: dsdt_rating([1, 2, 3, 4], 1, 1, CUTS, dist="gauss"), 'no dist "gauss"'),
        (lambda: rsdt_yn(3, 10, 1, [1, 2], 0.5), "do not broadcast"),
        (lambda: sdt_rating().probabilities(d=1, criterion=0, spacing=0), "needs n_ratings"),
        (lambda: sdt_rating().probabilities(d=1, criterion=0, thresholds=T), "either thresholds or"),
        (lambda: sdt_yn().probabilities(d=1), "needs a value for criterion"),
        (lambda: get_model("evsd").probabilities(d=1, critrion=0), 'Did you mean "criterion"'),
        (lambda: get_model("sdt_mafc").probabilities(d=1), r"sdt_mafc\(m=4\)"),
        (lambda: get_model("sdt_mafc", m=1), "from 2 to 100"),
        (lambda: get_model("metad", n_ratings=5).definition, "even number"),
        (lambda: get_model("2ht", n_ratings=5).definition, "even number"),
        (lambda: get_model("uvds"), 'Did you mean "uvsd"'),
        (lambda: get_model("absent.eqn"), "no model file"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()
