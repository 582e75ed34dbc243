"""The proper binormal ROC: against its definition by the likelihood ratio, and Metz and Pan's formulas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, stats
from scipy.special import ndtr

import dprime as dp

MODEL = dp.get_model("proper_binormal", n_ratings=5)


@pytest.mark.parametrize(("d", "skew"), [(1.5, 0.5), (0.7, 0.95), (2, -0.6), (1, -1), (1.2, 0.02)])
def test_the_curve_is_that_of_the_likelihood_ratio(d, skew):
    ratio, d_a = np.exp(d * skew), d * np.sqrt(1 - 0.99 * skew**2)
    x = np.linspace(-20, 20, 200_001)
    logs = np.array([stats.norm.logpdf(x), stats.norm.logpdf(x, d_a * np.sqrt((1 + ratio**2) / 2), ratio)])
    false_alarms, hits = np.exp(logs[:, np.argsort(logs[0] - logs[1])]).cumsum(axis=1) * (x[1] - x[0])
    own = MODEL.probabilities(d=d, skew=skew, thresholds=[-0.5, 0.3, 1, 2])[:, :0:-1].cumsum(axis=1)
    assert own[1] == approx(np.interp(own[0], false_alarms, hits), abs=1e-5)
    assert MODEL.area(d=d, skew=skew) == approx((hits * np.diff(false_alarms, prepend=0)).sum(), abs=1e-4)


@given(st.floats(0.05, 3), st.floats(-1, 1))
def test_there_is_no_hook(d, skew):
    x, y = MODEL.roc(101, d=d, skew=skew)
    assert (np.diff(x)[:-1] * np.diff(y)[1:] <= np.diff(x)[1:] * np.diff(y)[:-1] + 1e-12).all()
    assert MODEL.area(d=d, skew=skew) == approx(ndtr(d / np.sqrt(2)), abs=0.025)
    assert MODEL.area(d=-d, skew=skew) < 0.5


def test_without_skew_it_is_the_equal_variance_model():
    values = {"d": 1.3, "thresholds": [-0.5, 0.3, 1, 2]}
    assert MODEL.probabilities(skew=0, **values) == approx(dp.evsd(5).probabilities(**values))


def metz_and_pan(d_a, c, cutoffs):
    """The ratings' probabilities in the paper's own parameters, for c below 0."""
    half = d_a / 2 * np.sqrt(1 + c * c)
    above = [
        ndtr(-(1 + side * c) * cutoffs + side * half) + ndtr(-(1 + side * c) * cutoffs + half / c)
        for side in (-1, 1)
    ]
    return -np.diff(above, prepend=1, append=0)


@pytest.mark.parametrize(("reader", "treatment"), [(1, 1), (4, 2)])
def test_franken_s_maxima_are_those_in_metz_and_pan_s_parameters(shared_data, reader, treatment):
    frame = pd.read_csv(shared_data / "franken1992_readers.csv")
    frame = frame[(frame["reader"] == reader) & (frame["treatment"] == treatment)]
    counts = pd.crosstab(frame["truth"], frame["rating"]).to_numpy()

    def loss(x):
        return -(counts * np.log(metz_and_pan(x[0], x[1], x[2:].cumsum()).clip(1e-12))).sum()

    best = optimize.minimize(loss, [1.3, -0.3, -0.5, 0.4, 0.4, 0.4], method="SLSQP", tol=1e-12)
    (d_a, c, *_), found = best.x, dp.fit("proper_binormal", frame).to_frame().iloc[0]
    assert found["kernel"] == approx(-best.fun, abs=1e-6)
    assert (found["d_a"], found["sdratio"]) == approx((d_a, (1 - c) / (1 + c)), abs=1e-3)
    assert found["auc"] == approx(MODEL.area(d=found["d"], skew=found["skew"]), abs=1e-7)


def test_data_with_a_hook_get_a_curve_above_chance():
    data = dp.from_counts(noise=[10, 60, 50, 25, 5], signal=[45, 10, 15, 20, 60])
    usual, proper = (dp.fit(name, data).to_frame().iloc[0] for name in ("uvsd", "proper_binormal"))
    assert (np.diff(dp.uvsd(5).roc(51, d=usual["d"], sdratio=usual["sdratio"]), axis=0) < -0.01).any()
    assert (proper["status"], proper["skew"]) == ("boundary", 1)
    assert proper["auc"] == approx(MODEL.area(d=proper["d"], skew=1), abs=1e-6)
    x, y = MODEL.roc(51, d=proper["d"], skew=1)
    assert (y >= x).all()
