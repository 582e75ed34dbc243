"""The randomness of the bootstrap: numbers for drawing tables, and resampling whole participants."""

from dataclasses import dataclass

import numpy as np

from dprime.inference.conditions import combinations
from dprime.inference.fits import Fits
from dprime.inference.ml.clusters import Clusters, UnitCounts, pooled_columns
from dprime.planning.execution.seeds import Purpose, Replicates

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _split_mix(state: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The output of SplitMix64 (Steele, Lea & Flood, 2014) so many steps on."""
    bits = state + (steps + 1).astype(np.uint64) * _GOLDEN
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def uniforms(replicates: Replicates, purpose: Purpose, sizes: np.ndarray) -> np.ndarray:
    """So many for each replicate in turn. Setting up its generator would cost more than fitting its table."""
    key = np.random.SeedSequence([replicates.seed, purpose]).generate_state(1, np.uint64)
    states = _split_mix(_split_mix(key, replicates.series), replicates.number)
    steps = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return (_split_mix(np.repeat(states, sizes), steps) >> np.uint64(11)) * 2.0**-53


@dataclass(frozen=True, eq=False)
class Participants:
    rows: UnitCounts
    stratum: np.ndarray  # of each row: the levels of between-participant factors, whose sizes are kept

    @classmethod
    def of(cls, fits: Fits) -> "Participants | None":
        """None unless every fit sums over several participants, and every trial has one."""
        data, cells = fits.data, fits.table.cells
        if not (people := pooled_columns(data, list(cells))[:1]) or data.rows[people[0]].hasnans:
            return None
        clusters = Clusters.of(fits.problem, data, people)
        if len(clusters.pooled) < len(fits):
            return None
        (rows,) = clusters.rows
        between = [column for column in cells if not data.varies_within(column, people)]
        stratum = combinations(cells, between)[0][rows.cell]
        # Those who are alone at their level, as with a covariate, stand in for each other.
        sizes = np.bincount(np.unique([stratum, rows.unit], axis=1)[0])
        return cls(rows, np.where(sizes[stratum] > 1, stratum, -1))

    def draw(self, replicates: Replicates) -> np.ndarray:
        """The counts of each replicate's group, one after another."""
        tables, generators, rows = [], replicates.generators(Purpose.RESAMPLING), self.rows
        for group, repeats in zip(*np.unique(replicates.series, return_counts=True), strict=True):
            own = rows.first[group] + np.argsort(rows.cell[rows.first[group] : rows.first[group + 1]])
            # Sorted by stratum, so that each participant's stand-in comes from a range of their own.
            (stratum, _), person = np.unique([self.stratum[own], rows.unit[own]], axis=1, return_inverse=True)
            first, last = (np.searchsorted(stratum, stratum, side) for side in ("left", "right"))
            starts, counts = (
                np.unique(rows.cell[own], return_index=True)[1],
                rows.counts[own].astype(np.int64),
            )
            for _ in range(repeats):
                times = np.bincount(next(generators).integers(first, last), minlength=len(stratum))
                tables.append(np.add.reduceat(counts * times[person.ravel(), None], starts))
        return np.concatenate(tables)
