"""Classical tests of differences between conditions, in quantities that were estimated apart."""

from dprime.inference.differences.conditions import TEST_NAMES, Differences, comparisons, differences
from dprime.inference.differences.statistics import (
    Contrast,
    effect_weights,
    of_groups,
    paired_t,
    welch_t,
    z_test,
)

__all__ = [
    "TEST_NAMES",
    "Contrast",
    "Differences",
    "comparisons",
    "differences",
    "effect_weights",
    "of_groups",
    "paired_t",
    "welch_t",
    "z_test",
]
