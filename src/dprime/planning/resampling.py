"""Resampling whole participants."""

from dataclasses import dataclass

import numpy as np

from dprime.inference.conditions import combinations
from dprime.inference.fits import Fits
from dprime.inference.ml.clusters import Clusters, UnitCounts, pooled_columns
from dprime.planning.execution.seeds import Purpose, Replicates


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
        clusters = Clusters.of(fits.problem(), data, people)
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
