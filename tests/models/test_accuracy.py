"""Tails and quadrature against mpmath and SciPy."""

import itertools
import math

import mpmath as mp
import numpy as np
import pytest
from pytest import approx
from scipy import integrate, special, stats

from dprime.models.registry import get_model

CDF = {
    "normal": mp.ncdf,
    "logistic": lambda x: 1 / (1 + mp.exp(-x)),
    "gumbel_min": lambda x: -mp.expm1(-mp.exp(x)),
    "gumbel_max": lambda x: mp.exp(-mp.exp(-x)),
}
MIRROR = {"normal": "normal", "logistic": "logistic", "gumbel_min": "gumbel_max", "gumbel_max": "gumbel_min"}
SCIPY = {
    "normal": stats.norm,
    "logistic": stats.logistic,
    "gumbel_min": stats.gumbel_l,
    "gumbel_max": stats.gumbel_r,
}


def exact_ratings(dist, thresholds, location=0):
    def between(a, b):
        cdf, a, b = (CDF[MIRROR[dist]], -b, -a) if a > 0 else (CDF[dist], a, b)
        return (1 if b == mp.inf else cdf(b)) - (0 if a == -mp.inf else cdf(a))

    edges = [-mp.inf, *(mp.mpf(t) - location for t in thresholds), mp.inf]
    return [between(a, b) for a, b in itertools.pairwise(edges)]


@pytest.mark.parametrize("dist", CDF)
def test_log_probabilities_far_in_the_tails(dist):
    thresholds = [-55, -30.01, -30, -8, 0.5, 8, 30, 30.01, 55]
    found = get_model("evsd", dist=dist).log_probabilities(d=2, thresholds=thresholds)
    with mp.workdps(50):
        exact = [[float(mp.log(p)) for p in exact_ratings(dist, thresholds, d)] for d in (0, 2)]
    assert found == approx(np.array(exact), rel=1e-11)


def test_relatives_keep_their_tails():
    thresholds = [-40, -30, 0.5, 30, 40]
    with mp.workdps(50):
        noise, signal = (np.array(exact_ratings("normal", thresholds, d)) for d in (0, 2))
        exact = {
            "mixture": 0.75 * signal + 0.25 * noise,
            "dpsd": 0.75 * signal + np.eye(6)[5] / 4,
            "metad": signal,
        }
        exact = {name: [float(mp.log(p)) for p in ps] for name, ps in exact.items()}
    for name, more in {"mixture": {"attention": 0.75}, "dpsd": {"Ro": 0.25}, "metad": {"mratio": 1}}.items():
        found = get_model(name).log_probabilities(d=2, thresholds=thresholds, **more)[1]
        assert found == approx(exact[name], rel=1e-11)


@pytest.mark.parametrize("dist", CDF)
@pytest.mark.parametrize("d", [-8, 8])
def test_forced_choice_in_the_tails(dist, d):
    cdf = CDF[dist]
    with mp.workdps(25):

        def rare(z):
            density = float(SCIPY[dist].pdf(float(z)))
            return density * (cdf(z + d) ** 3 if d < 0 else 1 - cdf(z + d) ** 3) if density else 0

        exact = float(
            mp.log(
                mp.quad(rare, [-40, -16, *range(-10, 11, 2), 16, 40], method="gauss-legendre", maxdegree=3)
            )
        )
    found = get_model("sdt_mafc", m=4, dist=dist).log_probabilities(d=d)
    assert found[int(d > 0)] == approx(exact, abs=1e-8)


def log_ranks(dist, m, d, s):
    z, step = np.linspace(-90, 70, 16001, retstep=True)
    x, f = np.clip(d * math.sqrt((1 + s * s) / 2) + s * z, -600, 600), SCIPY[dist]
    own, wins, loses = f.logpdf(z), f.logcdf(x), f.logsf(x)
    sums = [special.logsumexp(own + (m - 1 - k) * wins + k * loses) for k in range(m)]
    return np.log([math.comb(m - 1, k) * step for k in range(m)]) + sums


@pytest.mark.parametrize("dist", CDF)
@pytest.mark.parametrize("m", [2, 4, 8])
def test_ranking_against_a_fine_grid(dist, m):
    model = get_model("sdt_ranking", m=m, dist=dist)
    d, s = np.array([(1, 1.5), (8, 1), (-8, 1), (2, 0.3), (2, 3), (1, 10), (30, 1)]).T
    errors = np.abs(
        model.log_probabilities(d=d, sdratio=s)
        - [log_ranks(dist, m, *pair) for pair in zip(d, s, strict=True)]
    )
    assert errors[:-1].max() < 1e-6
    assert errors[-1].max() < 0.05
    assert model.log_probabilities(d=3) == approx(log_ranks(dist, m, 3, 1), abs=1e-8)


@pytest.mark.parametrize(("dist", "m"), [("normal", 2), ("normal", 3), ("normal", 100), ("logistic", 37)])
def test_forced_choice_for_any_number_of_alternatives(dist, m):
    found = get_model("sdt_mafc", m=m, dist=dist).probabilities(d=[0, 2.5])
    correct = np.array([1 / m, math.exp(log_ranks(dist, m, 2.5, 1)[0])])
    assert found == approx(np.column_stack([correct, 1 - correct]), rel=1e-7)


@pytest.mark.parametrize(("sigmar", "rho"), [(0, 0), (0.6, 0.5), (-0.5, -0.7)])
def test_remember_know_guess_against_integration_over_recollection(sigmar, rho):
    thresholds, rcrit, kcrit, spread, r = [-0.4, 0.3, 1.1, 2.5], 0.9, 0.6, math.exp(sigmar), math.tanh(rho)

    def probability(lower, upper, recollection, familiarity):
        def given(y):
            mean, sd = 0.8 + r * (y - 1.2) / spread, math.sqrt(1 - r * r)
            a, b = max(lower - y, familiarity[0]), min(upper - y, familiarity[1])
            inside = max(special.ndtr((b - mean) / sd) - special.ndtr((a - mean) / sd), 0)
            return inside * math.exp(-(((y - 1.2) / spread) ** 2) / 2) / spread / math.sqrt(2 * math.pi)

        corners = [t - kcrit for t in thresholds]
        return integrate.quad(given, *recollection, points=corners, epsabs=1e-12)[0]

    regions = [((-20, rcrit), (-50, kcrit)), ((-20, rcrit), (kcrit, 50)), ((rcrit, 20), (-50, 50))]
    expected = [
        probability(*edges, *region)
        for region in regions
        for edges in itertools.pairwise([*thresholds[1:], 50])
    ]
    values = {
        "dfam": 0.8,
        "drec": 1.2,
        "sigmar": sigmar,
        "rho": rho,
        "rcrit": rcrit,
        "thresholds": thresholds,
    }
    model = get_model("sdt_cdp", n_new=2, n_old=3)
    assert model.probabilities(kcrit=kcrit, **values)[-9:] == approx(expected, abs=1e-10)
    guess, know, remember = np.reshape(expected, (3, 3))
    assert model.probabilities(**values)[-6:] == approx([*guess + know, *remember], abs=1e-10)
