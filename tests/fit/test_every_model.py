"""Over the registry: the fit recovers known values, and finds the global maximum."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import dprime as dp
from benchmarks import global_maxima
from dprime.data.trials import Table
from dprime.models.registry import FAMILIES


@pytest.mark.parametrize("name", FAMILIES)
def test_recovery(name):
    """From simulated counts in three conditions of different bias, which identify every model.

    The exception is wev, whose confidence follows the strength of the stimulus, which must differ.
    """
    model, rng = dp.get_model(name).example(), np.random.default_rng(5)
    free = [p for p in model.parameters if p.held_at is None]
    varied = [p for p in free if p.maps_responses]
    if name == "wev":
        varied = [p for p in free if p.is_sensitivity]
    shifts = {p.name: np.array([-0.6, 0.1, 0.7]) if p in varied else np.array([0.15]) for p in free}
    truth = {p.name: p.link.natural(p.link.from_natural(p.initial) + shifts[p.name]) for p in free}
    counts = model.random(3, 200_000, seed=rng, **truth).reshape(3, -1)
    cells = pd.DataFrame({"condition": pd.Categorical(["a", "b", "c"], ordered=True)})
    data = dp.Data.from_table(Table(cells, counts), model.definition.categories)
    formulas = [f"{p.name} ~ 0 + condition" for p in varied]
    fits = dp.fit(model, data, formulas=[*formulas, "* ~ 1"])
    assert fits.status == ("ok",) and not fits.p[0] < 0.001
    row = fits.to_frame().iloc[0]
    for parameter, values in truth.items():
        keys = [f"{parameter}[condition={level}]" for level in "abc"] if len(values) > 1 else [parameter]
        for key, value in zip(keys, values, strict=True):
            assert row[key] == approx(value, abs=4 * row[f"{key}_se"]) and row[f"{key}_se"] < 0.05


@pytest.mark.parametrize("case", [*FAMILIES, "dpsd, 4 biases", "luce, 5 biases", "guessing.model, ordered"])
def test_no_slow_search_finds_a_better_fit(case):
    (row,) = global_maxima.run(8, (case,))
    assert (row["worse by over 1e-4"], row["not converged"]) == (0, 0)


@pytest.mark.parametrize(
    ("model", "noise", "signal", "least"),
    [
        ("uvsd", [1, 7, 2, 0], [1, 0, 9, 0], 0.00001),
        ("uvsd", [1, 0, 0, 4], [4, 0, 1, 0], 0.00001),
        ("metad", [7, 9, 4, 6, 18, 6], [4, 2, 11, 11, 8, 14], 12.51133),
        ("metad", [1, 5, 2, 4, 23, 15], [0, 0, 27, 17, 0, 6], 55.4606),
    ],
)
def test_maxima_far_from_usual_values(one_fit, model, noise, signal, least):
    """`least` is what the slow search reached."""
    assert one_fit(model, noise, signal)["g2"] < least + 1e-4


@pytest.mark.parametrize("dist", ["normal", "logistic", "gumbel_min", "gumbel_max"])
def test_confidence_is_defined_where_the_second_criterion_is_far_out(dist):
    p = dp.metad(4, dist).probabilities(d=0.01, criterion=1, mratio=-60, delta1=-3, delta2=0)
    answers = dp.evsd(2, dist).probabilities(d=0.01, criterion=1)
    assert p.reshape(2, 2, 2).sum(axis=-1) == approx(answers)
