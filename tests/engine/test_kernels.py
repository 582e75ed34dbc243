"""Compiled kernels against mpmath."""

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dprime.engine import expression as ex
from dprime.engine.calculus import gradient, jacobian
from dprime.engine.distributions import NORMAL
from dprime.engine.elementary import DOUBLE, SINGLE
from dprime.engine.evaluation import evaluate
from dprime.engine.kernels import LANES, KernelSpec, compile_kernel, lanes_of
from dprime.engine.loops import call_kernel

X, Y = ex.symbols("x", 2)


def compiled(outputs, *planes, precision=DOUBLE):
    inputs = np.ascontiguousarray(planes, float)
    results, rows = np.empty((len(outputs), inputs.shape[1])), inputs.shape[1]
    spec = KernelSpec((X, Y)[: len(planes)], tuple(outputs), lanes=lanes_of(precision), precision=precision)
    kernel = compile_kernel(spec)
    call_kernel(kernel.address, rows, 0, 0, inputs.ctypes.data, results.ctypes.data, 0)
    return results


@pytest.mark.parametrize(
    ("function", "exact", "points", "tolerance"),
    [
        (ex.exp, mpmath.exp, np.linspace(-700, 700, 400), 4e-16),
        (ex.expm1, mpmath.expm1, np.r_[-np.geomspace(1e-200, 30, 200), np.geomspace(1e-20, 30, 200)], 8e-16),
        (ex.log, mpmath.log, np.r_[np.geomspace(1e-300, 1e300, 200), np.linspace(0.5, 2, 200)], 8e-16),
        (
            ex.log1p,
            mpmath.log1p,
            np.r_[-np.geomspace(1e-200, 0.99, 200), np.geomspace(1e-9, 1e9, 200)],
            8e-16,
        ),
        (NORMAL.cdf, mpmath.ncdf, np.linspace(-36, 8, 400), 2e-13),
    ],
)
def test_elementary_functions(function, exact, points, tolerance):
    with mpmath.workdps(40):
        expected = [float(exact(mpmath.mpf(x))) for x in points]
    np.testing.assert_allclose(compiled([function(X)], points)[0], expected, rtol=tolerance)


@pytest.mark.parametrize(
    ("function", "exact", "points", "tolerance"),
    [
        (ex.exp, mpmath.exp, np.linspace(-87, 88, 400), 2e-7),
        (ex.expm1, mpmath.expm1, np.r_[-np.geomspace(1e-30, 30, 200), np.geomspace(1e-20, 30, 200)], 4e-7),
        (ex.log, mpmath.log, np.r_[np.geomspace(1e-37, 1e38, 200), np.linspace(0.5, 2, 200)], 4e-7),
        (ex.log1p, mpmath.log1p, np.r_[-np.geomspace(1e-30, 0.99, 200), np.geomspace(1e-9, 1e9, 200)], 4e-7),
        (NORMAL.cdf, mpmath.ncdf, np.linspace(-2, 8, 400), 6e-7),
        (NORMAL.cdf, mpmath.ncdf, np.linspace(-12, -2, 400), 1e-5),
    ],
)
def test_single_precision(function, exact, points, tolerance):
    points = points.astype(np.float32).astype(float)
    expected = [float(exact(mpmath.mpf(x))) for x in points]
    np.testing.assert_allclose(compiled([function(X)], points, precision=SINGLE)[0], expected, rtol=tolerance)


def _grown(parts):
    unary = st.sampled_from(
        [NORMAL.cdf, lambda a: ex.log1p(a * a), lambda a: ex.exp(-a * a), lambda a: 1 / (2 + a * a)]
    )
    binary = st.sampled_from([ex.add, ex.subtract, ex.multiply])
    return st.builds(lambda f, a: f(a), unary, parts) | st.builds(
        lambda f, a, b: f(a, b), binary, parts, parts
    )


@given(st.recursive(st.sampled_from([X, Y, ex.as_expr(0.7)]), _grown, max_leaves=10))
def test_both_kinds_of_derivative_match_differences(formula):
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, LANES))

    def value(dx=0.0, dy=0.0):
        return evaluate([formula], {X: x + dx, Y: y + dy})[:, 0]

    slopes = [(value(dx=1e-6) - value(dx=-1e-6)) / 2e-6, (value(dy=1e-6) - value(dy=-1e-6)) / 2e-6]
    outputs = [formula, *gradient(formula, (X, Y)), *jacobian([formula], (X, Y))]
    np.testing.assert_allclose(compiled(outputs, x, y), [value(), *slopes, *slopes], rtol=1e-6, atol=1e-7)


def test_a_sparse_kernel_leaves_its_zeros_alone():
    kernel = compile_kernel(KernelSpec((X, Y), jacobian([X * X, 3 * Y], (X, Y)), sparse=True))
    inputs, results = np.array([5.0, 7.0]), np.full(4, -1.0)
    call_kernel(kernel.address, 1, 0, 0, inputs.ctypes.data, results.ctypes.data, 0)
    assert results.tolist() == [10, -1, -1, 3]
