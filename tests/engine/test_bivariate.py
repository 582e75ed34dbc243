"""The bivariate normal probability against mpmath, and the loops that compute it."""

import math

import mpmath as mp
import numpy as np
import pytest
from numpy.polynomial.legendre import leggauss
from pytest import approx

from dprime.engine.bivariate import quadrants
from dprime.engine.calculus import gradient, jacobian, weighted_sum, without_loops
from dprime.engine.distributions import NORMAL
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import ONE, ZERO, Rule, exp, sqrt, symbols
from dprime.engine.kernels import KernelSpec, compile_kernel
from dprime.engine.loops import call_kernel
from dprime.engine.planes import evaluate_planes
from dprime.models.quadrature import means

INPUTS = H, K, R = symbols("bivariate", 3)
QUADRANTS = quadrants(H, K, R, sqrt((1 - R) * (1 + R)))


def exact(h, k, r):
    """P(X > h, Y > k) by Plackett's identity, from r = −1 so that every term is positive."""
    with mp.workdps(20):
        h, k, top = mp.mpf(h), mp.mpf(k), mp.asin(r)

        def power(angle):
            return -(h * h + k * k - 2 * h * k * mp.sin(angle)) / (2 * mp.cos(angle) ** 2)

        peak = min(mp.asin(h / k if abs(h) < abs(k) else k / h), top)
        near = (peak + side * mp.mpf(8) ** -j for j in range(7) for side in (-1, 1))
        cuts = sorted({-mp.pi / 2, peak, top, *(angle for angle in near if -mp.pi / 2 < angle < top)})
        rest = mp.quad(lambda angle: mp.exp(power(angle) - power(peak)), cuts) * mp.exp(power(peak))
        opposed = mp.ncdf(-h) - mp.ncdf(k) if h > 0 else mp.ncdf(-k) - mp.ncdf(h)
        return float(max(opposed, 0) + rest / (2 * mp.pi))


def in_every_way(outputs, inputs, planes):
    """By NumPy, and compiled for many rows and for one."""
    yield evaluate_planes(outputs, inputs, planes)
    yield evaluate_planes(outputs, inputs, planes, often=True)
    kernel, rows = compile_kernel(KernelSpec(tuple(inputs), tuple(outputs))), planes.T.copy()
    found = np.zeros((len(rows), len(outputs)))
    for row, result in zip(rows, found, strict=True):
        call_kernel(kernel.address, 1, 0, 0, row.ctypes.data, result.ctypes.data, 0)
    yield found.T


@pytest.mark.parametrize(
    ("points", "error"),
    [
        (
            [(0.3, -1.2, 0.5), (-2, -1, -0.7), (1.5, 0.01, 0.9), (-0.4, 2, 0.2), (6, 5, -0.6), (8, -3, 0.8)],
            1e-12,
        ),
        ([(20, 18, 0.3), (25, 9, 0.4), (-9, 21, -0.5), (30, 29, 0.95)], 1e-9),
        ([(1, 1.001, 1 - 1e-6), (5, -5.00002, 1e-10 - 1), (-0.5, -0.49999, 1 - 1e-10)], 1e-8),
    ],
    ids=["usual", "tails", "nearly collinear"],
)
def test_relative_error(points, error):
    expected = np.array([[exact(h, -k, -r), exact(h, k, r)] for h, k, r in points]).T
    for found in in_every_way(QUADRANTS, INPUTS, np.array(points, float).T):
        assert found == approx(expected, rel=error, abs=0)


@pytest.mark.parametrize("r", [-0.999, -0.3, 0, 0.6])
def test_at_the_origin(r):
    expected = [math.acos(r) / (2 * math.pi), math.acos(-r) / (2 * math.pi)]
    assert evaluate(QUADRANTS, {H: 0, K: 0, R: r}) == approx(expected, abs=1e-15)


def test_the_parts_add_up_and_have_exact_derivatives():
    planes = np.random.default_rng(1).uniform(-1, 1, (3, 500)) * [[6], [6], [0.98]]
    whole = evaluate_planes([NORMAL.survival(H)], INPUTS, planes)[0]
    assert evaluate_planes(QUADRANTS, INPUTS, planes).sum(axis=0) == approx(whole, rel=1e-13, abs=0)
    slopes = evaluate_planes(jacobian(QUADRANTS, INPUTS), INPUTS, planes).reshape(2, 3, -1)
    for index, step in enumerate(1e-6 * np.eye(3)[..., None]):
        up, down = (evaluate_planes(QUADRANTS, INPUTS, planes + side * step) for side in (1, -1))
        assert slopes[:, index] == approx((up - down) / 2e-6, abs=1e-8)


def test_loops_and_their_derivatives_equal_the_sums_written_out():
    point = Rule(*leggauss(16)).point
    first = weighted_sum(point, exp(H * point) * K)
    second = weighted_sum(point, NORMAL.cdf(first * point + R)) * first + weighted_sum(point, H)
    planes = np.random.default_rng(2).normal(size=(3, 11))
    assert evaluate_planes([first], INPUTS, planes)[0] == approx(
        2 * planes[1] * np.sinh(planes[0]) / planes[0]
    )
    [plain] = without_loops([second])
    expected = evaluate_planes([plain, *gradient(plain, INPUTS) * 2], INPUTS, planes)
    for found in in_every_way(
        [second, *gradient(second, INPUTS), *jacobian([second], INPUTS)], INPUTS, planes
    ):
        assert found == approx(expected, rel=1e-11)


def test_one_integral_within_another():
    def mean(function):
        return means(NORMAL, lambda z: [function(z)], (-8, 8), ZERO, 4 * ONE, 32)[0]

    nested = mean(lambda u: mean(lambda v: NORMAL.cdf(H + u + K * v)))
    found, expected = evaluate([nested, NORMAL.cdf(H / sqrt(2 + K * K))], {H: 0.8, K: 0.5})
    assert found == approx(expected, abs=1e-9)
