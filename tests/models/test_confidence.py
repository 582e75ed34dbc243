"""The theories of confidence: check values, their definitions by simulation, and statConfR's maxima."""

import mpmath as mp
import numpy as np
import pytest
from pytest import approx

import dprime as dp
from benchmarks.confidence import metacognition_study
from dprime.errors import InputError
from dprime.inference.bayes.problem import bayes_problem
from dprime.inference.setup import set_up
from dprime.output.figures import kinds

OWN = {
    "gn": {"sigma": 0.7},
    "wev": {"sigma": 0.7, "w": 0.3},
    "pda": {"a": 0.7},
    "ig": {"m": 0.7},
    "rce": {},
    "logn": {"sigma": 0.7},
}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gn", [0.09309, 0.19807, 0.30217, 0.40667]),
        ("wev", [0.13595, 0.15521, 0.25914, 0.44970]),
        ("pda", [0.05155, 0.23961, 0.17703, 0.53181]),
        ("ig", [0.02696, 0.26420, 0.48386, 0.22498]),
        ("rce", [0.10097, 0.19019, 0.36568, 0.34316]),
        ("logn", [0.09612, 0.19504, 0.28028, 0.42856]),
    ],
)
def test_check_values(name, expected):
    """Our thresholds are measured from the noise, which lies d/2 below the midpoint."""
    found = dp.get_model(name).probabilities(d=1.5, thresholds=np.add([-0.8, 0.2, 1], 0.75), **OWN[name])
    assert found[1] == approx(expected, abs=6e-6)


@pytest.mark.parametrize("name", OWN)
@pytest.mark.parametrize("stimulus", [-1, 1])
def test_trials_drawn_from_the_definition(name, stimulus):
    """Where the theory allows it, a threshold of "no" lies beyond the criterion."""
    rng, n, d, c = np.random.default_rng(1), 200_000, 1.2, -0.3
    left, right = rng.normal([[d / 2 * (stimulus < 0)], [d / 2 * (stimulus > 0)]], 0.5**0.5, (2, n))
    x, noise = right - left, rng.normal(size=n)
    answer = np.where(x > c, 1, -1)
    y = {
        "gn": x + 0.7 * noise,
        "wev": 0.7 * x + 0.3 * d * answer + 0.7 * noise,
        "pda": x + stimulus * d * 0.7 / 2 + 0.7**0.5 * noise,
        "ig": stimulus * d * 0.7 / 2 + noise,
        "rce": np.where(answer > 0, right, -left),
        "logn": c + (x - c) / np.exp(0.7 * noise - 0.7**2 / 2),
    }[name]
    near, placed = -0.4, {"first_no": -0.4, "first_yes": 0.5}
    if name == "logn":
        near, placed = 0.4, {"delta2": np.log(0.4), "delta3": np.log(0.5)}
    rating = np.where(
        answer > 0, 3 + np.digitize(y, [c + 0.5, c + 1.5]), np.digitize(y, [c - near - 1, c - near])
    )
    found = dp.get_model(name, n_ratings=6).probabilities(
        d=d, bias=c, delta1=0, delta4=0, **placed, **OWN[name]
    )
    assert found[int(stimulus > 0)] == approx(np.bincount(rating) / n, abs=0.004)


@pytest.mark.parametrize(
    ("name", "values"),
    [("gn", {"sigma": 0}), ("wev", {"sigma": 0, "w": 0}), ("pda", {"a": 0}), ("logn", {"sigma": 0})],
)
def test_without_noise_they_are_the_standard_model(name, values):
    common = {"d": 1.3, "thresholds": [-4, -0.2, 0.5, 1.1, 7]}
    found = dp.get_model(name).probabilities(**common, **values)
    assert found == approx(dp.evsd().probabilities(**common), rel=1e-9, abs=0)


@pytest.mark.parametrize("sigma", [0.1, 1, 3])
def test_lognormal_noise_against_mpmath(sigma):
    def beyond(mean):
        def given(z):
            return mp.npdf(z) * mp.ncdf(mean - min(2 * mp.exp(sigma * z - sigma**2 / 2), 100))

        return float(mp.quad(given, np.linspace(-9, 9, 37), method="gauss-legendre", maxdegree=3))

    found = dp.get_model("logn").probabilities(d=5, sigma=sigma, thresholds=[0, 2, 4])[:, -1]
    assert found == approx([beyond(-2), beyond(3)], abs=1e-9)


def test_parameters_for_thresholds():
    found = dp.get_model("wev").parameters_for([-1, 0, 0.7, 1.5, 3.5], d=1)
    assert found == approx({"bias": 0.2, "delta1": 0, "first_no": 0.7, "first_yes": 0.8, "delta4": np.log(2)})


def test_an_odd_scale_is_refused():
    with pytest.raises(InputError, match="even number of ratings"):
        dp.fit("wev", dp.from_counts(noise=[30, 20, 9, 6, 4], signal=[5, 9, 12, 20, 30]))


def test_naming_the_criterion_measures_it_from_the_noise():
    model, others = dp.get_model("ig", n_ratings=4), {"d": 1, "m": 1, "first_no": 1, "first_yes": 0.2}
    assert model.probabilities(criterion=0.7, **others) == approx(model.probabilities(bias=0.2, **others))


