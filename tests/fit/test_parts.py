"""Conditions that share no coefficient are searched apart."""

import numpy as np
import pandas as pd
import pytest

import dprime as dp
from dprime.engine.maximise import NO_ERRORS, maximise
from dprime.engine.parts import parts_of


@pytest.fixture(scope="module")
def data():
    counts = dp.get_model("ght", n_ratings=4).random(
        12, 60, seed=1, ds=0.4, dn=0.1, g=0.5, sure1=0.7, guess_yes1=0.6, guess_no1=0.6
    )
    frame = pd.DataFrame(counts.reshape(-1, 4), columns=["r1", "r2", "r3", "r4"])
    labels = {"participant": np.repeat(range(4), 6), "depth": np.tile(np.repeat(list("abc"), 2), 4)}
    return dp.read(frame.assign(stimulus=["new", "old"] * 12, **labels).iloc[:-2])  # one lacks a condition


def test_apart_they_give_the_fit_of_one_search(data, monkeypatch):
    apart = dp.fit("ght", data, "participant", "ds ~ 0 + depth")
    assert len(parts_of(apart.problem.objective, apart.problem.search).group) == 11
    monkeypatch.setattr("dprime.engine.maximise.parts_of", lambda *_: None)
    together = dp.fit("ght", data, "participant", "ds ~ 0 + depth")
    assert "boundary" in together.status
    pd.testing.assert_frame_equal(apart.to_frame(), together.to_frame(), atol=1e-4)


def test_contrasts_come_back_from_the_conditions_values(data):
    fits = dp.fit("dpsd", data, "participant", "d ~ depth")
    objective, search = fits.problem.objective, fits.problem.search._replace(profiles=NO_ERRORS)
    assert parts_of(objective, search).has_contrasts
    for guess in (search.guess, fits.maxima.guess):
        apart = maximise(objective, search._replace(guess=guess))
        np.testing.assert_allclose(apart.g2, fits.g2, atol=1e-6)
        np.testing.assert_allclose(apart.x[:3], fits.maxima.x[:3], atol=1e-3)


def test_a_shared_coefficient_keeps_them_together(data):
    problem = dp.fit("ght", data, "participant", ["ds ~ 0 + depth", "g ~ 1"]).problem
    assert parts_of(problem.objective, problem.search) is None
