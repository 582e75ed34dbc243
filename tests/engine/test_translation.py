"""A compiled loop does what Python does with the same source."""

import copy
import math
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import compiled

quickly = settings(max_examples=60, deadline=None, derandomize=True)
FLOATS = st.floats(-50, 50, width=32) | st.sampled_from([math.nan, math.inf, -math.inf, 0.0, 1.0])
WEIGHTS = (0.5, 2, -3.0)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DPRIME_CACHE", str(tmp_path))


def assert_as_python(loop, *arguments):
    """The last argument takes the results."""
    interpreted = copy.deepcopy(arguments)
    with np.errstate(all="ignore"):
        loop(*interpreted)
    bind_loop(loop, *arguments)()
    np.testing.assert_allclose(arguments[-1], interpreted[-1], rtol=1e-12, atol=1e-12)


@compiled
def on_integers(a, b, out):
    """Compute with integers."""
    out[0], out[1], out[2], out[3] = a + b, a - b * 3, -a, abs(a)
    if b:
        out[4], out[5], out[6] = a // b, a % b, a / b
    out[7], out[8], out[9], out[10] = a & b, a | b, a ^ ~b, (a << 3) + (a >> 2)
    out[11], out[12], out[13] = a and b, a or b or 7, not a
    out[14], out[15], out[16] = -3 < a <= b, a in (1, 2, b), a not in (0, -1)
    out[17], out[18], out[19] = min(a, b, 4), max(a, 0.5), a**2 + 3 ** abs(b)
    out[20], out[21] = (a > 0) + (b > 0) - (a == b), (a > 0) & (b != 0)
    out[22] = np.uint64(abs(a)) // np.uint64(2) + np.uint32(abs(b)) % np.uint32(3)


@quickly
@given(st.integers(-9, 9), st.integers(-9, 9))
def test_integers(a, b):
    assert_as_python(on_integers, a, b, np.zeros(23))


@compiled
def on_floats(values, out):
    """Compute with floats."""
    x, y = values[0], values[1]
    out[0], out[1], out[2], out[3] = x + y, x * y, x / y, -x
    out[4], out[5], out[6], out[7], out[8], out[9] = x < y, x <= y, x > y, x >= y, x == y, x != y
    out[10], out[11], out[12], out[13] = min(x, y), max(x, y), abs(x), not x
    out[14], out[15], out[16] = math.isnan(x), math.isinf(x), math.isfinite(x)
    if 0 < x < math.inf:
        out[17], out[18] = math.log(x) + math.sqrt(x) + math.exp(-x), x**2 + x**-0.5
        out[19], out[20] = int(-x), math.copysign(x, -2)
    out[21] = 1 if x else y


@quickly
@given(arrays(np.float64, 2, elements=FLOATS))
def test_floats_with_infinities_and_nan(values):
    assert_as_python(on_floats, values, np.zeros(22))


@compiled
def first_above(values, limit, otherwise=-1):
    for i in range(len(values)):
        if values[i] > limit:
            return i, values[i]
    return otherwise, 0


@compiled
def control(values, start, stop, step, out):
    """Branch and repeat."""
    total = count = 0  # the first turns out to be a float
    for i in range(start, stop, step):
        if i == 2:
            continue
        if i == 5:
            break
        total += values[i]
        i = 100
        count += i
    else:
        out[0] = 1
    a, b = 0, 1
    while a < stop:
        a, b = b, a + b
    for value in values:
        for weight in WEIGHTS:
            out[1] += weight * value
    out[2], out[3], out[4] = total, count, a
    out[5], out[6] = first_above(values, limit=start)


@quickly
@given(st.integers(-7, 7), st.integers(-7, 7), st.sampled_from([-3, -1, 1, 2]))
def test_control_flow(start, stop, step):
    assert_as_python(control, np.linspace(-2, 5, 8) ** 2 / 4, start, stop, step, np.zeros(7))


class Pair(NamedTuple):
    cube: np.ndarray
    scale: float


class Nest(NamedTuple):
    count: int
    pairs: tuple
    codes: np.ndarray


@compiled
def corner(pair):
    return pair.scale * pair.cube[-1, -1, -1]


@compiled
def indexing(nest, start, stop, out):
    """Index arrays and tuples."""
    pair = nest.pairs[start % 2]
    part = pair.cube[1, 2, start:stop]
    out[0], out[1], out[2] = len(part), len(pair.cube[0][1][start:]), pair.cube[:stop].size
    for i in range(len(part)):
        out[3] += (i + 1) * part[i]
    planes, rows, _ = pair.cube.shape
    out[4], out[5] = planes * rows + pair.cube.shape[-1], pair.cube[1:][0, 1, nest.codes[1]]
    out[6] = corner(nest.pairs[0] if stop > 0 else nest.pairs[-1]) + corner(Pair(scale=2, cube=pair.cube))
    nest.codes[0] += nest.count
    out[7], out[8] = nest.codes[0], nest.codes[2]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint32, np.int32, np.int64])
def test_arrays_and_tuples(dtype):
    cubes = np.random.default_rng(1).normal(size=(2, 2, 3, 5))
    for start in range(-7, 8):
        for stop in range(-7, 8):
            codes = np.array([1, 3, -100]).astype(dtype)
            nest = Nest(4, (Pair(cubes[0], 0.5), Pair(cubes[1], 3.0)), codes)
            assert_as_python(indexing, nest, start, stop, np.zeros(9))


def test_truth_values_and_single_floats_in_arrays():
    @compiled
    def narrow(flags, singles, out):
        """Use narrow arrays."""
        flags[0], singles[0] = 2, 0.1
        out[0], out[1], out[2] = flags[0], flags[1], singles[0]
        out[3] = singles[0] * singles[1]

    assert_as_python(narrow, np.zeros(2, bool), np.full(2, 0.3, np.float32), np.zeros(4))


@compiled
def strided(values):
    """Take a column."""
    values[0, 0] = len(values[:, 0])


@compiled
def whole_rows(values):
    """Add rows."""
    values[0] += values[1]


@compiled
def float_index(values):
    """Index by a float."""
    i = 0
    values[i, 0] = 1
    i = 0.5


@compiled
def allocating(values):
    """Make a list."""
    values[0, 0] = len([1, 2])


@pytest.mark.parametrize(
    ("loop", "message"),
    [
        (strided, "next to each other"),
        (whole_rows, "single numbers"),
        (float_index, "anywhere holds a float"),
        (allocating, r"cannot use \[1, 2\]"),
    ],
)
def test_other_python_is_refused_with_its_line(loop, message):
    with pytest.raises(TypeError, match=rf"{message}.*test_translation.py, line \d+"):
        bind_loop(loop, np.zeros((2, 2)))