@pytest.fixture
def first_observer(shared_data):
    return dp.read(shared_data / "hellmann2023_confidence_trials.csv", signal=90, where="participant=1")


@pytest.mark.parametrize(
    ("name", "options", "least", "estimates"),
    [
        ("evsd", {}, 2687.988, {}),
        ("metad", {}, 2686.661, {}),
        ("metad", {"metad_criterion": "absolute"}, 2685.659, {}),
        ("gn", {}, 2686.220, {"sigma": 0.542}),
        (
            "wev",
            {},
            2586.801,
            {"d": [0.222, 0.62, 1.09, 3.51, 4.132], "bias": -0.302, "sigma": 1.06, "w": 0.575},
        ),
        ("pda", {}, 2687.988, {"a": 0}),
        ("ig", {}, 2700.662, {"m": 0.824}),
        ("rce", {}, 2591.094, {"d": [0.141, 0.582, 1.072, 3.447, 4.029]}),
        ("logn", {}, 2675.974, {"sigma": 0.372}),
    ],
)
def test_reference_maxima(first_observer, name, options, least, estimates):
    """Each is at or a little beyond where statConfR stops."""
    fits = dp.fit(dp.get_model(name, **options), first_observer, strength_by="soa_ms")
    assert -fits.kernel[0] == approx(least, abs=6e-4)
    assert fits.status == ("boundary" if name == "pda" else "ok",)
    names = np.array([name.partition("[")[0] for name in fits.estimates.names])
    for parameter, values in estimates.items():
        assert fits.estimates.value[0, names == parameter] == approx(values, abs=6e-4)


@pytest.mark.parametrize("name", ["gn", "logn"])
def test_confidence_that_is_better_than_the_answer_has_a_noise_of_zero(name):
    counts = dp.metad(6).random(None, 500, seed=1, d=1.2, mratio=1.6, thresholds=[-0.6, 0, 0.6, 1.2, 1.8])
    fits = dp.fit(name, dp.from_counts(noise=counts[0], signal=counts[1]))
    row = fits.to_frame().iloc[0]
    assert fits.status == ("boundary",) and row["sigma"] == 0 < row["sigma_upper"] < 0.5


def test_the_advice_for_correlated_m_ratios_serves_four_tasks_on_eleven_points():
    data = metacognition_study(ratings=22, tasks=4, participants=6, rho=0.5, seed=1)
    formula = "mratio ~ 0 + task + (0 + task | participant)"
    specification, data = set_up("metad", data, formula, (), pool=False, hierarchical=True)
    assert sorted(
        len(factor.parameters) for factor in bayes_problem(specification, data).hierarchy.factors
    ) == [22, 26]


def test_one_strength_cannot_identify_the_weight_of_visibility():
    data = dp.from_counts(noise=[50, 40, 30, 20, 12, 6], signal=[7, 13, 22, 28, 41, 47])
    assert dp.fit("wev", data).status == ("not_identified",)


def test_the_figure_shows_the_mean_confidence_of_the_trials_and_of_each_model(first_observer):
    trials = first_observer.rows.assign(count=first_observer.count, category=first_observer.category)
    trials["sure"] = (trials["category"] % 10 - 4.5).abs() + 0.5
    trials["right"] = first_observer.task.is_right(trials["category"])
    means = trials.groupby(["right", "soa_ms"], observed=True).apply(
        lambda own: np.average(own["sure"], weights=own["count"]), include_groups=False
    )
    comparison = dp.compare(["evsd", "wev"], first_observer, strength_by="soa_ms")
    figures = first_observer.plot("confidence", by="soa_ms"), comparison["wev"].plot("confidence")
    standard, weighted = comparison.plot("confidence").axes
    for axes in (*(figure.axes[0] for figure in figures), standard, weighted):
        right, wrong = (line.get_ydata() for line in axes.lines if line.get_marker() in ("o", "s"))
        assert (right, wrong) == (approx(means[True].to_numpy()), approx(means[False].to_numpy()))
    # Confidence in errors falls with strength under the standard model, and rises where visibility counts.
    assert standard.lines[-1].get_ydata()[-1] < standard.lines[-1].get_ydata()[0]
    assert weighted.lines[-1].get_ydata()[-1] > weighted.lines[-1].get_ydata()[0] + 1
    assert [kinds(result)[0] for result in (first_observer, comparison, comparison["wev"])] == ["roc"] * 3
    assert "confidence" not in kinds(dp.read(dp.example()))


def test_strengths_make_them_the_usual_rivals(first_observer):
    comparison = dp.compare(data=first_observer, strength_by="soa_ms")
    assert comparison.names == ("evsd", "metad", "metad; metad_criterion = absolute", *OWN)
    assert [fits.n_parameters[0] for fits in comparison.fits] == [14, 15, 15, 15, 16, 15, 15, 14, 15]
    nested = {(test.smaller, test.larger): test.on_bound for test in comparison.tests}
    assert [nested["evsd", name] for name in ("gn", "pda", "logn")] == [("sigma",), ("a",), ("sigma",)]
    assert nested["gn", "wev"] == ("w",)
