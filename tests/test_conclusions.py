"""A small slice of the benchmark of conclusions, on the nuisances that mislead most."""

import numpy as np
import pytest
from scipy.stats import binom

import dprime as dp
from benchmarks.conclusions import null_outcomes, shares
from benchmarks.null_studies import ITEMS, SHIFT, SHIFTS, SLOPES, SPREAD, Design, simulate

REPLICATES = 16
MOST = binom.isf(0.001, REPLICATES, 0.05) / REPLICATES


@pytest.mark.parametrize(
    "design",
    [
        Design("ratings", "within", 24, (SHIFT, SLOPES, SHIFTS, SPREAD), trials=120),
        Design("yes/no", "within", 12, (SHIFT, ITEMS), trials=12),
    ],
    ids=str,
)
def test_no_default_finds_an_effect_that_is_not_there(design):
    assert max(shares(null_outcomes, design, range(REPLICATES)).values()) <= MOST


def test_holding_the_criteria_common_would_find_one():
    data = simulate(Design("ratings", "within", 24, (SHIFT,)), np.random.default_rng(1))
    held = dp.sample("evsd", data, ["d ~ condition", "* ~ 1 + (1 | participant)"], seed=1)
    assert held.contrast("d").to_frame().upper[0] < 0


def test_criteria_that_shift_are_no_difference_in_d(shared_data):
    path = shared_data.parent / "cases" / "bias_shift.csv"
    posterior = dp.sample("evsd", path, "d ~ condition + (condition | participant)", seed=1)
    d, criterion = (posterior.contrast(name).to_frame().iloc[0] for name in ("d", "criterion"))
    assert d.lower < 0 < d.upper and criterion.lower > 0
